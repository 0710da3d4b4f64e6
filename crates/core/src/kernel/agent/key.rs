//! Bearer keys. A key has the form `baton_ID_SECRET`, and only its hash is stored.

use baton_api::agent::{AddKey, Agent, Key, NewKey, RevokeKey};
use baton_api::{Code, Error};
use baton_log::{Header, Id};
use data_encoding::HEXLOWER;
use jiff::Timestamp;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::KeyId;
use crate::kernel::ids::TypedId;
use crate::kernel::record::Restore;
use crate::kernel::record::{self, Record, Revision};
use crate::kernel::sql::{self, Sql};
use crate::kernel::{Call, Result, Tx, ids, secrets};

#[derive(Debug, Serialize, Deserialize)]
pub struct KeyAdded {
    pub agent: String,
    pub hash: String,
    pub label: Option<String>,
}

impl Record for KeyAdded {
    const KIND: &'static str = "key/1";
    const NOT_IMPORTED: Option<&'static str> = Some("keys");
    const ERASABLE: bool = false;
    /// Keep the key when a backup is restored. If a restore dropped it, revoking the agent would miss the key, and a
    /// later restore could bring that key back.
    const ON_RESTORE: Option<Restore> = Some(Restore::Supporting);

    fn project(&self, db: &Connection, entry: Id, header: &Header) -> Result<()> {
        db.run(
            "INSERT INTO view_keys VALUES (?, ?, ?, ?)",
            (entry, header.subject, super::id(&self.agent), header.unix_ms),
        )
    }
}

/// Revokes the key that the entry's header names. The body is empty, so the revocation also works
/// in a store that received only the header.
#[derive(Debug, Serialize, Deserialize)]
pub struct KeyRevoked {}

impl Record for KeyRevoked {
    const KIND: &'static str = "key-revoked/1";
    const NOT_IMPORTED: Option<&'static str> = Some("revocations");
    const ERASABLE: bool = false;
    const ON_RESTORE: Option<Restore> = Some(Restore::Withdrawal);
}

/// Verifies a bearer key, and returns the key's id and its agent's name.
pub fn authenticate(db: &Connection, bearer: &str) -> Result<(Id, String)> {
    let unknown = || {
        Error::new(
            Code::Unauthenticated,
            "The bearer key is not known.",
            "`baton agent add NAME` makes one.",
        )
    };
    let key = bearer.split('_').nth(1).and_then(|id| id.parse().ok()).ok_or_else(unknown)?;
    // `blake3::Hash` compares in constant time.
    let matches = |added: &KeyAdded| {
        added.hash.parse::<blake3::Hash>().is_ok_and(|hash| hash == blake3::hash(bearer.as_bytes()))
    };
    let added = added(db, key)?.filter(matches).ok_or_else(unknown)?;
    check_not_revoked(db, key)?;
    Ok((key, added.agent))
}

pub fn check_not_revoked(db: &Connection, key: Id) -> Result<()> {
    match revoked_at(db, key)? {
        None => Ok(()),
        Some(time) => {
            let cause = format!("The key {} was revoked at {time}.", KeyId(key).show());
            Err(Error::new(Code::Revoked, cause, "Ask the person for a new one.").into())
        }
    }
}

pub fn add(call: &Call, input: AddKey) -> Result<NewKey> {
    input.label.as_deref().map_or(Ok(()), |label| ids::check_name("label", label))?;
    let name = super::valid_name(&input.name)?;
    issue(call, name.clone(), input.label, move |tx| super::require_active(tx.db, &name))
}

/// Creates a key, and stores its hash in the same transaction as `prepare`. The secret is kept out
/// of the transaction's result, because results are saved for retried requests.
pub fn issue(
    call: &Call,
    name: String,
    label: Option<String>,
    prepare: impl FnOnce(&Tx<'_>) -> Result<()> + Send + 'static,
) -> Result<NewKey> {
    let id = Id::random();
    let key = format!("baton_{id}_{}", HEXLOWER.encode(&secrets::generate()?));
    let added =
        KeyAdded { agent: name.clone(), hash: blake3::hash(key.as_bytes()).to_string(), label };
    let stored = call.write(move |tx| {
        prepare(tx)?;
        tx.append(Revision::of(id), &added)?;
        Ok(id)
    })?;
    let key_id = KeyId(stored).show();
    if stored != id {
        let cause =
            format!("The key {key_id} was made, but the daemon stopped before it could be shown.");
        return Err(Error::new(Code::Conflict, cause, "Revoke it, and make another.").into());
    }
    let workspaces = call.read(|db| super::describe(db, &name))?.workspaces;
    Ok(NewKey { name, key_id, key, workspaces })
}

pub fn revoke(call: &Call, input: RevokeKey) -> Result<Agent> {
    let key = KeyId::parse(&input.key_id)?;
    call.write(move |tx| {
        let added = added(tx.db, key.0)?.ok_or_else(|| key.unknown())?;
        revoke_once(tx, key.0)?;
        super::describe(tx.db, &added.agent)
    })
}

pub fn revoke_all(tx: &Tx<'_>, agent: Id) -> Result<()> {
    tx.db
        .column("SELECT subject FROM view_keys WHERE agent = ?", [agent])?
        .into_iter()
        .try_for_each(|key| revoke_once(tx, key))
}

pub fn list(db: &Connection, agent: Id) -> Result<Vec<Key>> {
    let keys = db.rows(
        "SELECT DISTINCT subject, time FROM view_keys WHERE agent = ? ORDER BY time",
        [agent],
    )?;
    let describe = |(key, time): (KeyId, i64)| {
        Ok(Key {
            key_id: key.show(),
            label: added(db, key.0)?.and_then(|added| added.label),
            created_at: sql::time(time),
            revoked_at: revoked_at(db, key.0)?,
        })
    };
    keys.into_iter().map(describe).collect()
}

fn revoke_once(tx: &Tx<'_>, key: Id) -> Result<()> {
    if revoked_at(tx.db, key)?.is_none() {
        tx.append(Revision::of(key), &KeyRevoked {})?;
    }
    Ok(())
}

fn added(db: &Connection, key: Id) -> Result<Option<KeyAdded>> {
    Ok(record::current(db, key)?.pop().map(|stored| stored.record))
}

fn revoked_at(db: &Connection, key: Id) -> Result<Option<Timestamp>> {
    let Some(revocation) = baton_log::heads(db, key, KeyRevoked::KIND)?.pop() else {
        return Ok(None);
    };
    Ok(baton_log::header(db, revocation)?.map(|header| header.time()))
}
