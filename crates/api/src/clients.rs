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
    clients_connect(ConnectClients) -> ClientChanges, Person, writes(), commands(&["setup"]);
    /// Take Baton's server and hooks out of coding agents' configuration.
    clients_disconnect(DisconnectClients) -> ClientChanges, Person, writes(), commands(&["setup"]);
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
    /// Whether Baton's MCP server is registered in the client's configuration.
    pub connected: bool,
    /// Whether all of Baton's hooks are registered too.
    pub has_hooks: bool,
    pub supports_hooks: bool,
    /// True if the client is connected, but the person has not yet agreed to Baton reading its session files.
    pub awaits_consent: bool,
    /// The program and arguments with which the client starts Baton's MCP server. Empty if it is not connected.
    pub command: Vec<String>,
    /// Why the client's configuration cannot be read, or will not work.
    pub fault: Option<Error>,
    /// Those of `next_steps` without which some or all of Baton's hooks do not work.
    #[serde(default)]
    pub hook_obstacles: Vec<String>,
    /// What the person must still do by hand for this client to work with Baton.
    pub next_steps: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ConnectClients {
    /// The clients to connect. Default: all that are installed.
    #[serde(default)]
    pub clients: Vec<ClientId>,
    /// Report what would change, without changing it.
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct DisconnectClients {
    /// The clients to disconnect. Default: all that are installed.
    #[serde(default)]
    pub clients: Vec<ClientId>,
    /// Report what would change, without changing it.
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ClientChanges {
    pub clients: Vec<ClientChange>,
    /// Text that explains what connected agents can see of each other's work. Show it to the person before connecting.
    pub sharing_policy: String,
    /// Text that explains what Baton keeps from the clients' session files. Show it to the person before connecting.
    pub reading_policy: String,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ClientChange {
    pub id: ClientId,
    pub name: String,
    pub outcome: ClientOutcome,
    /// The configuration files that changed or, in a dry run, would change.
    pub files: Vec<ConfigChange>,
    /// The folder whose session files Baton reads once the client is connected.
    pub session_folder: Option<PathBuf>,
    /// Why this client could not be connected or disconnected.
    pub fault: Option<Error>,
    /// What the person must still do by hand for this client to work with Baton.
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
    /// The path of a copy of the file from just before the change.
    pub backup: Option<PathBuf>,
}
