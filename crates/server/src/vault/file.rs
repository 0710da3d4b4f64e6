//! The owner-only file in which secrets are stored on a machine with no keychain.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use baton_api::{Code, Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Backend;

pub struct SecretFile(pub PathBuf);

impl SecretFile {
    fn load(&self) -> Result<BTreeMap<String, String>> {
        Ok(read_json(&self.0)?.unwrap_or_default())
    }
}

impl Backend for SecretFile {
    fn read(&self, label: &str) -> Result<Option<String>> {
        Ok(self.load()?.remove(label))
    }

    fn write(&self, label: &str, secret: &str) -> Result<()> {
        let mut secrets = self.load()?;
        secrets.insert(label.to_owned(), secret.to_owned());
        write_json(&self.0, &secrets)
    }

    fn delete(&self, label: &str) -> Result<()> {
        let mut secrets = self.load()?;
        secrets.remove(label);
        if secrets.is_empty() {
            return fs::remove_file(&self.0)
                .map_err(|error| Error::file("delete", &self.0, &error));
        }
        write_json(&self.0, &secrets)
    }
}

/// Reads a JSON file. Returns `None` only if the file does not exist; any other failure is an error.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let unusable = |cause, next_step| Error::new(Code::KeychainUnavailable, cause, next_step);
    let bytes = match fs::read(path) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => {
            let cause = format!("Could not read {}: {error}.", path.display());
            return Err(unusable(cause, "Check its permissions."));
        }
    };
    // Report only the line number, since the parser's own message could quote a secret.
    serde_json::from_slice(&bytes).map(Some).map_err(|error| {
        let cause = format!("{} is damaged at line {}.", path.display(), error.line());
        unusable(cause, "Repair it, or restore it from a backup.")
    })
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_vec_pretty(value).map_err(Error::internal)?;
    baton_core::write_private(path, &json).map_err(|error| Error::file("write", path, &error))
}
