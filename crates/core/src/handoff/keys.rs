//! The handoff secrets. The store knows which exist; only the keychain knows what they are.

use baton_api::handoff::{KeysRotated, RotateKeys};
use baton_api::{Code, Error};
use baton_log::Id;

use crate::sql::Sql;
use crate::{Call, Result, secrets};

/// The key to seal with, made at the first handoff, and again only at the person's word.
pub fn current(call: &Call) -> Result<(Id, Vec<u8>)> {
    if let Some(key) =
        call.read(|db| db.value("SELECT key FROM handoff_keys ORDER BY rowid DESC", []))?
    {
        return Ok((key, secret(call, key)?));
    }
    make(call)
}

/// Old keys stay, for the envelopes that they sealed.
pub fn rotate(call: &Call, _: RotateKeys) -> Result<KeysRotated> {
    Ok(KeysRotated { key_id: make(call)?.0.to_string() })
}

fn make(call: &Call) -> Result<(Id, Vec<u8>)> {
    let (key, secret) = (Id::random(), secrets::generate()?);
    adopt(call, key, &secret)?;
    Ok((key, secret.to_vec()))
}

/// Keeps a new key, such as a paired device's.
pub fn adopt(call: &Call, key: Id, secret: &[u8]) -> Result<()> {
    if all(call)?.contains(&key) {
        return Ok(());
    }
    call.shared.environment.secrets.put(&name(key), secret)?;
    call.write_aside(move |tx| tx.db.run("INSERT OR IGNORE INTO handoff_keys VALUES (?)", [key]))
}

pub fn all(call: &Call) -> Result<Vec<Id>> {
    call.read(|db| db.column("SELECT key FROM handoff_keys ORDER BY key", []))
}

/// `None` if the key is not one of this machine's.
pub fn find(call: &Call, key: Id) -> Result<Option<Vec<u8>>> {
    let known = call.read(|db| db.value("SELECT key FROM handoff_keys WHERE key = ?", [key]))?;
    match known {
        Some(key) => secret(call, key).map(Some),
        // A store that was restored in place of a damaged one does not know its keys.
        None => Ok(call.shared.environment.secrets.get(&name(key))?),
    }
}

pub fn secret(call: &Call, key: Id) -> Result<Vec<u8>> {
    call.shared.environment.secrets.get(&name(key))?.ok_or_else(|| {
        let next_step = "Restore the keychain, or the data folder's secrets, from a backup. Baton never replaces a secret.";
        Error::new(Code::KeychainUnavailable, "The handoff secret is gone from where it was kept.", next_step).into()
    })
}

fn name(key: Id) -> String {
    format!("handoff-{key}")
}
