//! Choosing the task that a brief leads with, and sorting the others into running, unfinished and finished.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use baton_api::trace::{Ending, Event, Outcome};
use baton_workspace::Checkout;
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use super::tasks::{self, Task};
use super::topic::Topic;
use super::{checkpoint, marks, survey};
use crate::boundary::Gate;
use crate::conversation::{Conversation, Sources};
use crate::{Call, Result};

/// Each other worktree costs a run of git.
const WORKTREES_ASKED: usize = 3;
/// A file that was changed this long after a conversation ended holds somebody else's work.
const STILL_ITS_EDIT: SignedDuration = SignedDuration::from_hours(24);

#[derive(Default)]
pub struct Choice {
    /// What could be carried on, best first.
    pub unfinished: Vec<Task>,
    /// Whether only its age sets the first apart from the second.
    pub in_doubt: bool,
    /// Whether the first is there only to be mentioned, since the caller is in the middle of something else.
    pub is_for_others: bool,
    /// What other conversations are at work on just now.
    pub running: Vec<Task>,
    /// The latest conversation, if it left nothing to do.
    pub finished: Option<Task>,
}

pub fn choose(gate: &Gate<'_>, sources: &Sources, query: Option<&str>) -> Result<Choice> {
    let call = gate.call;
    let words = survey::words(query)?;
    let mut items = survey::readable(gate, Some(&call.place.members))?;
    items.retain(|item| item.is_open() || item.matches(gate, &words) > 0);
    let mut tasks = tasks::group(gate, sources, items)?;
    let own = take_own_if_new(call, &mut tasks);
    tasks.retain(|task| task.item.is_some() || task.has_moved_on() || is_running(call, task));
    if !words.is_empty() {
        tasks.retain(|task| matches(gate, task, &words) > 0);
    }
    tasks.sort_by_key(|task| Reverse(task.active_at()));

    let mut choice = Choice::default();
    let mut leftovers = Leftovers::new(call);
    let mut ranked = Vec::new();
    for (place, task) in tasks.into_iter().enumerate() {
        let is_own = call.caller.conversation.is_some_and(|own| task.includes(own));
        let left = leftovers.of(&task);
        if words.is_empty() && !is_own && is_running(call, &task) {
            choice.running.push(task);
        } else if is_own || !words.is_empty() || task.item.is_some() || left != Left::Nothing {
            ranked.push((rank(gate, &task, &words, is_own, left), task));
        } else if place == choice.running.len() && !is_minor(&task) {
            choice.finished = Some(task);
        }
    }
    ranked.sort_by_key(|(rank, _)| Reverse(*rank));
    choice.in_doubt = ranked.iter().next_tuple().is_some_and(|(first, second)| first.0 == second.0);
    choice.unfinished = ranked.into_iter().map(|(_, task)| task).collect();

    // After compaction, a conversation is not given the task of another that it was never shown.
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

/// Takes the caller's own conversation out of the tasks while it has nothing to be reminded of, and gives it.
fn take_own_if_new(call: &Call, tasks: &mut [Task]) -> Option<Conversation> {
    let is_new = |it: &Conversation| {
        let has_history = it.was_compacted || it.was_reopened || !it.edited(None).is_empty();
        Some(it.id) == call.caller.conversation
            && it.work.is_none()
            && !(has_history && it.trace.is_some())
    };
    tasks.iter_mut().find_map(|task| task.conversations.extract_if(.., |it| is_new(it)).next())
}

/// A call that is tied to no conversation may well come from the one of its agent that is running.
fn is_running(call: &Call, task: &Task) -> bool {
    task.conversations.iter().any(|it| {
        let may_be_own = call.caller.conversation.is_none() && it.agent == call.caller.name();
        !may_be_own && it.is_running(call.now)
    })
}

/// Whether a task should give way to any other: a program's that edited nothing, or a mere "hello?".
fn is_minor(task: &Task) -> bool {
    let is_greeting = |conversation: &Conversation| {
        conversation.steps().iter().all(|step| match &step.event {
            Event::Request { text } => Topic::says_only_hello(text),
            event => matches!(event, Event::Message { .. }),
        })
    };
    task.item.is_none() && task.conversations.iter().all(|it| it.is_minor() || is_greeting(it))
}

/// How many of `words`, which are in lower case, occur in what the caller may read of the task.
fn matches(gate: &Gate<'_>, task: &Task, words: &[String]) -> usize {
    if words.is_empty() {
        return 0;
    }
    let asked =
        task.conversations.iter().flat_map(Conversation::requests).join("\n").to_lowercase();
    let in_requests = words.iter().filter(|word| asked.contains(word.as_str())).count();
    task.item.as_ref().map_or(0, |item| item.matches(gate, words)).max(in_requests)
}

/// The greater leads. Age decides only between equals.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    matches: usize,
    is_own: bool,
    is_open: bool,
    says_something: bool,
    /// Whether it is of this branch, and of this worktree.
    nearness: (bool, bool),
}

