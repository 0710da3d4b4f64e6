//! Moves the current store into a separate folder during a restore, safely against crashes.
//!
//! Several files must move, and the process can be killed between any two. So the folder has a
//! temporary name until the new database is in place. The next process to lock the data folder
//! either completes the move or puts every file back.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::BLOBS;
use crate::flows::erase::SET_ASIDE;
use crate::kernel::engine::DATABASE_FILE;

const UNFINISHED: &str = "replacing-";

pub struct Aside {
    data: PathBuf,
    time: String,
}

impl Aside {
    pub fn new(data: &Path, now: Timestamp) -> Self {
        Self { data: data.to_owned(), time: now.strftime("%Y%m%dT%H%M%S%.3fZ").to_string() }
    }

    /// The folder that holds the previous store once the restore is done.
    pub fn path(&self) -> PathBuf {
        self.data.join(format!("{SET_ASIDE}{}", self.time))
    }

    fn working_path(&self) -> PathBuf {
        self.data.join(format!("{UNFINISHED}{}", self.time))
    }

    /// Hard-links the database and the blobs into the temporary folder. The write-ahead log is
    /// moved instead, so that SQLite does not replay it onto the new database.
    pub fn begin(&self) -> io::Result<()> {
        let (data, folder) = (&self.data, self.working_path());
        fs::create_dir(&folder)?;
        link_all(&data.join(BLOBS), &folder.join(BLOBS))?;
        if data.join(DATABASE_FILE).exists() {
            fs::hard_link(data.join(DATABASE_FILE), folder.join(DATABASE_FILE))?;
        }
        move_side_files(data, &folder)
    }

    pub fn finish(&self) -> io::Result<()> {
        fs::rename(self.working_path(), self.path())
    }

    fn undo(&self) -> io::Result<()> {
        let folder = self.working_path();
        move_side_files(&folder, &self.data)?;
        for blob in fs::read_dir(folder.join(BLOBS)).into_iter().flatten() {
            let blob = blob?;
            let place = self.data.join(BLOBS).join(blob.file_name());
            if !place.exists() {
                fs::rename(blob.path(), place)?;
            }
        }
        fs::remove_dir_all(folder)
    }
}

/// Completes or rolls back a restore that was interrupted. Call this before the database is opened.
pub fn settle_unfinished(data: &Path) -> io::Result<()> {
    for found in fs::read_dir(data)? {
        let name = found?.file_name();
        let Some(time) = name.to_str().and_then(|name| name.strip_prefix(UNFINISHED)) else {
            continue;
        };
        let aside = Aside { data: data.to_owned(), time: time.to_owned() };
        match same_file::is_same_file(
            aside.working_path().join(DATABASE_FILE),
            data.join(DATABASE_FILE),
        ) {
            Ok(false) => aside.finish()?,
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => aside.undo()?,
        }
    }
    Ok(())
}

pub fn side_files() -> [String; 2] {
    ["wal", "shm"].map(|ending| format!("{DATABASE_FILE}-{ending}"))
}

fn move_side_files(from: &Path, to: &Path) -> io::Result<()> {
    let mut present = side_files().into_iter().filter(|name| from.join(name).exists());
    present.try_for_each(|name| fs::rename(from.join(&name), to.join(&name)))
}

/// Hard-links every blob in `from` into `to`, which is safe because blobs never change. An existing
/// file is replaced, since it may be damaged.
pub fn link_all(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(from)?;
    fs::create_dir_all(to)?;
    for blob in fs::read_dir(from)? {
        let (blob, to) = blob.map(|blob| (blob.path(), to.join(blob.file_name())))?;
        if to.exists() {
            fs::remove_file(&to)?;
        }
        fs::hard_link(blob, to)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_restore_that_was_killed_is_undone_before_the_exchange_and_finished_after_it() {
        for is_exchanged in [false, true] {
            let folder = tempfile::tempdir().unwrap();
            let (data, read) = (folder.path(), |path: PathBuf| fs::read_to_string(path).ok());
            fs::create_dir(data.join(BLOBS)).unwrap();
            for name in ["baton.db", "baton.db-wal", "blobs/one", "new.db"] {
                fs::write(data.join(name), name).unwrap();
            }
            let aside = Aside::new(data, Timestamp::UNIX_EPOCH);
            aside.begin().unwrap();
            fs::remove_file(data.join("blobs/one")).unwrap();
            if is_exchanged {
                fs::rename(data.join("new.db"), data.join("baton.db")).unwrap();
            }

            settle_unfinished(data).unwrap();
            let old = if is_exchanged { aside.path() } else { data.to_owned() };
            for name in ["baton.db", "baton.db-wal", "blobs/one"] {
                assert_eq!(read(old.join(name)).as_deref(), Some(name));
            }
            assert!(!aside.working_path().exists());
            assert_eq!(data.join("baton.db-wal").exists(), !is_exchanged);
        }
    }
}
