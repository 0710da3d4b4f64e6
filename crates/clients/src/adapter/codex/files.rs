//! Finds Codex's session files: `sessions/YYYY/MM/DD/rollout-TIME-THREAD.jsonl`, and those it has archived.

use std::path::{Path, PathBuf};

use crate::session::finder::{Header, Wanted, files_under};
use crate::session::json::Object;
use crate::session::{Finder, SessionFile, lines};

pub fn find(finder: &Finder, sessions: &Path, wanted: &Wanted) -> Vec<SessionFile> {
    let mut paths = files_under(sessions, 3);
    paths.extend(files_under(&sessions.with_file_name("archived_sessions"), 3));
    if let Wanted::Conversation { id, .. } = wanted {
        // File names start with the creation time and subagents start after their thread, so earlier files can be
        // skipped.
        let ending = format!("{id}.jsonl");
        let is_own =
            |path: &&PathBuf| path.as_os_str().as_encoded_bytes().ends_with(ending.as_bytes());
        let own = paths.iter().filter(is_own).filter_map(|path| began(path)).min().map(Vec::from);
        paths.retain(|path| own.is_some() && began(path) >= own.as_deref());
    }
    finder.among(&super::ADAPTER.id, paths, wanted, header)
}

/// The `rollout-YYYY-MM-DD` prefix of a session file's name, which sorts by the day the session began.
fn began(path: &Path) -> Option<&[u8]> {
    let name = path.file_name()?.as_encoded_bytes();
    Some(&name[..name.len().min("rollout-YYYY-MM-DD".len())])
}

fn header(path: &Path, _: &Wanted) -> Option<Header> {
    let of_record = |record: &Object| {
        let meta = record.object("payload");
        (record.text("type") == "session_meta" && meta.has("cwd")).then(|| Header {
            id: meta.text("id"),
            parent: parent(&meta),
            folders: vec![meta.text("cwd").into()],
            is_provisional: false,
        })
    };
    // The first record ends with tens of kilobytes of instructions. The fields needed here come before those, so try
    // parsing only its start.
    let shortened = lines::start_of(path, 4096)
        .and_then(|start| Some(start.split_once(r#","base_instructions":"#)?.0.to_owned() + "}}"));
    let header = shortened.and_then(|record| of_record(&Object::parse(&record)?));
    header.or_else(|| lines::find_near_start(path, of_record))
}

/// For a subagent's or a review's session, the id of the thread that started it (empty if `meta` does not say). `None`
/// for an ordinary session.
pub fn parent(meta: &Object) -> Option<String> {
    let source = meta.object("source");
    if !source.has("subagent") && !source.has("internal") {
        return None;
    }
    let spawn = source.object("subagent").object("thread_spawn");
    let named =
        [spawn.text("parent_thread_id"), meta.text("parent_thread_id"), meta.text("session_id")];
    Some(named.into_iter().find(|id| !id.is_empty() && *id != meta.text("id")).unwrap_or_default())
}
