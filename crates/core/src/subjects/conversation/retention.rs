//! Deletes stored conversations: when the person erases them, when they grow old, or when the person
//! withdraws permission to read their session files.

use baton_log::Id;
use jiff::Timestamp;
use rusqlite::Connection;

use super::Sources;
use super::table::KEPT;
use crate::kernel::boundary::WorkId;
use crate::kernel::sql::{self, IdList, Sql};
use crate::kernel::{Result, Tx, clock, search};
use crate::subjects::work;

/// The conversations to erase along with `subjects`: those listed, those of listed work items, and
/// forked copies of either. Copies are recognised by their opening steps, since not every client
/// marks them.
pub fn erased_with(db: &Connection, subjects: &[Id]) -> Result<Vec<Id>> {
    let sql = "WITH named AS (SELECT unhex(value) FROM json_each(?)),
               going AS (SELECT id FROM conversations WHERE NOT is_erased
                         AND (id IN named OR id IN (SELECT conversation FROM past_work WHERE work IN named))),
               openings AS NOT MATERIALIZED (
                   SELECT conversation, trace -> '$.steps[0]' AS first,
                          (trace -> '$.steps[0].event') || (trace -> '$.steps[1].event') || (trace -> '$.steps[2].event') AS words
                   FROM traces)
               SELECT id FROM going
               UNION SELECT copy.conversation FROM going JOIN openings source ON source.conversation = id
                     CROSS JOIN openings copy WHERE copy.first = source.first OR copy.words = source.words";
    db.column(sql, [IdList(subjects)])
}

/// Deletes the contents of erased conversations. Their ids are kept, so that their session files
/// are never read again.
pub fn forget_erased(db: &Connection) -> Result<()> {
    let sql = "WITH erased AS (SELECT target FROM view_erasures WHERE with_copies)
               UPDATE conversations SET is_erased = 1, project = '', weight = 0, work = NULL, read_as = NULL, state = ''
               WHERE NOT is_erased AND (id IN erased OR id IN (SELECT conversation FROM past_work WHERE work IN erased))";
    db.run(sql, [])?;
    db.run(
        "DELETE FROM traces WHERE conversation IN (SELECT id FROM conversations WHERE is_erased)",
        [],
    )
}

/// Deletes what was read from the session files of clients that Baton may no longer read. That data
/// has been hidden since the permission ended.
pub fn forget_forbidden(tx: &Tx<'_>) -> Result<()> {
    let sources = Sources::current(tx);
    let sql = "SELECT conversation, client, lent_until FROM traces";
    for (id, client, allowed_until) in tx.db.rows::<(Id, String, Option<i64>)>(sql, [])? {
        if !sources.allows(&client, allowed_until.map(sql::time)) {
            tx.db.run("DELETE FROM traces WHERE conversation = ?", [id])?;
            tx.db.run("UPDATE conversations SET read_as = NULL WHERE id = ?", [id])?;
            search::forget(tx.db, id)?;
        }
    }
    Ok(())
}

/// The conversations that are past their retention period and belong to no open work item. A
/// conversation dated in the future is aged from when the clock was set back.
pub fn expired(tx: &Tx<'_>) -> Result<Vec<Id>> {
    let sql =
        "SELECT id, work FROM conversations WHERE iif(active > ?, ?, active) < ? AND NOT is_erased";
    let times = [tx.now + clock::TOLERANCE, clock::steady_since(tx), tx.now - KEPT];
    let mut expired = Vec::new();
    for (id, work) in
        tx.db.rows::<(Id, Option<WorkId>)>(sql, times.map(Timestamp::as_millisecond))?
    {
        if !work.map_or(Ok(false), |work| work::is_open(tx.db, work))? {
            expired.push(id);
        }
    }
    Ok(expired)
}

/// Deletes the given conversations, which are past their retention period.
pub fn expire(tx: &Tx<'_>, expired: &[Id]) -> Result<()> {
    let [oldest, newest] =
        [tx.now - KEPT, tx.now + clock::TOLERANCE].map(Timestamp::as_millisecond);
    for id in expired {
        // Delete the trace now, but keep the conversation's row while its session file is recent
        // enough to be scanned. The row prevents the file from being read again.
        let sql = "DELETE FROM conversations WHERE id = ? AND updated NOT BETWEEN ? AND ?";
        tx.db.run(sql, (id, oldest, newest))?;
        let sql = "DELETE FROM traces WHERE conversation = ?1
                   AND (json_array_length(trace, '$.steps') > 0 OR NOT EXISTS (SELECT 1 FROM conversations WHERE id = ?1))";
        tx.db.run(sql, [id])?;
    }
    tx.db.run("DELETE FROM past_work WHERE conversation NOT IN (SELECT id FROM conversations)", [])
}
