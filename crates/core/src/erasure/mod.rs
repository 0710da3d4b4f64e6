//! Erasure: permanently destroying stored text.
//!
//! An erasure is a signed log entry that names single revisions or whole subjects. Their bodies are
//! deleted, and are refused if they arrive again. Their headers stay, so the log still verifies,
//! and erasing a revision does not make the previous revision current again.

mod copies;
mod erase;
mod reaper;

#[cfg(test)]
mod tests;

use baton_log::{Entry, Header, Id, Migration};
use itertools::Itertools;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

pub use self::copies::{
    SET_ASIDE, UnnotedCopies, note_copy_on_disk, note_restore, note_unfinished_copy,
    note_unknown_copy,
};
use crate::call::Tx;
use crate::record::{self, Kind, Record, Revision};
use crate::sql::Sql;
use crate::{Call, Result, Subject, artefact, boundary, conversation, sync, views};

pub static SUBJECT: Subject = Subject {
    views: "CREATE TABLE view_erasures (target BLOB, entry BLOB, with_copies INTEGER, PRIMARY KEY (target, entry)) WITHOUT ROWID;
            CREATE TABLE view_copies (source BLOB, entry BLOB, PRIMARY KEY (source, entry)) WITHOUT ROWID;",
    migrations: &[Migration {
        name: "erasure/1",
        sql: "CREATE TABLE copies_on_disk (path TEXT PRIMARY KEY, entries INTEGER NOT NULL) WITHOUT ROWID;",
    }, Migration {
        name: "erasure/2",
        sql: "CREATE TABLE unfinished_copies (path TEXT NOT NULL, run BLOB NOT NULL);
              CREATE TABLE saved_files (path TEXT, record TEXT, PRIMARY KEY (path, record)) WITHOUT ROWID;",
    }, Migration {
        name: "reaper/1",
        // Expired entries and conversations that wait for deletion, with the time at which this
        // device first saw each as expired.
        sql: "CREATE TABLE spent (id BLOB PRIMARY KEY, since INTEGER NOT NULL) WITHOUT ROWID;",
    }],
    kinds: &[Kind::of::<Erasure>()],
    operations: |router| {
        router.on(erase::erase);
        router.on(copies::note_saved_file);
        router.on(reaper::tidy);
    },
};

pub const KIND: &str = Erasure::KIND;

#[derive(Debug, Default, Serialize, Deserialize)]
struct Erasure {
    entries: Vec<Id>,
    /// Subjects whose entries are all erased, including entries that arrive later.
    subjects: Vec<Id>,
    /// Whether copies in handoffs are erased too. True when the person erases. False when expired
    /// data is cleaned up, since a handoff may outlive the session version that it copied.
    with_copies: bool,
}

impl Record for Erasure {
    const KIND: &'static str = "erase/1";
    const ERASABLE: bool = false;

    fn project(&self, db: &Connection, entry: Id, _: &Header) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO view_erasures VALUES (?, ?, ?)";
        self.entries
            .iter()
            .chain(&self.subjects)
            .try_for_each(|target| db.run(sql, (target, entry, self.with_copies)))
    }
}

/// Whether an erasure names this entry or its subject, and the entry's kind can be erased.
pub fn covers(db: &Connection, id: Id, header: &Header) -> Result<bool> {
    let named = db.value::<Id>(
        "SELECT entry FROM view_erasures WHERE target IN (?, ?)",
        [id, header.subject],
    )?;
    Ok(named.is_some() && is_erasable(header))
}

/// The arrival numbers (positions in this store's log) of the entries whose bodies were erased.
pub fn erased_arrivals(db: &Connection) -> Result<Vec<u64>> {
    let sql = "SELECT arrival FROM entries
               WHERE (entry IN (SELECT target FROM view_erasures) OR subject IN (SELECT target FROM view_erasures))
               AND NOT EXISTS (SELECT 1 FROM bodies WHERE bodies.arrival = entries.arrival)";
    db.column(sql, [])
}

/// Whether the person erased this entry or subject, in which case no new copy of it may be made.
pub fn was_ordered(db: &Connection, target: Id) -> Result<bool> {
    Ok(db
        .value::<Id>("SELECT entry FROM view_erasures WHERE target = ? AND with_copies", [target])?
        .is_some())
}

/// An entry of a kind unknown to this version of Baton may hold user text, so it counts as
/// erasable.
fn is_erasable(header: &Header) -> bool {
    record::kind(&header.kind).is_none_or(|kind| kind.erasable)
}

/// Stores an authenticated entry from a sync, an import or a backup, and returns whether its header
/// or body was new. If the entry was erased here, its body is dropped. If the entry is itself an
/// erasure, that erasure is carried out.
pub fn admit(tx: &Tx<'_>, mut entry: Entry) -> Result<bool> {
    if covers(tx.db, entry.id(), &entry.header)? {
        entry.body = None;
    }
    if !(baton_log::insert(tx.db, &entry)? || baton_log::fill(tx.db, &entry)?) {
        return Ok(false);
    }
    views::project(tx.db, &entry)?;
    obey(tx.db, &entry)?;
    Ok(true)
}

