//! Accepts a handoff by its id, or from its signed envelope, after storing the records that came
//! with it.

use baton_api::Error;
use baton_api::handoff::{AcceptHandoff, AcceptHandoffFile, HandoffAccepted};
use baton_api::work::Notes;

use super::changes;
use super::format::Item;
use super::unpack::{self, Contents, Unpacked};
use crate::flows::handing_off;
use crate::kernel::ids::TypedId;
use crate::kernel::{Call, Result, ids};
use crate::subjects::device;
use crate::subjects::handoff::envelope::Envelope;
use crate::subjects::handoff::{HandoffId, arrivals};
use crate::transfer::export;

pub fn accept(call: &Call, input: AcceptHandoff) -> Result<HandoffAccepted> {
    let stored = |id: &str| -> Result<_> {
        let envelope = call.read(|db| Envelope::load(db, HandoffId::parse(id)?))?;
        Ok(Unpacked { envelope, contents: None })
    };
    let unpacked = match (input.handoff_id, input.package) {
        (Some(id), None) => stored(&id)?,
        (None, Some(package)) if package.trim().starts_with(HandoffId::PREFIX) => stored(&package)?,
        (None, Some(package)) => {
            let handoff = unpack::parse(package.as_bytes())?;
            // Without `inline`, `create_handoff` returns only the envelope's id and terms.
            let is_receipt = handoff.payload_b64.is_none() && handoff.content_hash.is_none();
            if is_receipt {
                stored(&handoff.handoff_id)?
            } else {
                Unpacked::from_inline(call, handoff)?
            }
        }
        _ => {
            let cause = "accept_handoff takes exactly one of `handoff_id` and `package`.";
            return Err(Error::invalid(cause, "Give one.").into());
        }
    };
    take_over(call, trusted(call, unpacked)?, input.token_budget)
}

/// Accepts a handoff file. The person accepts on behalf of the agent that it is addressed to.
pub fn accept_file(call: &Call, input: AcceptHandoffFile) -> Result<HandoffAccepted> {
    let mut call = call.on_terms_of::<AcceptHandoff>()?;
    ids::check_absolute(&input.path)?;
    export::check_outside_data(&call, &input.path)?;
    // Check who signed the file first. Acting for the agent that the handoff is addressed to
    // registers that agent, which a stranger's file must not bring about.
    let unpacked = trusted(&call, Unpacked::from_file(&call, &input.path)?)?;
    if let Some(target) =
        unpacked.envelope.terms.target.as_ref().filter(|_| call.caller.is_person())
    {
        let place = call.place.clone();
        call = call.for_agent(target, place)?.on_terms_of::<AcceptHandoff>()?;
    }
    take_over(&call, unpacked, None)
}

/// Refuses a handoff that neither this device nor a paired one made.
fn trusted(call: &Call, Unpacked { envelope, contents }: Unpacked) -> Result<Unpacked> {
    // Anyone can wrap a genuine handoff together with records of their own, so the records count
    // only if a paired device signed them.
    let contents = match contents {
        Some(contents) if contents.introduce_signer(call)? => Some(contents),
        _ => None,
    };
    handing_off::check_origin(call, &envelope)?;
    Ok(Unpacked { envelope, contents })
}

fn take_over(
    call: &Call,
    Unpacked { envelope, contents }: Unpacked,
    token_budget: Option<usize>,
) -> Result<HandoffAccepted> {
    let payload = handing_off::check_terms(call, &envelope)?;
    let Some(contents) = contents else {
        return handing_off::accept(call, envelope.terms, payload, None, token_budget);
    };
    contents.take_packs(call)?;
    contents.keep_artefacts(call)?;
    let mut snapshot_id = None;
    if let Some(parcel) = changes::parcel_in(&contents)? {
        let device =
            device::device_name(call, contents.signer)?.unwrap_or_else(|| "this device".to_owned());
        snapshot_id = changes::take_in(call, &contents, parcel, payload.workspace, device)?;
    }
    let task = payload.tasks().next();
    let accepted =
        handing_off::accept(call, envelope.terms, payload, notes(&contents)?, token_budget)?;
    arrivals::note(call, task)?;
    Ok(HandoffAccepted { snapshot_id: snapshot_id.filter(|_| token_budget.is_none()), ..accepted })
}

fn notes(contents: &Contents) -> Result<Option<Notes>> {
    for item in contents.items()? {
        if let Item::Notes(json) = item? {
            return Ok(serde_json::from_str(&json).ok());
        }
    }
    Ok(None)
}
