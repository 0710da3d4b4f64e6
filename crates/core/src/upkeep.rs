//! Operations on the store as a whole.

use std::time::Duration;

use baton_api::daemon::{Rebuild, Rebuilt, Revision, Verification, Verify, WaitForChange};
use baton_log::{Migration, WriterId};

use crate::artefact::{self, Soundness};
use crate::{Call, Result, Subject, proof, views};

pub static SUBJECT: Subject = Subject {
    views: "",
    migrations: &[Migration {
        name: "upkeep/1",
        // `requests` keeps its rowid. Without one, a lookup would read the whole of every long reply on its way.
        sql: "CREATE TABLE properties (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
              CREATE TABLE requests (agent BLOB, operation TEXT, request TEXT, reply TEXT NOT NULL, time INTEGER NOT NULL,
                                     PRIMARY KEY (agent, operation, request));",
    }],
    kinds: &[],
    operations: |router| {
        router.on(verify);
        router.on(rebuild);
        router.on(wait_for_change);
    },
};

fn verify(call: &Call, _: Verify) -> Result<Verification> {
    let verified = proof::verify_store(&call.shared.store)?;
    let blobs = Soundness::of(call, call.read(artefact::in_use)?, Duration::ZERO)?;
    let absent = if call.caller.is_person() { blobs.absent } else { Vec::new() };
    Ok(Verification {
        ok: verified.fault.is_none() && blobs.damaged.is_empty(),
        damaged_artefacts: artefact::ids_of(&blobs.damaged),
        absent_artefacts: artefact::ids_of(&absent),
        entries: verified.entries,
        withheld: verified.absent,
        signers: verified.writers.iter().map(WriterId::fingerprint).collect(),
        foreign_keys: proof::foreign_keys(call)?,
        fault: verified.fault.map(|(entry, fault)| format!("Entry {entry}: {fault}.")),
    })
}

/// Writes wait only if there is something to repair.
fn rebuild(call: &Call, _: Rebuild) -> Result<Rebuilt> {
    if let Some(digest) = views::digest_if_sound(&call.shared)? {
        return Ok(Rebuilt { entries: call.entries()?, digest, changed: false });
    }
    call.write(|tx| {
        views::rebuild(tx.db)?;
        Ok(Rebuilt {
            entries: baton_log::count(tx.db)?,
            digest: views::digest(tx.db)?,
            changed: true,
        })
    })
}

fn wait_for_change(call: &Call, input: WaitForChange) -> Result<Revision> {
    let timeout = Duration::from_secs(input.timeout_seconds.unwrap_or(25).min(300));
    Ok(Revision { revision: call.shared.store.wait_for_change(input.revision, timeout) })
}
