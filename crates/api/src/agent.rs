//! Operations that manage agents: their names, their grants (what each may do, and where) and their bearer keys.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Access::{AnyAgent, Local, Person};
use crate::Capability;

operations! {
    /// Register an agent, allow it to work in this workspace, and create its bearer key, which is shown only once.
    agent_add(AddAgent) -> NewKey, Person, writes(), in_workspace(), commands(&["agent add"]);
    /// List what you may and may not call here, and why.
    autonomy_contract(AutonomyContract) -> Contract, AnyAgent, in_workspace();
    /// Change what an agent may do and where. The change applies from its next call.
    agent_grant(ChangeGrant) -> Agent, Person, writes(), commands(&["agent grant"]);
    /// List agents with their grants and keys.
    agent_list(ListAgents) -> AgentList, Local;
    /// Revoke an agent's access, on every connection and with all its keys.
    agent_revoke(RevokeAgent) -> Agent, Person, writes(), commands(&["agent revoke"]);
    /// Create another bearer key for an agent, for example to replace an old one.
    agent_key_add(AddKey) -> NewKey, Person, writes(), commands(&["agent key add"]);
    /// Revoke one bearer key. The agent's other keys keep working.
    agent_key_revoke(RevokeKey) -> Agent, Person, writes(), commands(&["agent key revoke"]);
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct AddAgent {
    pub name: String,
    /// The capabilities to grant. Default: all of them.
    pub capabilities: Option<Vec<Capability>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListAgents {}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RevokeAgent {
    pub name: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct AddKey {
    pub name: String,
    pub label: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RevokeKey {
    pub key_id: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct NewKey {
    pub name: String,
    pub key_id: String,
    pub key: String,
    pub workspaces: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct AgentList {
    pub agents: Vec<Agent>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Agent {
    pub name: String,
    pub revoked: bool,
    pub capabilities: Vec<Capability>,
    pub workspaces: Vec<String>,
    /// Whether the agent, when connected over stdio, may also work in whichever project it is started in.
    pub roams: bool,
    pub keys: Vec<Key>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Key {
    pub key_id: String,
    pub label: Option<String>,
    pub created_at: Timestamp,
    pub revoked_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ChangeGrant {
    pub name: String,
    #[serde(default)]
    pub allow: Vec<Capability>,
    #[serde(default)]
    pub deny: Vec<Capability>,
    /// Workspaces to allow the agent to work in, as absolute paths or ids.
    #[serde(default)]
    pub add_workspaces: Vec<String>,
    #[serde(default)]
    pub remove_workspaces: Vec<String>,
    /// Whether the agent, when connected over stdio, may work in any project.
    pub roam: Option<bool>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct AutonomyContract {
    pub token_budget: Option<usize>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Contract {
    pub agent: String,
    pub key_id: Option<String>,
    /// A row for each operation, saying whether the caller may use it.
    pub capabilities: Vec<ContractRow>,
    pub summary: ContractSummary,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ContractRow {
    pub name: String,
    pub allowed: bool,
    pub why_denied: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ContractSummary {
    pub total_tools: usize,
    pub returned: usize,
    pub allowed: usize,
    pub denied: usize,
    pub truncated_by_token_budget: bool,
}
