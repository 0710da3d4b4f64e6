//! Which snapshot was developed from which. Work that returns from another device may then replace the older state of
//! itself that it finds here, although that is uncommitted.

use std::path::Path;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::SnapshotId;
use super::table::{self, Row};
use crate::kernel::Result;

#[skip_serializing_none]
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Lineage {
    /// The first of the snapshots that one worktree took in a row, on one branch and without losing all its changes.
    pub first: SnapshotId,
    /// The snapshot from another device that was last restored into the worktree during that time.
    pub restored: Option<SnapshotId>,
}

/// For a snapshot from another device, the newest one that it was developed from and that the worktree at `root` may
/// still hold: the one that the other device took from here, or the last one that came from there.
pub fn ancestor(db: &Connection, root: &Path, row: &Row) -> Result<Option<Row>> {
    let (None, Some(lineage)) = (&row.root, row.details.lineage) else { return Ok(None) };
    let restored_in = |lineage: Option<Lineage>| match lineage.and_then(|it| it.restored) {
        Some(id) => table::load(db, id),
        None => Ok(None),
    };
    let here = table::latest_in(db, root)?.and_then(|(latest, _)| latest.details.lineage);
    let received = restored_in(here)?.filter(|it| {
        it.seen < row.seen && it.details.lineage.is_some_and(|its| its.first == lineage.first)
    });
    Ok(received.into_iter().chain(restored_in(Some(lineage))?).max_by_key(|it| it.seen))
}
