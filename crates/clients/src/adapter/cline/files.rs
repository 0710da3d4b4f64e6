//! Finds Cline's session files. A conversation's folder holds its details in `SESSION.json`, its messages in
//! `SESSION.messages.json`, and each subagent's in another `.messages.json` file.

use std::path::Path;

use serde_json::Value;

use crate::read_rules::settings;
use crate::session::finder::{Header, Wanted, files_under};
use crate::session::{Finder, SessionFile};

pub fn find(finder: &Finder, sessions: &Path, wanted: &Wanted) -> Vec<SessionFile> {
    let mut paths = match wanted {
        Wanted::Project { .. } => files_under(sessions, 1),
        Wanted::Conversation { id, .. } => files_under(&sessions.join(id), 0),
    };
    paths.retain(|path| owner_of(path).is_some());
    finder.among(&super::ADAPTER.id, paths, wanted, header)
}

/// The details of the conversation that a file of messages belongs to, or null.
pub fn details_of(messages: &Path) -> Value {
    let name = conversation_of(messages).unwrap_or_default();
    settings(&messages.with_file_name(format!("{name}.json")))
}

/// The id of the conversation or subagent whose messages are in this file.
fn owner_of(messages: &Path) -> Option<&str> {
    messages.file_name()?.to_str()?.strip_suffix(".messages.json")
}

fn conversation_of(messages: &Path) -> Option<&str> {
    messages.parent()?.file_name()?.to_str()
}

fn header(path: &Path, _: &Wanted) -> Option<Header> {
    let (owner, conversation) = (owner_of(path)?, conversation_of(path)?);
    Some(Header {
        id: owner.to_owned(),
        parent: (owner != conversation).then(|| conversation.to_owned()),
        folders: vec![details_of(path)["cwd"].as_str()?.into()],
        is_provisional: false,
    })
}
