//! This device's sync settings and pairing. They are in a file next to the database, so that they
//! survive a restore or a damaged database.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use baton_api::sync::Progress;
use baton_api::{Code, Error, Home};
use baton_log::Id;
use baton_sync::{Device, Issued, Location, Profile, PublicKey, Roster, SecretKey};
use parking_lot::{Condvar, Mutex};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::health::Health;
use crate::kernel::workspace::{self, Joins};
use crate::kernel::{Call, Result};

#[derive(Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub kept_local: BTreeSet<Id>,
    /// Projects that the person lets sync, although they are inside a project that is excluded from
    /// sync.
    pub excepted: BTreeSet<Id>,
    pub artefact_cap_bytes: u64,
    pub background: bool,
    pub remotes: Vec<Location>,
    /// This device's public identity, once it is paired.
    pub device: Option<PublicKey>,
    /// The public halves of the group's encryption keys. The private halves are in the keychain, as
    /// is the device's own.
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
    /// Every workspace id of the projects that must not be synced: those that the person named, and
    /// those nested inside them.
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

    pub fn device(&self) -> Result<&PublicKey> {
        self.device.as_ref().ok_or_else(|| {
            let next_step = "Run `baton sync init REMOTE` on the first device, and `baton sync join` on the others.";
            Error::not_found("This device is not paired with any other.", next_step).into()
        })
    }

    /// The other devices that are still paired, with their ids.
    pub fn others(&self) -> impl Iterator<Item = (Id, &Device)> {
        let all = self.roster.devices().iter().map(|(id, device)| (*id, device));
        all.filter(|(id, device)| {
            self.device.as_ref() != Some(&device.public_key) && !self.roster.is_removed(*id)
        })
    }

    pub fn is_removed(&self) -> bool {
        // A device that was invited by an already removed device is missing from the list of paired
        // devices, and counts as removed too.
        self.device.as_ref().map(PublicKey::id).is_some_and(|device| {
            self.roster.is_removed(device) || !self.roster.devices().contains_key(&device)
        })
    }

    /// Fails unless this device is paired and has not been removed.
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
    /// Held during a round of sync or a change of pairing, so that only one runs at a time.
    pub exclusive: Mutex<()>,
    /// A cache of keychain secrets by name. The keychain is slow, and may become locked while the
    /// daemon syncs in the background.
    secrets: Mutex<HashMap<String, String>>,
    /// The keys that each bucket's AWS profile last gave, by the remote's name.
    pub issued_keys: Mutex<HashMap<String, (Profile, Issued)>>,
    /// The latest sync results, by the remote's name.
    pub health: Mutex<HashMap<String, Health>>,
    pub progress: Mutex<Option<Progress>>,
}

impl Syncing {
    pub fn new(home: &Home) -> Self {
        Self {
            file: home.path().join("sync.json"),
            state: Mutex::default(),
            changed: Condvar::new(),
            exclusive: Mutex::default(),
            secrets: Mutex::default(),
            issued_keys: Mutex::default(),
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

    pub fn state(&self) -> Result<Arc<State>> {
        self.loaded(&mut self.state.lock())
    }

    /// Changes the state. The change is written to disk before any other thread can see it.
    pub fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> Result<T> {
        let mut slot = self.state.lock();
        let mut state = State::clone(&*self.loaded(&mut slot)?);
        let output = change(&mut state);
        baton_log::write_private(&self.file, &serde_json::to_vec_pretty(&state)?)?;
        *slot = Some(Arc::new(state));
        self.changed.notify_all();
        Ok(output)
    }

    /// Blocks until this device is paired, has a remote, and has background sync turned on.
    pub fn wait_until_wanted(&self) -> Result<Arc<State>> {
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

/// Access to sync's secrets in the keychain. Each is stored under a name derived from the public
/// key or the remote that it belongs to.
impl Call {
    pub(crate) fn keep_secret(&self, of: &str, secret: String) -> Result<()> {
        let name = secret_name(of);
        self.shared.environment.secrets.put(&name, secret.as_bytes())?;
        self.syncing().secrets.lock().insert(name, secret);
        Ok(())
    }

    pub(crate) fn secret<T>(&self, of: &str, read: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        let name = secret_name(of);
        let cached = self.syncing().secrets.lock().get(&name).cloned();
        let secret = match cached {
            Some(secret) => Some(secret),
            None => {
                self.shared.environment.secrets.get(&name)?.and_then(|bytes| bytes.try_into().ok())
            }
        };
        self.syncing().secrets.lock().extend(secret.clone().map(|secret| (name, secret)));
        secret.as_deref().and_then(read).ok_or_else(|| {
            let next_step =
                "Restore the keychain, or run `baton sync leave` and join with a new invite.";
            let cause = "A secret of sync is gone from where it was kept.";
            Error::new(Code::KeychainUnavailable, cause, next_step).into()
        })
    }

    pub(crate) fn keep_secret_key(&self, secret_key: &SecretKey) -> Result<()> {
        self.keep_secret(&secret_key.recipient(), secret_key.code("key"))
    }

    pub(crate) fn secret_key(&self, recipient: &str) -> Result<SecretKey> {
        self.secret(recipient, SecretKey::from_code)
    }

    /// The encryption keys that the paired devices share, old and current.
    pub(crate) fn keys(&self, state: &State) -> Result<Vec<SecretKey>> {
        state.keys.iter().map(|recipient| self.secret_key(recipient)).collect()
    }
}

fn secret_name(of: &str) -> String {
    format!("sync-{}", Id::derive("sync secret", &[of.as_bytes()]))
}
