//! A real store in a scratch folder, called as the daemon calls it.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use baton_api::wire::{Identity, Origin};
use baton_api::{Code, Home, Result};
use baton_core::{Core, Environment, Request, Router, Secrets, Settings, Source};
use serde_json::Value;
use tempfile::TempDir;

pub const HANDOFF_SECRET: [u8; 32] = [7; 32];

/// A keychain that shares every handoff key with the fuzzer, as pairing would.
struct Paired;

impl Secrets for Paired {
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        Ok(name.starts_with("handoff-").then(|| HANDOFF_SECRET.into()))
    }

    fn put(&self, _: &str, _: &[u8]) -> Result<()> {
        Ok(())
    }
}

pub struct Store {
    core: Core,
    folder: TempDir,
}

impl Store {
    pub fn empty() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(&folder.path().join("data")).unwrap();
        home.create().unwrap();
        let environment = Environment {
            home,
            user_home: baton_core::user_home(folder.path().into()),
            user_name: "tester".into(),
            host_name: "machine".into(),
            volumes: Vec::new,
            secrets: Arc::new(Paired),
            settings: Settings::default(),
            model_folders: Vec::new(),
            traces_enabled: |_| true,
            snapshots_enabled: |_| true,
        };
        Self { core: Core::open(environment, Router::default()).unwrap(), folder }
    }

    /// Writes a file beside the data folder.
    pub fn file(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::write(&path, bytes).unwrap();
        path
    }

    /// As the named agent, or else as the person. Any refusal is right but one that blames Baton or its store.
    pub fn call(&self, agent: Option<&str>, operation: &str, input: Value) -> Option<Value> {
        let identity = agent.map_or(Identity::Person, |name| Identity::Agent(name.into()));
        let folder = Some(self.folder.path().into());
        let source = &Source::Socket(Origin { identity, folder, ..Origin::default() });
        match self.core.call(Request { source, id: None, operation, input, now: crate::now() }) {
            Ok(output) => serde_json::from_str(output.get()).ok(),
            Err(error) if matches!(error.code, Code::Internal | Code::StoreDamaged) => {
                panic!("{operation}: {error}")
            }
            Err(_) => None,
        }
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.core.close();
    }
}
