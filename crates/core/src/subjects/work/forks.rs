//! Lists forked work items in the person's review queue, and applies the person's decision.
//!
//! Keeping one branch of a fork writes a checkpoint that replaces all the branches and restates the
//! kept one. Merging writes a correction that points to every branch. Nothing is ever removed from
//! the log, so undo restates each branch to recreate the fork.

use baton_api::review::{ReviewAction, ReviewKind, ReviewSide};
use baton_api::{Code, Error};
use baton_log::Id;
use baton_recall::tokens;
use itertools::Itertools;

use super::CheckpointId;
use super::checkpoint::{Checkpoint, LoadedCheckpoint};
use super::correction::Correction;
use super::survey;
use super::wording;
use crate::kernel::boundary::Gate;
use crate::kernel::boundary::WorkId;
use crate::kernel::ids::TypedId;
use crate::kernel::record::Revision;
use crate::kernel::review::{Description, QueueItem, Reviewer, Verdict, shown};
use crate::kernel::{Result, Tx};

pub struct Forks;

impl Reviewer for Forks {
    fn kind(&self) -> ReviewKind {
        ReviewKind::Fork
    }

    fn actions(&self) -> &'static [ReviewAction] {
        &[ReviewAction::Keep, ReviewAction::Merge]
    }

    fn merge_needs_text(&self) -> bool {
        false
    }

    fn find(&self, gate: &Gate<'_>) -> Result<Vec<QueueItem>> {
        // If two devices each settled a fork by keeping the same checkpoint, the work item has two
        // latest checkpoints with the same content. That needs no review.
        let is_forked =
            |item: &survey::Item| !item.heads.iter().map(|head| head.content).all_equal();
        let forked = survey::readable(gate, None)?.into_iter().filter(is_forked);
        let queued = |item: survey::Item| QueueItem {
            kind: ReviewKind::Fork,
            workspace: item.lead().ownership.workspace,
            subject: item.lead().ownership.work.0,
            records: item.heads.iter().map(|head| head.content.0).unique().collect(),
            unix_ms: item.heads.iter().map(|head| head.unix_ms).max().unwrap_or_default(),
        };
        Ok(forked.map(queued).collect())
    }

    fn describe(&self, gate: &Gate<'_>, queued: &QueueItem) -> Result<Description> {
        describe(gate, queued)
    }

    fn settle(&self, tx: &Tx<'_>, queued: &QueueItem, verdict: &Verdict) -> Result<Vec<Id>> {
        let work = WorkId(queued.subject);
        let heads = super::heads(tx.db, work)?;
        if let Some(kept) = verdict.kept {
            return Ok(vec![restate(tx, queued, CheckpointId(kept), heads)?]);
        }
        let item = survey::require(tx.db, work)?;
        let leading_first = item.head_ids().into_iter().chain(heads).unique().collect();
        let merge =
            Correction { next_step: verdict.text.clone(), merge: true, ..Correction::default() };
        Ok(vec![merge.append(tx, item.lead().ownership, leading_first)?])
    }

    fn undo(&self, tx: &Tx<'_>, queued: &QueueItem, effects: &[Id]) -> Result<()> {
        undo(tx, queued, effects)
    }
}

/// Describes a review item whose records are checkpoints of one work item.
pub fn describe(gate: &Gate<'_>, queued: &QueueItem) -> Result<Description> {
    let ownership = super::ownership(gate.db, WorkId(queued.subject))?;
    let ids = queued.records.iter().copied().map(CheckpointId).collect_vec();
    let sides = LoadedCheckpoint::load_all(gate, ownership, &ids)?;
    let objective = sides.iter().find_map(|loaded| loaded.notes().objective.as_deref());
    let side = |loaded: &LoadedCheckpoint| ReviewSide {
        record_id: loaded.id.show(),
        agent: loaded.corrected_by.as_ref().unwrap_or(&loaded.author).clone(),
        device: None,
        created_at: loaded.header.time(),
        text: wording::statements(loaded.notes()).map(|line| shown::statement(&line)).join("\n"),
    };
    Ok(Description {
        title: tokens::clip(objective.unwrap_or("Work with no objective"), 40).into_owned(),
        about_id: Some(WorkId(queued.subject).show()),
        sides: sides.iter().map(side).collect(),
    })
}

/// Makes the checkpoints of a review item the work item's latest again, in place of the entries
/// (`effects`) that deciding the item wrote.
pub fn undo(tx: &Tx<'_>, queued: &QueueItem, effects: &[Id]) -> Result<()> {
    let effects = effects.iter().copied().map(CheckpointId).collect_vec();
    if super::heads(tx.db, WorkId(queued.subject))? != effects {
        let cause = "The work has gone on since this was decided.";
        let next_step =
            "`baton work log` shows its history; a new checkpoint can bring back what is missing.";
        return Err(Error::new(Code::Conflict, cause, next_step).into());
    }
    let restore = |side: &Id| restate(tx, queued, CheckpointId(*side), effects.clone()).map(drop);
    queued.records.iter().try_for_each(restore)
}

fn restate(
    tx: &Tx<'_>,
    queued: &QueueItem,
    side: CheckpointId,
    parents: Vec<CheckpointId>,
) -> Result<Id> {
    let revision = Revision::of(queued.subject).within(queued.workspace).replacing(parents);
    tx.append(revision, &Checkpoint { restates: Some(side), ..Checkpoint::default() })
}
