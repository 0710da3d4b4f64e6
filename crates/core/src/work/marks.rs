//! What each run last wrote or was shown of a work item, which is what its next checkpoint replaces.
//!
//! Marks are on disk, so that a restart of the daemon cannot turn a stale write into a silent overwrite.

use baton_log::Id;
use rusqlite::Connection;

use crate::call::Tx;
use crate::sql::Sql;
use crate::{Call, Result, clock};

/// A work item with the checkpoints that were shown of it. A conversation's id stands for both.
pub type Shown = (Id, Vec<Id>);

/// An agent in one worktree. What a hook shows is marked under this too, for calls that are tied to no conversation.
pub fn seat(call: &Call) -> Id {
    let root = call.place.checkout.as_ref().map(|it| it.root.as_os_str().as_encoded_bytes());
    Id::derive("seat", &[&call.caller.id.0, root.unwrap_or_default()])
}

/// The run's own mark, else, if its conversation is unknown, its seat's. A later one of the seat may be another conversation's, and a needless fork is
/// better than a silent overwrite.
pub fn get(db: &Connection, call: &Call, work: Id) -> Result<Option<Vec<Id>>> {
    let own = of_run(db, call.caller.run, work)?;
    if own.is_some() || call.caller.conversation.is_some() {
        Ok(own)
    } else {
        of_run(db, Some(seat(call)), work)
    }
}

fn of_run(db: &Connection, run: Option<Id>, work: Id) -> Result<Option<Vec<Id>>> {
    let sql = "SELECT checkpoints FROM read_marks WHERE run = ? AND work = ?";
    let mark = db.value::<String>(sql, (run, work))?;
    Ok(mark.map(|mark| serde_json::from_str(&mark)).transpose()?)
}

pub fn set(tx: &Tx<'_>, work: Id, checkpoints: &[Id]) -> Result<()> {
    match tx.caller.run {
        Some(run) => put(tx, run, work, checkpoints),
        // A command in the agent's shell has no run, and would otherwise go back to what the hook showed each time.
        None => tx.db.run("DELETE FROM read_marks WHERE run = ? AND work = ?", (seat(tx), work)),
    }
}

fn put(tx: &Tx<'_>, run: Id, work: Id, checkpoints: &[Id]) -> Result<()> {
    let row = (run, work, serde_json::to_string(checkpoints)?, tx.now.as_millisecond());
    tx.db.run("REPLACE INTO read_marks VALUES (?, ?, ?, ?)", row)
}

/// The work that this run last wrote or was shown.
pub fn latest(db: &Connection, call: &Call) -> Result<Option<Id>> {
    db.value(
        "SELECT work FROM read_marks WHERE run IN (?1, ?2) ORDER BY run = ?2, time > ?3, time DESC LIMIT 1",
        (
            call.caller.run,
            call.caller.conversation.unwrap_or_else(|| seat(call)),
            (call.now + clock::TOLERANCE).as_millisecond(),
        ),
    )
}

/// Every work item and conversation that a conversation has written or been shown.
pub fn all_shown(db: &Connection, conversation: Id) -> Result<Vec<Id>> {
    db.column("SELECT work FROM read_marks WHERE run = ?", [conversation])
}

/// Notes what a read showed. The read stands if this fails, as it does on a full disk.
pub fn shown(call: &Call, work: Id, checkpoints: Vec<Id>) {
    let note = || {
        let run = call.caller.run;
        let own = call.read(|db| of_run(db, run.or(Some(seat(call))), work))?;
        let is_known = own.as_ref() == Some(&checkpoints) || (run.is_none() && own.is_none());
        if checkpoints.is_empty() || is_known {
            return Ok(());
        }
        call.write_aside(move |tx| set(tx, work, &checkpoints))
    };
    warn_if_failed(note());
}

/// Notes what a hook showed a new conversation, which knows nothing of what earlier ones were shown.
pub fn shown_by_hook(call: &Call, work: Id, checkpoints: Vec<Id>) {
    warn_if_failed(call.write_aside(move |tx| {
        tx.db.run("DELETE FROM read_marks WHERE run = ?", [seat(tx)])?;
        put(tx, seat(tx), work, &checkpoints)?;
        tx.caller.conversation.map_or(Ok(()), |own| put(tx, own, work, &checkpoints))
    }));
}

fn warn_if_failed(noted: Result<()>) {
    if let Err(failure) = noted {
        tracing::warn!(error = %failure.0, "a read mark was not saved");
    }
}
