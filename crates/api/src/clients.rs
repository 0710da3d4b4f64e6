//! Clients: the coding agents on this machine, and Baton's entries in their configuration.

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

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ClientId {
    Claude,
    Codex,
    Gemini,
    Opencode,
    Cursor,
    Vscode,
    ClaudeDesktop,
}

impl ClientId {
    pub const ALL: [Self; 7] = [
        Self::Claude,
        Self::Codex,
        Self::Gemini,
        Self::Opencode,
        Self::Cursor,
        Self::Vscode,
        Self::ClaudeDesktop,
    ];
}

impl fmt::Display for ClientId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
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
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ClientChange {
    pub id: ClientId,
    pub name: String,
    pub outcome: ClientOutcome,
    /// The files that changed, or would.
    pub files: Vec<ConfigChange>,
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
