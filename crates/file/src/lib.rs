//! Atomic file writes that leave no partial copy behind.
//!
//! A partial copy of a backup or of a client's configuration holds the same secrets as the finished file. So on Linux a
//! file has no name until it is complete, and a killed process leaves nothing. On other systems it has a temporary name
//! and is locked while it is written, and the next write in that folder deletes any unlocked leftovers.

mod flush;
mod network;
mod unnamed;

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempPath;

pub use self::flush::{flush, flush_folder};
pub use self::network::network_share;

const PARTIAL: &str = ".baton-partial-";
/// A temporary file younger than this may not have been locked by its writer yet, so it is not treated as abandoned.
const UNLOCKED_WHILE_NEW: Duration = Duration::from_secs(60);

/// A file that appears at its path only when it is committed. If it is dropped before that, nothing is left behind.
pub struct AtomicFile {
    path: PathBuf,
    writer: BufWriter<File>,
    temporary_name: Option<TempPath>,
}

impl AtomicFile {
    /// Starts writing a file that only its owner can read.
    pub fn create(path: &Path) -> io::Result<Self> {
        Self::with_mode(path, 0o600)
    }

    /// Starts writing a file with ordinary permissions, as set by the umask.
    pub fn create_shared(path: &Path) -> io::Result<Self> {
        Self::with_mode(path, 0o666)
    }

    fn with_mode(path: &Path, mode: u32) -> io::Result<Self> {
        let folder = folder(path);
        remove_abandoned(folder);
        let (file, temporary_name) = match unnamed::open(folder, mode) {
            Some(file) => (file, None),
            None => {
                let (file, name) =
                    partial().make_in(folder, |name| open_new(name, mode))?.into_parts();
                (file, Some(name))
            }
        };
        // Ignore a failure: on a file system without locks, `remove_abandoned` cannot lock the file either, and so
        // leaves it alone.
        let _ = file.try_lock();
        Ok(Self { path: path.to_owned(), writer: BufWriter::new(file), temporary_name })
    }

    /// The underlying file, for setting its permissions or owner before committing.
    pub fn as_file(&self) -> &File {
        self.writer.get_ref()
    }

    /// Moves the file into place, replacing any existing file, atomically and durably.
    pub fn commit(self) -> io::Result<()> {
        self.put_in_place(true)
    }

    /// Like [`AtomicFile::commit`], but fails with `AlreadyExists` instead of replacing a file.
    pub fn commit_new(self) -> io::Result<()> {
        self.put_in_place(false)
    }

    fn put_in_place(self, may_replace: bool) -> io::Result<()> {
        let Self { path, writer, temporary_name } = self;
        let (file, folder) = (writer.into_inner()?, folder(&path));
        flush(&file)?;
        match temporary_name {
            Some(name) if may_replace => name.persist(&path)?,
            Some(name) => name.persist_noclobber(&path)?,
            None => match unnamed::link(&file, &path) {
                // Linking cannot replace an existing file, so link to a temporary name and rename that over it.
                Err(error) if error.kind() == ErrorKind::AlreadyExists && may_replace => {
                    let linked = partial().make_in(folder, |name| unnamed::link(&file, name))?;
                    linked.into_temp_path().persist(&path)?;
                }
                linked => linked?,
            },
        }
        flush_folder(folder)
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

/// Atomically writes a file that only its owner can read.
pub fn write_private(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut file = AtomicFile::create(path)?;
    file.write_all(contents)?;
    file.commit()
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn partial() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(PARTIAL);
    builder
}

#[cfg_attr(not(unix), expect(unused_variables))]
fn open_new(path: &Path, mode: u32) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
    options.read(true).write(true).create_new(true).open(path)
}

/// Deletes the temporary files in `folder` that no process is still writing. Errors are ignored, since they should not
/// block a new write.
pub fn remove_abandoned(folder: &Path) {
    for found in fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_partial = found.file_name().as_encoded_bytes().starts_with(PARTIAL.as_bytes());
        let Some(about) = is_partial.then(|| found.metadata().ok()).flatten() else { continue };
        let age = about.modified().ok().and_then(|time| time.elapsed().ok());
        let was_locked = about.len() > 0 || age > Some(UNLOCKED_WHILE_NEW);
        if about.is_file()
            && was_locked
            && File::open(found.path()).is_ok_and(|it| it.try_lock().is_ok())
        {
            let _ = fs::remove_file(found.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(folder: &Path) -> Vec<String> {
        let names = fs::read_dir(folder).unwrap().map(|found| found.unwrap().file_name());
        let mut names = Vec::from_iter(names.map(|name| name.into_string().unwrap()));
        names.sort();
        names
    }

    #[test]
    fn a_file_appears_only_on_its_commit_and_a_new_one_replaces_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("notes");
        for contents in ["first", "second"] {
            write_private(&path, contents.as_bytes()).unwrap();
        }
        let begin =
            || AtomicFile::create(&path).and_then(|mut it| it.write_all(b"third").map(|()| it));
        drop(begin().unwrap());
        assert_eq!(begin().unwrap().commit_new().unwrap_err().kind(), ErrorKind::AlreadyExists);
        assert_eq!(fs::read_to_string(&path).unwrap(), "second");
        assert_eq!(names(folder.path()), ["notes"]);
    }

    #[test]
    fn what_a_killed_writer_left_is_cleared_away_and_a_live_ones_file_is_not() {
        let folder = tempfile::tempdir().unwrap();
        let [dead, live] =
            ["dead", "live"].map(|name| folder.path().join(format!("{PARTIAL}{name}")));
        [&dead, &live].iter().for_each(|path| fs::write(path, "a token").unwrap());
        let writer = File::open(&live).unwrap();
        writer.lock().unwrap();
        write_private(&folder.path().join("notes"), b"").unwrap();
        assert_eq!(names(folder.path()), [".baton-partial-live", "notes"]);
    }
}
