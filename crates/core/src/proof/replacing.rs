//! Putting an export or a backup where an earlier one is. The earlier file goes only if the new one holds all that it does.

use std::collections::HashMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use baton_api::Error;
use baton_log::{AtomicFile, Entry, Id};
use parking_lot::Mutex;
use rusqlite::Connection;

use crate::{Call, Result, erasure};

/// Keeps a second file from arriving between the comparison and the replacement.
static REPLACING: Mutex<()> = Mutex::new(());

/// The entries in a new file, each with whether its body is there.
#[derive(Default)]
pub struct Written(HashMap<Id, bool>);

impl Written {
    pub fn note(&mut self, entry: &Entry) {
        self.0.insert(entry.id(), entry.body.is_some());
    }

    /// Whether this entry of an earlier file would be lost with it. An erased body is meant to be.
    pub fn lacks(&self, db: &Connection, entry: &Entry) -> Result<bool> {
        Ok(match self.0.get(&entry.id()) {
            None => true,
            Some(true) => false,
            Some(false) => entry.body.is_some() && !erasure::covers(db, entry.id(), &entry.header)?,
        })
    }
}

/// Commits `file` to `path`. If the file there `holds_more`, or cannot be read to tell, it is first given another name,
/// which is returned.
pub fn put_in_place(
    call: &Call,
    mut file: AtomicFile,
    path: &Path,
    holds_more: impl FnOnce() -> Result<bool>,
) -> Result<Option<PathBuf>> {
    let unwritable = |error| Error::file("write", path, &error);
    // A disk that is too full says so now, while the earlier file still has its name.
    file.flush().and_then(|()| file.as_file().sync_all()).map_err(unwritable)?;
    let _turn = REPLACING.lock();
    let kept = (path.exists() && holds_more().unwrap_or(true)).then(|| name_beside(call, path));
    if let Some(kept) = &kept {
        erasure::note_unknown_copy(call, kept)?;
        fs::rename(path, kept).map_err(unwritable)?;
    }
    file.commit().map_err(unwritable)?;
    erasure::note_copy_on_disk(call, path)?;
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
