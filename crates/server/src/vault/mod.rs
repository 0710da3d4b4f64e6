//! Stores Baton's secrets: in the OS keychain or, on a machine that had none at first use, in an owner-only file.
//!
//! If a secret wrongly seemed absent, Baton would create a new one, silently invalidating every handoff signed with the
//! old. So a [`Record`] lists which secrets exist and where, and a secret is reported as absent only if the record does
//! not list it.

#[cfg(target_os = "linux")]
mod bus;
mod file;
mod keychain;
mod pieces;
mod record;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::PathBuf;

use baton_api::daemon::SecretStore;
use baton_api::{Code, Error, Home, Result};
use data_encoding::BASE64;
use parking_lot::RwLock;

#[cfg(target_os = "linux")]
pub use bus::session_bus;
use file::SecretFile;
use keychain::Keychain;
use pieces::InPieces;
use record::Record;

/// A place that stores secrets by label: the keychain or the file. Secrets are strings, because some keychains store
/// nothing else.
trait Backend {
    fn read(&self, label: &str) -> Result<Option<String>>;
    fn write(&self, label: &str, secret: &str) -> Result<()>;
    fn delete(&self, label: &str) -> Result<()>;
}

pub struct Vault {
    record: PathBuf,
    file: SecretFile,
    /// An id for this data folder, included in the labels of the secrets that it stores.
    mark: String,
    /// Stops a read from using a label that a concurrent write is deleting.
    lock: RwLock<()>,
}

impl Vault {
    pub fn new(home: &Home) -> Self {
        let folder = dunce::canonicalize(home.path()).unwrap_or_else(|_| home.path().to_owned());
        Self {
            mark: format!(
                "{:.16}",
                blake3::hash(folder.as_os_str().as_encoded_bytes()).to_hex().as_str()
            ),
            record: Record::path(home),
            file: SecretFile(home.path().join("secrets.json")),
            lock: RwLock::default(),
        }
    }

    /// Where secrets are stored or, before first use, where they would be. It never prompts the person, and writes
    /// nothing.
    pub fn store(&self) -> Result<SecretStore> {
        Ok(self.load()?.map_or_else(first_choice, |record| record.store))
    }

    /// Checks that every secret can be read, and returns how many there are.
    pub fn check(&self) -> Result<usize> {
        let _lock = self.lock.read();
        let Some(Record { store, labels, .. }) = self.load()? else { return Ok(0) };
        labels.values().try_for_each(|label| self.fetch(store, label).map(drop))?;
        Ok(labels.len())
    }

    /// Moves every secret to `store`, and returns how many there were. The old copies are deleted last, so a failure
    /// loses nothing.
    pub fn move_to(&self, store: SecretStore) -> Result<usize> {
        let _lock = self.lock.write();
        let old = self.load()?.unwrap_or_else(|| Record::new(store));
        if store == SecretStore::Keychain {
            Keychain::require()?;
        }
        if old.store == store {
            return old.on_this_bus().save(&self.record).map(|()| 0);
        }
        let mut labels = BTreeMap::new();
        for (name, label) in &old.labels {
            let secret = self.fetch(old.store, label)?;
            labels.insert(name.clone(), self.write_new(store, name, &secret)?);
        }
        Record { store, labels, session_bus: old.session_bus }.on_this_bus().save(&self.record)?;
        for label in old.labels.values() {
            self.retire(old.store, label).map_err(|error| {
                let cause = format!("The secrets moved, but an old copy remains. {}", error.cause);
                Error::new(error.code, cause, format!("Delete `{label}` there by hand."))
            })?;
        }
        Ok(old.labels.len())
    }

    fn load(&self) -> Result<Option<Record>> {
        // Check for the secrets file before loading the record. The record is written first, so this order cannot see a
        // file without its record.
        let has_file = self.file.0.exists();
        match Record::load(&self.record)? {
            None if has_file => Err(self.lost(format!("{} is missing.", self.record.display()))),
            record => Ok(record),
        }
    }

