//! Operations on the store as a whole.

use std::time::Duration;

use baton_api::daemon::{ForeignKey, Rebuild, Rebuilt, Verification, Verify};
use baton_log::WriterId;

use super::export;
use crate::kernel::blobs::{self, BlobCheck};
use crate::kernel::{Call, Result, Shared, Subject, views};
use crate::subjects::artefact;

pub static SUBJECT: Subject = Subject {
    operations: |router| {
        router.on(verify);
        router.on(rebuild);
    },
    ..Subject::EMPTY
};

impl Call {
    pub fn foreign_keys(&self) -> Result<Vec<ForeignKey>> {
        export::foreign_keys(self)
    }
}

fn verify(call: &Call, _: Verify) -> Result<Verification> {
    let verified = export::verify_store(call)?;
    let blobs = BlobCheck::of(call, call.read(|db| blobs::in_use(db, call))?, Duration::ZERO)?;
    let absent = if call.caller.is_person() { blobs.absent } else { Vec::new() };
    Ok(Verification {
        ok: verified.fault.is_none() && blobs.damaged.is_empty(),
        damaged_artefacts: artefact::ids_of(&blobs.damaged),
        absent_artefacts: artefact::ids_of(&absent),
        entries: verified.entries,
        withheld: verified.absent,
        signers: verified.writers.iter().map(WriterId::fingerprint).collect(),
        foreign_keys: export::foreign_keys(call)?,
        fault: verified.fault.map(|(entry, fault)| format!("Entry {entry}: {fault}.")),
    })
}

/// Rebuilds the views from the log. Other writes have to wait only if the views turn out to need
/// repair.
fn rebuild(call: &Call, _: Rebuild) -> Result<Rebuilt> {
    let Shared { store, subjects, .. } = &*call.shared;
    if let Some(digest) = store.read_afresh(|db| views::digest_if_sound(db, *subjects))? {
        return Ok(Rebuilt { entries: call.entries()?, digest, changed: false });
    }
    call.write(|tx| {
        tx.shared.routine.interrupt(tx.db)?;
        views::rebuild(tx.db, tx.shared.subjects)?;
        Ok(Rebuilt {
            entries: baton_log::count(tx.db)?,
            digest: views::digest(tx.db)?,
            changed: true,
        })
    })
}
