//! Decides which approvals an agent may use, and marks an approval as used.

use baton_api::approval::{Approval, ApprovalStatus, RequestApproval};
use baton_api::{Code, Error};
use itertools::Itertools;
use jiff::Timestamp;
use rusqlite::Connection;

use super::ApprovalId;
use super::records::{TrackedRequest, Use};
use super::{ExactAction, recent_use};
use crate::kernel::boundary::{self, as_shown};
use crate::kernel::ids::TypedId;
use crate::kernel::record::Revision;
use crate::kernel::sql::{IdList, Sql};
use crate::kernel::{Call, Result};

/// An approval that has been granted and is neither used nor expired.
#[derive(Debug, Clone)]
pub struct Approved {
    pub request_id: String,
    pub expires_at: Timestamp,
    /// The approved action. Its secrets are masked if another agent requested it.
    pub action: String,
}

/// The unexpired requests in this project whose approval the caller may use, whatever their status:
/// its own, and those delegated to it. This is the only place where that is decided.
pub(super) fn usable(db: &Connection, call: &Call) -> Result<Vec<ApprovalId>> {
    if !call.caller.may_call::<RequestApproval>() {
        return Ok(Vec::new());
    }
    let sql = "SELECT subject FROM view_approvals WHERE expires > ? AND agent = ?
               AND workspace IN (SELECT unhex(value) FROM json_each(?))";
    let mut requests: Vec<ApprovalId> =
        db.column(sql, (call.now.as_millisecond(), call.caller.id, IdList(&call.place.members)))?;
    for (source, request) in boundary::delegations(db, call)? {
        let theirs: Vec<ApprovalId> =
            db.column(sql, (call.now.as_millisecond(), source, IdList(&call.place.members)))?;
        requests.extend(theirs.into_iter().filter(|id| *id == ApprovalId(request)));
    }
    Ok(requests)
}

/// The requests that the caller may use and has not used yet: approved first, then pending, then
/// refused, and newest first within each group.
fn unused(db: &Connection, call: &Call) -> Result<Vec<TrackedRequest>> {
    let loaded =
        usable(db, call)?.into_iter().filter_map(|id| TrackedRequest::load(db, id).transpose());
    let mut requests: Vec<TrackedRequest> = loaded.try_collect()?;
    requests.retain(|tracked| tracked.status(call.now) != ApprovalStatus::Used);
    requests.sort_by_key(|tracked| {
        let status = tracked.status(call.now);
        let age = -tracked.request.header.unix_ms;
        (status != ApprovalStatus::Approved, status != ApprovalStatus::Pending, age)
    });
    Ok(requests)
}

fn unused_for(
    db: &Connection,
    call: &Call,
    action: &ExactAction,
) -> Result<Option<TrackedRequest>> {
    Ok(unused(db, call)?
        .into_iter()
        .find(|tracked| action.matches_request(&tracked.request.record, call)))
}

/// The caller's approved or pending requests in this project.
pub fn outstanding(db: &Connection, call: &Call) -> Result<Vec<Approval>> {
    let is_open = |tracked: &&TrackedRequest| {
        matches!(tracked.status(call.now), ApprovalStatus::Approved | ApprovalStatus::Pending)
    };
    let describe = |tracked| super::describe(db, call, tracked, call.now);
    unused(db, call)?.iter().filter(is_open).map(describe).collect()
}

/// The ids of the caller's requests in this project that the person has not decided yet.
pub fn pending(db: &Connection, call: &Call) -> Result<Vec<String>> {
    let requests = outstanding(db, call)?.into_iter();
    Ok(requests
        .filter(|one| one.status == ApprovalStatus::Pending)
        .map(|one| one.request_id)
        .collect())
}

/// The caller's unused request for this exact action, if it has made one.
pub fn unused_request_for(
    db: &Connection,
    call: &Call,
    action: &ExactAction,
) -> Result<Option<Approval>> {
    let describe = |tracked| super::describe(db, call, &tracked, call.now);
    unused_for(db, call, action)?.map(describe).transpose()
}

/// Uses up an approval for this exact action and returns its id. If two calls race for the same
/// approval, only one succeeds.
pub fn redeem(call: &Call, action: ExactAction, hook: Option<String>) -> Result<Option<String>> {
    // `call.write` would replay its first result if the same call were sent again, which would let
    // the action pass twice. `write_aside` does not replay.
    call.write_aside(move |tx| {
        tx.caller.permit_write(tx.db, tx.spec, &tx.place)?;
        // If the hook's deadline has passed, it has already denied the action. Leave the approval
        // unused for the agent's next attempt.
        if tx.deadline.is_some_and(|deadline| deadline < Timestamp::now()) {
            return Ok(None);
        }
        if let Some(hook) = &hook
            && let Some(request_id) = recent_use::pass(tx, &action, hook)?
        {
            return Ok(Some(request_id));
        }
        let is_approved =
            |tracked: &TrackedRequest| tracked.status(tx.now) == ApprovalStatus::Approved;
        let Some(tracked) = unused_for(tx.db, tx, &action)?.filter(is_approved) else {
            return Ok(None);
        };
        tx.append(Revision::of(tracked.id()).within(tracked.request.header.workspace), &Use {})?;
        recent_use::begin(tx, tracked.id(), &action, hook.as_deref())?;
        Ok(Some(tracked.id().show()))
    })
}

/// Loads an approval that the caller may delegate to another agent. Fails unless the caller
/// requested it and it can still be used.
pub fn require_delegable(db: &Connection, call: &Call, id: &str) -> Result<Approved> {
    require_own(call, &TrackedRequest::require(db, id)?)?;
    approved(db, call, id)
}

/// Loads an approval, whichever agent requested it. Fails, saying why, unless it can still be used.
pub fn approved(db: &Connection, call: &Call, id: &str) -> Result<Approved> {
    let tracked = TrackedRequest::require(db, id)?;
    let (request_id, request) = (tracked.id().show(), &tracked.request);
    let ask_again = "If it is still needed, call `approval_request` again.";
    let (code, state, next_step) = match tracked.status(call.now) {
        ApprovalStatus::Approved => {
            let action = as_shown(call, request.header.agent, &request.record.action);
            return Ok(Approved { request_id, expires_at: request.record.expires_at, action });
        }
        ApprovalStatus::Pending => {
            (Code::CapabilityDenied, "is not decided yet", "Wait with `approval_status`.")
        }
        ApprovalStatus::Rejected | ApprovalStatus::Dismissed => {
            (Code::CapabilityDenied, "was not approved", "Do not do it.")
        }
        ApprovalStatus::Used => (Code::Conflict, "has been used", ask_again),
        ApprovalStatus::Expired => (Code::Expired, "has expired", ask_again),
    };
    Err(Error::new(code, format!("{request_id} {state}."), next_step).into())
}

pub(super) fn require_own(call: &Call, tracked: &TrackedRequest) -> Result<()> {
    if tracked.request.header.agent == call.caller.id {
        return Ok(());
    }
    let cause = format!("{} is another agent's request.", tracked.id().show());
    Err(Error::denied(cause, "Make your own with `approval_request`.").into())
}
