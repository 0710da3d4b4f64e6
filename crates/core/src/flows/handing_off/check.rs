//! The checks that a handoff's signed envelope must pass before anything that came with it is stored.

use baton_api::{Code, Error};
use baton_log::WriterId;
use baton_sync::Standing;

use crate::kernel::ids::TypedId;
use crate::kernel::record::Record;
use crate::kernel::{Call, Result};
use crate::subjects::handoff::envelope::{Envelope, Terms};
use crate::subjects::handoff::{Payload, keys};
use crate::subjects::{device, work};

/// Checks that a handoff's signed envelope is unchanged, and from this device or a paired one.
pub fn check_origin(call: &Call, envelope: &Envelope) -> Result<()> {
    let (terms, signer) = (&envelope.terms, envelope.check_signature()?);
    let standing = device::standing(call, signer)?;
    let is_in_log = is_in_log(call, terms)?;
    match keys::find(call, terms.key)? {
        Some(secret) if is_in_log || standing != Standing::Removed => envelope.check_hmac(&secret),
        None if is_in_log || standing == Standing::Member => {
            Err(key_missing(call, envelope)?.into())
        }
        _ => Err(not_paired(terms, signer).into()),
    }
}

/// Checks that a handoff's envelope, whose origin has been checked, is for the caller and has not expired.
pub fn check_terms(call: &Call, envelope: &Envelope) -> Result<Payload> {
    let terms = &envelope.terms;
    let payload = envelope.read_payload()?;
    if let Some(target) = terms.target.as_ref().filter(|target| *target != call.caller.name()) {
        let cause =
            format!("{} is for {target}, and you are {}.", terms.id.show(), call.caller.name());
        return Err(Error::denied(cause, "Ask the sender for a handoff to you.").into());
    }
    // If the handoff is already in the log, its expiry is checked later, on acceptance, which allows for a wrong clock
    // and for a retry.
    if call.now >= terms.expires_at && !is_in_log(call, terms)? {
        let cause = format!("{} expired at {}.", terms.id.show(), terms.expires_at);
        let next_step = "Ask for a new handoff, or ask the person to take the work from its file with `baton import FILE`.";
        return Err(Error::new(Code::Expired, cause, next_step).into());
    }
    Ok(payload)
}

fn is_in_log(call: &Call, terms: &Terms) -> Result<bool> {
    Ok(!call.read(|db| Ok(baton_log::heads(db, terms.id, Envelope::KIND)?))?.is_empty())
}

fn not_paired(terms: &Terms, signer: WriterId) -> Error {
    let cause = format!(
        "{} is unchanged, but its signer, {}, is not paired with this machine.",
        terms.id.show(),
        signer.fingerprint()
    );
    Error::denied(cause, "Ask the person to take in its file with `baton import FILE`.")
}

fn key_missing(call: &Call, envelope: &Envelope) -> Result<Error> {
    let cause = format!(
        "{} is unchanged, but this machine lacks the key that sealed it.",
        envelope.terms.id.show()
    );
    let is_here = |work: &_| call.read(|db| work::ownership(db, *work)).is_ok();
    let way_round = match envelope.read_payload()?.work_ids.into_iter().find(is_here) {
        Some(work) => format!(
            "The work is here anyway: call resume with work_id {0}, or have the person run `baton handoff create {0}`.",
            work.show()
        ),
        None => "To get the work anyway, the person can take in the envelope's file with `baton import FILE`.".to_owned(),
    };
    let next_step = format!("`baton sync` brings the key from a paired device. {way_round}");
    Ok(Error::new(Code::KeychainUnavailable, cause, next_step))
}
