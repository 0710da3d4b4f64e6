//! Artefact expiry, and the look-ups that erasure, clean-up and sync need.

use baton_api::artefact::{ArtefactList, ExtendArtefact};
use baton_api::{Error, limits};
use baton_log::{Entry, Id};
use blake3::Hash;
use itertools::Itertools;
use jiff::Timestamp;
use rusqlite::Connection;

use super::{ArtefactRecord, parse, records, unknown};
use crate::kernel::record::{self, Revision};
use crate::kernel::sql::{self, Sql};
use crate::kernel::{Call, Result, Tx, agent};
use crate::subjects::work;

const DAY: u64 = 24 * 60 * 60;
const USUAL_LIFE: u64 = 7 * DAY;
const LONGEST_LIFE: u64 = 90 * DAY;

pub fn expiry(call: &Call, ttl_seconds: Option<u64>) -> Result<Timestamp> {
    let cause = match ttl_seconds.unwrap_or(USUAL_LIFE) {
        seconds @ 1..=LONGEST_LIFE => return call.expiry(seconds),
        0 => "`ttl_seconds` is 0, and no artefact is kept for ever.".to_owned(),
        seconds => {
            format!("`ttl_seconds` is {seconds}, and an artefact is kept for 90 days at most.")
        }
    };
    Err(Error::invalid(cause, format!("Give 1 to {LONGEST_LIFE}, or leave it out for 7 days."))
        .into())
}

/// Moves an artefact's expiry later, for every owner whose record would expire sooner.
pub fn extend(call: &Call, input: ExtendArtefact) -> Result<ArtefactList> {
    let expires_at = expiry(call, input.ttl_seconds)?;
    call.write(move |tx| {
        let mut artefacts = Vec::new();
        for stored in records(tx.db, &input.artefact_id)? {
            let mut record = stored.record;
            if record.expires_at < expires_at {
                record.expires_at = expires_at;
                let revision = Revision::next::<ArtefactRecord>(tx.db, stored.header.subject)?;
                tx.append(revision.within(stored.header.workspace), &record)?;
            }
            artefacts.push(record.describe(tx.db, tx)?);
        }
        if artefacts.is_empty() {
            return Err(unknown(&input.artefact_id));
        }
        Ok(ArtefactList {
            count: artefacts.len(),
            artefacts,
            left_out: 0,
            next_cursor: None,
            expired: None,
        })
    })
}

/// The ids under which the log files an artefact's records, for every owner or only for `owner`.
pub fn named(db: &Connection, id: &str, owner: Option<&str>) -> Result<Vec<Id>> {
    let sql =
        "SELECT DISTINCT subject FROM view_artefacts WHERE hash = ? AND owner = coalesce(?, owner)";
    let subjects =
        db.column(sql, (parse(id).map(|hash| hash.to_string()), owner.map(agent::id)))?;
    if subjects.is_empty() { Err(unknown(id)) } else { Ok(subjects) }
}

/// Whether an artefact's record is unexpired. An artefact that an open work item cites does not
/// expire.
pub fn is_unexpired(
    db: &Connection,
    call: &Call,
    hash: &str,
    expires_at: Timestamp,
) -> Result<bool> {
    Ok(expires_at > call.now || work::is_cited(db, hash)?)
}

/// The entries of the records that are no longer live.
pub fn expired(tx: &Tx<'_>) -> Result<Vec<Id>> {
    let sql = "SELECT entry, hash, max(expires + coalesce(delay, 0)) OVER (PARTITION BY subject)
               FROM view_artefacts LEFT JOIN misdated USING (entry)";
    let mut expired = Vec::new();
    for (entry, hash, expires) in tx.db.rows::<(Id, String, i64)>(sql, [])? {
        if !is_unexpired(tx.db, tx, &hash, sql::time(expires))? {
            expired.push(entry);
        }
    }
    Ok(expired)
}

/// The hash, size and log entry of every artefact record.
pub fn recorded(db: &Connection) -> Result<Vec<(Hash, u64, Entry)>> {
    let ids = db.column::<Id>("SELECT entry FROM view_artefacts", [])?.into_iter();
    let entries = ids.map(|id| Ok(baton_log::get(db, id)?)).flatten_ok();
    entries
        .filter_map_ok(|entry| described(&entry).map(|(hash, size)| (hash, size, entry)))
        .collect()
}

/// The artefact's hash and size, if `entry` is an artefact record within the size limit.
pub fn described(entry: &Entry) -> Option<(Hash, u64)> {
    let ArtefactRecord { hash, size, .. } = record::decode(entry)?;
    Some((Hash::from_hex(hash).ok()?, size)).filter(|_| size <= limits::ARTEFACT.bytes as u64)
}

pub fn is_recorded(db: &Connection, hash: &Hash) -> Result<bool> {
    let sql = "SELECT entry FROM view_artefacts WHERE hash = ?";
    Ok(db.value::<Id>(sql, [hash.to_string()])?.is_some())
}

/// The hash, in hex, of the artefact that the entry with this id is a record of.
pub fn hash_in(db: &Connection, entry: Id) -> Result<Option<String>> {
    db.value("SELECT hash FROM view_artefacts WHERE entry = ?", [entry])
}

/// The hashes of the blobs that any artefact record refers to, expired or not.
pub fn blobs(db: &Connection) -> Result<Vec<Hash>> {
    let hashes = db.column::<String>("SELECT DISTINCT hash FROM view_artefacts", [])?;
    Ok(hashes.iter().filter_map(|hex| Hash::from_hex(hex).ok()).collect())
}
