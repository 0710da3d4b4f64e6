//! Temporary files for moving large contents into or out of the blob store.
//!
//! Each transfer gets its own folder inside the data folder, where both the command line and the daemon can reach it.
//! The process that began the transfer holds a lock there, which distinguishes a slow transfer from one abandoned by a
//! crash.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;

use crate::blobs::files_in;

const FOLDER: &str = "transit";
const BYTES: &str = "bytes";
const LOCK: &str = "lock";
/// An unlocked, empty folder younger than this may still be being set up, so it is not deleted.
const SETTING_UP: Duration = Duration::from_secs(3600);

/// The temporary folder and file of one transfer. Dropping it deletes both.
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

    /// The transfer's folder, for callers that need to put several files there.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The name by which another process can [`find`](Self::find) this transfer.
    pub fn name(&self) -> String {
        self.folder.path().file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Returns the path of the file of the transfer called `name`. The name is checked, so it cannot lead to any other
    /// file.
    pub fn find(data_folder: &Path, name: &str) -> Option<PathBuf> {
        let file = data_folder.join(FOLDER).join(name).join(BYTES);
        let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric());
        (is_name && file.symlink_metadata().is_ok_and(|found| found.is_file())).then_some(file)
    }
}

pub(crate) fn remove_strays(data_folder: &Path) -> io::Result<()> {
    for folder in files_in(&data_folder.join(FOLDER))? {
        let age = folder.metadata().and_then(|found| found.modified()).map(|time| time.elapsed());
        // A transfer takes its lock before it creates any other file, so another file proves that set-up has finished.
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
