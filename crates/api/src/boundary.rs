//! Context boundaries: logged, expiring permissions for one agent to read another agent's work. There is no other way
//! to read it.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Access::{Agent, Person};
use crate::Capability::Sharing as Shares;

operations! {
    /// Let another agent read named records for a purpose, for an hour by default.
    share_context(ShareContext) -> ContextShared, Agent(Shares), writes(), in_workspace(), aliases(&[("target", "target_agent")]);
    /// Read what a boundary gives you. With no id, list your boundaries.
    read_context(ReadContext) -> Context, Agent(Shares);
    /// End a boundary.
    revoke_context(RevokeContext) -> ContextRevoked, Agent(Shares), writes(), destructive(), idempotent();
    /// Turn the default sharing policy on or off for an agent or a workspace. With neither, show where it is off.
    sharing_set(SetSharing) -> Sharing, Person, writes(), in_workspace(), commands(&["sharing"]);
    /// List who received what, and under which policy, newest first.
    audit(Audit) -> AuditTrail, Person, commands(&["audit"]);
}

/// One agent's permission to read part of another's work. The log stores this struct as it is, so fields may be added
/// but never changed or removed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Boundary {
    /// The person on whose behalf the shared work was done.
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
    /// Shares all of the source agent's work in this workspace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workspace_id: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub work_ids: Vec<String>,
    /// The names of the source agent's sessions that are shared.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub session_ids: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fact_ids: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub artefact_ids: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval_id: Option<String>,
    /// If not empty, only these fields of a checkpoint or session state are shared. A field marked sensitive is shared
    /// only if it is listed here.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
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
    /// Whether to turn sharing on or off. If absent, nothing changes.
    pub enabled: Option<bool>,
    /// The agent for which to turn sharing on or off. If absent, the change applies to the workspace.
    pub agent: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Sharing {
    pub off_for_agents: Vec<String>,
    pub off_in_workspaces: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Audit {
    /// List only what this agent received.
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
    /// The ids of the records that were shared, or `--as-person` for a use of that flag.
    pub what: String,
    pub boundary_id: Option<String>,
    pub boundary: Option<Boundary>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ShareContext {
    pub target_agent: String,
    /// orient, prepare, decide, relay, delegate or continue; each gives only the fields it needs.
    pub purpose: String,
    pub mode: Option<Mode>,
    #[serde(default)]
    pub work_ids: Vec<String>,
    #[serde(default)]
    pub session_ids: Vec<String>,
    #[serde(default)]
    pub fact_ids: Vec<String>,
    #[serde(default)]
    pub artefact_ids: Vec<String>,
    pub approval_id: Option<String>,
    /// Only these fields.
    #[serde(default)]
    pub fields: Vec<String>,
    #[serde(default)]
    pub permissions: Vec<Permission>,
    pub ttl_seconds: Option<u64>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ContextShared {
    pub boundary_id: String,
    pub boundary: Boundary,
    /// Tells the sharing agent what the target agent will not be shown.
    pub notice: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ReadContext {
    pub boundary_id: Option<String>,
    pub cursor: Option<String>,
    pub token_budget: Option<usize>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Context {
    pub boundaries: Vec<ListedBoundary>,
    /// The shared records as their authors wrote them. Baton has not checked what they say.
    pub items: Vec<SharedItem>,
    /// For a boundary of mode ACTION_DELEGATION, the approved action that the target agent may take once.
    pub approved_action: Option<String>,
    pub left_out: usize,
    /// Pass as `cursor` to get the next page or, in mode STATE_RELAY, later changes.
    pub next_cursor: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ListedBoundary {
    pub boundary_id: String,
    pub boundary: Boundary,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SharedItem {
    pub record_id: String,
    /// The kind of record: `checkpoint`, `session` or `fact`.
    pub kind: String,
    pub version: u64,
    pub agent: String,
    pub at: Timestamp,
    /// The fingerprint of the device that signed the record.
    pub signer: String,
    pub content: crate::Json,
    /// True if `content` was too long, and holds only the start of its JSON as a string. A larger `token_budget` gives
    /// all of it.
    pub clipped: Option<bool>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RevokeContext {
    pub boundary_id: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ContextRevoked {
    pub boundary_id: String,
    pub revoked: bool,
}
