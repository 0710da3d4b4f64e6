//! Links conversations to a work item when a checkpoint is saved: the writer's own conversation,
//! and the earlier conversations whose task the writer is continuing.

use baton_api::work::Notes;

use super::tasks::{self, Named, Task};
use super::topic::Topic;
use crate::kernel::agent::ConversationId;
use crate::kernel::boundary::Gate;
use crate::kernel::boundary::WorkId;
use crate::kernel::ids::TypedId;
use crate::kernel::{Call, Result, Tx, workspace};
use crate::subjects::conversation::{self, Sources};
use crate::subjects::work::marks;
use crate::subjects::work::survey::{self, Item};

/// The open work item that a conversation already belongs to, if any. Fails if the caller may not
/// read the conversation.
pub fn work_of(call: &Call, conversation: ConversationId) -> Result<Option<WorkId>> {
    let sources = Sources::current(call);
    call.read_across(|gate| {
        Ok(tasks::named(gate, &sources, Named::Conversation(conversation))?.work())
    })
}

/// The conversations that this work item's brief would cover, including those that no checkpoint
/// has linked to the work item yet.
pub fn conversations_of(call: &Call, work: WorkId) -> Result<Vec<ConversationId>> {
    let Some(item) = call.read(|db| survey::item(db, work))? else { return Ok(Vec::new()) };
    let call = call.clone().at(workspace::place_of(call, item.lead().ownership.workspace)?);
    let sources = Sources::current(&call);
    conversation::read_project(&call, &sources)?;
    let task = call.read_across(|gate| tasks::named(gate, &sources, Named::Work(work)))?;
    Ok(task.conversations.iter().map(|conversation| conversation.id).collect())
}

/// Links the caller's conversation, and the conversations that it continues, to `work`. Call this
/// just before appending the checkpoint. `named` is the conversation id given as `work_id`, if any.
///
/// Returns a notice if the caller's brief showed a conversation that the checkpoint does not seem
/// to continue.
pub fn link(
    tx: &Tx<'_>,
    gate: &Gate<'_>,
    work: WorkId,
    named: Option<ConversationId>,
    notes: &Notes,
) -> Result<Option<String>> {
    let Some(checkout) = &tx.place.checkout else { return Ok(None) };
    let (sources, own) = (Sources::current(tx), tx.caller.conversation);
    let (carried_on, notice) = match named.is_none() && !conversation::has_recent(tx.db, tx)? {
        true => (None, None),
        false => carried_on(gate, &sources, work, named, notes)?,
    };
    for other in carried_on.iter().flat_map(|task| &task.conversations) {
        if other.work != Some(work) && Some(other.id) != own {
            conversation::update(tx, &sources, (&other.agent, other.id), |it| {
                it.work = Some(work)
            })?;
        }
    }
    if let Some(own) = own {
        conversation::update(tx, &sources, (tx.caller.name(), own), |conversation| {
            conversation.visit(checkout);
            (conversation.work, conversation.checkpointed_at) = (Some(work), Some(tx.now));
            conversation.changed.clear();
        })?;
    }
    Ok(notice)
}

fn carried_on(
    gate: &Gate<'_>,
    sources: &Sources,
    work: WorkId,
    named: Option<ConversationId>,
    notes: &Notes,
) -> Result<(Option<Task>, Option<String>)> {
    if let Some(named) = named {
        return Ok((Some(tasks::named(gate, sources, Named::Conversation(named))?), None));
    }
    let call = gate.call;
    let mut items = survey::unfinished(gate, &call.place.members)?;
    items.retain(Item::is_open);
    let mut tasks = tasks::group(gate, sources, items)?;
    if let Some(place) = tasks.iter().position(|task| task.work() == Some(work)) {
        return Ok((Some(tasks.swap_remove(place)), None));
    }

    // No open task has this work id, so the checkpoint starts new work. Look for a task without
    // checkpoints that it continues.
    tasks.retain(|task| task.item.is_none() && task.has_later_activity());
    let own = call.caller.conversation;
    let joins_others = |task: &Task| {
        task.conversations.len() > 1 && own.is_some_and(|own| task.includes(own.as_work()))
    };
    if let Some(place) = tasks.iter().position(joins_others) {
        return Ok((Some(tasks.swap_remove(place)), None));
    }
    let shown = marks::latest(gate.db, call)?
        .filter(|shown| Some(*shown) != own.map(ConversationId::as_work));
    let Some(task) = tasks.into_iter().find(|task| shown.is_some_and(|id| task.includes(id)))
    else {
        return Ok((None, None));
    };
    let said = [&notes.objective, &notes.summary].into_iter().flatten().map(String::as_str);
    let topic = Topic::of(said.chain(notes.next_step()));
    let asked = task
        .conversations
        .iter()
        .flat_map(|it| it.requests().chain(it.todos().iter().map(String::as_str)));
    let asked = Topic::of(asked);
    if topic.is_empty() || topic.overlaps(&asked) {
        return Ok((Some(task), None));
    }
    let id = ConversationId(task.id().0).show();
    Ok((
        None,
        Some(format!(
            "This opened new work. If it continues what you were shown, pass work_id {id} next time."
        )),
    ))
}
