//! Stores log entries in SQLite, and keeps track of the heads (each record's current revisions).
//!
//! A head is a current revision: an entry that no other entry names as a parent. This depends only on which entries
//! exist, so the heads are the same whatever order the entries arrive in.

use std::collections::BTreeSet;

use rusqlite::{Connection, OptionalExtension, Row, params};

use crate::entry::FORMAT;
use crate::{Body, Draft, Entry, Error, Hash, Header, Id, Migration, Result, Signer, WriterId};

pub(crate) const MIGRATIONS: &[Migration] = &[Migration {
    name: "log/1",
    sql: "CREATE TABLE entries (
              arrival INTEGER PRIMARY KEY, entry BLOB NOT NULL UNIQUE, subject BLOB NOT NULL,
              writer BLOB NOT NULL, sequence INTEGER NOT NULL, header BLOB NOT NULL, signature BLOB NOT NULL);
          CREATE INDEX entries_by_chain ON entries (writer, sequence);
          CREATE TABLE bodies (arrival INTEGER PRIMARY KEY, salt BLOB NOT NULL, body TEXT NOT NULL);
          CREATE TABLE parents (parent BLOB, child BLOB, PRIMARY KEY (parent, child)) WITHOUT ROWID;
          CREATE TABLE heads (subject BLOB, entry BLOB, kind TEXT NOT NULL, PRIMARY KEY (subject, entry)) WITHOUT ROWID;",
}, Migration { name: "log/2", sql: "CREATE INDEX entries_by_subject ON entries (subject)" }];

pub(crate) const SELECT_ENTRIES: &str = "SELECT header, signature, salt, body, entry, subject, writer, sequence FROM entries LEFT JOIN bodies USING (arrival)";

/// Signs `draft` as the next entry of the signer's chain, and stores it.
pub fn append(db: &Connection, signer: &Signer, draft: Draft) -> Result<Entry> {
    let writer = signer.id();
    let last: Option<(u64, Vec<u8>)> = db
        .prepare_cached(
            "SELECT sequence, header FROM entries WHERE writer = ? ORDER BY sequence DESC LIMIT 1",
        )?
        .query_row([writer.0], |row| row.try_into())
        .optional()?;
    let body = Body::new(draft.body);
    let header = Header {
        format: FORMAT,
        writer,
        sequence: last.as_ref().map_or(1, |(sequence, _)| sequence + 1),
        previous: last.map_or([0; 32], |(_, header)| blake3::hash(&header).into()),
        unix_ms: draft.time.as_millisecond(),
        kind: draft.kind.to_owned(),
        workspace: draft.workspace,
        subject: draft.subject,
        parents: draft.parents.iter().map(|parent| hash_of(db, *parent)).collect::<Result<_>>()?,
        agent: draft.agent,
        agent_key: draft.agent_key,
        commitment: body.commitment(),
    };
    let entry = Entry::sign(header, body, signer);
    insert(db, &entry)?;
    Ok(entry)
}

