//! A checkpoint as the log holds it, and as a reader gets it.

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

use crate::boundary::{Gate, Holding, Projection};
use crate::record::{self, Record, Stored};
use crate::search::{self, Corpus};
use crate::sql::Sql;
use crate::{Result, agent, clock, ids};

/// It points at text in other entries and never copies it, so that erasing one entry erases its words.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Checkpoint {
    pub session_id: String,
    pub notes: Notes,
    pub tree: TreeState,
    /// Tells one worktree from another without naming a path.
    pub worktree: Option<String>,
    /// What each piece of evidence was when this was written. One that was not found is absent.
    pub evidence: BTreeMap<String, String>,
    /// The checkpoint that states the objective, when this one does not.
    pub objective_from: Option<Id>,
    /// The checkpoint whose contents this one puts back at the head, having none of its own.
    pub restates: Option<Id>,
    /// The checkpoint whose contents this one carries on, having only a status and a next step of its own.
    pub corrects: Option<Id>,
    /// The positions of the decisions that what it replaces did not have. Only those are searched, so each is found once.
    pub new_decisions: Vec<usize>,
}

impl Record for Checkpoint {
    const KIND: &'static str = "checkpoint/1";

    fn project(&self, db: &Connection, entry: Id, header: &Header) -> Result<()> {
        let Notes { objective, summary, current_milestone, pending_work, .. } = &self.notes;
        let row = params![
            entry,
            header.subject,
            self.restates.unwrap_or(entry),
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
        super::citations::project(db, entry, header.subject, &self.notes)?;
        if !self.new_decisions.is_empty() {
            let text = format!("decision chose: {}", self.new_decisions_in_words());
            search::index(db, entry, header, Corpus::Facts, false, &text)?;
        }
        match self.restates.or(self.corrects) {
            None => super::tie(db, entry, header, &self.session_id, header.subject),
            Some(_) => Ok(()),
        }
    }
}

impl Checkpoint {
    /// Whether a brief would find nothing in it to tell.
    fn is_blank(&self) -> bool {
        let Notes { status, metadata, .. } = &self.notes;
        let blank = Notes { status: *status, metadata: metadata.clone(), ..Notes::default() };
        self.notes == blank && self.objective_from.or(self.restates).is_none()
    }

    /// Leaves what may cross, with the claims that nothing backs labelled so.
    fn cross(&mut self, projection: Projection<'_>) -> Result<()> {
        if matches!(projection, Projection::Own) {
            return Ok(());
        }
        for claim in &mut self.notes.completed_work {
            claim.unverified = claim.evidence.is_empty()
                || !claim.evidence.iter().all(|cited| self.evidence.contains_key(cited));
        }
        self.notes = projection.notes(std::mem::take(&mut self.notes))?;
        self.session_id = projection.screen().text("", &self.session_id);
        Ok(())
    }

