//! `config.toml` in the data folder. Every setting has a default, so there need be no such file.

use std::io::ErrorKind;

use baton_api::conversation::TracePolicy;
use baton_api::event::HookPolicy;
use baton_api::lease::LeasePolicy;
use baton_api::memory::FreshnessPolicy;
use baton_api::snapshot::SnapshotPolicy;
use baton_api::{Error, Home, Result};
use baton_core::InitPolicy;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The port to listen on, on loopback only. If it is 0 or already in use, any free port is used.
    pub port: u16,
    pub freshness: FreshnessPolicy,
    pub hooks: HookPolicy,
    pub init: InitPolicy,
    pub leases: LeasePolicy,
    pub snapshots: SnapshotPolicy,
    pub traces: TracePolicy,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            port: 22866,
            freshness: FreshnessPolicy::default(),
            hooks: HookPolicy::default(),
            init: InitPolicy::default(),
            leases: LeasePolicy::default(),
            snapshots: SnapshotPolicy::default(),
            traces: TracePolicy::default(),
        }
    }
}

impl Config {
    /// Reads the current value of `traces.enabled`. An unreadable file counts as off, since it may be a failed attempt
    /// to turn tracing off.
    pub fn traces_enabled(home: &Home) -> bool {
        Self::load(home).is_ok_and(|config| config.traces.enabled)
    }

    /// The setting `snapshots.enabled` as it is now. A file that cannot be read may be an attempt to turn it off.
    pub fn snapshots_enabled(home: &Home) -> bool {
        Self::load(home).is_ok_and(|config| config.snapshots.enabled)
    }

    pub fn load(home: &Home) -> Result<Self> {
        let file = home.path().join("config.toml");
        match std::fs::read_to_string(&file) {
            Ok(text) => toml::from_str(&text).map_err(|error| {
                Error::invalid(
                    format!("{}: {error}", file.display()),
                    "Correct the file, or remove it.",
                )
            }),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => Err(Error::file("read", &file, &error)),
        }
    }
}
