//! What erasure takes of boundaries. One holds its purpose and the names of sessions, so it is erased whole, and ends.

use baton_api::boundary::Boundary;
use baton_log::Id;
use rusqlite::Connection;

use super::policy;
use crate::call::Tx;
use crate::sql::{IdList, Sql};
use crate::{Result, record};

/// The boundaries that name a session of which every version is among `entries`.
pub fn naming_sessions(db: &Connection, entries: &[Id]) -> Result<Vec<Id>> {
    let sql = "WITH going AS (SELECT unhex(value) FROM json_each(?))
               SELECT agent, name FROM view_sessions
               WHERE subject IN (SELECT subject FROM view_sessions WHERE entry IN going)
               GROUP BY subject HAVING min(entry IN going)";
    let mut boundaries = Vec::new();
    for (owner, name) in db.rows::<(Id, String)>(sql, [IdList(entries)])? {
        let sql = "SELECT entry FROM view_boundaries WHERE source = ? AND standing = 0";
        for id in db.column(sql, [owner])? {
            let stored = record::load::<Boundary>(db, id)?;
            if stored.is_some_and(|stored| stored.record.scope.session_ids.contains(&name)) {
                boundaries.push(id);
            }
        }
    }
    Ok(boundaries)
}

/// Whether a standing policy minted this entry. Such a boundary holds nobody's words, and would be minted again.
pub fn is_minted(db: &Connection, entry: Id) -> Result<bool> {
    let stored = record::load::<Boundary>(db, entry)?;
    Ok(stored.is_some_and(|stored| policy::is_standing(&stored.record)))
}

/// Revokes the boundaries among `entries`, so that they also end on a device whose release cannot erase them.
pub fn end_among(tx: &Tx<'_>, entries: &[Id]) -> Result<()> {
    let sql =
        "SELECT entry FROM view_boundaries WHERE entry IN (SELECT unhex(value) FROM json_each(?))";
    tx.db.column(sql, [IdList(entries)])?.into_iter().try_for_each(|id| super::end(tx, id))
}

/// The audit trail keeps who read under these boundaries and when, but not what, which names sessions.
pub fn forget_reads(db: &Connection, entries: &[Id]) -> Result<()> {
    let sql = "UPDATE OR IGNORE audit SET what = '' WHERE boundary IN (SELECT unhex(value) FROM json_each(?))";
    db.run(sql, [IdList(entries)])
}
