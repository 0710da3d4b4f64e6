//! Types for listing, editing and exporting facts in bulk. These operations are meant for user interfaces and scripts.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Fact, Freshness, Horizon, StoreFact, StoreFacts, StoreOutcome};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct PutFact(pub StoreFact);

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct PutFacts(pub StoreFacts);

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FactsPut {
    pub facts: Vec<Fact>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListEntities {
    pub limit: Option<usize>,
    pub cursor: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Entities {
    pub entities: Vec<String>,
    pub left_out: usize,
    pub next_cursor: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ViewMemory {
    pub entity: Option<String>,
    pub key: Option<String>,
    pub top_k: Option<usize>,
    pub token_budget: Option<usize>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct MemoryView {
    pub facts: Vec<ViewedFact>,
    pub total_tokens: usize,
    pub returned: usize,
    pub left_out: usize,
    pub notice: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ViewedFact {
    pub id: String,
    pub entity: String,
    pub key: String,
    pub value: String,
    pub actor: String,
    pub stored_at: Timestamp,
    pub version: u32,
    pub confidence: f64,
    pub horizon_class: Horizon,
    pub freshness: Freshness,
    pub pinned: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub supersedes: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub contested_with: Vec<String>,
    pub clipped: Option<bool>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct EditFact {
    pub fact_id: String,
    pub new_value: String,
    pub reason: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FactEdited {
    pub new_fact: Fact,
    pub old_fact_id: String,
    pub outcome: StoreOutcome,
    pub reason: Option<String>,
    pub notice: Option<String>,
}

/// Asks for a fact's versions. Give either `fact_id`, or both `entity` and `key`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct MemoryHistory {
    pub fact_id: Option<String>,
    pub entity: Option<String>,
    pub key: Option<String>,
    pub token_budget: Option<usize>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ExportFacts {
    /// Only versions stored at or after this time.
    pub since: Option<String>,
    pub cursor: Option<String>,
    pub limit: Option<usize>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FactExport {
    pub facts: Vec<Fact>,
    pub next_cursor: Option<String>,
    pub has_more: bool,
    pub exported_at: Timestamp,
}
