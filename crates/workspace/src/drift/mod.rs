//! What happened to a working tree since a checkpoint recorded it.
//!
//! Whatever could not be compared is kept apart from what was, so that it is never reported as unchanged or as gone.

mod history;
mod whereabouts;
mod wording;

use std::collections::BTreeMap;

use history::History;
use itertools::Itertools;
pub use wording::{quote, quote_path};

use crate::file_state::LARGE_FILE_BYTES;
use crate::git::{DEADLINE, Failure, Git, Status};
use crate::tree::hash_of_names;
use crate::{Checkout, FileState, Standing, TreeState};

/// Where a checkpoint was made, as seen from the checkout that it is compared with.
#[derive(Clone, Debug, Default)]
pub enum MadeIn {
    #[default]
    ThisCheckout,
    /// Another worktree or clone on this machine.
    OtherCheckout(Box<Checkout>),
    /// Another device, with its name if that is known.
    OtherDevice(Option<String>),
    /// A checkout that has been removed, or that belongs to a store from which the checkpoint was imported.
    Unknown,
}

/// The differences between a [`TreeState`] and the tree now. [`Drift::checked`] and [`Drift::not_checked`] put them
/// into words.
#[derive(Clone, Debug, Default)]
pub struct Drift {
    made_in: MadeIn,
    unfinished: Option<&'static str>,
    /// The branch then and now, if they differ.
    switched: Option<(Option<String>, Option<String>)>,
    history: History,
    files: BTreeMap<FileChange, Vec<String>>,
    /// Whether the set of uncommitted files that the checkpoint had no room to list has changed.
    omitted_differ: bool,
    gaps: Vec<Gap>,
}

/// What has happened to one file since the checkpoint, most important first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum FileChange {
    /// The file's uncommitted work is not in this checkout, nor in a commit or a stash.
    Lost,
    /// The file's uncommitted work is still in the other checkout, where the checkpoint was made.
    LeftThere,
    Stashed,
    OnBranch(String),
    Gone,
    Changed,
    Unstaged,
    Staged,
    /// The file has uncommitted changes now, and had none at the checkpoint.
    NewlyChanged,
    NotCompared,
}

/// Something that could not be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Gap {
    /// Git gave no status now.
    Status(Failure),
    /// Git gave its status, but no answer about commits.
    Commits(Failure),
    /// Git gave no status when the checkpoint was made.
    Unrecorded,
    /// The checkpoint had no room to record this many files.
    Omitted(usize),
    /// Release 0.1 made the checkpoint, and recorded less.
    Details,
    Unwatched,
}

/// A recorded file that is no longer as it was.
struct Difference<'a> {
    then: &'a FileState,
    now: FileState,
}

impl Checkout {
    pub fn drift(&self, then: &TreeState, made_in: MadeIn) -> Drift {
        // Checkpoints from release 0.1 also list the files that INIT writes, so leave those out.
        let then = &self.without_init_records(then.clone());
        let unfinished = self.repository.as_ref().and_then(|repository| repository.unfinished());
        let mut drift = Drift { made_in, unfinished, ..Drift::default() };
        let git = self.git(DEADLINE);
        let status = git.as_ref().map_err(|failure| *failure).and_then(Git::status);
        let mut differences =
            drift.compare_files(self, then, status.as_deref().unwrap_or(&Status::default()));

        match (git, status) {
            _ if !then.from_git && then.commit.is_none() => {
                drift.gaps.extend(self.is_git().then_some(Gap::Unrecorded));
            }
            (Ok(git), Ok(now)) => {
                drift.compare_status(self, then, &now);
                let compared = drift.compare_commits(self, &git, then, &now, &mut differences);
                drift.gaps.extend(compared.err().map(Gap::Commits));
            }
            (Err(failure), _) | (_, Err(failure)) => {
                drift.gaps.push(Gap::Status(failure));
                if self.is_git() {
                    drift.compare_branch(then, self.branch());
                }
            }
        }
        for Difference { then, now } in differences {
            drift.note(
                if now.exists() { FileChange::Changed } else { FileChange::Gone },
                &then.path,
            );
        }
        drift.gaps.extend((then.omitted > 0).then_some(Gap::Omitted(then.omitted)));
        drift
    }
}

impl Drift {
    /// Whether the checkpoint was made in the checkout that it was compared with.
    pub fn is_here(&self) -> bool {
        matches!(self.made_in, MadeIn::ThisCheckout)
    }

    fn note(&mut self, change: FileChange, path: &str) {
        self.files.entry(change).or_default().push(path.to_owned());
    }

