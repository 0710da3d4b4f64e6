//! What the person does to work: correcting it, archiving it, and checking a checkpoint against the tree.

use baton_api::oversight::{ArchiveWork, CheckCheckpoint, CheckpointChecked, CorrectWork};
use baton_api::work::{CheckedEvidence, Notes, Status, WorkSummary};
use baton_api::{Error, limits};
use baton_log::Id;
use itertools::Itertools;

use super::evidence::{self, Comparison};
use super::{list, save};
use crate::kernel::boundary::Gate;
use crate::kernel::boundary::WorkId;
use crate::kernel::ids::TypedId;
use crate::kernel::record::Revision;
use crate::kernel::{Call, Result};
use crate::subjects::work::CheckpointId;
use crate::subjects::work::archive::Archive;
use crate::subjects::work::checkpoint::{Checkpoint, LoadedCheckpoint};
use crate::subjects::work::{self, survey};

pub fn archive(call: &Call, input: ArchiveWork) -> Result<WorkSummary> {
    let work = WorkId::parse(&input.work_id)?;
    call.write(move |tx| {
        let ownership = work::ownership(tx.db, work)?;
        let heads = if input.archived { work::heads(tx.db, work)? } else { Vec::new() };
        let revision = Revision::next::<Archive>(tx.db, Id::derive("work-archive", &[&work.0.0]))?;
        tx.append(revision.within(ownership.workspace), &Archive { heads })?;
        tx.across(|gate| summary(gate, work))
    })
}

pub fn correct(call: &Call, input: CorrectWork) -> Result<WorkSummary> {
    let next_action = input.next_action.filter(|text| !text.trim().is_empty());
    limits::NOTE.check(next_action.as_ref().map_or(0, String::len))?;
    if next_action.is_some() == input.finish {
        let next_step = "Give either `next_action` or `finish`.";
        return Err(Error::invalid("That is no correction.", next_step).into());
    }
    let parents: Vec<CheckpointId> =
        input.supersedes.iter().unique().map(|id| CheckpointId::parse(id)).try_collect()?;
    let ownership = save::named_work(call, None, &parents)?
        .ok_or_else(|| Error::invalid("`supersedes` is empty.", "Name the head to correct."))?;

    call.write(move |tx| {
        let corrected = tx.across(|gate| load_checkpoint(gate, parents[0]))?;
        let status = match corrected.notes().status {
            _ if input.finish => Status::Done,
            Status::Done => Status::Working,
            open => open,
        };
        let correction = Checkpoint {
            notes: Notes { status, next_action, ..Notes::default() },
            objective_from: corrected.objective_source(),
            corrects: Some(CheckpointId(corrected.source.id)),
            tree: corrected.source.record.tree,
            worktree: corrected.source.record.worktree,
            ..Checkpoint::default()
        };
        let revision = Revision::of(ownership.work).within(ownership.workspace).replacing(parents);
        tx.append(revision, &correction)?;
        tx.across(|gate| summary(gate, ownership.work))
    })
}

pub fn check(call: &Call, input: CheckCheckpoint) -> Result<CheckpointChecked> {
    let id = CheckpointId::parse(&input.checkpoint_id)?;
    let loaded = call.read_across(|gate| load_checkpoint(gate, id))?;
    let Comparison { drift, findings: now } = evidence::compare(call, &loaded)?;
    let Checkpoint { notes, evidence: then, .. } = loaded.source.record;
    let cited = notes.completed_work.into_iter().flat_map(|claim| claim.evidence).unique();
    Ok(CheckpointChecked {
        drift: drift.map(|drift| drift.sentences()),
        evidence: cited
            .map(|cited| CheckedEvidence {
                mark: evidence::mark(&cited, &then, &now),
                evidence: cited,
            })
            .collect(),
    })
}

fn load_checkpoint(gate: &Gate<'_>, id: CheckpointId) -> Result<LoadedCheckpoint> {
    let work = work::work_of(gate.db, id)?;
    let found = work.map_or(Ok(None), |work| {
        LoadedCheckpoint::load(gate, work::ownership(gate.db, work)?, id)
    })?;
    Ok(found.ok_or_else(|| id.unknown())?)
}

fn summary(gate: &Gate<'_>, work: WorkId) -> Result<WorkSummary> {
    list::summary(gate, &survey::require(gate.db, work)?)
}
