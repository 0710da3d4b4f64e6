//! The file that records which secrets exist and where they are stored. It contains no secrets itself.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use baton_api::daemon::SecretStore;
use baton_api::{Home, Result};
use serde::{Deserialize, Serialize};

use super::file::{read_json, write_json};

pub const BUS_VARIABLE: &str = "DBUS_SESSION_BUS_ADDRESS";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub store: SecretStore,
    /// Maps each secret's name to its label in the keychain or the secrets file.
    pub labels: BTreeMap<String, String>,
    /// On Linux, the D-Bus address at which the keychain last answered.
    pub session_bus: Option<String>,
}

impl Record {
    pub fn new(store: SecretStore) -> Self {
        Self { store, labels: BTreeMap::new(), session_bus: None }
    }

    pub fn path(home: &Home) -> PathBuf {
        home.path().join("vault.json")
    }

    pub fn load(path: &Path) -> Result<Option<Self>> {
        read_json(path)
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        write_json(path, self)
    }

    pub fn on_this_bus(mut self) -> Self {
        if self.store == SecretStore::Keychain {
            self.session_bus = std::env::var(BUS_VARIABLE).ok().or(self.session_bus);
        }
        self
    }
}
