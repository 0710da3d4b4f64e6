//! How erasure treats boundaries, which are expiring rights to another agent's work. A boundary
//! contains free text (its purpose and session names), so it can be erased, and erasing a boundary
//! also ends the access that it gave.

use baton_api::boundary::Boundary;
use baton_log::Id;
use rusqlite::Connection;

use crate::kernel::boundary::{self, policy};
use crate::kernel::sql::{IdList, Sql};
use crate::kernel::{Result, Tx, record};

/// The boundaries (rights to another agent's work) that name a session whose versions are all in
/// `entries`. They are erased with the session, so that its name does not survive.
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

/// Whether this entry is a right to another agent's work (a boundary) that Baton granted
/// automatically, as under default sharing. Erasing such a boundary is pointless: it holds no free
/// text, and the next read would create another.
pub fn is_from_policy(db: &Connection, entry: Id) -> Result<bool> {
    let stored = record::load::<Boundary>(db, entry)?;
    Ok(stored.is_some_and(|stored| policy::is_standing(&stored.record)))
}

/// Revokes the rights to other agents' work (boundaries) among `entries`, so that they also end on
/// a paired device that runs a version of Baton too old to erase boundaries.
pub fn end_among(tx: &Tx<'_>, entries: &[Id]) -> Result<()> {
    let sql =
        "SELECT entry FROM view_boundaries WHERE entry IN (SELECT unhex(value) FROM json_each(?))";
    tx.db.column(sql, [IdList(entries)])?.into_iter().try_for_each(|id| boundary::end(tx, id))
}
