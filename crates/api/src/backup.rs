//! Backups. Restoring replaces the daemon's database, so it is done by the `baton restore` command and is not an
//! operation.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Access::Person;

operations! {
    /// Write every log entry and artefact to one backup file. Keys are not included.
    backup(MakeBackup) -> BackedUp, Person, writes(), commands(&["backup"]);
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct MakeBackup {
    /// The absolute path to write to. An earlier backup there is replaced only if the new backup contains everything in
    /// it.
    pub path: PathBuf,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Backup {
    pub made_at: Timestamp,
    pub entries: u64,
    pub artefacts: u64,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct BackedUp {
    #[serde(flatten)]
    pub holds: Backup,
    /// The new path of the earlier backup, if it was kept because it holds something that this backup lacks.
    pub kept: Option<PathBuf>,
    /// The artefacts that were left out, because their bytes do not match their hash.
    #[serde(default)]
    pub damaged_artefacts: Vec<String>,
}

/// A summary of the log entries that the current store has and a backup lacks.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct NewerEntries {
    /// The number of entries of each kind, such as `fact` and `checkpoint`.
    pub kinds: BTreeMap<String, u64>,
    pub latest: Option<Timestamp>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Restored {
    pub backup: Backup,
    /// The path to which the replaced store was moved.
    pub set_aside: Option<PathBuf>,
    /// The entries that the replaced store has and the backup lacks. Absent if that store could not be read.
    pub newer: Option<NewerEntries>,
    /// The ids of artefacts that the log lists, but for which the backup has no intact copy.
    pub missing_artefacts: Vec<String>,
    /// The number of erasures and revoked permissions since the backup that were applied again to the restored store.
    pub applied_again: usize,
    pub warning: Option<String>,
}
