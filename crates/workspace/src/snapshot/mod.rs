//! Snapshots: the exact bytes of a worktree's uncommitted changes, and putting them back.
//!
//! A [`Snapshot`] only lists the changes. The bytes are kept in a [`ContentStore`] under their hashes, so a snapshot
//! depends on no git object that could be pruned. Capturing never writes to the repository; only [`restore`] does.

mod bundle;
mod capture;
mod changes;
pub mod diff;
mod ids;
mod missing;
mod path;
pub mod restore;
mod selection;
mod stamp;
#[cfg(test)]
#[cfg(unix)]
mod tests;

use std::{fmt, io};

use serde::{Deserialize, Serialize};

pub use self::bundle::Unpushed;
pub use self::capture::{Capture, HashCache, Setting};
pub use self::ids::{ContentHash, ObjectId};
pub use self::missing::Scrutiny;
pub use self::path::RepoPath;

pub const MAX_FILE_BYTES: u64 = 8 << 20;
pub const MAX_SNAPSHOT_BYTES: u64 = 64 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    /// The commit that the changes were made on. `None` before a repository's first commit.
    pub commit: Option<ObjectId>,
    pub branch: Option<String>,
    pub unfinished: Option<Unfinished>,
    /// The changed files, in the order of their paths. A rename is a deletion and an addition.
    pub changes: Vec<Change>,
    pub left_out: Vec<LeftOut>,
    /// How many more paths were left out than `left_out` has room to name.
    pub unnamed: usize,
}

impl Snapshot {
    /// The file contents needed to restore this snapshot. The same content may occur several times.
    pub fn contents(&self) -> impl Iterator<Item = Content> {
        self.changes.iter().flat_map(Change::contents)
    }

    /// Whether the worktree had no uncommitted changes at all, kept or not.
    pub fn is_clean(&self) -> bool {
        self.changes.is_empty() && self.left_out.is_empty()
    }

    /// Whether some file is changed in both snapshots.
    pub fn shares_path_with(&self, other: &Self) -> bool {
        self.changes.iter().any(|change| other.change_at(&change.path).is_some())
    }

    /// Whether every file that is changed in `other` is changed in this snapshot too.
    pub fn has_paths_of(&self, other: &Self) -> bool {
        other.changes.iter().all(|change| self.change_at(&change.path).is_some())
    }

    fn leaves_out(&self, path: &RepoPath) -> bool {
        self.unnamed > 0
            || self.left_out.iter().any(|it| it.path == *path || path.is_within(&it.path))
    }

    fn change_at(&self, path: &RepoPath) -> Option<&Change> {
        let found = self.changes.binary_search_by(|change| change.path.cmp(path));
        found.ok().map(|index| &self.changes[index])
    }
}

/// One path that differs from the commit, in the index or in the worktree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub path: RepoPath,
    /// What the snapshot's commit has at this path.
    pub base: Option<Entry>,
    pub staged: Staged,
    /// The file as it was in the worktree. `None` if it was deleted.
    pub file: Option<File>,
}

impl Change {
    pub fn contents(&self) -> impl Iterator<Item = Content> + use<> {
        let staged = match self.staged {
            Staged::Changed { content, .. } => Some(content),
            _ => None,
        };
        self.file.map(|file| file.content).into_iter().chain(staged)
    }
}

/// What the index held for a path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Staged {
    /// The index held the same as the commit, which for an untracked file is nothing. A conflict is recorded as this
    /// too.
    Nothing,
    Removed,
    /// The mark that `git add --intent-to-add` leaves.
    Intent,
    Changed {
        entry: Entry,
        content: Content,
    },
}

/// A file as git records it, in a tree or in the index.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub mode: Mode,
    pub id: ObjectId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Regular,
    Executable,
    Link,
    Submodule,
}

impl Mode {
    const ALL: [Self; 4] = [Self::Regular, Self::Executable, Self::Link, Self::Submodule];

    fn octal(self) -> &'static str {
        match self {
            Self::Regular => "100644",
            Self::Executable => "100755",
            Self::Link => "120000",
            Self::Submodule => "160000",
        }
    }

    /// Parses a file mode as git prints it. `None` for the zeros that git gives for an absent file.
    fn parse(octal: &[u8]) -> Option<Self> {
        Self::ALL.into_iter().find(|mode| mode.octal().as_bytes() == octal)
    }

    fn is_file(self) -> bool {
        matches!(self, Self::Regular | Self::Executable)
    }
}

/// A file or a symbolic link in the worktree. A link's content is its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct File {
    pub mode: Mode,
    /// The Unix permission bits, of which git keeps only one.
    pub permissions: Option<u32>,
    pub content: Content,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Content {
    pub hash: ContentHash,
    pub size: u64,
}

impl Content {
    pub fn of(bytes: &[u8]) -> Self {
        Self { hash: ContentHash(blake3::hash(bytes)), size: bytes.len() as u64 }
    }
}

/// Where the bytes of snapshots are kept.
pub trait ContentStore {
    fn has(&self, content: Content) -> bool;

    /// The stored bytes, which may be damaged. [`ContentStore::read`] checks them.
    fn read_unchecked(&self, content: Content) -> io::Result<Vec<u8>>;

    fn read(&self, content: Content) -> io::Result<Vec<u8>> {
        let bytes = self.read_unchecked(content)?;
        match Content::of(&bytes) == content {
            true => Ok(bytes),
            false => Err(io::Error::new(io::ErrorKind::InvalidData, "the stored copy is damaged")),
        }
    }
}

/// A merge, rebase, cherry-pick or revert that was in progress. A snapshot holds its files, but not git's state.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unfinished {
    pub operation: String,
    /// The commit that was being merged, rebased onto, picked or reverted.
    pub commit: Option<ObjectId>,
}

/// A changed file or a folder that a snapshot does not hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LeftOut {
    pub path: RepoPath,
    pub reason: Omission,
}

/// Why a path was left out. If there are too many such paths to list, those with the earlier reasons are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Omission {
    FormerlyIgnored,
    Repository,
    CrowdedFolder,
    Unreadable,
    TooLarge,
    Credentials,
    Ignored,
    NoRoom,
    #[serde(other)]
    BatonsOwn,
}

impl Omission {
    /// Whether the omitted file may hold the person's work. False for what is left out by design, such as credentials,
    /// and would not be worth a warning.
    pub fn may_hide_work(self) -> bool {
        matches!(self, Self::Repository | Self::Unreadable | Self::TooLarge | Self::NoRoom)
    }
}

impl fmt::Display for Omission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::FormerlyIgnored => "ignored by an uncommitted .gitignore",
            Self::Repository => "a submodule or nested repository",
            Self::CrowdedFolder => "too many untracked files",
            Self::Unreadable => "unreadable",
            Self::TooLarge => "over 8 MiB",
            Self::Credentials => "looks like credentials",
            Self::Ignored => "ignored",
            Self::NoRoom => "the snapshot was full",
            Self::BatonsOwn => "written by Baton",
        })
    }
}
