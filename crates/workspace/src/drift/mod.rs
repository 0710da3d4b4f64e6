//! What happened to a tree since a checkpoint recorded it.

mod history;
mod wording;

use history::History;
pub use wording::{quote, quote_path};

use crate::git::{DEADLINE, Failure, Git, Status};
use crate::tree::{hash_of_names, unrecorded};
use crate::{Checkout, FileState, Standing, TreeState};

/// The differences between a [`TreeState`] and the tree now; see [`Drift::sentences`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Drift {
    /// Why git's side of the comparison is incomplete.
    failure: Option<Failure>,
    /// Git's side was never recorded, though there is a repository now.
    unrecorded: bool,
    unfinished: Option<&'static str>,
    /// The branch then and now, if they differ.
    switched: Option<(Option<String>, Option<String>)>,
    history: History,
    /// Uncommitted then, and now neither in the tree nor in a commit.
    lost: Vec<String>,
    gone: Vec<String>,
    changed: Vec<String>,
    newly_changed: Vec<String>,
    /// The uncommitted files that there was no room to record are no longer the same ones.
    omitted_differ: bool,
}

impl Checkout {
    pub fn drift(&self, since: &TreeState) -> Drift {
        let mut drift = Drift::default();
        let mut differing = Vec::new();
        for then in &since.files {
            let hash = self.hash_at(&then.path);
            if hash != then.hash {
                differing.push(Difference { then, exists: hash.is_some() });
            }
        }

        drift.unfinished = self.repository.as_ref().and_then(|found| found.unfinished());
        if since.from_git || since.commit.is_some() {
            let git = self.git(DEADLINE);
            drift.failure = git.and_then(|git| drift.compare(&git, since, &differing)).err();
        } else {
            drift.unrecorded = self.is_git();
        }

        for Difference { then, exists } in differing {
            if !drift.lost.contains(&then.path) {
                let list = if exists { &mut drift.changed } else { &mut drift.gone };
                list.push(then.path.clone());
            }
        }
        drift
    }
}

/// A recorded file that is no longer as it was.
struct Difference<'a> {
    then: &'a FileState,
    exists: bool,
}

impl Difference<'_> {
    /// Whether the file held uncommitted work and holds none now.
    fn was_cleared(&self, now: &Status) -> bool {
        !now.changed.contains_key(&self.then.path)
            && match self.then.standing {
                Standing::Clean => false,
                Standing::Changed => true,
                // One that is still there has been committed, or is now ignored.
                Standing::Untracked => !self.exists,
            }
    }
}

impl Drift {
    fn compare(
        &mut self,
        git: &Git,
        since: &TreeState,
        differing: &[Difference],
    ) -> Result<(), Failure> {
        let now = git.status()?;
        if now.branch != since.branch {
            self.switched = Some((since.branch.clone(), now.branch.clone()));
        }
        let others = unrecorded(&now, &since.files);
        match since.omitted_names {
            Some(_) => self.omitted_differ = hash_of_names(&others) != since.omitted_names,
            None => self.newly_changed = others,
        }

        let (from, to) = (since.commit.as_deref(), now.commit.as_deref());
        self.history = History::between(git, from, to)?;
        // Without the old commit there is no telling discarded work from committed work.
        if !matches!(self.history, History::Unknown { .. }) {
            let cleared = differing.iter().filter(|file| file.was_cleared(&now));
            let cleared = cleared.map(|file| file.then.path.as_str()).collect();
            self.lost = history::never_committed(git, from, to, cleared)?;
        }
        Ok(())
    }
}
