//! Paths as git gives them, and reaching them without leaving the worktree.

use std::ffi::OsString;
use std::fmt;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use data_encoding::HEXLOWER;
use serde::{Deserialize, Serialize};

use super::MAX_FILE_BYTES;

/// A path from the top of a worktree, with `/` between names. It need not be UTF-8.
///
/// In JSON the path is a string. A path that is not UTF-8 is `/` and then its bytes in hex, which no relative path can
/// be.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct RepoPath(Vec<u8>);

/// What is at a path, when no link is followed.
pub(super) enum Found {
    Nothing,
    /// A file or link stands where the path needs this folder.
    Blocked(RepoPath),
    Item(PathBuf, Metadata),
}

impl RepoPath {
    pub(super) fn new(bytes: &[u8]) -> Self {
        Self(bytes.strip_suffix(b"/").unwrap_or(bytes).to_owned())
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub(super) fn names(&self) -> impl DoubleEndedIterator<Item = &[u8]> {
        self.0.split(|byte| *byte == b'/')
    }

    /// The folders that lead to this path, outermost first.
    pub(super) fn folders(&self) -> impl DoubleEndedIterator<Item = Self> {
        let slashes = self.0.iter().enumerate().filter(|(_, byte)| **byte == b'/');
        slashes.map(|(end, _)| Self(self.0[..end].to_owned()))
    }

    /// Whether this is `other`, or lies beneath it.
    pub(super) fn is_within(&self, other: &Self) -> bool {
        self.0.strip_prefix(&*other.0).is_some_and(|rest| rest.is_empty() || rest[0] == b'/')
    }

    pub(super) fn is_ignore_file(&self) -> bool {
        self.names().next_back() == Some(b".gitignore")
    }

    /// The relative path on this system. An error if it would lead out of the worktree or into `.git`.
    pub(super) fn native(&self) -> io::Result<PathBuf> {
        let name = |name| os_string(name).filter(|_| is_plain_name(name));
        let path: Option<PathBuf> = self.names().map(name).collect();
        path.ok_or_else(|| io::Error::new(ErrorKind::InvalidInput, "no file may have this path"))
    }

    /// The bytes of the file or link at this path, if there is one that a snapshot could hold.
    pub(super) fn read_in(&self, root: &Path) -> Option<Vec<u8>> {
        let Found::Item(native, metadata) = self.find_in(root).ok()? else { return None };
        read_item(&native, &metadata).ok()
    }

    pub(super) fn find_in(&self, root: &Path) -> io::Result<Found> {
        let path = root.join(self.native()?);
        for folder in self.folders() {
            match look(&root.join(folder.native()?))? {
                None => return Ok(Found::Nothing),
                Some(metadata) if !metadata.is_dir() => return Ok(Found::Blocked(folder)),
                Some(_) => {}
            }
        }
        Ok(look(&path)?.map_or(Found::Nothing, |metadata| Found::Item(path, metadata)))
    }
}

/// What is at `path` itself, and not what it links to.
pub(super) fn look(path: &Path) -> io::Result<Option<Metadata>> {
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        found => found.map(Some),
    }
}

/// A file's bytes or a link's target. Fails with `FileTooLarge` past the limit for one file.
pub(super) fn read_item(path: &Path, metadata: &Metadata) -> io::Result<Vec<u8>> {
    if metadata.is_symlink() {
        return Ok(fs::read_link(path)?.into_os_string().into_encoded_bytes());
    }
    if !metadata.is_file() {
        return Err(ErrorKind::InvalidInput.into());
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(ErrorKind::FileTooLarge.into());
    }
    let mut options = fs::File::options();
    // The file may have become a link or a pipe since it was looked at.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(
        &mut options,
        (rustix::fs::OFlags::NOFOLLOW | rustix::fs::OFlags::NONBLOCK).bits().cast_signed(),
    );
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    options.read(true).open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        Err(ErrorKind::FileTooLarge.into())
    } else {
        Ok(bytes)
    }
}

#[cfg(unix)]
pub(super) fn os_string(bytes: &[u8]) -> Option<OsString> {
    Some(std::os::unix::ffi::OsStringExt::from_vec(bytes.to_owned()))
}

#[cfg(not(unix))]
pub(super) fn os_string(bytes: &[u8]) -> Option<OsString> {
    str::from_utf8(bytes).ok().map(OsString::from)
}

/// Refuses every spelling that some file system takes for `.`, `..` or `.git`. macOS skips the zero-width characters,
/// and Windows drops trailing dots and spaces and has short names.
fn is_plain_name(name: &[u8]) -> bool {
    let is_skipped = |c: char| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    let seen = String::from_utf8_lossy(name).replace(is_skipped, "").to_lowercase();
    let stem = seen.trim_end_matches(['.', ' ']);
    let is_special_on_windows = stem.is_empty() || seen.contains(['\\', ':']);
    !(matches!(&*seen, "" | "." | "..")
        || matches!(stem, ".git" | "git~1")
        || seen.contains('\0')
        || cfg!(windows) && is_special_on_windows)
}

impl TryFrom<String> for RepoPath {
    type Error = data_encoding::DecodeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.strip_prefix('/') {
            Some(hex) => HEXLOWER.decode(hex.as_bytes()).map(Self),
            None => Ok(Self(text.into_bytes())),
        }
    }
}

impl From<RepoPath> for String {
    fn from(path: RepoPath) -> Self {
        match str::from_utf8(&path.0) {
            Ok(text) if !text.starts_with('/') => text.to_owned(),
            _ => format!("/{}", HEXLOWER.encode(&path.0)),
        }
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.0))
    }
}
