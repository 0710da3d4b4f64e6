//! Imports someone else's export or handoff file. Their facts, cases and checkpoints are copied, as are a handoff
//! file's artefacts, and nothing else in the file takes effect.
//!
//! The file is first loaded into a temporary store, so that the usual code can work out which of
//! its records are current.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use baton_api::proof::{Copied, Imported};
use baton_log::{Entry, Id, Store, Transit, WriterId};
use itertools::Itertools;
use rusqlite::Connection;

use super::not_imported;
use super::reader::Reader;
use super::verify::verify;
use crate::kernel::origin::{Copier, Stores};
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result, erasure, ids, views, workspace};
use crate::subjects::{artefact, memory, work};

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

const ARTEFACTS: Kind =
    Kind { noun: "artefacts", find: artefact::travel::to_copy, copy: artefact::travel::copy };
const FACTS: Kind =
    Kind { noun: "facts", find: memory::copying::facts, copy: memory::copying::copy_fact };
const CASES: Kind =
    Kind { noun: "cases", find: memory::copying::cases, copy: memory::copying::copy_case };
/// Checkpoints are copied last, since they may cite the other records.
const CHECKPOINTS: Kind = Kind {
    noun: "checkpoints",
    find: work::copying::checkpoints,
    copy: work::copying::copy_checkpoint,
};

pub fn import(
    call: &Call,
    mut reader: Reader,
    signers: &[String],
    dry_run: bool,
) -> Result<Imported> {
    let signers = signers.to_vec();
    let (theirs, report) = OtherStore::load(call, move |add| {
        verify(&mut reader, &signers, &mut |entry, _, _| add(entry))
    })?;
    let signers = super::import::verified_signers(report)?;
    let mut imported = theirs.copy(call, dry_run)?;
    if let Some(copied) = &mut imported.copied {
        let counts =
            theirs.compare(call, |stores| not_imported::counts(call.shared.subjects, stores))?;
        copied.set_aside.extend(counts);
    }
    Ok(Imported { signers, ..imported })
}

type AddEntry<'a> = &'a mut dyn FnMut(&Entry) -> Result<()>;

/// Someone else's entries, in a temporary store.
pub struct OtherStore {
    store: Arc<Store>,
    kinds: &'static [Kind],
    voucher: Option<WriterId>,
    _folder: Transit,
}

impl OtherStore {
    fn load<T: Send + 'static>(
        call: &Call,
        fill: impl FnOnce(AddEntry<'_>) -> Result<T> + Send + 'static,
    ) -> Result<(Self, T)> {
        let (folder, subjects) =
            (Transit::begin(call.shared.environment.home.path())?, call.shared.subjects);
        let store = Arc::new(Store::open(&folder.path(), &views::migrations(subjects))?);
        let outcome = store.write(move |db| {
            views::rebuild(db, subjects)?;
            fill(&mut |entry| {
                if baton_log::insert(db, entry)? {
                    views::project(db, subjects, entry)
                } else {
                    Ok(())
                }
            })
        })?;
        Ok((
            Self { store, kinds: &[FACTS, CASES, CHECKPOINTS], voucher: None, _folder: folder },
            outcome,
        ))
    }

    /// Loads the entries of a handoff file. Only `signer` vouches for their bodies, so the copies bear that name
    /// whoever signed the headers.
    pub fn vouched_for_by(
        call: &Call,
        signer: WriterId,
        fill: impl FnOnce(AddEntry<'_>) -> Result<()> + Send + 'static,
    ) -> Result<Self> {
        let (loaded, ()) = Self::load(call, fill)?;
        Ok(Self { kinds: &[ARTEFACTS, FACTS, CHECKPOINTS], voucher: Some(signer), ..loaded })
    }

    pub fn compare<T>(
        &self,
        call: &Call,
        query: impl FnOnce(Stores<'_>) -> Result<T>,
    ) -> Result<T> {
        self.store.read(|theirs| call.read(|ours| query(Stores { theirs, ours })))
    }

    /// Copies the records that this store lacks.
    pub fn copy(&self, call: &Call, dry_run: bool) -> Result<Imported> {
        let plan = self.compare(call, |stores| Plan::make(self.kinds, stores))?;
        if !dry_run {
            self.carry_out(call, &plan)?;
        }
        Ok(Imported {
            dry_run,
            added: plan.records.len() as u64,
            skipped: plan.skipped,
            copied: Some(plan.report),
            ..Imported::default()
        })
    }

    /// The local workspace of the same project as the other store's `workspace`.
    pub fn workspace_here(&self, call: &Call, workspace: Id) -> Result<Id> {
        let (Some(workspace), store) = (workspace.some(), self.store.clone()) else {
            return Ok(Id::NONE);
        };
        call.write_aside(move |tx| {
            store.read(|theirs| workspace::copying::counterpart(tx, theirs, workspace))
        })
    }

    fn carry_out(&self, call: &Call, plan: &Plan) -> Result<()> {
        let pair = |theirs: &Id| self.workspace_here(call, *theirs).map(|ours| (*theirs, ours));
        let workspaces: Arc<HashMap<_, _>> =
            Arc::new(plan.workspaces.iter().map(pair).try_collect()?);
        for batch in plan.records.chunks(BATCH_RECORDS) {
            let (store, workspaces, batch) =
                (self.store.clone(), workspaces.clone(), batch.to_vec());
            let voucher = self.voucher;
            call.write_aside(move |tx| {
                store.read(|theirs| {
                    let mut copier = Copier::new(tx, theirs, &workspaces);
                    copier.voucher = voucher;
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
    fn make(kinds: &[Kind], stores: Stores<'_>) -> Result<Self> {
        let mut plan = Self::default();
        let mut erased_subjects = HashMap::new();
        for kind in kinds {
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
