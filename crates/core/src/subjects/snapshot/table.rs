//! Loading and saving snapshots' rows.

use std::path::{Path, PathBuf};

use baton_api::snapshot::{Occasion, SnapshotSummary};
use baton_log::Id;
use baton_workspace::snapshot::Content;
use blake3::Hash;
use itertools::Itertools;
use jiff::Timestamp;
use rusqlite::{Connection, Params};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::SnapshotId;
use super::lineage::Lineage;
use crate::kernel::agent::ConversationId;
use crate::kernel::boundary::WorkId;
use crate::kernel::clock::Shift;
use crate::kernel::ids::TypedId;
use crate::kernel::sql::{self, IdList, Sql};
use crate::kernel::{Result, erasure};
use crate::subjects::conversation;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Owner {
    Work(WorkId),
    Conversation(ConversationId),
}

impl Owner {
    pub fn id(self) -> Id {
        let (Self::Work(WorkId(id)) | Self::Conversation(ConversationId(id))) = self;
        id
    }

    pub fn is_erased(self, db: &Connection) -> Result<bool> {
        match self {
            Self::Work(id) => erasure::was_erased_by_person(db, id),
            Self::Conversation(id) => conversation::is_erased(db, id),
        }
    }
}

/// How a snapshot came to belong to a work item or conversation. If two reasons apply, the greater is kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bond {
    /// The snapshot was taken just before or after a restore, and does not record progress in the work.
    Restore = 0,
    Observed = 1,
    /// The work item was checkpointed in this state, so the snapshot survives when another work item or conversation
    /// that shares it is erased.
    Checkpoint = 2,
}

#[derive(Debug, Clone)]
pub struct Row {
    pub id: SnapshotId,
    /// Identifies the project, in the same form as the `project` column of conversations.
    pub project: PathBuf,
    /// The worktree. `None` for a snapshot from another device.
    pub root: Option<PathBuf>,
    /// When the worktree was last recorded in this state.
    pub seen: Timestamp,
    pub details: Details,
    /// The paths whose changes vanished afterwards without being committed.
    pub lost: Vec<String>,
}

/// What is known of a snapshot without reading its list of files (the manifest). It is stored as JSON, and travels with
/// the snapshot.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Details {
    pub manifest: Content,
    pub occasion: Occasion,
    pub branch: Option<String>,
    pub files: usize,
    /// The unpushed commits that the snapshot builds on. Only a snapshot that came from another device has these.
    pub commits: Option<Commits>,
    pub device: Option<String>,
    /// For a snapshot taken before a restore, the manifest of what that restore left.
    pub replaces: Option<Content>,
    pub lineage: Option<Lineage>,
}

/// The commits that a snapshot builds on and that no remote had.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Commits {
    pub count: usize,
    /// A key that is equal for git bundles of the same commits.
    pub key: String,
    /// The git bundle of the commits, or `None` if it was over the size limit.
    pub bundle: Option<Content>,
}

impl Commits {
    /// The id of the last of the commits, with which the key begins.
    pub fn tip(&self) -> &str {
        self.key.split(' ').next().unwrap_or_default()
    }
}

impl Details {
    pub fn bundle(&self) -> Option<Content> {
        self.commits.as_ref()?.bundle
    }

    pub fn has_changes(&self) -> bool {
        self.files > 0 || self.bundle().is_some()
    }
}

impl Row {
    pub fn summary(&self) -> SnapshotSummary {
        let Details { occasion, branch, files, commits, device, .. } = self.details.clone();
        SnapshotSummary {
            snapshot_id: self.id.show(),
            taken_at: self.seen,
            occasion,
            branch,
            device,
            files,
            lost_files: self.lost.len(),
            unpushed_commits: commits.map_or(0, |commits| commits.count),
        }
    }
}

pub fn load(db: &Connection, id: SnapshotId) -> Result<Option<Row>> {
    Ok(select(db, "seen FROM snapshots WHERE id = ?", [id])?.pop())
}