/// If `entry` is an erasure, deletes the bodies that it names.
pub fn obey(db: &Connection, entry: &Entry) -> Result<()> {
    record::decode::<Erasure>(entry).map_or(Ok(()), |erasure| destroy(db, &erasure.targets(db)?))
}

/// Removes erased text from the database's files and the artefact folder, unless that is already
/// done. This happens after the erasure commits, so a crash can leave it for a later call.
pub fn finish(call: &Call) -> Result<()> {
    copies::note_postponed(call)?;
    copies::remove_abandoned(call)?;
    let sql = "SELECT count(*) FROM view_erasures WHERE with_copies
               HAVING count(*) != coalesce((SELECT CAST(value AS INTEGER) FROM properties WHERE name = 'scrubbed'), 0)";
    let Some(erased) = call.read(|db| db.value::<u64>(sql, []))? else { return Ok(()) };
    artefact::sweep(call)?;
    call.shared.store.scrub()?;
    call.write_aside(move |tx| {
        tx.db.run("REPLACE INTO properties VALUES ('scrubbed', ?)", [erased])
    })
}

/// Erases copies of erased records that the original erasure missed, because the copy was made on
/// another device. Both the erasure and the copy may refer to an entry or to its whole subject.
pub fn erase_stray_copies(tx: &Tx<'_>) -> Result<()> {
    let sql = "SELECT DISTINCT entry FROM view_copies WHERE EXISTS (
                   SELECT 1 FROM view_erasures WHERE with_copies AND target IN (
                       SELECT source
                       UNION ALL SELECT subject FROM entries WHERE entry = source
                       UNION ALL SELECT entry FROM entries WHERE subject = source))";
    let entries = with_copies(tx.db, tx.db.column(sql, [])?)?;
    if entries.is_empty() {
        Ok(())
    } else {
        Erasure { entries, subjects: Vec::new(), with_copies: true }.carry_out(tx, Id::NONE)
    }
}

impl Erasure {
    fn carry_out(&self, tx: &Tx<'_>, workspace: Id) -> Result<()> {
        tx.append(Revision::of(Id::random()).within(workspace), self)?;
        destroy(tx.db, &self.targets(tx.db)?)
    }

    /// The stored entries that this erasure names and that still have a body.
    fn targets(&self, db: &Connection) -> Result<Vec<Id>> {
        with_bodies(db, self.covered(db)?)
    }

    /// The stored, erasable entries that this erasure names, sorted by id.
    fn covered(&self, db: &Connection) -> Result<Vec<Id>> {
        let mut headers = Vec::new();
        for id in &self.entries {
            headers.extend(baton_log::header(db, *id)?.map(|header| (*id, header)));
        }
        for subject in &self.subjects {
            headers.extend(baton_log::headers_of(db, *subject)?);
        }
        let erasable = headers.into_iter().filter(|(_, header)| is_erasable(header));
        Ok(erasable.map(|(id, _)| id).sorted().dedup().collect())
    }
}

fn with_bodies(db: &Connection, entries: Vec<Id>) -> Result<Vec<Id>> {
    let mut whole = Vec::new();
    for id in entries {
        if baton_log::has_body(db, id)? == Some(true) {
            whole.push(id);
        }
    }
    Ok(whole)
}

/// The entries that are direct or indirect copies of an entry for which `is_source` is true.
pub fn copies_from(db: &Connection, is_source: impl Fn(&Header) -> bool) -> Result<Vec<Id>> {
    let sql = "SELECT coalesce((SELECT entry FROM entries WHERE subject = source), source), entry FROM view_copies";
    let mut copies = Vec::new();
    for (source, copy) in db.rows::<(Id, Id)>(sql, [])? {
        copies.extend(baton_log::header(db, source)?.filter(&is_source).map(|_| copy));
    }
    with_copies(db, copies)
}

/// Returns `entries` followed by all their direct and indirect copies.
fn with_copies(db: &Connection, mut entries: Vec<Id>) -> Result<Vec<Id>> {
    let mut known: std::collections::HashSet<Id> = entries.iter().copied().collect();
    let mut next = 0;
    while let Some(source) = entries.get(next).copied() {
        let sql = "SELECT entry FROM view_copies WHERE source IN (?1, (SELECT subject FROM entries WHERE entry = ?1))";
        entries
            .extend(db.column::<Id>(sql, [source])?.into_iter().filter(|copy| known.insert(*copy)));
        next += 1;
    }
    Ok(entries)
}

fn destroy(db: &Connection, entries: &[Id]) -> Result<()> {
    sync::forget_erased(db)?;
    conversation::forget_erased(db)?;
    if entries.is_empty() {
        return Ok(());
    }
    boundary::erasing::forget_reads(db, entries)?;
    views::forget(db, entries)?;
    for entry in entries {
        baton_log::remove_body(db, *entry)?;
    }
    // Replies cached for retried requests may quote the erased text, so blank them all. The request
    // ids stay, so a retry is still not applied twice. Without OR IGNORE, SQLite would keep every
    // changed page in memory in case it had to roll the statement back.
    db.run("UPDATE OR IGNORE requests SET reply = '' WHERE reply != ''", [])
}
