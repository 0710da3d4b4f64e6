//! Backups. Restoring replaces the daemon's store, so it is a command and no operation.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Access::Person;

operations! {
    /// Write every entry and artefact, and no key, to one file.
    backup(MakeBackup) -> BackedUp, Person, writes();
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct MakeBackup {
    /// Absolute. An earlier backup there is replaced only if the new one holds all that it does.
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
    /// Where the backup that was at that path is now, if it holds something that this one lacks.
    pub kept: Option<PathBuf>,
    /// The artefacts that were left out, because their bytes do not match their hash.
    #[serde(default)]
    pub damaged_artefacts: Vec<String>,
}

/// The entries of the present store that a backup lacks.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct NewerEntries {
    /// How many there are of each kind, such as `fact` and `checkpoint`.
    pub kinds: BTreeMap<String, u64>,
    pub latest: Option<Timestamp>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Restored {
    pub backup: Backup,
    /// Where the store that was replaced is now.
    pub set_aside: Option<PathBuf>,
    /// What only that store has. Absent if it could not be read.
    pub newer: Option<NewerEntries>,
    /// The artefacts on record of which the backup has no sound copy.
    pub missing_artefacts: Vec<String>,
    /// The erasures and withdrawals of a permission since the backup.
    pub applied_again: usize,
    pub warning: Option<String>,
}
