//! Finding the project that a folder belongs to, from the file system alone.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use crate::UserHome;
use crate::git::{Repository, SharedStatus};

/// A project's folder on this machine.
#[derive(Clone, Debug)]
pub struct Checkout {
    /// The top of this worktree, or the folder itself without git.
    pub root: PathBuf,
    /// The top of the repository's main worktree, which is the same for all of its worktrees.
    pub main_root: PathBuf,
    pub(crate) repository: Option<Repository>,
    /// The cached result of `git status`. It is present only if git should be asked just once.
    pub(crate) status: Option<Arc<SharedStatus>>,
    /// The time at which any git command is abandoned, however recently it started.
    pub(crate) deadline: Option<Instant>,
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
    pub fn find(folder: &Path, user_home: &UserHome) -> Result<Self, NotAProject> {
        let Some(folder) = dunce::canonicalize(folder).ok().filter(|path| path.is_dir()) else {
            let text = folder.to_string_lossy();
            let unexpanded =
                text.starts_with(['$', '%', '~']) || text.contains("${") || text.contains("{{");
            let cause = if unexpanded { NotAProject::Unexpanded } else { NotAProject::Missing };
            return Err(cause(folder.to_owned()));
        };
        let home = dunce::canonicalize(&user_home.path).unwrap_or_else(|_| user_home.path.clone());
        let client = user_home
            .client_folders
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
        Self { main_root: root.clone(), root, repository: None, status: None, deadline: None }
    }

    /// The same checkout, for several questions about one moment: it and its clones share one run of `git status`.
    pub fn with_one_status(mut self) -> Self {
        self.status.get_or_insert_default();
        self
    }

    /// The same checkout, for a caller that cannot wait past `deadline`. What git has not said by then is not checked.
    pub fn until(self, deadline: Option<Instant>) -> Self {
        Self { deadline, ..self }
    }

    /// The same checkout, to keep for later: without a shared status or a deadline.
    pub fn for_later(&self) -> Self {
        Self { status: None, deadline: None, ..self.clone() }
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
        let (root, repository) = (root.to_owned(), Some(repository));
        Some(Self { root, main_root, repository, status: None, deadline: None })
    }
}
