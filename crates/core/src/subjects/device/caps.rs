//! Explains why an artefact's bytes have not reached a device. Each device has its own cap on their size, and both the
//! sender's and the receiver's must allow them.

use baton_api::printable;
use baton_log::Id;
use blake3::Hash;

use super::receipts::Receipts;
use super::state::State;
use crate::kernel::{Call, Result};

/// The names of the devices whose limit on an artefact's size is below `size`: this one, and the others for which
/// `is_involved` is true.
pub fn below(
    state: &State,
    receipts: &Receipts,
    size: u64,
    is_involved: impl Fn(Id) -> bool,
) -> Vec<String> {
    let own = (state.artefact_cap_bytes < size).then(|| "this device".to_owned());
    let is_below = |id| receipts.holdings(id).is_some_and(|it| it.artefact_cap_bytes < size);
    let others = state.others().filter(|(id, _)| is_below(*id) && is_involved(*id));
    own.into_iter().chain(others.map(|(_, device)| device.name.clone())).collect()
}

/// The names of the devices whose size limits keep a blob from coming to this device.
pub fn keeping_away(state: &State, receipts: &Receipts, blob: &Hash, size: u64) -> Vec<String> {
    below(state, receipts, size, |id| receipts.holdings(id).is_some_and(|it| !it.is_missing(blob)))
}

/// What the person can do to bring an absent blob here, if a device's size limit keeps it away.
pub fn advice(call: &Call, blob: &Hash, size: u64) -> Result<Option<String>> {
    let state = call.syncing().state()?;
    let receipts = call.read(|db| Receipts::load(db, &state.roster))?;
    let devices = printable(&keeping_away(&state, &receipts, blob, size).join(" and "));
    let mib = size.div_ceil(1 << 20);
    Ok((state.device.is_some() && !devices.is_empty()).then(|| {
        format!("It is over the sync cap of {devices}. The person can run `baton sync cap {mib}` there, and sync.")
    }))
}
