//! Handoffs: a session passed to another agent in a sealed envelope.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::Access::Agent;
use crate::Capability::Handoffs;

operations! {
    /// Hand a session and its work to another agent. Pass on only the returned handoff_id.
    create_handoff(CreateHandoff) -> Handoff, Agent(Handoffs), writes(), in_workspace();
    /// Take over a handoff, by its id or its inline envelope. It can be accepted once, and overwrites nothing.
    accept_handoff(AcceptHandoff) -> HandoffAccepted, Agent(Handoffs), writes(), in_workspace();
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct CreateHandoff {
    pub session_id: String,
    /// Default: any agent.
    pub target_agent: Option<String>,
    pub message: Option<String>,
    pub task_record: Option<TaskRecord>,
    #[serde(default)]
    pub include_facts: bool,
    /// Return the whole envelope, for another machine.
    #[serde(default)]
    pub inline: bool,
    /// Default 7 days.
    pub ttl_seconds: Option<u64>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskRecord {
    pub requester: Option<String>,
    pub desired_outcome: Option<String>,
    pub sources: Option<Vec<String>>,
    pub acceptance_criteria: Option<Vec<String>>,
    pub boundaries: Option<Vec<String>>,
    pub blocker_rule: Option<String>,
}

/// An envelope. The fields from `payload_b64` on are present only when it was asked for inline.
#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Handoff {
    pub handoff_id: String,
    pub version: u32,
    pub key_id: String,
    pub target_agent: Option<String>,
    pub expires_at: Timestamp,
    pub payload_b64: Option<String>,
    /// BLAKE3 of the fields above.
    pub content_hash: Option<String>,
    pub hmac_b64: Option<String>,
    /// The public key of the device that made it.
    pub signer: Option<String>,
    pub signature_alg: Option<String>,
    pub signature_b64: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct AcceptHandoff {
    pub handoff_id: Option<String>,
    /// The envelope's JSON.
    pub package: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct HandoffAccepted {
    pub handoff_id: String,
    pub verified: bool,
    pub source_agent: String,
    /// Your session that now holds the state. It differs from the sender's if you had one of that name.
    pub session_id: String,
    pub session_loaded: bool,
    pub facts_loaded: usize,
    pub work_ids: Vec<String>,
    pub message: Option<String>,
    pub task_record: Option<TaskRecord>,
    /// The state, when it is small enough to show.
    pub state: Option<Value>,
    pub next_step: String,
}