    fn new_decisions_in_words(&self) -> String {
        self.new_decisions
            .iter()
            .filter_map(|position| self.notes.decisions.get(*position))
            .map(super::brief::decision)
            .join("\n")
    }
}

/// The header, the session and the new decisions of the checkpoint with this id, if there is one that the caller may read.
pub fn decisions_in(gate: &Gate<'_>, id: Id) -> Result<Option<(Header, String, String)>> {
    let Some((work, author)) =
        gate.db.row("SELECT subject, agent FROM view_checkpoints WHERE entry = ?", [id])?
    else {
        return Ok(None);
    };
    let holding = super::holding(gate.db, work)?;
    if !gate.allows(holding, author, Permission::Read) {
        return Ok(None);
    }
    let found = Reading::load(gate, holding, id)?.map(
        |Reading { source: Stored { header, record, .. }, .. }| {
            let text = record.new_decisions_in_words();
            (Header { parents: Vec::new(), ..header }, record.session_id, text)
        },
    );
    Ok(found.filter(|(_, _, text)| !text.is_empty()))
}

/// Without its secrets, which a search could otherwise guess a letter at a time.
fn searchable(text: &str) -> String {
    baton_guard::secrets::mask(text).text.to_lowercase()
}

pub fn worktree(checkout: &Checkout) -> String {
    worktree_at(&checkout.root)
}

pub fn worktree_at(root: &Path) -> String {
    Id::derive("worktree", &[root.as_os_str().as_encoded_bytes()]).to_string()
}

/// A checkpoint that has passed the gate, with what it points at filled in.
#[derive(Debug, Clone)]
pub struct Reading {
    pub id: Id,
    pub header: Header,
    /// The entry that holds the notes, with its author and time. It is this one, unless this one restates or corrects another.
    pub source: Stored<Checkpoint>,
    pub author: String,
    /// Who wrote the objective, if another did.
    pub objective_author: Option<String>,
    /// Who set the next step, if another did.
    pub step_author: Option<String>,
    revised_by: Option<String>,
    restated: bool,
    successors: Vec<Id>,
}

impl Reading {
    /// The one way to read a checkpoint for a caller. It is `None` if it is erased or not of this work.
    pub fn load(gate: &Gate<'_>, holding: Holding, id: Id) -> Result<Option<Self>> {
        let load = |id| -> Result<_> {
            Ok(clock::load::<Checkpoint>(gate.db, id)?
                .filter(|found| found.header.subject == holding.work))
        };
        let Some(stored) = load(id)? else { return Ok(None) };
        let (header, restated) = (stored.header.clone(), stored.record.restates.is_some());
        let Some(mut source) = stored.record.restates.map_or(Ok(Some(stored)), load)? else {
            return Ok(None);
        };
        let cross = |stored: &mut Stored<Checkpoint>| {
            let what = ids::CHECKPOINT.show(stored.id);
            stored.record.cross(gate.pass(holding, stored.header.agent, Permission::Read, what)?)
        };
        cross(&mut source)?;
        let mut step_author = None;
        if let Some(mut corrected) = source.record.corrects.map_or(Ok(None), load)? {
            cross(&mut corrected)?;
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
        // An imported continuation of our work finds its objective in that work.
        let load_any = |id| record::load::<Checkpoint>(gate.db, id);
        if let Some(earlier) = source.record.objective_from.map_or(Ok(None), load_any)?
            && let Ok(holding) = super::holding(gate.db, earlier.header.subject)
            && let Ok(projection) = gate.pass(
                holding,
                earlier.header.agent,
                Permission::Read,
                ids::CHECKPOINT.show(earlier.id),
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

    /// Who settled a fork by keeping this side.
    pub fn kept_by(&self) -> Option<&str> {
        self.revised_by.as_deref().filter(|_| self.restated && self.header.parents.len() > 1)
    }

    /// The entry that holds its objective.
    pub fn objective_source(&self) -> Option<Id> {
        self.source.record.objective_from.or(self
            .notes()
            .objective
            .as_ref()
            .map(|_| self.source.id))
    }

    pub fn into_output(self, heads: &[Id]) -> work::Checkpoint {
        let Stored { header: source, record, .. } = self.source;
        work::Checkpoint {
            checkpoint_id: ids::CHECKPOINT.show(self.id),
            work_id: ids::WORK.show(self.header.subject),
            session_id: record.session_id,
            agent: self.author,
            revised_by: self.revised_by,
            restated: self.restated,
            key_id: source.agent_key.some().map(|key| ids::KEY.show(key)),
            created_at: self.header.time(),
            supersedes: self
                .header
                .parent_ids()
                .map(|parent| ids::CHECKPOINT.show(parent))
                .collect(),
            superseded_by: ids::CHECKPOINT.show_all(&self.successors),
            head: heads.contains(&self.id),
            branch: record.tree.branch,
            commit: record.tree.commit,
            notes: record.notes,
        }
    }
}
