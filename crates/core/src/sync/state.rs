//! What a device knows of its pairing. It is a file beside the store, so that it outlasts a restore or a damaged database.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use baton_api::sync::Progress;
use baton_api::{Code, Error, Home};
use baton_log::Id;
use baton_sync::{Badge, Location, Pass, Roster};
use parking_lot::{Condvar, Mutex};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::background::Health;
use crate::workspace::{self, Joins};
use crate::{Call, Result};

#[derive(Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub kept_local: BTreeSet<Id>,
    /// Projects inside those that the person has let sync all the same.
    pub excepted: BTreeSet<Id>,
    pub artefact_cap_bytes: u64,
    pub background: bool,
    pub remotes: Vec<Location>,
    /// This device, once it is paired.
    pub device: Option<Badge>,
    /// The recipients of the circle's keys. Their secrets are in the keychain, as the device's is.
    pub keys: BTreeSet<String>,
    pub roster: Roster,
}

impl Default for State {
    fn default() -> Self {
        Self {
            kept_local: BTreeSet::new(),
            excepted: BTreeSet::new(),
            artefact_cap_bytes: 100 << 20,
            background: true,
            remotes: Vec::new(),
            device: None,
            keys: BTreeSet::new(),
            roster: Roster::default(),
        }
    }
}

impl State {
    /// Every id of the projects that are kept local, by name or because they lie inside one that is.
    pub fn all_kept_local(&self, db: &Connection) -> Result<BTreeSet<Id>> {
        if self.kept_local.is_empty() {
            return Ok(BTreeSet::new());
        }
        let joins = Joins::load(db)?;
        let mut kept = workspace::covered_by(db, &self.kept_local)?;
        for members in self.excepted.iter().map(|id| joins.members(*id)) {
            if !members.iter().any(|id| self.kept_local.contains(id)) {
                kept.retain(|id| !members.contains(id));
            }
        }
        Ok(kept)
    }

    pub fn device(&self) -> Result<&Badge> {
        self.device.as_ref().ok_or_else(|| {
            let next_step = "Run `baton sync init REMOTE` on the first device, and `baton sync join` on the others.";
            Error::not_found("This device is not paired with any other.", next_step).into()
        })
    }

    pub fn is_removed(&self) -> bool {
        // One whose inviter had been removed is dropped from the roster altogether.
        self.device.as_ref().map(Badge::id).is_some_and(|device| {
            self.roster.is_removed(device) || !self.roster.devices().contains_key(&device)
        })
    }

    /// For what only a member may do.
    pub fn require_member(&self) -> Result<()> {
        self.device()?;
        if self.is_removed() {
            let next_step = "To pair it again, run `baton sync join` with a new invite.";
            return Err(
                Error::new(Code::Revoked, "This device has been removed.", next_step).into()
            );
        }
        Ok(())
    }
}

pub struct Syncing {
    file: PathBuf,
    state: Mutex<Option<Arc<State>>>,
    changed: Condvar,
    /// One exchange or change of pairing at a time.
    pub(super) turn: Mutex<()>,
    /// Secrets, by name. The keychain is slow, and may lock while the daemon syncs in the background.
    secrets: Mutex<HashMap<String, String>>,
    /// By remote.
    pub(super) health: Mutex<HashMap<String, Health>>,
    pub(super) progress: Mutex<Option<Progress>>,
}

impl Syncing {
    pub fn new(home: &Home) -> Self {
        Self {
            file: home.path().join("sync.json"),
            state: Mutex::default(),
            changed: Condvar::new(),
            turn: Mutex::default(),
            secrets: Mutex::default(),
            health: Mutex::default(),
            progress: Mutex::default(),
        }
    }

    pub fn kept_local(&self) -> Result<Vec<Id>> {
        Ok(self.state()?.kept_local.iter().copied().collect())
    }

    pub fn all_kept_local(&self, db: &Connection) -> Result<Vec<Id>> {
        Ok(Vec::from_iter(self.state()?.all_kept_local(db)?))
    }

    pub fn keep_local(&self, projects: Vec<Id>) -> Result<()> {
        if projects.is_empty() {
            Ok(())
        } else {
            self.update(|state| state.kept_local.extend(projects))
        }
    }

    pub(super) fn state(&self) -> Result<Arc<State>> {
        self.loaded(&mut self.state.lock())
    }

    /// The change is on the disk before anyone sees it.
    pub(super) fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> Result<T> {
        let mut slot = self.state.lock();
        let mut state = State::clone(&*self.loaded(&mut slot)?);
        let output = change(&mut state);
        baton_log::write_private(&self.file, &serde_json::to_vec_pretty(&state)?)?;
        *slot = Some(Arc::new(state));
        self.changed.notify_all();
        Ok(output)
    }

    /// Sleeps until there is a remote to sync with in the background.
    pub(super) fn wait_until_wanted(&self) -> Result<Arc<State>> {
        let mut slot = self.state.lock();
        loop {
            let state = self.loaded(&mut slot)?;
            if state.background && state.device.is_some() && !state.remotes.is_empty() {
                return Ok(state);
            }
            self.changed.wait(&mut slot);
        }
    }

    fn loaded(&self, slot: &mut Option<Arc<State>>) -> Result<Arc<State>> {
        if let Some(state) = slot {
            return Ok(state.clone());
        }
        let state = match std::fs::read(&self.file) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => State::default(),
            Err(error) => return Err(Error::file("read", &self.file, &error).into()),
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(|error| {
                let cause = format!("{} is damaged: {error}.", self.file.display());
                let next_step = "Delete it, choose again which projects are kept local, and join with a new invite.";
                Error::new(Code::StoreDamaged, cause, next_step)
            })?,
        };
        Ok(slot.insert(Arc::new(state)).clone())
    }
}

/// The secrets of sync, each under a name made from what it is for.
impl Call {
    pub(super) fn keep_secret(&self, of: &str, secret: String) -> Result<()> {
        let name = secret_name(of);
        self.shared.environment.secrets.put(&name, secret.as_bytes())?;
        self.shared.syncing.secrets.lock().insert(name, secret);
        Ok(())
    }

    pub(super) fn secret<T>(&self, of: &str, read: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        let name = secret_name(of);
        let cached = self.shared.syncing.secrets.lock().get(&name).cloned();
        let secret = match cached {
            Some(secret) => Some(secret),
            None => {
                self.shared.environment.secrets.get(&name)?.and_then(|bytes| bytes.try_into().ok())
            }
        };
        self.shared.syncing.secrets.lock().extend(secret.clone().map(|secret| (name, secret)));
        secret.as_deref().and_then(read).ok_or_else(|| {
            let next_step =
                "Restore the keychain, or run `baton sync leave` and join with a new invite.";
            let cause = "A secret of sync is gone from where it was kept.";
            Error::new(Code::KeychainUnavailable, cause, next_step).into()
        })
    }

    pub(super) fn keep_pass(&self, pass: &Pass) -> Result<()> {
        self.keep_secret(&pass.recipient(), pass.code("key"))
    }

    pub(super) fn pass(&self, recipient: &str) -> Result<Pass> {
        self.secret(recipient, Pass::from_code)
    }

    /// The circle's keys.
    pub(super) fn keys(&self, state: &State) -> Result<Vec<Pass>> {
        state.keys.iter().map(|recipient| self.pass(recipient)).collect()
    }
}

fn secret_name(of: &str) -> String {
    format!("sync-{}", Id::derive("sync secret", &[of.as_bytes()]))
}
