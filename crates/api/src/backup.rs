//! Backups. Restoring replaces the daemon's store, so it is a command and no operation.

use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Access::Person;

operations! {
    /// Write every entry and artefact, and no key, to one file.
    backup(MakeBackup) -> Backup, Person, writes();
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct MakeBackup {
    /// Absolute. A file that is there is replaced once the new one is whole.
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
pub struct Restored {
    pub backup: Backup,
    /// Where the store that was replaced is now.
    pub set_aside: Option<PathBuf>,
    /// The erasures and revocations since the backup.
    pub applied_again: usize,
    pub warning: Option<String>,
}
