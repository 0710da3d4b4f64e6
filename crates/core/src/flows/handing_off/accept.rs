//! Accepting a handoff: gives the caller a copy of the sender's session
//! and the right to continue the work.

use baton_api::boundary::{Boundary, Mode, Permission, Scope};
use baton_api::handoff::HandoffAccepted;
use baton_api::work::Notes;
use baton_api::{Code, Error};
use baton_log::Id;
use baton_recall::tokens;
use itertools::Itertools;
use serde::Serialize;

use crate::kernel::boundary::BoundaryId;
use crate::kernel::budget::Budget;
use crate::kernel::ids::TypedId;
use crate::kernel::record::{Record, Revision};
use crate::kernel::{Call, Result, Tx, agent, boundary, clock, erasure, ids, workspace};
use crate::subjects::conversation::{self, Sources};
use crate::subjects::handoff::envelope::{Envelope, Terms};
use crate::subjects::handoff::{Acceptance, BOUNDARY_LIFETIME};
use crate::subjects::handoff::{Payload, ledger};
use crate::subjects::{artefact, session, work};

/// Accepts a handoff whose signed envelope has passed [`super::check`]. `notes` are used in place of the handed-over
/// work item if that is not on this machine.
pub fn accept(
    call: &Call,
    terms: Terms,
    payload: Payload,
    notes: Option<Notes>,
    token_budget: Option<usize>,
) -> Result<HandoffAccepted> {
    let handoff_id = terms.id.show();
    let call = call.clone().at(workspace::place_of(call, payload.workspace)?);
    call.write(move |tx| {
        // A handoff that is passed as text is outside the store, so erasure could not reach it. Refuse it if it would
        // bring back anything that the person has erased.
        let sources = [terms.id.0].into_iter().chain(payload.sources());
        if sources
            .map(|source| erasure::was_erased_by_person(tx.db, source))
            .process_results(|mut erased| erased.contains(&true))?
        {
            return Err(Error::not_found(
                format!("What {handoff_id} carries has been erased."),
                "Ask for a new handoff.",
            )
            .into());
        }
        if ledger::is_revoked(tx.db, terms.id)? {
            return Err(Error::new(
                Code::Revoked,
                format!("{handoff_id} was revoked."),
                "Ask for a new handoff.",
            )
            .into());
        }
        let acceptance =
            earlier_acceptance(tx, &terms)?.map_or_else(|| take_over(tx, &terms, &payload), Ok)?;
        boundary::audit::record(tx, tx.caller.id, Some(acceptance.boundary), &handoff_id)?;
        let awaited = yet_to_arrive(tx, &payload)?;
        let notes =
            notes.filter(|_| acceptance.work.is_some_and(|work| awaited.contains(&work.show())));
        reply(handoff_id, acceptance, payload, awaited, notes, token_budget)
    })
}

/// The ids of the work, facts and artefacts that belong to the handoff and are not on this machine.
fn yet_to_arrive(tx: &Tx<'_>, payload: &Payload) -> Result<Vec<String>> {
    let (mut awaited, mut artefacts) = (Vec::new(), payload.artefact_ids.clone());
    for work in payload.work_ids.iter().copied() {
        if work::survey::item(tx.db, work)?.is_none()
            && !erasure::was_erased_by_person(tx.db, work)?
        {
            awaited.push(work.show());
        }
        // A cited id that names no record may never have named one, so it is not reported as still to arrive.
        for cited in work::all_cited(tx.db, work)? {
            artefacts.extend(artefact::is_live(tx.db, tx, &cited)?.then_some(cited));
        }
    }
    if let Some(id) = payload.conversation
        && conversation::load(tx.db, &Sources::current(tx), id)?.is_none()
    {
        awaited.push(id.show());
    }
    for fact in &payload.facts {
        let Some(id) = ids::any(&fact.fact_id) else { continue };
        if baton_log::has_body(tx.db, id)? != Some(true) {
            awaited.push(fact.fact_id.clone());
        }
    }
    awaited.extend(artefact::missing(tx.db, tx, &artefacts)?);
    Ok(awaited)
}

/// Builds the reply within the token budget. The ids are always included; the message, notes, task record,
/// state and facts are added in that order if they fit. If even the ids do not fit, the error rolls
/// the acceptance back.
fn reply(
    handoff_id: String,
    acceptance: Acceptance,
    payload: Payload,
    yet_to_arrive: Vec<String>,
    notes: Option<Notes>,
    token_budget: Option<usize>,
) -> Result<HandoffAccepted> {
    let budget = Budget::new(token_budget)?;
    let task = payload.task_ids().next().filter(|task| !yet_to_arrive.contains(task));
    let mut next_step =
        task.map(|task| format!("Call resume with work_id {task}. ")).unwrap_or_default();
    if !yet_to_arrive.is_empty() {
        next_step += "What is yet to arrive comes with `baton sync`, or in a file from `baton handoff save`. ";
    }
    next_step += "get_session has the state.";
    let work_ids = payload.task_ids().collect();
    let mut reply = HandoffAccepted {
        handoff_id,
        verified: true,
        source_agent: payload.source_agent,
        session_id: acceptance.session_id,
        session_loaded: true,
        facts_loaded: payload.facts.len(),
        work_ids,
        snapshot_id: None,
        artefact_ids: payload.artefact_ids,
        yet_to_arrive,
        message: None,
        checkpoint: None,
        task_record: None,
        state: None,
        facts: Vec::new(),
        left_out: 0,
        next_step: format!(
            "{next_step} For what was left out, accept again with a larger token_budget."
        ),
    };
    let least = tokens::estimate(&serde_json::to_string(&reply)?) + 1;
    if token_budget.is_some_and(|budget| budget < least) {
        let next_step = format!("Nothing was changed. Give {least} or more.");
        return Err(Error::invalid("`token_budget` has no room for the ids.", next_step).into());
    }
    let mut room = Room { left: budget.left_by(&reply)?, left_out: 0 };
    reply.message = room.admit("message", payload.message)?;
    reply.checkpoint = room.admit("checkpoint", notes)?;
    reply.task_record = room.admit("task_record", payload.task_record)?;
    reply.state = room.admit("state", Some(payload.session_state).filter(|it| !it.is_null()))?;
    for fact in payload.facts {
        reply.facts.extend(room.admit("", Some(fact))?);
    }
    reply.left_out = room.left_out;
    if reply.left_out == 0 {
        reply.next_step = next_step;
    }
    Ok(reply)
}

