//! The operations that return work as structured data instead of a brief: the list of work items, a
//! work item's history, and a single checkpoint.

use std::cmp::Reverse;

use baton_api::boundary::Permission;
use baton_api::session::{GetSession, SessionContents};
use baton_api::work::{
    Checkpoint, GetCheckpoint, GetWork, ListWork, Status, WorkHistory, WorkList, WorkSummary,
};
use baton_log::Id;
use baton_recall::tokens;

use crate::flows::search::TaskQuery;
use crate::kernel::boundary::WorkId;
use crate::kernel::boundary::{Gate, Ownership};
use crate::kernel::ids::TypedId;
use crate::kernel::page::Paging;
use crate::kernel::sql::{self, Sql};
use crate::kernel::workspace::WorkspaceId;
use crate::kernel::{Call, Result, agent, ids, workspace};
use crate::subjects::approval;
use crate::subjects::session;
use crate::subjects::work::CheckpointId;
use crate::subjects::work::checkpoint::LoadedCheckpoint;
use crate::subjects::work::survey::{self, Item};
use crate::subjects::work::{self, marks};

const SUMMARY_TOKENS: usize = 80;

pub fn list(call: &Call, input: ListWork) -> Result<WorkList> {
    let paging = Paging::<String>::new(input.limit, input.cursor.as_deref())?;
    let query = input.query.as_deref();
    TaskQuery::prepare(call, query)?;
    let agent = input.agent.as_deref().map(agent::id);
    let is_wanted = |item: &Item| {
        let age =
            u64::try_from((call.now.as_millisecond() - item.lead().unix_ms) / 1000).unwrap_or(0);
        input.status.is_none_or(|status| item.heads.iter().any(|head| head.status == status))
            && agent.is_none_or(|agent| item.heads.iter().any(|head| head.author == agent))
            && input.forked.is_none_or(|forked| forked == (item.heads.len() > 1))
            && (input.min_age_seconds.unwrap_or(0)..=input.max_age_seconds.unwrap_or(u64::MAX))
                .contains(&age)
    };
    let key = |item: &Item| format!("{:015}.{}", item.lead().unix_ms, item.lead().ownership.work.0);

    call.read_across(|gate| {
        let mut items = survey::readable_among(
            gate,
            (!input.all_workspaces).then_some(&call.place.members),
            input.archived,
        )?;
        items.retain(is_wanted);
        TaskQuery::filter(gate, query, &mut items)?;
        items.retain(|item| paging.after.as_ref().is_none_or(|after| key(item) < *after));
        items.sort_by_cached_key(|item| Reverse(key(item)));
        let page = paging
            .fill(items.len(), items.iter().map(|item| Ok((key(item), summary(gate, item)?))))?;
        let is_waiting = input.status == Some(Status::AwaitingApproval);
        let pending_approvals = is_waiting.then(|| approval::pending(gate.db, call)).transpose()?;
        Ok(WorkList {
            work: page.rows,
            pending_approvals,
            left_out: page.left_out,
            next_cursor: page.next_cursor,
        })
    })
}

pub fn summary(gate: &Gate<'_>, item: &Item) -> Result<WorkSummary> {
    let lead = item.lead();
    let loaded =
        LoadedCheckpoint::load(gate, lead.ownership, lead.id)?.ok_or_else(|| lead.id.unknown())?;
    let project = gate.joins.representative(lead.ownership.workspace);
    let short = |text: &str| tokens::clip(text, SUMMARY_TOKENS).into_owned();
    Ok(WorkSummary {
        work_id: lead.ownership.work.show(),
        workspace_id: project.some().map(|id| WorkspaceId(id).show()),
        workspace: workspace::name(gate.db, project)?,
        objective: loaded.notes().objective.as_deref().map(short),
        next_step: loaded.notes().next_step().map(short),
        set_aside: super::set_aside::of(gate, item)?
            .iter()
            .map(|it| short(it.objective()))
            .collect(),
        status: lead.status,
        branch: lead.branch.clone(),
        updated_at: sql::time(lead.unix_ms),
        forked: item.heads.len() > 1,
        archived: item.is_archived(),
        heads: ids::show_all(&item.head_ids()),
        agent: loaded.author,
    })
}

