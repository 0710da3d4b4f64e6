//! Bytes on their way into or out of the blob store.
//!
//! A transfer has a folder in the data folder, where a command and the daemon can both reach its file. Whoever began
//! it holds a lock there, so one that a crash left behind is told from a slow pipe.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;

use crate::blobs::files_in;

const FOLDER: &str = "transit";
const BYTES: &str = "bytes";
const LOCK: &str = "lock";
/// Far longer than it takes to make a folder and lock it.
const SETTING_UP: Duration = Duration::from_secs(3600);

/// Dropped, it leaves nothing behind.
pub struct Transit {
    pub file: File,
    _lock: File,
    folder: TempDir,
}

impl Transit {
    pub fn begin(data_folder: &Path) -> io::Result<Self> {
        let parent = data_folder.join(FOLDER);
        fs::create_dir_all(&parent)?;
        let folder = tempfile::Builder::new().prefix("").rand_bytes(20).tempdir_in(parent)?;
        let lock = File::create(folder.path().join(LOCK))?;
        lock.lock()?;
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file =
            options.read(true).write(true).create_new(true).open(folder.path().join(BYTES))?;
        Ok(Self { file, _lock: lock, folder })
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join(BYTES)
    }

    /// For a transfer that is more than one file.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// What another process can [`find`](Self::find) it by.
    pub fn name(&self) -> String {
        self.folder.path().file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The file of a transfer that has begun. No name leads anywhere else.
    pub fn find(data_folder: &Path, name: &str) -> Option<PathBuf> {
        let file = data_folder.join(FOLDER).join(name).join(BYTES);
        let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric());
        (is_name && file.symlink_metadata().is_ok_and(|found| found.is_file())).then_some(file)
    }
}

pub(crate) fn remove_strays(data_folder: &Path) -> io::Result<()> {
    for folder in files_in(&data_folder.join(FOLDER))? {
        let age = folder.metadata().and_then(|found| found.modified()).map(|time| time.elapsed());
        // All else is made after the lock is taken.
        let has_contents =
            files_in(&folder).is_ok_and(|files| files.iter().any(|it| !it.ends_with(LOCK)));
        let was_set_up = has_contents || matches!(age, Ok(Ok(age)) if age > SETTING_UP);
        if was_set_up
            && File::open(folder.join(LOCK)).map_or(true, |lock| lock.try_lock().is_ok())
            && let Err(error) = fs::remove_dir_all(&folder)
            && error.kind() != io::ErrorKind::NotFound
        {
            tracing::warn!(%error, "an abandoned transfer was not removed");
        }
    }
    Ok(())
}
