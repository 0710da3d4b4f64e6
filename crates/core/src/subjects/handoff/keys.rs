//! The secrets with which handoff envelopes are authenticated. The database holds only their ids;
//! the secrets themselves are in the keychain.

use baton_api::handoff::{KeysRotated, RotateKeys};
use baton_api::{Code, Error};
use baton_log::Id;

use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result, secrets};

/// The id and secret of the newest handoff key. The first handoff creates a key; after that, a new
/// key is made only when the person rotates keys.
pub fn current(call: &Call) -> Result<(Id, Vec<u8>)> {
    if let Some(key) =
        call.read(|db| db.value("SELECT key FROM handoff_keys ORDER BY rowid DESC", []))?
    {
        return Ok((key, secret(call, key)?));
    }
    make(call)
}

/// Creates a new key for future handoffs. Old keys are kept, so that existing envelopes still
/// verify.
pub fn rotate(call: &Call, _: RotateKeys) -> Result<KeysRotated> {
    Ok(KeysRotated { key_id: make(call)?.0.to_string() })
}

fn make(call: &Call) -> Result<(Id, Vec<u8>)> {
    let (key, secret) = (Id::random(), secrets::generate()?);
    adopt(call, key, &secret)?;
    Ok((key, secret.to_vec()))
}

/// Stores a handoff key, whether newly generated or received from a paired device.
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

/// The secret of the handoff key with this id, or `None` if this machine does not have it.
pub fn find(call: &Call, key: Id) -> Result<Option<Vec<u8>>> {
    let known = call.read(|db| db.value("SELECT key FROM handoff_keys WHERE key = ?", [key]))?;
    match known {
        Some(key) => secret(call, key).map(Some),
        // Ask the keychain anyway: a database restored from a backup may not list keys that it
        // still holds.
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
