//! Reads the session files that coding agents keep, and summarises each conversation as a trace.
//!
//! A [`Finder`] lists the files, and [`read`] turns one into a trace. Each client's adapter parses its format and
//! reports events to a `Builder`. The builder alone decides what the trace keeps, and masks secrets in it.

pub(crate) mod builder;
pub(crate) mod document;
pub(crate) mod finder;
pub(crate) mod json;
pub(crate) mod lines;
pub(crate) mod log;
mod newest;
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
pub(crate) use newest::Newest;
pub use prompts::{CHECKPOINT_ASK, for_pasting};

use crate::adapter::Adapter;

/// Raise this when the same file would give a different trace, so that files are read again.
pub const READER_VERSION: u32 = 2;

/// The largest amount of unread data that a quick read processes in full. Beyond this, it skips the middle.
pub(crate) const QUICK_BYTES: u64 = 12 << 20;

/// The modification time and size of a conversation's files. It changes whenever there may be more to read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub modified: Timestamp,
    pub bytes: u64,
}

/// Where a client keeps one conversation.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionFile {
    pub client: ClientId,
    /// The client's own id for the conversation, which is the id that its hooks report.
    pub conversation: String,
    pub path: PathBuf,
    /// The combined size and modification time of this file and its subagents' files.
    pub stamp: Stamp,
    /// The files of the conversation's subagents, least recently changed first.
    #[serde(default)]
    pub subagents: Vec<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// Where much of a file is unread, reads only its start and its end, and marks the trace as partial.
    Quick,
    /// Reads the whole file, filling in what an earlier quick read skipped.
    Whole,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Reading {
    pub trace: Trace,
    /// The saved state from which the next read continues: file offsets and unfinished tool calls. Like the trace, it
    /// holds no secrets or tool output.
    pub bookmark: String,
    /// True if the file turned out to be a subagent's, and so is not a conversation of its own.
    pub is_subagent: bool,
}

/// Reads what was added to a session file since the reading `earlier`. It starts over if the file was rewritten or
/// [`READER_VERSION`] has changed.
///
/// `earlier` must be unmodified, because its saved reading position refers to its trace's steps.
pub fn read(file: &SessionFile, earlier: Option<Reading>, effort: Effort) -> io::Result<Reading> {
    let reader = Reader::of(&file.client).ok_or_else(|| {
        let cause = format!("Baton does not read the session files of {}", file.client);
        io::Error::new(io::ErrorKind::Unsupported, cause)
    })?;
    (reader.read)(file, earlier, effort)
}

/// How one client's sessions are found and read.
#[derive(Clone, Copy)]
pub(crate) struct Reader {
    /// Finds the wanted conversations. The path is the client's session folder.
    pub find: fn(&Finder, &Path, &finder::Wanted) -> Vec<SessionFile>,
    pub read: fn(&SessionFile, Option<Reading>, Effort) -> io::Result<Reading>,
}

impl Reader {
    fn of(client: &ClientId) -> Option<&'static Self> {
        Adapter::named(client.as_str()).ok()?.session_reader.as_ref()
    }
}

/// A short hash of an id or a text, so that saved reading state can recognise the text without storing it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Key(u32);

impl Key {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        let [a, b, c, d, ..] = *blake3::hash(bytes.as_ref()).as_bytes();
        Self(u32::from_le_bytes([a, b, c, d]))
    }
}

/// Appends to a list, then drops its oldest items so that at most `most` remain.
pub(crate) fn push_bounded<T>(list: &mut Vec<T>, item: T, most: usize) {
    list.push(item);
    list.drain(..list.len().saturating_sub(most));
}
