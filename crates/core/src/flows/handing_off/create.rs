//! Making a handoff.

use baton_api::handoff::CreateHandoff;
use baton_api::limits;
use jiff::Timestamp;

use super::gather;
use crate::kernel::boundary::Screen;
use crate::kernel::ids::TypedId;
use crate::kernel::record::Revision;
use crate::kernel::{Call, Result, agent};
use crate::subjects::handoff::HandoffId;
use crate::subjects::handoff::envelope::{self, Envelope, Terms};
use crate::subjects::handoff::{Payload, keys};

pub const DEFAULT_TTL_SECONDS: u64 = 7 * 24 * 60 * 60;

/// Makes a handoff of a session. Returns its envelope, and a notice of what was masked or dropped.
pub fn create(call: &Call, input: CreateHandoff) -> Result<(Envelope, Option<String>)> {
    limits::NOTE.check(
        serde_json::to_vec(&(&input.message, &input.task_record, &input.artefact_ids))?.len(),
    )?;
    let target = input.target_agent.as_deref().map(agent::valid_name).transpose()?;
    let expires_at = call.expiry(input.ttl_seconds.unwrap_or(DEFAULT_TTL_SECONDS))?;
    let mut screen = Screen::default();
    let payload = call.read_across(|gate| gather::payload(gate, input, &mut screen))?;
    Ok((seal(call, &payload, target, expires_at)?, screen.notice()))
}

/// Signs the payload into a handoff's envelope, and stores that in the log.
pub fn seal(
    call: &Call,
    payload: &Payload,
    target: Option<String>,
    expires_at: Timestamp,
) -> Result<Envelope> {
    let (key, secret) = keys::current(call)?;
    let terms =
        Terms { version: envelope::VERSION, id: HandoffId::random(), key, target, expires_at };
    let envelope =
        Envelope::seal(terms, serde_json::to_string(payload)?, &secret, &call.shared.signer())?;
    let id = call.write(move |tx| {
        tx.append(Revision::of(envelope.terms.id).within(tx.place.id), &envelope)
            .map(|_| envelope.terms.id)
    })?;
    call.read(|db| Envelope::load(db, id))
}
