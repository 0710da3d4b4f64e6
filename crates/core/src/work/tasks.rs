//! Grouping a project's open work items and its conversations into tasks: the things that an agent could carry on.

use std::collections::HashMap;

use baton_api::boundary::Permission;
use baton_api::trace::{Ending, Event, Step};
use baton_log::Id;
use jiff::{SignedDuration, Timestamp};

use super::marks;
use super::survey::{self, Item};
use super::topic::Topic;
use crate::boundary::Gate;
use crate::conversation::{self, Conversation, Sources};
use crate::{Result, agent, sql};

/// A checkpoint may be a conversation's last act, and its session file need not show that.
const AFTER_LAST_RECORD: SignedDuration = SignedDuration::from_mins(1);

/// A work item with the conversations that worked on it, or conversations that left no open work item.
#[derive(Debug, Clone, Default)]
pub struct Task {
    pub item: Option<Item>,
    /// In the order of their last activity.
    pub conversations: Vec<Conversation>,
    /// The time of the last checkpoint, which accounts for all that came before it.
    pub checkpointed_at: Option<Timestamp>,
}

impl Task {
    pub fn of_item(item: Item) -> Self {
        let checkpointed_at = item.heads.iter().map(|head| sql::time(head.unix_ms)).max();
        Self { item: Some(item), conversations: Vec::new(), checkpointed_at }
    }

    /// A conversation by itself, less what a checkpoint of finished or archived work has accounted for.
    fn of_conversation(gate: &Gate<'_>, conversation: Conversation) -> Result<Self> {
        let item = conversation.work.map_or(Ok(None), |work| survey::item(gate.db, work))?;
        let checkpointed_at = item.map(Self::of_item).and_then(|task| task.checkpointed_at);
        Ok(Self { item: None, conversations: vec![conversation], checkpointed_at })
    }

    /// The work item's id, else that of the latest conversation.
    pub fn id(&self) -> Id {
        self.work().or(self.latest().map(|latest| latest.id)).unwrap_or_default()
    }

    pub fn work(&self) -> Option<Id> {
        self.item.as_ref().map(|item| item.lead().holding.work)
    }

    pub fn includes(&self, id: Id) -> bool {
        self.work() == Some(id) || self.conversations.iter().any(|it| it.id == id)
    }

    pub fn latest(&self) -> Option<&Conversation> {
        self.conversations.last()
    }

    pub fn active_at(&self) -> Timestamp {
        self.latest().map(Conversation::active_at).max(self.checkpointed_at).unwrap_or_default()
    }

    /// What the person asked, in the latest conversation that says.
    pub fn title(&self) -> Option<&str> {
        let titles = || self.conversations.iter().rev().filter_map(Conversation::title);
        titles().find(|title| !Topic::of([*title]).is_empty()).or_else(|| titles().next())
    }

    /// The steps that no checkpoint accounts for.
    pub fn later_steps(&self) -> impl Iterator<Item = &Step> {
        self.conversations.iter().flat_map(|it| it.steps_after(self.checkpointed_at))
    }

    /// Whether anything was asked or done after the last checkpoint.
    pub fn has_moved_on(&self) -> bool {
        self.later_steps().any(|step| !matches!(step.event, Event::Message { .. }))
    }

    pub fn topic(&self, gate: &Gate<'_>) -> Topic {
        let heads = self.item.iter().flat_map(|item| &item.heads);
        let asked = self.conversations.iter().filter_map(Conversation::title);
        Topic::of(heads.flat_map(|head| head.searchable(gate)).chain(asked))
    }
}

/// The tasks among `items` and the conversations that the caller may read, in no order.
pub fn group(gate: &Gate<'_>, sources: &Sources, items: Vec<Item>) -> Result<Vec<Task>> {
    let call = gate.call;
    let mut conversations = conversation::in_project(gate.db, call, sources)?;
    if let Some(own) = call.caller.conversation
        && conversations.iter().all(|conversation| conversation.id != own)
    {
        conversations.extend(conversation::load(gate.db, sources, own)?);
    }
    conversations.retain(|conversation| is_readable(gate, conversation));
    // Each goes after the one that it took over, even if the brief was pasted into an older chat.
    let beginnings: HashMap<_, _> = conversations.iter().map(|it| (it.id, it.began_at())).collect();
    conversations.sort_by_cached_key(|it| {
        let handed = it.handed().and_then(|id| *beginnings.get(&id)?);
        (it.began_at().max(handed), handed > it.began_at())
    });

    let mut tasks: Vec<Task> = items.into_iter().map(Task::of_item).collect();
    // Those that are known to belong go first, so that no guess is made about their work.
    let (known, unknown): (Vec<_>, Vec<_>) =
        conversations.into_iter().partition(|it| it.work.is_some());
    for conversation in known.into_iter().chain(unknown) {
        let place = match conversation.work {
            Some(work) => tasks.iter().position(|task| task.work() == Some(work)),
            None => likely_task(gate, &tasks, &conversation)?,
        };
        match place {
            Some(place) => tasks[place].conversations.push(conversation),
            None => tasks.push(Task::of_conversation(gate, conversation)?),
        }
    }
    for task in &mut tasks {
        task.conversations.sort_by_key(Conversation::active_at);
    }
    Ok(tasks)
}

