//! Chooses the task that a brief is about, and sorts the project's other tasks into running,
//! unfinished and finished.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use baton_api::trace::{Ending, Event, Outcome};
use baton_workspace::Checkout;
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use super::nearness::{Nearness, Surroundings};
use super::other_tasks::IDLE;
use crate::flows::checkpoints::tasks::{self, Task};
use crate::flows::checkpoints::topic::Topic;
use crate::flows::search::{Score, TaskQuery};
use crate::kernel::boundary::{Gate, WorkId};
use crate::kernel::{Call, Result};
use crate::subjects::conversation::{Conversation, Sources};
use crate::subjects::handoff::arrivals;
use crate::subjects::handoff::ledger::{self, Handed};
use crate::subjects::work::{checkpoint, marks, survey};

/// The most worktrees that are checked for uncommitted files, since each check runs git. The
/// caller's own worktree is always checked.
const MAX_WORKTREES_CHECKED: usize = 3;
/// If a file was modified more than this long after a conversation ended, its uncommitted changes
/// are attributed to somebody else.
const EDIT_ATTRIBUTION_WINDOW: SignedDuration = SignedDuration::from_hours(24);

#[derive(Default)]
pub struct Choice {
    /// The tasks that an agent could continue, best candidate first.
    pub unfinished: Vec<Task>,
    /// Whether the top two unfinished tasks rank equally, so that only recency decided their order.
    pub is_tie: bool,
    /// Whether the top task should only be mentioned, and not briefed in full, because the caller
    /// is in the middle of a different task.
    pub is_for_others: bool,
    /// The tasks that other conversations are working on right now.
    pub running: Vec<Task>,
    /// The most recent task that is not running, if it left nothing to do.
    pub finished: Option<Task>,
    /// Recently finished work items that still have an earlier, unfinished objective.
    pub left_open: Vec<Task>,
    /// How many unfinished tasks [`Choice::drop_idle`] has removed.
    pub idle: usize,
}

impl Choice {
    /// Removes the unfinished tasks that nobody has touched for a long time.
    pub fn drop_idle(&mut self, now: Timestamp) {
        let is_idle = |task: &Task| now.duration_since(task.active_at()) >= IDLE;
        self.is_tie &= !self.unfinished.first().is_some_and(is_idle);
        self.idle = self.unfinished.extract_if(.., |task| is_idle(task)).count();
        self.left_open.retain(|task| !is_idle(task));
    }
}

pub fn choose(gate: &Gate<'_>, sources: &Sources, query: Option<&str>) -> Result<Choice> {
    let call = gate.call;
    let words = TaskQuery::run(gate, sources, query, &call.place.members)?;
    let mut items = match words.is_empty() {
        true => survey::unfinished(gate, &call.place.members)?,
        false => survey::readable(gate, Some(&call.place.members))?,
    };
    let closed =
        items.extract_if(.., |item| !item.is_open() && !words.score_item(gate, item).is_match());
    let left_open = closed.filter(|item| words.is_empty() && item.has_set_aside());
    let left_open = left_open.map(Task::of_item).collect();
    let mut tasks = tasks::group(gate, sources, items)?;
    words.add_older(gate, sources, &mut tasks)?;
    let own = take_own_if_new(call, &mut tasks);
    tasks.retain(|task| task.item.is_some() || task.has_later_activity() || is_running(call, task));
    if !words.is_empty() {
        tasks.retain(|task| words.score_task(gate, task).is_match());
    }
    tasks.sort_by_key(|task| Reverse(task.active_at()));

    let just_arrived = just_arrived(gate, &tasks)?;

    let mut choice = Choice { left_open, ..Choice::default() };
    let handoffs = ledger::handed_work(gate.db, call)?;
    let surroundings = Surroundings::of(call, own.as_ref(), &tasks);
    let mut leftovers = Leftovers::new(call);
    let mut ranked = Vec::new();
    for (place, task) in tasks.into_iter().enumerate() {
        let is_own = call.caller.conversation.is_some_and(|own| task.includes(own.as_work()));
        let leftover = leftovers.of(&task);
        let handed = handoffs.iter().filter(|(work, _)| task.includes(*work));
        let handed = handed.map(|(_, how)| *how).max();
        if words.is_empty() && !is_own && handed.is_none() && is_running(call, &task) {
            choice.running.push(task);
        } else if is_own
            || !words.is_empty()
            || task.item.is_some()
            || leftover != Leftover::Nothing
        {
            let rank = Rank {
                is_own,
                is_handed_to_caller: handed == Some(Handed::ToCaller),
                has_just_arrived: just_arrived.is_some_and(|id| task.includes(id)),
                is_handed: handed.is_some(),
                nearness: surroundings.nearness(&task),
                ..rank(gate, &task, &words, leftover)
            };
            ranked.push((rank, task));
        } else if place == choice.running.len() && !is_trivial(&task) {
            choice.finished = Some(task);
        }
    }
    ranked.sort_by_key(|(rank, _)| Reverse(*rank));
    choice.is_tie = ranked.iter().next_tuple().is_some_and(|(first, second)| first.0 == second.0);
    choice.unfinished = ranked.into_iter().map(|(_, task)| task).collect();

    // A conversation that asks for a brief after its context was compacted is already busy. Do not
    // give it another conversation's task, unless it was shown that task before.
    if let (Some(own), Some(lead)) =
        (own.filter(|own| own.was_compacted), choice.unfinished.first())
    {
        let shown = marks::all_shown(gate.db, own.id)?;
        choice.is_for_others = words.is_empty()
            && !lead.conversations.is_empty()
            && !shown.iter().any(|id| lead.includes(*id));
    }
    Ok(choice)
}

