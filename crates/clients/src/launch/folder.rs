//! A temporary, owner-only folder that holds a brief while the client that was started with it runs.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use baton_api::{Error, Result};
use tempfile::{NamedTempFile, TempDir};

const PREFIX: &str = "baton-brief-";

/// A file that is locked while the folder is in use, so that a folder left behind by a killed `baton` can be recognised
/// and deleted.
const LOCK_FILE: &str = ".lock";

/// A temporary folder for a brief. Dropping it deletes the folder.
pub struct BriefFolder {
    // Declared first so that it is closed first: Windows cannot delete a folder that holds an open file.
    _lock: File,
    folder: TempDir,
}

impl BriefFolder {
    pub(crate) fn create(parent: &Path) -> Result<Self> {
        remove_abandoned(parent);
        Self::try_create(parent).map_err(|error| Error::file("save the brief in", parent, &error))
    }

    fn try_create(parent: &Path) -> io::Result<Self> {
        fs::create_dir_all(parent)?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(PREFIX).tempdir_in(parent)?;
        // Lock the file before giving it its final name, so that another `baton` never sees the folder as abandoned.
        let lock = NamedTempFile::new_in(&folder)?;
        lock.as_file().lock()?;
        Ok(Self { _lock: lock.persist(folder.path().join(LOCK_FILE))?, folder })
    }

    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }

    /// The folder's unique name, without its path.
    pub(crate) fn name(&self) -> String {
        self.folder.path().file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Writes a file that only its owner can read, and gives its path.
    pub(crate) fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.folder.path().join(name);
        let write = || {
            fs::create_dir_all(path.parent().unwrap_or(self.folder.path()))?;
            let file = NamedTempFile::new_in(&self.folder)?.into_temp_path();
            fs::write(&file, text)?;
            Ok(file.persist(&path)?)
        };
        write().map_err(|error| Error::file("write", &path, &error))?;
        Ok(path)
    }
}

fn remove_abandoned(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let is_abandoned = entry.file_name().to_string_lossy().starts_with(PREFIX)
            && File::open(entry.path().join(LOCK_FILE)).is_ok_and(|lock| lock.try_lock().is_ok());
        if is_abandoned {
            // Ignore a failure: the folder is still private, and the next run tries again.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
