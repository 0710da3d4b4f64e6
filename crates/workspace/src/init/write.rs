//! Writes workspace files safely, given that an agent may be editing them at the same moment.

use std::fs::{self, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use baton_file::AtomicFile;

use super::Problem;
use super::files::{Source, Unusable, resolve};

/// Replaces an existing file's text, keeping its line endings and byte order mark. Returns whether the file changed.
pub fn replace(root: &Path, source: &Source, text: &str) -> Result<bool, Problem> {
    attempt(&source.path, || {
        if text == source.text {
            return Ok(false);
        }
        let mark = source.bytes.strip_suffix(source.text.as_bytes());
        let mark = mark.ok_or_else(|| io::Error::other("it is not saved as UTF-8"))?;
        let real = resolve(root, &source.path).map_err(refused)?;
        let permissions = fs::metadata(&real)?.permissions();
        if permissions.readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        let staged = stage(&real, &[mark, text.as_bytes()].concat())?;
        staged.as_file().set_permissions(permissions)?;
        if fs::read(&real)? != source.bytes {
            return Err(io::Error::other("it changed after it was read"));
        }
        staged.commit()?;
        Ok(true)
    })
}

/// Creates a file atomically. If something already exists at `path`, leaves it alone and returns false.
pub fn create(root: &Path, path: &str, text: impl AsRef<[u8]>) -> Result<bool, Problem> {
    attempt(path, || {
        let real = place(root, path)?;
        if real.symlink_metadata().is_ok() {
            return Ok(false);
        }
        match stage(&real, text.as_ref())?.commit_new() {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
            committed => committed.map(|()| true),
        }
    })
}

/// Makes `bytes` the whole of a file, whether or not it exists.
pub fn overwrite(root: &Path, path: &str, bytes: &[u8]) -> Result<bool, Problem> {
    attempt(path, || {
        let real = match resolve(root, path) {
            Err(Unusable::Missing) => place(root, path)?,
            found => found.map_err(refused)?,
        };
        let staged = stage(&real, bytes)?;
        if let Ok(metadata) = fs::metadata(&real) {
            staged.as_file().set_permissions(metadata.permissions())?;
        }
        staged.commit()?;
        Ok(true)
    })
}

pub fn make_read_only(root: &Path, path: &str) -> Result<bool, Problem> {
    attempt(path, || {
        let real = resolve(root, path).map_err(refused)?;
        let mut permissions = fs::metadata(&real)?.permissions();
        permissions.set_readonly(true);
        // Ignore a failure: some file systems have no permissions, and the contents are already written.
        let _ = fs::set_permissions(real, permissions);
        Ok(true)
    })
}

/// Appends a line in a single write. If another writer left an unfinished last line, a line break is added first.
pub fn append_line(root: &Path, path: &str, line: &str) -> Result<bool, Problem> {
    attempt(path, || {
        let real = place(root, path)?;
        if real.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return Err(refused(Unusable::NotAFile));
        }
        let mut file = OpenOptions::new().read(true).append(true).create(true).open(real)?;
        let mut tail = Vec::new();
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(2)))?;
        file.read_to_end(&mut tail)?;
        let start = if tail.last().is_some_and(|last| *last != b'\n') { "\n" } else { "" };
        let end = if tail == b"\r\n" { "\r\n" } else { "\n" };
        file.write_all(format!("{start}{line}{end}").as_bytes())?;
        Ok(true)
    })
}

pub fn with_paragraph(text: &str, paragraph: &str) -> String {
    let end = line_ending(text);
    let close = if text.ends_with(end) { "" } else { end };
    [text, close, end, paragraph, end].concat()
}

pub fn line_ending(text: &str) -> &'static str {
    ["\r\n", "\r"].into_iter().find(|end| text.contains(end)).unwrap_or("\n")
}

fn attempt(path: &str, write: impl FnOnce() -> io::Result<bool>) -> Result<bool, Problem> {
    write().map_err(|error| {
        let message = format!("{path} was not written: {error}.");
        Problem::new(path, 1, message, "Remove that cause and run the command again.")
    })
}

fn refused(cause: Unusable) -> io::Error {
    io::Error::other(format!("its path {cause}"))
}

/// Creates the parent folders of `path` and returns the full path. Each folder is checked in turn, so that nothing is
/// created through a symlink that leaves the root.
fn place(root: &Path, path: &str) -> io::Result<PathBuf> {
    super::files::permitted(Path::new(path)).map_err(refused)?;
    for (end, _) in path.match_indices('/') {
        let folder = &path[..end];
        match resolve(root, folder) {
            Err(Unusable::Missing) => fs::create_dir_all(root.join(folder))?,
            other => drop(other.map_err(refused)?),
        }
    }
    Ok(root.join(path))
}

fn stage(destination: &Path, bytes: &[u8]) -> io::Result<AtomicFile> {
    let mut staged = AtomicFile::create_shared(destination)?;
    staged.write_all(bytes)?;
    staged.flush()?;
    // Flush now rather than later, so that little time passes between checking the old file and replacing it.
    baton_file::flush(staged.as_file())?;
    Ok(staged)
}
