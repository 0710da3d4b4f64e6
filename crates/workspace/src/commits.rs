//! Looking up the commits that someone cites as evidence.

use std::collections::HashSet;

use jiff::Timestamp;

use crate::git::{DEADLINE, Failure, Git};
use crate::{Checkout, TreeState};

/// The most commit ids passed to one git process, so that its command line fits on every system.
const IDS_PER_PROCESS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommitState {
    InHistory,
    /// The commit is in this clone, but not an ancestor of `HEAD`.
    Elsewhere,
    Missing,
    /// Git gave no answer.
    NotChecked,
}

/// A cited commit that is in the repository.
struct Found {
    id: String,
    authored_at: Timestamp,
}

impl Checkout {
    /// The state of each commit, in order. Anything but an unambiguous hex id is `Missing`.
    pub fn find_commits(&self, shas: &[&str]) -> Vec<CommitState> {
        if !self.is_git() {
            return vec![CommitState::Missing; shas.len()];
        }
        let states = self.git(DEADLINE).and_then(|git| {
            let found = resolve(&git, shas)?;
            let in_history = are_ancestors(&git, &found, "HEAD")?;
            let state = |(found, is_in_history): (&Option<Found>, bool)| match found {
                None => CommitState::Missing,
                Some(_) if is_in_history => CommitState::InHistory,
                Some(_) => CommitState::Elsewhere,
            };
            Ok(found.iter().zip(in_history).map(state).collect())
        });
        states.unwrap_or_else(|_| vec![CommitState::NotChecked; shas.len()])
    }

    /// When each commit was first made, which a rebase or a cherry-pick does not change. `None` for a commit that is
    /// missing, and for all if git gives no answer.
    pub fn commits_made_at(&self, shas: &[&str]) -> Vec<Option<Timestamp>> {
        match self.git(DEADLINE).and_then(|git| resolve(&git, shas)) {
            Ok(found) => found.into_iter().map(|found| Some(found?.authored_at)).collect(),
            Err(_) => vec![None; shas.len()],
        }
    }

    /// For each commit, whether it is in the history of `later` and not in that of `earlier`. `None` if that cannot be
    /// checked: git gives no answer now or gave none then, or a recorded commit is not in this clone.
    pub fn commits_lie_between(
        &self,
        shas: &[&str],
        earlier: &TreeState,
        later: &TreeState,
    ) -> Option<Vec<bool>> {
        let git = self.git(DEADLINE).ok()?;
        let found = resolve(&git, shas).ok()?;
        let are_in = |tree: &TreeState| match &tree.commit {
            Some(tip) if has_commit(&git, tip).ok()? => are_ancestors(&git, &found, tip).ok(),
            None if tree.from_git => Some(vec![false; shas.len()]),
            _ => None,
        };
        let pairs = are_in(earlier)?.into_iter().zip(are_in(later)?);
        Some(pairs.map(|(in_earlier, in_later)| in_later && !in_earlier).collect())
    }

    /// The files that differ between two commits. Empty if git cannot tell.
    pub fn changed_between(&self, from: &str, to: &str) -> Vec<String> {
        if from == to || !is_commit_id(from) || !is_commit_id(to) {
            return Vec::new();
        }
        self.git(DEADLINE).and_then(|git| differing_files(&git, from, to)).unwrap_or_default()
    }
}

/// The commit that each of `shas` abbreviates.
fn resolve(git: &Git, shas: &[&str]) -> Result<Vec<Option<Found>>, Failure> {
    let mut resolved = Vec::new();
    for shas in shas.chunks(IDS_PER_PROCESS) {
        let shas: Vec<_> = shas.iter().map(|sha| sha.trim().to_ascii_lowercase()).collect();
        let wanted: Vec<_> =
            shas.iter().map(String::as_str).filter(|it| is_commit_id(it)).collect();
        let options = ["--ignore-missing", "--no-walk", "--format=%H %at"];
        let listing = match wanted.is_empty() {
            true => Vec::new(),
            false => git.commits([&options[..], &wanted, &["--"]].concat())?,
        };
        let commits = listing.iter().filter(|line| !line.starts_with("commit "));
        // Matching by prefix discards whatever a branch with a hex name resolved to.
        let find = |sha: &String| {
            let line = commits.clone().find(|line| is_commit_id(sha) && line.starts_with(sha))?;
            let (id, seconds) = line.split_once(' ')?;
            let authored_at = seconds.parse().ok().and_then(|it| Timestamp::from_second(it).ok());
            Some(Found { id: id.to_owned(), authored_at: authored_at.unwrap_or_default() })
        };
        resolved.extend(shas.iter().map(find));
    }
    Ok(resolved)
}

/// Whether each commit is `tip` or one of its ancestors. A `tip` that names no commit has no ancestors.
fn are_ancestors(git: &Git, commits: &[Option<Found>], tip: &str) -> Result<Vec<bool>, Failure> {
    let ids: Vec<_> = commits.iter().flatten().map(|commit| commit.id.as_str()).collect();
    let (without_tip, mut beyond) = (format!("^{tip}"), HashSet::new());
    for ids in ids.chunks(IDS_PER_PROCESS) {
        beyond.extend(git.commits([&["--ignore-missing", &without_tip], ids, &["--"]].concat())?);
    }
    Ok(commits.iter().map(|it| it.as_ref().is_some_and(|it| !beyond.contains(&it.id))).collect())
}

pub(crate) fn has_commit(git: &Git, id: &str) -> Result<bool, Failure> {
    Ok(is_commit_id(id) && !git.commits(["--ignore-missing", "--no-walk", id, "--"])?.is_empty())
}

/// The files that differ between two revisions, which must not come from outside Baton unchecked.
pub(crate) fn differing_files(git: &Git, from: &str, to: &str) -> Result<Vec<String>, Failure> {
    let names =
        git.run(["diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to, "--"])?;
    Ok(names.split_terminator('\0').map(str::to_owned).collect())
}

/// Only text of this form is safe to hand to git as a revision.
pub(crate) fn is_commit_id(text: &str) -> bool {
    (4..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