/// The task that last came in a handoff, unless another task has been worked on since.
fn just_arrived(gate: &Gate<'_>, tasks: &[Task]) -> Result<Option<WorkId>> {
    let mut arrived = arrivals::all(gate.db)?.into_iter();
    let latest = arrived.find(|(id, _)| tasks.iter().any(|task| task.includes(*id)));
    let is_latest = |(id, at): &(WorkId, Timestamp)| {
        tasks.iter().all(|task| task.includes(*id) || task.active_at() <= *at)
    };
    Ok(latest.filter(is_latest).map(|(id, _)| id))
}

/// Removes the caller's own conversation from `tasks` and returns it, if it has no earlier work to
/// be reminded of. A conversation that has just started should not be briefed about itself.
fn take_own_if_new(call: &Call, tasks: &mut [Task]) -> Option<Conversation> {
    let is_new = |it: &Conversation| {
        let has_history = it.was_compacted || it.was_reopened || !it.edited(None).is_empty();
        Some(it.id) == call.caller.conversation
            && it.work.is_none()
            && !(has_history && it.trace.is_some())
    };
    tasks.iter_mut().find_map(|task| task.conversations.extract_if(.., |it| is_new(it)).next())
}

/// Whether another conversation is working on the task right now. If the caller's conversation is
/// unknown, running conversations of the same agent are ignored, since one may be the caller.
fn is_running(call: &Call, task: &Task) -> bool {
    task.conversations.iter().any(|it| {
        let may_be_own = call.caller.conversation.is_none() && it.agent == call.caller.name();
        !may_be_own && it.is_running(call.now)
    })
}

/// Whether a task is too trivial to be preferred to any other: a script started it and it edited
/// nothing, or the person only said "hello?".
fn is_trivial(task: &Task) -> bool {
    let is_greeting = |conversation: &Conversation| {
        conversation.steps().iter().all(|step| match &step.event {
            Event::Request { text } => Topic::says_only_hello(text),
            event => matches!(event, Event::Message { .. }),
        })
    };
    task.item.is_none() && task.conversations.iter().all(|it| it.is_trivial() || is_greeting(it))
}

/// The sort key for choosing a task. Fields are compared in order, and the greatest rank wins;
/// recency only breaks ties.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    matches: Score,
    is_own: bool,
    is_open: bool,
    is_handed_to_caller: bool,
    has_just_arrived: bool,
    says_something: bool,
    /// Whether the task is on the caller's branch, and whether it is in the caller's worktree.
    is_here: (bool, bool),
    /// Whether the task was handed over at all, even if to no agent in particular.
    is_handed: bool,
    nearness: Nearness,
}

