//! Reads the session files that clients keep, and makes traces of them.
//!
//! A [`Finder`] says which files there are, and [`read`] turns one into a trace. Each client's format is in its
//! adapter, which reports what it sees to a `Builder`. The builder alone decides what a trace keeps, and masks it.

pub(crate) mod builder;
pub(crate) mod finder;
pub(crate) mod json;
pub(crate) mod lines;
pub(crate) mod log;
pub(crate) mod prompts;
mod shell;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod text;

use std::io;
use std::path::{Path, PathBuf};

use baton_api::clients::ClientId;
use baton_api::trace::Trace;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use finder::Finder;
pub use prompts::{CHECKPOINT_ASK, for_pasting};

use crate::adapter::Adapter;

/// Raise this when the same file would give a different trace, so that files are read again.
pub const READER_VERSION: u32 = 2;

/// The most that a quick read takes in whole.
pub(crate) const QUICK_BYTES: u64 = 12 << 20;

/// The state of a conversation's files. It changes whenever there may be more to read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub modified: Timestamp,
    pub bytes: u64,
}

/// Where a client keeps one conversation.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionFile {
    pub client: ClientId,
    /// The id that the client's hooks give.
    pub conversation: String,
    pub path: PathBuf,
    /// Covers the subagents' files too.
    pub stamp: Stamp,
    /// The files of the conversation's subagents, least recently changed first.
    #[serde(default)]
    pub subagents: Vec<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// Where much of a file is unread, reads only its start and its end, and marks the trace as partial.
    Quick,
    /// Reads everything, and completes a partial trace.
    Whole,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Reading {
    pub trace: Trace,
    /// Where the reading ended, and what was unfinished there. It holds nothing that a trace may not hold.
    pub bookmark: String,
    /// Whether the file is a subagent's, and so no conversation of its own.
    pub is_subagent: bool,
}

/// Reads what was added since `earlier`, or everything if the file was rewritten or the reader has changed.
///
/// `earlier` must be passed back as it was returned: the bookmark refers to the trace's steps.
pub fn read(file: &SessionFile, earlier: Option<Reading>, effort: Effort) -> io::Result<Reading> {
    let reader = Reader::of(&file.client).ok_or_else(|| {
        let cause = format!("Baton does not read the session files of {}", file.client);
        io::Error::new(io::ErrorKind::Unsupported, cause)
    })?;
    (reader.read)(file, earlier, effort)
}

/// How one client's sessions are found and read.
pub(crate) struct Reader {
    /// Takes the client's session folder.
    pub find: fn(&Finder, &Path, &finder::Wanted) -> Vec<SessionFile>,
    pub read: fn(&SessionFile, Option<Reading>, Effort) -> io::Result<Reading>,
}

impl Reader {
    fn of(client: &ClientId) -> Option<&'static Self> {
        Adapter::named(client.as_str()).ok()?.session_reader.as_ref()
    }
}

/// A short stand-in for an id or a text, by which a bookmark recognises it without holding it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Key(u32);

impl Key {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        let [a, b, c, d, ..] = *blake3::hash(bytes.as_ref()).as_bytes();
        Self(u32::from_le_bytes([a, b, c, d]))
    }
}

/// Appends to a list that keeps only its latest `most` items.
pub(crate) fn push_bounded<T>(list: &mut Vec<T>, item: T, most: usize) {
    list.push(item);
    list.drain(..list.len().saturating_sub(most));
}
