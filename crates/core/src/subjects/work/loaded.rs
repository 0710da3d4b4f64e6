//! A checkpoint as loaded for a caller, with permissions applied and references to other checkpoints
//! resolved.

use std::collections::HashSet;
use std::mem::take;

use baton_api::Code;
use baton_api::boundary::Permission;
use baton_api::work::{self, Decision, Notes, StatementKind};
use baton_log::Header;
use itertools::Itertools;

use super::CheckpointId;
use super::checkpoint::Checkpoint;
use super::standing::{self, Readable};
use crate::kernel::agent::KeyId;
use crate::kernel::boundary::{Gate, Ownership, WorkId};
use crate::kernel::ids::TypedId;
use crate::kernel::record::{self, Stored};
use crate::kernel::sql::Sql;
use crate::kernel::{Failure, Result, agent, clock, ids};

/// A checkpoint as one caller may read it: permissions have been applied, and text that it refers
/// to in other checkpoints has been filled in.
#[derive(Debug, Clone)]
pub struct LoadedCheckpoint {
    pub id: CheckpointId,
    pub header: Header,
    /// The stored checkpoint that holds the notes, with its author and time. That is this
    /// checkpoint itself, unless it only restates or corrects an earlier checkpoint.
    pub source: Stored<Checkpoint>,
    pub author: String,
    /// Who wrote the objective, if that was not `author`.
    pub objective_author: Option<String>,
    /// Who set the next step, if a later correction replaced the author's.
    pub step_author: Option<String>,
    /// The agent's next step, if a later correction replaced it.
    pub replaced_step: Option<String>,
    /// Who corrected the agent's checkpoint, if anyone did.
    pub corrected_by: Option<String>,
    /// The constraints and decisions that still apply. Only [`Self::load_whole`] fills this in.
    pub standing: Vec<Readable>,
    /// The other checkpoints of a fork, which the person merged into this one. Only
    /// [`Self::load_whole`] fills this in.
    pub merged: Vec<Self>,
    revised_by: Option<String>,
    restated: bool,
    retires: bool,
    successors: Vec<CheckpointId>,
}

impl LoadedCheckpoint {
    /// Loads a checkpoint and applies the caller's permissions. Every read on behalf of a caller
    /// must use this function. `None` if the checkpoint is erased or belongs to another work item.
    pub fn load(gate: &Gate<'_>, ownership: Ownership, id: CheckpointId) -> Result<Option<Self>> {
        let load = |id| -> Result<_> {
            Ok(clock::load::<Checkpoint>(gate.db, id)?
                .filter(|found| found.header.subject == ownership.work.0))
        };
        let Some(stored) = load(id)? else { return Ok(None) };
        // The work may have moved to a workspace that was split off since this checkpoint was
        // written.
        let header = Header { workspace: ownership.workspace, ..stored.header.clone() };
        let restated = stored.record.restates.is_some();
        let Some(mut source) = stored.record.restates.map_or(Ok(Some(stored)), load)? else {
            return Ok(None);
        };
        let redact = |stored: &mut Stored<Checkpoint>| {
            let what = CheckpointId(stored.id).show();
            stored.record.redact(gate.pass(
                ownership,
                stored.header.agent,
                Permission::Read,
                what,
            )?)
        };
        redact(&mut source)?;
        let retires = source.record.corrects.is_some() && !source.record.retired.is_empty();
        let (mut step_author, mut replaced_step, mut corrected_by) = (None, None, None);
        if let Some(mut corrected) = source.record.corrects.map_or(Ok(None), load)? {
            redact(&mut corrected)?;
            corrected_by = Some(agent::name(gate.db, source.header.agent)?);
            let Checkpoint { notes: correction, set_aside, merges, .. } = source.record;
            (corrected.record.set_aside, corrected.record.merges) = (set_aside, merges);
            let notes = &mut corrected.record.notes;
            notes.status = correction.status;
            if correction.status == work::Status::Done {
                (notes.next_action, notes.pending_work) = (None, Vec::new());
            } else if correction.next_action.is_some() {
                (step_author, replaced_step) =
                    (corrected_by.clone(), notes.next_step().map(str::to_owned));
                notes.pending_work.retain(|item| Some(item) != replaced_step.as_ref());
                notes.next_action = correction.next_action;
            }
            source = corrected;
        }

        let mut objective_author = None;
        // The objective may be in a different work item: checkpoints imported from another store
        // get a work item of their own, even if they continue a local one.
        let load_any = |id| record::load::<Checkpoint>(gate.db, id);
        if let Some(earlier) = source.record.objective_from.map_or(Ok(None), load_any)?
            && let Ok(ownership) = super::ownership(gate.db, WorkId(earlier.header.subject))
            && let Ok(projection) = gate.pass(
                ownership,
                earlier.header.agent,
                Permission::Read,
                CheckpointId(earlier.id).show(),
            )
        {
            let objective = Notes { objective: earlier.record.notes.objective, ..Notes::default() };
            source.record.notes.objective = projection.notes(objective)?.objective;
            if earlier.header.agent != source.header.agent {
                objective_author = Some(agent::name(gate.db, earlier.header.agent)?);
            }
        }
        let is_revised = header.agent != source.header.agent;
        Ok(Some(Self {
            id,
            revised_by: is_revised.then(|| agent::name(gate.db, header.agent)).transpose()?,
            restated,
            retires,
            header,
            author: agent::name(gate.db, source.header.agent)?,
            source,
            objective_author,
            step_author,
            replaced_step,
            corrected_by,
            standing: Vec::new(),
            merged: Vec::new(),
            successors: gate.db.column("SELECT child FROM parents WHERE parent = ?", [id])?,
        }))
    }

