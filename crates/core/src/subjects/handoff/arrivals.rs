//! Remembers which task was last brought to this machine in a handoff, as a file or inline. It was
//! written in another worktree, perhaps days ago, so a brief would otherwise prefer older local
//! work to it.

use baton_log::Migration;
use jiff::{SignedDuration, Timestamp};
use rusqlite::Connection;

use crate::kernel::boundary::WorkId;
use crate::kernel::sql::{self, Sql};
use crate::kernel::{Call, Result};

pub const MIGRATION: Migration = Migration {
    name: "handoff/arrivals",
    sql: "CREATE TABLE arrived_tasks (task BLOB PRIMARY KEY, time INTEGER NOT NULL) WITHOUT ROWID;",
};
const KEPT: SignedDuration = SignedDuration::from_hours(30 * 24);

pub fn note(call: &Call, task: Option<WorkId>) -> Result<()> {
    let Some(task) = task else { return Ok(()) };
    call.write_aside(move |tx| {
        tx.db
            .run("DELETE FROM arrived_tasks WHERE time < ?", [(tx.now - KEPT).as_millisecond()])?;
        tx.db.run("REPLACE INTO arrived_tasks VALUES (?, ?)", (task, tx.now.as_millisecond()))
    })
}

/// The tasks that came in handoffs, each with when it came, the latest first.
pub fn all(db: &Connection) -> Result<Vec<(WorkId, Timestamp)>> {
    let rows =
        db.rows::<(WorkId, i64)>("SELECT task, time FROM arrived_tasks ORDER BY time DESC", [])?;
    Ok(rows.into_iter().map(|(task, time)| (task, sql::time(time))).collect())
}
