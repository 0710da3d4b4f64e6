//! Conflicts that arise only between devices that have not synced: a fact edited on one device and
//! deleted on another, or a contradiction decided in opposite ways.

use baton_api::review::{ReviewAction, ReviewKind, ReviewSide};
use baton_log::Id;
use itertools::Itertools;
use rusqlite::Connection;

use super::FactId;
use super::fact::Fact;
use super::records::Annulment;
use super::{CONTRADICTIONS, rulings};
use crate::kernel::boundary::Gate;
use crate::kernel::ids::TypedId;
use crate::kernel::record::Revision;
use crate::kernel::review::{self, Description, QueueItem, Reviewer, Verdict};
use crate::kernel::sql::Sql;
use crate::kernel::{Result, Tx, agent};

/// Reviews a fact that one device edited and another deleted. An item's records are the first edit
/// and the deletion. Until the person decides, the edited value stays current, since that loses
/// nothing.
pub struct EditsAgainstDeletes;

impl Reviewer for EditsAgainstDeletes {
    fn kind(&self) -> ReviewKind {
        ReviewKind::EditAgainstDelete
    }

    fn actions(&self) -> &'static [ReviewAction] {
        &[ReviewAction::Keep]
    }

    fn find(&self, gate: &Gate<'_>) -> Result<Vec<QueueItem>> {
        let sql = "SELECT edit.entry, min(deletion.entry), max(edit.time, max(deletion.time))
                   FROM view_successions deletion
                   CROSS JOIN view_successions edit ON edit.parent = deletion.parent AND edit.successor = edit.entry
                   WHERE deletion.successor IS NULL AND deletion.entry NOT IN (SELECT target FROM view_annulments)
                   AND (SELECT writer FROM entries WHERE entry = edit.entry)
                       != (SELECT writer FROM entries WHERE entry = deletion.entry)
                   GROUP BY edit.entry";
        let mut queue = Vec::new();
        for (edit, deletion, unix_ms) in gate.db.rows(sql, [])? {
            let Some(Fact { header, .. }) = standing(gate.db, edit)? else { continue };
            let (workspace, subject, records) =
                (header.workspace, header.subject, vec![edit.0, deletion]);
            let queued = QueueItem { kind: self.kind(), workspace, subject, records, unix_ms };
            if !review::is_decided(gate.db, &queued)? {
                queue.push(queued);
            }
        }
        Ok(queue)
    }

    fn describe(&self, gate: &Gate<'_>, queued: &QueueItem) -> Result<Description> {
        let [edit, deletion] = queued.records[..] else {
            return CONTRADICTIONS.describe(gate, queued);
        };
        let latest = standing(gate.db, FactId(edit))?.map_or(edit, |fact| fact.id.0);
        let mut description = CONTRADICTIONS
            .describe(gate, &QueueItem { records: vec![latest], ..queued.clone() })?;
        description.sides.iter_mut().for_each(|side| side.record_id = FactId(edit).show());
        if let Some(header) = baton_log::header(gate.db, deletion)? {
            description.sides.push(ReviewSide {
                record_id: FactId(deletion).show(),
                agent: agent::name(gate.db, header.agent)?,
                device: None,
                created_at: header.time(),
                text: "Deleted".into(),
            });
        }
        Ok(description)
    }

    fn settle(&self, tx: &Tx<'_>, queued: &QueueItem, verdict: &Verdict) -> Result<Vec<Id>> {
        let Some(edit) = queued.records.first().copied() else { return Ok(Vec::new()) };
        let settle = |fact: &Fact| match verdict.kept == Some(edit) {
            true => rulings::confirm(tx, fact),
            false => rulings::withdraw(tx, fact),
        };
        standing(tx.db, FactId(edit))?.iter().map(settle).collect()
    }

    fn undo(&self, tx: &Tx<'_>, queued: &QueueItem, effects: &[Id]) -> Result<()> {
        if effects.is_empty() { Ok(()) } else { rulings::annul(tx, queued.workspace, effects) }
    }
}

/// The version `id` if it is still current, otherwise its nearest successor that is.
fn standing(db: &Connection, mut id: FactId) -> Result<Option<Fact>> {
    let mut seen = vec![id];
    while let Some(fact) = Fact::load(db, id, None)? {
        if !fact.holds.is_empty() {
            return Ok(Some(fact));
        }
        match fact.superseded_by.filter(|next| !seen.contains(next)) {
            Some(next) => id = next,
            None => break,
        }
        seen.push(id);
    }
    Ok(None)
}

/// Finds pairs of decisions, made on different devices, that each chose the version which the other
/// rejected, leaving the fact with no value. Both decisions are cancelled, which puts the
/// contradiction back in the review queue.
pub fn reopen_opposed_rulings(tx: &Tx<'_>) -> Result<()> {
    let sql = "SELECT one.entry FROM view_successions one INDEXED BY view_successions_ruled
               CROSS JOIN view_successions other ON other.parent = one.successor AND other.successor = one.parent
               WHERE one.successor != one.entry AND other.successor != other.entry
               AND one.entry NOT IN (SELECT target FROM view_annulments)
               AND other.entry NOT IN (SELECT target FROM view_annulments)";
    let entries = tx.db.column::<Id>(sql, [])?.into_iter().unique().collect_vec();
    if !entries.is_empty() {
        tx.append(Revision::of(Id::random()), &Annulment { entries })?;
    }
    Ok(())
}
