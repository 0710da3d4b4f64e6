//! The `import` operation. An export is verified in full before anything is written.
//!
//! The entries of the person's own export are added to the log unchanged. Anyone else's export goes
//! through [`super::copy`].

use std::collections::HashMap;
use std::path::Path;

use baton_api::proof::{ExportReport, Import, Imported};
use baton_api::{Code, Error};
use baton_log::{Entry, WriterId};
use baton_sync::Standing;
use itertools::Itertools;
use rusqlite::Connection;

use super::lines::{EntryLine, Line, Opening};
use super::reader::Reader;
use super::verify::verify;
use crate::kernel::Subjects;
use crate::kernel::{Call, Result, Tx, erasure, ids};
use crate::subjects::device;
use crate::transfer::intake::{self, Admission, Batch};
use crate::transfer::{envelope, import};

/// The entry kinds that restrict agents. If the latest such entry had no body, the permissive
/// defaults would apply again, so an import must not cause that.
const RESTRICTIONS: [&str; 2] = ["agent/1", "sharing/1"];

pub fn import(call: &Call, input: Import) -> Result<Imported> {
    ids::check_absolute(&input.path)?;
    check_outside_data(call, &input.path)?;
    match Reader::open(&input.path) {
        Ok(reader) if reader.starts_with(Opening::START) => {
            if input.trust || is_own(call, &reader)? {
                import_own(call, reader, &input)
            } else {
                super::copy::import(call, reader, &input.signers, input.dry_run)
            }
        }
        Ok(reader) if envelope::is_envelope(reader.buffered()) => envelope::import(call, &input),
        _ => import::import(call, &input),
    }
}

/// Whether the export's first line names this device or a paired one as the signer. The claim is
/// proved later, when the file is verified.
fn is_own(call: &Call, reader: &Reader) -> Result<bool> {
    let signer = Opening::parse(reader.peek()).and_then(|opening| opening.signer());
    signer.map_or(Ok(false), |signer| Ok(device::standing(call, signer)? == Standing::Member))
}

/// Returns the key fingerprints of the exporter and of every entry's signer, or an error if the
/// export failed verification.
pub fn verified_signers(report: ExportReport) -> Result<Vec<String>> {
    if let Some(fault) = report.fault {
        let next_step = "Nothing was imported. Get a sound copy from a signer you expect.";
        return Err(Error::new(Code::Tampered, fault.to_string(), next_step).into());
    }
    Ok(report.signers.into_iter().chain(report.exported_by).sorted().dedup().collect())
}

/// Refuses a path inside the data folder. Merely opening and closing a database file there would
/// release this process's POSIX locks on it.
pub fn check_outside_data(call: &Call, path: &Path) -> Result<()> {
    let real =
        |path: &Path| dunce::canonicalize(path).map_err(|error| Error::file("read", path, &error));
    if real(path)?.starts_with(real(call.shared.environment.home.path())?) {
        let cause = format!("{} is in Baton's data folder.", path.display());
        return Err(Error::invalid(cause, "Give a path outside it.").into());
    }
    Ok(())
}

fn import_own(call: &Call, mut reader: Reader, input: &Import) -> Result<Imported> {
    let mut plan = Plan::default();
    let report = call.read(|db| {
        verify(&mut reader, &input.signers, &mut |entry, offset, line| {
            plan.consider(db, call.shared.subjects, entry, offset, line)
        })
    })?;
    let signers = verified_signers(report)?;
    if plan.lifts_restriction {
        let cause =
            "This export withholds a later version of a grant or a sharing rule that is here.";
        let next_step = "Nothing was imported. Import an export of everything instead.";
        return Err(Error::new(Code::Conflict, cause, next_step).into());
    }
    if !input.dry_run {
        plan.wanted.sort_by_key(|wanted| (wanted.unix_ms, wanted.offset));
        intake::then_reconcile(call, || take_all(call, &mut reader, &plan.wanted))?;
    }
    Ok(Imported { dry_run: input.dry_run, signers, ..plan.counts })
}

#[derive(Default)]
struct Plan {
    counts: Imported,
    wanted: Vec<PendingLine>,
    latest: HashMap<WriterId, i64>,
    lifts_restriction: bool,
}

/// A line of the export that must be read again and stored, once the whole file is verified.
struct PendingLine {
    /// The entry's time, raised if needed so that it never decreases along a hash chain. Sorting by
    /// it interleaves the signers but keeps each chain in order.
    unix_ms: i64,
    offset: u64,
    hash: blake3::Hash,
}

impl Plan {
    fn consider(
        &mut self,
        db: &Connection,
        subjects: Subjects,
        entry: &Entry,
        offset: u64,
        line: &[u8],
    ) -> Result<()> {
        let header = &entry.header;
        match (baton_log::has_body(db, entry.id())?, &entry.body) {
            (None, _) => self.count_new(db, subjects, entry)?,
            (Some(false), Some(_)) if !erasure::covers(db, subjects, entry.id(), header)? => {
                self.counts.filled += 1
            }
            (Some(_), _) => {
                self.counts.skipped += 1;
                return Ok(());
            }
        }
        let latest = self.latest.entry(header.writer).or_insert(header.unix_ms);
        *latest = header.unix_ms.max(*latest);
        self.wanted.push(PendingLine { unix_ms: *latest, offset, hash: blake3::hash(line) });
        Ok(())
    }

    fn count_new(&mut self, db: &Connection, subjects: Subjects, entry: &Entry) -> Result<()> {
        let kind = entry.header.kind.as_str();
        self.counts.added += 1;
        self.counts.unknown_kinds += u64::from(subjects.kind(kind).is_none());
        if entry.body.is_none() {
            self.counts.withheld += 1;
            for parent in entry.header.parent_ids() {
                if baton_log::has_body(db, parent)? == Some(true) {
                    self.counts.outdated += 1;
                    self.lifts_restriction |= RESTRICTIONS.contains(&kind);
                }
            }
        }
        Ok(())
    }
}

fn take_all(call: &Call, reader: &mut Reader, wanted: &[PendingLine]) -> Result<()> {
    let changed = || {
        let next_step = "What was taken until then is sound. Import it again for the rest.";
        Error::new(Code::Conflict, "The file changed while it was being imported.", next_step)
    };
    let read = |wanted: &PendingLine| -> Result<Entry> {
        let line = reader.line_at(wanted.offset)?.filter(|line| blake3::hash(line) == wanted.hash);
        let entry = line.and_then(|line| EntryLine::parse(&line)?.into_entry().ok());
        Ok(entry.ok_or_else(changed)?)
    };
    wanted
        .iter()
        .map(read)
        .process_results(|entries| intake::in_batches(call, entries, take))??;
    Ok(())
}

fn take(tx: &Tx<'_>, turn: Batch<'_>) -> Result<()> {
    let mut admission = Admission::default();
    for entry in turn {
        admission.admit(tx, entry)?;
    }
    admission.close(tx)
}
