//! The background job that checks a watched folder's instruction files again when they change. It never writes to the
//! folder.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::mem::take;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use baton_api::daemon::WATCHER_WARNING;
use baton_api::init::{WatchReason, WatchedFolder};
use baton_workspace::init::guard::Keeping;
use baton_workspace::watch::{Interest, Waker, Watcher, has_instructions};
use itertools::Itertools;
use jiff::Timestamp;
use parking_lot::Mutex;
use rusqlite::Connection;

use super::check::Check;
use super::folders;
use super::memory_files::MemoryFiles;
use crate::kernel::{Call, Core, Failure, Result, Shared};

/// The state shared between incoming calls and the background job that watches folders.
pub struct Watching {
    /// The file watcher, held here until the background job starts and takes it.
    watcher: Mutex<Option<Watcher>>,
    waker: Waker,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The folders already recorded as used since the daemon started, so that only the first call
    /// from each folder causes a write.
    used: HashSet<PathBuf>,
    /// Folders that agents have used, and when, waiting to be written to the table of watched
    /// folders.
    pending_uses: Vec<(PathBuf, Timestamp)>,
    /// Folders to check again even though no file in them has changed.
    requested: BTreeSet<PathBuf>,
    /// When the latest check of each folder began.
    checked: HashMap<PathBuf, Instant>,
}

impl Default for Watching {
    fn default() -> Self {
        let (watcher, waker) = Watcher::new();
        Self { watcher: Mutex::new(Some(watcher)), waker, state: Mutex::default() }
    }
}

impl Watching {
    pub(super) fn note_use(&self, folder: &Path, now: Timestamp) {
        let mut state = self.state.lock();
        if state.used.insert(folder.to_owned()) {
            state.pending_uses.push((folder.to_owned(), now));
            self.waker.wake();
        }
    }

    pub(super) fn request(&self, folders: impl IntoIterator<Item = PathBuf>) {
        self.state.lock().requested.extend(folders);
        self.waker.wake();
    }

    pub(super) fn has_checked(&self, folder: &Path) -> bool {
        self.state.lock().checked.contains_key(folder)
    }

    /// Records a check's start time, and returns whether it is the folder's most recently started
    /// check. A slow check must not overwrite the result of a check that started later.
    pub(super) fn is_latest_check(&self, folder: &Path, started: Instant) -> bool {
        let mut state = self.state.lock();
        let latest = state.checked.entry(folder.to_owned()).or_insert(started);
        *latest = started.max(*latest);
        *latest == started
    }

    /// Writes the queued folder uses to the database, and returns the updated list of watched
    /// folders.
    fn flush_uses(&self, db: &Connection) -> Result<Vec<WatchedFolder>> {
        let pending_uses = take(&mut self.state.lock().pending_uses);
        for (folder, time) in pending_uses {
            folders::note_use(db, &folder, time)?;
        }
        let watched = folders::list(db)?;
        let kept: HashSet<_> = watched.iter().map(|row| &row.folder).collect();
        let mut state = self.state.lock();
        state.used.retain(|folder| kept.contains(folder));
        state.checked.retain(|folder, _| kept.contains(folder));
        Ok(watched)
    }
}

impl Core {
    /// The background loop that watches folders until the daemon stops, sleeping while nothing
    /// changes. If the loop has already been started, this returns immediately.
    pub fn watch(&self) {
        let shared = &self.shared;
        let Some(mut watcher) = shared.state::<Watching>().watcher.lock().take() else { return };
        let mut changed = BTreeSet::new();
        loop {
            changed.append(&mut shared.state::<Watching>().state.lock().requested);
            match round(shared, &mut watcher, &changed) {
                Ok(()) => changed.clear(),
                // The daemon closed the database during this round, so the error is expected.
                Err(_) if self.is_stopping() => return,
                Err(failure) => tracing::warn!(error = %failure.0, "watching fell behind"),
            }
            changed.append(&mut watcher.wait());
        }
    }
}

impl Call {
    /// Warnings about folders that are only partly watched, one warning for each cause.
    pub fn watch_warnings(&self) -> Result<Vec<String>> {
        let partial = self.read(folders::list)?.into_iter();
        let by_cause = partial.filter_map(|row| Some((row.partial?, row.folder))).into_group_map();
        let warning = |(cause, folders): (String, Vec<PathBuf>)| {
            let others = match folders.len() - 1 {
                0 => String::new(),
                count => format!(" and {count} more"),
            };
            format!("{WATCHER_WARNING} in {}{others}, because {cause}.", folders[0].display())
        };
        Ok(by_cause.into_iter().sorted().map(warning).collect())
    }
}

