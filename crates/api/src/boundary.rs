//! Context boundaries: the only way that one agent's work reaches another.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Access::Person;

operations! {
    /// Turn the default sharing policy on or off for an agent or a workspace. With neither, show where it is off.
    sharing_set(SetSharing) -> Sharing, Person, writes(), in_workspace();
    /// List who received what, and under which policy, newest first.
    audit(Audit) -> AuditTrail, Person;
}

/// The log stores boundaries as they are here, so fields are only ever added.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Boundary {
    /// The person whose work this is.
    pub subject: String,
    pub source: String,
    pub target: String,
    pub scope: Scope,
    pub purpose: String,
    pub permissions: Vec<Permission>,
    pub policy_refs: Vec<String>,
    pub expiry: Timestamp,
    pub mode: Mode,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Scope {
    /// All of the source's work in this workspace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workspace_id: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub work_ids: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Permission {
    Read,
    Write,
    Propose,
    Execute,
    Share,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Mode {
    ContextShare,
    StateRelay,
    AgentHandoff,
    ActionDelegation,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct SetSharing {
    /// Left out, nothing changes.
    pub enabled: Option<bool>,
    /// Left out, the switch is the workspace's.
    pub agent: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Sharing {
    pub off_for_agents: Vec<String>,
    pub off_in_workspaces: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Audit {
    /// Only what this agent received.
    pub agent: Option<String>,
    pub limit: Option<usize>,
    pub cursor: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct AuditTrail {
    pub events: Vec<AuditEvent>,
    pub left_out: usize,
    pub next_cursor: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct AuditEvent {
    pub at: Timestamp,
    pub agent: String,
    pub operation: String,
    /// The ids of what crossed, or `--as-person`.
    pub what: String,
    pub boundary_id: Option<String>,
    pub boundary: Option<Boundary>,
}
