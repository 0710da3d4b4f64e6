//! Snapshots of a worktree's uncommitted changes. No operation gives an agent their bytes: `baton work restore` reads
//! those from the data folder, and writes the worktree itself.

use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Access::{Local, Person};

operations! {
    /// Find the snapshot that `baton work restore` would put back, and the others of the same work.
    find_snapshot(FindSnapshot) -> FoundSnapshot, Local, in_workspace(), registers_late();
    /// Take a snapshot of this worktree just before or after a restore, so that the restore can be undone.
    snapshot_for_restore(SnapshotForRestore) -> SnapshotTaken, Local, writes(), in_workspace();
    /// Take a snapshot of the worktrees in which a command is about to discard uncommitted changes.
    snapshot_before_discard(SnapshotBeforeDiscard) -> DiscardPrepared, Local, writes(), in_workspace(), registers_late();
    /// List the files that a snapshot holds, and those that it left out.
    snapshot_inspect(InspectSnapshot) -> SnapshotInspected, Person;
    /// Compare one file of a snapshot with the commit that the changes were made on.
    snapshot_diff(DiffSnapshot) -> FileDiff, Person;
    /// Choose whether this device syncs a project's traces, snapshots and unpushed commits.
    sync_carry(SetCarry) -> Carrying, Person, writes(), in_workspace(), commands(&["sync carry"]);
}

/// `[snapshots]` in `config.toml`.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SnapshotPolicy {
    /// Whether snapshots of uncommitted changes are taken. A change needs no restart.
    pub enabled: bool,
}

impl Default for SnapshotPolicy {
    fn default() -> Self {
        Self { enabled: true }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FindSnapshot {
    /// A work item's, a conversation's or a snapshot's id. Default: the latest snapshot here.
    pub id: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FoundSnapshot {
    pub chosen: SnapshotSummary,
    /// The list of the chosen snapshot's changes.
    pub manifest: StoredBytes,
    /// A git bundle of the commits that it builds on and that no remote had.
    pub bundle: Option<StoredBytes>,
    /// If it was taken before a restore, the manifest of what that restore left.
    pub replaces: Option<StoredBytes>,
    /// If it came from another device, the manifest of the earlier snapshot that it was developed from.
    pub ancestor: Option<StoredBytes>,
    /// The other snapshots that hold changes, newest first.
    pub others: Vec<SnapshotSummary>,
    /// What the person should know before restoring, such as that a later snapshot failed.
    pub notices: Vec<String>,
}

/// A file in the data folder's `blobs`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct StoredBytes {
    pub hash: String,
    pub size: u64,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SnapshotSummary {
    pub snapshot_id: String,
    pub taken_at: Timestamp,
    pub occasion: Occasion,
    pub branch: Option<String>,
    /// The device on which it was taken, unless that is this one.
    pub device: Option<String>,
    pub files: usize,
    /// How many of those files' changes then vanished without being committed.
    pub lost_files: usize,
    pub unpushed_commits: usize,
}

/// What made Baton take a snapshot.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Occasion {
    Checkpoint,
    ConversationStart,
    TurnEnd,
    CutOff,
    BeforeDiscard,
    BeforeRestore,
    AfterRestore,
    #[serde(other)]
    Transfer,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct SnapshotForRestore {
    /// The snapshot that is being restored.
    pub snapshot_id: String,
    /// After the restore: the snapshot that was taken before it.
    pub before_id: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SnapshotTaken {
    /// Absent if snapshots are turned off.
    pub snapshot_id: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct SnapshotBeforeDiscard {
    /// What the command would delete, or the folders in which it would run.
    pub paths: Vec<PathBuf>,
    /// The client's own id for the conversation that proposes the command.
    pub conversation: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct DiscardPrepared {
    /// The changed files at those paths that no snapshot could hold, each with the reason.
    pub not_kept: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct InspectSnapshot {
    pub snapshot_id: String,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SnapshotInspected {
    pub snapshot: SnapshotSummary,
    /// The line for a terminal that runs `baton work restore` in the snapshot's worktree. Absent if its project is not
    /// on this machine, or has a path that a terminal cannot take.
    pub restore_line: Option<String>,
    /// The commit that the changes were made on.
    pub commit: Option<String>,
    pub files: Vec<ChangedFile>,
    /// The changed paths that the snapshot does not hold, each with the reason.
    pub not_kept: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ChangedFile {
    pub path: String,
    /// `added`, `modified` or `deleted`.
    pub change: String,
    /// Whether the change vanished afterwards without being committed.
    pub is_lost: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct DiffSnapshot {
    pub snapshot_id: String,
    /// The file's place in the snapshot's `files`, from 0. A path would not do, since it need not be Unicode.
    pub file: usize,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FileDiff {
    /// The hunks of a unified diff. Differences in line endings are ignored.
    pub hunks: String,
    /// How many more lines the diff has.
    pub left_out: usize,
    /// Why the hunks are not simply the file's change, for example because it is binary.
    pub notice: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct SetCarry {
    pub on: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Carrying {
    pub project: String,
    pub on: bool,
    /// Whether the project is kept local, in which case nothing of it is carried.
    pub kept_local: bool,
}
