//! Erasure: the only way that stored text is destroyed.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Access::{Local, Person};

operations! {
    /// Destroy a record's text, and its copies, for good. The log still verifies.
    erase(Erase) -> Erased, Person, writes(), commands(&["erase"]);
    /// Erase expired records whose grace period is over, and delete old local data. The daemon does this hourly.
    tidy(Tidy) -> Tidied, Local, writes();
    /// Record that a handoff or an artefact was saved to a file, so that erasing it later can report that copy.
    note_saved_file(NoteSavedFile) -> SavedFileNoted, Local, writes(), idempotent();
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Erase {
    /// Any record's id, or a session's name.
    pub id: String,
    /// The agent that owns the session or artefact, if several agents have one of that name.
    pub agent: Option<String>,
    /// For a fact or a checkpoint, also erase all of its other versions.
    #[serde(default)]
    pub all_versions: bool,
    /// Report what would be erased, without erasing it.
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Erased {
    pub dry_run: bool,
    /// The number of log entries whose text is erased, including copies.
    pub entries: usize,
    pub copies: usize,
    /// The number of conversations whose traces are erased. The clients' own session files are not deleted, but Baton
    /// does not read them again.
    pub conversations: usize,
    /// How many snapshots of uncommitted changes are deleted.
    #[serde(default)]
    pub snapshots: usize,
    /// The number of other versions of the record, which keep their text.
    pub versions_kept: usize,
    /// The ids of other facts that hold an erased fact's value or say nearly the same, up to 20. They are not erased.
    #[serde(default)]
    pub similar_facts: Vec<String>,
    pub not_reached: NotReached,
}

/// The places that the erasure could not reach, where copies of the text may remain.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct NotReached {
    /// The other devices that are not known to have this erasure, each by its name or else its fingerprint.
    pub devices: Vec<String>,
    /// Sync remotes. They keep an encrypted copy until every device that uploaded the text has synced again.
    #[serde(default)]
    pub remotes: Vec<String>,
    /// Exports, backups, saved envelopes and artefacts, and stores that were set aside or rescued.
    pub files: Vec<PathBuf>,
    /// Handoffs whose full contents were returned to an agent, which may have passed them on.
    pub handoffs: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct NoteSavedFile {
    /// The full id of the handoff or artefact, not an abbreviation.
    pub id: String,
    /// The file's absolute path.
    pub path: PathBuf,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SavedFileNoted {}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Tidy {
    /// Judge expiry by a clock reading that is at least a day old, in case the clock has just jumped forward. The
    /// daemon sets this.
    pub cautious: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Tidied {
    pub entries_erased: usize,
}
