//! A checkpoint in two forms: as stored in the log, and as loaded for a caller, with permissions
//! applied and references to other checkpoints resolved.

use std::collections::BTreeMap;
use std::path::Path;

use baton_api::boundary::Permission;
use baton_api::work::{self, Notes};
use baton_log::{Header, Id};
use baton_workspace::{Checkout, TreeState};
use itertools::Itertools;
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::CheckpointId;
use super::wording;
use crate::kernel::agent::KeyId;
use crate::kernel::boundary::WorkId;
use crate::kernel::boundary::{Gate, Ownership, Projection};
use crate::kernel::ids::TypedId;
use crate::kernel::record::{self, Record, Stored};
use crate::kernel::search;
use crate::kernel::sql::Sql;
use crate::kernel::{Result, agent, clock, ids};

/// A checkpoint as stored in the log. It refers to text in other checkpoints by id and never copies
/// it, so that erasing a checkpoint removes the only copy of its text.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Checkpoint {
    pub session_id: String,
    pub notes: Notes,
    pub tree: TreeState,
    /// A hash of the git worktree's path, which distinguishes worktrees without storing the path.
    pub worktree: Option<String>,
    /// The state of each piece of cited evidence (a file's hash, for example) when the checkpoint
    /// was written. Evidence that was not found has no entry.
    pub evidence: BTreeMap<String, String>,
    /// The earlier checkpoint that states the objective, if this checkpoint states none.
    pub objective_from: Option<CheckpointId>,
    /// An earlier checkpoint that this checkpoint makes current again, as when a fork is settled.
    /// If set, this checkpoint has no notes of its own.
    pub restates: Option<CheckpointId>,
    /// An earlier checkpoint that this checkpoint corrects. If set, only the status and the next
    /// step come from this checkpoint, and the other notes come from the earlier one.
    pub corrects: Option<CheckpointId>,
    /// Indexes into `notes.decisions` of the decisions that the parent checkpoints did not have.
    /// Only these are indexed for search, so a decision repeated in many checkpoints is found once.
    pub new_decisions: Vec<usize>,
}

/// The state recorded for evidence that could not be looked up.
pub const NOT_CHECKED: &str = "not checked";

impl Record for Checkpoint {
    const KIND: &'static str = "checkpoint/1";

    fn project(&self, db: &Connection, entry: Id, header: &Header) -> Result<()> {
        let Notes { objective, summary, current_milestone, pending_work, .. } = &self.notes;
        let row = params![
            entry,
            header.subject,
            self.restates.unwrap_or(CheckpointId(entry)),
            self.objective_from,
            header.agent,
            header.unix_ms,
            self.notes.status.as_str(),
            self.tree.branch,
            self.worktree,
            objective.as_deref().map(searchable),
            summary.as_deref().map(searchable),
            current_milestone.as_deref().map(searchable),
            self.notes.next_step().map(searchable),
            searchable(&pending_work.join("\n")),
            searchable(&self.session_id),
            self.is_blank(),
        ];
        db.run(
            "INSERT INTO view_checkpoints VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            row,
        )?;
        super::citations::project(db, entry, WorkId(header.subject), &self.notes)?;
        if !self.new_decisions.is_empty() {
            let text = format!("decision chose: {}", self.new_decisions_in_words());
            search::index(db, entry, header, &super::searching::DECISIONS, false, &text)?;
        }
        match self.restates.or(self.corrects) {
            None => super::link(db, entry, header, &self.session_id, WorkId(header.subject)),
            Some(_) => Ok(()),
        }
    }
}

impl Checkpoint {
    /// Whether the checkpoint has no content that a brief could show.
    fn is_blank(&self) -> bool {
        let Notes { status, metadata, .. } = &self.notes;
        let blank = Notes { status: *status, metadata: metadata.clone(), ..Notes::default() };
        self.notes == blank && self.objective_from.or(self.restates).is_none()
    }

    /// Prepares the checkpoint for a reader other than its author: removes what `projection` does
    /// not share, and marks completed items whose evidence was not found as unverified.
    fn redact(&mut self, projection: Projection<'_>) -> Result<()> {
        if matches!(projection, Projection::Own) {
            return Ok(());
        }
        for claim in &mut self.notes.completed_work {
            claim.unverified = claim.evidence.is_empty()
                || !claim.evidence.iter().all(|cited| {
                    self.evidence.get(cited).is_some_and(|state| state != NOT_CHECKED)
                });
        }
        self.notes = projection.notes(std::mem::take(&mut self.notes))?;
        self.session_id = projection.screen().text("", &self.session_id);
        Ok(())
    }

    fn new_decisions_in_words(&self) -> String {
        self.new_decisions
            .iter()
            .filter_map(|position| self.notes.decisions.get(*position))
            .map(wording::decision)
            .join("\n")
    }
}

/// Looks up a checkpoint for a search result, and returns its header, its session name and the text
/// of its new decisions. `None` if there are no new decisions or the caller may not read them.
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
    let found = LoadedCheckpoint::load(gate, ownership, id)?.map(
        |LoadedCheckpoint { source: Stored { header, record, .. }, .. }| {
            let text = record.new_decisions_in_words();
            (Header { parents: Vec::new(), ..header }, record.session_id, text)
        },
    );
    Ok(found.filter(|(_, _, text)| !text.is_empty()))
}

/// Lower-cases `text` for searching and masks its secrets. Otherwise repeated searches could reveal
/// a secret one letter at a time.
fn searchable(text: &str) -> String {
    baton_guard::secrets::mask(text).text.to_lowercase()
}

pub fn worktree(checkout: &Checkout) -> String {
    worktree_at(&checkout.root)
}

pub fn worktree_at(root: &Path) -> String {
    Id::derive("worktree", &[root.as_os_str().as_encoded_bytes()]).to_string()
}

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
    revised_by: Option<String>,
    restated: bool,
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
        // A split may have moved the work since this checkpoint was written.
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
        let mut step_author = None;
        if let Some(mut corrected) = source.record.corrects.map_or(Ok(None), load)? {
            redact(&mut corrected)?;
            step_author = Some(agent::name(gate.db, source.header.agent)?);
            let Notes { status, next_action, .. } = source.record.notes;
            let notes = &mut corrected.record.notes;
            (notes.status, notes.next_action) = (status, next_action);
            if status == work::Status::Done {
                notes.pending_work.clear();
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
            header,
            author: agent::name(gate.db, source.header.agent)?,
            source,
            objective_author,
            step_author,
            successors: gate.db.column("SELECT child FROM parents WHERE parent = ?", [id])?,
        }))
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

    pub fn into_output(self, heads: &[CheckpointId]) -> work::Checkpoint {
        let Stored { header: source, record, .. } = self.source;
        work::Checkpoint {
            checkpoint_id: self.id.show(),
            work_id: WorkId(self.header.subject).show(),
            session_id: record.session_id,
            agent: self.author,
            revised_by: self.revised_by,
            restated: self.restated,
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
            notes: record.notes,
        }
    }
}