    /// Like [`Self::load`] for each of `ids`, but leaves out those that the caller may not read.
    pub fn load_all(
        gate: &Gate<'_>,
        ownership: Ownership,
        ids: &[CheckpointId],
    ) -> Result<Vec<Self>> {
        let mut loaded = Vec::new();
        for id in ids {
            match Self::load(gate, ownership, *id) {
                Err(Failure(error)) if error.code == Code::CapabilityDenied => {}
                other => loaded.extend(other?),
            }
        }
        Ok(loaded)
    }

    /// Loads a checkpoint together with what it takes over from earlier ones.
    pub fn load_whole(
        gate: &Gate<'_>,
        ownership: Ownership,
        id: CheckpointId,
    ) -> Result<Option<Self>> {
        let Some(mut loaded) = Self::load(gate, ownership, id)? else { return Ok(None) };
        loaded.standing = standing::readable(gate, &standing::at(gate.db, id)?)?;
        loaded.merged = Self::load_all(gate, ownership, &loaded.source.record.merges)?;
        if loaded.corrected_by.is_some() {
            let stands: HashSet<_> = loaded.standing.iter().map(|it| &it.key).collect();
            let is_done = loaded.source.record.notes.status == work::Status::Done;
            let sides = loaded.merged.iter_mut().map(|side| &mut side.source);
            for source in sides.chain([&mut loaded.source]) {
                let notes = &mut source.record.notes;
                notes.constraints.retain(|text| stands.contains(&standing::constraint_key(text)));
                notes.decisions.retain(|choice| stands.contains(&standing::decision_key(choice)));
                if is_done {
                    (notes.next_action, notes.pending_work) = (None, Vec::new());
                }
            }
        }
        Ok(Some(loaded))
    }

    pub fn objective(&self) -> &str {
        self.notes().objective.as_deref().unwrap_or_default()
    }

    pub fn notes(&self) -> &Notes {
        &self.source.record.notes
    }

    /// The name of whoever settled a fork by choosing this checkpoint, if anyone did.
    pub fn kept_by(&self) -> Option<&str> {
        self.revised_by.as_deref().filter(|_| self.restated && self.header.parents.len() > 1)
    }

    /// The id of the checkpoint in which this checkpoint's objective is written.
    pub fn objective_source(&self) -> Option<CheckpointId> {
        self.source.record.objective_from.or(self
            .notes()
            .objective
            .as_ref()
            .map(|_| CheckpointId(self.source.id)))
    }

