//! Handoffs: an agent passes its session to another agent in an envelope, a signed package that can be accepted once.

use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Access::{Agent, Local, Person};
use crate::Capability::Handoffs;
use crate::Method::Post;
use crate::memory::Fact;
use crate::work::Notes;
use crate::{Json, Route};

operations! {
    /// When asked to hand over, checkpoint and then call this. Pass on only the returned handoff_id.
    /// Example: {"session_id":"login","target_agent":"codex"}
    create_handoff(CreateHandoff) -> Handoff, Agent(Handoffs), writes(), in_workspace(),
        routes(&[Route::new(Post, "/v1/workbench/handoff-v2")]);
    /// When given a handoff's id or envelope, take it over. It is accepted once, and overwrites nothing.
    /// Example: {"handoff_id":"ho_ID"}
    accept_handoff(AcceptHandoff) -> HandoffAccepted, Agent(Handoffs), writes(), idempotent(), in_workspace();
    /// List the handoffs that you sent or may accept.
    list_handoffs(ListHandoffs) -> HandoffList, Agent(Handoffs);
    /// Take back a handoff that you sent.
    revoke_handoff(RevokeHandoff) -> HandoffSummary, Agent(Handoffs), writes(), destructive(), idempotent();
    /// Get the envelope of a handoff that you sent, without the records that it hands over.
    get_handoff(GetHandoff) -> Handoff, Agent(Handoffs), unlisted();
    /// Write a whole envelope to a temporary file in the data folder, for `baton handoff`. Needs the same permission as
    /// get_handoff.
    handoff_save(SaveHandoff) -> Packed, Local, in_workspace();
    /// Accept the envelope in a file, for `baton handoff accept`. Needs the same permission as accept_handoff.
    handoff_accept_file(AcceptHandoffFile) -> HandoffAccepted, Local, writes(), idempotent(), in_workspace();
    /// Switch to a new secret for signing handoffs. Existing envelopes stay valid until they expire.
    keys_rotate(RotateKeys) -> KeysRotated, Person, writes(), commands(&["keys"]);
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
    #[serde(default)]
    pub artefact_ids: Vec<String>,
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

/// A handoff's envelope. The fields from `payload_b64` on are present only if the full envelope was asked for, with
/// `inline`.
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
    /// The BLAKE3 hash of the fields above.
    pub content_hash: Option<String>,
    pub hmac_b64: Option<String>,
    /// The public key of the device that created the envelope.
    pub signer: Option<String>,
    pub signature_alg: Option<String>,
    pub signature_b64: Option<String>,
    /// Tells the sender what was left out of the handoff. It is not part of the envelope.
    pub notice: Option<String>,
    /// The records that travel with the envelope, under a signature of their own.
    pub contents: Option<Vec<Json>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct SaveHandoff {
    pub handoff_id: String,
    /// The name of the temporary folder, in the data folder, to write the envelope into. Without it, the contents are
    /// only listed.
    pub transit: Option<String>,
    /// Add the uncommitted changes and the unpushed commits. Only the person may.
    #[serde(default)]
    pub with_changes: bool,
    /// Leave out the part that is encrypted for paired devices.
    #[serde(default)]
    pub for_import: bool,
}

/// What went into an envelope's file, in words for the person.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Packed {
    pub handoff_id: String,
    pub included: Vec<String>,
    /// What belongs to the handoff and is not in the file, each with the reason.
    pub left_out: Vec<String>,
    pub warnings: Vec<String>,
    /// Whether the file holds a secret that is not masked, or records of a project that is kept local.
    pub needs_consent: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct AcceptHandoffFile {
    /// The absolute path of the envelope's file.
    pub path: PathBuf,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct AcceptHandoff {
    pub handoff_id: Option<String>,
    /// The envelope's JSON.
    pub package: Option<String>,
    pub token_budget: Option<usize>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct HandoffAccepted {
    pub handoff_id: String,
    pub verified: bool,
    pub source_agent: String,
    /// The name of your session that now holds the handed-over state. It differs from the sender's name for it if you
    /// already had a session of that name.
    pub session_id: String,
    pub session_loaded: bool,
    pub facts_loaded: usize,
    pub work_ids: Vec<String>,
    pub artefact_ids: Vec<String>,
    /// The uncommitted changes that came in the envelope's file, for `baton work restore`.
    pub snapshot_id: Option<String>,
    /// The ids of the work, facts and artefacts that the handoff names, and that are not on this machine.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub yet_to_arrive: Vec<String>,
    /// The sender's message. This and the following fields are cut to fit the token budget, and Baton has not checked
    /// what they say.
    pub message: Option<String>,
    /// The work's latest checkpoint, if the work itself is yet to arrive.
    pub checkpoint: Option<Notes>,
    pub task_record: Option<TaskRecord>,
    pub state: Option<Json>,
    pub facts: Vec<Fact>,
    pub left_out: usize,
    pub next_step: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListHandoffs {
    pub status: Option<HandoffStatus>,
    pub limit: Option<usize>,
    pub cursor: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HandoffStatus {
    Waiting,
    Accepted,
    Expired,
    Revoked,
    /// Its work was finished, archived or erased before anyone accepted it.
    Ended,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct HandoffList {
    pub handoffs: Vec<HandoffSummary>,
    pub totals: HandoffTotals,
    pub left_out: usize,
    pub next_cursor: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct HandoffSummary {
    pub handoff_id: String,
    pub status: HandoffStatus,
    pub source_agent: String,
    pub target_agent: Option<String>,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    /// The agents that accepted the handoff. There can be more than one if two devices each accepted it before they
    /// synced.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accepted_by: Vec<String>,
    pub accepted_at: Option<Timestamp>,
}

/// Statistics about handoffs. They are computed from the log on request, and never sent anywhere.
#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct HandoffTotals {
    pub waiting: usize,
    pub accepted: usize,
    pub expired: usize,
    pub revoked: usize,
    #[serde(default)]
    pub ended: usize,
    pub median_seconds_to_accept: Option<i64>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RevokeHandoff {
    pub handoff_id: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetHandoff {
    pub handoff_id: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RotateKeys {}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct KeysRotated {
    pub key_id: String,
}
