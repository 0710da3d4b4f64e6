//! Detects from a session file that the context was compacted, for a client that has no hook event after that.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use memchr::memmem::rfind;

use super::BRIEF_HEADING;

/// How much of the file's end to search for a summary. It is large because the summary is followed by the kept messages
/// and the rest of the turn.
const TAIL_BYTES: u64 = 8 << 20;

/// Whether the context was compacted after Baton last gave a brief, so that the model no longer has the brief.
/// `summary_mark` is the text that the client writes with the summary of the compacted messages.
pub fn follows_brief(session_file: &Path, summary_mark: &str) -> bool {
    let tail = tail(session_file).unwrap_or_default();
    rfind(&tail, summary_mark.as_bytes()) > rfind(&tail, BRIEF_HEADING.as_bytes())
}

fn tail(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
    let mut tail = Vec::new();
    file.take(TAIL_BYTES).read_to_end(&mut tail)?;
    Ok(tail)
}