struct Room {
    left: Option<Budget>,
    left_out: usize,
}

impl Room {
    /// Returns `part` if it fits in the remaining budget together with its field name, and deducts
    /// its cost. Otherwise counts it as left out.
    fn admit<T: Serialize>(&mut self, field: &str, part: Option<T>) -> Result<Option<T>> {
        let Some(part) = part else { return Ok(None) };
        let rest = self.left.map_or(Ok(None), |left| left.after(&(field, &part)))?;
        self.left = rest.or(self.left);
        self.left_out += usize::from(rest.is_none());
        Ok(rest.map(|_| part))
    }
}

/// The caller's earlier acceptance of this handoff, if this call is a retry. Fails if another agent
/// accepted the handoff, or if restoring a backup has dropped the session and access that the
/// caller got.
fn earlier_acceptance(tx: &Tx<'_>, terms: &Terms) -> Result<Option<Acceptance>> {
    let acceptances = Acceptance::all_of(tx.db, terms.id)?.into_iter();
    let Some(earlier) = acceptances.find_or_first(|stored| stored.header.agent == tx.caller.id)
    else {
        return Ok(None);
    };
    let is_loaded = baton_log::arrival(tx.db, earlier.record.boundary)?.is_some();
    if earlier.header.agent == tx.caller.id && is_loaded {
        return Ok(Some(earlier.record));
    }
    let (who, when) = (agent::name(tx.db, earlier.header.agent)?, earlier.header.time());
    let cause = format!("{} was accepted by {who} at {when}.", terms.id.show());
    Err(Error::new(Code::AlreadyAccepted, cause, "Ask for a new handoff.").into())
}

fn take_over(tx: &Tx<'_>, terms: &Terms, payload: &Payload) -> Result<Acceptance> {
    let handoff_id = terms.id.show();
    let stored = baton_log::heads(tx.db, terms.id, Envelope::KIND)?.pop();
    let expires_at = stored
        .map_or(Ok(terms.expires_at), |entry| clock::expiry(tx.db, entry, terms.expires_at))?;
    if tx.now >= expires_at {
        let cause = format!("{handoff_id} expired at {expires_at}.");
        return Err(Error::new(Code::Expired, cause, "Ask for a new handoff.").into());
    }
    if ledger::has_ended(tx.db, &payload.work_ids, payload.created_at)? {
        let cause = format!("{handoff_id} has ended: its work was finished, archived or erased.");
        return Err(Error::new(Code::Expired, cause, "Call resume to see what is open.").into());
    }
    let mut boundary = Boundary {
        subject: tx.shared.environment.user_name.clone(),
        source: payload.source_agent.clone(),
        target: tx.caller.name().to_owned(),
        scope: Scope {
            work_ids: payload.tasks().map(TypedId::show).collect(),
            artefact_ids: payload.artefact_ids.clone(),
            ..Scope::default()
        },
        purpose: boundary::CONTINUE.to_owned(),
        permissions: vec![Permission::Read, Permission::Write],
        policy_refs: vec![format!("handoff:{handoff_id}")],
        expiry: tx.now + BOUNDARY_LIFETIME,
        mode: Mode::AgentHandoff,
    };
    for held in &payload.rests_on {
        boundary::depend_on(tx.db, &mut boundary, *held)?;
    }
    let names = [payload.session_id.clone(), format!("{:.100}@{handoff_id}", payload.session_id)];
    let acceptance = Acceptance {
        session_id: session::adopt(tx, names, &payload.session_state, terms.id)?,
        work: payload.work_ids.first().copied(),
        boundary: BoundaryId(
            tx.append(Revision::of(Id::random()).within(payload.workspace), &boundary)?,
        ),
    };
    tx.append(Revision::of(terms.id).within(payload.workspace), &acceptance)?;
    Ok(acceptance)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::subjects::handoff::{HandoffId, envelope, keys};
    use crate::testing::Machine;

    #[test]
    fn a_validly_signed_envelope_with_a_bad_payload_is_invalid_input() {
        let machine = Machine::new();
        let call = machine.core.own_call("create_handoff").unwrap();
        let (key, secret) = keys::current(&call).unwrap();
        for payload in ["null", "{}", "{ cut off"] {
            let (id, expires_at) = (HandoffId::random(), jiff::Timestamp::MAX);
            let terms = Terms { version: envelope::VERSION, id, key, target: None, expires_at };
            let sealed = Envelope::seal(terms, payload.into(), &secret, &call.shared.signer());
            let package = json!(sealed.unwrap().into_output(true)).to_string();
            let refusal =
                machine.try_call("codex", "accept_handoff", json!({ "package": package }));
            assert_eq!(refusal.unwrap_err().code, Code::InvalidArgument, "{payload}");
        }
    }
}
