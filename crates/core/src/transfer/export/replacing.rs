//! Writes an export or a backup to a path that may hold an earlier one. The earlier file is
//! overwritten only if the new file contains everything that it does.

use std::collections::HashMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use baton_api::Error;
use baton_log::{AtomicFile, Entry, Id};
use parking_lot::Mutex;
use rusqlite::Connection;

use crate::flows::erase;
use crate::kernel::{Call, Result, erasure};

/// Stops another export or backup from writing the path between the comparison and the replacement.
static REPLACING: Mutex<()> = Mutex::new(());

/// The entries written to a new export or backup, each with whether its body was included.
#[derive(Default)]
pub struct Written(HashMap<Id, bool>);

impl Written {
    pub fn note(&mut self, entry: &Entry) {
        self.0.insert(entry.id(), entry.body.is_some());
    }

    /// Whether overwriting an earlier file would lose its `entry`, or that entry's body. Losing an
    /// erased body is intended, and does not count.
    pub fn lacks(&self, db: &Connection, call: &Call, entry: &Entry) -> Result<bool> {
        Ok(match self.0.get(&entry.id()) {
            None => true,
            Some(true) => false,
            Some(false) => {
                entry.body.is_some()
                    && !erasure::covers(db, call.shared.subjects, entry.id(), &entry.header)?
            }
        })
    }
}

/// Moves the finished `file` to `path`. If the existing file `holds_more`, or cannot be read to
/// find out, it is renamed first, and its new path is returned.
pub fn put_in_place(
    call: &Call,
    mut file: AtomicFile,
    path: &Path,
    holds_more: impl FnOnce() -> Result<bool>,
) -> Result<Option<PathBuf>> {
    let unwritable = |error| Error::file("write", path, &error);
    // Flush now, so that a full disk is reported before the earlier file is renamed.
    file.flush().and_then(|()| baton_log::flush(file.as_file())).map_err(unwritable)?;
    let _guard = REPLACING.lock();
    let kept = (path.exists() && holds_more().unwrap_or(true)).then(|| name_beside(call, path));
    if let Some(kept) = &kept {
        erase::note_unknown_copy(call, kept)?;
        fs::rename(path, kept).map_err(unwritable)?;
    }
    file.commit().map_err(unwritable)?;
    erase::note_copy_on_disk(call, path)?;
    Ok(kept)
}

fn name_beside(call: &Call, path: &Path) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(call.now.strftime(".kept-%Y%m%dT%H%M%SZ").to_string());
    while Path::new(&name).symlink_metadata().is_ok() {
        name.push("+");
    }
    name.into()
}
