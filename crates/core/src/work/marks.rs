//! What each run last wrote or was shown of a work item, which is what its next checkpoint replaces.
//!
//! Marks are on disk, so that a restart of the daemon cannot turn a stale write into a silent overwrite.

use baton_log::Id;
use rusqlite::Connection;

use crate::call::Tx;
use crate::sql::Sql;
use crate::{Call, Result};

pub fn get(db: &Connection, call: &Call, work: Id) -> Result<Option<Vec<Id>>> {
    let mark = db.value::<String>(
        "SELECT checkpoints FROM read_marks WHERE run = ? AND work = ?",
        (call.caller.run, work),
    )?;
    Ok(mark.map(|mark| serde_json::from_str(&mark)).transpose()?)
}

pub fn set(tx: &Tx<'_>, work: Id, checkpoints: &[Id]) -> Result<()> {
    let Some(run) = tx.caller.run else { return Ok(()) };
    let row = (run, work, serde_json::to_string(checkpoints)?, tx.now.as_millisecond());
    tx.db.run("REPLACE INTO read_marks VALUES (?, ?, ?, ?)", row)
}

/// The work that this run last wrote or was shown.
pub fn latest(db: &Connection, call: &Call) -> Result<Option<Id>> {
    db.value(
        "SELECT work FROM read_marks WHERE run = ? ORDER BY time DESC LIMIT 1",
        [call.caller.run],
    )
}

/// Notes what a read showed. The read stands if this fails, as it does on a full disk.
pub fn shown(call: &Call, work: Id, checkpoints: Vec<Id>) {
    let note = || {
        if call.caller.run.is_none()
            || checkpoints.is_empty()
            || call.read(|db| get(db, call, work))?.as_ref() == Some(&checkpoints)
        {
            return Ok(());
        }
        call.write_aside(move |tx| set(tx, work, &checkpoints))
    };
    if let Err(failure) = note() {
        tracing::warn!(error = %failure.0, "a read mark was not saved");
    }
}
