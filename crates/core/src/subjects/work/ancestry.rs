//! Walks back through a work item's history, to find which earlier checkpoints still count and
//! which constraints and decisions they have withdrawn.

use std::collections::{HashMap, HashSet};

use baton_api::work::StatementKind;
use baton_log::Id;
use jiff::Timestamp;
use rusqlite::Connection;

use super::CheckpointId;
use super::lineage::Node;
use super::standing::Pointer;
use crate::kernel::Result;
use crate::kernel::boundary::WorkId;
use crate::kernel::sql::Sql;

/// The checkpoints in `from` and those that they build on. Where the person kept one branch of a
/// fork, the other branches are left out.
pub fn kept(db: &Connection, work: WorkId, from: &[CheckpointId]) -> Result<HashSet<CheckpointId>> {
    let headers = baton_log::headers_of(db, work)?;
    let nodes = headers.iter().filter_map(|(id, header)| Node::of(*id, header));
    let mut builds_on: HashMap<_, _> = nodes.map(|node| (node.id, node.parents)).collect();
    let sql = "SELECT entry, content FROM view_checkpoints WHERE subject = ? AND content != entry";
    for (restating, restated) in db.rows::<(CheckpointId, CheckpointId)>(sql, [work])? {
        builds_on.insert(restating, vec![restated]);
    }
    let (mut kept, mut unvisited) = (HashSet::new(), from.to_vec());
    while let Some(id) = unvisited.pop() {
        kept.insert(id);
        unvisited.extend(builds_on.remove(&id).unwrap_or_default());
    }
    Ok(kept)
}

/// Whether `agent` was working on a branch of a fork that the person has since dropped, at `time`
/// and in `session` if one is named. That branch is the one of the agent's next checkpoint or, if
/// the fork was settled before it wrote another, of its last.
pub fn was_on_dropped_side(
    db: &Connection,
    work: WorkId,
    agent: Id,
    session: Option<&str>,
    time: Timestamp,
) -> Result<bool> {
    let sql = "SELECT entry, time, content != entry, agent = ?2 AND session = coalesce(?3, session)
               FROM view_checkpoints WHERE subject = ?1 ORDER BY time, rowid";
    type Row = (CheckpointId, i64, bool, bool);
    let rows: Vec<Row> = db.rows(sql, (work, agent, session.map(str::to_lowercase)))?;
    let (before, after) = rows.split_at(rows.partition_point(|row| row.1 < time.as_millisecond()));
    let is_settlement = |row: &&Row| row.2;
    if before.is_empty() || !after.iter().any(|row| is_settlement(&row)) {
        return Ok(false);
    }
    let next = after.iter().take_while(|row| !is_settlement(row));
    let last = before.iter().rev().take_while(|row| !is_settlement(row));
    let Some((side, ..)) = next.chain(last).find(|(.., is_own)| *is_own) else { return Ok(false) };
    Ok(!kept(db, work, &super::heads(db, work)?)?.contains(side))
}

/// The constraints and decisions that any of the checkpoints `by` has withdrawn.
pub fn retired_by(
    db: &Connection,
    work: WorkId,
    by: &HashSet<CheckpointId>,
) -> Result<HashSet<Pointer>> {
    let sql = "SELECT entry, checkpoint, is_decision, position FROM view_retired WHERE subject = ?";
    let rows = db.rows::<(CheckpointId, CheckpointId, bool, usize)>(sql, [work])?;
    let pointer = |(_, checkpoint, is_decision, index)| {
        let kind = if is_decision { StatementKind::Decision } else { StatementKind::Constraint };
        Pointer { checkpoint, kind, index }
    };
    Ok(rows.into_iter().filter(|(entry, ..)| by.contains(entry)).map(pointer).collect())
}

/// Whether any constraint or decision in the work item was ever withdrawn, or dropped when the
/// person settled a fork.
pub fn has_withdrawals(db: &Connection, work: WorkId) -> Result<bool> {
    let sql = "SELECT 1 FROM view_retired WHERE subject = ?1
               UNION ALL SELECT 1 FROM view_checkpoints WHERE subject = ?1 AND content != entry";
    Ok(db.value::<bool>(sql, [work])?.is_some())
}

/// `checkpoints`, with each erased one replaced by its nearest ancestors that are not erased. So
/// erasing one checkpoint does not lose the constraints that others stated before it.
pub fn nearest_unerased(
    db: &Connection,
    checkpoints: &[CheckpointId],
) -> Result<Vec<CheckpointId>> {
    let mut unvisited = Vec::from_iter(checkpoints.iter().rev().copied());
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    while let Some(id) = unvisited.pop() {
        if !seen.insert(id) {
            continue;
        }
        if super::work_of(db, id)?.is_some() {
            found.push(id);
        } else if let Some(header) = baton_log::header(db, id)? {
            unvisited.extend(header.parent_ids().map(CheckpointId));
        }
    }
    Ok(found)
}
