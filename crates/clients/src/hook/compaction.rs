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
/// `summary_mark` is the text that the client writes with the summary of the compacted messages. `start_marks` are
/// what it writes before it runs the start hook, whose brief may not be in the file yet.
pub fn follows_brief(session_file: &Path, summary_mark: &str, start_marks: &[&str]) -> bool {
    let tail = tail(session_file).unwrap_or_default();
    let last = |mark: &str| rfind(&tail, mark.as_bytes());
    start_marks.iter().chain([&BRIEF_HEADING]).all(|mark| last(summary_mark) > last(mark))
}

fn tail(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
    let mut tail = Vec::new();
    file.take(TAIL_BYTES).read_to_end(&mut tail)?;
    Ok(tail)
}
