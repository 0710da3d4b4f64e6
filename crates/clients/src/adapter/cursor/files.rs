//! Finds Cursor's session files: `projects/FOLDER/agent-transcripts/ID/ID.jsonl`, or `ID.jsonl` in older versions. A
//! conversation's subagents are in `ID/subagents`.
//!
//! No record names the working folder. `FOLDER` is that folder's path with a dash for each run of characters that are
//! not letters or digits, so `shop/api` and `shop-api` share one.

use std::path::{Path, PathBuf};

use crate::format::Syntax;
use crate::session::finder::{Header, Wanted, entries, files_under};
use crate::session::json::Object;
use crate::session::{Finder, SessionFile, lines};

const TRANSCRIPTS: &str = "agent-transcripts";
/// Cursor may cut a name after about this many bytes, and append a hash.
const SHORTEST_CUT: usize = 40;

pub fn find(finder: &Finder, projects: &Path, wanted: &Wanted) -> Vec<SessionFile> {
    let mut paths = Vec::new();
    for project in entries(projects) {
        let (name, transcripts) = (project.file_name(), project.path().join(TRANSCRIPTS));
        match wanted {
            Wanted::Project { roots, .. } => {
                if roots.iter().any(|root| may_share(&name.to_string_lossy(), root)) {
                    paths.extend(files_under(&transcripts, 2));
                }
            }
            Wanted::Conversation { id, .. } => {
                paths.push(transcripts.join(format!("{id}.jsonl")));
                paths.extend(files_under(&transcripts.join(id), 1));
            }
        }
    }
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
    finder.among(&super::ADAPTER.id, paths, wanted, header)
}

/// Whether the session folder `name` may hold conversations that began inside `root`, or in a folder above it.
fn may_share(name: &str, root: &Path) -> bool {
    let (name, own) = (dashed(Path::new(name)), dashed(root));
    name.starts_with(&own[..own.len().min(SHORTEST_CUT)]) || own.starts_with(&name)
}

fn header(path: &Path, _: &Wanted) -> Option<Header> {
    let holder = path.parent()?;
    let parent = holder.ends_with("subagents").then(|| holder.parent()?.file_name()?.to_str());
    let folder = folder_of(path);
    Some(Header {
        id: path.file_stem()?.to_str()?.to_owned(),
        parent: parent.map(|id| id.unwrap_or_default().to_owned()),
        // A later tool call may yet show the folder.
        is_provisional: folder.is_none(),
        folders: folder.into_iter().collect(),
    })
}

/// The working folder of the conversation in `file`, or `None` if nothing tells it apart from another folder.
pub fn folder_of(file: &Path) -> Option<PathBuf> {
    let project = file.ancestors().find(|folder| folder.ends_with(TRANSCRIPTS))?.parent()?;
    let name = dashed(Path::new(project.file_name()?));
    let top = match name.split_once('-') {
        Some((drive, _)) if cfg!(windows) => PathBuf::from(format!("{drive}:\\")),
        _ => PathBuf::from("/"),
    };
    if let [only] = &folders_named(&name, &top)[..] {
        return Some(only.clone());
    }
    let in_calls = lines::find_near_start(file, |record: &Object| {
        let inputs =
            record.object("message").list("content").into_iter().map(|it| it.object("input"));
        let paths = inputs.flat_map(|it| {
            ["path", "working_directory", "target_directory"].map(|key| it.text(key))
        });
        let named = |path: String| {
            Some(Path::new(&path).ancestors().find(|it| dashed(it) == name)?.to_owned())
        };
        paths.filter_map(named).find(|folder| folder.has_root())
    });
    // Cursor's command-line agent writes this file when the person trusts the folder.
    let trusted = || {
        Syntax::Strict.peek(&project.join(".workspace-trusted"))["workspacePath"]
            .as_str()
            .map(PathBuf::from)
    };
    in_calls.or_else(trusted)
}

/// The folders at or under `folder` for which Cursor would name a session folder `name`.
fn folders_named(name: &str, folder: &Path) -> Vec<PathBuf> {
    let own = dashed(folder);
    if own == name {
        return vec![folder.to_owned()];
    }
    let leads_on = |child: &PathBuf| {
        let longer = dashed(child);
        let fits =
            name.strip_prefix(&longer).is_some_and(|it| it.is_empty() || it.starts_with('-'));
        fits && longer.len() > own.len() && child.is_dir()
    };
    let children = entries(folder).map(|entry| entry.path()).filter(leads_on);
    children.flat_map(|child| folders_named(name, &child)).collect()
}

/// A path as Cursor spells it in a session folder's name, in lower case.
pub fn dashed(path: &Path) -> String {
    let path = path.to_string_lossy().to_ascii_lowercase();
    let words = path.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-")
}
