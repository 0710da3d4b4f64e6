//! Artefacts: large outputs that an agent stores outside its conversation. Equal contents share one
//! blob, and each owner has a record of the blob with its own expiry.
//!
//! The id under which the log files an artefact's record is random, and the content's hash is only
//! in the body. So once an artefact is erased, its header does not reveal what the content was.

mod access;
mod excerpt;
mod lines;
mod list;
mod masked;
mod media_type;
mod put;
mod retention;
mod search;
mod transfer;
pub mod travel;

#[cfg(test)]
mod tests;

use baton_api::Error;
use baton_api::artefact::Artefact;
use baton_log::{Header, Id};
use blake3::Hash;
use jiff::Timestamp;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

pub use self::access::{is_live, missing, require_own};
pub use self::masked::secrets_in;
pub use self::retention::{described, hash_in, is_recorded, named, recorded};
pub use self::travel::{Outgoing, outgoing};
use crate::kernel::Expiring;
use crate::kernel::abbreviation::IdSource;
use crate::kernel::record::{self, Kind, Record, Stored};
use crate::kernel::sql::{self, Sql};
use crate::kernel::{Call, Failure, Result, Subject, agent, clock};

pub static SUBJECT: Subject = Subject {
    views: "CREATE TABLE view_artefacts (hash TEXT, owner BLOB, subject BLOB, entry BLOB, mime_type TEXT, tool_origin TEXT,
                expires INTEGER, size INTEGER, PRIMARY KEY (hash, owner, subject, entry)) WITHOUT ROWID;",
    kinds: &[Kind::of::<ArtefactRecord>()],
    operations: |router| {
        router.on(put::put);
        router.on(excerpt::get);
        router.on(list::list);
        router.on(list::usage);
        router.on(retention::extend);
        router.on(transfer::upload);
        router.on(transfer::download);
    },
    ids: &[IdSource::of_text("art_", "SELECT 'art_' || hash FROM view_artefacts")],
    blobs: retention::blobs,
    expiring: Some(Expiring::Entries { find: retention::expired }),
    ..Subject::EMPTY
};

pub const KIND: &str = ArtefactRecord::KIND;
const PREFIX: &str = "art_";
/// The fewest digits to which an id may be shortened.
const FEWEST_DIGITS: usize = 8;

#[derive(Debug, Clone, Serialize, Deserialize)]
struct ArtefactRecord {
    /// The BLAKE3 hash of the contents, in lower-case hex.
    hash: String,
    size: u64,
    /// The agent that owns the record. This can differ from the entry's author, because the person
    /// can extend an agent's artefact.
    owner: Id,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    file_name: Option<String>,
    mime_type: String,
    tool_origin: Option<String>,
    /// Whether the contents were given as base64, in which case they are returned as base64 by
    /// default.
    as_base64: bool,
    created_at: Timestamp,
    expires_at: Timestamp,
}

impl Record for ArtefactRecord {
    const KIND: &'static str = "artefact/1";
    const NOT_IMPORTED: Option<&'static str> = Some("artefacts");

    fn project(&self, db: &Connection, entry: Id, header: &Header) -> Result<()> {
        let expires = self.expires_at.as_millisecond();
        let Self { hash, owner, mime_type, tool_origin, size, .. } = self;
        db.run(
            "INSERT INTO view_artefacts VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (hash, owner, header.subject, entry, mime_type, tool_origin, expires, size),
        )
    }
}

impl ArtefactRecord {
    fn id(&self) -> String {
        format!("{PREFIX}{}", self.hash)
    }

    fn is_live(&self, db: &Connection, call: &Call) -> Result<bool> {
        retention::is_unexpired(db, call, &self.hash, self.expires_at)
    }

    fn describe(&self, db: &Connection, call: &Call) -> Result<Artefact> {
        let is_own = self.owner == call.caller.id;
        Ok(Artefact {
            artefact_id: self.id(),
            file_name: self.file_name.clone(),
            mime_type: self.mime_type.clone(),
            tool_origin: self.tool_origin.clone(),
            size_bytes: self.size,
            created_at: self.created_at,
            expires_at: self.expires_at,
            kept_for_open_work: (self.expires_at <= call.now && self.is_live(db, call)?)
                .then_some(true),
            owner: (!is_own).then(|| agent::name(db, self.owner)).transpose()?,
        })
    }
}

/// Whether `text` has the form of an artefact id, whole or shortened.
pub fn is_id(text: &str) -> bool {
    digits(text).is_some()
}

/// The hash in a whole id.
fn parse(id: &str) -> Option<Hash> {
    Hash::from_hex(digits(id)?).ok()
}

/// The lower-case digits of an id, which may have been shortened for a list or cut off with "…".
fn digits(id: &str) -> Option<String> {
    let (prefix, hex) = id.trim().trim_end_matches('…').split_at_checked(PREFIX.len())?;
    let is_hex =
        (FEWEST_DIGITS..=64).contains(&hex.len()) && hex.bytes().all(|it| it.is_ascii_hexdigit());
    (is_hex && prefix.eq_ignore_ascii_case(PREFIX)).then(|| hex.to_ascii_lowercase())
}

/// Each owner's record of an artefact, expired or not, latest expiry first. Empty for a malformed
/// id, and for a shortened one that fits several artefacts.
fn records(db: &Connection, id: &str) -> Result<Vec<Stored<ArtefactRecord>>> {
    let sql =
        "SELECT DISTINCT hash FROM view_artefacts WHERE hash >= ?1 AND hash < ?1 || 'g' LIMIT 2";
    let Ok([hash]) = <[String; 1]>::try_from(db.column(sql, [digits(id)])?) else {
        return Ok(Vec::new());
    };
    let sql =
        "SELECT entry, max(expires + coalesce(delay, 0)) AS last
               FROM view_artefacts JOIN heads USING (subject, entry) LEFT JOIN misdated USING (entry)
               WHERE hash = ? GROUP BY owner ORDER BY last DESC";
    let entries = db.column(sql, [hash])?;
    entries.into_iter().filter_map(|entry| load(db, entry).transpose()).collect()
}

/// Loads an artefact's record, correcting its times if they were written by a wrong clock.
fn load(db: &Connection, entry: Id) -> Result<Option<Stored<ArtefactRecord>>> {
    let Some(mut stored) = record::load::<ArtefactRecord>(db, entry)? else { return Ok(None) };
    let ArtefactRecord { created_at, expires_at, .. } = &mut stored.record;
    *expires_at = clock::expiry(db, entry, *expires_at)?;
    if *created_at == stored.header.time() {
        *created_at = clock::believed(db, entry)?.map_or(*created_at, sql::time);
    }
    Ok(Some(stored))
}

fn unknown(id: &str) -> Failure {
    Error::not_found(format!("There is no artefact `{id:.80}`."), "`artefact_list` gives the ids.")
        .into()
}

pub fn ids_of(blobs: &[Hash]) -> Vec<String> {
    blobs.iter().map(|hash| format!("{PREFIX}{hash}")).collect()
}
