//! The audit trail: which agent received which records. A boundary (one agent's right to another's
//! work) is stored once in the log, and each use of the boundary adds a row to the `audit` table.

use baton_api::boundary::{Audit, AuditEvent, AuditTrail};
use baton_log::Id;
use jiff::{SignedDuration, Timestamp};
use rusqlite::Connection;

use super::BoundaryId;
use crate::kernel::ids::TypedId;
use crate::kernel::page::Paging;
use crate::kernel::sql::{self, IdList, Sql};
use crate::kernel::{Call, Result, Tx, agent, record};

const KEPT: SignedDuration = SignedDuration::from_hours(90 * 24);

/// Deletes the audit rows that were older than [`KEPT`] at the time `then`.
///
/// Rows are deleted in the order of writing, not by date. So a row dated by a slow clock is not
/// deleted early, and a row dated by a fast clock does not stop later rows from being deleted.
pub fn prune(tx: &Tx<'_>, then: Timestamp) -> Result<()> {
    let sql = "DELETE FROM audit WHERE rowid < coalesce(
                   (SELECT min(rowid) FROM audit WHERE time BETWEEN ? AND ?), (SELECT max(rowid) FROM audit))";
    tx.db.run(sql, [then - KEPT, tx.now].map(Timestamp::as_millisecond))
}

pub fn record(tx: &Tx<'_>, agent: Id, boundary: Option<BoundaryId>, what: &str) -> Result<()> {
    tx.db.run(
        "INSERT INTO audit VALUES (?, ?, ?, ?, ?)",
        (tx.now.as_millisecond(), agent, tx.spec.name, boundary, what),
    )
}

pub fn list(call: &Call, input: Audit) -> Result<AuditTrail> {
    const MATCHING: &str = "FROM audit WHERE rowid < ?1 AND agent = coalesce(?2, agent)";
    let paging = Paging::<i64>::new(input.limit, input.cursor.as_deref())?;
    let (before, agent) = (paging.after.unwrap_or(i64::MAX), input.agent.as_deref().map(agent::id));
    call.read(|db| {
        let remaining = db.value(&format!("SELECT count(*) {MATCHING}"), (before, agent))?.unwrap_or(0);
        let sql = format!("SELECT rowid, time, agent, operation, boundary, what {MATCHING} ORDER BY rowid DESC LIMIT ?3");
        let rows = db.rows::<(_, _, _, _, Option<BoundaryId>, _)>(&sql, (before, agent, paging.rows))?;
        let events = rows.into_iter().map(|(row, time, agent, operation, boundary, what)| {
            let event = AuditEvent {
                at: sql::time(time),
                agent: agent::name(db, agent)?,
                operation,
                what,
                boundary_id: boundary.map(|id| id.show()),
                boundary: boundary.map_or(Ok(None), |id| record::load(db, id))?.map(|stored| stored.record),
            };
            Ok((row, event))
        });
        let page = paging.fill(remaining, events)?;
        Ok(AuditTrail { events: page.rows, left_out: page.left_out, next_cursor: page.next_cursor })
    })
}

/// Blanks what the audit trail says was read under these sharing rights (boundaries), since that
/// text can name sessions. Who read, and when, is kept.
pub fn forget_reads(db: &Connection, entries: &[Id]) -> Result<()> {
    if entries.is_empty() {
        return Ok(());
    }
    let sql = "UPDATE OR IGNORE audit SET what = '' WHERE boundary IN (SELECT unhex(value) FROM json_each(?))";
    db.run(sql, [IdList(entries)])
}
