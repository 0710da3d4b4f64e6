//! Artefacts that leave in an envelope's file, and copies of those that come in someone else's.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Seek;

use baton_log::{Header, Id};
use blake3::Hash;
use rusqlite::Connection;

use super::access::{self, Extent};
use super::{ArtefactRecord, masked, parse, records, retention, unknown};
use crate::kernel::Call;
use crate::kernel::Result;
use crate::kernel::boundary::Gate;
use crate::kernel::origin::Copier;
use crate::kernel::record::{self, Revision, Stored};
use crate::kernel::sql::Sql;

/// An artefact that the caller may read, and so may send.
pub struct Outgoing {
    pub hash: Hash,
    /// The entry of each record that goes with the artefact, and that record's owner.
    pub records: Vec<(Id, Id)>,
    record: ArtefactRecord,
}

pub fn outgoing(gate: &Gate<'_>, id: &str) -> Result<Outgoing> {
    let (record, _) = access::permitted(gate, id)?;
    // The person sends every owner's record, since any of them may be the one that cites it.
    let goes = |it: &Stored<ArtefactRecord>| {
        gate.call.caller.is_person() || it.record.owner == record.owner
    };
    let records = records(gate.db, id)?.into_iter().filter(goes).map(|it| (it.id, it.record.owner));
    let hash = parse(&record.id()).ok_or_else(|| unknown(id))?;
    Ok(Outgoing { hash, records: records.collect(), record })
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