    /// Returns the files that differ from what the checkpoint recorded, and that later checks may explain further.
    fn compare_files<'a>(
        &mut self,
        checkout: &Checkout,
        tree: &'a TreeState,
        status: &Status,
    ) -> Vec<Difference<'a>> {
        let (mut differences, mut allowance) = (Vec::new(), LARGE_FILE_BYTES);
        for then in &tree.files {
            let now = checkout.file_state(&then.path, status, &mut allowance);
            match self.is_unchanged(tree, then, &now) {
                Some(true) => {}
                None => self.note(FileChange::NotCompared, &then.path),
                Some(false) if self.is_left_there(tree, then, &mut allowance) => {
                    self.note(FileChange::LeftThere, &then.path);
                }
                Some(false) => differences.push(Difference { then, now }),
            }
        }
        differences
    }

    /// Whether a file is as the checkpoint recorded it. `None` if that cannot be told.
    fn is_unchanged(&self, tree: &TreeState, then: &FileState, now: &FileState) -> Option<bool> {
        match self.made_in {
            // For a link, a large file or a repository, the hash that Baton 0.1 recorded does not cover the contents.
            _ if !tree.detailed && (now.content.is_some() || now.unread) => {
                (now.size.is_some() && then.hash == now.hash).then_some(true)
            }
            _ if !tree.detailed => then.has_content_of(now),
            // The other device may run Windows, which has no executable permission.
            MadeIn::OtherDevice(_) => then.has_content_of(now),
            _ if then.executable != now.executable => Some(false),
            _ => then.has_content_of(now),
        }
    }

    fn is_left_there(&self, tree: &TreeState, then: &FileState, allowance: &mut u64) -> bool {
        let MadeIn::OtherCheckout(other) = &self.made_in else { return false };
        let there = other.file_state(&then.path, &Status::default(), allowance);
        then.is_uncommitted() && self.is_unchanged(tree, then, &there) == Some(true)
    }

    fn compare_branch(&mut self, then: &TreeState, branch: Option<String>) {
        self.switched = (branch != then.branch).then(|| (then.branch.clone(), branch));
    }

    fn compare_status(&mut self, checkout: &Checkout, then: &TreeState, now: &Status) {
        self.compare_branch(then, now.branch.clone());
        let others = checkout.unrecorded(now, &then.files);
        if then.omitted_names.is_some() {
            self.omitted_differ = self.is_here() && hash_of_names(&others) != then.omitted_names;
        } else {
            for path in &others {
                // Release 0.1 did not look inside submodules, so one may have been like this all along.
                let is_sure = !now.doubtful.contains(path)
                    && (then.detailed || !now.nested.contains_key(path));
                self.note(
                    if is_sure { FileChange::NewlyChanged } else { FileChange::NotCompared },
                    path,
                );
            }
        }
        let is_listed =
            |path: &&String| others.contains(path) || then.files.iter().any(|it| it.path == **path);
        for path in now.unread_repositories().filter(|path| !is_listed(path)) {
            self.note(FileChange::NotCompared, path);
        }

        let details_matter = !then.files.is_empty() || !now.nested.is_empty();
        if details_matter && !then.detailed {
            self.gaps.push(Gap::Details);
        } else if self.is_here() && then.unwatched != now.unwatched {
            self.gaps.push(Gap::Unwatched);
        }
    }

    /// Compares the commits and the index. Files whose uncommitted work is now on another branch, in a stash or lost
    /// are reported as such, and removed from `differences`.
    fn compare_commits(
        &mut self,
        checkout: &Checkout,
        git: &Git,
        then: &TreeState,
        now: &Status,
        differences: &mut Vec<Difference>,
    ) -> Result<(), Failure> {
        self.history = History::between(git, then, now.commit.as_deref())?;
        if self.is_here() && then.detailed {
            self.compare_index(git, then, now, differences)?;
        }
        let cleared = differences.iter().filter(|it| !self.is_here() || it.was_cleared(now));
        let mut cleared = cleared.map(|it| it.then).filter(|it| it.is_uncommitted()).collect_vec();
        if self.is_here() && !cleared.is_empty() {
            let rewritten = whereabouts::rewritten_files(checkout, then, now);
            cleared
                .retain(|file| !rewritten.iter().any(|it| it.has_content_of(file) == Some(true)));
        }
        let places = match self.history.is_known() {
            true => whereabouts::find(git, then, now, &cleared)?,
            // Without the old commit there is no telling discarded work from committed work.
            false => vec![(!self.is_here()).then_some(FileChange::Lost); cleared.len()],
        };
        for (file, place) in cleared.into_iter().zip(places) {
            if let Some(place) = place {
                self.note(place, &file.path);
                differences.retain(|it| it.then.path != file.path);
            }
        }
        Ok(())
    }

    /// Notes the files that are the same on disk, but not in the index.
    fn compare_index(
        &mut self,
        git: &Git,
        then: &TreeState,
        now: &Status,
        differences: &[Difference],
    ) -> Result<(), Failure> {
        let restaged = then.files.iter().filter(|file| {
            file.staged.as_ref() != now.staged.get(&file.path)
                && !differences.iter().any(|it| it.then.path == file.path)
        });
        let (staged, unstaged): (Vec<_>, Vec<_>) = restaged
            .map(|file| file.path.as_str())
            .partition(|path| now.staged.contains_key(*path));
        staged.into_iter().for_each(|path| self.note(FileChange::Staged, path));
        if self.history.is_known() {
            let committed =
                history::committed(git, then.commit.as_deref(), now.commit.as_deref(), &unstaged)?;
            let unstaged = unstaged.into_iter().filter(|path| !committed.contains(*path));
            unstaged.for_each(|path| self.note(FileChange::Unstaged, path));
        }
        Ok(())
    }
}

impl Difference<'_> {
    /// Whether the file holds no uncommitted work any more.
    fn was_cleared(&self, status: &Status) -> bool {
        // An untracked file that is still there has been committed, or is now ignored.
        let is_kept = self.then.standing == Standing::Untracked && self.now.exists();
        !status.changed.contains_key(&self.then.path) && !is_kept
    }
}
