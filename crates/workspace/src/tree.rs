//! The bounded record of the working tree that each checkpoint keeps.
//!
//! It is stored in the log, so it may only gain optional fields.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::file_state::{LARGE_FILE_BYTES, is_default};
use crate::files::short_hash;
use crate::git::{DEADLINE, Status};
use crate::watch::has_init;
use crate::{Checkout, FileState, folder_id, init};

const MAX_FILES: usize = 64;
const MAX_PATH_BYTES: usize = 256;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TreeState {
    #[serde(skip_serializing_if = "is_default")]
    pub branch: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub commit: Option<String>,
    /// The files that the agent says it touched, then changes to tracked files, then untracked files.
    #[serde(skip_serializing_if = "is_default")]
    pub files: Vec<FileState>,
    /// How many more files there was no room to record.
    #[serde(skip_serializing_if = "is_default")]
    pub omitted: usize,
    /// A hash of the names of the uncommitted files among those omitted.
    #[serde(skip_serializing_if = "is_default")]
    pub omitted_names: Option<String>,
    /// Whether git answered. If not, only the touched files are known.
    #[serde(skip_serializing_if = "is_default")]
    pub from_git: bool,
    /// Whether `files` have all their fields. Release 0.1 recorded only `path`, `hash` and `standing`.
    #[serde(skip_serializing_if = "is_default")]
    pub detailed: bool,
    /// A hash that reveals possible changes which `git status` does not report, as to a file marked `assume-unchanged`.
    #[serde(skip_serializing_if = "is_default")]
    pub unwatched: Option<String>,
    /// A hash of the root's [`folder_id`], by which the checkout is known again after a move.
    #[serde(skip_serializing_if = "is_default")]
    pub folder: Option<String>,
}

impl Checkout {
    /// The tree as it is now, without the files that INIT writes. `touched` paths outside the root are left out.
    pub fn tree_state(&self, touched: &[String]) -> TreeState {
        let status = self.git(DEADLINE).and_then(|git| git.status());
        let from_git = status.is_ok();
        let status =
            status.unwrap_or_else(|_| Status { branch: self.branch(), ..Status::default() }.into());

        let touched: Vec<_> = touched.iter().filter_map(|path| self.relative_path(path)).collect();
        let mut changed: Vec<_> = status.changed.keys().collect();
        changed.sort_by_cached_key(|&path| status.changed[path]);
        let mut seen = HashSet::new();
        let paths = touched.iter().chain(changed).chain(status.unread_repositories());
        let paths: Vec<_> =
            paths.filter(|path| !self.is_init_record(path) && seen.insert(*path)).collect();
        let mut allowance = LARGE_FILE_BYTES;
        let files: Vec<_> = paths
            .into_iter()
            // A name that was not Unicode no longer leads to its file.
            .filter(|path| {
                path.len() <= MAX_PATH_BYTES && !path.contains(char::REPLACEMENT_CHARACTER)
            })
            .take(MAX_FILES)
            .map(|path| self.file_state(path, &status, &mut allowance))
            .collect();

        TreeState {
            omitted: seen.len() - files.len(),
            omitted_names: hash_of_names(&self.unrecorded(&status, &files)),
            branch: status.branch.clone(),
            commit: status.commit.clone(),
            files,
            from_git,
            detailed: true,
            unwatched: status.unwatched.clone(),
            folder: self.folder_hash(),
        }
    }

    /// Whether `tree` was recorded in this very folder, wherever that was then. False if it cannot be told.
    pub fn is_folder_of(&self, tree: &TreeState) -> bool {
        tree.folder.is_some() && tree.folder == self.folder_hash()
    }

    fn folder_hash(&self) -> Option<String> {
        folder_id(&self.root).map(|id| short_hash(id.as_bytes()))
    }

    /// `tree` without the files that Baton itself writes in an INIT workspace, whose changes are no agent's work.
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

    /// The uncommitted files that are not among `recorded`, and that INIT does not write.
    pub(crate) fn unrecorded(&self, status: &Status, recorded: &[FileState]) -> Vec<String> {
        let recorded: HashSet<_> = recorded.iter().map(|file| &file.path).collect();
        let others = status.changed.keys().filter(|path| !recorded.contains(path));
        others.filter(|path| !self.is_init_record(path)).cloned().collect()
    }
}

pub(crate) fn hash_of_names(paths: &[String]) -> Option<String> {
    (!paths.is_empty()).then(|| short_hash(paths.join("\0").as_bytes()))
}
