//! The bounded record of a tree that each checkpoint keeps.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::files::short_hash;
use crate::git::{DEADLINE, Status};
use crate::watch::has_init;
use crate::{Checkout, init};

const MAX_FILES: usize = 64;
const MAX_PATH_BYTES: usize = 256;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TreeState {
    #[serde(skip_serializing_if = "is_default")]
    pub branch: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub commit: Option<String>,
    /// The touched files, then changes to tracked files, then untracked files.
    #[serde(skip_serializing_if = "is_default")]
    pub files: Vec<FileState>,
    /// How many more files there was no room for.
    #[serde(skip_serializing_if = "is_default")]
    pub omitted: usize,
    /// A hash of the names of the uncommitted files among those omitted.
    #[serde(skip_serializing_if = "is_default")]
    pub omitted_names: Option<String>,
    /// Whether git answered. If not, only the touched files are known.
    #[serde(skip_serializing_if = "is_default")]
    pub from_git: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct FileState {
    /// Relative to the root, with `/` between names.
    pub path: String,
    /// `None` for a file that was not there.
    #[serde(skip_serializing_if = "is_default")]
    pub hash: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub standing: Standing,
}

/// How a file stands with git.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// As committed, ignored, or outside any repository.
    #[default]
    Clean,
    /// Edited, staged, deleted or in conflict.
    Changed,
    Untracked,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Checkout {
    /// The tree as it is now. `touched` paths outside the root are left out.
    pub fn tree_state(&self, touched: &[String]) -> TreeState {
        let status = self.git(DEADLINE).and_then(|git| git.status());
        let from_git = status.is_ok();
        let status =
            status.unwrap_or_else(|_| Status { branch: self.branch(), ..Status::default() });

        let touched: Vec<_> = touched.iter().filter_map(|path| self.relative_path(path)).collect();
        let mut changed: Vec<_> = status.changed.keys().collect();
        changed.sort_by_cached_key(|&path| status.changed[path]);
        let mut seen = HashSet::new();
        let paths: Vec<_> = touched.iter().chain(changed).filter(|p| seen.insert(*p)).collect();
        let files: Vec<_> = paths
            .into_iter()
            .filter(|path| path.len() <= MAX_PATH_BYTES)
            .take(MAX_FILES)
            .map(|path| FileState {
                path: path.clone(),
                hash: self.hash_at(path),
                standing: status.changed.get(path).copied().unwrap_or_default(),
            })
            .collect();

        TreeState {
            omitted: seen.len() - files.len(),
            omitted_names: hash_of_names(&unrecorded(&status, &files)),
            branch: status.branch,
            commit: status.commit,
            files,
            from_git,
        }
    }

    /// `tree` without the files that INIT and `boot` keep, whose changes are no agent's work.
    pub fn without_init_records(&self, mut tree: TreeState) -> TreeState {
        tree.files.retain(|file| !self.is_init_record(&file.path));
        tree
    }

    pub(crate) fn is_init_record(&self, path: &str) -> bool {
        let path = self.root.join(path);
        let mut folders = path.ancestors().skip(1).take_while(|it| it.starts_with(&self.root));
        folders.any(|folder| {
            init::RECORDS.iter().any(|record| path.starts_with(folder.join(record)))
                && has_init(folder)
        })
    }
}

/// The uncommitted files that are not among `recorded`.
pub(crate) fn unrecorded(status: &Status, recorded: &[FileState]) -> Vec<String> {
    let recorded: HashSet<_> = recorded.iter().map(|file| &file.path).collect();
    status.changed.keys().filter(|path| !recorded.contains(path)).cloned().collect()
}

pub(crate) fn hash_of_names(paths: &[String]) -> Option<String> {
    (!paths.is_empty()).then(|| short_hash(paths.join("\0").as_bytes()))
}
