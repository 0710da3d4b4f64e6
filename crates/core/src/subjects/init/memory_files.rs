//! A word index of the memory and learnings files that INIT loads. The files stay the truth: the index is in memory
//! only, and each check of a folder renews it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use baton_api::init::InitWorkspace;
use baton_api::memory::{FileNote, QueryFacts};
use baton_recall::lines::LineIndex;
use baton_workspace::init::Loaded;
use itertools::Itertools;
use jiff::Timestamp;
use parking_lot::Mutex;

use super::{Check, nearest, up_to_root, watching};
use crate::kernel::workspace::{self, AgentFiles};
use crate::kernel::{Call, Result};

/// A loaded file counts as memory if its path has one of these in it.
const MEMORY_WORDS: [&str; 5] = ["memor", "learning", "lesson", "knowledge", "notes"];

/// The memory files of each folder that has been checked.
#[derive(Default)]
pub struct MemoryFiles(Mutex<HashMap<PathBuf, Checked>>);

struct Checked {
    /// When the check began. A slow check must not replace the result of a later one.
    at: Instant,
    /// The folder's indexed memory files, or `None` if the folder has to be checked again.
    files: Option<Vec<Arc<MemoryFile>>>,
}

struct MemoryFile {
    path: PathBuf,
    /// The file's size and modification time when it was checked.
    stamp: Option<(u64, SystemTime)>,
    lines: Arc<LineIndex>,
}

/// A line that matches a query.
pub struct Found {
    pub note: FileNote,
    pub modified_at: Timestamp,
    pub has_every_word: bool,
}

impl MemoryFiles {
    /// Takes the memory files from what INIT has just loaded in `folder`, which has no quarantined file.
    pub(super) fn renew(&self, folder: &Path, loaded: &[Loaded], began_at: Instant) {
        let before = self.of(folder).unwrap_or_default();
        let is_memory = |file: &&Loaded| {
            let path = file.path.to_lowercase();
            MEMORY_WORDS.iter().any(|word| path.contains(word))
        };
        let files = loaded.iter().filter(is_memory).map(|file| {
            let (path, text) = (folder.join(&file.path), without_secrets(&file.text));
            let same = before.iter().find(|old| old.lines.text() == text);
            let lines =
                same.map_or_else(|| Arc::new(LineIndex::new(text)), |old| old.lines.clone());
            Arc::new(MemoryFile { stamp: stamp(&path), path, lines })
        });
        self.set(folder, Checked { at: began_at, files: Some(files.collect()) });
    }

    /// Stops using a folder's files until it has been checked again.
    pub(super) fn distrust(&self, folder: &Path) {
        self.set(folder, Checked { at: Instant::now(), files: None });
    }

    fn set(&self, folder: &Path, checked: Checked) {
        let mut folders = self.0.lock();
        if folders.get(folder).is_none_or(|known| known.at <= checked.at) {
            folders.insert(folder.to_owned(), checked);
        }
    }

    /// Builds a folder's indexes now, so that no search has to wait for that.
    pub(super) fn prepare(&self, folder: &Path) {
        self.of(folder).iter().flatten().for_each(|file| file.lines.prepare());
    }

    pub(super) fn retain(&self, is_wanted: impl Fn(&PathBuf) -> bool) {
        self.0.lock().retain(|folder, _| is_wanted(folder));
    }

    fn of(&self, folder: &Path) -> Option<Vec<Arc<MemoryFile>>> {
        self.0.lock().get(folder)?.files.clone()
    }
}

fn stamp(path: &Path) -> Option<(u64, SystemTime)> {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

/// Masks secrets without moving any line.
fn without_secrets(text: &str) -> String {
    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    for secret in baton_guard::secrets::find(text) {
        let start = secret.range.start.max(done);
        let end = secret.range.end.max(start);
        masked.extend([&text[done..start], "[secret]"]);
        masked.extend(text[start..end].matches('\n'));
        done = end;
    }
    masked + &text[done..]
}

/// The memory files of the caller's workspace. If the watcher has not caught up with them, they are checked now.
fn current(call: &Call) -> Result<Vec<Arc<MemoryFile>>> {
    let known = call.shared.state::<MemoryFiles>();
    let indexed = up_to_root(&call.place)
        .find_map(|folder| Some((folder, known.of(folder).filter(|files| !files.is_empty())?)));
    let folder = match indexed {
        Some((_, files)) if files.iter().all(|file| stamp(&file.path) == file.stamp) => {
            return Ok(files);
        }
        Some((folder, _)) => Some(folder),
        None => nearest(&call.place).filter(|folder| known.of(folder).is_none()),
    };
    let Some(folder) = folder else { return Ok(Vec::new()) };
    watching::register_folder(call, folder);
    Check::reading(call.now).run(&call.shared, folder)?;
    Ok(known.of(folder).unwrap_or_default())
}

/// The best `limit` lines for `query` in the memory files that the caller may read. This may write, so it must not be
/// called while reading.
pub fn search(call: &Call, query: &str, limit: usize) -> Result<Vec<Found>> {
    let is_granted =
        call.caller.may_call::<QueryFacts>() && call.caller.may_call::<InitWorkspace>();
    let Some(checkout) = call.place.checkout.as_ref().filter(|_| is_granted) else {
        return Ok(Vec::new());
    };
    if workspace::permit_instructions(call, &checkout.root).is_err() {
        return Ok(Vec::new());
    }
    let files = current(call)?;
    let mut matches =
        files.iter().map(|file| (file, file.lines.search(query, limit))).collect_vec();
    matches.retain(|(_, lines)| !lines.is_empty());
    if !matches.is_empty()
        && let Some(readable) = AgentFiles::of(call)?
    {
        matches.retain(|(file, _)| readable.why_not_load(&file.path).is_none());
    }

    let lines =
        matches.into_iter().flat_map(|(file, lines)| lines.into_iter().map(move |it| (file, it)));
    let best =
        lines.sorted_by(|(_, one), (_, other)| other.share.total_cmp(&one.share)).take(limit);
    let found = best.map(|(file, line)| {
        let path = file.path.strip_prefix(&checkout.root).unwrap_or(&file.path);
        let modified_at = file.stamp.and_then(|(_, time)| time.try_into().ok());
        Found {
            note: FileNote {
                file: path.iter().map(|name| name.to_string_lossy()).join("/"),
                line: line.number,
                text: baton_api::printable(line.text),
            },
            modified_at: modified_at.unwrap_or(call.now),
            has_every_word: line.has_every_word,
        }
    });
    Ok(found.collect())
}
