//! Types for how facts go stale with age, and for re-verifying or withdrawing stale facts.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Freshness, Horizon};

/// How old a fact may be before it is stale. Each fact has a horizon (`volatile`, `medium` or `stable`), which selects
/// the limit.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FreshnessPolicy {
    /// The age in hours at which a fact with the horizon `volatile` goes stale.
    pub volatile_stale_hours: u32,
    /// The age in days at which a fact with the horizon `medium` goes stale.
    pub medium_stale_days: u32,
    /// The age in days at which a fact with the horizon `stable` goes stale.
    pub stable_stale_days: u32,
    /// Whether a fact that is often recalled stays fresh for longer.
    pub salience: bool,
}

impl Default for FreshnessPolicy {
    fn default() -> Self {
        Self {
            volatile_stale_hours: 24,
            medium_stale_days: 35,
            stable_stale_days: 365,
            salience: false,
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListAges {
    pub entity: Option<String>,
    pub key: Option<String>,
    pub top_k: Option<usize>,
    pub token_budget: Option<usize>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Ages {
    pub rows: Vec<FactAge>,
    pub policy: FreshnessPolicy,
    pub now: Timestamp,
    pub left_out: usize,
    pub notice: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FactAge {
    pub fact_id: String,
    pub entity: String,
    pub key: String,
    pub horizon_class: Horizon,
    pub freshness: Freshness,
    pub age_hours: u64,
    pub stored_at: Timestamp,
    pub reverified_at: Option<Timestamp>,
    pub superseded_by: Option<String>,
    /// Why the fact is a candidate for withdrawal, if it is one.
    pub reason: Option<SweepReason>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SweepReason {
    Stale,
    Superseded,
    #[serde(rename = "stale+superseded")]
    StaleAndSuperseded,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListSweepCandidates {
    pub top_k: Option<usize>,
    pub token_budget: Option<usize>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SweepCandidates {
    pub rows: Vec<FactAge>,
    /// Always true: listing the candidates withdraws nothing.
    pub dry_run: bool,
    pub now: Timestamp,
    pub left_out: usize,
    pub notice: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SetHorizon {
    pub fact_id: String,
    pub horizon_class: Horizon,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct HorizonSet {
    pub fact_id: String,
    pub horizon_class: Horizon,
    pub ok: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Reverify {
    pub fact_id: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Reverified {
    pub fact_id: String,
    /// The id of the signed log entry that records this change.
    pub receipt_id: String,
    pub receipt_class: String,
    pub reverified_at: Timestamp,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ExpireFacts {
    pub fact_ids: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FactsExpired {
    pub expired: Vec<String>,
    pub skipped: Vec<SkippedFact>,
    pub expired_count: usize,
    pub skipped_count: usize,
    pub actor: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SkippedFact {
    pub fact_id: String,
    /// Why the fact was not withdrawn: `not_found`, `deleted`, `pinned` or `not_stale`.
    pub reason: String,
}
