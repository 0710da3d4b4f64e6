//! Imports someone else's export. Their facts, cases and checkpoints are copied, and nothing else
//! in the file takes effect.
//!
//! The file is first loaded into a temporary store, so that the usual code can work out which of
//! its records are current.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use baton_api::proof::{Copied, ExportReport, Imported};
use baton_log::{Id, Store, Transit};
use itertools::Itertools;
use rusqlite::Connection;

use super::not_imported;
use super::reader::Reader;
use super::verify::verify;
use crate::kernel::Subjects;
use crate::kernel::origin::{Copier, Stores};
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result, erasure, ids, views, workspace};
use crate::subjects::{memory, work};

/// The records copied per transaction, which bounds how long other writes wait.
const BATCH_RECORDS: usize = 128;
/// Records larger than this are skipped. Baton never writes a fact, case or checkpoint this large.
const LARGEST_BODY: usize = 2 << 20;

/// A kind of record that an import copies, with the functions that find and copy such records.
struct Kind {
    noun: &'static str,
    find: fn(&Connection) -> Result<Vec<Id>>,
    copy: CopyRecord,
}

type CopyRecord = fn(&mut Copier<'_>, Id) -> Result<()>;

/// Checkpoints are copied last, since they may cite facts and cases.
const KINDS: [Kind; 3] = [
    Kind { noun: "facts", find: memory::copying::facts, copy: memory::copying::copy_fact },
    Kind { noun: "cases", find: memory::copying::cases, copy: memory::copying::copy_case },
    Kind {
        noun: "checkpoints",
        find: work::copying::checkpoints,
        copy: work::copying::copy_checkpoint,
    },
];

pub fn import(call: &Call, reader: Reader, signers: &[String], dry_run: bool) -> Result<Imported> {
    let transit = Transit::begin(call.shared.environment.home.path())?;
    let subjects = call.shared.subjects;
    let their_store = Arc::new(Store::open(&transit.path(), &views::migrations(subjects))?);
    let signers =
        super::import::verified_signers(load(&their_store, subjects, reader, signers.to_vec())?)?;
    let plan = their_store
        .read(|theirs| call.read(|ours| Plan::make(subjects, Stores { theirs, ours })))?;
    if !dry_run {
        carry_out(call, &their_store, &plan)?;
    }
    Ok(Imported {
        dry_run,
        added: plan.records.len() as u64,
        skipped: plan.skipped,
        signers,
        copied: Some(plan.report),
        ..Imported::default()
    })
}

fn load(
    store: &Store,
    subjects: Subjects,
    mut reader: Reader,
    signers: Vec<String>,
) -> Result<ExportReport> {
    store.write(move |db| {
        views::rebuild(db, subjects)?;
        verify(&mut reader, &signers, &mut |entry, _, _| {
            if baton_log::insert(db, entry)? { views::project(db, subjects, entry) } else { Ok(()) }
        })
    })
}

#[derive(Default)]
struct Plan {
    records: Vec<(Id, CopyRecord)>,
    /// The other store's workspace ids for the records to be copied.
    workspaces: BTreeSet<Id>,
    skipped: u64,
    report: Copied,
}

impl Plan {
    fn make(subjects: Subjects, stores: Stores<'_>) -> Result<Self> {
        let mut plan = Self::default();
        let mut erased_subjects = HashMap::new();
        for kind in KINDS {
            for id in (kind.find)(stores.theirs)? {
                let Some(header) = baton_log::header(stores.theirs, id)? else { continue };
                let is_erased = match erased_subjects.get(&header.subject) {
                    Some(known) => *known,
                    None => was_erased_whole(stores, header.subject)?,
                };
                erased_subjects.insert(header.subject, is_erased);
                if is_erased || !stores.counterparts(id)?.is_empty() {
                    plan.skipped += 1;
                } else if is_too_large(stores.theirs, id)? {
                    *plan.report.set_aside.entry("oversized records".into()).or_default() += 1;
                } else {
                    *plan.report.records.entry(kind.noun.into()).or_default() += 1;
                    plan.workspaces.extend(header.workspace.some());
                    plan.records.push((id, kind.copy));
                }
            }
        }
        let names = plan.workspaces.iter().map(|id| workspace::name(stores.theirs, *id));
        plan.report.projects = names.try_collect()?;
        plan.report.rules = not_imported::rules(stores)?;
        plan.report.set_aside.extend(not_imported::counts(subjects, stores)?);
        plan.report.withdrawn = ids::show_all(&memory::copying::withdrawn_there(stores)?);
        Ok(plan)
    }
}

/// Whether the person erased every version of this work item or fact here. If so, its newer
/// revisions are not imported either.
fn was_erased_whole(stores: Stores<'_>, their_subject: Id) -> Result<bool> {
    let sql = "SELECT entry FROM entries WHERE subject = ?";
    for entry in stores.theirs.column(sql, [their_subject])? {
        for ours in stores.counterparts(entry)? {
            if let Some(header) = baton_log::header(stores.ours, ours)?
                && erasure::was_erased_by_person(stores.ours, header.subject)?
            {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

fn is_too_large(db: &Connection, entry: Id) -> Result<bool> {
    let sql =
        "SELECT octet_length(body) > ? FROM entries JOIN bodies USING (arrival) WHERE entry = ?";
    Ok(db.value(sql, (LARGEST_BODY, entry))? == Some(true))
}

fn carry_out(call: &Call, their_store: &Arc<Store>, plan: &Plan) -> Result<()> {
    let mut workspaces = HashMap::new();
    for id in plan.workspaces.iter().copied() {
        let store = their_store.clone();
        let ours = call.write_aside(move |tx| {
            store.read(|theirs| workspace::copying::counterpart(tx, theirs, id))
        })?;
        workspaces.insert(id, ours);
    }
    let workspaces = Arc::new(workspaces);
    for batch in plan.records.chunks(BATCH_RECORDS) {
        let (store, workspaces, batch) = (their_store.clone(), workspaces.clone(), batch.to_vec());
        call.write_aside(move |tx| {
            store.read(|theirs| {
                let mut copier = Copier::new(tx, theirs, &workspaces);
                for (id, copy) in batch {
                    // Check again, because a concurrent import of the same file may have copied the
                    // record since the plan was made.
                    if copier.copies_of(copier.stores.original(id)?)?.is_empty() {
                        copy(&mut copier, id)?;
                    }
                }
                copier.close()
            })
        })?;
    }
    Ok(())
}
