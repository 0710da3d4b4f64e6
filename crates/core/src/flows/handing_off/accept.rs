//! Accepting a handoff: verifies the envelope, then gives the caller a copy of the sender's session
//! and the right to continue the work.

use baton_api::boundary::{Boundary, Mode, Permission, Scope};
use baton_api::handoff::{AcceptHandoff, Handoff, HandoffAccepted};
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
use crate::subjects::handoff::HandoffId;
use crate::subjects::handoff::envelope::{self, Envelope, Terms};
use crate::subjects::handoff::{Acceptance, BOUNDARY_LIFETIME};
use crate::subjects::handoff::{Payload, keys, ledger};
use crate::subjects::session;

pub fn accept(call: &Call, input: AcceptHandoff) -> Result<HandoffAccepted> {
    let token_budget = input.token_budget;
    let envelope = envelope(call, input)?;
    envelope.authenticate(|key| keys::find(call, key))?;
    let Envelope { terms, payload, .. } = envelope;
    if terms.version != envelope::VERSION {
        return Err(Error::invalid(
            format!("The envelope is of version {}.", terms.version),
            "Upgrade Baton.",
        )
        .into());
    }
    let handoff_id = terms.id.show();
    if let Some(target) = terms.target.as_ref().filter(|target| *target != call.caller.name()) {
        let cause = format!("{handoff_id} is for {target}, and you are {}.", call.caller.name());
        return Err(Error::denied(cause, "Ask the sender for a handoff to you.").into());
    }

    let payload: Payload = serde_json::from_str(&payload).map_err(|_| {
        let cause = format!("{handoff_id} is soundly sealed, but what it carries cannot be read.");
        Error::invalid(cause, "Use the same version of Baton at both ends, and ask for a new one.")
    })?;
    let call = call.clone().at(workspace::place_of(call, payload.workspace)?);
    call.write(move |tx| {
        // An envelope passed as text is outside the store, so erasure could not reach it. Refuse it
        // if it would bring back anything that the person has erased.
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
        reply(handoff_id, acceptance, payload, token_budget)
    })
}

/// Builds the reply within the token budget. The ids are always included; the message, task record,
/// state and facts are added in that order if they fit. If even the ids do not fit, the error rolls
/// the acceptance back.
fn reply(
    handoff_id: String,
    acceptance: Acceptance,
    payload: Payload,
    token_budget: Option<usize>,
) -> Result<HandoffAccepted> {
    let budget = Budget::new(token_budget)?;
    let resume = acceptance.work.map(|work| format!("Call resume with work_id {}. ", work.show()));
    let next_step = resume.unwrap_or_default() + "get_session has the state.";
    let mut reply = HandoffAccepted {
        handoff_id,
        verified: true,
        source_agent: payload.source_agent,
        session_id: acceptance.session_id,
        session_loaded: true,
        facts_loaded: payload.facts.len(),
        work_ids: ids::show_all(&payload.work_ids),
        artefact_ids: payload.artefact_ids,
        message: None,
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

fn envelope(call: &Call, input: AcceptHandoff) -> Result<Envelope> {
    let stored = |id: &str| call.read(|db| Envelope::load(db, HandoffId::parse(id)?));
    match (input.handoff_id, input.package) {
        (Some(id), None) => stored(&id),
        (None, Some(package)) if package.trim().starts_with(HandoffId::PREFIX) => stored(&package),
        (None, Some(package)) => {
            let handoff: Handoff = baton_api::parse_json(package.as_bytes()).map_err(|_| {
                envelope::tampered("it is not the JSON that `create_handoff` gives")
            })?;
            // Without `inline`, `create_handoff` returns the envelope's id but not its contents, so
            // load the envelope from the store.
            let is_receipt = handoff.payload_b64.is_none() && handoff.content_hash.is_none();
            if is_receipt { stored(&handoff.handoff_id) } else { Envelope::from_inline(handoff) }
        }
        _ => Err(Error::invalid(
            "accept_handoff takes exactly one of `handoff_id` and `package`.",
            "Give one.",
        )
        .into()),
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
    let mut boundary = Boundary {
        subject: tx.shared.environment.user_name.clone(),
        source: payload.source_agent.clone(),
        target: tx.caller.name().to_owned(),
        scope: Scope {
            work_ids: ids::show_all(&payload.work_ids),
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
