//! Indexes the records that change in place, such as a conversation at every turn.
//!
//! Indexing each change as it is written would slow every hook, so a change only queues the
//! record's id. The queue is worked off in the background and before a search. Whatever deletes
//! text for good calls [`forget_queued`] in the same transaction.

use baton_log::Id;
use baton_recall::words::tokens;
use itertools::Itertools;
use rusqlite::Connection;

use super::partitions::Partition;
use super::{Document, IndexedText, files, forget, words};
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result, Subjects};

/// How many records are indexed per commit, which bounds how long other writes wait.
const INDEXED_TOGETHER: usize = 32;
/// The most commits that a search waits for. The rest of a long queue is left to the background.
const COMMITS_AWAITED: usize = 8;

pub fn length(db: &Connection) -> Result<usize> {
    Ok(db.value("SELECT count(*) FROM search_queue", [])?.unwrap_or(0))
}

/// Brings the index up to date for a search, and returns whether it now is.
pub fn catch_up(call: &Call) -> Result<bool> {
    let waiting = call.read(length)?;
    for _ in 0..waiting.div_ceil(INDEXED_TOGETHER).min(COMMITS_AWAITED) {
        // If this fails, as on a full disk, what was indexed earlier can still be searched.
        if let Err(failure) = call.write_aside(|tx| index_batch(tx.db, tx.shared.subjects)) {
            tracing::warn!(error = %failure.0, "the search index was not brought up to date");
            return Ok(false);
        }
    }
    Ok(waiting <= INDEXED_TOGETHER * COMMITS_AWAITED)
}

/// Indexes the records that were queued last.
pub fn index_batch(db: &Connection, subjects: Subjects) -> Result<()> {
    let sql = "SELECT rowid, corpus, record FROM search_queue ORDER BY rowid DESC LIMIT ?";
    for (row, corpus, id) in db.rows::<(i64, String, Id)>(sql, [INDEXED_TOGETHER])? {
        db.run("DELETE FROM search_queue WHERE rowid = ?", [row])?;
        let Some(describe) = subjects.corpus(&corpus).and_then(|it| it.describe) else { continue };
        // One unreadable record must not hold up the records behind it.
        let document = describe(db, id).unwrap_or_else(|failure| {
            tracing::warn!(corpus, error = %failure.0, "a record was not indexed");
            None
        });
        document.map_or_else(|| forget(db, id), |document| put(db, corpus, id, document))?;
    }
    Ok(())
}

/// Removes the indexed text of every queued record, since that text may be what was just deleted.
/// The records stay queued, so those that still exist are indexed again.
pub fn forget_queued(db: &Connection) -> Result<()> {
    let sql = "SELECT record FROM search_queue
               WHERE record IN (SELECT entry FROM search_texts) OR record IN (SELECT entry FROM search_vectors)";
    db.column(sql, [])?.into_iter().try_for_each(|id| forget(db, id))
}

pub(super) fn put(db: &Connection, corpus: String, id: Id, document: Document) -> Result<()> {
    let partition = Partition { corpus, workspace: document.workspace, owner: document.owner };
    let text = [&document.text].into_iter().chain(&document.files).join("\n");
    let number = match IndexedText::of(db, id)? {
        Some(old) if old.partition == partition && old.text == text => return Ok(()),
        Some(old) if old.partition == partition => revise(db, &old, &text)?,
        moved => {
            moved.map_or(Ok(()), |_| forget(db, id))?;
            super::insert(db, id, &partition, &text, Some(0))?
        }
    };
    files::replace(db, number, &document.files, document.time)
}

/// Changes a text but keeps its number, so that the in-memory copy of the index need not be loaded
/// afresh.
fn revise(db: &Connection, old: &IndexedText, text: &str) -> Result<usize> {
    let (before, after) = (tokens(&old.text), tokens(text));
    words::remove(db, old.number, &before)?;
    words::insert(db, old.number, &after)?;
    old.partition.remove(db, before.len())?;
    old.partition.add(db, after.len())?;
    db.run("UPDATE search_state SET revision = revision + 1", [])?;
    let sql = "UPDATE search_texts SET text = ?, length = ?, revision = (SELECT revision FROM search_state)
               WHERE number = ?";
    db.run(sql, (text, after.len(), old.number))?;
    // Keep the vector's row, or SQLite could give its id to a new vector, which the in-memory copy
    // of the index would then take for one that it has loaded.
    db.run("UPDATE search_vectors SET model = x'', vector = x'' WHERE entry = ?", [old.entry])?;
    Ok(old.number)
}
