//! A checkpoint as it is stored in the log.

use std::collections::BTreeMap;
use std::mem::take;
use std::path::Path;

use baton_api::work::{Notes, StatementKind};
use baton_log::{Header, Id};
use baton_workspace::{Checkout, NOT_CHECKED, TreeState};
use itertools::Itertools;
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

pub use super::loaded::LoadedCheckpoint;
use super::standing::Pointer;
use super::{CheckpointId, wording};
use crate::kernel::Result;
use crate::kernel::boundary::{Projection, WorkId};
use crate::kernel::record::Record;
use crate::kernel::search;
use crate::kernel::sql::Sql;
use crate::kernel::workspace::split;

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
    /// The agent's working directory, relative to the worktree's root, unless it was the root.
    pub folder: Option<String>,
    /// In an INIT workspace, a hash of its state files, which shows whether they have changed since.
    pub state_hash: Option<String>,
    /// Whether the branch had commits that the default branch lacked.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ahead_of_default: bool,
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
    /// The constraints and decisions of earlier checkpoints that still apply. Release 0.1 did not
    /// write this.
    pub carried: Option<Vec<Pointer>>,
    /// The constraints and decisions that this checkpoint withdraws.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub retired: Vec<Pointer>,
    /// The last checkpoint of each unfinished objective that an unrelated objective replaced.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub set_aside: Vec<CheckpointId>,
    /// In a correction by the person, the fork's other checkpoints whose results are kept too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub merges: Vec<CheckpointId>,
}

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
            self.paths().join("\n"),
            !self.set_aside.is_empty(),
            db.value::<Id>("SELECT child FROM parents WHERE parent = ?", [entry])?.is_none(),
        ];
        db.run(
            "INSERT INTO view_checkpoints VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            row,
        )?;
        let sql = "UPDATE OR IGNORE view_checkpoints SET cached_is_head = false WHERE entry = ?";
        header.parent_ids().try_for_each(|parent| db.run(sql, [parent]))?;
        for Pointer { checkpoint, kind, index } in &self.retired {
            let row = (header.subject, entry, checkpoint, *kind == StatementKind::Decision, index);
            db.run("INSERT OR IGNORE INTO view_retired VALUES (?, ?, ?, ?, ?)", row)?;
        }
        for earlier in &self.set_aside {
            db.run("INSERT OR IGNORE INTO view_set_aside VALUES (?, ?)", (entry, earlier))?;
        }
        super::citations::project(db, entry, WorkId(header.subject), &self.notes)?;
        if !self.new_decisions.is_empty() {
            let text = format!("decision chose: {}", self.decisions_in_words(&self.new_decisions));
            let workspace = split::moved_to(db, header.subject)?.unwrap_or(header.workspace);
            let header = &Header { workspace, ..header.clone() };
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
        self.notes == blank && self.objective_from.or(self.restates).or(self.corrects).is_none()
    }

    /// Where in the project the work is: the agent's folder, and the files that it says it touched
    /// or, if it names none, those that were uncommitted.
    fn paths(&self) -> impl Iterator<Item = &str> {
        let touched = &self.notes.files_touched;
        let recorded = self.tree.files.iter().map(|file| file.path.as_str());
        let is_meant = move |path: &&str| {
            touched.is_empty() || touched.iter().any(|it| it.replace('\\', "/").contains(path))
        };
        self.folder.as_deref().into_iter().chain(recorded.filter(is_meant))
    }

    /// Prepares the checkpoint for a reader other than its author: removes the fields that
    /// `projection` does not share, and marks completed items whose evidence was not found as
    /// unverified.
    pub(super) fn redact(&mut self, projection: Projection<'_>) -> Result<()> {
        if matches!(projection, Projection::Own) {
            return Ok(());
        }
        for claim in &mut self.notes.completed_work {
            claim.unverified = claim.evidence.is_empty()
                || !claim.evidence.iter().all(|cited| {
                    self.evidence.get(cited).is_some_and(|state| state != NOT_CHECKED)
                });
        }
        self.notes = projection.notes(take(&mut self.notes))?;
        self.session_id = projection.screen().text("", &self.session_id);
        Ok(())
    }

    pub(super) fn decisions_in_words(&self, indexes: &[usize]) -> String {
        indexes
            .iter()
            .filter_map(|position| self.notes.decisions.get(*position))
            .map(wording::decision)
            .join("\n")
    }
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
