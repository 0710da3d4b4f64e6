//! Clients: the coding agents on this machine, and Baton's entries in their configuration.

use std::borrow::Cow;
use std::fmt;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Access::Person;
use crate::Error;

operations! {
    /// List the supported coding agents, and whether each is installed and connected.
    clients_list(ListClients) -> ClientList, Person;
    /// Register Baton's server and hooks in coding agents' configuration.
    clients_connect(ConnectClients) -> ClientChanges, Person, writes();
    /// Take Baton's server and hooks out of coding agents' configuration.
    clients_disconnect(DisconnectClients) -> ClientChanges, Person, writes();
}

/// A client's name on Baton's command line and as an agent, such as `claude`. `clients_list` gives them all.
#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct ClientId(Cow<'static, str>);

impl ClientId {
    pub const fn new(id: &'static str) -> Self {
        Self(Cow::Borrowed(id))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for ClientId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListClients {}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ClientList {
    pub clients: Vec<ClientState>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ClientState {
    pub id: ClientId,
    pub name: String,
    pub installed: bool,
    /// Whether its configuration has Baton's server.
    pub connected: bool,
    /// Whether it has all of Baton's hooks too.
    pub has_hooks: bool,
    pub supports_hooks: bool,
    /// Whether it is connected, but the person has yet to agree to its session files being read.
    pub awaits_consent: bool,
    /// The program and arguments that it starts Baton's server with. Empty unless it is connected.
    pub command: Vec<String>,
    /// Why its configuration cannot be read, or will not work.
    pub fault: Option<Error>,
    /// What the person must still do.
    pub next_steps: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ConnectClients {
    /// Left out, all that are installed.
    #[serde(default)]
    pub clients: Vec<ClientId>,
    /// Only say what would change.
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct DisconnectClients {
    /// Left out, all that are installed.
    #[serde(default)]
    pub clients: Vec<ClientId>,
    /// Only say what would change.
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ClientChanges {
    pub clients: Vec<ClientChange>,
    /// What connected agents see of each other's work. Show it before connecting.
    pub sharing_policy: String,
    /// What is kept of the clients' session files, and what never is. Show it before connecting.
    pub reading_policy: String,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ClientChange {
    pub id: ClientId,
    pub name: String,
    pub outcome: ClientOutcome,
    /// The files that changed, or would.
    pub files: Vec<ConfigChange>,
    /// The folder whose session files Baton reads once the client is connected.
    pub session_folder: Option<PathBuf>,
    /// Why it failed.
    pub fault: Option<Error>,
    /// What the person must still do.
    pub next_steps: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ClientOutcome {
    Changed,
    WouldChange,
    Unchanged,
    Failed,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ConfigChange {
    pub path: PathBuf,
    /// A unified diff, with secrets masked.
    pub diff: String,
    /// A copy of the file from just before the change.
    pub backup: Option<PathBuf>,
}
