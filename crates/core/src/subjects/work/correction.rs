//! The checkpoint that the person writes to change a work item. It holds only what the person
//! decided, and points to the agent's checkpoint for the rest.

use baton_api::Error;
use baton_api::work::{Notes, Status};
use baton_log::Id;
use itertools::Itertools;

use super::checkpoint::{Checkpoint, LoadedCheckpoint};
use super::{CheckpointId, inheritance};
use crate::kernel::boundary::{Gate, Ownership};
use crate::kernel::ids::TypedId;
use crate::kernel::record::Revision;
use crate::kernel::{Result, Tx};

#[derive(Default)]
pub struct Correction {
    pub next_step: Option<String>,
    pub finish: bool,
    /// Quotations of the constraints, decisions and earlier unfinished objectives to withdraw.
    pub retire: Vec<String>,
    /// Whether to keep the results of every replaced checkpoint, and not only those of the first.
    pub merge: bool,
}

impl Correction {
    /// Writes the correction as a checkpoint that replaces `parents`, which must not be empty.
    pub fn append(
        self,
        tx: &Tx<'_>,
        ownership: Ownership,
        parents: Vec<CheckpointId>,
    ) -> Result<Id> {
        let checkpoint = tx.across(|gate| self.into_checkpoint(gate, ownership, &parents))?;
        let revision = Revision::of(ownership.work).within(ownership.workspace).replacing(parents);
        tx.append(revision, &checkpoint)
    }

    fn into_checkpoint(
        self,
        gate: &Gate<'_>,
        ownership: Ownership,
        parents: &[CheckpointId],
    ) -> Result<Checkpoint> {
        let corrected = LoadedCheckpoint::load(gate, ownership, parents[0])?
            .ok_or_else(|| parents[0].unknown())?;
        let status = match corrected.notes().status {
            _ if self.finish => Status::Done,
            Status::Done if self.next_step.is_some() => Status::Working,
            unchanged => unchanged,
        };
        // A correction points to the agent's checkpoint, never to another correction, so it has to
        // repeat a step that the person set earlier.
        let earlier_step =
            corrected.step_author.as_ref().and(corrected.notes().next_action.clone());
        let next_action = self.next_step.or(earlier_step).filter(|_| !self.finish);

        let mut merges = corrected.source.record.merges.clone();
        if self.merge {
            for side in LoadedCheckpoint::load_all(gate, ownership, &parents[1..])? {
                merges.extend([side.id].into_iter().chain(side.source.record.merges));
            }
        }
        let mut checkpoint = Checkpoint {
            notes: Notes { status, next_action, ..Notes::default() },
            objective_from: corrected.objective_source(),
            corrects: Some(CheckpointId(corrected.source.id)),
            merges: merges.into_iter().unique().collect(),
            tree: corrected.source.record.tree,
            worktree: corrected.source.record.worktree,
            folder: corrected.source.record.folder,
            ..Checkpoint::default()
        };
        let inherited =
            inheritance::inherit(gate, ownership, parents, &self.retire, &mut checkpoint)?;
        if let Some(cause) = inherited.not_retired {
            return Err(
                Error::not_found(cause, "`baton work show` lists them; quote more of it.").into()
            );
        }
        if self.finish {
            checkpoint.set_aside.clear();
        }
        Ok(checkpoint)
    }
}
