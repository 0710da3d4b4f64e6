//! Checks who may read an artefact. Replies and downloads get an artefact's bytes only through this
//! module.

use std::fs::File;
use std::time::Duration;

use baton_api::artefact::{Artefact, HOW_TO_MEND};
use baton_api::{Code, Error};
use baton_log::Blob;
use rusqlite::Connection;

use super::{ArtefactRecord, parse, records, unknown};
use crate::kernel::boundary::{Gate, Screen};
use crate::kernel::{Call, Result, agent};
use crate::subjects::device::caps;
use crate::subjects::work;

/// The most bytes of an artefact in one reply. A blob up to this size is verified against its hash
/// on every read.
pub const LARGEST_EXCERPT: usize = 16 << 20;
/// A blob larger than [`LARGEST_EXCERPT`] is read in many calls, so its verified hash is trusted
/// for this long, provided that the file has not changed.
const BETWEEN_PARTS: Duration = Duration::from_secs(60);

/// An artefact that the caller may read.
pub(super) struct Readable {
    record: ArtefactRecord,
    /// Whether the artefact belongs to another agent, in which case its secrets are masked.
    is_shared: bool,
    pub description: Artefact,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    Whole,
    Part,
}

/// Checks that the caller owns an unexpired record of the artefact, or is the person. Returns the
/// id in canonical form.
pub fn require_own(db: &Connection, call: &Call, id: &str) -> Result<String> {
    Ok(own(db, call, id)?.id())
}

/// Whether any agent has an unexpired record of the artefact.
pub fn is_live(db: &Connection, call: &Call, id: &str) -> Result<bool> {
    records(db, id)?.first().map_or(Ok(false), |longest| longest.record.is_live(db, call))
}

/// Those of the artefacts whose record or bytes are not on this machine.
pub fn missing(db: &Connection, call: &Call, ids: &[String]) -> Result<Vec<String>> {
    let mut missing = Vec::new();
    for id in ids {
        let hash = records(db, id)?.first().and_then(|stored| parse(&stored.record.id()));
        if !hash.is_some_and(|hash| call.shared.blobs.path(&hash).exists()) && !missing.contains(id)
        {
            missing.push(id.clone());
        }
    }
    Ok(missing)
}

fn own(db: &Connection, call: &Call, id: &str) -> Result<ArtefactRecord> {
    let (mut live, mut expired) = (Vec::new(), Vec::new());
    for record in records(db, id)?.into_iter().map(|stored| stored.record) {
        if record.is_live(db, call)? { live.push(record) } else { expired.push(record) }
    }
    let callers = |records: &[ArtefactRecord]| {
        let own = records.iter().find(|record| record.owner == call.caller.id);
        own.or(records.first().filter(|_| call.caller.is_person())).cloned()
    };
    match (callers(&live), callers(&expired)) {
        (Some(record), _) => Ok(record),
        (None, Some(record)) => Err(Error::new(
            Code::Expired,
            format!("The artefact {} expired at {}.", record.id(), record.expires_at),
            "Park it again, or ask the person to run `baton artefact extend`.",
        )
        .into()),
        (None, None) if live.is_empty() => Err(unknown(id)),
        (None, None) => Err(Error::denied(
            // The rest of a shortened id would tell the caller the hash of another agent's content.
            format!("The artefact {} belongs to another agent, who has not cited it in work that you may read.", id.trim()),
            "Ask its owner to hand it over, or the person to give it to you with `baton artefact put --for`.",
        )
        .into()),
    }
}

/// Checks that the caller owns the artefact or that its owner shared it, and returns it for reading.
pub(super) fn readable(call: &Call, id: &str) -> Result<Readable> {
    call.read_across(|gate| {
        let (record, is_shared) = permitted(gate, id)?;
        let mut description = record.describe(gate.db, call)?;
        if is_shared {
            description = Screen::default().typed(&description)?;
        }
        Ok(Readable { description, record, is_shared })
    })
}

/// The record through which the caller may read the artefact, and whether it is another agent's.
pub(super) fn permitted(gate: &Gate<'_>, id: &str) -> Result<(ArtefactRecord, bool)> {
    match own(gate.db, gate.call, id) {
        Ok(record) => Ok((record, false)),
        Err(refusal) => Ok((shared(gate, id)?.ok_or(refusal)?, true)),
    }
}

/// Another agent's unexpired record of the artefact, if the artefact was shared with the caller or
/// that agent cites it in work that the caller may read.
fn shared(gate: &Gate<'_>, id: &str) -> Result<Option<ArtefactRecord>> {
    for record in records(gate.db, id)?.into_iter().map(|stored| stored.record) {
        if !record.is_live(gate.db, gate.call)? {
            continue;
        }
        let is_from_owner =
            |source: &str| [record.owner, agent::person()].contains(&agent::id(source));
        let mut boundaries = gate.granted();
        let boundary = boundaries.find(|(_, boundary)| {
            is_from_owner(&boundary.source) && boundary.scope.artefact_ids.contains(&record.id())
        });
        if let Some((boundary, _)) = boundary {
            gate.audit_read(boundary, [record.id()]);
            return Ok(Some(record));
        }
        if work::pass_citation(gate, &record.id(), record.owner)? {
            return Ok(Some(record));
        }
    }
    Ok(None)
}

impl Readable {
    pub fn came_as_base64(&self) -> bool {
        self.record.as_base64
    }

    /// Opens the artefact's bytes, masked if they are another agent's. Masking changes the length,
    /// so offsets and sizes must be taken from this file and not from the record.
    pub fn contents(&self, call: &Call, extent: Extent) -> Result<File> {
        let file = exact_bytes(call, &self.record, extent)?;
        Ok(if self.is_shared {
            super::masked::copy(file, call.shared.environment.home.path())?
        } else {
            file
        })
    }
}

pub(super) fn exact_bytes(call: &Call, record: &ArtefactRecord, extent: Extent) -> Result<File> {
    let id = record.id();
    let hash = parse(&id).ok_or_else(|| unknown(&id))?;
    let is_part_of_large = extent == Extent::Part && record.size > LARGEST_EXCERPT as u64;
    let trust = if is_part_of_large { BETWEEN_PARTS } else { Duration::ZERO };
    Ok(match call.shared.blobs.open(&hash, trust)? {
        Blob::Sound(file) if file.metadata()?.len() == record.size => file,
        Blob::Sound(_) | Blob::Damaged => {
            let cause = format!("The stored bytes of {id} no longer match its hash.");
            return Err(Error::new(Code::Tampered, cause, HOW_TO_MEND).into());
        }
        Blob::Absent => {
            let cause =
                format!("The artefact {id} is on record, but its bytes are not on this machine.");
            let next_step = caps::advice(call, &hash, record.size)?.unwrap_or_else(|| {
                "Run `baton sync`, read it where it was parked, or park the same bytes here. An export carries no artefact's bytes.".into()
            });
            return Err(Error::not_found(cause, next_step).into());
        }
    })
}
