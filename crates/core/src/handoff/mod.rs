//! Handoffs: a session and its work, sealed for another agent, who can accept it once.

mod accept;
mod envelope;
mod keys;

use baton_api::boundary::Permission;
use baton_api::handoff::{CreateHandoff, Handoff, TaskRecord};
use baton_api::limits;
use baton_log::{Id, Migration};
use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use self::envelope::{Envelope, Terms};
use crate::boundary::Gate;
use crate::record::{Kind, Record, Revision};
use crate::{Call, Result, Subject, agent, ids, session, work};

pub static SUBJECT: Subject = Subject {
    views: "",
    migrations: &[Migration {
        name: "handoff/1",
        sql: "CREATE TABLE handoff_keys (key BLOB NOT NULL UNIQUE);",
    }],
    kinds: &[Kind::of::<Envelope>(), Kind::of::<accept::Acceptance>()],
    operations: |router| {
        router.on(create);
        router.on(accept::accept);
    },
};

pub const ENVELOPE_KIND: &str = Envelope::KIND;
const DEFAULT_TTL_SECONDS: u64 = 7 * 24 * 60 * 60;

/// What an envelope carries.
#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize)]
struct Payload {
    source_agent: String,
    created_at: Timestamp,
    workspace: Id,
    session_id: String,
    session_state: Value,
    /// The entry that the state was copied from.
    state_from: Option<Id>,
    work_ids: Vec<Id>,
    message: Option<String>,
    task_record: Option<TaskRecord>,
}

fn create(call: &Call, input: CreateHandoff) -> Result<Handoff> {
    limits::NOTE.check(serde_json::to_vec(&(&input.message, &input.task_record))?.len())?;
    let target = input.target_agent.as_deref().map(agent::valid_name).transpose()?;
    let expires_at = call.expiry(input.ttl_seconds.unwrap_or(DEFAULT_TTL_SECONDS))?;
    let payload = call.read_across(|gate| {
        let (session_state, state_from) = session::state(gate.db, call, &input.session_id)?;
        Ok(Payload {
            source_agent: call.caller.name().to_owned(),
            created_at: call.now,
            workspace: call.place.id,
            work_ids: work_to_hand_over(gate, &input.session_id, &session_state)?,
            session_id: input.session_id,
            session_state,
            state_from,
            message: input.message,
            task_record: input.task_record,
        })
    })?;

    let (key, secret) = keys::current(call)?;
    let terms = Terms { version: envelope::VERSION, id: Id::random(), key, target, expires_at };
    let envelope =
        Envelope::seal(terms, serde_json::to_string(&payload)?, &secret, &call.shared.signer)?;
    let id = call.write(move |tx| {
        tx.append(Revision::of(envelope.terms.id).within(tx.place.id), &envelope)
            .map(|_| envelope.terms.id)
    })?;
    Ok(call.read(|db| Envelope::load(db, id))?.into_output(input.inline))
}

/// The session's own work, and any that its state names, as far as the sender may itself continue them.
fn work_to_hand_over(gate: &Gate<'_>, session: &str, state: &Value) -> Result<Vec<Id>> {
    let (caller, members) = (gate.call.caller.id, &gate.call.place.members);
    let tied = work::tied(gate.db, caller, session, Some(members))?
        .or(work::tied(gate.db, caller, session, None)?);
    let text = state.to_string();
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let named =
        words.filter(|word| ids::WORK.starts(word)).filter_map(|word| ids::WORK.parse(word).ok());
    let holdings =
        tied.into_iter().chain(named).unique().filter_map(|work| work::holding(gate.db, work).ok());
    Ok(holdings
        .filter(|holding| gate.allows(*holding, holding.owner, Permission::Write))
        .map(|holding| holding.work)
        .collect())
}