/// The parts of a task's rank that follow from the task alone.
fn rank(gate: &Gate<'_>, task: &Task, words: &TaskQuery, leftover: Leftover) -> Rank {
    let checkout = gate.call.place.checkout.as_ref();
    let (branch, worktree) =
        (checkout.and_then(Checkout::branch), checkout.map(checkpoint::worktree));
    let heads = task.item.iter().flat_map(|item| &item.heads);
    let of_heads = heads.map(|head| (head.branch == branch, head.worktree == worktree));
    let of_conversation = task.latest().filter(|_| task.has_later_activity()).map(|latest| {
        let is_here = latest.is_in(gate.call);
        // Clients record the branch only occasionally, and uncommitted changes survive a switch of
        // branch. So a task with uncommitted changes in this worktree counts as on this branch.
        let is_on_branch = match latest.branch() {
            Some(recorded) => {
                Some(recorded) == branch.as_deref() || is_here && leftover == Leftover::Changes
            }
            None => is_here,
        };
        (is_on_branch, is_here)
    });
    let item = task.item.as_ref();
    // The person interrupted the task before it had edited anything, so probably no longer wants it.
    let was_cancelled = leftover == Leftover::LooseEnds
        && task
            .conversations
            .iter()
            .all(|it| it.ending() == Ending::Interrupted && it.edited(None).is_empty());
    Rank {
        matches: words.score_task(gate, task),
        is_open: item.map_or(leftover != Leftover::Nothing, |item| item.is_open()),
        says_something: item.map_or(!is_trivial(task) && !was_cancelled, |it| {
            !it.lead().is_blank || task.has_later_activity()
        }),
        is_here: of_heads.chain(of_conversation).max().unwrap_or_default(),
        ..Rank::default()
    }
}

/// The kind of unfinished work that a task's conversations have left behind.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Leftover {
    Nothing,
    /// The agent was cut off in mid-turn, a to-do is still open, or the last test or build failed.
    LooseEnds,
    /// Edits that are still uncommitted.
    Changes,
}

/// Works out what unfinished work each task has left. Call `of` with the newest task first, because
/// an uncommitted file is attributed to the newest task that edited it.
struct Leftovers<'a> {
    call: &'a Call,
    /// For each worktree, the uncommitted files not yet attributed to a task. `None` if git failed
    /// or was not run.
    unclaimed: HashMap<PathBuf, Option<HashSet<String>>>,
    /// For each worktree, the start time of the newest task that edited files there. Unfinished
    /// to-dos and failed tests from before that time count as abandoned.
    moved_on_at: HashMap<PathBuf, Timestamp>,
}

impl<'a> Leftovers<'a> {
    fn new(call: &'a Call) -> Self {
        Self { call, unclaimed: HashMap::new(), moved_on_at: HashMap::new() }
    }

    fn of(&mut self, task: &Task) -> Leftover {
        let Some(latest) = task.latest() else { return Leftover::Nothing };
        let is_abandoned = self.moved_on_at.get(&latest.root) > Some(&latest.active_at());
        let mut has_changes = false;
        for conversation in &task.conversations {
            let mut edited = conversation.edited(task.checkpointed_at);
            if task.checkpointed_at.is_none() {
                edited.extend(conversation.changed.iter().cloned());
            }
            if let Some(began_at) = conversation.began_at().filter(|_| !edited.is_empty()) {
                self.moved_on_at.entry(conversation.root.clone()).or_insert(began_at);
                has_changes |= self.claim(conversation, &edited).unwrap_or(!is_abandoned);
            }
        }
        let last_check = task.later_steps().filter_map(|step| match step.event {
            Event::Check { outcome, .. } => Some(outcome),
            _ => None,
        });
        let has_loose_ends = latest.ending() != Ending::Finished
            || !latest.todos().is_empty()
            || last_check.last() == Some(Outcome::Failed);
        match (has_changes, has_loose_ends && !is_abandoned) {
            (true, _) => Leftover::Changes,
            (false, true) => Leftover::LooseEnds,
            (false, false) => Leftover::Nothing,
        }
    }

    /// Attributes to the conversation those `edited` files that still hold its uncommitted changes,
    /// and returns whether there were any. `None` if the uncommitted files are unknown.
    fn claim(&mut self, conversation: &Conversation, edited: &[String]) -> Option<bool> {
        let checkout = conversation.checkout(self.call);
        let may_ask = self.unclaimed.len() < MAX_WORKTREES_CHECKED || conversation.is_in(self.call);
        let Some(checkout) = checkout else { return Some(false) };
        let ask = || checkout.uncommitted().map(HashSet::from_iter);
        let unclaimed = self.unclaimed.entry(checkout.root.clone());
        let unclaimed = unclaimed.or_insert_with(|| may_ask.then(ask).flatten()).as_mut()?;

        let ended_with_commit =
            conversation.steps().iter().rev().find_map(|step| match step.event {
                Event::Commit { .. } => Some(true),
                Event::Edit { .. } => Some(false),
                _ => None,
            });
        let grace = if ended_with_commit == Some(true) {
            SignedDuration::ZERO
        } else {
            EDIT_ATTRIBUTION_WINDOW
        };
        let until = (conversation.active_at() + grace).into();
        let is_its_own = |path: &&String| checkout.modified_at(path).is_none_or(|at| at <= until);
        Some(edited.iter().filter(is_its_own).filter(|path| unclaimed.remove(*path)).count() > 0)
    }
}