pub fn require(db: &Connection, id: SnapshotId) -> Result<Row> {
    Ok(load(db, id)?.ok_or_else(|| id.unknown())?)
}

/// An SQL condition that is true for a snapshot that records progress in its work item or conversation. One taken only
/// because of a restore does not, unless the changes that the restore brought were lost again: it is then the copy that
/// is kept.
const IS_STATE: &str = "(NOT is_restore
    OR id IN (SELECT snapshot FROM snapshot_losses) AND json_extract(details, '$.replaces') ISNULL)";

/// The snapshots of these work items and conversations, including those with no changes, newest first.
pub fn of_owners(db: &Connection, owners: &[Id]) -> Result<Vec<Row>> {
    let rest = format!(
        "max(link.seen) AS last FROM snapshot_owners link JOIN snapshots ON id = snapshot
         WHERE owner IN (SELECT unhex(value) FROM json_each(?)) AND {IS_STATE}
         GROUP BY id ORDER BY last DESC, max(link.rowid) DESC LIMIT 200"
    );
    select(db, &rest, [IdList(owners)])
}

/// The latest snapshots that hold changes in the project that has these keys, newest first. Those of the worktree
/// `here`, those from other devices and those with lost changes are each counted apart, so that no others hide them.
pub fn in_project(db: &Connection, keys: &[PathBuf], here: Option<&Path>) -> Result<Vec<Row>> {
    let rest = format!(
        "seen FROM (
             SELECT *, rowid AS number, row_number() OVER (
                 PARTITION BY root IS ?2, root ISNULL, id IN (SELECT snapshot FROM snapshot_losses)
                 ORDER BY seen DESC, rowid DESC) AS place
             FROM snapshots WHERE project IN (SELECT value FROM json_each(?1)) AND has_changes
                 AND EXISTS (SELECT 1 FROM snapshot_owners WHERE snapshot = id AND {IS_STATE}))
         WHERE place <= 50 ORDER BY seen DESC, number DESC"
    );
    select(db, &rest, (serde_json::to_string(keys)?, here.map(text)))
}

/// `rest` gives the column for [`Row::seen`], and all that follows it.
fn select(db: &Connection, rest: &str, params: impl Params) -> Result<Vec<Row>> {
    let sql = format!(
        "SELECT id, project, root, details, (SELECT json_group_array(path) FROM snapshot_losses WHERE snapshot = id), {rest}"
    );
    type Columns = (SnapshotId, String, Option<String>, String, String, i64);
    let decode = |(id, project, root, details, lost, seen): Columns| {
        Ok(Row {
            id,
            project: project.into(),
            root: root.map(PathBuf::from),
            seen: sql::time(seen),
            details: serde_json::from_str(&details)?,
            lost: serde_json::from_str(&lost)?,
        })
    };
    db.rows(&sql, params)?.into_iter().map(decode).collect()
}

pub fn owners(db: &Connection, snapshot: SnapshotId) -> Result<Vec<Owner>> {
    let rows =
        db.rows("SELECT owner, is_work FROM snapshot_owners WHERE snapshot = ?", [snapshot])?;
    let owner = |(id, is_work)| {
        if is_work { Owner::Work(WorkId(id)) } else { Owner::Conversation(ConversationId(id)) }
    };
    Ok(rows.into_iter().map(owner).collect())
}

/// When a snapshot was last recorded for this work item or conversation.
pub fn last_seen(db: &Connection, owner: Id) -> Result<Option<Timestamp>> {
    let sql = "SELECT max(seen) FROM snapshot_owners WHERE owner = ? AND NOT is_restore";
    Ok(db.value::<Option<i64>>(sql, [owner])?.flatten().map(sql::time))
}

