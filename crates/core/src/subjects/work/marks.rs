//! Read marks: for each run (one connection or conversation of an agent), the checkpoints of a work
//! item that it last wrote or was shown. By default, its next checkpoint replaces exactly those.
//!
//! Marks are kept on disk. If a restart of the daemon lost them, an agent with an out-of-date view
//! would silently replace newer checkpoints instead of creating a fork.

use baton_log::Id;
use jiff::SignedDuration;
use rusqlite::Connection;

use super::CheckpointId;
use crate::kernel::agent::ConversationId;
use crate::kernel::boundary::WorkId;
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result, Tx, clock};

/// A work item's id, and the checkpoints of it that a brief showed. For a task with no checkpoint
/// yet, the conversation's id is used in both places.
pub type Shown = (WorkId, Vec<CheckpointId>);

/// An id for the calling agent in its current worktree. What a hook shows is also recorded under
/// this id, so that later calls whose conversation is unknown can still find the record of which
/// checkpoints were shown.
pub fn agent_worktree_id(call: &Call) -> Id {
    let root = call.place.checkout.as_ref().map(|it| it.root.as_os_str().as_encoded_bytes());
    Id::derive("seat", &[&call.caller.id.0, root.unwrap_or_default()])
}

/// The checkpoints of `work` that the caller last wrote or was shown.
///
/// A mark records which checkpoints a caller has seen. If the caller has no mark and its
/// conversation is unknown, the mark of its agent in this worktree is used. The caller's own mark
/// wins even if it is older: the newer mark may be another conversation's, and a needless fork is
/// better than a silent overwrite.
pub fn get(db: &Connection, call: &Call, work: WorkId) -> Result<Option<Vec<CheckpointId>>> {
    let own = of_run(db, call.caller.run, work)?;
    if own.is_some() || call.caller.conversation.is_some() {
        Ok(own)
    } else {
        of_run(db, Some(agent_worktree_id(call)), work)
    }
}

fn of_run(db: &Connection, run: Option<Id>, work: WorkId) -> Result<Option<Vec<CheckpointId>>> {
    let sql = "SELECT checkpoints FROM read_marks WHERE run = ? AND work = ?";
    let mark = db.value::<String>(sql, (run, work))?;
    Ok(mark.map(|mark| serde_json::from_str(&mark)).transpose()?)
}

pub fn set(tx: &Tx<'_>, work: WorkId, checkpoints: &[CheckpointId]) -> Result<()> {
    match tx.caller.run {
        Some(run) => put(tx, run, work, checkpoints),
        // A command run from the agent's shell has no id under which to record the checkpoints that
        // it has seen. Delete the record that the start hook left, or every later command would
        // fork from that same old checkpoint.
        None => tx.db.run(
            "DELETE FROM read_marks WHERE run = ? AND work = ?",
            (agent_worktree_id(tx), work),
        ),
    }
}

fn put(tx: &Tx<'_>, run: Id, work: WorkId, checkpoints: &[CheckpointId]) -> Result<()> {
    let row = (run, work, serde_json::to_string(checkpoints)?, tx.now.as_millisecond());
    tx.db.run("REPLACE INTO read_marks VALUES (?, ?, ?, ?)", row)
}

/// The work item that the caller most recently wrote to or was shown.
pub fn latest(db: &Connection, call: &Call) -> Result<Option<WorkId>> {
    db.value(
        "SELECT work FROM read_marks WHERE run IN (?1, ?2) ORDER BY run = ?2, time > ?3, time DESC LIMIT 1",
        (
            call.caller.run,
            call.caller.conversation.map_or_else(|| agent_worktree_id(call), Id::from),
            (call.now + clock::TOLERANCE).as_millisecond(),
        ),
    )
}

/// The ids of all work items and conversations that `conversation` has written to or been shown.
pub fn all_shown(db: &Connection, conversation: ConversationId) -> Result<Vec<WorkId>> {
    db.column("SELECT work FROM read_marks WHERE run = ?", [conversation])
}

/// Records that the caller was shown these checkpoints. A failure, as on a full disk, is only
/// logged, so that reading still works.
pub fn shown(call: &Call, work: WorkId, checkpoints: Vec<CheckpointId>) {
    let note = || {
        let run = call.caller.run;
        let own = call.read(|db| of_run(db, run.or(Some(agent_worktree_id(call))), work))?;
        let is_known = own.as_ref() == Some(&checkpoints) || (run.is_none() && own.is_none());
        if checkpoints.is_empty() || is_known {
            return Ok(());
        }
        call.write_aside(move |tx| set(tx, work, &checkpoints))
    };
    warn_if_failed(note());
}

/// Records the checkpoints that a start hook showed to a new conversation. The agent's older marks
/// in this worktree are deleted, since the new conversation has not seen what they record.
pub fn shown_by_hook(call: &Call, work: WorkId, checkpoints: Vec<CheckpointId>) {
    warn_if_failed(call.write_aside(move |tx| {
        tx.db.run("DELETE FROM read_marks WHERE run = ?", [agent_worktree_id(tx)])?;
        put(tx, agent_worktree_id(tx), work, &checkpoints)?;
        tx.caller.conversation.map_or(Ok(()), |own| put(tx, own.0, work, &checkpoints))
    }));
}

fn warn_if_failed(noted: Result<()>) {
    if let Err(failure) = noted {
        tracing::warn!(error = %failure.0, "a read mark was not saved");
    }
}

/// Deletes old records of which checkpoints a conversation has seen. A conversation rarely outlives
/// a month.
pub fn prune(call: &Call) -> Result<()> {
    let oldest = (call.now - SignedDuration::from_hours(30 * 24)).as_millisecond();
    call.write_aside(move |tx| tx.db.run("DELETE FROM read_marks WHERE time < ?", [oldest]))
}
