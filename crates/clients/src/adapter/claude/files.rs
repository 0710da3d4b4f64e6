//! Finds Claude Code's session files.
//!
//! A conversation is `FOLDER/SESSION.jsonl`, and its subagents are under `FOLDER/SESSION/subagents`. `FOLDER` is the
//! working folder with a dash for each character that is not a letter or a digit, so several folders can share one.

use std::fs::File;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use crate::session::finder::{Header, Wanted, entries, files_under, is_log};
use crate::session::json::Object;
use crate::session::{Finder, SessionFile, lines};

/// Claude Code truncates a folder name longer than this, and appends a hash.
const MOST_NAME_BYTES: usize = 200;
/// How much of a file's end is searched for the folder where the conversation last worked.
const TAIL_BYTES: u64 = 64 << 10;

pub fn find(finder: &Finder, projects: &Path, wanted: &Wanted) -> Vec<SessionFile> {
    let mut paths = Vec::new();
    for project in entries(projects).map(|entry| entry.path()) {
        match wanted {
            Wanted::Project { roots, .. } if roots.iter().any(|root| may_share(&project, root)) => {
                for entry in entries(&project) {
                    if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                        paths.extend(subagents(&entry.path()));
                    } else {
                        paths.extend(Some(entry.path()).filter(|path| is_log(path)));
                    }
                }
            }
            Wanted::Project { .. } => {}
            Wanted::Conversation { id, .. } => {
                paths.push(project.join(format!("{id}.jsonl")));
                paths.extend(subagents(&project.join(id)));
            }
        }
    }
    finder.among(&super::ADAPTER.id, paths, wanted, header)
}

/// Whether Claude Code's session folder `project` may hold conversations that worked in `root`. Its name shows if they
/// started inside `root`, or in a folder above it.
pub fn may_share(project: &Path, root: &Path) -> bool {
    let name = project.file_name().unwrap_or_default().as_encoded_bytes();
    let dashed = |path: &Path| -> Vec<u8> {
        let spelled = path.to_string_lossy();
        let letter =
            |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).unwrap_or(b'-');
        spelled.encode_utf16().map(letter).take(MOST_NAME_BYTES).collect()
    };
    let own = dashed(root);
    name.get(..own.len()).is_some_and(|start| start.eq_ignore_ascii_case(&own))
        || root.ancestors().any(|above| name.eq_ignore_ascii_case(&dashed(above)))
}

fn subagents(session: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    files_under(&session.join("subagents"), 2).into_iter().filter(|path| is_log(path))
}

pub fn header(path: &Path, wanted: &Wanted) -> Option<Header> {
    let id = path.file_stem()?.to_str()?.to_owned();
    let (folder, parent) = lines::find_near_start(path, |record| {
        let parent = record.is_true("isSidechain").then(|| record.text("sessionId"));
        record.has("cwd").then(|| (PathBuf::from(record.text("cwd")), parent))
    })?;
    let parent = parent.filter(|parent| *parent != id);
    // A conversation that started elsewhere may have moved into the project (into a worktree, or down from a parent
    // folder), so also check its latest folder.
    let is_provisional = parent.is_none() && !wanted.covers(&folder);
    let last = is_provisional.then(|| last_folder(path)).flatten();
    Some(Header { id, parent, folders: [folder].into_iter().chain(last).collect(), is_provisional })
}

fn last_folder(path: &Path) -> Option<PathBuf> {
    let mut file = File::open(path).ok()?;
    let start = lines::start_of_tail(&mut file, TAIL_BYTES).ok()?;
    let mut last = None;
    let note = |record: &Object| {
        last = record.get("cwd").or(last.take());
        ControlFlow::Continue(())
    };
    lines::each_record(&mut file, start..u64::MAX, note).ok()?;
    last
}
