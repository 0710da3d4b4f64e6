//! Finds Pi's session files: `TIME_SESSION.jsonl`, in a folder for each working folder unless the person has chosen one
//! folder for all.

use std::path::Path;

use crate::session::finder::{Header, Wanted, files_under, is_log};
use crate::session::{Finder, SessionFile, lines};

pub fn find(finder: &Finder, sessions: &Path, wanted: &Wanted) -> Vec<SessionFile> {
    let mut paths = files_under(sessions, 1);
    paths.retain(|path| match wanted {
        Wanted::Project { .. } => is_log(path),
        Wanted::Conversation { id, .. } => conversation_of(path) == Some(id),
    });
    finder.among(&super::ADAPTER.id, paths, wanted, header)
}

/// The id of the conversation that a session file's name gives.
pub fn conversation_of(path: &Path) -> Option<&str> {
    Some(path.file_name()?.to_str()?.strip_suffix(".jsonl")?.split_once('_')?.1)
}

fn header(path: &Path, _: &Wanted) -> Option<Header> {
    lines::find_near_start(path, |record| {
        (record.text("type") == "session").then(|| Header {
            id: record.text("id"),
            parent: None,
            folders: vec![record.text("cwd").into()],
            is_provisional: false,
        })
    })
}