    fn backend(&self, store: SecretStore) -> &dyn Backend {
        match store {
            SecretStore::Keychain => &InPieces(Keychain),
            SecretStore::File => &self.file,
        }
    }

    fn fetch(&self, store: SecretStore, label: &str) -> Result<Vec<u8>> {
        let place = match store {
            SecretStore::Keychain => "the keychain".to_owned(),
            SecretStore::File => self.file.0.display().to_string(),
        };
        let lost = |how| self.lost(format!("The secret `{label}` is {how} {place}."));
        let text = self.backend(store).read(label)?.ok_or_else(|| lost("missing from"))?;
        BASE64.decode(text.as_bytes()).map_err(|_| lost("damaged in"))
    }

    /// Stores a secret, checks it by reading it back, and returns its label.
    ///
    /// Each write gets a new random label. So two data folders never share one, and a write that timed out behind an
    /// unlock prompt cannot later overwrite a newer secret.
    fn write_new(&self, store: SecretStore, name: &str, secret: &[u8]) -> Result<String> {
        let label =
            format!("{name}-{}-{:016x}", self.mark, getrandom::u64().map_err(Error::internal)?);
        let (backend, text) = (self.backend(store), BASE64.encode(secret));
        backend.write(&label, &text)?;
        if backend.read(&label)? != Some(text) {
            return Err(Error::new(
                Code::KeychainUnavailable,
                "A secret did not read back as it was stored.",
                "Try again, or run `baton secrets move file`.",
            ));
        }
        Ok(label)
    }

    /// Deletes a stored secret, unless it is a keychain entry of another data folder. A copied data folder still lists
    /// the original's entries.
    fn retire(&self, store: SecretStore, label: &str) -> Result<()> {
        if store == SecretStore::Keychain && !label.contains(&self.mark) {
            return Ok(());
        }
        self.backend(store).delete(label)
    }

    fn lost(&self, cause: String) -> Error {
        let next_step = format!(
            "Restore it from a backup. To start afresh, giving up the handoffs made so far, delete {} and any {}.",
            self.record.display(),
            self.file.0.display()
        );
        Error::new(Code::KeychainUnavailable, cause, next_step)
    }

    /// Records the D-Bus address that has just worked, for a later daemon whose environment has none.
    fn remember_bus(&self) -> Result<()> {
        let _lock = self.lock.write();
        self.load()?.map_or(Ok(()), |record| record.on_this_bus().save(&self.record))
    }
}

impl baton_core::Secrets for Vault {
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let lock = self.lock.read();
        let Some(record) = self.load()? else { return Ok(None) };
        let Some(label) = record.labels.get(name) else { return Ok(None) };
        let secret = self.fetch(record.store, label)?;
        drop(lock);
        if record.clone().on_this_bus() != record
            && let Err(error) = self.remember_bus()
        {
            tracing::warn!(%error, "could not record the session bus");
        }
        Ok(Some(secret))
    }

    fn put(&self, name: &str, secret: &[u8]) -> Result<()> {
        let _lock = self.lock.write();
        let mut record = match self.load()? {
            Some(record) => record,
            None => {
                let record = Record::new(first_choice()).on_this_bus();
                record.save(&self.record)?;
                record
            }
        };
        let store = record.store;
        let replaced = record.labels.insert(name.to_owned(), self.write_new(store, name, secret)?);
        record.on_this_bus().save(&self.record)?;
        if let Some(Err(error)) = replaced.map(|label| self.retire(store, &label)) {
            tracing::warn!(%error, "could not delete a replaced secret");
        }
        Ok(())
    }
}

/// Chooses where to store secrets on first use. The file is chosen only if there is certainly no keychain, not if it is
/// merely locked or slow.
fn first_choice() -> SecretStore {
    if Keychain::is_absent() { SecretStore::File } else { SecretStore::Keychain }
}