/// Stores an entry, which the caller must have authenticated. Returns false if it was already stored.
pub fn insert(db: &Connection, entry: &Entry) -> Result<bool> {
    let Header { subject, writer, sequence, .. } = &entry.header;
    let inserted = db
        .prepare_cached(
            "INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        )?
        .execute(params![
            entry.id(),
            subject,
            writer.0,
            sequence,
            entry.header_bytes,
            entry.signature
        ])?;
    if inserted == 0 {
        return Ok(false);
    }
    if let Some(body) = &entry.body {
        db.prepare_cached("INSERT INTO bodies VALUES (last_insert_rowid(), ?, ?)")?
            .execute(params![body.salt, body.text])?;
    }
    index(db, entry)?;
    Ok(true)
}

/// Adds the body to an entry that was stored without it. The caller must have authenticated `entry`. Returns whether a
/// body was added.
pub fn fill(db: &Connection, entry: &Entry) -> Result<bool> {
    let Some(body) = &entry.body else { return Ok(false) };
    let sql = "INSERT OR IGNORE INTO bodies SELECT arrival, ?, ? FROM entries WHERE entry = ? AND header = ?";
    let row = params![body.salt, body.text, entry.id(), entry.header_bytes];
    Ok(db.prepare_cached(sql)?.execute(row)? > 0)
}

/// Deletes an entry's body and salt from the tables. Their bytes may remain in the files until
/// [`Store::scrub`](crate::Store::scrub) runs.
pub fn remove_body(db: &Connection, id: Id) -> Result<()> {
    db.prepare_cached(
        "DELETE FROM bodies WHERE arrival = (SELECT arrival FROM entries WHERE entry = ?)",
    )?
    .execute([id])?;
    Ok(())
}

/// Whether the entry's body is stored, or `None` if the entry itself is not.
pub fn has_body(db: &Connection, id: impl Into<Id>) -> Result<Option<bool>> {
    let id: Id = id.into();
    let sql = "SELECT arrival IN (SELECT arrival FROM bodies) FROM entries WHERE entry = ?";
    Ok(db.prepare_cached(sql)?.query_row([id], |row| row.get(0)).optional()?)
}

fn index(db: &Connection, entry: &Entry) -> Result<()> {
    for parent in entry.header.parent_ids() {
        db.prepare_cached("INSERT OR IGNORE INTO parents VALUES (?, ?)")?
            .execute([parent, entry.id()])?;
        db.prepare_cached("DELETE FROM heads WHERE subject = (SELECT subject FROM entries WHERE entry = ?1) AND entry = ?1")?
            .execute([parent])?;
    }
    // `OR IGNORE` is for speed. A statement that can fail halfway takes a savepoint, and each savepoint makes the
    // full-text index flush its buffer.
    db.prepare_cached("INSERT OR IGNORE INTO heads SELECT ?1, ?2, ?3 WHERE NOT EXISTS (SELECT 1 FROM parents WHERE parent = ?2)")?
        .execute(params![entry.header.subject, entry.id(), entry.header.kind])?;
    Ok(())
}

/// Recomputes the table of current revisions, and calls `visit` on every entry.
pub fn reindex<E: From<Error>>(
    db: &Connection,
    mut visit: impl FnMut(&Entry) -> Result<(), E>,
) -> Result<(), E> {
    db.execute_batch("DELETE FROM parents; DELETE FROM heads").map_err(Error::from)?;
    for_each(db, |entry| {
        index(db, &entry)?;
        visit(&entry)
    })
}

/// Whether the tables of parents and of current revisions hold exactly what the entries' headers give.
pub fn heads_are_right(db: &Connection) -> Result<bool> {
    let mut is_link = db.prepare("SELECT 1 FROM parents WHERE parent = ? AND child = ?")?;
    let mut is_replaced = db.prepare("SELECT 1 FROM parents WHERE parent = ?")?;
    let mut is_head = db.prepare("SELECT 1 FROM heads WHERE (subject, entry, kind) = (?, ?, ?)")?;
    let (mut links, mut heads) = (0, 0);
    let mut statement = db.prepare("SELECT entry, header FROM entries")?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        let (id, bytes): (Id, Vec<u8>) = row.try_into()?;
        let header: Header = borsh::from_slice(&bytes).map_err(|_| unreadable(id))?;
        for parent in BTreeSet::from_iter(header.parent_ids()) {
            links += 1;
            if !is_link.exists([parent, id])? {
                return Ok(false);
            }
        }
        if !is_replaced.exists([id])? {
            heads += 1;
            if !is_head.exists((header.subject, id, &header.kind))? {
                return Ok(false);
            }
        }
    }
    let sql = "SELECT (SELECT count(*) FROM parents), (SELECT count(*) FROM heads)";
    Ok(db.query_row(sql, [], |row| <(u64, u64)>::try_from(row))? == (links, heads))
}

/// Visits every entry in the order in which this store received them.
pub fn for_each<E: From<Error>>(
    db: &Connection,
    visit: impl FnMut(Entry) -> Result<(), E>,
) -> Result<(), E> {
    scan(db, "arrival", visit)
}

/// Visits every entry by writer and then by sequence number, the order that [`ChainCheck`](crate::ChainCheck) needs.
pub fn for_each_by_chain<E: From<Error>>(
    db: &Connection,
    visit: impl FnMut(Entry) -> Result<(), E>,
) -> Result<(), E> {
    scan(db, "writer, sequence", visit)
}

/// Visits the headers of all but the first `after` entries stored, newest first, each with its arrival number and its
/// id.
pub fn for_each_header_back_to(
    db: &Connection,
    after: u64,
    mut visit: impl FnMut(u64, Id, &Header),
) -> Result<()> {
    let sql = "SELECT arrival, entry, header FROM entries WHERE arrival > ? ORDER BY arrival DESC";
    let mut statement = db.prepare_cached(sql)?;
    let mut rows = statement.query([after])?;
    while let Some(row) = rows.next()? {
        let (arrival, id, bytes): (u64, Id, Vec<u8>) = row.try_into()?;
        visit(arrival, id, &borsh::from_slice(&bytes).map_err(|_| unreadable(id))?);
    }
    Ok(())
}

fn scan<E: From<Error>>(
    db: &Connection,
    order: &str,
    mut visit: impl FnMut(Entry) -> Result<(), E>,
) -> Result<(), E> {
    let mut statement =
        db.prepare(&format!("{SELECT_ENTRIES} ORDER BY {order}")).map_err(Error::from)?;
    let mut rows = statement.query([]).map_err(Error::from)?;
    while let Some(row) = rows.next().map_err(Error::from)? {
        visit(read_entry(row)?)?;
    }
    Ok(())
}

