//! Choosing the work to resume, and gathering what its brief needs.

use std::cmp::Reverse;
use std::thread;

use baton_api::Error;
use baton_api::work::{Brief, Notes, Resume};
use baton_log::Id;
use baton_recall::tokens::estimate;
use itertools::Itertools;

use super::brief::{self, Material};
use super::checkpoint::{self, Reading};
use super::evidence::{self, Comparison};
use super::survey::{self, Item};
use super::{list, marks, observation};
use crate::boundary::Gate;
use crate::memory::bearing::{self, Bearing};
use crate::{Call, Result, handoff, ids, init};

const DEFAULT_BUDGET: usize = 1000;
/// Below this, not even the ids and a few words fit.
const SMALLEST_BUDGET: usize = 50;
const HEADS_READ: usize = 8;
const OTHERS_READ: usize = 5;

pub fn resume(call: &Call, input: Resume) -> Result<Brief> {
    let budget = input.token_budget.unwrap_or(DEFAULT_BUDGET);
    if budget < SMALLEST_BUDGET {
        let cause = format!("No brief fits a `token_budget` of {budget}.");
        return Err(Error::invalid(
            cause,
            format!("Give at least {SMALLEST_BUDGET}; 300 to 1000 is usual."),
        )
        .into());
    }
    let blocked = brief::blocked(&init::blockers(call), budget);
    let room = budget.saturating_sub(estimate(&blocked));
    let mut brief = compose(call, &input, room, marks::shown)?;
    let text = if brief.brief.is_empty() { nothing(call, &input) } else { &brief.brief };
    brief.brief = blocked + text;
    Ok(brief)
}

/// The brief for a context event, which is empty when there is nothing to tell.
pub fn briefing(
    call: &Call,
    work_id: Option<String>,
    budget: usize,
    by_hook: bool,
) -> Result<Brief> {
    let budget = budget.max(SMALLEST_BUDGET);
    let blocked = brief::blocked(&init::blockers(call), budget);
    let input = Resume { work_id, ..Resume::default() };
    let mark = if by_hook { marks::shown_by_hook } else { marks::shown };
    let brief = compose(call, &input, budget.saturating_sub(estimate(&blocked)), mark)?;
    Ok(Brief { brief: blocked + &brief.brief, ..brief })
}

/// `mark` notes which heads of which work were shown.
fn compose(
    call: &Call,
    input: &Resume,
    budget: usize,
    mark: fn(&Call, Id, Vec<Id>),
) -> Result<Brief> {
    thread::scope(|threads| {
        let (gathered, observed) = call.read_across(|gate| {
            let Some(mut material) = gather(gate, input)? else {
                // What was observed answers no search.
                let observed =
                    if input.query.is_none() { observation::section(gate)? } else { None };
                return Ok((None, observed));
            };
            // Git takes the longest, so the other reads and the commits are made while it runs.
            let lead = material.heads[0].clone();
            let is_here = call.place.members.contains(&lead.header.workspace);
            let comparing = threads.spawn(move || evidence::compare(call, &lead));
            material.bearing = bearing_on(gate, material.heads[0].notes())?;
            let observed = if is_here { observation::section(gate)? } else { None };
            Ok((Some((material, comparing)), observed))
        })?;
        let handoffs = call.read(|db| handoff::waiting(db, call))?;
        let Some((mut material, comparing)) = gathered else {
            let brief = brief::without_work(&handoffs, observed, budget);
            return Ok(Brief { brief, work_id: None, heads: Vec::new() });
        };
        material.handoffs = handoffs;

        // A lone head is shown in any case. Which heads of a fork are shown depends on the room that git's findings leave.
        let (work, is_forked) = (material.heads[0].header.subject, material.heads.len() > 1);
        if !is_forked {
            mark(call, work, vec![material.heads[0].id]);
        }
        material.comparison = super::outcome(comparing)?;
        let (brief, shown) = brief::write(&material, observed, call.now, budget);
        if is_forked {
            mark(call, work, shown);
        }
        Ok(Brief {
            brief,
            work_id: Some(ids::WORK.show(work)),
            heads: ids::CHECKPOINT.show_all(&material.head_ids),
        })
    })
}

fn nothing(call: &Call, input: &Resume) -> &'static str {
    match (&input.query, call.place.id) {
        (Some(_), _) => "Nothing to resume: no work here matches those words.",
        (None, Id::NONE) => {
            "Nothing to resume: this is not a project. Pass `workspace` with a project's path."
        }
        (None, _) => "Nothing to resume in this workspace.",
    }
}

fn gather(gate: &Gate<'_>, input: &Resume) -> Result<Option<Material>> {
    let (items, in_doubt) = match &input.work_id {
        Some(id) => (vec![survey::require(gate.db, ids::WORK.parse(id)?)?], false),
        None => candidates(gate, input.query.as_deref())?,
    };
    let Some((chosen, others)) = items.split_first() else { return Ok(None) };
    let heads = chosen
        .heads
        .iter()
        .take(HEADS_READ)
        .filter_map(|head| Reading::load(gate, head.holding, head.id).transpose());
    let heads: Vec<Reading> = heads.collect::<Result<_>>()?;
    if heads.is_empty() {
        return Ok(None);
    }
    Ok(Some(Material {
        heads,
        head_ids: chosen.head_ids(),
        others: others
            .iter()
            .take(OTHERS_READ)
            .map(|item| list::summary(gate, item))
            .collect::<Result<_>>()?,
        other_count: others.len(),
        in_doubt,
        handoffs: Vec::new(),
        bearing: Bearing::default(),
        comparison: Comparison::default(),
    }))
}

fn bearing_on(gate: &Gate<'_>, notes: &Notes) -> Result<Bearing> {
    let told = notes
        .decisions
        .iter()
        .map(|choice| choice.decision.as_str())
        .filter(|text| !text.is_empty())
        .collect_vec();
    let step = notes.next_step().or(notes.objective.as_deref());
    Ok(step.map(|step| bearing::on(gate, step, &told)).transpose()?.unwrap_or_default())
}

/// The work that fits, best first, and whether only its age sets the first apart from the second.
fn candidates(gate: &Gate<'_>, query: Option<&str>) -> Result<(Vec<Item>, bool)> {
    let place = &gate.call.place;
    let words = survey::words(query)?;
    let branch = place.checkout.as_ref().and_then(|checkout| checkout.branch());
    let worktree = place.checkout.as_ref().map(checkpoint::worktree);
    let fit = |item: &Item| {
        let nearness =
            item.heads.iter().map(|head| (head.branch == branch, head.worktree == worktree)).max();
        (item.matches(gate, &words), item.is_open(), !item.lead().is_blank, nearness)
    };

    let mut items = survey::readable(gate, Some(&place.members))?;
    items.retain(
        |item| if words.is_empty() { item.is_open() } else { item.matches(gate, &words) > 0 },
    );
    items.sort_by_cached_key(|item| Reverse((fit(item), item.lead().unix_ms)));
    let in_doubt =
        items.iter().map(fit).next_tuple().is_some_and(|(first, second)| first == second);
    Ok((items, in_doubt))
}
