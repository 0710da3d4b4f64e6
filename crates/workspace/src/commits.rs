//! Looking up the commits that someone cites as evidence.

use std::collections::HashSet;

use crate::Checkout;
use crate::git::{DEADLINE, Failure};

/// Keeps a command line within what every system accepts.
const IDS_PER_PROCESS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommitState {
    InHistory,
    /// In this clone, but not an ancestor of `HEAD`.
    Elsewhere,
    Missing,
}

impl Checkout {
    /// The state of each commit, in order. Anything but an unambiguous hex id is `Missing`.
    pub fn find_commits(&self, shas: &[&str]) -> Vec<CommitState> {
        let git = self.git(DEADLINE);
        let rev_list = |option: &str, ids: Vec<&str>| -> Result<String, Failure> {
            if ids.is_empty() {
                return Ok(String::new());
            }
            let args = ["rev-list", "--ignore-missing", option].into_iter().chain(ids);
            git.as_ref().map_err(|failure| *failure)?.run(args.chain(["--"]))
        };
        let states = shas.chunks(IDS_PER_PROCESS).flat_map(|shas| {
            let ids: Vec<_> = shas.iter().map(|sha| sha.trim().to_ascii_lowercase()).collect();
            let wanted = ids.iter().map(String::as_str).filter(|id| is_commit_id(id));
            let found = rev_list("--no-walk", wanted.collect()).unwrap_or_default();
            let beyond_head = rev_list("^HEAD", found.lines().collect());
            let beyond_head = beyond_head.as_ref().map(|ids| ids.lines().collect::<HashSet<_>>());
            // Matching by prefix discards whatever a branch with a hex name resolved to.
            let state = |id: &String| match found.lines().find(|full| full.starts_with(id)) {
                Some(full) if is_commit_id(id) => match &beyond_head {
                    Ok(beyond) if !beyond.contains(full) => CommitState::InHistory,
                    _ => CommitState::Elsewhere,
                },
                _ => CommitState::Missing,
            };
            ids.iter().map(state).collect::<Vec<_>>()
        });
        states.collect()
    }

    /// The files that differ between two commits. None, if git cannot tell.
    pub fn changed_between(&self, from: &str, to: &str) -> Vec<String> {
        if from == to || !is_commit_id(from) || !is_commit_id(to) {
            return Vec::new();
        }
        self.differences(from, to)
    }

    /// As [`Self::changed_between`], for revisions that Baton itself has spelled.
    pub(crate) fn differences(&self, from: &str, to: &str) -> Vec<String> {
        let args = ["diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to, "--"];
        let names = self.git(DEADLINE).and_then(|git| git.run(args)).unwrap_or_default();
        names.split_terminator('\0').map(str::to_owned).collect()
    }
}

/// Only text of this form is safe to hand to git as a revision.
pub(crate) fn is_commit_id(text: &str) -> bool {
    (4..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
