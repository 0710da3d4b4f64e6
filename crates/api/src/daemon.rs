//! The daemon itself, and the upkeep of its store.

use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Access::{Local, Person};

operations! {
    /// Describe the running daemon.
    status(GetStatus) -> DaemonStatus, Local;
    /// Stop the daemon. The next call that needs one starts another.
    stop(Stop) -> Stopping, Local;
    /// Answer as soon as the store differs from a revision, or after the timeout.
    wait_for_change(WaitForChange) -> Revision, Person;
    /// Make a one-time link that opens the screens in a browser, with the person's rights.
    browser_link(MakeBrowserLink) -> BrowserLink, Person;
    /// Check every entry's signature, chain and body.
    verify(Verify) -> Verification, Local;
    /// Make all views again from the log.
    rebuild(Rebuild) -> Rebuilt, Local, writes();
    /// Read every secret back, and say how many there are.
    secrets_check(CheckSecrets) -> SecretsChecked, Local;
    /// Move Baton's secrets between the OS keychain and an owner-only file.
    secrets_move(MoveSecrets) -> SecretsMoved, Person, writes();
}

/// How the warnings about one part of the daemon begin, which is how `baton doctor` tells whose they are.
pub const MODEL_WARNING: &str = "Search goes by words only";
pub const CLOCK_WARNING: &str = "The clock shows";
pub const WATCHER_WARNING: &str = "Watching is partial";
pub const CONSENT_WARNING: &str = "Session files are not read yet";
pub const FORMAT_WARNING: &str = "Nothing could be read from the latest session files";
pub const STORE_WARNING: &str = "Baton cannot go on";

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetStatus {}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct DaemonStatus {
    pub pid: u32,
    pub version: String,
    pub started_at: Timestamp,
    pub home: PathBuf,
    /// The base of MCP over HTTP and of REST. Null when no port could be had.
    pub url: Option<String>,
    pub secret_store: SecretStore,
    pub entries: u64,
    /// The embedding model's folder. Null when search goes by words only.
    pub model: Option<PathBuf>,
    /// Texts that are not yet found by their meaning. 0 without a model.
    pub pending_vectors: u64,
    /// The agents that have a connection open.
    pub connected_agents: Vec<String>,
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
    /// Left out, the answer comes at once.
    pub revision: Option<u64>,
    /// Default 25, at most 300.
    pub timeout_seconds: Option<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Revision {
    pub revision: u64,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct MakeBrowserLink {}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct BrowserLink {
    pub url: String,
    pub expires_at: Timestamp,
    /// False when the daemon was built without them.
    pub has_screens: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Verify {}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Verification {
    pub ok: bool,
    pub entries: u64,
    /// Entries whose body an imported export withheld.
    pub withheld: u64,
    /// The fingerprint of each signer.
    pub signers: Vec<String>,
    /// The first bad entry, and what is wrong with it.
    pub fault: Option<String>,
    /// The artefacts whose bytes do not match their hash.
    #[serde(default)]
    pub damaged_artefacts: Vec<String>,
    /// The artefacts on record whose bytes are not on this machine, which is no fault. Only the person is told.
    #[serde(default)]
    pub absent_artefacts: Vec<String>,
    /// Keys that work here, and that no device of this store's pairing issued.
    #[serde(default)]
    pub foreign_keys: Vec<ForeignKey>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ForeignKey {
    pub key_id: String,
    pub agent: String,
    /// The fingerprint of the store that issued it.
    pub signer: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Rebuild {}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Rebuilt {
    pub entries: u64,
    /// A hash of all views, equal wherever the entries are.
    pub digest: String,
    /// Whether the views differed from what the log gives.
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
