//! Putting a snapshot back into a worktree.
//!
//! [`Plan::new`] works out every change and every reason to refuse, and writes nothing in the repository. Only then
//! does [`Plan::apply`] write, and if any step of that fails it reverses the ones before.
//!
//! A file is replaced only if its present bytes are also kept somewhere else: in the commit, or in a snapshot. Unlike
//! the rest of this crate, all this runs git with the person's configuration, so it belongs in their own command.

mod branch;
mod extract;
mod files;
mod git;
mod merge;
mod plan;
mod planner;
mod survey;

use std::io;

pub use self::extract::{BUNDLE_FILE, STAGED_FOLDER, extract};
pub use self::plan::{Plan, Step};
use super::{Content, ContentStore, Mode, ObjectId, RepoPath, Snapshot};

/// What is to be restored.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub snapshot: &'a Snapshot,
    /// A bundle of the unpushed commits that the snapshot builds on.
    pub bundle: Option<Content>,
    /// When undoing a restore, the worktree as that restore left it. Files that have not changed since are reverted.
    pub replaces: Option<&'a Snapshot>,
    /// An earlier state of the same work, which `snapshot` was developed from. Files that are still as they were then
    /// are brought up to date.
    pub ancestor: Option<&'a Snapshot>,
    pub store: &'a dyn ContentStore,
}

/// A file as it is to be written, or staged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version {
    pub mode: Mode,
    pub permissions: Option<u32>,
    pub bytes: Vec<u8>,
}

/// Why nothing was restored. Unless it is [`Refusal::NotReversed`], the worktree and the index are as they were.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("this folder is not in a git repository")]
    NoRepository,
    #[error("a {0} is in progress here")]
    Unfinished(String),
    #[error("the snapshot builds on commit {}, which this repository lacks", .0.short())]
    MissingCommit(ObjectId),
    #[error("the snapshot's changes conflict with later commits")]
    Conflicts(Vec<RepoPath>),
    #[error("this worktree has different uncommitted changes")]
    OtherChanges(Vec<RepoPath>),
    #[error("an ignored or untracked file, a link or another repository is in the way")]
    InTheWay(Vec<RepoPath>),
    #[error("the saved copy of {0} cannot be read: {1}")]
    Unavailable(String, io::Error),
    #[error("`git {command}` failed: {message}")]
    Git { command: String, message: String },
    #[error("{0} could not be used: {1}")]
    File(String, io::Error),
    #[error("{cause}, and what had been changed could not all be put back")]
    NotReversed { cause: Box<Refusal>, set_aside: std::path::PathBuf },
}

type Result<T, E = Refusal> = std::result::Result<T, E>;

/// For `map_err`, to say which file an error is about.
fn about(name: &(impl ToString + ?Sized)) -> impl FnOnce(io::Error) -> Refusal {
    move |error| Refusal::File(name.to_string(), error)
}

impl Source<'_> {
    fn read(&self, name: &(impl ToString + ?Sized), content: Content) -> Result<Vec<u8>> {
        self.store.read(content).map_err(|error| Refusal::Unavailable(name.to_string(), error))
    }

    fn read_file(&self, change: &super::Change) -> Result<Option<Version>> {
        let Some(super::File { mode, permissions, content }) = change.file else { return Ok(None) };
        Ok(Some(Version { mode, permissions, bytes: self.read(&change.path, content)? }))
    }

    fn read_bundle(&self) -> Result<Option<Vec<u8>>> {
        self.bundle.map(|bundle| self.read("the unpushed commits", bundle)).transpose()
    }
}
