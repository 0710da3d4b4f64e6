//! Writes an export. It reads from one database snapshot, and streams one entry at a time.

use std::io::{self, Write};
use std::path::Path;

use baton_api::proof::{Export, Exported};
use baton_api::{Code, Error};
use baton_log::{AtomicFile, ChainCheck, Entry, Fault};

use super::lines::{Closing, EntryLine, Line, Opening, Tally};
use super::reader::Reader;
use super::scope::Scope;
use super::{Absences, Written, put_in_place};
use crate::flows::erase;
use crate::kernel::{Call, Result, ids};
use crate::transfer::sync::carry;

pub fn export(call: &Call, input: Export) -> Result<Exported> {
    ids::check_absolute(&input.path)?;
    let scope = Scope::of(call, &input)?;
    let signer = &call.shared.signer();
    let unwritable = |error| Error::file("write", &input.path, &error);
    let mut file = create(call, &input.path)?;
    let (mut tally, mut written) = (Tally::default(), Written::default());

    let opening = Opening::new(scope.name(), call.now, signer.id());
    write(&mut file, &mut tally, &opening).map_err(unwritable)?;
    call.read(|db| {
        let (needs, absences) = (scope.needs(db)?, Absences::load(db, call)?);
        let mut chains = ChainCheck::default();
        baton_log::for_each_by_chain(db, |mut entry| {
            // Refuse to export an entry whose body was lost. The export's signature would make the
            // loss look like deliberate withholding.
            if entry.body.is_none() && !absences.allows(db, &entry) {
                return Err(corrupt_entry(&entry, Fault::MissingBody).into());
            }
            chains.next(&entry).map_err(|fault| corrupt_entry(&entry, fault))?;
            let is_in_scope = scope.owns(&entry.header) || needs.contains(&entry.header.subject);
            // Traces and snapshots are for paired devices only.
            if !is_in_scope || entry.header.kind == carry::KIND {
                entry.body = None;
            }
            tally.count(&entry);
            written.note(&entry);
            Ok(write(&mut file, &mut tally, &EntryLine::of(&entry)).map_err(unwritable)?)
        })
    })?;
    let closing = Closing::sign(&tally, signer);
    write(&mut file, &mut tally, &closing).map_err(unwritable)?;
    let kept = put_in_place(call, file, &input.path, || holds_more(call, &input.path, &written))?;

    Ok(Exported {
        path: input.path,
        kept,
        scope: opening.scope,
        entries: tally.entries,
        withheld: tally.withheld,
        exported_by: signer.id().fingerprint(),
    })
}

/// Whether the existing file at `path` is an export with data that the new export lacks: an entry
/// or body that was not `written`, or an unreadable line.
fn holds_more(call: &Call, path: &Path, written: &Written) -> Result<bool> {
    let mut earlier = Reader::open(path)?;
    if !earlier.starts_with(Opening::START) {
        return Ok(false);
    }
    earlier.line()?;
    call.read(|db| {
        while let Some(line) = earlier.line()? {
            if line.is_empty() || line.starts_with(Closing::START) {
                continue;
            }
            let entry = EntryLine::parse(&line).and_then(|line| line.into_entry().ok());
            if entry.map_or(Ok(true), |entry| written.lacks(db, call, &entry))? {
                return Ok(true);
            }
        }
        Ok(false)
    })
}

/// Starts an atomic write of a file outside the data folder. The path is recorded first, so that a
/// later erasure can list the file as a possible copy.
pub fn create(call: &Call, path: &Path) -> Result<AtomicFile> {
    let file = create_outside(call, path).map_err(|error| Error::file("write", path, &error))?;
    erase::note_unfinished_copy(call, path)?;
    Ok(file)
}

fn create_outside(call: &Call, path: &Path) -> io::Result<AtomicFile> {
    if path.symlink_metadata().is_ok_and(|existing| !existing.is_file()) {
        return Err(io::Error::other("something other than a plain file is there"));
    }
    let folder = dunce::canonicalize(path.parent().unwrap_or(path))?;
    if folder.starts_with(dunce::canonicalize(call.shared.environment.home.path())?) {
        return Err(io::Error::other("it is inside Baton's data folder"));
    }
    AtomicFile::create(path)
}

fn write(file: &mut AtomicFile, tally: &mut Tally, line: &impl Line) -> io::Result<()> {
    let bytes = serde_json::to_vec(line)?;
    tally.add_line(&bytes);
    file.write_all(&bytes)?;
    file.write_all(b"\n")
}

fn corrupt_entry(entry: &Entry, fault: Fault) -> Error {
    let cause = format!("Entry {} of this store: {fault}.", entry.id());
    Error::new(Code::Tampered, cause, "Nothing was exported. Put a backup in the store's place.")
}
