//! The rules that a person can tune, in `config.toml`.

use baton_api::lease::LeasePolicy;
pub use baton_api::memory::FreshnessPolicy;

#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub freshness: FreshnessPolicy,
    pub leases: LeasePolicy,
}
