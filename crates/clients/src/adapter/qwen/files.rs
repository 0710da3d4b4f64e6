//! Finds Qwen Code's session files: `FOLDER/chats/SESSION.jsonl`, with its subagents in `FOLDER/subagents/SESSION`.
//!
//! `FOLDER` is named as in Claude Code, and each record identifies its conversation with the same fields.

use std::path::Path;

use crate::adapter::claude::files::{header, may_share};
use crate::session::finder::{Wanted, entries, files_under, is_log};
use crate::session::{Finder, SessionFile};

pub fn find(finder: &Finder, projects: &Path, wanted: &Wanted) -> Vec<SessionFile> {
    let mut paths = Vec::new();
    for project in entries(projects).map(|entry| entry.path()) {
        let (chats, subagents) = (project.join("chats"), project.join("subagents"));
        match wanted {
            Wanted::Project { roots, .. } if roots.iter().any(|root| may_share(&project, root)) => {
                paths.extend(files_under(&chats, 0));
                paths.extend(files_under(&subagents, 1));
            }
            Wanted::Project { .. } => {}
            Wanted::Conversation { id, .. } => {
                paths.push(chats.join(format!("{id}.jsonl")));
                paths.extend(files_under(&subagents.join(id), 0));
            }
        }
    }
    paths.retain(|path| is_log(path));
    finder.among(&super::ADAPTER.id, paths, wanted, header)
}
