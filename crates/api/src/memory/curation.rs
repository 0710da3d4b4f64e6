//! Types for listing contradictory facts, and for consolidating several facts into one.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::Horizon;
use crate::NoEffect;
use crate::review::ReviewKind;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListContradictions {
    pub limit: Option<usize>,
    pub token_budget: Option<usize>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Contradictions {
    pub candidates: Vec<Contradiction>,
    pub count: usize,
    pub limit: usize,
    /// Always true: listing contradictions changes nothing.
    pub dry_run: bool,
    pub left_out: usize,
    pub notice: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Contradiction {
    pub review_id: String,
    pub entity: String,
    pub key: String,
    /// Why the facts conflict: `opposite_polarity_same_entity_key` or `different_value_same_entity_key`.
    pub reason: String,
    pub polarity_a: Option<String>,
    pub polarity_b: Option<String>,
    pub fact_ids: Vec<String>,
    pub values: Vec<String>,
    pub actors: Vec<String>,
    /// True if values were shortened or some of the conflicting facts were left out. `fact_history` gives them in full.
    pub clipped: Option<bool>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListMemoryQueue {
    pub limit: Option<usize>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct MemoryQueue {
    /// Always true. There is no scheduler, since the queue is up to date whenever it is read.
    pub scheduler_enabled: bool,
    pub limit: usize,
    pub count: usize,
    /// The facts that await review: proposed changes, near-duplicates and stale facts.
    pub runs: Vec<QueuedFact>,
    pub live_contradictions: Vec<Contradiction>,
    pub live_count: usize,
    pub left_out: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct QueuedFact {
    pub fact_id: String,
    pub entity: String,
    pub surfaced_at: Timestamp,
    pub review: QueuedReview,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct QueuedReview {
    pub review_id: String,
    pub kind: ReviewKind,
    pub fact_ids: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Consolidate {
    pub entity: String,
    pub key: String,
    pub canonical_value: String,
    pub target_fact_ids: Vec<String>,
    #[serde(default)]
    pub protected_fact_ids: Vec<String>,
    pub confidence: Option<f64>,
    pub protected_confidence_floor: Option<f64>,
    pub consolidation_id: Option<String>,
    pub horizon_class: Option<Horizon>,
    #[schemars(extend("x-unlisted" = true))]
    pub source_receipt: Option<String>,
    pub actor: Option<NoEffect<String>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ConsolidationStatus {
    Consolidated,
    Undone,
    AlreadyUndone,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Consolidated {
    pub status: ConsolidationStatus,
    pub receipt: ConsolidationReceipt,
    /// The ids of other facts under the same key that were not consolidated, and so still conflict with the result.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub contested_with: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ConsolidationReceipt {
    pub consolidation_id: String,
    pub canonical_fact_id: String,
    /// The BLAKE3 hash of the consolidated value.
    pub canonical_hash: String,
    pub superseded_fact_ids: Vec<String>,
    pub source_fact_ids: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct UndoConsolidation {
    pub consolidation_id: Option<String>,
    #[schemars(extend("x-unlisted" = true))]
    pub canonical_fact_id: Option<String>,
    pub source_fact_ids: Option<NoEffect<Vec<String>>>,
    pub entity: Option<NoEffect<String>>,
    pub key: Option<NoEffect<String>>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ConsolidationUndone {
    pub status: ConsolidationStatus,
    pub canonical_fact_id: String,
    pub restored_fact_ids: Vec<String>,
}
