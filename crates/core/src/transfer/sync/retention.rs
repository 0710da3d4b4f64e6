//! The expired records that must not be erased yet, because of sync.

use baton_log::Id;

use super::parts;
use crate::kernel::{Result, Tx};
use crate::subjects::{artefact, device};

/// Each paired device erases only the expired records that it wrote, so that a device whose clock is a year fast
/// destroys nothing of the others'. An artefact also stays until its bytes have reached every remote.
pub fn spare(tx: &Tx<'_>, expired: &[Id]) -> Result<Vec<Id>> {
    let (unsent, mut spared) = (parts::unsent_artefacts(tx.db, tx)?, Vec::new());
    for &id in expired {
        let Some(header) = baton_log::header(tx.db, id)? else { continue };
        if device::is_other_device(tx, header.writer)?
            || artefact::hash_in(tx.db, id)?.is_some_and(|hash| unsent.contains(&hash))
        {
            spared.push(id);
        }
    }
    Ok(spared)
}