fn round(shared: &Arc<Shared>, watcher: &mut Watcher, changed: &BTreeSet<PathBuf>) -> Result<()> {
    let watched = flush_uses(shared)?;
    let kept: HashSet<_> = watched.iter().map(|row| row.folder.as_path()).collect();
    watcher.retain(|root| kept.contains(root));
    shared.state::<MemoryFiles>().retain(|root| kept.contains(root.as_path()));
    for row in &watched {
        if changed.contains(&row.folder) || !watcher.knows(&row.folder) {
            let gap = watcher.set(&row.folder, visit(shared, row, Timestamp::now())?);
            let folder = row.folder.clone();
            change(shared, move |db| {
                folders::set_partial(db, &folder, gap.map(|gap| gap.to_string()))
            })?;
            shared.state::<MemoryFiles>().prepare(&row.folder);
        }
    }
    Ok(())
}

/// Checks a watched folder, stores the result, and returns the paths to watch for further changes.
fn visit(shared: &Arc<Shared>, row: &WatchedFolder, now: Timestamp) -> Result<Interest> {
    let folder = row.folder.clone();
    let mut interest = Interest::in_arrival(&folder);
    if !folder.is_dir() {
        change(shared, move |db| folders::note_gone(db, &folder))?;
        return Ok(interest);
    }
    let is_added = row.reason == WatchReason::Added;
    // An agent may be started in any folder, so run the costly checks only where they are useful:
    // the folder was checked before, has instruction files, or is a project that the person added.
    if row.status.is_some() || has_instructions(&folder) || (is_added && is_project(&folder)) {
        let report = Check::reading(now).run(shared, &folder)?;
        interest.add_workspace(&folder, &report.watched, &shared.environment.user_home);
        // Committing a changed instruction file counts as accepting the change, so watch for commits while a change
        // waits for review.
        if report.keeping.values().any(|file| matches!(file, Keeping::Hold { .. })) {
            interest.add_commits(&folder, &shared.environment.user_home);
        }
    }
    if is_added {
        let found = interest.add_search(&folder);
        change(shared, move |db| folders::set_found(db, &folder, &found))?;
    }
    Ok(interest)
}

pub fn is_project(folder: &Path) -> bool {
    has_instructions(folder) || folder.join(".git").exists()
}

/// Adds a folder to the table of watched folders immediately, so that the check that the caller is
/// about to run has a row to store its result in.
pub fn register_folder(call: &Call, folder: &Path) {
    let watching = call.shared.state::<Watching>();
    if !watching.has_checked(folder) {
        watching.note_use(folder, call.now);
        if let Err(failure) = flush_uses(&call.shared) {
            tracing::warn!(error = %failure.0, "a folder could not be watched");
        }
        watching.request([folder.to_owned()]);
    }
}

/// Checks a folder that the person has just added, and the projects inside it, so that the reply can
/// show their status.
pub fn begin(call: &Call, folder: &Path) -> Result<()> {
    let shared = &call.shared;
    if let Some(added) = call.read(folders::list)?.iter().find(|row| row.folder == folder) {
        visit(shared, added, call.now)?;
    }
    for row in call.read(folders::list)? {
        if row.reason == WatchReason::Found && row.status.is_none() {
            visit(shared, &row, call.now)?;
        }
    }
    shared.state::<Watching>().request([folder.to_owned()]);
    shared.store.signal_change();
    Ok(())
}

/// Searches all added folders again after the person removes one. A project inside the removed folder
/// may also lie inside another added folder, and must then stay watched.
pub fn rescan_added(call: &Call) -> Result<()> {
    let added =
        flush_uses(&call.shared)?.into_iter().filter(|row| row.reason == WatchReason::Added);
    call.shared.state::<Watching>().request(added.map(|row| row.folder));
    call.shared.store.signal_change();
    Ok(())
}

/// Writes the queued folder uses and returns the watched folders. As a write, this also waits until
/// any transaction that requested a check has committed.
fn flush_uses(shared: &Arc<Shared>) -> Result<Vec<WatchedFolder>> {
    let writer = shared.clone();
    shared.store.write(move |db| writer.state::<Watching>().flush_uses(db))
}

/// Applies `change` to the table of watched folders and, if any row changed, notifies the desktop
/// window and the watcher job.
fn change(
    shared: &Shared,
    change: impl FnOnce(&Connection) -> Result<()> + Send + 'static,
) -> Result<()> {
    let differs = shared.store.write(move |db| {
        let before = db.total_changes();
        change(db)?;
        Ok::<_, Failure>(db.total_changes() != before)
    })?;
    if differs {
        shared.store.signal_change();
        shared.state::<Watching>().waker.wake();
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::testing::Machine;

    #[test]
    fn a_round_that_meets_a_stop_ends_the_job() {
        let machine = Machine::new();
        machine.core.end_waits();
        machine.core.close();
        machine.core.watch();
    }
}
