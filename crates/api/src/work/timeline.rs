//! What the person sees around a work item's checkpoints: its conversations, its snapshots, and the constraints and
//! decisions that still stand.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CarriedStatement, WorkSummary};
use crate::Access::Person;
use crate::snapshot::SnapshotSummary;

operations! {
    /// List a work item's conversations, and its snapshots that hold changes, newest first.
    work_timeline(GetTimeline) -> Timeline, Person;
    /// List every checkpoint of a work item without its contents, newest first.
    work_outline(GetOutline) -> Outline, Person;
    /// List the constraints and decisions that stand for a work item, newest first.
    work_standing(GetStanding) -> Standing, Person;
    /// Withdraw constraints, decisions or set-aside objectives from a work item. A fork stays a fork.
    work_retire(RetireStatements) -> WorkSummary, Person, writes(), commands(&["work retire"]);
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetTimeline {
    pub work_id: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Timeline {
    /// `conversation_statuses` describes them.
    pub conversation_ids: Vec<String>,
    pub snapshots: Vec<SnapshotSummary>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetOutline {
    pub work_id: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Outline {
    pub checkpoints: Vec<CheckpointHeading>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CheckpointHeading {
    pub checkpoint_id: String,
    /// Who wrote the checkpoint. For a correction, that is the person.
    pub agent: String,
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetStanding {
    pub work_id: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Standing {
    pub statements: Vec<CarriedStatement>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RetireStatements {
    pub work_id: String,
    /// The text of each, or a part that only it has.
    pub quotations: Vec<String>,
}
