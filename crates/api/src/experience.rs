//! Decisions (what was chosen, and why) and cases (what was tried, and how it went).

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Access::Agent;
use crate::Capability::Memory;
use crate::Method::Post;
use crate::Route;

operations! {
    /// Record a choice and its reason when you make it, so that nobody argues it again. query_facts finds it.
    /// Example: {"action":"Use SQLite","rationale":"Works offline","alternatives":["Postgres"]}
    record_decision(RecordDecision) -> DecisionRecorded, Agent(Memory), writes(), in_workspace();
    /// Record an attempt at a task and how it went, above all when it failed.
    record_case(RecordCase) -> CaseRecorded, Agent(Memory), writes(), in_workspace(),
        routes(&[Route::new(Post, "/v1/cases")]);
    /// Find earlier attempts at a similar task, before you start on it.
    retrieve_cases(RetrieveCases) -> Cases, Agent(Memory), in_workspace(), routes(&[Route::new(Post, "/v1/cases/retrieve")]);
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RecordDecision {
    pub action: String,
    pub rationale: String,
    #[serde(default)]
    pub alternatives: Vec<String>,
    pub confidence: Option<f64>,
    pub session_id: Option<String>,
    #[serde(default)]
    pub context_refs: Vec<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct DecisionRecorded {
    pub decision_id: String,
    /// The id of the fact in which the decision is stored.
    pub fact_id: String,
    pub entity: String,
    pub notice: Option<String>,
}

/// The start of the entity under which decisions are stored as facts. The session's name follows.
pub const DECISIONS: &str = "__decisions__::";

/// The value, as JSON, of a fact that `record_decision` wrote.
#[derive(Debug, Serialize, Deserialize)]
pub struct Decided {
    pub action: String,
    pub rationale: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alternatives: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub context_refs: Vec<String>,
}

impl Decided {
    /// Reads the decision that a stored fact holds. Returns `None` if the fact is not a decision.
    pub fn in_fact(entity: &str, value: &str) -> Option<Self> {
        entity.starts_with(DECISIONS).then(|| serde_json::from_str(value).ok())?
    }
}

impl crate::memory::Fact {
    /// The decision in words, if this row holds one from `record_decision` or from a checkpoint.
    pub fn decision(&self) -> Option<String> {
        let Some(decided) = Decided::in_fact(&self.entity, &self.value) else {
            return self.entity.starts_with(DECISIONS).then(|| self.value.clone());
        };
        let over = match decided.alternatives.join(", ") {
            none if none.is_empty() => none,
            others => format!(" (over {others})"),
        };
        Some(format!("{}{over}, because: {}", decided.action, decided.rationale))
    }
}

/// An attempt at a task. The log stores this struct as it is, so fields may be added but never changed or removed.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RecordCase {
    pub task: String,
    pub action: String,
    pub outcome: String,
    pub context: Option<String>,
    /// Default true.
    pub success: Option<bool>,
    /// 0 to 1. Default 1, or 0 for a failure.
    pub reward: Option<f64>,
    #[serde(default)]
    pub tags: Vec<String>,
    pub source_receipt: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CaseRecorded {
    pub case: Case,
    pub notice: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Case {
    pub case_id: String,
    /// How similar this case's task is to the task asked about, from 0 to 1.
    pub score: Option<f64>,
    pub task: String,
    pub action: String,
    pub outcome: String,
    pub context: Option<String>,
    pub success: bool,
    pub reward: f64,
    pub tags: Vec<String>,
    pub source_receipt: Option<String>,
    pub actor: String,
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RetrieveCases {
    pub task: String,
    pub top_k: Option<usize>,
    #[serde(default)]
    pub only_success: bool,
    pub min_score: Option<f64>,
    pub token_budget: Option<usize>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Cases {
    pub cases: Vec<Case>,
    pub left_out: usize,
    pub notice: Option<String>,
}
