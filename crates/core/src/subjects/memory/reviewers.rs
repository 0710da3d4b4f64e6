//! The review items about facts. Finding them writes nothing, and every decision on them is undone
//! by a log entry that cancels it.

use std::collections::HashMap;

use baton_api::memory::{self, StoreFact};
use baton_api::review::{ReviewAction, ReviewKind, ReviewSide};
use baton_api::{Error, printable};
use baton_log::Id;
use baton_recall::tokens;
use itertools::Itertools;

use super::FactId;
use super::fact::Fact;
use super::records::Version;
use super::span::Span;
use super::store::Statement;
use super::{query, rulings, survey};
use crate::kernel::boundary::Gate;
use crate::kernel::review::{Description, QueueItem, Reviewer, Verdict, shown};
use crate::kernel::sql::IdList;
use crate::kernel::{Result, Tx, search, workspace};

/// A reviewer for one kind of item about facts. The kinds differ only in how items are found and
/// resolved.
pub struct FactReviewer {
    kind: ReviewKind,
    actions: &'static [ReviewAction],
    find: fn(&Gate<'_>) -> Result<Vec<QueueItem>>,
    settle: fn(&Tx<'_>, Vec<Fact>, &Verdict) -> Result<Vec<Id>>,
}

pub static CONTRADICTIONS: FactReviewer = FactReviewer {
    kind: ReviewKind::Contradiction,
    actions: &[ReviewAction::Keep, ReviewAction::Merge],
    find: contradictions,
    // Supersede only the versions that contradict the kept one. Those that agree with it, or are
    // valid at other times, stay.
    settle: |tx, sides, verdict| choose(tx, sides, verdict, Fact::contradicts),
};

pub static NEAR_DUPLICATES: FactReviewer = FactReviewer {
    kind: ReviewKind::NearDuplicate,
    actions: &[ReviewAction::Keep, ReviewAction::Merge],
    find: near_duplicates,
    settle: |tx, sides, verdict| choose(tx, sides, verdict, |_, _| true),
};

pub static PROPOSALS: FactReviewer = FactReviewer {
    kind: ReviewKind::Proposal,
    actions: &[ReviewAction::Approve, ReviewAction::Reject],
    find: proposals,
    settle: settle_proposal,
};

pub static STALE_FACTS: FactReviewer = FactReviewer {
    kind: ReviewKind::StaleFact,
    actions: &[ReviewAction::Keep, ReviewAction::Reject],
    find: stale_facts,
    settle: |tx, sides, verdict| {
        let settle = |fact: &Fact| match verdict.action {
            ReviewAction::Keep => rulings::confirm(tx, fact),
            _ => rulings::withdraw(tx, fact),
        };
        sides.iter().map(settle).collect()
    },
};

impl Reviewer for FactReviewer {
    fn kind(&self) -> ReviewKind {
        self.kind
    }

    fn actions(&self) -> &'static [ReviewAction] {
        self.actions
    }

    fn find(&self, gate: &Gate<'_>) -> Result<Vec<QueueItem>> {
        (self.find)(gate)
    }

    fn describe(&self, gate: &Gate<'_>, queued: &QueueItem) -> Result<Description> {
        let facts = survey::load(gate.db, queued.records.iter().copied().map(FactId))?;
        let rows = query::rows(gate.db, gate.call, facts, None)?;
        let name = |row: &memory::Fact| printable(&format!("{} {}", row.entity, row.key));
        let title = rows.first().map_or_else(|| "An erased fact".to_owned(), name);
        let side = |row: &memory::Fact| {
            let label = (name(row) != title).then(|| format!("{}:", name(row)));
            let lines = label.into_iter().chain([shown::text(&row.value)]);
            ReviewSide {
                record_id: row.fact_id.clone(),
                agent: row.actor.clone(),
                device: None,
                created_at: row.stored_at,
                text: lines.format("\n").to_string(),
            }
        };
        Ok(Description {
            sides: rows.iter().map(side).collect(),
            about_id: rows.first().map(|row| row.fact_id.clone()),
            title: tokens::clip(&title, 40).into_owned(),
        })
    }

    fn settle(&self, tx: &Tx<'_>, queued: &QueueItem, verdict: &Verdict) -> Result<Vec<Id>> {
        (self.settle)(tx, survey::load(tx.db, queued.records.iter().copied().map(FactId))?, verdict)
    }

    fn undo(&self, tx: &Tx<'_>, queued: &QueueItem, effects: &[Id]) -> Result<()> {
        rulings::annul(tx, queued.workspace, effects)
    }
}

fn queued(kind: ReviewKind, sides: &[&Fact]) -> Option<QueueItem> {
    let newest = &sides.iter().max_by_key(|side| side.header.unix_ms)?.header;
    Some(QueueItem {
        kind,
        workspace: newest.workspace,
        subject: newest.subject,
        records: sides.iter().map(|side| side.id.0).collect(),
        unix_ms: newest.unix_ms,
    })
}

/// Finds contradicting versions. For speed, it loads only keys with more than one version in the
/// same project, since different projects often use the same keys.
fn contradictions(gate: &Gate<'_>) -> Result<Vec<QueueItem>> {
    let select = "SELECT entry, slot, owner, workspace FROM facts
                  WHERE slot IN (SELECT slot FROM view_facts GROUP BY slot HAVING count(*) > 1
                      AND (count(*) > count(DISTINCT workspace)
                           OR max(workspace IN (SELECT unhex(value) FROM json_each(?6)))))
                  AND may_hold ORDER BY version, entry";
    let joined = gate.joins.joined();
    let lines = survey::rows::<(Id, Id, Id, Id)>(gate.db, gate.call, select, &[&IdList(&joined)])?
        .into_iter()
        .map(|(id, slot, owner, workspace)| {
            ((slot, owner, gate.joins.representative(workspace)), id)
        })
        .into_group_map();
    let mut queue = Vec::new();
    for line in lines.into_values().filter(|line| line.len() > 1) {
        let facts = survey::load(gate.db, line.into_iter().map(FactId))?;
        let is_contested = |fact: &&Fact| facts.iter().any(|other| fact.contradicts(other));
        let sides = facts.iter().filter(is_contested).collect_vec();
        queue.extend(queued(ReviewKind::Contradiction, &sides));
    }
    Ok(queue)
}

/// Finds pairs of current facts that say nearly the same. A pair that disagrees under one key is
/// skipped, because it is reported as a contradiction.
fn near_duplicates(gate: &Gate<'_>) -> Result<Vec<QueueItem>> {
    let pairs = search::near_duplicates(gate.db)?;
    let paired = pairs.iter().flat_map(|(older, newer)| [*older, *newer]).collect_vec();
    let select = "SELECT entry, slot, workspace, time FROM facts
                  WHERE entry IN (SELECT unhex(value) FROM json_each(?6)) AND holds_now";
    let standing: HashMap<Id, (Id, Id, i64)> =
        survey::rows(gate.db, gate.call, select, &[&IdList(&paired)])?
            .into_iter()
            .map(|(id, slot, workspace, time)| (id, (slot, workspace, time)))
            .collect();
    let mut queue = Vec::new();
    for (older, newer) in pairs {
        let Some(((other_slot, ..), &(slot, workspace, unix_ms))) =
            standing.get(&older).zip(standing.get(&newer))
        else {
            continue;
        };
        let records = vec![older, newer];
        if slot == *other_slot
            && let [one, other] =
                survey::load(gate.db, records.iter().copied().map(FactId))?.as_slice()
            && one.contradicts(other)
        {
            continue;
        }
        queue.push(QueueItem {
            kind: ReviewKind::NearDuplicate,
            workspace,
            subject: newer,
            records,
            unix_ms,
        });
    }
    Ok(queue)
}

/// Finds the proposals that wait for review. Each item's records are the protected versions,
/// followed by the proposal.
fn proposals(gate: &Gate<'_>) -> Result<Vec<QueueItem>> {
    let select = "SELECT entry FROM facts WHERE proposal AND NOT (counts OR deleted)";
    let waiting = survey::load(gate.db, survey::ids(gate.db, gate.call, select, &[])?)?;
    let with_pinned = |proposal: &Fact| {
        let records =
            proposal.version.proposed_over.iter().chain([&proposal.id]).map(|id| id.0).collect();
        Some(QueueItem { records, ..queued(ReviewKind::Proposal, &[proposal])? })
    };
    Ok(waiting.iter().filter(|fact| fact.superseded_by.is_none()).filter_map(with_pinned).collect())
}

fn stale_facts(gate: &Gate<'_>) -> Result<Vec<QueueItem>> {
    let stale =
        survey::stale(gate.db, gate.call)?.into_iter().map(|(aging, workspace)| QueueItem {
            kind: ReviewKind::StaleFact,
            workspace,
            subject: aging.fact.0,
            records: vec![aging.fact.0],
            unix_ms: aging.stale_after(gate.call).unwrap_or(aging.since).as_millisecond(),
        });
    Ok(stale.collect())
}

/// Carries out `keep` or `merge`. Keeping supersedes the versions that the kept one `beats`.
/// Merging replaces all of them with one version under the last one's key.
fn choose(
    tx: &Tx<'_>,
    mut sides: Vec<Fact>,
    verdict: &Verdict,
    beats: fn(&Fact, &Fact) -> bool,
) -> Result<Vec<Id>> {
    if let Some(kept) = sides.iter().position(|side| Some(side.id.0) == verdict.kept) {
        let winner = sides.remove(kept);
        sides.retain(|side| beats(&winner, side));
        return rulings::keep(tx, &winner, &sides);
    }
    let (last, value) = sides
        .last()
        .zip(verdict.text.clone())
        .ok_or_else(|| Error::internal("No side was chosen"))?;
    let Version { entity, key, .. } = last.version.clone();
    let merged =
        StoreFact { entity, key, value, horizon_class: Some(last.horizon), ..StoreFact::default() };
    Ok(vec![rulings::merge(tx, &sides, Statement::new(merged)?.version)?])
}

/// Approves or rejects a proposal. Approving supersedes the versions that are current now, which
/// may differ from those current when the proposal was made.
fn settle_proposal(tx: &Tx<'_>, mut sides: Vec<Fact>, verdict: &Verdict) -> Result<Vec<Id>> {
    let proposal = sides.pop().ok_or_else(|| Error::internal("A proposal has no sides"))?;
    if verdict.action == ReviewAction::Reject {
        return Ok(vec![rulings::withdraw(tx, &proposal)?]);
    }
    let project = workspace::members(tx.db, tx, proposal.header.workspace)?;
    let standing =
        Fact::in_slot(tx.db, proposal.slot(), &project, proposal.owner(), Span::ALWAYS, None)?;
    sides.extend(standing.into_iter().filter(|fact| {
        fact.has_key_of(&proposal.version) && fact.holds_during(proposal.version.span())
    }));
    rulings::keep(tx, &proposal, &sides)
}
