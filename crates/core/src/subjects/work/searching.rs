//! The texts by which work is searched: each work item as it now stands, and each decision as it was
//! first stated.

use baton_api::work::Notes;
use baton_log::Id;
use itertools::Itertools;
use rusqlite::Connection;

use super::checkpoint::Checkpoint;
use super::survey::{self, Item};
use super::{CheckpointId, wording};
use crate::kernel::boundary::{Gate, Projection, WorkId};
use crate::kernel::record::{self, Stored};
use crate::kernel::search::{Corpus, Document};
use crate::kernel::{Result, sql};

/// SQL triggers on `view_checkpoints` queue a work item for indexing whenever it gains or loses a
/// checkpoint.
pub static WORK: Corpus = Corpus::queued("work", describe);
pub static DECISIONS: Corpus = Corpus::of_entries("checkpoint decisions");

/// How much of a work item is indexed. A checkpoint may be far longer, but is meant to fit a brief.
const MOST_CHARACTERS: usize = 16_000;
const MOST_FILES: usize = 500;

fn describe(db: &Connection, id: Id) -> Result<Option<Document>> {
    let Some(item) = survey::item(db, WorkId(id))? else { return Ok(None) };
    let (mut lines, mut files) = (Vec::new(), Vec::new());
    for Stored { record, .. } in current_checkpoints(db, &item)? {
        // Index only what another agent may see, or searching would reveal the rest.
        let notes = Projection::Whole.notes(record.notes)?;
        lines.extend(searched_lines(&notes));
        files.extend(notes.files_touched.iter().map(|it| it.trim_start_matches("./").to_owned()));
    }
    let (lead, text) = (item.lead(), lines.into_iter().unique().join("\n"));
    Ok(Some(Document {
        workspace: lead.ownership.workspace,
        owner: lead.ownership.owner,
        text: format!("{text:.MOST_CHARACTERS$}"),
        files: files.into_iter().unique().take(MOST_FILES).collect(),
        time: sql::time(lead.unix_ms),
    }))
}

/// The lines of a checkpoint that are indexed for its work item. Decisions are indexed separately.
pub fn searched_lines(notes: &Notes) -> Vec<String> {
    let Notes { objective, summary, current_milestone, next_action, resume_instructions, .. } =
        notes;
    let single = [objective, summary, current_milestone, next_action, resume_instructions];
    let lists = [&notes.pending_work, &notes.constraints, &notes.assumptions];
    (single.into_iter().flatten())
        .chain(lists.into_iter().flatten())
        .chain(notes.completed_work.iter().map(|claim| &claim.text))
        .cloned()
        .chain(notes.open_questions.unpack().iter().map(wording::plain))
        .collect()
}

/// Whether the caller may read all of the work item's indexed text. If not, a match could reveal a
/// word in a field that was not shared.
pub fn is_searchable(gate: &Gate<'_>, item: &Item) -> Result<bool> {
    let is_shown = |Stored { header, .. }: &Stored<Checkpoint>| {
        gate.would_show(item.lead().ownership, header.agent).is_some_and(Projection::is_whole)
    };
    Ok(current_checkpoints(gate.db, item)?.iter().all(is_shown))
}

/// The checkpoints that hold a work item's present text. An earlier checkpoint that counts only for
/// its objective, whether inherited or left unfinished, is reduced to that objective.
fn current_checkpoints(db: &Connection, item: &Item) -> Result<Vec<Stored<Checkpoint>>> {
    let load = |id| record::load::<Checkpoint>(db, id);
    let mut current = Vec::new();
    for head in &item.heads {
        let Some(content) = load(head.content)? else { continue };
        let corrected = content.record.corrects.map_or(Ok(None), load)?;
        let lender = corrected.as_ref().unwrap_or(&content).record.objective_from;
        let mut lenders = Vec::from_iter(lender);
        for id in &content.record.set_aside {
            let Some(last) = load(*id)? else { continue };
            let last = last.record.restates.map_or(Ok(Some(last)), load)?;
            lenders.extend(last.map(|it| it.record.objective_from.unwrap_or(CheckpointId(it.id))));
        }
        for id in lenders {
            let Some(mut lender) = load(id)? else { continue };
            lender.record.notes =
                Notes { objective: lender.record.notes.objective, ..Notes::default() };
            current.push(lender);
        }
        for id in &content.record.merges {
            current.extend(load(*id)?);
        }
        current.extend(corrected.into_iter().chain([content]));
    }
    Ok(current)
}
