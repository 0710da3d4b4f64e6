//! What the person does to work: correcting it, archiving it, outlining it, and checking a checkpoint against the tree.

use baton_api::oversight::{ArchiveWork, CheckCheckpoint, CheckpointChecked, CorrectWork};
use baton_api::work::timeline::{CheckpointHeading, GetOutline, Outline};
use baton_api::work::{CheckedEvidence, WorkSummary};
use baton_api::{Code, Error, limits};
use baton_log::Id;
use itertools::Itertools;

use super::evidence::{self, Comparison};
use super::{list, save};
use crate::kernel::boundary::Gate;
use crate::kernel::boundary::WorkId;
use crate::kernel::ids::TypedId;
use crate::kernel::record::Revision;
use crate::kernel::sql::{self, Sql};
use crate::kernel::{Call, Result, agent};
use crate::subjects::work::CheckpointId;
use crate::subjects::work::archive::{self, Archive};
use crate::subjects::work::checkpoint::{Checkpoint, LoadedCheckpoint};
use crate::subjects::work::correction::Correction;
use crate::subjects::work::{self, survey};

pub fn archive(call: &Call, input: ArchiveWork) -> Result<WorkSummary> {
    let work = WorkId::parse(&input.work_id)?;
    call.write(move |tx| {
        let ownership = work::ownership(tx.db, work)?;
        let heads = if input.archived { work::heads(tx.db, work)? } else { Vec::new() };
        let revision = Revision::next::<Archive>(tx.db, archive::subject(work))?;
        tx.append(revision.within(ownership.workspace), &Archive { heads })?;
        tx.across(|gate| summary(gate, work))
    })
}

pub fn correct(call: &Call, input: CorrectWork) -> Result<WorkSummary> {
    let CorrectWork { supersedes, next_action, finish, retire } = input;
    let next_step = next_action.filter(|text| !text.trim().is_empty());
    limits::NOTE.check(next_step.as_ref().map_or(0, String::len))?;
    if next_step.is_some() == finish && (finish || retire.is_empty()) {
        let next_step = "Give either `next_action` or `finish`, or something to `retire`.";
        return Err(Error::invalid("That is no correction.", next_step).into());
    }
    let parents: Vec<CheckpointId> =
        supersedes.iter().unique().map(|id| CheckpointId::parse(id)).try_collect()?;
    let ownership = save::named_work(call, None, &parents)?
        .ok_or_else(|| Error::invalid("`supersedes` is empty.", "Name the head to correct."))?;

    call.write(move |tx| {
        let heads = survey::require(tx.db, ownership.work)?.head_ids();
        let is_outdated = parents.iter().any(|parent| !heads.contains(parent));
        // Either would leave a latest checkpoint that the person has not seen, and the work open or forked.
        if is_outdated || finish && parents.len() < heads.len() {
            let cause =
                "The work has a newer checkpoint than the one given, so nothing was changed.";
            return Err(Error::new(Code::Conflict, cause, "Read it, and then try again.").into());
        }
        Correction { next_step, finish, retire, merge: false }.append(tx, ownership, parents)?;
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

pub fn outline(call: &Call, input: GetOutline) -> Result<Outline> {
    let work = WorkId::parse(&input.work_id)?;
    let sql = "SELECT entry, agent, coalesce(believed, time) FROM view_checkpoints LEFT JOIN misdated USING (entry)
               WHERE subject = ? ORDER BY view_checkpoints.rowid DESC";
    call.read(|db| {
        work::ownership(db, work)?;
        let heading = |(id, author, unix_ms): (CheckpointId, Id, i64)| -> Result<_> {
            let (agent, created_at) = (agent::name(db, author)?, sql::time(unix_ms));
            Ok(CheckpointHeading { checkpoint_id: id.show(), agent, created_at })
        };
        Ok(Outline { checkpoints: db.rows(sql, [work])?.into_iter().map(heading).try_collect()? })
    })
}

fn load_checkpoint(gate: &Gate<'_>, id: CheckpointId) -> Result<LoadedCheckpoint> {
    let work = work::work_of(gate.db, id)?;
    let found = work.map_or(Ok(None), |work| {
        LoadedCheckpoint::load(gate, work::ownership(gate.db, work)?, id)
    })?;
    Ok(found.ok_or_else(|| id.unknown())?)
}

pub(super) fn summary(gate: &Gate<'_>, work: WorkId) -> Result<WorkSummary> {
    list::summary(gate, &survey::require(gate.db, work)?)
}
