//! The part of the review queue that an agent may see: the items about facts that the agent can
//! read.

use std::borrow::Cow;
use std::cmp::Reverse;

use baton_api::memory::{
    Contradiction, Contradictions, ListContradictions, ListMemoryQueue, MemoryQueue, QueuedFact,
    QueuedReview,
};
use baton_api::review::ReviewKind;
use baton_recall::tokens;
use itertools::Itertools;

use super::FactId;
use super::SeenFacts;
use super::normalise::Meaning;
use super::{query, survey};
use crate::kernel::boundary::Gate;
use crate::kernel::budget::Budget;
use crate::kernel::ids::TypedId;
use crate::kernel::review::{self, QueueItem};
use crate::kernel::{Call, Result, sql};

const SIDES_SHOWN: usize = 8;
/// Half of a default reply's size, since contradictions and the other review items are returned
/// together.
const BYTES_PER_LIST: usize = 4500;

pub fn contradictions(call: &Call, input: ListContradictions) -> Result<Contradictions> {
    let limit = query::at_most("limit", input.limit, 50)?;
    let budget = Budget::new(input.token_budget)?;
    let (candidates, left_out) = call.read_across(|gate| candidates(gate, limit, budget))?;
    let notice = query::more("limit", left_out);
    Ok(Contradictions {
        count: candidates.len(),
        candidates,
        limit,
        dry_run: true,
        left_out,
        notice,
    })
}

pub fn list(call: &Call, input: ListMemoryQueue) -> Result<MemoryQueue> {
    let limit = query::at_most("limit", input.limit, 50)?;
    let budget = Budget::Bytes(input.limit.map_or(BYTES_PER_LIST, |_| limit * BYTES_PER_LIST));
    call.read_across(|gate| {
        let (live_contradictions, more_contradictions) = candidates(gate, limit, budget)?;
        let kinds = [ReviewKind::Proposal, ReviewKind::NearDuplicate, ReviewKind::StaleFact];
        let queue: Vec<QueueItem> =
            kinds.into_iter().map(|kind| newest_first(gate, kind)).flatten_ok().try_collect()?;
        let runs =
            queue.iter().take(limit).filter_map(|queued| queued_fact(gate, queued).transpose());
        let runs = budget.fit(runs.try_collect()?, |_, _| ())?;
        Ok(MemoryQueue {
            scheduler_enabled: true,
            limit,
            count: runs.len(),
            live_count: live_contradictions.len(),
            left_out: more_contradictions + queue.len() - runs.len(),
            runs,
            live_contradictions,
        })
    })
}

fn newest_first(gate: &Gate<'_>, kind: ReviewKind) -> Result<Vec<QueueItem>> {
    let mut queue = review::open(gate, Some(kind))?;
    queue.sort_by_key(|queued| Reverse((queued.unix_ms, queued.records.first().copied())));
    Ok(queue)
}

fn queued_fact(gate: &Gate<'_>, queued: &QueueItem) -> Result<Option<QueuedFact>> {
    let fact = survey::load(gate.db, queued.records.last().copied().map(FactId))?;
    Ok(query::rows(gate.db, gate.call, fact, None)?.pop().map(|row| QueuedFact {
        fact_id: row.fact_id,
        entity: row.entity,
        surfaced_at: sql::time(queued.unix_ms),
        review: QueuedReview {
            review_id: queued.id().show(),
            kind: queued.kind,
            fact_ids: queued.records.iter().map(|id| FactId(*id).show()).collect(),
        },
    }))
}

/// The contradictions that fit within the limit and the budget, and the number left out.
fn candidates(
    gate: &Gate<'_>,
    limit: usize,
    budget: Budget,
) -> Result<(Vec<Contradiction>, usize)> {
    let queue = newest_first(gate, ReviewKind::Contradiction)?;
    let rows = queue.iter().take(limit).map(|queued| candidate(gate, queued)).try_collect()?;
    let rows = budget.fit(rows, |row: &mut Contradiction, room| {
        let share = room / row.values.len().max(1);
        for value in &mut row.values {
            if let Cow::Owned(clipped) = tokens::clip(value, share) {
                (*value, row.clipped) = (clipped, Some(true));
            }
        }
    })?;
    let shown = rows.iter().flat_map(|row| &row.fact_ids).filter_map(|id| FactId::parse(id).ok());
    gate.call.shared.state::<SeenFacts>().note(gate.call, shown);
    let left_out = queue.len() - rows.len();
    Ok((rows, left_out))
}

fn candidate(gate: &Gate<'_>, queued: &QueueItem) -> Result<Contradiction> {
    let facts =
        survey::load(gate.db, queued.records.iter().copied().map(FactId).take(SIDES_SHOWN))?;
    let sides = query::rows(gate.db, gate.call, facts, None)?;
    let polarities = sides.iter().filter_map(|side| match Meaning::of(&side.value) {
        Meaning::State { is_positive, .. } => {
            Some(if is_positive { "positive" } else { "negative" }.to_owned())
        }
        _ => None,
    });
    let (polarity_a, polarity_b) = polarities.unique().sorted().collect_tuple().unzip();
    let difference = if polarity_a.is_some() { "opposite_polarity" } else { "different_value" };
    let (entity, key) =
        sides.first().map(|side| (side.entity.clone(), side.key.clone())).unwrap_or_default();
    let (fact_ids, values, actors) =
        sides.into_iter().map(|side| (side.fact_id, side.value, side.actor)).multiunzip();
    Ok(Contradiction {
        review_id: queued.id().show(),
        entity,
        key,
        reason: format!("{difference}_same_entity_key"),
        polarity_a,
        polarity_b,
        fact_ids,
        values,
        actors,
        clipped: (queued.records.len() > SIDES_SHOWN).then_some(true),
    })
}
