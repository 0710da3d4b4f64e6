//! What git's own files say of a repository, read without running git.

use std::path::{Path, PathBuf};

use super::reftable;
use crate::files::read_small;

/// A worktree's git directories.
#[derive(Clone, Debug)]
pub(crate) struct Repository {
    /// The git directory for this worktree alone: `HEAD`, the index, a rebase in progress.
    pub own: PathBuf,
    /// The git directory shared by all worktrees: configuration, branches, objects.
    pub common: PathBuf,
}

impl Repository {
    pub fn at(root: &Path) -> Option<Self> {
        let marker = root.join(".git");
        let own = match read_small(&marker) {
            Some(pointer) => root.join(pointer.strip_prefix("gitdir:")?.trim()),
            None => marker,
        };
        if !own.join("HEAD").is_file() {
            return None;
        }
        let common = own.join(read_small(&own.join("commondir")).unwrap_or_default().trim());
        Some(Self {
            own: dunce::canonicalize(own).ok()?,
            common: dunce::canonicalize(common).ok()?,
        })
    }

    pub fn main_root(&self) -> PathBuf {
        if let Some(parent) = self.common.parent().filter(|_| self.common.ends_with(".git")) {
            return parent.to_owned();
        }
        // A submodule's configuration names its worktree. A bare repository has none, so its git directory is used.
        let config = read_small(&self.common.join("config")).unwrap_or_default();
        config
            .lines()
            .find_map(|line| line.trim().strip_prefix("worktree = "))
            .and_then(|path| dunce::canonicalize(self.common.join(path)).ok())
            .unwrap_or_else(|| self.common.clone())
    }

    pub fn is_shallow(&self) -> bool {
        self.common.join("shallow").is_file()
    }

    /// The branch that is checked out or being rebased.
    pub fn branch(&self) -> Option<String> {
        let read = |file: &str| read_small(&self.own.join(file));
        let head = reftable::top_level_ref(&self.own, "HEAD").or_else(|| read("HEAD"));
        let rebased = ["rebase-merge/head-name", "rebase-apply/head-name"].into_iter();
        head.into_iter().chain(rebased.filter_map(read)).find_map(|text| {
            let name = text.trim().trim_start_matches("ref: ").strip_prefix("refs/heads/")?;
            // The reftable format leaves this placeholder in the file `HEAD`.
            (name != ".invalid").then(|| name.to_owned())
        })
    }

    /// The operation that git has begun and not finished.
    pub fn unfinished(&self) -> Option<&'static str> {
        let exists = |marker: &str| {
            self.own.join(marker).exists() || reftable::top_level_ref(&self.own, marker).is_some()
        };
        [
            ("rebase-apply/applying", "`git am`"),
            ("rebase-merge", "rebase"),
            ("rebase-apply", "rebase"),
            ("MERGE_HEAD", "merge"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
            ("BISECT_LOG", "bisection"),
        ]
        .into_iter()
        .find_map(|(marker, operation)| exists(marker).then_some(operation))
    }

    /// A file that git writes whenever `HEAD` moves.
    pub fn head_log(&self) -> PathBuf {
        let tables = self.own.join(reftable::TABLE_LIST);
        if tables.is_file() { tables } else { self.own.join("logs/HEAD") }
    }
}
