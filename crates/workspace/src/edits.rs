//! What has become of files that an agent edited.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::SystemTime;

use crate::Checkout;
use crate::files::read_small;
use crate::git::DEADLINE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Uncommitted,
    /// As in the present commit, and changed by a recent one.
    Committed,
    /// As in the present commit, or absent, and changed by no recent one: reverted, stashed or on another branch.
    Undone,
    /// There, but ignored or in a nested repository.
    Unversioned,
}

impl Checkout {
    /// The files that are not as committed, without those that INIT keeps. `None` if git gives no answer.
    pub fn uncommitted(&self) -> Option<Vec<String>> {
        let status = self.git(DEADLINE).and_then(|git| git.status()).ok()?;
        Some(status.changed.into_keys().filter(|path| !self.is_init_record(path)).collect())
    }

    /// The fate of each of `paths`, which were edited after `unix_seconds`. `None` if git gives no answer.
    pub fn fates(&self, paths: &[String], unix_seconds: i64) -> Option<Vec<Fate>> {
        let git = self.git(DEADLINE).ok()?;
        let status = git.status().ok()?;
        let clean: Vec<&str> = paths
            .iter()
            .map(String::as_str)
            .filter(|it| !status.changed.contains_key(*it))
            .collect();
        let list = |command: &[&str]| -> Option<HashSet<String>> {
            if clean.is_empty() || status.commit.is_none() {
                return Some(HashSet::new());
            }
            let names = git.run(command.iter().chain(&["-z", "--"]).chain(&clean).copied()).ok()?;
            Some(names.split('\0').map(str::to_owned).collect())
        };
        let since = format!("--max-age={unix_seconds}");
        let plain = ["--no-show-signature", "--no-renames", "--no-follow", "--no-textconv"];
        let log =
            ["log", "--format=", "--name-only", "--root", "--diff-merges=first-parent", &since];
        let (committed, tracked) = (list(&[&log[..], &plain].concat())?, list(&["ls-files"])?);
        let fate = |path: &String| match path {
            _ if status.changed.contains_key(path) => Fate::Uncommitted,
            _ if !tracked.contains(path) && self.root.join(path).exists() => Fate::Unversioned,
            _ if committed.contains(path) => Fate::Committed,
            _ => Fate::Undone,
        };
        Some(paths.iter().map(fate).collect())
    }

    pub fn modified_at(&self, path: &str) -> Option<SystemTime> {
        self.root.join(path).symlink_metadata().ok()?.modified().ok()
    }

    /// The tops of all of the repository's worktrees, this one first. Starts no process.
    pub fn worktrees(&self) -> Vec<PathBuf> {
        let records = self.repository.iter().flat_map(|it| it.common.join("worktrees").read_dir());
        let linked = records.flatten().filter_map(|record| {
            let record = record.ok()?.path();
            let marker = record.join(read_small(&record.join("gitdir"))?.trim());
            dunce::canonicalize(marker.parent()?).ok()
        });
        [self.root.clone(), self.main_root.clone()].into_iter().chain(linked).collect()
    }
}
