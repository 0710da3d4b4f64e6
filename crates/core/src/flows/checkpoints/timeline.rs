//! Lists checkpoints from all work items, newest first. Checkpoints that the caller may not read
//! are neither listed nor counted.

use std::collections::HashMap;

use baton_api::boundary::Permission;
use baton_api::work::{CheckpointList, ListCheckpoints};
use baton_log::Id;

use super::list;
use crate::kernel::boundary::Ownership;
use crate::kernel::boundary::WorkId;
use crate::kernel::ids::TypedId;
use crate::kernel::page::Paging;
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result};
use crate::subjects::work::CheckpointId;
use crate::subjects::work::{WORKSPACE, marks};

pub fn list(call: &Call, input: ListCheckpoints) -> Result<CheckpointList> {
    let paging = Paging::<Position>::new(input.limit, input.cursor.as_deref())?;
    let work = input.work_id.as_deref().map(WorkId::parse).transpose()?;
    // Each filter gets its own SQL, instead of one query with optional conditions, so that SQLite
    // can start from the smallest index.
    let sql = format!(
        "SELECT coalesce(believed, own.time) AS written, own.rowid, own.entry, work.subject, {WORKSPACE}, work.agent, content.agent
         FROM view_work work {} CROSS JOIN view_checkpoints content ON content.entry = own.content
         LEFT JOIN misdated ON misdated.entry = own.entry
         WHERE {} AND (?2 IS NULL OR written >= ?2) ORDER BY written DESC, own.rowid DESC",
        match input.superseded {
            None => "CROSS JOIN view_checkpoints own ON own.subject = work.subject",
            Some(false) => "CROSS JOIN heads ON heads.subject = work.subject
                            CROSS JOIN view_checkpoints own ON own.entry = heads.entry",
            Some(true) => "CROSS JOIN view_checkpoints own ON own.subject = work.subject
                           AND EXISTS (SELECT 1 FROM parents WHERE parent = own.entry)",
        },
        if work.is_some() { "work.subject = ?1" } else { "?1 IS NULL" },
    );
    let since = input.since.map(|time| time.as_millisecond());

    let listed = call.read_across(|gate| {
        let mut rows =
            gate.db.rows::<(i64, i64, CheckpointId, WorkId, Id, Id, Id)>(&sql, (work, since))?;
        let mut verdicts = HashMap::new();
        rows.retain(|&(.., work, workspace, owner, author)| {
            let allows =
                || gate.allows(Ownership { work, workspace, owner }, author, Permission::Read);
            *verdicts.entry((work, author)).or_insert_with(allows)
        });
        let given = paging.after.as_ref().map_or(0, |after| {
            rows.partition_point(|&(unix_ms, row, ..)| Position { unix_ms, row } >= *after)
        });
        let read = rows[given..].iter().map(|&(unix_ms, row, id, work, ..)| {
            Ok(list::read(gate, work, id)?.map(|found| (Position { unix_ms, row }, found)))
        });
        let page = paging.fill(rows.len() - given, read.filter_map(Result::transpose))?;
        Ok(CheckpointList {
            checkpoints: page.rows,
            total: rows.len(),
            next_cursor: page.next_cursor,
        })
    })?;
    // Record the checkpoints as seen only if the caller asked for one work item's current
    // checkpoints. Otherwise merely polling the list would make its next checkpoint end a fork
    // whose branches it has not read.
    if let Some(work) = work.filter(|_| input.superseded == Some(false) && input.cursor.is_none()) {
        let heads = listed.checkpoints.iter().map(|head| CheckpointId::parse(&head.checkpoint_id));
        marks::shown(call, work, heads.collect::<Result<_>>()?);
    }
    Ok(listed)
}

/// A pagination cursor. Checkpoints from the same millisecond are ordered by row number.
#[derive(PartialEq, PartialOrd)]
struct Position {
    unix_ms: i64,
    row: i64,
}

impl std::fmt::Display for Position {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.{}", self.unix_ms, self.row)
    }
}

impl std::str::FromStr for Position {
    type Err = std::num::ParseIntError;

    fn from_str(cursor: &str) -> Result<Self, Self::Err> {
        let (unix_ms, row) = cursor.split_once('.').unwrap_or_default();
        Ok(Self { unix_ms: unix_ms.parse()?, row: row.parse()? })
    }
}
