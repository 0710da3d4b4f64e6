//! What a worktree holds before a restore, and whether that may be replaced.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::Path;

use super::git::Git;
use super::{Result, Version, about};
use crate::snapshot::path::{Found, read_item};
use crate::snapshot::stamp::{Stamp, permissions};
use crate::snapshot::{Entry, Mode, RepoPath};

/// The file or link at a path.
pub(super) struct Present {
    /// The file's bytes. `None` if it is too large to be in any snapshot.
    pub bytes: Option<Vec<u8>>,
    pub is_link: bool,
    pub permissions: Option<u32>,
    pub stamp: Stamp,
}

impl Present {
    /// `None` if there is nothing at `path`, or a folder.
    pub fn at(root: &Path, path: &RepoPath) -> Result<Option<Self>> {
        let Found::Item(native, metadata) = path.find_in(root).map_err(about(path))? else {
            return Ok(None);
        };
        if metadata.is_dir() {
            return Ok(None);
        }
        let bytes = match read_item(&native, &metadata) {
            Err(error) if error.kind() == ErrorKind::FileTooLarge => None,
            bytes => Some(bytes.map_err(about(path))?),
        };
        let (is_link, permissions) = (metadata.is_symlink(), permissions(&metadata));
        Ok(Some(Self { bytes, is_link, permissions, stamp: Stamp::of(&metadata) }))
    }

    pub fn has_bytes_of(&self, version: &Version) -> bool {
        self.bytes.as_ref() == Some(&version.bytes)
    }

    pub fn is(&self, version: &Version) -> bool {
        let has_permissions = match (self.permissions, version.permissions) {
            (Some(now), Some(wanted)) => now == wanted,
            (Some(now), None) => (now & 0o100 != 0) == (version.mode == Mode::Executable),
            (None, _) => true,
        };
        // Windows gets a link as a plain file.
        let has_kind = self.is_link == (version.mode == Mode::Link) || cfg!(windows);
        self.has_bytes_of(version) && has_kind && has_permissions
    }

    /// Whether git holds these bytes as one of `entries`. The file is hashed, since `git status` overlooks the edits to
    /// a file that is marked `assume-unchanged` or `skip-worktree`.
    pub fn is_among(&self, git: &Git, path: &RepoPath, entries: &[&Entry]) -> Result<bool> {
        if entries.is_empty() {
            return Ok(false);
        }
        let is_listed = |id: &[u8]| entries.iter().any(|it| it.id.as_str().as_bytes() == id);
        let Some(bytes) = &self.bytes else {
            let native = path.native().map_err(about(path))?;
            let id = git.run(&[Path::new("hash-object"), Path::new("--"), &native], b"")?;
            return Ok(is_listed(id.trim_ascii()));
        };
        let mode = if self.is_link { Mode::Link } else { Mode::Regular };
        // Git leaves the line endings of a file alone if it was committed with them.
        Ok(is_listed(git.store_cleaned(path, mode, bytes)?.as_str().as_bytes())
            || is_listed(git.store(bytes)?.as_str().as_bytes()))
    }
}

/// What would have to go, besides `removed`, for a file to be written at `path`.
pub(super) fn obstacle(
    root: &Path,
    path: &RepoPath,
    removed: &HashSet<&RepoPath>,
) -> io::Result<Option<RepoPath>> {
    for folder in path.folders() {
        if let Found::Item(native, metadata) = folder.find_in(root)?
            && metadata.is_dir()
            && native.join(".git").exists()
        {
            return Ok(Some(folder));
        }
    }
    Ok(match path.find_in(root)? {
        Found::Blocked(by) if !removed.contains(&by) => Some(by),
        Found::Item(native, metadata) if metadata.is_dir() => {
            first_file(&native, path, &|file| !removed.contains(file))?
        }
        _ => None,
    })
}

/// The first file or link beneath a folder that `matches`.
pub(super) fn first_file(
    native: &Path,
    folder: &RepoPath,
    matches: &dyn Fn(&RepoPath) -> bool,
) -> io::Result<Option<RepoPath>> {
    for child in fs::read_dir(native)? {
        let child = child?;
        let name = child.file_name();
        let path = RepoPath::new(&[folder.as_bytes(), b"/", name.as_encoded_bytes()].concat());
        let found = match child.metadata().as_ref().is_ok_and(Metadata::is_dir) {
            true => first_file(&child.path(), &path, matches)?,
            false => Some(path).filter(matches),
        };
        if found.is_some() {
            return Ok(found);
        }
    }
    Ok(None)
}

/// An entry of the index that cannot be there together with one at `path`, since one is a folder of the other.
pub(super) fn index_clash<'a>(
    index: &'a BTreeMap<RepoPath, Entry>,
    path: &RepoPath,
) -> Option<&'a RepoPath> {
    let above = path.folders().find_map(|folder| Some(index.get_key_value(&folder)?.0));
    let first_inside = RepoPath::new(&[path.as_bytes(), b"/\0"].concat());
    let below = index.range(first_inside..).next().map(|(inner, _)| inner);
    above.or(below.filter(|inner| inner.is_within(path)))
}