pub fn get(db: &Connection, id: impl Into<Id>) -> Result<Option<Entry>> {
    let id: Id = id.into();
    let mut statement = db.prepare_cached(&format!("{SELECT_ENTRIES} WHERE entry = ?"))?;
    statement.query([id])?.next()?.map(read_entry).transpose()
}

/// Returns the entry with this arrival number. Entries are numbered from 1, in the order in which this store received
/// them.
pub fn nth(db: &Connection, arrival: u64) -> Result<Option<Entry>> {
    let mut statement = db.prepare_cached(&format!("{SELECT_ENTRIES} WHERE arrival = ?"))?;
    statement.query([arrival])?.next()?.map(read_entry).transpose()
}

/// An entry's arrival number (1 for the first entry that this store received), or `None` if it is not stored.
pub fn arrival(db: &Connection, id: impl Into<Id>) -> Result<Option<u64>> {
    let id: Id = id.into();
    let sql = "SELECT arrival FROM entries WHERE entry = ?";
    Ok(db.prepare_cached(sql)?.query_row([id], |row| row.get(0)).optional()?)
}

/// Whether the previous entry in this header's chain is stored, so that storing this entry leaves no gap.
pub fn follows(db: &Connection, header: &Header) -> Result<bool> {
    if header.sequence <= 1 {
        return Ok(header.sequence == 1 && header.previous == [0; 32]);
    }
    let sql = "SELECT 1 FROM entries WHERE entry = ? AND writer = ? AND sequence = ?";
    let before = i64::try_from(header.sequence - 1).unwrap_or(-1);
    Ok(db.prepare_cached(sql)?.exists((
        Id::from_hash(&header.previous),
        header.writer.0,
        before,
    ))?)
}

/// The header of the latest stored entry by `writer`.
pub fn last_of(db: &Connection, writer: WriterId) -> Result<Option<Header>> {
    let sql = "SELECT entry FROM entries WHERE writer = ? ORDER BY sequence DESC LIMIT 1";
    let last = db.prepare_cached(sql)?.query_row([writer.0], |row| row.get(0)).optional()?;
    last.map_or(Ok(None), |id: Id| header(db, id))
}

/// An entry's header, without the cost of reading its body.
pub fn header(db: &Connection, id: impl Into<Id>) -> Result<Option<Header>> {
    let id: Id = id.into();
    let decode = |bytes: Vec<u8>| borsh::from_slice(&bytes).map_err(|_| unreadable(id));
    header_bytes(db, id)?.map(decode).transpose()
}

/// The id and header of every revision of the record `subject`, in the order in which this store received them.
pub fn headers_of(db: &Connection, subject: impl Into<Id>) -> Result<Vec<(Id, Header)>> {
    let subject: Id = subject.into();
    db.prepare_cached("SELECT entry, header FROM entries WHERE subject = ? ORDER BY arrival")?
        .query_and_then([subject], |row| {
            let (id, bytes): (Id, Vec<u8>) = row.try_into()?;
            Ok((id, borsh::from_slice(&bytes).map_err(|_| unreadable(id))?))
        })?
        .collect()
}

/// The ids of the current revisions of the record `subject` that have this kind, sorted. A revision is current if no
/// other replaces it.
pub fn heads(db: &Connection, subject: impl Into<Id>, kind: &str) -> Result<Vec<Id>> {
    let subject: Id = subject.into();
    let mut statement =
        db.prepare_cached("SELECT entry FROM heads WHERE subject = ? AND kind = ? ORDER BY entry")?;
    Ok(statement.query_map(params![subject, kind], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

pub fn count(db: &Connection) -> Result<u64> {
    // Entries are never removed, so the highest arrival number is their count, and no table scan is needed.
    Ok(db
        .prepare_cached("SELECT coalesce(max(arrival), 0) FROM entries")?
        .query_row([], |row| row.get(0))?)
}

fn header_bytes(db: &Connection, id: Id) -> Result<Option<Vec<u8>>> {
    Ok(db
        .prepare_cached("SELECT header FROM entries WHERE entry = ?")?
        .query_row([id], |row| row.get(0))
        .optional()?)
}

fn hash_of(db: &Connection, id: Id) -> Result<Hash> {
    let header = header_bytes(db, id)?
        .ok_or_else(|| Error::Failed(format!("parent {id} is not in the log")))?;
    Ok(blake3::hash(&header).into())
}

/// Reads a row of [`SELECT_ENTRIES`].
pub(crate) fn read_entry(row: &Row<'_>) -> Result<Entry> {
    let id = row.get(4)?;
    let decode = || {
        let salt: Option<[u8; 32]> = row.get(2).ok()?;
        let body = salt.zip(row.get(3).ok()?).map(|(salt, text)| Body { salt, text });
        Entry::decode(row.get(0).ok()?, row.get(1).ok()?, body).ok()
    };
    decode().ok_or_else(|| unreadable(id))
}

fn unreadable(id: Id) -> Error {
    Error::Damaged(format!("entry {id} cannot be read"))
}
