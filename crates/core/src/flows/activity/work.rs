//! The activity log's entries for work items, each from the item's last checkpoint of a day.

use baton_api::activity::{ActivityEntry, ActivityKind, CommitMade};
use baton_api::boundary::Permission;
use baton_log::Id;
use itertools::Itertools;

use super::{Newest, Wanted, short};
use crate::kernel::boundary::{Gate, Ownership, WorkId};
use crate::kernel::ids::TypedId;
use crate::kernel::sql::{self, IdList, Sql};
use crate::kernel::{Result, workspace};
use crate::subjects::work::checkpoint::LoadedCheckpoint;
use crate::subjects::work::{CheckpointId, WORKSPACE};

pub fn newest(gate: &Gate<'_>, wanted: &Wanted) -> Result<Newest> {
    let sql = format!("SELECT saved.entry, saved.agent, coalesce(believed, time) AS written, subject, {WORKSPACE}, work.agent
               FROM view_checkpoints saved CROSS JOIN view_work work USING (subject)
               LEFT JOIN misdated ON misdated.entry = saved.entry
               WHERE time >= ?1 AND written >= ?1 AND (?2 OR {WORKSPACE} IN (SELECT unhex(value) FROM json_each(?3)))
               ORDER BY written DESC, saved.rowid DESC");
    let (since, members) = (wanted.period.since.as_millisecond(), IdList(&gate.call.place.members));
    let rows: Vec<(CheckpointId, Id, i64, WorkId, Id, Id)> =
        gate.db.rows(&sql, (since, wanted.is_everywhere, members))?;
    let readable = rows.into_iter().filter_map(|(id, author, written, work, workspace, owner)| {
        let ownership = Ownership { work, workspace, owner };
        gate.allows(ownership, author, Permission::Read).then_some((
            id,
            ownership,
            sql::time(written),
        ))
    });
    let mut last_of_days = readable.unique_by(|(_, it, at)| (it.work, wanted.period.day_of(*at)));

    let mut entries = Vec::new();
    for (id, ownership, at) in last_of_days.by_ref().take(wanted.limit) {
        let Some(loaded) = LoadedCheckpoint::load(gate, ownership, id)? else { continue };
        let notes = loaded.notes();
        entries.push(ActivityEntry {
            day: wanted.period.day_of(at),
            at,
            kind: ActivityKind::Work,
            id: ownership.work.show(),
            agent: loaded.author.clone(),
            project: workspace::name(gate.db, gate.joins.representative(ownership.workspace))?,
            work_id: None,
            asked: notes.objective.iter().chain(&notes.summary).take(1).map(short).collect(),
            state: notes.status.to_string(),
            commits: cited_commits(&loaded),
            checks: Vec::new(),
            files_edited: notes.files_touched.len(),
            done: notes.completed_work.iter().map(|claim| short(&claim.text)).collect(),
            left: notes.next_action.iter().chain(&notes.pending_work).unique().map(short).collect(),
        });
    }
    Ok(Newest { entries, unread: last_of_days.count() })
}

/// The commits that a checkpoint cites as evidence, and that existed when it was written.
fn cited_commits(checkpoint: &LoadedCheckpoint) -> Vec<CommitMade> {
    let cited = checkpoint.notes().completed_work.iter().flat_map(|claim| &claim.evidence);
    let found = cited.filter(|it| checkpoint.source.record.evidence.contains_key(*it));
    let ids = found.filter_map(|it| it.strip_prefix("commit:")).unique();
    ids.map(|id| CommitMade { id: Some(id.trim().to_owned()), subject: None }).collect()
}
