//! Erasure: the only way that stored text is destroyed.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Access::{Local, Person};

operations! {
    /// Destroy a record's text, and its copies, for good. The log still verifies.
    erase(Erase) -> Erased, Person, writes();
    /// Erase what has expired and outlived its grace period, and forget old local notes. The daemon does so hourly.
    tidy(Tidy) -> Tidied, Local, writes();
    /// Remember a file that an envelope or an artefact is saved to, so that an erasure names it.
    note_saved_file(NoteSavedFile) -> SavedFileNoted, Local, writes(), idempotent();
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Erase {
    /// Any record's id, or a session's name.
    pub id: String,
    /// Whose session or artefact it is, if several agents have one of that name.
    pub agent: Option<String>,
    /// For a fact or a checkpoint, every other version too.
    #[serde(default)]
    pub all_versions: bool,
    /// Only say what would go.
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Erased {
    pub dry_run: bool,
    /// How many entries lose their bodies, copies included.
    pub entries: usize,
    pub copies: usize,
    /// How many conversations lose their traces. Their clients' own session files stay, and are not read again.
    pub conversations: usize,
    /// Other versions of the same thing, which keep their text.
    pub versions_kept: usize,
    pub not_reached: NotReached,
}

/// Where the text may still be.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct NotReached {
    /// The fingerprints of other writers in the log.
    pub devices: Vec<String>,
    /// Sync remotes, which hold it encrypted until each device that sent it there has synced.
    #[serde(default)]
    pub remotes: Vec<String>,
    /// Exports, backups, saved envelopes and artefacts, and stores that were set aside or rescued.
    pub files: Vec<PathBuf>,
    /// Handoffs whose envelope may have been passed on inline.
    pub handoffs: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct NoteSavedFile {
    /// The handoff's or the artefact's whole id.
    pub id: String,
    /// The file's absolute path.
    pub path: PathBuf,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SavedFileNoted {}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Tidy {
    /// Go by a reading of the clock that is at least a day old, in case it has just jumped. The daemon does.
    pub cautious: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Tidied {
    pub entries_erased: usize,
}
