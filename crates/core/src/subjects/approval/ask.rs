//! The operations with which an agent requests approval and waits for the person's decision.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use baton_api::approval::{Approval, ApprovalStatus, GetApproval, RequestApproval};
use baton_api::constraint::ProposedAction;
use baton_api::{Error, limits};
use serde_json::{Map, Value};

use super::ApprovalId;
use super::records::{Request, TrackedRequest};
use super::{ExactAction, redeem};
use crate::kernel::ids::TypedId;
use crate::kernel::record::Revision;
use crate::kernel::{Call, Result};
use crate::subjects::constraint::Action;

const DAY: u64 = 24 * 60 * 60;
const LONGEST_LIFE: u64 = 7 * DAY;
/// The longest wait for a decision, in seconds. MCP clients commonly time a call out after a
/// minute.
const LONGEST_WAIT: u64 = 50;
/// How often a waiting call checks whether the daemon is stopping or the request has expired.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Records a request for approval. If the same action is already pending or approved, returns the
/// existing request, so that the person's review queue gets no duplicate.
pub fn request(call: &Call, input: RequestApproval) -> Result<Approval> {
    let request = read(call, input)?;
    let action = ExactAction { words: request.action.clone(), folder: request.folder.clone() };
    call.write(move |tx| {
        if let Some(existing) = redeem::unused_request_for(tx.db, tx, &action)?
            && matches!(existing.status, ApprovalStatus::Pending | ApprovalStatus::Approved)
        {
            return Ok(existing);
        }
        let id = ApprovalId::random();
        tx.append(Revision::of(id).within(tx.place.id), &request)?;
        let tracked = TrackedRequest::load(tx.db, id)?.ok_or_else(|| id.unknown())?;
        super::describe(tx.db, tx, &tracked, tx.now)
    })
}

fn read(call: &Call, input: RequestApproval) -> Result<Request> {
    if input.action_summary.trim().is_empty() {
        let next_step = "Say in a sentence what you want to do, and why.";
        return Err(Error::invalid("`action_summary` is empty.", next_step).into());
    }
    let ttl = input.ttl_seconds.unwrap_or(DAY);
    if ttl > LONGEST_LIFE {
        let next_step = format!("Give at most {LONGEST_LIFE}, which is 7 days.");
        return Err(Error::invalid(format!("`ttl_seconds` cannot be {ttl}."), next_step).into());
    }
    let mut details = input.payload.unwrap_or_default();
    let (tool_name, tool_parameters) = match (details.shift_remove("command"), input.tool_name) {
        (Some(command), _) => {
            (Some("shell".to_owned()), Some(Map::from_iter([("command".to_owned(), command)])))
        }
        (None, Some(tool)) => (Some(tool), input.tool_parameters),
        (None, None) => tool_in(&mut details).unwrap_or((None, input.tool_parameters)),
    };
    let working_directory = input.working_directory.or_else(|| folder_in(&details));
    let optional = [&input.scope, &working_directory].into_iter().flatten();
    let beside = input.action_summary.len() + optional.map(String::len).sum::<usize>();
    limits::NOTE.check(beside + serde_json::to_vec(&details)?.len())?;
    let action_description = Some(input.action_summary.clone());
    let proposed =
        ProposedAction { action_description, tool_name, tool_parameters, working_directory };
    let ExactAction { words: action, folder } = ExactAction::of(call, &Action::new(proposed)?);
    limits::APPROVED_ACTION.check(action.len())?;
    limits::NOTE.check(folder.as_ref().map_or(0, String::len))?;
    Ok(Request {
        action,
        folder,
        summary: input.action_summary,
        risk_tier: input.risk_tier,
        scope: input.scope,
        details,
        expires_at: call.expiry(ttl)?,
    })
}

/// The working directory in a request's payload, under any parameter name that shell tools use for
/// it.
fn folder_in(payload: &Map<String, Value>) -> Option<String> {
    let payload = Value::Object(payload.clone());
    baton_guard::working_directories(&payload).first().map(|folder| (*folder).to_owned())
}

type ToolCall = (Option<String>, Option<Map<String, Value>>);

/// If the payload holds `tool_name` and `tool_parameters`, removes and returns them.
fn tool_in(payload: &mut Map<String, Value>) -> Option<ToolCall> {
    let name = payload.get("tool_name")?.as_str()?.to_owned();
    let parameters = payload.get("tool_parameters")?.as_object()?.clone();
    payload.retain(|field, _| !["tool_name", "tool_parameters"].contains(&field.as_str()));
    Some((Some(name), Some(parameters)))
}

/// Returns a request's status, waiting up to `wait_seconds` for the person to decide. No database
/// transaction is held open meanwhile. If the daemon stops, the request is returned as still
/// pending.
pub fn status(call: &Call, input: GetApproval) -> Result<Approval> {
    let wait = Duration::from_secs(input.wait_seconds.unwrap_or(0).min(LONGEST_WAIT));
    let start = Instant::now();
    let mut seen = None;
    loop {
        // On the first pass `seen` is `None`, so this returns immediately.
        seen = Some(call.shared.store.wait_for_change(seen, POLL_INTERVAL));
        let waited = start.elapsed();
        let approval = call.read(|db| {
            let tracked = TrackedRequest::require(db, &input.request_id)?;
            if !call.caller.is_person() && !redeem::usable(db, call)?.contains(&tracked.id()) {
                redeem::require_own(call, &tracked)?;
            }
            super::describe(db, call, &tracked, call.now + waited)
        })?;
        let is_over = waited >= wait || call.shared.stopping.load(Ordering::Relaxed);
        if is_over || approval.status != ApprovalStatus::Pending {
            return Ok(approval);
        }
    }
}
