//! Erasure: permanently destroying stored text.
//!
//! An erasure is a signed log entry that names single revisions or whole records with all their revisions ("subjects").
//! Their bodies are deleted, and are refused if they arrive again. Their headers stay, so the log still verifies, and
//! erasing a revision does not make the previous revision current again.

use baton_log::{Entry, Header, Id};
use itertools::Itertools;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::Subjects;
use crate::kernel::record::Restore;
use crate::kernel::record::{self, Kind, Record, Revision};
use crate::kernel::sql::Sql;
use crate::kernel::{Result, Subject, Tx, search, views};

pub static SUBJECT: Subject = Subject {
    views: "CREATE TABLE view_erasures (target BLOB, entry BLOB, with_copies INTEGER, PRIMARY KEY (target, entry)) WITHOUT ROWID;
            CREATE TABLE view_copies (source BLOB, entry BLOB, PRIMARY KEY (source, entry)) WITHOUT ROWID;",
    kinds: &[Kind::of::<Erasure>()],
    ..Subject::EMPTY
};

pub const KIND: &str = Erasure::KIND;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Erasure {
    pub entries: Vec<Id>,
    /// The records whose revisions are all erased, including revisions that arrive later.
    pub subjects: Vec<Id>,
    /// Whether copies in handoffs are erased too. True when the person erases. False when expired
    /// data is cleaned up, since a handoff may outlive the session version that it copied.
    pub with_copies: bool,
}

impl Record for Erasure {
    const KIND: &'static str = "erase/1";
    const NOT_IMPORTED: Option<&'static str> = Some("erasures");
    const ERASABLE: bool = false;
    /// The person's erasures survive a restore. Automatic erasures of expired data do not, since a version that has
    /// expired here may be the latest in the backup.
    const ON_RESTORE: Option<Restore> = Some(Restore::Withdrawal);

    fn outlasts_restore(&self, _: &Connection, _: Id) -> Result<bool> {
        Ok(self.with_copies)
    }

    fn project(&self, db: &Connection, entry: Id, _: &Header) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO view_erasures VALUES (?, ?, ?)";
        self.entries
            .iter()
            .chain(&self.subjects)
            .try_for_each(|target| db.run(sql, (target, entry, self.with_copies)))
    }
}

/// Whether an erasure names this log entry or the record that it is a revision of, and the entry's kind can be erased.
pub fn covers(db: &Connection, subjects: Subjects, id: Id, header: &Header) -> Result<bool> {
    let named = db.value::<Id>(
        "SELECT entry FROM view_erasures WHERE target IN (?, ?)",
        [id, header.subject],
    )?;
    Ok(named.is_some() && is_erasable(subjects, header))
}

/// The arrival numbers (positions in this store's log) of the entries whose bodies were erased.
pub fn erased_arrivals(db: &Connection) -> Result<Vec<u64>> {
    let sql = "SELECT arrival FROM entries
               WHERE (entry IN (SELECT target FROM view_erasures) OR subject IN (SELECT target FROM view_erasures))
               AND NOT EXISTS (SELECT 1 FROM bodies WHERE bodies.arrival = entries.arrival)";
    db.column(sql, [])
}

/// Whether the person erased this log entry or record, in which case no new copy of it may be made.
pub fn was_erased_by_person(db: &Connection, target: impl Into<Id>) -> Result<bool> {
    let target: Id = target.into();
    Ok(db
        .value::<Id>("SELECT entry FROM view_erasures WHERE target = ? AND with_copies", [target])?
        .is_some())
}

/// An entry of a kind unknown to this version of Baton may hold private text, so it counts as erasable.
pub fn is_erasable(subjects: Subjects, header: &Header) -> bool {
    subjects.kind(&header.kind).is_none_or(|kind| kind.erasable)
}

/// Stores an authenticated entry from a sync, an import or a backup, and returns whether its header
/// or body was new. If the entry was erased here, its body is dropped. If the entry is itself an
/// erasure, that erasure is carried out.
pub fn admit(tx: &Tx<'_>, mut entry: Entry) -> Result<bool> {
    if covers(tx.db, tx.shared.subjects, entry.id(), &entry.header)? {
        entry.body = None;
    }
    tx.shared.routine.interrupt(tx.db)?;
    if !(baton_log::insert(tx.db, &entry)? || baton_log::fill(tx.db, &entry)?) {
        return Ok(false);
    }
    views::project(tx.db, tx.shared.subjects, &entry)?;
    apply_if_erasure(tx, &entry)?;
    Ok(true)
}

/// If `entry` is an erasure, deletes the bodies that it names.
pub fn apply_if_erasure(tx: &Tx<'_>, entry: &Entry) -> Result<()> {
    record::decode::<Erasure>(entry).map_or(Ok(()), |erasure| erasure.destroy(tx))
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
    pub fn carry_out(&self, tx: &Tx<'_>, workspace: Id) -> Result<()> {
        tx.append(Revision::of(Id::random()).within(workspace), self)?;
        self.destroy(tx)
    }

    fn destroy(&self, tx: &Tx<'_>) -> Result<()> {
        let (db, subjects) = (tx.db, tx.shared.subjects);
        let entries = &self.targets(db, subjects)?;
        subjects.iter().try_for_each(|subject| (subject.erase)(db, entries))?;
        views::forget(db, entries)?;
        search::forget_queued(db)?;
        if entries.is_empty() {
            return Ok(());
        }
        for entry in entries {
            baton_log::remove_body(db, *entry)?;
        }
        // Replies cached for retried requests may quote the erased text, so blank them all. The request
        // ids stay, so a retry is still not applied twice. Without OR IGNORE, SQLite would keep every
        // changed page in memory in case it had to roll the statement back.
        db.run("UPDATE OR IGNORE requests SET reply = '' WHERE reply != ''", [])
    }

    /// The stored entries that this erasure names and that still have a body.
    pub fn targets(&self, db: &Connection, subjects: Subjects) -> Result<Vec<Id>> {
        with_bodies(db, self.covered(db, subjects)?)
    }

    /// The stored, erasable entries that this erasure names, sorted by id.
    pub fn covered(&self, db: &Connection, subjects: Subjects) -> Result<Vec<Id>> {
        let mut headers = Vec::new();
        for id in &self.entries {
            headers.extend(baton_log::header(db, *id)?.map(|header| (*id, header)));
        }
        for subject in &self.subjects {
            headers.extend(baton_log::headers_of(db, *subject)?);
        }
        let erasable = headers.into_iter().filter(|(_, header)| is_erasable(subjects, header));
        Ok(erasable.map(|(id, _)| id).sorted().dedup().collect())
    }
}

pub fn with_bodies(db: &Connection, entries: Vec<Id>) -> Result<Vec<Id>> {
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
pub fn with_copies(db: &Connection, mut entries: Vec<Id>) -> Result<Vec<Id>> {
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
