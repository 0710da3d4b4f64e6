//! Groups a project's open work items and its conversations into tasks. A task is something that an
//! agent could continue, whether or not it has a checkpoint.

use std::collections::HashMap;

use baton_api::boundary::Permission;
use baton_api::trace::{Ending, Event, Step};
use jiff::{SignedDuration, Timestamp};

use super::topic::Topic;
use crate::kernel::agent::ConversationId;
use crate::kernel::boundary::Gate;
use crate::kernel::boundary::WorkId;
use crate::kernel::ids::TypedId;
use crate::kernel::{Call, Result, agent, sql, workspace};
use crate::subjects::conversation::{self, Conversation, Sources};
use crate::subjects::work::marks;
use crate::subjects::work::survey::{self, Item};

/// A checkpoint written up to this long after a conversation's last recorded step may still be that
/// conversation's, because a session file does not always record the final tool call.
pub const AFTER_LAST_RECORD: SignedDuration = SignedDuration::from_mins(1);

/// Either a work item with the conversations that worked on it, or related conversations that have
/// no open work item.
#[derive(Debug, Clone, Default)]
pub struct Task {
    pub item: Option<Item>,
    /// Sorted by last activity, oldest first.
    pub conversations: Vec<Conversation>,
    /// The time of the last checkpoint. Steps before this time are assumed to be covered by it.
    pub checkpointed_at: Option<Timestamp>,
}

impl Task {
    pub fn of_item(item: Item) -> Self {
        let checkpointed_at = item.heads.iter().map(|head| sql::time(head.unix_ms)).max();
        Self { item: Some(item), conversations: Vec::new(), checkpointed_at }
    }

    /// A task made of one conversation. If the conversation belongs to finished or archived work,
    /// only its steps after that work's last checkpoint count.
    pub fn of_conversation(gate: &Gate<'_>, conversation: Conversation) -> Result<Self> {
        let item = conversation.work.map_or(Ok(None), |work| survey::item(gate.db, work))?;
        let checkpointed_at = item.map(Self::of_item).and_then(|task| task.checkpointed_at);
        Ok(Self { item: None, conversations: vec![conversation], checkpointed_at })
    }

    /// The id of the task's work item or, if it has none, of its latest conversation.
    pub fn id(&self) -> WorkId {
        self.work().or(self.latest().map(|latest| latest.id.as_work())).unwrap_or_default()
    }

    pub fn work(&self) -> Option<WorkId> {
        self.item.as_ref().map(|item| item.lead().ownership.work)
    }

    pub fn includes(&self, id: WorkId) -> bool {
        self.work() == Some(id) || self.conversations.iter().any(|it| it.id.as_work() == id)
    }

    pub fn latest(&self) -> Option<&Conversation> {
        self.conversations.last()
    }

    pub fn active_at(&self) -> Timestamp {
        self.latest().map(Conversation::active_at).max(self.checkpointed_at).unwrap_or_default()
    }

    /// A request from the person that describes the task, from the latest conversation that has a specific one.
    pub fn title(&self) -> Option<&str> {
        let titles = || self.conversations.iter().rev().filter_map(Conversation::title);
        titles().find(|title| !Topic::of([*title]).is_empty()).or_else(|| titles().next())
    }

    /// The steps of the task's conversations that came after its last checkpoint.
    pub fn later_steps(&self) -> impl Iterator<Item = &Step> {
        self.conversations.iter().flat_map(|it| it.steps_after(self.checkpointed_at))
    }

    /// Whether the person asked for, or an agent did, anything after the last checkpoint. An agent's
    /// messages alone do not count.
    pub fn has_later_activity(&self) -> bool {
        self.later_steps().any(|step| !matches!(step.event, Event::Message { .. }))
    }

    pub fn topic(&self, gate: &Gate<'_>) -> Topic {
        let heads = self.item.iter().flat_map(|item| &item.heads);
        let asked = self.conversations.iter().filter_map(Conversation::title);
        Topic::of(heads.flat_map(|head| head.searchable(gate)).chain(asked))
    }
}

