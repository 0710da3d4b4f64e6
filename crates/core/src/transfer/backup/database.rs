//! Restores from a database file instead of a backup: either a file rescued from a damaged store,
//! or a store that an earlier restore replaced.
//!
//! Only the log entries are needed, and they are verified like a backup's, so the rest of the file
//! may be damaged.

use std::fs::File;
use std::path::Path;

use baton_api::backup::{Backup, NewerEntries};
use baton_api::{Code, Home};
use baton_log::Id;
use rusqlite::{Connection, OpenFlags};

use super::restore::{admit, damaged, keep_blob, not_a_backup};
use super::{BLOBS, inherit};
use crate::flows::erase;
use crate::kernel::engine::DATABASE_FILE;
use crate::kernel::sql::{self, Sql};
use crate::kernel::{Call, Failure, Result, blobs};

const BATCH_BYTES: usize = 1 << 20;

pub fn open(file: &Path) -> Result<Connection> {
    Ok(Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?)
}

/// Fills the new store from the database `file` and the blobs folder next to it. `home` is the data
/// folder that is being restored.
pub fn take(call: &Call, file: &Path, home: &Home) -> Result<Backup> {
    let latest_ms = take_entries(call, file)?;
    if call.entries()? == 0 {
        return Err(not_a_backup(file).into());
    }
    let mut artefacts = 0;
    for hash in call.read(|db| blobs::in_use(db, call))? {
        if let Ok(blob) = File::open(file.with_file_name(BLOBS).join(hash.to_string())) {
            artefacts += u64::from(keep_blob(call, blob)? == hash);
        }
    }
    let holds = Backup { made_at: sql::time(latest_ms), entries: call.entries()?, artefacts };
    if let Ok(inheritance) = inherit::Inheritance::read(file, call.shared.subjects) {
        inheritance.apply(call)?;
    }
    // Record the file as a copy that erasure cannot reach. The data folder's own database needs no
    // record, because the restore moves it to a folder that erasure always lists.
    if !is_rescued_file(file, home) && !is_same(file, &home.path().join(DATABASE_FILE)) {
        erase::note_copy_on_disk(call, &dunce::canonicalize(file)?)?;
    }
    Ok(holds)
}

/// Counts, by kind, the entries in the database `file` that the new store lacks.
pub fn newer_entries(call: &Call, file: &Path) -> Result<NewerEntries> {
    let (present, mut newer) = (open(file)?, NewerEntries::default());
    call.read(|staged| {
        for id in present.column::<Id>("SELECT entry FROM entries", [])? {
            if baton_log::arrival(staged, id)?.is_none()
                && let Some(header) = baton_log::header(&present, id)?
            {
                let kind = header.kind.split('/').next().unwrap_or_default();
                *newer.kinds.entry(kind.to_owned()).or_default() += 1;
                newer.latest = newer.latest.max(Some(header.time()));
            }
        }
        Ok(())
    })?;
    Ok(newer)
}

pub fn is_rescued_file(file: &Path, home: &Home) -> bool {
    is_same(file, &baton_log::rescued_file(&home.path().join(DATABASE_FILE)))
}

fn is_same(one: &Path, other: &Path) -> bool {
    matches!((dunce::canonicalize(one), dunce::canonicalize(other)), (Ok(one), Ok(other)) if one == other)
}

/// Copies every entry from the database `file` into the new store, and returns the time of the
/// latest entry.
fn take_entries(call: &Call, file: &Path) -> Result<i64> {
    let (mut batch, mut bytes, mut latest_ms) = (Vec::new(), 0, 0);
    let taken = baton_log::for_each(&open(file)?, |entry| {
        latest_ms = latest_ms.max(entry.header.unix_ms);
        bytes += entry.header_bytes.len() + entry.body.as_ref().map_or(0, |body| body.text.len());
        batch.push(entry);
        if bytes < BATCH_BYTES {
            return Ok(());
        }
        bytes = 0;
        admit(call, std::mem::take(&mut batch))
    });
    taken.map_err(|Failure(error)| match error.code {
        Code::StoreDamaged => damaged(file, &"some of its entries cannot be read"),
        Code::Internal => not_a_backup(file),
        _ => error,
    })?;
    admit(call, batch)?;
    Ok(latest_ms)
}
