//! What has become of files that an agent edited.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::Checkout;
use crate::commits::differing_files;
use crate::files::read_small;
use crate::git::DEADLINE;

/// Where an edit to a file has ended up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Uncommitted,
    /// The file is as in the present commit, and was changed by a commit since the edit.
    Committed,
    /// The file is as in the present commit, or absent, and was changed by no commit since the edit: reverted, stashed
    /// or on another branch.
    Undone,
    /// The file is on disk, but ignored or in a nested repository.
    Unversioned,
}

impl Checkout {
    /// The files that are not as committed, without those that Baton writes in an INIT workspace. `None` if git gives no answer.
    pub fn uncommitted(&self) -> Option<Vec<String>> {
        let status = self.git(DEADLINE).and_then(|git| git.status()).ok()?;
        Some(status.changed.keys().filter(|path| !self.is_init_record(path)).cloned().collect())
    }

    /// Whether an uncommitted file may be as committed after all: it goes through a filter, which Baton does not run.
    pub fn may_be_committed(&self, path: &str) -> bool {
        self.git(DEADLINE).and_then(|git| git.status()).is_ok_and(|it| it.doubtful.contains(path))
    }

    /// The fate of each of these files or folders, which were edited after `unix_seconds`. `None` if git gives no answer.
    pub fn fates(&self, paths: &[String], unix_seconds: i64) -> Option<Vec<Fate>> {
        let git = self.git(DEADLINE).ok()?;
        let status = git.status().ok()?;
        let is_changed = |path: &str| holds_any(path, status.changed.keys());
        let clean: Vec<&str> =
            paths.iter().map(String::as_str).filter(|it| !is_changed(it)).collect();
        let list = |command: &[&str]| -> Option<HashSet<String>> {
            if clean.is_empty() || status.commit.is_none() {
                return Some(HashSet::new());
            }
            let names = git.run(command.iter().chain(&["-z", "--"]).chain(&clean).copied()).ok()?;
            Some(names.split('\0').map(str::to_owned).collect())
        };
        let since = format!("--max-age={unix_seconds}");
        let plain = ["--no-show-signature", "--no-renames", "--no-follow", "--no-textconv"];
        let log = [
            "log",
            "--format=",
            "--name-only",
            "--root",
            "--full-history",
            "--diff-merges=first-parent",
            &since,
        ];
        let (committed, tracked) = (list(&[&log[..], &plain].concat())?, list(&["ls-files"])?);
        let fate = |path: &String| match path {
            _ if is_changed(path) => Fate::Uncommitted,
            _ if !holds_any(path, &tracked) && self.root.join(path).exists() => Fate::Unversioned,
            _ if holds_any(path, &committed) => Fate::Committed,
            _ => Fate::Undone,
        };
        Some(paths.iter().map(fate).collect())
    }

    /// The files that commits, pulls and checkouts in this worktree have changed since a time. Empty if git cannot tell.
    pub fn committed_since(&self, time: SystemTime) -> Vec<String> {
        let changed = || {
            // Mostly nothing has happened, and the age of git's log of `HEAD` shows that without a process.
            let log = self.repository.as_ref()?.head_log().metadata().ok()?;
            log.modified().ok().filter(|modified| *modified > time)?;
            let then = format!("HEAD@{{{}}}", time.duration_since(UNIX_EPOCH).ok()?.as_secs());
            differing_files(&self.git(DEADLINE).ok()?, &then, "HEAD").ok()
        };
        changed().unwrap_or_default()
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

/// Whether `path` is one of `files`, or a folder above one.
fn holds_any<'a>(path: &str, files: impl IntoIterator<Item = &'a String>) -> bool {
    let mut rests = files.into_iter().filter_map(|file| file.strip_prefix(path));
    rests.any(|rest| rest.is_empty() || rest.starts_with('/'))
}
