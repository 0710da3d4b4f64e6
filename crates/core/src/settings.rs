//! The rules that a person can tune, in `config.toml`.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub freshness: FreshnessPolicy,
}

/// How old a fact of each horizon may be before it is stale.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FreshnessPolicy {
    pub volatile_stale_hours: u32,
    pub medium_stale_days: u32,
    pub stable_stale_days: u32,
}

impl Default for FreshnessPolicy {
    fn default() -> Self {
        Self { volatile_stale_hours: 24, medium_stale_days: 35, stable_stale_days: 365 }
    }
}
