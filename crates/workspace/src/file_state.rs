//! What a checkpoint records of one file, and whether the file is still like that.

use std::fs::{self, File, Metadata};
use std::io::Read;
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};

use crate::Checkout;
use crate::files::{MAX_READ_BYTES, is_behind_link, short_hash, shorten};
use crate::git::Status;

/// How many bytes of large files may be read in one examination of a working tree.
pub(crate) const LARGE_FILE_BYTES: u64 = 64 << 20;
/// A nested repository with more uncommitted files than this is not compared.
const MAX_NESTED_FILES: usize = 256;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct FileState {
    /// The file's path relative to the root, with `/` between names.
    pub path: String,
    /// The file's hash, as [`Checkout::file_hash`] gives it. Release 0.1 records and compares only this.
    #[serde(skip_serializing_if = "is_default")]
    pub hash: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub standing: Standing,
    /// A hash of what `hash` does not cover: a link's target, a large file's bytes, or a nested repository's state.
    #[serde(skip_serializing_if = "is_default")]
    pub content: Option<String>,
    /// The size of a large file.
    #[serde(skip_serializing_if = "is_default")]
    pub size: Option<u64>,
    /// Whether the file was there, but too large or not readable.
    #[serde(skip_serializing_if = "is_default")]
    pub unread: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub executable: bool,
    /// A hash of the file's staged version, if that differs from the committed one.
    #[serde(skip_serializing_if = "is_default")]
    pub staged: Option<String>,
}

/// A file's status in git.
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

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl FileState {
    pub(crate) fn exists(&self) -> bool {
        self.unread || self.content_hash().is_some()
    }

    pub fn is_uncommitted(&self) -> bool {
        self.standing != Standing::Clean
    }

    fn content_hash(&self) -> Option<&String> {
        self.content.as_ref().or(self.hash.as_ref()).filter(|_| !self.unread)
    }

    /// Whether two files have the same content, or are both absent. `None` if that cannot be told.
    pub(crate) fn has_content_of(&self, other: &Self) -> Option<bool> {
        match (self.size, other.size) {
            _ if !self.exists() || !other.exists() => Some(self.exists() == other.exists()),
            (Some(one), Some(other)) if one != other => Some(false),
            (Some(_), Some(_)) if self.hash == other.hash && (self.unread || other.unread) => {
                Some(true)
            }
            _ => Some(self.content_hash()? == other.content_hash()?),
        }
    }

    /// Whether the file held what this blob does, once git had converted its line endings.
    pub(crate) fn is_stored_as(&self, blob: &[u8]) -> bool {
        let is_recorded = |hash: String| self.content_hash() == Some(&hash);
        let with_crlf = || blob.split(|byte| *byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]);
        is_recorded(short_hash(blob))
            || is_recorded(link_hash(blob))
            || is_recorded(short_hash(&with_crlf()))
    }
}

impl Checkout {
    /// The file at `path` as it is now. The bytes read from a large file are subtracted from `allowance`.
    pub(crate) fn file_state(&self, path: &str, status: &Status, allowance: &mut u64) -> FileState {
        let standing = status.changed.get(path).filter(|_| !status.doubtful.contains(path));
        let mut state = FileState {
            path: path.to_owned(),
            standing: standing.copied().unwrap_or_default(),
            staged: status.staged.get(path).cloned(),
            ..FileState::default()
        };
        // The path may come from another machine's checkpoint.
        let is_inside =
            Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
                && !is_behind_link(&self.root, path);
        let file = self.root.join(path);
        let about = match file.symlink_metadata() {
            Ok(about) if is_inside => about,
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
                return FileState { unread: true, ..state };
            }
            _ => return state,
        };

        state.hash = self.hash_at(path);
        state.executable = is_executable(&about);
        if about.is_symlink() {
            let target = fs::read_link(&file).ok();
            state.content = target.map(|it| link_hash(it.as_os_str().as_encoded_bytes()));
        } else if about.is_dir() && file.join(".git").exists() {
            let inner = status.nested.get(path).and_then(Option::as_deref);
            state.content = inner.and_then(|it| Self::plain(file).repository_hash(it, allowance));
        } else if about.is_file() && about.len() > MAX_READ_BYTES {
            state.size = Some(about.len());
            state.content = large_file_hash(&file, about.len(), allowance);
        } else {
            return FileState { unread: state.hash.is_none(), ..state };
        }
        FileState { unread: state.content.is_none(), ..state }
    }

    /// A hash of a nested repository's commit and uncommitted files, unless some of those cannot be read.
    fn repository_hash(&self, status: &Status, allowance: &mut u64) -> Option<String> {
        if status.changed.len() > MAX_NESTED_FILES || status.unread_repositories().count() > 0 {
            return None;
        }
        let mut parts = vec!["\0repository".to_owned(), status.commit.clone().unwrap_or_default()];
        for path in status.changed.keys() {
            let file =
                Some(self.file_state(path, status, allowance)).filter(|file| !file.unread)?;
            let content = file.content_hash().cloned().unwrap_or_default();
            parts.extend([
                file.path,
                content,
                file.executable.to_string(),
                file.staged.unwrap_or_default(),
            ]);
        }
        Some(short_hash(parts.join("\0").as_bytes()))
    }
}

fn link_hash(target: &[u8]) -> String {
    short_hash(&[b"\0link", target].concat())
}

pub(crate) fn large_file_hash(file: &Path, size: u64, allowance: &mut u64) -> Option<String> {
    *allowance = allowance.checked_sub(size)?;
    Some(shorten(
        blake3::Hasher::new().update_reader(File::open(file).ok()?.take(size)).ok()?.finalize(),
    ))
}

/// Whether the file is executable, which is the only permission that git keeps.
#[cfg(unix)]
fn is_executable(about: &Metadata) -> bool {
    about.is_file() && std::os::unix::fs::MetadataExt::mode(about) & 0o100 != 0
}

#[cfg(not(unix))]
fn is_executable(_: &Metadata) -> bool {
    false
}
