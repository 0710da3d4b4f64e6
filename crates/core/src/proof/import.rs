//! Taking a file in. All of it is verified before anything is written, and then it is written in short batches.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use baton_api::proof::{Import, Imported};
use baton_api::{Code, Error};
use baton_log::{Entry, WriterId};
use itertools::Itertools;
use rusqlite::Connection;

use super::absence::Withheld;
use super::lines::{EntryLine, Line, Opening};
use super::reader::Reader;
use super::verify::verify;
use crate::call::Tx;
use crate::{Call, Result, SUBJECTS, erasure, moving_in};

/// Other writers wait for one batch at most.
const BATCH_ENTRIES: usize = 256;
const BATCH_BYTES: usize = 1 << 20;

/// Kinds that restrict agents. With no readable head, the defaults would apply again.
const RESTRICTIONS: [&str; 2] = ["agent/1", "sharing/1"];

pub fn import(call: &Call, input: Import) -> Result<Imported> {
    super::check_absolute(&input.path)?;
    check_outside_data(call, &input.path)?;
    match Reader::open(&input.path) {
        Ok(reader) if reader.starts_with(Opening::START) => import_export(call, reader, &input),
        _ => moving_in::import(call, &input),
    }
}

/// Merely opening and closing the database's files would drop this process's locks on them.
fn check_outside_data(call: &Call, path: &Path) -> Result<()> {
    let real = |path: &Path| path.canonicalize().map_err(|error| Error::file("read", path, &error));
    if real(path)?.starts_with(real(call.shared.environment.home.path())?) {
        let cause = format!("{} is in Baton's data folder.", path.display());
        return Err(Error::invalid(cause, "Give a path outside it.").into());
    }
    Ok(())
}

fn import_export(call: &Call, mut reader: Reader, input: &Import) -> Result<Imported> {
    let mut plan = Plan::default();
    let report = call.read(|db| {
        verify(&mut reader, &input.signers, &mut |entry, offset, line| {
            plan.consider(db, entry, offset, line)
        })
    })?;
    if let Some(fault) = report.fault {
        let next_step = "Nothing was imported. Get a sound copy from a signer you expect.";
        return Err(Error::new(Code::Tampered, fault.to_string(), next_step).into());
    }
    if plan.lifts_restriction {
        let cause =
            "This export withholds a later version of a grant or a sharing rule that is here.";
        let next_step = "Nothing was imported. Import an export of everything instead.";
        return Err(Error::new(Code::Conflict, cause, next_step).into());
    }
    if !input.dry_run {
        plan.wanted.sort_by_key(|wanted| (wanted.unix_ms, wanted.offset));
        erasure::taking_in(call, || take_all(call, &mut reader, &plan.wanted))?;
    }
    let signers = BTreeSet::from_iter(report.signers.into_iter().chain(report.exported_by));
    Ok(Imported { dry_run: input.dry_run, signers: Vec::from_iter(signers), ..plan.counts })
}

#[derive(Default)]
struct Plan {
    counts: Imported,
    wanted: Vec<Wanted>,
    latest: HashMap<WriterId, i64>,
    lifts_restriction: bool,
}

/// A line to come back for.
struct Wanted {
    /// Never falls within a chain, so sorting by it interleaves the writers and keeps each chain in order.
    unix_ms: i64,
    offset: u64,
    hash: blake3::Hash,
}

impl Plan {
    fn consider(&mut self, db: &Connection, entry: &Entry, offset: u64, line: &[u8]) -> Result<()> {
        let header = &entry.header;
        match (baton_log::has_body(db, entry.id())?, &entry.body) {
            (None, _) => self.count_new(db, entry)?,
            (Some(false), Some(_)) if !erasure::covers(db, entry.id(), header)? => {
                self.counts.filled += 1
            }
            (Some(_), _) => {
                self.counts.skipped += 1;
                return Ok(());
            }
        }
        let latest = self.latest.entry(header.writer).or_insert(header.unix_ms);
        *latest = header.unix_ms.max(*latest);
        self.wanted.push(Wanted { unix_ms: *latest, offset, hash: blake3::hash(line) });
        Ok(())
    }

    fn count_new(&mut self, db: &Connection, entry: &Entry) -> Result<()> {
        let kind = entry.header.kind.as_str();
        let mut known = SUBJECTS.iter().flat_map(|subject| subject.kinds);
        self.counts.added += 1;
        self.counts.unknown_kinds += u64::from(known.all(|known| known.name != kind));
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

fn take_all(call: &Call, reader: &mut Reader, wanted: &[Wanted]) -> Result<()> {
    let changed = || {
        let next_step = "What was taken until then is sound. Import it again for the rest.";
        Error::new(Code::Conflict, "The file changed while it was being imported.", next_step)
    };
    let mut wanted = wanted.iter().peekable();
    while wanted.peek().is_some() {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while let Some(next) =
            wanted.next_if(|_| batch.len() < BATCH_ENTRIES && bytes < BATCH_BYTES)
        {
            let line = reader.line_at(next.offset)?.filter(|line| blake3::hash(line) == next.hash);
            let line = line.ok_or_else(changed)?;
            let entry = EntryLine::parse(&line).and_then(|line| line.into_entry().ok());
            batch.push(entry.ok_or_else(changed)?);
            bytes += line.len();
        }
        call.write_aside(move |tx| take(tx, batch))?;
    }
    Ok(())
}

/// A batch declares its own withheld bodies, so the store verifies wherever an import is cut short.
fn take(tx: &Tx<'_>, batch: Vec<Entry>) -> Result<()> {
    let mut withheld = Vec::new();
    for entry in batch {
        let bodiless = entry.body.is_none().then(|| (entry.id(), entry.header.clone()));
        if erasure::admit(tx, entry)? {
            withheld.extend(bodiless);
        }
    }
    Withheld::declare(tx, withheld)
}

/// Entries, in batches that keep other writers waiting only briefly.
pub fn batches(entries: Vec<Entry>) -> impl Iterator<Item = Vec<Entry>> {
    entries.into_iter().batching(|entries| {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while batch.len() < BATCH_ENTRIES
            && bytes < BATCH_BYTES
            && let Some(entry) = entries.next()
        {
            bytes += entry.body.as_ref().map_or(0, |body| body.text.len());
            batch.push(entry);
        }
        (!batch.is_empty()).then_some(batch)
    })
}