pub fn history(call: &Call, input: GetWork) -> Result<WorkHistory> {
    const OLDER: &str = "FROM view_checkpoints WHERE subject = ?1 AND rowid < ?2";
    let work = WorkId::parse(&input.work_id)?;
    let paging = Paging::<i64>::new(input.limit, input.cursor.as_deref())?;
    let before = paging.after.unwrap_or(i64::MAX);
    let history = call.read_across(|gate| {
        let item = survey::require(gate.db, work)?;
        let (ownership, heads) = (item.lead().ownership, item.head_ids());
        gate.pass(ownership, ownership.owner, Permission::Read, work.show())?;

        let remaining =
            gate.db.value(&format!("SELECT count(*) {OLDER}"), (work, before))?.unwrap_or(0);
        // The query has no LIMIT, because any number of rows may be skipped as unreadable to the
        // caller before the page is full.
        let sql = format!("SELECT rowid, entry, agent {OLDER} ORDER BY rowid DESC");
        let mut older = gate.db.prepare_cached(&sql)?;
        let rows =
            older.query_map((work, before), |row| <(i64, CheckpointId, Id)>::try_from(row))?;
        let read = |row: rusqlite::Result<(i64, CheckpointId, Id)>| -> Result<_> {
            let (row, id, author) = row?;
            if !gate.allows(ownership, author, Permission::Read) {
                return Ok(None);
            }
            Ok(output(gate, ownership, id, &heads)?.map(|checkpoint| (row, checkpoint)))
        };
        let page = paging.fill(remaining, rows.map(read).filter_map(Result::transpose))?;
        Ok(WorkHistory {
            work: summary(gate, &item)?,
            checkpoints: page.rows,
            left_out: page.left_out,
            next_cursor: page.next_cursor,
        })
    })?;
    let shown =
        history.checkpoints.iter().filter(|checkpoint| checkpoint.head && input.cursor.is_none());
    marks::shown(
        call,
        work,
        shown
            .map(|checkpoint| CheckpointId::parse(&checkpoint.checkpoint_id))
            .collect::<Result<_>>()?,
    );
    Ok(history)
}

pub fn one(call: &Call, input: GetCheckpoint) -> Result<Checkpoint> {
    let id = CheckpointId::parse(&input.checkpoint_id)?;
    call.read_across(|gate| find(gate, id))
}

pub(super) fn find(gate: &Gate<'_>, id: CheckpointId) -> Result<Checkpoint> {
    Ok(shared(gate, id)?.ok_or_else(|| id.unknown())?)
}

/// Loads a checkpoint as the caller may read it, or returns `None` if no checkpoint has this id.
pub fn shared(gate: &Gate<'_>, id: CheckpointId) -> Result<Option<Checkpoint>> {
    work::work_of(gate.db, id)?.map_or(Ok(None), |work| read(gate, work, id))
}

pub fn get_session(call: &Call, input: GetSession) -> Result<SessionContents> {
    let (session, state) = call.read(|db| session::get(db, call, &input.session_id))?;
    Ok(SessionContents { session, state, checkpoint: latest_in_session(call, &input.session_id)? })
}

/// The last checkpoint that the caller wrote under the session name `session`.
fn latest_in_session(call: &Call, session: &str) -> Result<Option<Checkpoint>> {
    let sql = "SELECT work, entry FROM view_ties tie JOIN view_checkpoints USING (entry)
               WHERE tie.agent = ? AND tie.session = ? ORDER BY tie.rowid DESC LIMIT 1";
    let Some((work, id)) = call.read(|db| db.row(sql, (call.caller.id, session)))? else {
        return Ok(None);
    };
    let checkpoint = call.read_across(|gate| {
        // An agent may always read its own session, but its API key may not cover the checkpoint's
        // workspace. Then leave the checkpoint out instead of failing the call.
        let is_within_grant =
            gate.allows(work::ownership(gate.db, work)?, call.caller.id, Permission::Read);
        if is_within_grant { read(gate, work, id) } else { Ok(None) }
    })?;
    // Record that the caller has seen this checkpoint only if nothing is recorded yet. Otherwise
    // rereading its own old checkpoint would erase the record that it has seen newer ones.
    if checkpoint.is_some() && call.read(|db| marks::get(db, call, work))?.is_none() {
        marks::shown(call, work, vec![id]);
    }
    Ok(checkpoint)
}

pub(super) fn read(gate: &Gate<'_>, work: WorkId, id: CheckpointId) -> Result<Option<Checkpoint>> {
    output(gate, work::ownership(gate.db, work)?, id, &work::heads(gate.db, work)?)
}

/// Only a work item's latest checkpoints include the constraints and decisions that they inherit,
/// which a history would otherwise repeat in every row.
fn output(
    gate: &Gate<'_>,
    ownership: Ownership,
    id: CheckpointId,
    heads: &[CheckpointId],
) -> Result<Option<Checkpoint>> {
    let load =
        if heads.contains(&id) { LoadedCheckpoint::load_whole } else { LoadedCheckpoint::load };
    Ok(load(gate, ownership, id)?.map(|loaded| loaded.into_output(heads)))
}
