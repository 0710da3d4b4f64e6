//! The operations behind `baton continue`: listing the project's unfinished tasks, and writing the
//! brief for the agent that takes one over.

use baton_api::conversation::{Candidate, HandOver, ListUnfinished, Unfinished};
use baton_api::printable;
use baton_api::work::Brief;
use baton_recall::tokens::clip;
use itertools::Itertools;

use super::nearby::Nearby;
use super::{choice, resume};
use crate::flows::checkpoints::list;
use crate::flows::checkpoints::tasks::{Named, Task};
use crate::kernel::agent::ConversationId;
use crate::kernel::boundary::Gate;
use crate::kernel::ids::TypedId;
use crate::kernel::{Call, Result, agent, workspace};
use crate::subjects::conversation::Runtime;
use crate::subjects::conversation::{self, Conversation, Sources, Successor};
use crate::subjects::work;
use crate::subjects::work::marks::Shown;

const CANDIDATES_LISTED: usize = 9;
const TITLE_TOKENS: usize = 24;
/// The brief's token budget. It is larger than usual, because the receiving conversation is new and
/// its context is empty.
const BUDGET: usize = 1600;

pub fn list_unfinished(call: &Call, input: ListUnfinished) -> Result<Unfinished> {
    let call = call.with_one_git_status();
    let sources = Sources::current(&call).with_temporary(input.session_folders);
    conversation::read_project(&call, &sources)?;
    let has_tasks =
        call.read_across(|gate| Ok(!choice::choose(gate, &sources, None)?.unfinished.is_empty()))?;
    let mut nearby = if has_tasks { Vec::new() } else { Nearby::find(&call, &sources, None)? };
    let call = Nearby::take_stand_in(&call, &mut nearby).map_or(call, |inner| inner.call);
    call.read_across(|gate| {
        let choice = choice::choose(gate, &sources, None)?;
        let tasks = choice.unfinished.iter().chain(&choice.running).collect_vec();
        let conversations =
            tasks.iter().copied().chain(&choice.finished).flat_map(|it| &it.conversations);
        let latest =
            conversations.sorted_by_key(|it| it.active_at()).rev().unique_by(|it| &it.agent);
        let is_limited = |it: &&Conversation| it.is_rate_limited(call.now);
        let rate_limited = latest.filter(is_limited).map(|it| it.agent.clone()).collect();

        // If nothing is unfinished, offer the last finished conversation: it may have ended with a
        // plan that is still to be carried out.
        let last_resort = choice.finished.as_ref().filter(|_| tasks.is_empty());
        let offered = tasks
            .into_iter()
            .chain(last_resort)
            .filter(|it| it.item.is_some() || it.has_later_activity());
        Ok(Unfinished {
            candidates: offered
                .take(CANDIDATES_LISTED)
                .map(|task| candidate(gate, task))
                .try_collect()?,
            rate_limited,
            traces_enabled: sources.is_enabled(),
        })
    })
}

fn candidate(gate: &Gate<'_>, task: &Task) -> Result<Candidate> {
    let summary = task.item.as_ref().map(|item| list::summary(gate, item)).transpose()?;
    let stated =
        summary.as_ref().and_then(|it| it.objective.as_deref().or(it.next_step.as_deref()));
    let title = printable(stated.or(task.title()).unwrap_or("(no objective)"));
    let latest = task.latest().filter(|latest| Some(latest.active_at()) > task.checkpointed_at);
    let agent = latest.map(|it| it.agent.clone()).or(summary.as_ref().map(|it| it.agent.clone()));
    Ok(Candidate {
        id: summary.map_or_else(|| ConversationId(task.id().0).show(), |it| it.work_id),
        agent: agent.unwrap_or_default(),
        title: clip(&title, TITLE_TOKENS).into_owned(),
        ending: latest.map(Conversation::ending),
        running: latest.is_some_and(|latest| latest.is_running(gate.call.now)),
        active_at: task.active_at(),
    })
}

pub fn hand_over(call: &Call, input: HandOver) -> Result<Brief> {
    let named = Named::parse(&input.id)?;
    let place = match named {
        Named::Work(work) => {
            workspace::place_of(call, call.read(|db| work::ownership(db, work))?.workspace)?
        }
        Named::Conversation(_) => call.place.clone(),
    };
    let call = match &input.to {
        Some(client) => call.clone().for_agent(client.as_str(), place)?,
        None => call.clone().for_new_agent(place),
    };
    call.caller.permit(baton_api::operation("resume")?)?;
    if input.to.is_some() {
        agent::register_caller(&call)?;
    }
    let (brief, takes_over) = for_successor(&call, named)?;
    if let (Some(launcher), Some(checkout)) = (input.launcher, &call.place.checkout) {
        let successor =
            Successor { agent: call.caller.id, root: checkout.root.clone(), takes_over, launcher };
        call.shared.state::<Runtime>().links.expect(successor);
    }
    Ok(brief)
}

/// The brief that the caller gets on taking over a task, and the ids of the task and checkpoints that it shows.
pub fn for_successor(call: &Call, named: Named) -> Result<(Brief, Shown)> {
    resume::of_named(call, named, BUDGET)
}