/// The task that holds the work item or conversation with this id, however old. The caller may not be able to read it.
pub fn named(gate: &Gate<'_>, sources: &Sources, id: Named) -> Result<Task> {
    let mut items = survey::readable(gate, Some(&gate.call.place.members))?;
    items.retain(|item| item.is_open() || Named::Work(item.lead().holding.work) == id);
    let (Named::Work(wanted) | Named::Conversation(wanted)) = id;
    let mut task = match group(gate, sources, items)?.into_iter().find(|it| it.includes(wanted)) {
        Some(task) => task,
        None if id == Named::Work(wanted) => Task::of_item(survey::require(gate.db, wanted)?),
        None => {
            let conversation = conversation::require(gate.db, sources, wanted)?;
            if !is_readable(gate, &conversation) {
                return Err(unreadable(gate, &conversation).into());
            }
            Task::of_conversation(gate, conversation)?
        }
    };
    if let Some(work) = task.work() {
        let mut older = conversation::of_work(gate.db, sources, work)?;
        older.retain(|it| !task.includes(it.id) && is_readable(gate, it));
        task.conversations.extend(older);
        task.conversations.sort_by_key(Conversation::active_at);
    }
    Ok(task)
}

/// What a `work_id` names. A conversation's id stands for work that has no checkpoint yet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Named {
    Work(Id),
    Conversation(Id),
}

impl Named {
    pub fn parse(text: &str) -> Result<Self> {
        use crate::ids::{CONVERSATION, WORK};
        match CONVERSATION.starts(&text.trim().to_ascii_lowercase()) {
            true => CONVERSATION.parse(text).map(Self::Conversation),
            false => WORK.parse(text).map(Self::Work),
        }
    }
}

/// A conversation crosses under the default sharing policy, and only within its own project.
fn is_readable(gate: &Gate<'_>, conversation: &Conversation) -> bool {
    let holding = conversation.holding(gate.call.place.id);
    conversation::is_here(gate.db, gate.call, conversation).unwrap_or(false)
        && gate.allows(holding, holding.owner, Permission::Read)
}

fn unreadable(gate: &Gate<'_>, conversation: &Conversation) -> baton_api::Error {
    let (caller, id) = (gate.call.caller.name(), crate::ids::CONVERSATION.show(conversation.id));
    baton_api::Error::denied(
        format!("{id} is of another project, or the sharing policy keeps it from {caller}."),
        "Ask in its own project. `baton sharing` shows where sharing is off.",
    )
}

/// Logs that a conversation is being shown to the caller.
pub fn cross(gate: &Gate<'_>, conversation: &Conversation) -> Result<()> {
    let holding = conversation.holding(gate.call.place.id);
    let what = crate::ids::CONVERSATION.show(conversation.id);
    gate.pass(holding, holding.owner, Permission::Read, what).map(drop)
}

/// The task that a conversation which has written no checkpoint of its own seems to be part of.
fn likely_task(
    gate: &Gate<'_>,
    tasks: &[Task],
    conversation: &Conversation,
) -> Result<Option<usize>> {
    let latest_where = |fits: &dyn Fn(&Task) -> bool| {
        let fitting = tasks.iter().enumerate().filter(|(_, task)| fits(task));
        fitting.max_by_key(|(_, task)| task.active_at()).map(|(place, _)| place)
    };
    if let Some(chosen) = conversation.handed().or(conversation.forked_from()) {
        return Ok(latest_where(&|task| task.includes(chosen)));
    }
    let Some(began_at) = conversation.steps().first().map(|step| step.at) else { return Ok(None) };
    let ended_at = conversation.active_at();

    // Its agent wrote a checkpoint meanwhile, in a call that could not be tied to a conversation.
    let wrote = |task: &Task| {
        let lead = task.item.as_ref().map(Item::lead);
        lead.is_some_and(|lead| {
            lead.author == agent::id(&conversation.agent)
                && (began_at..=ended_at + AFTER_LAST_RECORD).contains(&sql::time(lead.unix_ms))
        }) && task.conversations.iter().all(|other| other.agent != conversation.agent)
    };
    let shown = marks::all_shown(gate.db, conversation.id)?;
    let was_shown = |task: &Task| shown.iter().any(|id| task.includes(*id));
    let came_before = |task: &Task| task.active_at() <= began_at;
    let (opening, asked) = (conversation.requests().next(), Topic::of(conversation.requests()));
    let says_continue = opening.is_none_or(Topic::says_only_continue);
    let is_continued = |task: &Task| match (shown.is_empty(), says_continue) {
        (false, true) => was_shown(task),
        (true, true) => came_before(task),
        // Two chats side by side share many words, so between them that is no sign.
        (_, false) => {
            (was_shown(task) || task.checkpointed_at.is_some_and(|at| at < ended_at))
                && asked.overlaps(&task.topic(gate))
        }
    };
    // Whatever the language: the person asked the same again, or said little and the agent took up the same files.
    let edited = conversation.edited(None);
    let is_retried = |task: &Task| {
        let is_cut_off = task.latest().is_some_and(|it| it.ending() != Ending::Finished);
        let mut asked_before = task.conversations.iter().flat_map(Conversation::requests);
        let mut edited_before = task.conversations.iter().flat_map(|it| it.edited(None));
        is_cut_off
            && came_before(task)
            && (asked_before.any(|request| Some(request) == opening)
                || was_shown(task)
                    && opening.is_some_and(Conversation::is_reply)
                    && edited_before.any(|file| edited.contains(&file)))
    };
    Ok(latest_where(&|task| wrote(task) && asked.overlaps(&task.topic(gate)))
        .or_else(|| latest_where(&wrote))
        .or_else(|| latest_where(&is_continued))
        .or_else(|| latest_where(&is_retried)))
}
