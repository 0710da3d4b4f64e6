//! Reading files without leaving the checkout, and without waiting on a pipe or a huge file.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::time::UNIX_EPOCH;

use crate::Checkout;
use crate::git::DEADLINE;

/// The hash of a larger file is made from its size and modification time instead of its content.
pub(crate) const MAX_READ_BYTES: u64 = 2 << 20;
const MAX_PATH_BYTES: usize = 4096;
const HASH_DIGITS: usize = 16;

impl Checkout {
    /// The start of a file's BLAKE3 hash, or `None` when it is absent or outside the root. The path
    /// may end in a position, such as `:12` or `#L12`. Every folder has the same hash.
    pub fn file_hash(&self, path: &str) -> Option<String> {
        self.hash_at(&self.relative_path(path)?)
    }

    /// Where `path` leads from the root once links are resolved, unless that is outside. It need not exist.
    pub fn inside(&self, path: &Path) -> Option<PathBuf> {
        if path.as_os_str().len() > MAX_PATH_BYTES {
            return None;
        }
        let resolved = resolve(&self.root.join(path))?;
        let parts = resolved.strip_prefix(&self.root).ok()?.components();
        parts.map(|part| matches!(part, Component::Normal(_)).then_some(part)).collect()
    }

    /// Whether git ignores the file at `path`, or `None` if git did not say. Without a repository nothing is ignored.
    pub fn ignores(&self, path: &Path) -> Option<bool> {
        let Ok(git) = self.git(DEADLINE) else { return Some(false) };
        let list =
            ["ls-files", "--others", "--ignored", "--exclude-standard", "--", path.to_str()?];
        Some(!git.run(list).ok()?.is_empty())
    }

    /// A path that someone cited, as git would name it. The file need not exist.
    pub fn relative_path(&self, cited: &str) -> Option<String> {
        if cited.len() > MAX_PATH_BYTES {
            return None;
        }
        // An agent that was started above the root gives paths from there, such as `api/src/main.rs`.
        let readings = self
            .root
            .ancestors()
            .flat_map(|from| [from.join(cited), from.join(without_position(cited))]);
        let mut readings = readings.filter(|path| path.starts_with(&self.root));
        let path = readings.find(|path| path.exists());
        let resolved = resolve(&path.unwrap_or_else(|| self.root.join(without_position(cited))))?;
        let names = resolved.strip_prefix(&self.root).ok()?.components().map(|part| match part {
            Component::Normal(name) => name.to_str(),
            _ => None,
        });
        Some(names.collect::<Option<Vec<_>>>()?.join("/")).filter(|path| !path.is_empty())
    }

    pub(crate) fn hash_at(&self, relative: &str) -> Option<String> {
        let path = dunce::canonicalize(self.root.join(relative)).ok()?;
        let metadata = path.starts_with(&self.root).then(|| fs::metadata(&path))?.ok()?;
        if metadata.is_dir() {
            Some(short_hash(b"\0folder"))
        } else if metadata.len() > MAX_READ_BYTES {
            let modified = metadata.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default();
            Some(short_hash(format!("\0{} {}", metadata.len(), modified.as_nanos()).as_bytes()))
        } else {
            read_regular(&path).map(|content| short_hash(&content))
        }
    }
}

pub(crate) fn short_hash(bytes: &[u8]) -> String {
    shorten(blake3::hash(bytes))
}

pub(crate) fn shorten(hash: blake3::Hash) -> String {
    hash.to_hex()[..HASH_DIGITS].to_owned()
}

/// The text of one of git's own small files.
pub(crate) fn read_small(path: &Path) -> Option<String> {
    read_regular(path).map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// A value that changes when the file is written, replaced, created or removed.
pub(crate) fn file_stamp(path: &Path) -> String {
    let Ok(metadata) = fs::metadata(path) else { return "absent".to_owned() };
    #[cfg(unix)]
    let inode = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let inode = metadata.created().ok();
    format!("{:?}", (metadata.len(), metadata.modified().ok(), inode))
}

/// Whether a folder on the way from `root` to the file at `relative` is a symbolic link, which git does not follow.
pub(crate) fn is_behind_link(root: &Path, relative: &str) -> bool {
    relative.match_indices('/').any(|(end, _)| root.join(&relative[..end]).is_symlink())
}

fn read_regular(path: &Path) -> Option<Vec<u8>> {
    let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    let mut bytes = Vec::with_capacity(metadata.len().min(MAX_READ_BYTES) as usize);
    File::open(path).ok()?.take(MAX_READ_BYTES).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// Resolves links and `..` in as much of the path as exists.
fn resolve(path: &Path) -> Option<PathBuf> {
    path.ancestors().find_map(|known| {
        Some(dunce::canonicalize(known).ok()?.join(path.strip_prefix(known).ok()?))
    })
}

/// Drops `:12`, `:12:5`, `:12-20`, `#L12` or `#L12-L20`.
fn without_position(cited: &str) -> &str {
    let is_position = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_digit())
            && text.chars().all(|c| c.is_ascii_digit() || ":-LC".contains(c))
    };
    let mut marks = cited.match_indices("#L").chain(cited.match_indices(':'));
    marks
        .find(|(at, mark)| is_position(&cited[at + mark.len()..]))
        .map_or(cited, |(at, _)| &cited[..at])
}
