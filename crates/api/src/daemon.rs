//! Operations on the daemon itself, and for maintaining its store.

use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Access::{Local, Person};
use crate::Error;

operations! {
    /// Describe the running daemon.
    status(GetStatus) -> DaemonStatus, Local;
    /// Report what is wrong with the daemon and its store, in a time that does not grow with the store.
    health(CheckHealth) -> Health, Local;
    /// Stop the daemon. The next call that needs one starts another.
    stop(Stop) -> Stopping, Local;
    /// Wait until the store's revision number differs from the one given, or until the timeout.
    wait_for_change(WaitForChange) -> Revision, Person;
    /// Create a one-time link that opens Baton's window in a browser, with the person's rights.
    browser_link(MakeBrowserLink) -> BrowserLink, Person, commands(&["ui"]);
    /// Check every entry's signature, chain and body.
    verify(Verify) -> Verification, Local;
    /// Rebuild all derived tables and indexes from the log.
    rebuild(Rebuild) -> Rebuilt, Local, writes();
    /// Check that every secret can be read, and report how many there are.
    secrets_check(CheckSecrets) -> SecretsChecked, Local;
    /// Move Baton's secrets between the OS keychain and an owner-only file.
    secrets_move(MoveSecrets) -> SecretsMoved, Person, writes(), commands(&["secrets"]);
}

/// The opening words of the daemon's warnings on each topic. `baton doctor` uses them to match a warning to one of its
/// checks.
pub const MODEL_WARNING: &str = "Search goes by words only";
pub const CLOCK_WARNING: &str = "The clock shows";
pub const WATCHER_WARNING: &str = "Watching is partial";
pub const CONSENT_WARNING: &str = "Session files are not read yet";
pub const STORE_WARNING: &str = "Baton cannot go on";

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetStatus {}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct DaemonStatus {
    pub pid: u32,
    pub version: String,
    pub started_at: Timestamp,
    pub home: PathBuf,
    /// The base URL for MCP over HTTP and for REST. Null if the daemon could not listen on a port.
    pub url: Option<String>,
    pub secret_store: SecretStore,
    pub entries: u64,
    /// The embedding model's folder. Null if there is no model, so that search matches words only.
    pub model: Option<PathBuf>,
    /// The number of texts that have no embedding yet, and so cannot yet be found by meaning. 0 without a model.
    pub pending_vectors: u64,
    /// The bytes that snapshots of uncommitted changes take.
    #[serde(default)]
    pub snapshot_bytes: u64,
    /// The size at which the oldest snapshots are deleted.
    #[serde(default)]
    pub snapshot_limit_bytes: u64,
    /// The agents that have a connection open.
    pub connected_agents: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct CheckHealth {}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Health {
    pub pid: u32,
    pub version: String,
    pub home: PathBuf,
    pub entries: u64,
    /// The embedding model's folder, if there is a model.
    pub model: Option<PathBuf>,
    /// What is wrong with the store's files. Only `verify` looks at what they hold.
    pub store_fault: Option<Error>,
    /// Bearer keys that this store accepts, although neither it nor a paired device issued them.
    pub foreign_keys: Vec<ForeignKey>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SecretStore {
    Keychain,
    File,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Stop {}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Stopping {
    pub pid: u32,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct WaitForChange {
    /// The revision number that the caller last saw. If absent, the current number is returned at once.
    pub revision: Option<u64>,
    /// Also wait for a conversation to change. Give the number that the caller last saw, or 0 at first.
    pub conversation_revision: Option<u64>,
    /// How long to wait. Default 25, at most 300.
    pub timeout_seconds: Option<u64>,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Revision {
    pub revision: u64,
    /// Counts the changes to conversations, which do not move `revision`. Absent unless the caller gave one.
    pub conversation_revision: Option<u64>,
    /// The conversations that changed after the `conversation_revision` given. Absent if that is no longer known.
    pub conversation_ids: Option<Vec<String>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct MakeBrowserLink {}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct BrowserLink {
    pub url: String,
    pub expires_at: Timestamp,
    /// False if the daemon was built without the web interface's files.
    pub has_screens: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Verify {}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Verification {
    pub ok: bool,
    pub entries: u64,
    /// The number of entries that were imported without their bodies.
    pub withheld: u64,
    /// The fingerprint of each key that signed entries.
    pub signers: Vec<String>,
    /// The first bad entry, and what is wrong with it.
    pub fault: Option<String>,
    /// The artefacts whose bytes do not match their hash.
    #[serde(default)]
    pub damaged_artefacts: Vec<String>,
    /// The ids of artefacts that the log lists but whose bytes are not on this machine. This is not an error. It is
    /// reported only to the person, not to agents.
    #[serde(default)]
    pub absent_artefacts: Vec<String>,
    /// Bearer keys that this store accepts, although neither it nor a paired device issued them.
    #[serde(default)]
    pub foreign_keys: Vec<ForeignKey>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ForeignKey {
    pub key_id: String,
    pub agent: String,
    /// The fingerprint of the store that issued the key.
    pub signer: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Rebuild {}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Rebuilt {
    pub entries: u64,
    /// A hash of all derived tables. Two stores with the same log entries have the same hash.
    pub digest: String,
    /// Whether the rebuild changed the derived tables, which means that they had disagreed with the log.
    pub changed: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct CheckSecrets {}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SecretsChecked {
    pub secret_store: SecretStore,
    pub readable: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct MoveSecrets {
    pub to: SecretStore,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SecretsMoved {
    pub secret_store: SecretStore,
    pub moved: usize,
}
