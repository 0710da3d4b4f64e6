//! Which snapshots are kept: the last ten of each work item or conversation, and any that is the only copy of some lost
//! work, within a total size.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};

use baton_log::Id;
use baton_workspace::snapshot::MAX_SNAPSHOT_BYTES;
use itertools::Itertools;
use jiff::SignedDuration;
use rusqlite::Connection;

use super::taking::Runtime;
use super::{SnapshotId, table};
use crate::kernel::boundary::WorkId;
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result, Tx, blobs};
use crate::subjects::work;

pub const TOTAL_LIMIT_BYTES: u64 = 2 << 30;
const KEPT_PER_OWNER: usize = 10;
/// How long a snapshot is kept, unless its work is open or it may be the only copy of some work.
const KEPT: SignedDuration = SignedDuration::from_hours(30 * 24);
/// The total size of the snapshots is checked whenever this many bytes have been added.
const CHECK_EVERY_BYTES: u64 = 64 << 20;

/// An SQL condition that is true for a snapshot whose changes have vanished from the worktree, and for a worktree's
/// latest snapshot, whose changes may have vanished unnoticed.
const MAY_BE_ONLY_COPY: &str = "(id IN (SELECT snapshot FROM snapshot_losses)
    OR has_changes AND id IN (SELECT latest FROM snapshot_worktrees WHERE latest NOTNULL))";

/// The bytes of snapshots added since their total size was last checked.
pub(super) struct Growth(AtomicU64);

impl Default for Growth {
    /// An earlier daemon may have been killed just before the total size was due to be checked, so the first check
    /// comes after only one more megabyte.
    fn default() -> Self {
        Self(AtomicU64::new(CHECK_EVERY_BYTES - (1 << 20)))
    }
}

impl Growth {
    pub fn add(&self, bytes: u64) {
        self.0.fetch_add(bytes, Ordering::Relaxed);
    }

    fn take_if_due(&self) -> bool {
        let reset = |bytes| (bytes >= CHECK_EVERY_BYTES).then_some(0);
        self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, reset).is_ok()
    }
}

/// Unlinks the older snapshots of a work item or conversation. Snapshots with no changes, and those taken around a
/// restore, are counted separately, so that they never displace one that holds work.
pub(super) fn keep_latest(db: &Connection, owner: Id) -> Result<()> {
    let sql = format!(
        "SELECT id FROM (
             SELECT id, has_changes, row_number() OVER (
                 PARTITION BY is_restore, has_changes ORDER BY link.seen DESC, link.rowid DESC) AS place
             FROM snapshot_owners link JOIN snapshots ON id = snapshot WHERE owner = ?)
         WHERE place > {KEPT_PER_OWNER} AND NOT {MAY_BE_ONLY_COPY}"
    );
    for id in db.column::<Id>(&sql, [owner])? {
        db.run("DELETE FROM snapshot_owners WHERE owner = ? AND snapshot = ?", [owner, id])?;
        if table::owners(db, SnapshotId(id))?.is_empty() {
            table::delete(db, &[id])?;
        }
    }
    Ok(())
}

pub(super) fn expired(tx: &Tx<'_>) -> Result<Vec<Id>> {
    let sql = format!(
        "SELECT id, owner FROM snapshots LEFT JOIN snapshot_owners ON snapshot = id AND is_work
         WHERE snapshots.seen < ? AND NOT {MAY_BE_ONLY_COPY}"
    );
    let old = tx.db.rows::<(Id, Option<WorkId>)>(&sql, [(tx.now - KEPT).as_millisecond()])?;
    let mut expired = Vec::new();
    for (id, owners) in old.into_iter().into_group_map() {
        let are_open = owners.into_iter().flatten().map(|work| work::is_open(tx.db, work));
        if !are_open.process_results(|mut each| each.any(|is_open| is_open))? {
            expired.push(id);
        }
    }
    Ok(expired)
}

/// The size of all snapshots, with equal contents counted once.
pub fn total_bytes(db: &Connection) -> Result<u64> {
    let sql = "SELECT coalesce(sum(size), 0) FROM (SELECT DISTINCT hash, size FROM snapshot_blobs)";
    Ok(db.value(sql, [])?.unwrap_or(0))
}

pub(super) fn enforce_if_grown(call: &Call) -> Result<()> {
    if !call.shared.state::<Runtime>().growth.take_if_due() {
        return Ok(());
    }
    tidy(call)?;
    blobs::sweep(call)
}

pub(super) fn tidy(call: &Call) -> Result<()> {
    call.write_aside(|tx| {
        let sql = "DELETE FROM snapshot_worktrees WHERE latest ISNULL AND failed < ?";
        tx.db.run(sql, [(tx.now - KEPT).as_millisecond()])?;
        // Leaves room for the snapshots that are added before the total size is next checked.
        shrink_to(tx.db, TOTAL_LIMIT_BYTES - CHECK_EVERY_BYTES - MAX_SNAPSHOT_BYTES)
    })
}

/// Deletes snapshots, oldest first, until the rest fit in `limit`. Those that may be the only copy of some work go
/// last.
pub(super) fn shrink_to(db: &Connection, limit: u64) -> Result<()> {
    let mut total = total_bytes(db)?;
    if total <= limit {
        return Ok(());
    }
    let holders = db.rows("SELECT hash, count(*) FROM snapshot_blobs GROUP BY hash", [])?;
    let mut holders: HashMap<[u8; 32], u64> = holders.into_iter().collect();
    let in_order = format!("SELECT id FROM snapshots ORDER BY {MAY_BE_ONLY_COPY}, seen");
    for id in db.column::<Id>(&in_order, [])? {
        let sql = "SELECT hash, size FROM snapshot_blobs WHERE snapshot = ?";
        for (hash, size) in db.rows::<([u8; 32], u64)>(sql, [id])? {
            if holders.get_mut(&hash).is_some_and(|count| std::mem::replace(count, *count - 1) == 1)
            {
                total = total.saturating_sub(size);
            }
        }
        table::delete(db, &[id])?;
        if total <= limit {
            break;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn over_the_limit_the_oldest_go_first_and_lost_work_last() {
        let db = Connection::open_in_memory().unwrap();
        db.execute_batch(super::super::SUBJECT.migrations[0].sql).unwrap();
        let ids = [(); 4].map(|()| Id::random());
        for (age, id) in (0u8..).zip(ids) {
            db.run("INSERT INTO snapshots VALUES (?, '', '', ?, 1, '')", (id, age)).unwrap();
            // Each snapshot has 10 bytes of its own, and all share 100.
            db.run(
                "INSERT INTO snapshot_blobs VALUES (?1, ?2, 10), (?1, ?3, 100)",
                (id, [age; 32], [9u8; 32]),
            )
            .unwrap();
        }
        db.run("INSERT INTO snapshot_losses VALUES (?, 'a.rs', '', NULL)", [ids[0]]).unwrap();
        let left_at = |limit| {
            shrink_to(&db, limit).unwrap();
            db.column::<Id>("SELECT id FROM snapshots ORDER BY seen", []).unwrap()
        };
        assert_eq!(left_at(140), ids);
        assert_eq!(left_at(125), [ids[0], ids[3]]);
        assert_eq!(left_at(110), [ids[0]]);
        assert_eq!(left_at(109), []);
    }
}
