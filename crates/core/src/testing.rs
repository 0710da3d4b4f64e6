//! Test support: a real store in a temporary folder, with a clock that tests advance by hand.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use baton_api::wire::{Identity, Origin};
use baton_api::{Home, Result};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use serde_json::Value;
use tempfile::TempDir;

use crate::{Core, Environment, Request, Router, Secrets, Settings, Source, Staged};

#[derive(Default)]
struct InMemorySecrets(Mutex<HashMap<String, Vec<u8>>>);

impl Secrets for InMemorySecrets {
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.0.lock().get(name).cloned())
    }

    fn put(&self, name: &str, secret: &[u8]) -> Result<()> {
        self.0.lock().insert(name.to_owned(), secret.to_vec());
        Ok(())
    }
}

fn environment(
    folder: &TempDir,
    secrets: &Arc<InMemorySecrets>,
    settings: Settings,
) -> Environment {
    Environment {
        home: Home::at(&folder.path().join("data")).unwrap(),
        user_home: crate::user_home(folder.path().to_owned()),
        user_name: "tester".into(),
        host_name: "machine".into(),
        volumes: Vec::new,
        secrets: secrets.clone(),
        settings,
        model_folders: Vec::new(),
        traces_enabled: |_| true,
        snapshots_enabled: |_| true,
    }
}

/// Copies every file under `from` into `to`, replacing files of the same name.
pub fn copy_tree(from: &Path, to: &Path) {
    for found in walkdir::WalkDir::new(from).into_iter().map(|found| found.unwrap()) {
        let target = to.join(found.path().strip_prefix(from).unwrap());
        if found.file_type().is_dir() {
            std::fs::create_dir_all(target).unwrap();
        } else {
            std::fs::copy(found.path(), target).unwrap();
        }
    }
}

pub struct Machine {
    pub core: Core,
    now: Mutex<Timestamp>,
    secrets: Arc<InMemorySecrets>,
    folder: TempDir,
}

impl Machine {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        for name in ["data", "project"] {
            std::fs::create_dir(folder.path().join(name)).unwrap();
        }
        Self::open(
            folder,
            Arc::default(),
            "2026-03-01T12:00:00Z".parse().unwrap(),
            Settings::default(),
        )
    }

    fn open(
        folder: TempDir,
        secrets: Arc<InMemorySecrets>,
        now: Timestamp,
        settings: Settings,
    ) -> Self {
        let environment = environment(&folder, &secrets, settings);
        Self {
            core: Core::open(environment, Router::default()).unwrap(),
            now: now.into(),
            secrets,
            folder,
        }
    }

    pub fn restart(self) -> Self {
        self.restart_with(Settings::default())
    }

    pub fn restart_with(self, settings: Settings) -> Self {
        let Self { core, now, secrets, folder } = self;
        drop(core);
        Self::open(folder, secrets, now.into_inner(), settings)
    }

    /// Closes the store, lets `change` alter the data folder, and opens the store again.
    pub fn while_stopped(self, change: impl FnOnce(&Path)) -> Self {
        let Self { core, now, secrets, folder } = self;
        drop(core);
        change(&folder.path().join("data"));
        Self::open(folder, secrets, now.into_inner(), Settings::default())
    }

    /// Returns this machine and a second machine with a copy of its data folder and keychain.
    pub fn cloned(self) -> [Self; 2] {
        let folder = tempfile::tempdir().unwrap();
        let original = self.while_stopped(|data| copy_tree(data.parent().unwrap(), folder.path()));
        let secrets = Arc::new(InMemorySecrets(original.secrets.0.lock().clone().into()));
        let now = *original.now.lock();
        [original, Self::open(folder, secrets, now, Settings::default())]
    }

    pub fn stage(&self, backup: &Path) -> Result<Staged> {
        Staged::new(backup, environment(&self.folder, &self.secrets, Settings::default()))
    }

    pub fn restore(self, backup: &Path) -> Self {
        let staged = self.stage(backup).unwrap();
        self.while_stopped(|_| drop(staged.replace().unwrap()))
    }

    /// The temporary folder, which contains the folders `data` and `project`.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Runs `tidy`, advances the clock past the grace period for expired data, and runs `tidy`
    /// again. Returns the number of entries erased.
    pub fn reap(&self) -> Value {
        assert_eq!(self.call("person", "tidy", serde_json::json!({}))["entries_erased"], 0);
        self.advance(7 * 24 * 3600);
        self.call("person", "tidy", serde_json::json!({}))["entries_erased"].take()
    }

    pub fn advance(&self, seconds: i64) {
        *self.now.lock() += SignedDuration::from_secs(seconds);
    }

    /// Builds a caller from `who`: `person`, an agent's name, or `name/run` for one of several
    /// concurrent runs of an agent.
    pub fn source(&self, who: &str) -> Source {
        let name = who.split('/').next().unwrap();
        let identity =
            if name == "person" { Identity::Person } else { Identity::Agent(name.into()) };
        let run = (name != "person").then(|| who.to_owned());
        Source::Socket(Origin {
            identity,
            folder: Some(self.folder.path().join("project")),
            workspace: None,
            run,
            ..Origin::default()
        })
    }

    pub fn send(
        &self,
        source: &Source,
        id: Option<&str>,
        operation: &str,
        input: Value,
    ) -> Result<Value> {
        let (now, input) = (*self.now.lock(), input.into());
        let output =
            self.core.call(Request { source, id: id.map(str::to_owned), operation, input, now })?;
        Ok(serde_json::from_str(output.get()).unwrap())
    }

    pub fn try_call(&self, who: &str, operation: &str, input: Value) -> Result<Value> {
        self.send(&self.source(who), None, operation, input)
    }

    #[track_caller]
    pub fn call(&self, who: &str, operation: &str, input: Value) -> Value {
        self.try_call(who, operation, input).unwrap()
    }
}
