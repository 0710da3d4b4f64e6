//! Finds Gemini CLI's session files: `tmp/PROJECT/chats/session-TIME-ID.jsonl`, or `.json` from older versions.
//!
//! `PROJECT/.project_root` holds the working folder. A subagent's file is in a folder named after its parent.

use std::path::Path;

use crate::session::finder::{Header, Wanted, entries, files_under};
use crate::session::{Finder, SessionFile, lines};

pub fn find(finder: &Finder, projects: &Path, wanted: &Wanted) -> Vec<SessionFile> {
    let mut paths = Vec::new();
    for chats in entries(projects).map(|project| project.path().join("chats")) {
        match wanted {
            Wanted::Project { .. } => {
                if folder_of(&chats).is_some_and(|folder| wanted.covers(Path::new(&folder))) {
                    paths.extend(files_under(&chats, 1));
                }
            }
            Wanted::Conversation { id, .. } => {
                let short_id = &id[..id.floor_char_boundary(8)];
                let stem = |path: &Path| path.file_stem()?.to_str().map(str::to_owned);
                let files = files_under(&chats, 0).into_iter();
                paths.extend(
                    files.filter(|path| stem(path).is_some_and(|it| it.ends_with(short_id))),
                );
                paths.extend(files_under(&chats.join(id), 0));
            }
        }
    }
    finder.among(&super::ADAPTER.id, paths, wanted, header)
}

/// The working folder of the sessions at or under `path`.
pub fn folder_of(path: &Path) -> Option<String> {
    let chats = path.ancestors().take(3).find(|folder| folder.ends_with("chats"))?;
    let root = lines::start_of(&chats.with_file_name(".project_root"), 4096)?;
    Some(root.trim().to_owned())
}

fn header(path: &Path, _: &Wanted) -> Option<Header> {
    // Look for the id in the first bytes only. It comes first in both file formats, and the older format is one
    // document of any size.
    let start = lines::start_of(path, 1024)?;
    let id = start.split_once(r#""sessionId""#)?.1.split('"').nth(1)?.to_owned();
    let holder = path.parent()?.file_name()?.to_str()?;
    let is_subagent = holder != "chats" || start.contains(r#""subagent""#);
    Some(Header {
        id,
        parent: is_subagent.then(|| holder.to_owned()),
        folders: vec![folder_of(path)?.into()],
        is_provisional: false,
    })
}