/// Groups the work `items` and the project's conversations that the caller may read into tasks, in
/// no particular order.
pub fn group(gate: &Gate<'_>, sources: &Sources, items: Vec<Item>) -> Result<Vec<Task>> {
    let call = gate.call;
    let mut conversations = conversation::in_project(gate.db, call, sources)?;
    if let Some(own) = call.caller.conversation
        && conversations.iter().all(|conversation| conversation.id != own)
    {
        conversations.extend(conversation::load(gate.db, sources, own)?);
    }
    conversations.retain(|conversation| is_readable(gate, conversation));
    // Sort by start time, but put a conversation after the one that it took over from, even if it
    // started earlier because the brief was pasted into an old chat.
    let beginnings: HashMap<_, _> =
        conversations.iter().map(|it| (it.id.as_work(), it.began_at())).collect();
    conversations.sort_by_cached_key(|it| {
        let handed = it.handed().and_then(|id| *beginnings.get(&id)?);
        (it.began_at().max(handed), handed > it.began_at())
    });

    let mut tasks: Vec<Task> = items.into_iter().map(Task::of_item).collect();
    // Place the conversations that are already linked to a work item first, so that guesses about
    // the other conversations can take them into account.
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

/// The task that contains the work item or conversation with this id, however old. For a work item,
/// this does not check that the caller may read it.
pub fn named(gate: &Gate<'_>, sources: &Sources, id: Named) -> Result<Task> {
    let mut items = survey::readable(gate, Some(&gate.call.place.members))?;
    items.retain(|item| item.is_open() || Named::Work(item.lead().ownership.work) == id);
    let wanted = id.as_work();
    let mut task = match group(gate, sources, items)?.into_iter().find(|it| it.includes(wanted)) {
        Some(task) => task,
        None => match id {
            Named::Work(work) => Task::of_item(survey::require(gate.db, work)?),
            Named::Conversation(wanted) => {
                let conversation = conversation::require(gate.db, sources, wanted)?;
                if !is_readable(gate, &conversation) {
                    return Err(unreadable(gate, &conversation).into());
                }
                Task::of_conversation(gate, conversation)?
            }
        },
    };
    if let Some(work) = task.work() {
        let mut older = conversation::of_work(gate.db, sources, work)?;
        older.retain(|it| !task.includes(it.id.as_work()) && is_readable(gate, it));
        task.conversations.extend(older);
        task.conversations.sort_by_key(Conversation::active_at);
    }
    Ok(task)
}

/// A parsed `work_id` argument. For a task that has no checkpoint yet, agents pass the id of a
/// conversation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Named {
    Work(WorkId),
    Conversation(ConversationId),
}

impl Named {
    pub fn parse(text: &str) -> Result<Self> {
        match text.trim().to_ascii_lowercase().starts_with(ConversationId::PREFIX) {
            true => ConversationId::parse(text).map(Self::Conversation),
            false => WorkId::parse(text).map(Self::Work),
        }
    }

    fn as_work(self) -> WorkId {
        match self {
            Self::Work(work) => work,
            Self::Conversation(conversation) => conversation.as_work(),
        }
    }
}

/// Whether the caller may read a conversation: it must be in the caller's project, and the default
/// policy for sharing between agents must allow it.
pub fn is_readable(gate: &Gate<'_>, conversation: &Conversation) -> bool {
    let ownership = conversation.ownership(gate.call.place.id);
    conversation::is_here(gate.db, gate.call, conversation).unwrap_or(false)
        && gate.allows(ownership, ownership.owner, Permission::Read)
}

fn unreadable(gate: &Gate<'_>, conversation: &Conversation) -> baton_api::Error {
    let (caller, id) = (gate.call.caller.name(), conversation.id.show());
    baton_api::Error::denied(
        format!("{id} is of another project, or the sharing policy keeps it from {caller}."),
        "Ask in its own project. `baton sharing` shows where sharing is off.",
    )
}

/// Registers any agent or workspace that is known only from session files, and returns the call with that workspace
/// set. Showing one agent's work to another is logged, and that log needs both ids.
pub fn register_for_sharing(call: &Call) -> Result<Call> {
    if call.caller.is_person() || call.caller.is_preview {
        return Ok(call.clone());
    }
    let mut agents = call.read(|db| conversation::agents(db, call))?;
    agents.retain(|name| name != call.caller.name());
    if agents.is_empty() {
        return Ok(call.clone());
    }
    agents.into_iter().try_for_each(|name| agent::register_named(call, name))?;
    Ok(call.clone().at(workspace::registered_for_write(call)?))
}

/// Checks that the caller may read a conversation, and records the access in the sharing audit log.
pub fn record_access(gate: &Gate<'_>, conversation: &Conversation) -> Result<()> {
    let ownership = conversation.ownership(gate.call.place.id);
    let what = conversation.id.show();
    gate.pass(ownership, ownership.owner, Permission::Read, what).map(drop)
}

/// Guesses which task a conversation belongs to when no checkpoint links it to a work item. Returns
/// an index into `tasks`.
fn likely_task(
    gate: &Gate<'_>,
    tasks: &[Task],
    conversation: &Conversation,
) -> Result<Option<usize>> {
    let latest_where = |fits: &dyn Fn(&Task) -> bool| {
        let fitting = tasks.iter().enumerate().filter(|(_, task)| fits(task));
        fitting.max_by_key(|(_, task)| task.active_at()).map(|(place, _)| place)
    };
    if let Some(chosen) =
        conversation.handed().or(conversation.forked_from().map(ConversationId::as_work))
    {
        return Ok(latest_where(&|task| task.includes(chosen)));
    }
    let Some(began_at) = conversation.steps().first().map(|step| step.at) else { return Ok(None) };
    let ended_at = conversation.active_at();

    // The conversation's agent wrote the task's checkpoint while the conversation was active, in a
    // call whose conversation Baton could not identify.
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
        // Shared words alone are not enough, since parallel chats in one project share many. The
        // conversation must also have been shown the task, or have been active after its
        // checkpoint.
        (_, false) => {
            (was_shown(task) || task.checkpointed_at.is_some_and(|at| at < ended_at))
                && asked.overlaps(&task.topic(gate))
        }
    };
    // Two signs of a retry that work in any language: the person repeated an earlier request exactly,
    // or gave a short reply after which the agent edited the same files.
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
