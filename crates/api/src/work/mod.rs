//! Operations on work items (tasks, each with a history of checkpoints), and the brief that tells the next agent about
//! them.

mod compare;
mod notes;
pub mod timeline;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

pub use self::compare::{
    CheckpointDiff, CheckpointList, DiffCheckpoints, FieldChange, ListCheckpoints,
};
pub use self::notes::{Claim, ClaimArgument, Decision, Notes, OneOrMany, Status};
use crate::Access::Agent;
use crate::Capability::Work;
use crate::Method::Get;
use crate::Route;
use crate::schema::TextOrObject;

operations! {
    /// Call first in a project, and whenever asked to continue. Returns a brief of the open work, whichever agent left
    /// it, checked against the repository. Example: {"token_budget":800}
    resume(Resume) -> Brief, Agent(Work), in_workspace(), shows("brief");
    /// Leave the whole picture for whoever continues. Call after each milestone and before you stop.
    /// Example: {"session_id":"login","token_budget":800,"objective":"Add login","pending_work":["Test expiry"]}
    session_checkpoint(SessionCheckpoint) -> CheckpointSaved, Agent(Work), writes(), in_workspace(),
        keeps_unknown_in("metadata"),
        aliases(&[("parent_record_id", "work_id"), ("supersedes_record_id", "supersedes")]);
    /// List work items, newest first, with their status and next step.
    list_work(ListWork) -> WorkList, Agent(Work), in_workspace(), aliases(&[("state", "status")]),
        routes(&[Route::new(Get, "/v1/work")]);
    /// Read in full the checkpoints that a brief shortened. Example: {"work_id":"wk_ID"}
    get_work(GetWork) -> WorkHistory, Agent(Work), routes(&[Route::new(Get, "/v1/work/{work_id}")]);
    /// List checkpoints in full, newest first, of one work item or of all.
    list_checkpoints(ListCheckpoints) -> CheckpointList, Agent(Work), unlisted(), aliases(&[("parent_record_id", "work_id")]),
        routes(&[Route::new(Get, "/v1/checkpoints")]);
    /// Say what changed between two checkpoints, field by field.
    diff_checkpoints(DiffCheckpoints) -> CheckpointDiff, Agent(Work), unlisted();
    /// Read one checkpoint in full.
    get_checkpoint(GetCheckpoint) -> Checkpoint, Agent(Work), unlisted(),
        routes(&[Route::new(Get, "/v1/checkpoints/{checkpoint_id}")]);
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Resume {
    /// Default 1000.
    pub token_budget: Option<usize>,
    pub work_id: Option<String>,
    /// Words that pick a work item.
    pub query: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Brief {
    /// The brief, as Markdown.
    pub brief: String,
    pub work_id: Option<String>,
    pub heads: Vec<String>,
    /// The id of the conversation that the brief describes, if it draws on a session file.
    pub conversation_id: Option<String>,
    /// Whether the workspace's state files have changed since the checkpoint, and give another next step.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_behind_files: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct SessionCheckpoint {
    /// Your name for this task; reuse it.
    pub session_id: String,
    /// The size you mean it to fit.
    pub token_budget: usize,
    /// From the brief, to continue that work.
    pub work_id: Option<String>,
    /// What this replaces. Name both heads to settle a fork.
    pub supersedes: Option<OneOrMany>,
    pub objective: Option<String>,
    pub summary: Option<String>,
    pub status: Option<Status>,
    /// Done; nothing may be pending.
    #[serde(default, rename = "final")]
    pub is_final: bool,
    pub current_milestone: Option<String>,
    pub next_action: Option<String>,
    /// In order; the first is next.
    #[serde(default)]
    pub pending_work: Vec<String>,
    /// Evidence (commit:SHA, file:PATH, a Baton id) is checked.
    #[serde(default)]
    pub completed_work: Vec<ClaimArgument>,
    /// Text, or {decision, rationale, decided_by}.
    #[serde(default)]
    #[schemars(with = "Vec<TextOrObject>")]
    pub decisions: Vec<Value>,
    #[serde(default)]
    #[schemars(with = "Vec<TextOrObject>")]
    pub open_questions: Vec<Value>,
    #[serde(default)]
    pub assumptions: Vec<String>,
    #[serde(default)]
    pub constraints: Vec<String>,
    /// Constraints and decisions stand until quoted here.
    #[serde(default)]
    pub retire: Vec<String>,
    pub resume_instructions: Option<String>,
    #[serde(default)]
    pub files_touched: Vec<String>,
    #[serde(default)]
    pub commands_run: Vec<String>,
    #[schemars(with = "Option<TextOrObject>")]
    pub test_status: Option<Value>,
    #[serde(default)]
    #[schemars(with = "Vec<TextOrObject>")]
    pub references: Vec<Value>,
    pub metadata: Option<Map<String, Value>>,
    pub ttl_seconds: Option<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CheckpointSaved {
    pub checkpoint_id: String,
    pub work_id: String,
    pub session_id: String,
    pub updated_at: Timestamp,
    pub total_tokens: usize,
    pub supersedes: Vec<String>,
    /// The work item's other current checkpoints. If there are any, the work has forked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_heads: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<CheckedEvidence>,
    /// Warnings and advice for the agent that wrote the checkpoint.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CheckedEvidence {
    pub evidence: String,
    pub mark: Mark,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Mark {
    #[serde(rename = "found")]
    Found,
    #[serde(rename = "changed since")]
    ChangedSince,
    #[serde(rename = "not found")]
    NotFound,
    /// Baton could not look, for example because git gave no answer.
    #[serde(rename = "not checked")]
    NotChecked,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Checkpoint {
    pub checkpoint_id: String,
    pub work_id: String,
    pub session_id: String,
    pub agent: String,
    /// Who corrected the checkpoint, or chose it to resolve a fork, if that was not its author.
    pub revised_by: Option<String>,
    /// True if this checkpoint only repeats an earlier one that was chosen to resolve a fork.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub restated: bool,
    /// True if this checkpoint is a correction that withdraws a constraint or a decision.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub retires: bool,
    /// The id of the bearer key with which the checkpoint was written, if any.
    pub key_id: Option<String>,
    pub created_at: Timestamp,
    pub supersedes: Vec<String>,
    /// The ids of the checkpoints that replace this one. More than one means that the work forked here.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub superseded_by: Vec<String>,
    /// True if no later checkpoint supersedes this one.
    pub head: bool,
    pub branch: Option<String>,
    pub commit: Option<String>,
    /// For a head, the constraints and decisions of earlier checkpoints that still stand, and that this one does not
    /// repeat.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub carried: Vec<CarriedStatement>,
    #[serde(flatten, deserialize_with = "flattened_notes")]
    pub notes: Notes,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CarriedStatement {
    pub kind: StatementKind,
    pub text: String,
    /// The agent that first stated it.
    pub agent: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StatementKind {
    Constraint,
    Decision,
}

/// Deserialises the flattened notes by way of a `Value`, because serde cannot pass raw JSON text to the fields of a
/// flattened struct.
fn flattened_notes<'de, D: serde::Deserializer<'de>>(fields: D) -> Result<Notes, D::Error> {
    Notes::deserialize(&Value::deserialize(fields)?).map_err(serde::de::Error::custom)
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListWork {
    pub status: Option<Status>,
    pub agent: Option<String>,
    pub forked: Option<bool>,
    /// Lists the work with every word, or else the nearest.
    pub query: Option<String>,
    pub min_age_seconds: Option<u64>,
    pub max_age_seconds: Option<u64>,
    pub all_workspaces: bool,
    /// List only the work that the person has archived.
    #[schemars(extend("x-unlisted" = true))]
    pub archived: bool,
    pub limit: Option<usize>,
    pub cursor: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct WorkList {
    pub work: Vec<WorkSummary>,
    /// The ids of the caller's undecided approval requests in this project. Present when listing by the status
    /// `awaiting_approval`.
    pub pending_approvals: Option<Vec<String>>,
    pub left_out: usize,
    /// Pass as `cursor` to get what was left out.
    pub next_cursor: Option<String>,
}

/// A summary of a work item, taken from its newest current checkpoint.
#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct WorkSummary {
    pub work_id: String,
    /// The id of the work item's project. Absent if it belongs to no project.
    pub workspace_id: Option<String>,
    pub workspace: String,
    pub objective: Option<String>,
    pub next_step: Option<String>,
    /// Unfinished objectives of this work item that an unrelated objective has displaced.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub set_aside: Vec<String>,
    pub status: Status,
    pub agent: String,
    pub branch: Option<String>,
    pub updated_at: Timestamp,
    pub forked: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub archived: bool,
    pub heads: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetWork {
    pub work_id: String,
    pub limit: Option<usize>,
    pub cursor: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct WorkHistory {
    pub work: WorkSummary,
    pub checkpoints: Vec<Checkpoint>,
    pub left_out: usize,
    /// Pass as `cursor` to get what was left out.
    pub next_cursor: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetCheckpoint {
    pub checkpoint_id: String,
}
