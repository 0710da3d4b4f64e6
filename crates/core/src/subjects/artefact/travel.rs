//! Puts artefacts (large stored outputs) into a handoff file, and copies them out of someone
//! else's.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Seek;

use baton_api::Error;
use baton_log::{Header, Id};
use blake3::Hash;
use rusqlite::Connection;

use super::access::{self, Extent};
use super::{ArtefactRecord, masked, parse, records, retention, unknown};
use crate::kernel::boundary::Gate;
use crate::kernel::origin::Copier;
use crate::kernel::record::{self, Revision, Stored};
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result, agent};
use crate::subjects::work;

/// An artefact that the caller may read, and so may send.
pub struct Outgoing {
    pub hash: Hash,
    /// The log entry of each record that goes with the artefact, and that record's owner.
    pub records: Vec<(Id, Id)>,
    record: ArtefactRecord,
}

/// Finds an artefact to put in a handoff file, where the handoff names the artefacts in `named`.
///
/// The person may read every artefact, but an agent must not get another's private one sent away by
/// merely citing it. So the person sends only what is named, or is cited by its owner or the person.
pub fn outgoing(gate: &Gate<'_>, id: &str, named: &[String]) -> Result<Outgoing> {
    let (record, _) = access::permitted(gate, id)?;
    let is_cited_by = |author| work::is_cited_by(gate.db, &record.id(), author);
    let is_chosen = named.contains(&record.id()) || is_cited_by(agent::person())?;
    let mut going = Vec::new();
    for Stored { id: entry, record: ArtefactRecord { owner, .. }, .. } in records(gate.db, id)? {
        let goes = match gate.call.caller.is_person() {
            true => is_chosen || is_cited_by(owner)?,
            false => owner == record.owner,
        };
        going.extend(goes.then_some((entry, owner)));
    }
    if going.is_empty() {
        let cause = "Its owner has not cited it, so it stays private.";
        return Err(Error::denied(cause, "Ask its owner to cite it.").into());
    }
    let hash = parse(&record.id()).ok_or_else(|| unknown(id))?;
    Ok(Outgoing { hash, records: going, record })
}

impl Outgoing {
    pub fn id(&self) -> String {
        self.record.id()
    }

    /// Opens the exact bytes, and returns them with the kinds of secret that they hold.
    pub fn open(&self, call: &Call) -> Result<(File, BTreeSet<&'static str>)> {
        let mut file = access::exact_bytes(call, &self.record, Extent::Whole)?;
        let secrets = masked::secrets_in(&file)?;
        file.rewind()?;
        Ok((file, secrets))
    }
}

/// The artefact records to copy from another store.
pub fn to_copy(theirs: &Connection) -> Result<Vec<Id>> {
    theirs.column("SELECT entry FROM view_artefacts JOIN heads USING (subject, entry)", [])
}

/// Copies an artefact's record, with a new lifetime. Its owner gets the same name as the author of
/// the copied checkpoints, so what an owner cited there can be read here.
pub fn copy(copier: &mut Copier<'_>, id: Id) -> Result<()> {
    let Some(Stored { header, record, .. }) =
        record::load::<ArtefactRecord>(copier.stores.theirs, id)?
    else {
        return Ok(());
    };
    let header = Header { agent: record.owner, unix_ms: copier.tx.now.as_millisecond(), ..header };
    let record = ArtefactRecord {
        owner: copier.author_of(&header)?,
        expires_at: retention::expiry(copier.tx, None)?,
        ..record
    };
    let revision = Revision::of(Id::random()).within(copier.workspace_for(&header));
    copier.append(copier.stores.original(id)?, &header, revision, &record).map(drop)
}
