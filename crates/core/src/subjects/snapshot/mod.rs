//! Snapshots of worktrees' uncommitted changes. `baton_workspace::snapshot` reads and writes the worktree; this module
//! decides what is kept, and for how long.
//!
//! A snapshot is a local row, and its manifest and file contents are blobs. It belongs to its *owners*: the work items
//! and conversations during which the worktree was in that state. An unchanged worktree only gains owners.

mod contents;
mod erasing;
mod lineage;
mod losses;
mod retention;
mod table;
mod taking;

use baton_log::Migration;

pub use self::contents::Contents;
pub use self::erasing::erased_with;
pub use self::lineage::ancestor;
pub use self::losses::missing_here;
pub use self::retention::{TOTAL_LIMIT_BYTES, total_bytes};
pub use self::table::{
    Bond, Commits, Details, Owner, Row, failure_since, in_project, insert, last_seen, latest_in,
    link, load, of_owners, owners, require,
};
pub use self::taking::{Request, is_enabled, take, take_within, wait_for_pending};
use crate::kernel::abbreviation::IdSource;
use crate::kernel::{Expiring, Shared, Subject, ids};

ids::typed_id!(SnapshotId, "sn_", "snapshot", "`baton work restore --list` gives the ids.");

pub static SUBJECT: Subject = Subject {
    migrations: &[Migration {
        name: "snapshot/1",
        // `root` is null for a snapshot from another device. `snapshot_losses` lists the files whose changes vanished
        // after the snapshot. `at_risk` says that a discarding command was about to run when a worktree was last seen.
        sql: "CREATE TABLE snapshots (id BLOB PRIMARY KEY, project TEXT NOT NULL, root TEXT, seen INTEGER NOT NULL,
                  has_changes INTEGER NOT NULL, details TEXT NOT NULL);
              CREATE INDEX snapshots_by_project ON snapshots (project, has_changes, seen);
              CREATE TABLE snapshot_owners (owner BLOB, snapshot BLOB, is_work INTEGER NOT NULL, seen INTEGER NOT NULL,
                  bond INTEGER NOT NULL, is_restore AS (bond = 0), PRIMARY KEY (owner, snapshot));
              CREATE INDEX snapshot_owners_by_snapshot ON snapshot_owners (snapshot);
              CREATE TABLE snapshot_blobs (snapshot BLOB, hash BLOB, size INTEGER NOT NULL, PRIMARY KEY (snapshot, hash)) WITHOUT ROWID;
              CREATE TABLE snapshot_losses (snapshot BLOB, path TEXT, root TEXT NOT NULL, hash BLOB,
                  PRIMARY KEY (snapshot, path)) WITHOUT ROWID;
              CREATE INDEX snapshot_losses_by_root ON snapshot_losses (root);
              CREATE TABLE snapshot_worktrees (root TEXT PRIMARY KEY, latest BLOB, at_risk INTEGER NOT NULL DEFAULT 0,
                  failure TEXT, failed INTEGER) WITHOUT ROWID;",
    }],
    restored_tables: &[
        "snapshots",
        "snapshot_owners",
        "snapshot_blobs",
        "snapshot_losses",
        "snapshot_worktrees",
    ],
    ids: &[IdSource::of::<SnapshotId>("SELECT id FROM snapshots")],
    local_blobs: table::blobs,
    erase: |db, _| erasing::forget_erased(db),
    expiring: Some(Expiring::Rows { find: retention::expired, delete: |tx, ids| table::delete(tx.db, ids) }),
    tidy: retention::tidy,
    on_open: Shared::keep_default::<taking::Runtime>,
    on_clock_shift: table::redate,
    ..Subject::EMPTY
};
