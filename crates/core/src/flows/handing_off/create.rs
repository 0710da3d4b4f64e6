//! Making a handoff.

use baton_api::handoff::{CreateHandoff, Handoff};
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

pub fn create(call: &Call, input: CreateHandoff) -> Result<Handoff> {
    limits::NOTE.check(
        serde_json::to_vec(&(&input.message, &input.task_record, &input.artefact_ids))?.len(),
    )?;
    let target = input.target_agent.as_deref().map(agent::valid_name).transpose()?;
    let expires_at = call.expiry(input.ttl_seconds.unwrap_or(DEFAULT_TTL_SECONDS))?;
    let (inline, mut screen) = (input.inline, Screen::default());
    let payload = call.read_across(|gate| gather::payload(gate, input, &mut screen))?;
    let envelope = seal(call, &payload, target, expires_at)?;
    Ok(Handoff { notice: screen.notice(), ..envelope.into_output(inline) })
}

/// Signs the payload into an envelope, and stores the envelope in the log.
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
