//! Accepting a handoff.

use baton_api::boundary::{Boundary, Mode, Permission, Scope};
use baton_api::handoff::{AcceptHandoff, Handoff, HandoffAccepted};
use baton_api::{Code, Error};
use baton_log::{Header, Id};
use itertools::Itertools;
use jiff::SignedDuration;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::envelope::{self, Envelope, Terms};
use super::{Payload, keys};
use crate::call::Tx;
use crate::record::{self, Record, Revision};
use crate::{Call, Result, agent, boundary, erasure, ids, session, work, workspace};

/// How long the acceptor may continue the work that it was handed.
const BOUNDARY_LIFETIME: SignedDuration = SignedDuration::from_hours(30 * 24);
/// A larger state is left for `get_session`, so that accepting cannot flood the model's context.
const LARGEST_STATE_SHOWN: usize = 4096;

#[derive(Debug, Serialize, Deserialize)]
pub struct Acceptance {
    session_id: String,
    /// The work that the session continues.
    work: Option<Id>,
    boundary: Id,
}

impl Record for Acceptance {
    const KIND: &'static str = "handoff-accepted/1";

    fn project(&self, db: &Connection, entry: Id, header: &Header) -> Result<()> {
        self.work.map_or(Ok(()), |work| work::tie(db, entry, header, &self.session_id, work))
    }
}

pub fn accept(call: &Call, input: AcceptHandoff) -> Result<HandoffAccepted> {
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
    let handoff_id = ids::HANDOFF.show(terms.id);
    if let Some(target) = terms.target.as_ref().filter(|target| *target != call.caller.name()) {
        let cause = format!("{handoff_id} is for {target}, and you are {}.", call.caller.name());
        return Err(Error::denied(cause, "Ask the sender for a handoff to you.").into());
    }

    let payload: Payload = serde_json::from_str(&payload)?;
    let call = call.clone().at(workspace::place_of(call, payload.workspace)?);
    call.write(move |tx| {
        // An inline envelope must not bring back what was erased here.
        let sources = [terms.id].into_iter().chain(payload.state_from);
        if sources
            .map(|source| erasure::was_ordered(tx.db, source))
            .process_results(|mut erased| erased.contains(&true))?
        {
            return Err(Error::not_found(
                format!("What {handoff_id} carries has been erased."),
                "Ask for a new handoff.",
            )
            .into());
        }
        let acceptance =
            earlier_acceptance(tx, &terms)?.map_or_else(|| take_over(tx, &terms, &payload), Ok)?;
        boundary::audit::record(tx, tx.caller.id, Some(acceptance.boundary), &handoff_id)?;
        let is_small = payload.session_state.to_string().len() <= LARGEST_STATE_SHOWN;
        let next_step = match (acceptance.work, is_small) {
            (Some(work), _) => format!("Call resume with work_id {}.", ids::WORK.show(work)),
            (None, true) => "Carry on from this state.".to_owned(),
            (None, false) => "Call get_session for the state.".to_owned(),
        };
        Ok(HandoffAccepted {
            handoff_id,
            verified: true,
            source_agent: payload.source_agent,
            session_id: acceptance.session_id,
            session_loaded: true,
            facts_loaded: 0,
            work_ids: ids::WORK.show_all(&payload.work_ids),
            message: payload.message,
            task_record: payload.task_record,
            state: Some(payload.session_state).filter(|state| is_small && !state.is_null()),
            next_step,
        })
    })
}

fn envelope(call: &Call, input: AcceptHandoff) -> Result<Envelope> {
    let stored = |id: &str| call.read(|db| Envelope::load(db, ids::HANDOFF.parse(id)?));
    match (input.handoff_id, input.package) {
        (Some(id), None) => stored(&id),
        (None, Some(package)) if ids::HANDOFF.starts(package.trim()) => stored(&package),
        (None, Some(package)) => {
            let handoff: Handoff = baton_api::parse_json(package.as_bytes()).map_err(|_| {
                envelope::tampered("it is not the JSON that `create_handoff` gives")
            })?;
            // What `create_handoff` gives without `inline` names the envelope, and holds none of it.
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

/// The caller's own acceptance, which makes this a retry. Another agent's is an error.
fn earlier_acceptance(tx: &Tx<'_>, terms: &Terms) -> Result<Option<Acceptance>> {
    let acceptances = record::current::<Acceptance>(tx.db, terms.id)?;
    let (own, others): (Vec<_>, Vec<_>) =
        acceptances.into_iter().partition(|stored| stored.header.agent == tx.caller.id);
    match (own.into_iter().next(), others.first()) {
        (None, Some(other)) => {
            let (who, when) = (agent::name(tx.db, other.header.agent)?, other.header.time());
            let cause = format!("{} was accepted by {who} at {when}.", ids::HANDOFF.show(terms.id));
            Err(Error::new(Code::AlreadyAccepted, cause, "Ask for a new handoff.").into())
        }
        (own, _) => Ok(own.map(|stored| stored.record)),
    }
}

fn take_over(tx: &Tx<'_>, terms: &Terms, payload: &Payload) -> Result<Acceptance> {
    let handoff_id = ids::HANDOFF.show(terms.id);
    if tx.now >= terms.expires_at {
        let cause = format!("{handoff_id} expired at {}.", terms.expires_at);
        return Err(Error::new(Code::Expired, cause, "Ask for a new handoff.").into());
    }
    let boundary = Boundary {
        subject: tx.shared.environment.user_name.clone(),
        source: payload.source_agent.clone(),
        target: tx.caller.name().to_owned(),
        scope: Scope { work_ids: ids::WORK.show_all(&payload.work_ids), ..Scope::default() },
        purpose: "continue".to_owned(),
        permissions: vec![Permission::Read, Permission::Write],
        policy_refs: vec![format!("handoff:{handoff_id}")],
        expiry: tx.now + BOUNDARY_LIFETIME,
        mode: Mode::AgentHandoff,
    };
    let names = [payload.session_id.clone(), format!("{:.100}@{handoff_id}", payload.session_id)];
    let acceptance = Acceptance {
        session_id: session::adopt(tx, names, &payload.session_state, terms.id)?,
        work: payload.work_ids.first().copied(),
        boundary: tx.append(Revision::of(Id::random()).within(payload.workspace), &boundary)?,
    };
    tx.append(Revision::of(terms.id).within(payload.workspace), &acceptance)?;
    Ok(acceptance)
}
