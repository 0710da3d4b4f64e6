//! Snapshots are erased with their work or their conversation, or by their own ids.

use baton_log::Id;
use rusqlite::Connection;

use super::table::{self, Bond};
use crate::kernel::Result;
use crate::kernel::sql::{IdList, Sql};

/// The snapshots that must be erased along with these snapshots, work items and conversations. A snapshot stays if some
/// other work item was checkpointed in that state, since it may be the only copy of that work.
pub fn erased_with(db: &Connection, subjects: &[Id]) -> Result<Vec<Id>> {
    let sql = "WITH named AS (SELECT unhex(value) FROM json_each(?))
               SELECT id FROM snapshots WHERE id IN named
               UNION SELECT snapshot FROM snapshot_owners link WHERE owner IN named AND NOT EXISTS (
                   SELECT 1 FROM snapshot_owners WHERE snapshot = link.snapshot AND bond = ? AND owner NOT IN named)";
    db.column(sql, (IdList(subjects), Bond::Checkpoint as u8))
}

/// Runs after the conversations of an erased work item have been marked as erased.
pub(super) fn forget_erased(db: &Connection) -> Result<()> {
    let sql = "SELECT target FROM view_erasures WHERE with_copies
                   AND (target IN (SELECT id FROM snapshots) OR target IN (SELECT owner FROM snapshot_owners))
               UNION SELECT owner FROM snapshot_owners JOIN conversations ON id = owner WHERE is_erased";
    let erased: Vec<Id> = db.column(sql, [])?;
    table::delete(db, &erased_with(db, &erased)?)?;
    let sql = "DELETE FROM snapshot_owners WHERE owner IN (SELECT unhex(value) FROM json_each(?))";
    db.run(sql, [IdList(&erased)])
}
