//! Choosing the work to resume, and gathering what its brief needs.

use std::cmp::Reverse;

use baton_api::Error;
use baton_api::work::{Brief, Resume};
use baton_log::Id;
use baton_recall::tokens::estimate;
use itertools::Itertools;

use super::brief::{self, Material};
use super::checkpoint::{self, Reading};
use super::survey::{self, Item};
use super::{evidence, list, marks, observation};
use crate::boundary::Gate;
use crate::memory::bearing;
use crate::{Call, Result, handoff, ids, init, workspace};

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
    let handoffs = call.read(|db| handoff::waiting(db, call))?;
    let (material, observed) = call.read_across(|gate| {
        let material = gather(gate, input)?;
        // It is about this project, and answers no search.
        let is_wanted = material.as_ref().map_or(input.query.is_none(), |material| {
            call.place.members.contains(&material.heads[0].header.workspace)
        });
        Ok((material, if is_wanted { observation::section(gate)? } else { None }))
    })?;
    let Some(mut material) = material else {
        let brief = brief::without_work(&handoffs, observed, budget);
        return Ok(Brief { brief, work_id: None, heads: Vec::new() });
    };
    material.handoffs = handoffs;

    // The tree is read outside the snapshot, since git may take a while.
    let lead = &material.heads[0];
    let (work, checkpoint) = (lead.header.subject, &lead.source.record);
    let checkout = workspace::place_of(call, lead.header.workspace)?.checkout;
    material.drift = checkout.as_ref().map(|checkout| checkout.drift(&checkpoint.tree).sentences());
    material.findings =
        evidence::look_up(call, checkout.as_ref(), &checkpoint.notes.completed_work)?;

    let (brief, shown) = brief::write(&material, observed, call.now, budget);
    mark(call, work, shown);
    Ok(Brief {
        brief,
        work_id: Some(ids::WORK.show(work)),
        heads: ids::CHECKPOINT.show_all(&material.head_ids),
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
        Some(id) => {
            let work = ids::WORK.parse(id)?;
            (vec![survey::item(gate.db, work)?.ok_or_else(|| ids::WORK.unknown(work))?], false)
        }
        None => candidates(gate, input.query.as_deref())?,
    };
    let Some((chosen, others)) = items.split_first() else { return Ok(None) };
    let heads = chosen
        .heads
        .iter()
        .take(HEADS_READ)
        .filter_map(|head| Reading::load(gate, head.holding, head.id).transpose());
    let heads: Vec<Reading> = heads.collect::<Result<_>>()?;
    let Some(notes) = heads.first().map(Reading::notes) else { return Ok(None) };
    let told = notes
        .decisions
        .iter()
        .map(|choice| choice.decision.as_str())
        .filter(|text| !text.is_empty())
        .collect_vec();
    let step = notes.next_step().or(notes.objective.as_deref());
    Ok(Some(Material {
        bearing: step.map(|step| bearing::on(gate, step, &told)).transpose()?.unwrap_or_default(),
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
        drift: None,
        findings: evidence::Findings::new(),
    }))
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
        (item.matches(&words), item.is_open(), !item.lead().is_blank, nearness)
    };

    let mut items = survey::readable(gate, Some(&place.members))?;
    items.retain(|item| if words.is_empty() { item.is_open() } else { item.matches(&words) > 0 });
    items.sort_by_cached_key(|item| Reverse((fit(item), item.lead().unix_ms)));
    let in_doubt =
        items.iter().map(fit).next_tuple().is_some_and(|(first, second)| first == second);
    Ok((items, in_doubt))
}
