//! Finds Codex's session files: `sessions/YYYY/MM/DD/rollout-TIME-THREAD.jsonl`, and those it has archived.

use std::path::{Path, PathBuf};

use crate::session::finder::{Header, Wanted, files_under};
use crate::session::json::Object;
use crate::session::{Finder, SessionFile, lines};

pub fn find(finder: &Finder, sessions: &Path, wanted: &Wanted) -> Vec<SessionFile> {
    let mut paths = files_under(sessions, 3);
    paths.extend(files_under(&sessions.with_file_name("archived_sessions"), 3));
    if let Wanted::Conversation { id, .. } = wanted {
        // Names begin with the time, and a thread's subagents begin after it.
        let ending = format!("{id}.jsonl");
        let is_own =
            |path: &&PathBuf| path.as_os_str().as_encoded_bytes().ends_with(ending.as_bytes());
        let own = paths.iter().filter(is_own).filter_map(|path| began(path)).min().map(Vec::from);
        paths.retain(|path| own.is_some() && began(path) >= own.as_deref());
    }
    finder.among(&super::ADAPTER.id, paths, wanted, header)
}

/// The start of a file's name, up to the day.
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
    // The first record goes on for tens of kilobytes of instructions, after all that is needed here.
    let shortened = lines::start_of(path, 4096)
        .and_then(|start| Some(start.split_once(r#","base_instructions":"#)?.0.to_owned() + "}}"));
    let header = shortened.and_then(|record| of_record(&Object::parse(&record)?));
    header.or_else(|| lines::find_near_start(path, of_record))
}

/// For a subagent or a review, the thread that started it, which is empty if `meta` does not say.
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
