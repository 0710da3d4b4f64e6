//! Gemini CLI has no event for a compaction that really happened, so only its session file shows one.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use memchr::memmem::rfind;

use crate::hook::BRIEF_HEADING;

/// How the summary that replaces the compacted messages begins.
const SUMMARY: &str = "<state_snapshot>";
/// A summary is followed by the messages that were kept, and by the rest of its turn.
const TAIL_BYTES: u64 = 8 << 20;

/// Whether the file's last summary has no brief after it.
pub fn has_lost_brief(session_file: &Path) -> bool {
    let tail = tail(session_file).unwrap_or_default();
    rfind(&tail, SUMMARY.as_bytes()) > rfind(&tail, BRIEF_HEADING.as_bytes())
}

fn tail(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
    let mut tail = Vec::new();
    file.take(TAIL_BYTES).read_to_end(&mut tail)?;
    Ok(tail)
}
