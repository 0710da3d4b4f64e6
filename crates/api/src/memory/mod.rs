//! Memory: facts that outlast a task. Each has a history of versions, and records both when it was true and when it was
//! stored.

mod browsing;
mod curation;
mod freshness;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

pub use self::browsing::*;
pub use self::curation::*;
pub use self::freshness::*;
use crate::Access::{Agent, Person};
use crate::Capability::Memory;
use crate::Method::{Delete, Get, Post, Put};
use crate::NoEffect;
use crate::Route;

operations! {
    /// Remember something about this project for every agent. To correct a fact, store the new value; history is kept.
    /// Example: {"entity":"api","key":"port","value":"8080"}
    store_fact(StoreFact) -> FactStored, Agent(Memory), writes(), in_workspace();
    /// Search facts and decisions by words or meaning, before you rediscover or assume something.
    /// Example: {"query":"why did we choose SQLite?"}
    query_facts(QueryFacts) -> Recall, Agent(Memory), in_workspace();
    /// List a fact's versions, oldest first.
    fact_history(FactHistory) -> FactList, Agent(Memory), in_workspace();
    /// Read one fact whole.
    get_fact(GetFact) -> Fact, Agent(Memory), routes(&[Route::new(Get, "/v1/facts/{fact_id}")]);
    /// Withdraw a fact. Its history stays.
    delete_fact(DeleteFact) -> FactDeleted, Agent(Memory), writes(), destructive(), idempotent(), routes(&[Route::new(Delete, "/v1/facts/{fact_id}")]);
    /// Store several facts atomically: if any is invalid, none is stored.
    store_facts(StoreFacts) -> FactsStored, Agent(Memory), writes(), in_workspace(), unlisted();
    /// The same as `store_fact`, but returns the whole fact.
    put_fact(PutFact) -> Fact, Agent(Memory), writes(), in_workspace(), unlisted(),
        routes(&[Route::new(Put, "/v1/facts").status(201)]);
    /// The same as `store_facts`, but returns the whole facts.
    put_facts(PutFacts) -> FactsPut, Agent(Memory), writes(), in_workspace(), unlisted(),
        routes(&[Route::new(Put, "/v1/facts/bulk").body("facts").status(201)]);
    /// The same as `query_facts`, but with the results under the key `facts`.
    list_facts(ListFacts) -> FactList, Agent(Memory), in_workspace(), unlisted(),
        routes(&[Route::new(Get, "/v1/facts"), Route::new(Get, "/v1/facts/entity/{entity}")]);
    /// Pin a fact, so that it never goes stale and an agent's change to it waits for the person's review.
    memory_pin(PinFact) -> Fact, Person, writes(), commands(&["memory pin", "memory unpin"]);
    /// Bring back a fact that was withdrawn.
    memory_restore(RestoreFact) -> Fact, Person, writes(), commands(&["memory restore"]);

    /// List facts by age, oldest first.
    memory_freshness(ListAges) -> Ages, Agent(Memory), in_workspace();
    /// List stale and replaced facts.
    memory_sweep_candidates(ListSweepCandidates) -> SweepCandidates, Agent(Memory), in_workspace();
    /// Change how soon a fact goes stale.
    memory_set_horizon(SetHorizon) -> HorizonSet, Agent(Memory), writes(), destructive(), idempotent();
    /// Say that you have confirmed a fact, which makes it fresh.
    memory_reverify(Reverify) -> Reverified, Agent(Memory), writes();
    /// Withdraw each of the given facts that is stale or has been replaced.
    expire_facts(ExpireFacts) -> FactsExpired, Agent(Memory), writes(), unlisted(),
        routes(&[Route::new(Post, "/v1/console/review/expiries")]);

    /// List facts that disagree.
    memory_contradictions(ListContradictions) -> Contradictions, Agent(Memory), in_workspace(),
        routes(&[Route::new(Get, "/v1/console/review/contradictions")]);
    /// List the review items that are about facts.
    memory_queue(ListMemoryQueue) -> MemoryQueue, Agent(Memory), in_workspace(), unlisted(),
        routes(&[Route::new(Get, "/v1/console/review/queue")]);
    /// Replace several facts under one key with one value, reversibly.
    memory_consolidate(Consolidate) -> Consolidated, Agent(Memory), writes(), destructive(), in_workspace(),
        routes(&[Route::new(Post, "/v1/console/review/consolidations")]);
    /// Undo a consolidation exactly.
    memory_undo(UndoConsolidation) -> ConsolidationUndone, Agent(Memory), writes(), destructive(), idempotent(), in_workspace(),
        routes(&[
            Route::new(Post, "/v1/console/review/consolidations/undo"),
            Route::new(Post, "/v1/console/review/consolidations/{consolidation_id}/undo"),
        ]);

    /// List the entities that have facts, by name.
    list_entities(ListEntities) -> Entities, Agent(Memory), in_workspace(), unlisted();
    /// List the facts that are currently true: pinned facts first, then the newest.
    memory_view(ViewMemory) -> MemoryView, Agent(Memory), in_workspace(), unlisted();
    /// Correct a fact, given its id. The new version keeps the old one's pin, horizon and dates of validity.
    memory_edit(EditFact) -> FactEdited, Agent(Memory), writes(), unlisted();
    /// The same as `fact_history`, but also accepts a fact's id.
    memory_history(MemoryHistory) -> FactList, Agent(Memory), in_workspace(), unlisted();
    /// List every version of every fact, a page at a time.
    export_facts(ExportFacts) -> FactExport, Agent(Memory), in_workspace(), unlisted(),
        routes(&[Route::new(Get, "/v1/facts/export")]);
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Horizon {
    Volatile,
    Medium,
    Stable,
    #[default]
    #[serde(alias = "never-decays")]
    None,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Freshness {
    Fresh,
    Stale,
    /// The fact's age is unknown, because its timestamp is in the future by this machine's clock.
    Unknown,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct StoreFact {
    pub entity: String,
    pub key: String,
    pub value: String,
    pub confidence: Option<f64>,
    /// Only you can read it.
    #[serde(default)]
    pub private: bool,
    /// How soon it goes stale: in a day, a month, a year, never.
    pub horizon_class: Option<Horizon>,
    pub freshness_horizon: Option<String>,
    /// Date or RFC 3339.
    pub valid_from: Option<String>,
    pub valid_to: Option<String>,
    #[serde(default)]
    pub supersedes: Vec<String>,
    pub source_receipt: Option<String>,
    pub actor: Option<NoEffect<String>>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct StoreFacts {
    /// The facts to store, each with the arguments of `store_fact`.
    #[schemars(with = "Vec<StoreFact>")]
    pub facts: Vec<serde_json::Value>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StoreOutcome {
    Stored,
    /// The same value was already stored, so the fact only counts as fresh again.
    Reverified,
    /// Another agent has stored a different value. Both are kept until a later version replaces them.
    Contested,
    /// The value would replace a pinned fact, so it waits for the person's review.
    Proposed,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FactStored {
    pub fact_id: String,
    pub entity: String,
    pub key: String,
    pub version: u32,
    pub outcome: StoreOutcome,
    pub superseded_fact_ids: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub contested_with: Vec<String>,
    pub notice: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FactsStored {
    pub facts: Vec<FactStored>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct QueryFacts {
    pub query: Option<String>,
    pub entity: Option<String>,
    pub entity_prefix: Option<String>,
    pub top_k: Option<usize>,
    pub token_budget: Option<usize>,
    pub include_superseded: bool,
    /// What was true at this time.
    pub as_of: Option<String>,
    /// What was believed at this time.
    pub known_at: Option<String>,
    pub min_effective_confidence: Option<f64>,
    pub contract: Option<NoEffect<String>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct ListFacts(pub QueryFacts);

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Recall {
    pub rows: Vec<Fact>,
    /// Matching lines of the workspace's memory files, such as MEMORY.md.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub in_files: Vec<FileNote>,
    pub filtered_below_threshold: usize,
    pub left_out: usize,
    pub notice: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FactList {
    pub facts: Vec<Fact>,
    pub total_tokens: usize,
    pub filtered_below_threshold: usize,
    pub left_out: usize,
    pub notice: Option<String>,
}

/// A line of a memory file.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FileNote {
    /// The file's path, relative to the project's root.
    pub file: String,
    pub line: usize,
    pub text: String,
}

/// One version of a fact. Its boolean flags are left out unless they are true.
#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Fact {
    pub fact_id: String,
    pub entity: String,
    pub key: String,
    pub value: String,
    pub actor: String,
    pub stored_at: Timestamp,
    pub version: u32,
    pub confidence: f64,
    pub effective_confidence: f64,
    pub horizon_class: Horizon,
    pub freshness: Freshness,
    pub age_hours: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub supersedes: Vec<String>,
    pub superseded_by: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub contested_with: Vec<String>,
    pub valid_from: Option<Timestamp>,
    pub valid_to: Option<Timestamp>,
    pub reverified_at: Option<Timestamp>,
    pub source_receipt: Option<String>,
    /// The reason given for the edit that created this version.
    pub reason: Option<String>,
    pub pinned: Option<bool>,
    pub private: Option<bool>,
    pub global: Option<bool>,
    pub proposed: Option<bool>,
    pub deleted: Option<bool>,
    /// True if this version came from a consolidation or merge that has since been undone.
    pub undone: Option<bool>,
    /// True if the value was shortened to fit the reply. `get_fact` gives it in full.
    pub clipped: Option<bool>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct FactHistory {
    pub entity: String,
    pub key: String,
    pub token_budget: Option<usize>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetFact {
    pub fact_id: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct DeleteFact {
    pub fact_id: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FactDeleted {
    pub fact_id: String,
    pub deleted: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct PinFact {
    pub fact_id: String,
    /// False to unpin the fact. Default true.
    pub pinned: Option<bool>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RestoreFact {
    pub fact_id: String,
}
