//! Finding the project that a folder belongs to, from the file system alone.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::files::read_small;
use crate::git::{Failure, Status};

/// Where coding agents keep their own files, relative to the home folder.
const CLIENT_FOLDERS: &[&str] = &[
    ".claude",
    ".codex",
    ".cursor",
    ".gemini",
    ".vscode",
    ".config/Claude",
    ".config/Code",
    ".config/opencode",
    "AppData/Roaming/Claude",
    "Library/Application Support/Claude",
];

/// A project's folder on this machine.
#[derive(Clone, Debug)]
pub struct Checkout {
    /// The top of this worktree, or the folder itself without git.
    pub root: PathBuf,
    /// The same for all worktrees of one repository.
    pub main_root: PathBuf,
    pub(crate) repository: Option<Repository>,
    /// Present if git is to be asked for its status only once.
    pub(crate) status: Option<Arc<OnceLock<Result<Status, Failure>>>>,
}

/// Why a folder names no project.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotAProject {
    #[error("{0:?} is not an existing folder")]
    Missing(PathBuf),
    #[error("{0:?} holds a variable that was not expanded")]
    Unexpanded(PathBuf),
    #[error("{0:?} is the home folder, the root folder or a client's own folder, not a project")]
    Reserved(PathBuf),
    #[error("{0:?} has a name that is not Unicode")]
    NotUnicode(PathBuf),
}

impl Checkout {
    /// The checkout that holds `folder`. Starts no process.
    pub fn find(folder: &Path, home: &Path) -> Result<Self, NotAProject> {
        let Some(folder) = dunce::canonicalize(folder).ok().filter(|path| path.is_dir()) else {
            let text = folder.to_string_lossy();
            let unexpanded =
                text.starts_with(['$', '%', '~']) || text.contains("${") || text.contains("{{");
            let cause = if unexpanded { NotAProject::Unexpanded } else { NotAProject::Missing };
            return Err(cause(folder.to_owned()));
        };
        let home = dunce::canonicalize(home).unwrap_or_else(|_| home.to_owned());
        let client = CLIENT_FOLDERS
            .iter()
            .map(|name| home.join(name))
            .filter(|client| client.exists())
            .filter_map(|client| dunce::canonicalize(client).ok())
            .find(|client| folder.starts_with(client));
        let is_reserved = |path: &Path| {
            path == home || path.parent().is_none() || client.as_deref() == Some(path)
        };

        // Some clients keep worktrees of real projects beneath their own folder.
        match folder.ancestors().take_while(|path| !is_reserved(path)).find_map(Self::at) {
            Some(checkout) => Ok(checkout),
            None if client.is_some() || is_reserved(&folder) => Err(NotAProject::Reserved(folder)),
            None => Ok(Self::plain(folder)),
        }
    }

    /// A folder taken as it is, without git.
    pub fn plain(root: PathBuf) -> Self {
        let root = dunce::canonicalize(&root).unwrap_or(root);
        Self { main_root: root.clone(), root, repository: None, status: None }
    }

    /// The same checkout, for several questions about one moment: it and its clones share one run of `git status`.
    pub fn with_one_status(mut self) -> Self {
        self.status.get_or_insert_default();
        self
    }

    pub fn is_git(&self) -> bool {
        self.repository.is_some()
    }

    /// The branch that is checked out or being rebased. Starts no process.
    pub fn branch(&self) -> Option<String> {
        self.repository.as_ref()?.branch()
    }

    pub(crate) fn at(root: &Path) -> Option<Self> {
        let repository = Repository::at(root)?;
        let main_root = repository.main_root();
        Some(Self { root: root.to_owned(), main_root, repository: Some(repository), status: None })
    }
}

/// The folders where git keeps a worktree's records.
#[derive(Clone, Debug)]
pub(crate) struct Repository {
    /// This worktree's own: `HEAD`, the index, a rebase in progress.
    pub own: PathBuf,
    /// Shared by all worktrees: configuration, branches, objects.
    pub common: PathBuf,
}

impl Repository {
    fn at(root: &Path) -> Option<Self> {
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

    fn main_root(&self) -> PathBuf {
        if let Some(parent) = self.common.parent().filter(|_| self.common.ends_with(".git")) {
            return parent.to_owned();
        }
        // A submodule's records name its worktree; a bare repository has none and stands for itself.
        let config = read_small(&self.common.join("config")).unwrap_or_default();
        config
            .lines()
            .find_map(|line| line.trim().strip_prefix("worktree = "))
            .and_then(|path| dunce::canonicalize(self.common.join(path)).ok())
            .unwrap_or_else(|| self.common.clone())
    }

    pub fn branch(&self) -> Option<String> {
        ["HEAD", "rebase-merge/head-name", "rebase-apply/head-name"].iter().find_map(|file| {
            let text = read_small(&self.own.join(file))?;
            let name = text.trim().trim_start_matches("ref: ").strip_prefix("refs/heads/")?;
            // The reftable format leaves this placeholder in `HEAD`.
            (name != ".invalid").then(|| name.to_owned())
        })
    }

    /// The operation that git has begun and not finished.
    pub fn unfinished(&self) -> Option<&'static str> {
        [
            ("rebase-merge", "rebase"),
            ("rebase-apply", "rebase"),
            ("MERGE_HEAD", "merge"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
        ]
        .into_iter()
        .find_map(|(marker, operation)| self.own.join(marker).exists().then_some(operation))
    }
}