    /// Adds to this checkpoint's notes the results of the checkpoints that were merged into it
    /// after a fork. Returns the earlier constraints and decisions that still apply and that the
    /// notes do not repeat.
    fn take_inherited(&mut self) -> Vec<work::CarriedStatement> {
        let notes = &mut self.source.record.notes;
        for side in take(&mut self.merged) {
            add_results(notes, side.source.record.notes);
        }
        let constraints = notes.constraints.iter().map(|it| standing::constraint_key(it));
        let repeated: HashSet<_> =
            constraints.chain(notes.decisions.iter().map(standing::decision_key)).collect();
        let carried = take(&mut self.standing).into_iter().filter(|it| !repeated.contains(&it.key));
        let statement = |Readable { at, author, text, .. }| work::CarriedStatement {
            kind: at.kind,
            text,
            agent: author,
        };
        carried.map(statement).collect()
    }

    /// The notes with everything that they inherit written into them, for a reader who will not get
    /// the earlier checkpoints.
    pub fn into_whole_notes(mut self) -> Notes {
        let carried = self.take_inherited();
        let mut notes = self.source.record.notes;
        for work::CarriedStatement { kind, text, agent } in carried {
            let text = format!("(by {agent}) {text}");
            match kind {
                StatementKind::Constraint => notes.constraints.push(text),
                StatementKind::Decision => {
                    notes.decisions.push(Decision { decision: text, ..Decision::default() })
                }
            }
        }
        notes
    }

    pub fn into_output(mut self, heads: &[CheckpointId]) -> work::Checkpoint {
        let carried = self.take_inherited();
        let Stored { header: source, record, .. } = self.source;
        work::Checkpoint {
            checkpoint_id: self.id.show(),
            work_id: WorkId(self.header.subject).show(),
            session_id: record.session_id,
            agent: self.author,
            revised_by: self.revised_by,
            restated: self.restated,
            retires: self.retires,
            key_id: source.agent_key.some().map(|key| KeyId(key).show()),
            created_at: self.header.time(),
            supersedes: self
                .header
                .parent_ids()
                .map(|parent| CheckpointId(parent).show())
                .collect(),
            superseded_by: ids::show_all(&self.successors),
            head: heads.contains(&self.id),
            branch: record.tree.branch,
            commit: record.tree.commit,
            carried,
            notes: record.notes,
        }
    }
}

/// Adds to `notes` the finished and the pending work from another checkpoint of a fork.
fn add_results(notes: &mut Notes, side: Notes) {
    let done = take(&mut notes.completed_work).into_iter().chain(side.completed_work);
    notes.completed_work = done.unique_by(|it| (it.text.clone(), it.evidence.clone())).collect();
    let pending = take(&mut notes.pending_work).into_iter().chain(side.next_action);
    notes.pending_work = pending.chain(side.pending_work).unique().collect();
}

/// Looks up a checkpoint for a search result, and returns its header, its session name and the text
/// of its new decisions. `None` if none of those is still in force, or the caller may not read them.
pub fn decisions_in(gate: &Gate<'_>, id: CheckpointId) -> Result<Option<(Header, String, String)>> {
    let Some((work, author)) =
        gate.db.row("SELECT subject, agent FROM view_checkpoints WHERE entry = ?", [id])?
    else {
        return Ok(None);
    };
    let ownership = super::ownership(gate.db, work)?;
    if !gate.allows(ownership, author, Permission::Read) {
        return Ok(None);
    }
    let in_force = standing::decisions_in_force(gate.db, work, id)?;
    let found = LoadedCheckpoint::load(gate, ownership, id)?.map(
        |LoadedCheckpoint { source: Stored { header, record, .. }, .. }| {
            let text = record.decisions_in_words(&in_force);
            (Header { parents: Vec::new(), ..header }, record.session_id, text)
        },
    );
    Ok(found.filter(|(_, _, text)| !text.is_empty()))
}
