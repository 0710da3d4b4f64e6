//! Changes that vanished from a worktree without being committed. A snapshot that holds one is its only copy.
//!
//! Each snapshot is checked for such changes once, when the next snapshot of its worktree is taken.

use std::collections::HashMap;
use std::path::Path;

use baton_workspace::Checkout;
use baton_workspace::snapshot::{Change, Scrutiny, Snapshot};
use itertools::Itertools;
use rusqlite::Connection;

use super::table::{self, Row, text};
use super::{Contents, SnapshotId, lineage};
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result};

/// The lost changes of one snapshot: each path, with the hash of its file unless that was deleted.
pub(super) struct Losses {
    snapshot: SnapshotId,
    files: HashMap<String, Option<[u8; 32]>>,
}

impl Losses {
    pub fn find(
        checkout: &Checkout,
        (id, snapshot): (SnapshotId, &Snapshot),
        at_risk: bool,
        contents: &Contents<'_>,
    ) -> Self {
        // If git cannot say, every change may be lost, and the snapshot is kept.
        let missing = checkout.missing_changes(snapshot, scrutiny(at_risk), contents).ok();
        let is_lost = |it: &&Change| {
            missing.as_ref().is_none_or(|paths| paths.binary_search(&it.path).is_ok())
        };
        Self {
            snapshot: id,
            files: snapshot.changes.iter().filter(is_lost).map(fingerprint).collect(),
        }
    }

    /// Whether `snapshot` had changes, and every one of them was lost.
    pub fn are_all_of(&self, snapshot: &Snapshot) -> bool {
        !self.files.is_empty() && self.files.len() == snapshot.changes.len()
    }
}

fn scrutiny(at_risk: bool) -> Scrutiny {
    if at_risk { Scrutiny::Strict } else { Scrutiny::Usual }
}

fn fingerprint(change: &Change) -> (String, Option<[u8; 32]>) {
    (change.path.clone().into(), change.file.map(|file| file.content.hash.0.into()))
}

/// Records the previous snapshot's losses, and forgets those that are back in the worktree, which is now as `present`.
pub(super) fn update(
    db: &Connection,
    root: &Path,
    losses: Option<Losses>,
    present: &Snapshot,
) -> Result<()> {
    let present: HashMap<_, _> = present.changes.iter().map(fingerprint).collect();
    let sql = "SELECT snapshot, path, hash FROM snapshot_losses WHERE root = ?";
    for (snapshot, path, hash) in
        db.rows::<(SnapshotId, String, Option<[u8; 32]>)>(sql, [text(root)])?
    {
        if present.get(&path) == Some(&hash) {
            db.run(
                "DELETE FROM snapshot_losses WHERE snapshot = ? AND path = ?",
                (snapshot, path),
            )?;
        }
    }
    let Some(Losses { snapshot, files }) = losses else { return Ok(()) };
    let sql = "REPLACE INTO snapshot_losses SELECT id, ?, ?, ? FROM snapshots WHERE id = ?";
    files.into_iter().try_for_each(|(path, hash)| db.run(sql, (path, text(root), hash, snapshot)))
}

/// How many of a snapshot's changed files are neither in `checkout` nor committed there. `None` if that cannot be
/// checked.
pub fn missing_here(call: &Call, checkout: &Checkout, row: &Row) -> Result<Option<usize>> {
    if row.details.files == 0 {
        return Ok(Some(0));
    }
    let contents = Contents::of(call);
    let Ok(mut snapshot) = contents.manifest(row.details.manifest) else { return Ok(None) };
    let latest = call.read(|db| table::latest_in(db, &checkout.root))?;
    let mut at_risk = latest.is_some_and(|(latest, at_risk)| at_risk && latest.id == row.id);
    if row.root.as_ref() == Some(&checkout.root) && !row.lost.is_empty() {
        snapshot.changes.retain(|change| row.lost.contains(&change.path.clone().into()));
        at_risk = true;
    }
    let Ok(missing) = checkout.missing_changes(&snapshot, scrutiny(at_risk), &contents) else {
        return Ok(None);
    };
    let ancestor = call.read(|db| lineage::ancestor(db, &checkout.root, row))?;
    let ancestor = ancestor.and_then(|it| contents.manifest(it.details.manifest).ok());
    let outdated = ancestor.iter().flat_map(|it| checkout.outdated_files(&snapshot, it));
    Ok(Some(missing.into_iter().chain(outdated).unique().count()))
}
