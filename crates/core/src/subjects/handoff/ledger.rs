//! Lists handoffs with their status (waiting, accepted, expired, revoked or ended), and revokes them.

use std::cmp::Reverse;

use baton_api::handoff::{
    GetHandoff, Handoff, HandoffList, HandoffStatus, HandoffSummary, HandoffTotals, ListHandoffs,
    RevokeHandoff,
};
use baton_api::{Error, ago};
use baton_log::Id;
use itertools::Itertools;
use jiff::Timestamp;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::HandoffId;
use super::envelope::Envelope;
use super::{Acceptance, BOUNDARY_LIFETIME};
use crate::kernel::boundary::WorkId;
use crate::kernel::ids::TypedId;
use crate::kernel::page::Paging;
use crate::kernel::record::Restore;
use crate::kernel::record::{Record, Revision};
use crate::kernel::sql::{self, Sql};
use crate::kernel::workspace::Joins;
use crate::kernel::{Call, Result, agent, boundary};
use crate::subjects::work;

#[derive(Debug, Serialize, Deserialize)]
pub struct Revocation {}

impl Record for Revocation {
    const KIND: &'static str = "handoff-revoked/1";
    const ERASABLE: bool = false;
    const ON_RESTORE: Option<Restore> = Some(Restore::Withdrawal);
}

pub fn is_revoked(db: &Connection, handoff: HandoffId) -> Result<bool> {
    Ok(!baton_log::heads(db, handoff, Revocation::KIND)?.is_empty())
}

fn work_in(db: &Connection, handoff: HandoffId) -> Result<Vec<WorkId>> {
    let sql = "SELECT work FROM view_handoffs CROSS JOIN view_handed_work USING (entry) WHERE subject = ?";
    db.column(sql, [handoff])
}

/// Whether a handoff of these work items has ended with them: none is open any more, and one was
/// closed after the handoff was made. Work that was already finished can still be handed over.
pub fn has_ended(db: &Connection, carried: &[WorkId], made_at: Timestamp) -> Result<bool> {
    let closed: Vec<_> = carried.iter().map(|id| work::closed_at(db, *id)).try_collect()?;
    Ok(closed.iter().all(Option::is_some) && closed.iter().any(|at| *at > Some(made_at)))
}

/// The expired handoffs that can be erased. An accepted handoff is kept until the acceptor's access has expired too, so
/// that the sender can still revoke that access.
pub fn expired(db: &Connection, now: Timestamp) -> Result<Vec<Id>> {
    let sql = "SELECT entry FROM view_handoffs LEFT JOIN misdated USING (entry)
               WHERE expires + coalesce(delay, 0) <= iif(subject IN (SELECT subject FROM view_acceptances), ?, ?)";
    db.column(sql, [now - BOUNDARY_LIFETIME, now].map(Timestamp::as_millisecond))
}

/// The handoffs that the caller sent or may accept, each with its workspace. `condition` is an
/// extra SQL filter, in which `?4` is `parameter`.
pub fn visible(
    db: &Connection,
    call: &Call,
    condition: &str,
    parameter: impl rusqlite::ToSql,
) -> Result<Vec<(Id, HandoffSummary)>> {
    // A handoff follows its work into a workspace that was split off.
    let moved = "SELECT moved.workspace FROM view_handed_work handed CROSS JOIN view_moved_work moved USING (work)
                 WHERE handed.entry = view_handoffs.entry ORDER BY moved.time DESC, moved.entry";
    let sql = format!(
        "SELECT subject, coalesce(({moved}), workspace), source, target, coalesce(believed, time) AS made, expires + coalesce(delay, 0) AS ends
         FROM view_handoffs LEFT JOIN misdated USING (entry)
         WHERE (?1 OR source = ?2 OR coalesce(target = ?3, true)) AND {condition} ORDER BY made DESC"
    );
    let joins = Joins::load(db)?;
    let rows: Vec<(HandoffId, Id, Id, Option<String>, i64, i64)> =
        db.rows(&sql, (call.caller.is_person(), call.caller.id, call.caller.name(), parameter))?;
    let summary = |(id, workspace, source, target_agent, time, expires)| {
        let acceptances = Acceptance::all_of(db, id)?;
        let status = match () {
            () if is_revoked(db, id)? => HandoffStatus::Revoked,
            () if !acceptances.is_empty() => HandoffStatus::Accepted,
            () if call.now >= sql::time(expires) => HandoffStatus::Expired,
            () if has_ended(db, &work_in(db, id)?, sql::time(time))? => HandoffStatus::Ended,
            () => HandoffStatus::Waiting,
        };
        let summary = HandoffSummary {
            handoff_id: id.show(),
            status,
            source_agent: agent::name(db, source)?,
            target_agent,
            created_at: sql::time(time),
            expires_at: sql::time(expires),
            accepted_by: acceptances
                .iter()
                .map(|stored| agent::name(db, stored.header.agent))
                .try_collect()?,
            accepted_at: acceptances.iter().map(|stored| stored.header.time()).min(),
        };
        Ok((workspace, summary))
    };
    rows.into_iter()
        .filter(|(_, workspace, ..)| call.caller.may_enter(&joins.members(*workspace)))
        .map(summary)
        .collect()
}

