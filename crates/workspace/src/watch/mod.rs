//! Watches workspaces for changes to their files.
//!
//! Each watch covers one folder, without its sub-folders. So an editor that saves by renaming is noticed like any other
//! write, and large unrelated folders cost nothing. Reads are not reported, so checking a workspace never triggers
//! another check.

mod inbox;
mod interest;

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use notify::{Config, ErrorKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use self::inbox::{Changes, Inbox};
pub(crate) use self::interest::INSTRUCTIONS;
pub use self::interest::{Interest, has_init, has_instructions};

/// A burst of changes, such as a branch switch, is considered over after this long without a change.
const QUIET: Duration = Duration::from_millis(100);
/// A burst of changes that lasts longer than this is reported without waiting for its end.
const LONGEST_BURST: Duration = Duration::from_millis(500);

/// A reason why some folders are not being watched, so that changes may be missed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Gap {
    #[error(
        "the system's limit on watches is reached. Raise it (fs.inotify.max_user_watches on Linux), then run `baton stop`"
    )]
    SystemLimit,
    #[error("it has more than {0} folders to watch. Name those of no interest in a .ignore file")]
    TooManyFolders(usize),
    #[error("the system refused a watch: {0}")]
    Refused(String),
}

/// Interrupts a [`Watcher::wait`] from another thread.
pub struct Waker(Arc<Inbox>);

impl Waker {
    pub fn wake(&self) {
        self.0.wake();
    }
}

pub struct Watcher {
    /// The OS watcher. It is created for the first watch, so that no thread runs while there is nothing to watch.
    system: Option<RecommendedWatcher>,
    inbox: Arc<Inbox>,
    interests: HashMap<PathBuf, Interest>,
    /// The folders that the system is watching.
    active: BTreeSet<PathBuf>,
    /// The watched root folders that have changed since `wait` last returned.
    changed: BTreeSet<PathBuf>,
}

impl Watcher {
    pub fn new() -> (Self, Waker) {
        let inbox = Arc::<Inbox>::default();
        let waker = Waker(inbox.clone());
        let (interests, active, changed) = Default::default();
        (Self { system: None, inbox, interests, active, changed }, waker)
    }

    pub fn knows(&self, root: &Path) -> bool {
        self.interests.contains_key(root)
    }

    /// Replaces what is watched for `root`. If a new folder has to be watched, `root` is reported as changed, since
    /// that folder may have changed before the watch began.
    pub fn set(&mut self, root: &Path, interest: Interest) -> Option<Gap> {
        let mut gap = interest.gap.clone();
        for folder in &interest.folders {
            match self.watch(folder) {
                Ok(true) => _ = self.changed.insert(root.to_owned()),
                Ok(false) => {}
                // No watch will report a folder that went before its watch began.
                Err(error) if is_gone(&error) => _ = self.changed.insert(root.to_owned()),
                Err(error) if matches!(error.kind, ErrorKind::MaxFilesWatch) => {
                    gap = Some(Gap::SystemLimit);
                }
                Err(error) => gap = gap.or(Some(Gap::Refused(error.to_string()))),
            }
        }
        if let Some(before) = self.interests.insert(root.to_owned(), interest) {
            self.release(&before);
        }
        gap
    }

    /// Stops watching every root for which `keep` returns false.
    pub fn retain(&mut self, keep: impl Fn(&Path) -> bool) {
        let dropped: Vec<_> = self.interests.extract_if(|root, _| !keep(root)).collect();
        for (_, interest) in dropped {
            self.release(&interest);
        }
    }

    /// Blocks until a watched file changes or a [`Waker`] interrupts, and returns the roots that changed.
    pub fn wait(&mut self) -> BTreeSet<PathBuf> {
        if self.changed.is_empty() {
            while self.inbox.take(None).is_some_and(|changes| !self.note(&changes)) {}
        }
        let latest = Instant::now() + LONGEST_BURST;
        let mut deadline = Instant::now() + QUIET;
        while let Some(changes) = self.inbox.take(Some(deadline)) {
            if self.note(&changes) {
                deadline = latest.min(Instant::now() + QUIET);
            }
        }
        std::mem::take(&mut self.changed)
    }

    /// Marks the roots that these changes affect. Returns whether `wait` has a reason to return.
    fn note(&mut self, changes: &Changes) -> bool {
        if changes.some_were_lost {
            // The lost events may include the removal of a watched folder, so every watch is set up again.
            self.unwatch(|_| true);
            self.changed.extend(self.interests.keys().cloned());
            return true;
        }
        let mut mattered = changes.was_woken;
        for (path, &comes_or_goes) in &changes.paths {
            // A watch stays with the old folder, so a new folder under the same name needs a new watch.
            let replaced = comes_or_goes && self.active.contains(path);
            if replaced {
                self.unwatch(|folder| folder.starts_with(path));
            }
            for (root, interest) in &self.interests {
                let lost_a_watch = replaced && interest.watches_within(path);
                if lost_a_watch || interest.covers(root, path, comes_or_goes) {
                    self.changed.insert(root.clone());
                    mattered = true;
                }
            }
        }
        mattered
    }

    /// Starts watching `folder`. Returns false if it was already being watched.
    fn watch(&mut self, folder: &Path) -> notify::Result<bool> {
        if self.active.contains(folder) {
            return Ok(false);
        }
        let system = match &mut self.system {
            Some(system) => system,
            none => {
                let inbox = self.inbox.clone();
                none.insert(RecommendedWatcher::new(
                    move |event| inbox.report(event),
                    Config::default().with_event_kinds(EventKindMask::CORE),
                )?)
            }
        };
        system.watch(folder, RecursiveMode::NonRecursive)?;
        Ok(self.active.insert(folder.to_owned()))
    }

    /// Stops watching the folders of `former` that no other root needs.
    fn release(&mut self, former: &Interest) {
        let is_needed =
            |folder: &Path| self.interests.values().any(|other| other.folders.contains(folder));
        let spare: BTreeSet<_> = former.folders.iter().filter(|one| !is_needed(one)).collect();
        self.unwatch(|folder| spare.contains(folder));
    }

    fn unwatch(&mut self, is_spare: impl Fn(&PathBuf) -> bool) {
        let Some(system) = &mut self.system else { return };
        for folder in self.active.extract_if(.., |folder| is_spare(folder)) {
            // Ignore a failure: the OS has already dropped the watch if the folder was removed.
            let _ = system.unwatch(&folder);
        }
    }
}

fn is_gone(error: &notify::Error) -> bool {
    match &error.kind {
        ErrorKind::Io(error) => error.kind() == io::ErrorKind::NotFound,
        other => matches!(other, ErrorKind::PathNotFound),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_that_goes_before_its_watch_begins_counts_as_changed() {
        let folder = tempfile::tempdir().unwrap();
        let (root, interest) = (folder.path().to_owned(), Interest::in_arrival(folder.path()));
        drop(folder);
        let (mut watcher, waker) = Watcher::new();
        assert_eq!(watcher.set(&root, interest), None);
        waker.wake();
        assert_eq!(watcher.wait(), BTreeSet::from([root]));
    }
}
