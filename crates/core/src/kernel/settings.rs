//! The settings that the person can change in `config.toml`.

use baton_api::event::HookPolicy;
use baton_api::lease::LeasePolicy;
use baton_api::memory::FreshnessPolicy;
use baton_workspace::init::Options;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub freshness: FreshnessPolicy,
    pub hooks: HookPolicy,
    pub init: InitPolicy,
    pub leases: LeasePolicy,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct InitPolicy {
    /// A fuller disk blocks a workspace that has INIT.md. With 100, none does.
    pub disk_limit_percent: u8,
}

impl Default for InitPolicy {
    fn default() -> Self {
        Self { disk_limit_percent: Options::DEFAULT_DISK_LIMIT }
    }
}
