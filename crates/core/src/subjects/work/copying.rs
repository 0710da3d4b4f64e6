//! Imports work items from another Baton store, with their history and their forks.
//!
//! If the other store added checkpoints to a work item that began in this store, they become a
//! separate work item, so that an import never replaces a local checkpoint.

use std::collections::HashSet;
use std::mem::take;

use baton_log::{Header, Id};
use itertools::Itertools;
use rusqlite::Connection;

use super::CheckpointId;
use super::standing::Pointer;
use super::{Checkpoint, Root};
use crate::kernel::boundary::WorkId;
use crate::kernel::origin::{Copier, Stores};
use crate::kernel::record::{self, Revision, Stored};
use crate::kernel::sql::Sql;
use crate::kernel::{Result, ids, workspace};

/// The checkpoints to import from the other store, parents first: each work item's readable latest
/// checkpoints and their ancestors. If a latest checkpoint is erased or withheld, importing its
/// ancestors would make them current again.
pub fn checkpoints(theirs: &Connection) -> Result<Vec<Id>> {
    let sql = "SELECT entry FROM view_checkpoints JOIN heads USING (subject, entry)
               WHERE subject IN (SELECT subject FROM view_work) ORDER BY time DESC";
    let mut stack = theirs.column::<Id>(sql, [])?.into_iter().map(|id| (id, false)).collect_vec();
    let (mut ordered, mut seen) = (Vec::new(), HashSet::new());
    while let Some((id, are_parents_done)) = stack.pop() {
        if are_parents_done {
            ordered.extend(super::work_of(theirs, CheckpointId(id))?.map(|_| id));
        } else if seen.insert(id)
            && let Some(header) = baton_log::header(theirs, id)?
        {
            stack.push((id, true));
            stack.extend(header.parent_ids().map(|parent| (parent, false)));
        }
    }
    Ok(ordered)
}

/// The local work item that has the latest checkpoint of the other store's `work`, or a copy of it.
pub fn work_here(stores: Stores<'_>, work: WorkId) -> Result<Option<WorkId>> {
    for head in super::heads(stores.theirs, work)? {
        for ours in stores.counterparts(head.0)? {
            if let Some(work) = super::work_of(stores.ours, CheckpointId(ours))? {
                return Ok(Some(work));
            }
        }
    }
    Ok(super::ownership(stores.ours, work).ok().map(|ownership| ownership.work))
}

pub fn copy_checkpoint(copier: &mut Copier<'_>, id: Id) -> Result<()> {
    let Stores { theirs, ours } = copier.stores;
    let Some(Stored { header, record: mut checkpoint, .. }) =
        record::load::<Checkpoint>(theirs, id)?
    else {
        return Ok(());
    };
    let Some(revision) = work_for(copier, &header)? else { return Ok(()) };
    let mut parents = Vec::new();
    for (_, copy) in copier.nearest_copied(header.parent_ids().collect())? {
        let is_of_work =
            baton_log::header(ours, copy)?.is_some_and(|it| it.subject == revision.subject);
        parents.extend(is_of_work.then_some(copy));
    }

    let project = workspace::members(ours, copier.tx, revision.workspace)?;
    let pointers =
        [&mut checkpoint.objective_from, &mut checkpoint.restates, &mut checkpoint.corrects];
    for pointer in pointers {
        *pointer = pointer.map_or(Ok(None), |id| counterpart(copier, id, &project))?;
    }
    for pointers in checkpoint.carried.iter_mut().chain([&mut checkpoint.retired]) {
        for pointer in take(pointers) {
            let ours = counterpart(copier, pointer.checkpoint, &project)?;
            pointers.extend(ours.map(|checkpoint| Pointer { checkpoint, ..pointer }));
        }
    }
    for ids in [&mut checkpoint.set_aside, &mut checkpoint.merges] {
        let ours = take(ids).into_iter().map(|id| counterpart(copier, id, &project));
        *ids = ours.flatten_ok().try_collect()?;
    }
    // A checkpoint can only restate a checkpoint of its own work item. If the restated checkpoint
    // is in another work item here, keep just the reference to its objective.
    if let Some(restated) = checkpoint.restates
        && super::work_of(ours, restated)? != Some(WorkId(revision.subject))
    {
        (checkpoint.restates, checkpoint.objective_from) = (None, Some(restated));
    }
    cite_counterparts(copier, &mut checkpoint, &project)?;
    // Rehash the worktree id: the same path on the other machine is a different worktree.
    let elsewhere = |worktree: String| Id::derive("their worktree", &[worktree.as_bytes()]);
    checkpoint.worktree = checkpoint.worktree.map(|worktree| elsewhere(worktree).to_string());

    let original = copier.stores.original(id)?;
    copier.append(original, &header, revision.replacing(parents), &checkpoint).map(drop)
}

/// The local work item that an imported checkpoint belongs in. The work item is created when its
/// first checkpoint is imported.
fn work_for(copier: &mut Copier<'_>, checkpoint: &Header) -> Result<Option<Revision>> {
    let Stores { theirs, ours } = copier.stores;
    let sql = "SELECT entry FROM view_work WHERE subject = ?";
    let Some(root) = theirs.value(sql, [checkpoint.subject])? else { return Ok(None) };
    let mut original = copier.stores.original(root)?;
    if baton_log::arrival(ours, original)?.is_some() {
        original = Id::derive("continuation", &[&original.0, &checkpoint.subject.0]);
    }
    let copy = match copier.copies_of(original)?.first() {
        Some(copy) => *copy,
        None => {
            let revision = Revision::of(Id::random()).within(copier.workspace_for(checkpoint));
            copier.append(original, checkpoint, revision, &Root {})?
        }
    };
    Ok(baton_log::header(ours, copy)?.map(|root| Revision::of(root.subject).within(root.workspace)))
}

/// The local id of the other store's record `theirs`: either an imported copy or the original
/// record. It must be in one of the workspaces in `project`.
fn counterpart(
    copier: &Copier<'_>,
    theirs: CheckpointId,
    project: &[Id],
) -> Result<Option<CheckpointId>> {
    let original = copier.stores.original(theirs.0)?;
    for id in copier.copies_of(original)?.into_iter().chain([original]) {
        if baton_log::header(copier.tx.db, id)?.is_some_and(|it| project.contains(&it.workspace)) {
            return Ok(Some(CheckpointId(id)));
        }
    }
    Ok(None)
}

/// Rewrites evidence that cites a record of the other store so that it cites the local copy.
fn cite_counterparts(
    copier: &Copier<'_>,
    checkpoint: &mut Checkpoint,
    project: &[Id],
) -> Result<()> {
    for cited in checkpoint.notes.completed_work.iter_mut().flat_map(|claim| &mut claim.evidence) {
        let Some(theirs) = ids::any(cited) else { continue };
        let Some(ours) = counterpart(copier, CheckpointId(theirs), project)? else { continue };
        let renamed = cited.replace(&theirs.to_string(), &ours.0.to_string());
        if let Some(finding) = checkpoint.evidence.remove(cited) {
            checkpoint.evidence.insert(renamed.clone(), finding);
        }
        *cited = renamed;
    }
    Ok(())
}