/// Adds a snapshot, or replaces its row. `blobs` are all the stored files that the snapshot needs.
pub fn insert(db: &Connection, row: &Row, blobs: impl IntoIterator<Item = Content>) -> Result<()> {
    let values = (
        row.id,
        text(&row.project),
        row.root.as_deref().map(text),
        row.seen.as_millisecond(),
        row.details.has_changes(),
        serde_json::to_string(&row.details)?,
    );
    db.run("REPLACE INTO snapshots VALUES (?, ?, ?, ?, ?, ?)", values)?;
    let sql = "INSERT OR IGNORE INTO snapshot_blobs VALUES (?, ?, ?)";
    blobs.into_iter().try_for_each(|blob| db.run(sql, (row.id, blob.hash.0.as_bytes(), blob.size)))
}

/// Records that the worktree was in this snapshot's state at `seen`, for `owner`.
pub fn link(
    db: &Connection,
    snapshot: SnapshotId,
    owner: Owner,
    seen: Timestamp,
    bond: Bond,
) -> Result<()> {
    let (is_work, seen) = (matches!(owner, Owner::Work(_)), seen.as_millisecond());
    // Passing through an earlier state of the work in a restore does not make that state the latest.
    let verb = if bond == Bond::Restore { "INSERT OR IGNORE" } else { "REPLACE" };
    let sql = format!(
        "{verb} INTO snapshot_owners
         SELECT ?1, ?2, ?3, ?4, max(?5, coalesce(max(bond), 0)) FROM snapshot_owners WHERE owner = ?1 AND snapshot = ?2"
    );
    db.run(&sql, (owner.id(), snapshot, is_work, seen, bond as u8))?;
    db.run("UPDATE snapshots SET seen = max(seen, ?) WHERE id = ?", (seen, snapshot))?;
    super::retention::keep_latest(db, owner.id())
}

/// A worktree's last snapshot, and whether a discarding command was about to run then.
pub fn latest_in(db: &Connection, root: &Path) -> Result<Option<(Row, bool)>> {
    let sql = "SELECT latest, at_risk FROM snapshot_worktrees WHERE root = ? AND latest NOTNULL";
    let Some((id, at_risk)) = db.row(sql, [text(root)])? else { return Ok(None) };
    Ok(load(db, id)?.map(|row| (row, at_risk)))
}

/// When and why the last attempt at a snapshot of this worktree failed, unless it succeeded.
pub fn failure_since(db: &Connection, root: &Path) -> Result<Option<(Timestamp, String)>> {
    let sql = "SELECT failed, failure FROM snapshot_worktrees WHERE root = ? AND failure NOTNULL";
    Ok(db.row(sql, [text(root)])?.map(|(failed, cause)| (sql::time(failed), cause)))
}

/// Deletes these snapshots' rows. Their files' contents are deleted later, with other unused blobs.
pub(super) fn delete(db: &Connection, ids: &[Id]) -> Result<()> {
    let tables = [
        ("snapshots", "id"),
        ("snapshot_owners", "snapshot"),
        ("snapshot_blobs", "snapshot"),
        ("snapshot_losses", "snapshot"),
        ("snapshot_worktrees", "latest"),
    ];
    tables.iter().cartesian_product(ids).try_for_each(|((table, column), id)| {
        db.run(&format!("DELETE FROM {table} WHERE {column} = ?"), [id])
    })
}

pub(super) fn blobs(db: &Connection) -> Result<Vec<Hash>> {
    let hashes = db.column::<[u8; 32]>("SELECT DISTINCT hash FROM snapshot_blobs", [])?;
    Ok(hashes.into_iter().map(Hash::from).collect())
}

pub(super) fn redate(db: &Connection, shift: &Shift) -> Result<()> {
    for table in ["snapshots", "snapshot_owners"] {
        let sql = format!("SELECT rowid, seen FROM {table} WHERE seen BETWEEN ? AND ?");
        for (row, seen) in
            db.rows::<(i64, i64)>(&sql, (shift.readings.start(), shift.readings.end()))?
        {
            db.run(
                &format!("UPDATE {table} SET seen = ? WHERE rowid = ?"),
                (shift.apply(seen), row),
            )?;
        }
    }
    Ok(())
}

pub(super) fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
