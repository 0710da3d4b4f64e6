//! Types for listing checkpoints across work items, and for comparing two checkpoints.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::Checkpoint;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListCheckpoints {
    pub work_id: Option<String>,
    /// If true, list only superseded checkpoints; if false, only current ones.
    pub superseded: Option<bool>,
    /// List only the checkpoints written at or after this time.
    pub since: Option<Timestamp>,
    pub limit: Option<usize>,
    pub cursor: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct CheckpointList {
    pub checkpoints: Vec<Checkpoint>,
    /// The total number of matching checkpoints, on all pages.
    pub total: usize,
    pub next_cursor: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct DiffCheckpoints {
    /// The id of the later checkpoint, or of a work item to use its newest checkpoint.
    pub to: String,
    /// The id of the earlier checkpoint. Default: the first checkpoint that `to` supersedes.
    pub from: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CheckpointDiff {
    /// The id of the earlier checkpoint. Absent if `to` is the work item's first.
    pub from: Option<String>,
    pub to: String,
    pub changes: Vec<FieldChange>,
}

/// The items removed from and added to one field of a checkpoint. A field that is not a list has at most one of each.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FieldChange {
    pub field: String,
    pub removed: Vec<Value>,
    pub added: Vec<Value>,
    /// True if the items that both checkpoints have are in a different order.
    pub reordered: bool,
}