pub fn list(call: &Call, input: ListHandoffs) -> Result<HandoffList> {
    let paging = Paging::<String>::new(input.limit, input.cursor.as_deref())?;
    let mut handoffs = call
        .read(|db| visible(db, call, "?4", true))?
        .into_iter()
        .map(|(_, handoff)| handoff)
        .collect_vec();
    let count = |status| handoffs.iter().filter(|handoff| handoff.status == status).count();
    let wait = |handoff: &HandoffSummary| {
        Some(handoff.accepted_at?.duration_since(handoff.created_at).as_secs())
    };
    let waits = handoffs.iter().filter_map(wait).sorted().collect_vec();
    let totals = HandoffTotals {
        waiting: count(HandoffStatus::Waiting),
        accepted: count(HandoffStatus::Accepted),
        expired: count(HandoffStatus::Expired),
        revoked: count(HandoffStatus::Revoked),
        ended: count(HandoffStatus::Ended),
        median_seconds_to_accept: waits.get(waits.len() / 2).copied(),
    };

    let key = |handoff: &HandoffSummary| {
        format!("{:015}.{}", handoff.created_at.as_millisecond(), handoff.handoff_id)
    };
    handoffs.retain(|handoff| {
        input.status.is_none_or(|status| handoff.status == status)
            && paging.after.as_ref().is_none_or(|after| key(handoff) < *after)
    });
    handoffs.sort_by_cached_key(|handoff| Reverse(key(handoff)));
    let page = paging
        .fill(handoffs.len(), handoffs.into_iter().map(|handoff| Ok((key(&handoff), handoff))))?;
    Ok(HandoffList {
        handoffs: page.rows,
        totals,
        left_out: page.left_out,
        next_cursor: page.next_cursor,
    })
}

/// The unexpired handoffs in this project that are meant for the caller, or for any agent.
fn for_caller(db: &Connection, call: &Call) -> Result<Vec<HandoffSummary>> {
    let is_here = |workspace: &Id| {
        call.place.members.contains(workspace) || [*workspace, call.place.id].contains(&Id::NONE)
    };
    let unexpired = visible(db, call, "ends > ?4", call.now.as_millisecond())?;
    let meant = unexpired.into_iter().filter(|(workspace, handoff)| {
        let is_for_caller = handoff
            .target_agent
            .as_ref()
            .map_or(handoff.source_agent != call.caller.name(), |target| {
                target == call.caller.name()
            });
        is_for_caller && is_here(workspace)
    });
    Ok(meant.map(|(_, handoff)| handoff).collect())
}

/// How a work item was handed over.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Handed {
    ToAnyAgent,
    ToCaller,
}

/// The work items that wait in a handoff for the caller, and those that the caller has accepted and
/// has not left for other work since.
pub fn handed_work(db: &Connection, call: &Call) -> Result<Vec<(WorkId, Handed)>> {
    let mut handed = Vec::new();
    for handoff in for_caller(db, call)? {
        let mut carried = work_in(db, HandoffId::parse(&handoff.handoff_id)?)?;
        let is_acceptor = handoff.accepted_by.iter().any(|name| name == call.caller.name());
        match (handoff.status, handoff.accepted_at) {
            (HandoffStatus::Waiting, _) => {}
            (HandoffStatus::Accepted, Some(accepted_at)) if is_acceptor => {
                let latest = work::last_written_since(db, call.caller.id, accepted_at)?;
                carried.retain(|work| latest.is_none_or(|latest| latest == *work));
            }
            _ => continue,
        }
        let is_personal = is_acceptor || handoff.target_agent.is_some();
        let how = if is_personal { Handed::ToCaller } else { Handed::ToAnyAgent };
        handed.extend(carried.into_iter().map(|work| (work, how)));
    }
    Ok(handed)
}

/// One line of the brief for each handoff waiting for the caller in this project. The lines hold
/// none of the handoffs' contents, so they need no permission check or audit record.
pub fn waiting(db: &Connection, call: &Call) -> Result<Vec<String>> {
    let waiting =
        for_caller(db, call)?.into_iter().filter(|it| it.status == HandoffStatus::Waiting);
    let line = |handoff: HandoffSummary| {
        format!(
            "{} from {}, {}; call accept_handoff.",
            handoff.handoff_id,
            handoff.source_agent,
            ago(handoff.created_at, call.now)
        )
    };
    Ok(waiting.map(line).collect())
}

/// The id and workspace of a handoff. Fails unless the caller is its sender or the person.
fn as_sender(db: &Connection, call: &Call, handoff_id: &str) -> Result<(HandoffId, Id)> {
    let id = HandoffId::parse(handoff_id)?;
    let row =
        db.row::<(Id, Id)>("SELECT source, workspace FROM view_handoffs WHERE subject = ?", [id])?;
    let (source, workspace) = row.ok_or_else(|| id.unknown())?;
    if source != call.caller.id && !call.caller.is_person() {
        return Err(Error::denied(
            "That handoff is another agent's.",
            "Ask its sender or the person.",
        )
        .into());
    }
    Ok((id, workspace))
}

/// A handoff's envelope. Fails unless the caller is its sender or the person.
pub fn load_as_sender(db: &Connection, call: &Call, handoff_id: &str) -> Result<Envelope> {
    Envelope::load(db, as_sender(db, call, handoff_id)?.0)
}

pub fn get(call: &Call, input: GetHandoff) -> Result<Handoff> {
    Ok(call.read(|db| load_as_sender(db, call, &input.handoff_id))?.into_output(true))
}

/// Revokes a handoff. An agent that has already accepted it keeps its copy of the session state,
/// but loses access to the work items and artefacts.
pub fn revoke(call: &Call, input: RevokeHandoff) -> Result<HandoffSummary> {
    call.write(move |tx| {
        let (id, workspace) = as_sender(tx.db, tx, &input.handoff_id)?;
        if !is_revoked(tx.db, id)? {
            tx.append(Revision::of(id).within(workspace), &Revocation {})?;
        }
        for acceptance in Acceptance::all_of(tx.db, id)? {
            boundary::end(tx, acceptance.record.boundary)?;
        }
        Ok(visible(tx.db, tx, "subject = ?4", id)?.pop().ok_or_else(|| id.unknown())?.1)
    })
}