fn rank(gate: &Gate<'_>, task: &Task, words: &[String], is_own: bool, left: Left) -> Rank {
    let checkout = gate.call.place.checkout.as_ref();
    let (branch, worktree) =
        (checkout.and_then(Checkout::branch), checkout.map(checkpoint::worktree));
    let heads = task.item.iter().flat_map(|item| &item.heads);
    let of_heads = heads.map(|head| (head.branch == branch, head.worktree == worktree));
    let of_conversation = task.latest().filter(|_| task.has_moved_on()).map(|latest| {
        let is_here = latest.is_in(gate.call);
        // Clients record the branch seldom, and uncommitted changes go along to another.
        let is_on_branch = match latest.branch() {
            Some(recorded) => {
                Some(recorded) == branch.as_deref() || is_here && left == Left::Changes
            }
            None => is_here,
        };
        (is_on_branch, is_here)
    });
    let item = task.item.as_ref();
    // The person stopped it themselves, before it had changed anything.
    let was_called_off = left == Left::LooseEnds
        && task
            .conversations
            .iter()
            .all(|it| it.ending() == Ending::Interrupted && it.edited(None).is_empty());
    Rank {
        matches: matches(gate, task, words),
        is_own,
        is_open: item.map_or(left != Left::Nothing, |item| item.is_open()),
        says_something: item.map_or(!is_minor(task) && !was_called_off, |it| {
            !it.lead().is_blank || task.has_moved_on()
        }),
        nearness: of_heads.chain(of_conversation).max().unwrap_or_default(),
    }
}

/// What a task's conversations have left behind.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Left {
    Nothing,
    /// A turn that was cut off, an open to-do or a failed check.
    LooseEnds,
    /// Edits that are still uncommitted.
    Changes,
}

/// Works out what tasks have left behind. It must be asked about the newest first.
struct Leftovers<'a> {
    call: &'a Call,
    /// Each worktree's uncommitted files that no newer task has edited. `None` where git gives no answer.
    unclaimed: HashMap<PathBuf, Option<HashSet<String>>>,
    /// For each worktree, when the newest task that edited there began.
    moved_on_at: HashMap<PathBuf, Timestamp>,
}

impl<'a> Leftovers<'a> {
    fn new(call: &'a Call) -> Self {
        Self { call, unclaimed: HashMap::new(), moved_on_at: HashMap::new() }
    }

    fn of(&mut self, task: &Task) -> Left {
        let Some(latest) = task.latest() else { return Left::Nothing };
        let is_passed_by = self.moved_on_at.get(&latest.root) > Some(&latest.active_at());
        let mut has_changes = false;
        for conversation in &task.conversations {
            let mut edited = conversation.edited(task.checkpointed_at);
            if task.checkpointed_at.is_none() {
                edited.extend(conversation.changed.iter().cloned());
            }
            if let Some(began_at) = conversation.began_at().filter(|_| !edited.is_empty()) {
                self.moved_on_at.entry(conversation.root.clone()).or_insert(began_at);
                has_changes |= self.claim(conversation, &edited).unwrap_or(!is_passed_by);
            }
        }
        let last_check = task.later_steps().filter_map(|step| match step.event {
            Event::Check { outcome, .. } => Some(outcome),
            _ => None,
        });
        let has_loose_ends = latest.ending() != Ending::Finished
            || !latest.todos().is_empty()
            || last_check.last() == Some(Outcome::Failed);
        match (has_changes, has_loose_ends && !is_passed_by) {
            (true, _) => Left::Changes,
            (false, true) => Left::LooseEnds,
            (false, false) => Left::Nothing,
        }
    }

    /// Whether any of `edited` still holds the conversation's uncommitted work, if that can be told.
    fn claim(&mut self, conversation: &Conversation, edited: &[String]) -> Option<bool> {
        let checkout = conversation.checkout(self.call);
        let may_ask = self.unclaimed.len() < WORKTREES_ASKED || conversation.is_in(self.call);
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
        let grace =
            if ended_with_commit == Some(true) { SignedDuration::ZERO } else { STILL_ITS_EDIT };
        let until = (conversation.active_at() + grace).into();
        let is_its_own = |path: &&String| checkout.modified_at(path).is_none_or(|at| at <= until);
        Some(edited.iter().filter(is_its_own).filter(|path| unclaimed.remove(*path)).count() > 0)
    }
}
