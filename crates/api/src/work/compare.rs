//! Checkpoints side by side: a list that spans work items, and what changed between two.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::Checkpoint;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListCheckpoints {
    pub work_id: Option<String>,
    /// False gives the heads.
    pub superseded: Option<bool>,
    /// Written at this time or later.
    pub since: Option<Timestamp>,
    pub limit: Option<usize>,
    pub cursor: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct CheckpointList {
    pub checkpoints: Vec<Checkpoint>,
    /// How many match, on all pages.
    pub total: usize,
    pub next_cursor: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct DiffCheckpoints {
    /// A checkpoint, or a work item for its newest head.
    pub to: String,
    /// Default: the first checkpoint that `to` supersedes.
    pub from: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CheckpointDiff {
    /// Absent when nothing came before.
    pub from: Option<String>,
    pub to: String,
    pub changes: Vec<FieldChange>,
}

/// The items that left a field and entered it. A field that is no list has at most one of each.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FieldChange {
    pub field: String,
    pub removed: Vec<Value>,
    pub added: Vec<Value>,
    /// The items that stayed are in another order.
    pub reordered: bool,
}
