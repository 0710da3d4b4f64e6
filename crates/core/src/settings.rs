//! The rules that a person can tune, in `config.toml`.

pub use baton_api::memory::FreshnessPolicy;

#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub freshness: FreshnessPolicy,
}
