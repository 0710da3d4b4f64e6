//! The list of current conversations, whole or only the part that has changed.

use baton_api::now::{ConversationStatus, LastCheck, ListStatuses, Statuses};
use baton_api::trace::Event;
use itertools::Itertools;
use rusqlite::Connection;

use super::relations::Compared;
use crate::kernel::agent::ConversationId;
use crate::kernel::ids::TypedId;
use crate::kernel::workspace::{self, Joins};
use crate::kernel::{Call, Result};
use crate::subjects::conversation::{self, Conversation, Runtime, Sources};

pub fn list(call: &Call, input: ListStatuses) -> Result<Statuses> {
    let parse = |ids: Vec<String>| ids.iter().map(|id| ConversationId::parse(id)).try_collect();
    let wanted: Option<Vec<ConversationId>> = input.conversation_ids.map(parse).transpose()?;
    let (sources, following) = (Sources::current(call), &call.shared.state::<Runtime>().following);
    if input.discover {
        following.discover();
    }
    call.read(|db| {
        let named = wanted.iter().flatten().map(|id| conversation::load(db, &sources, *id));
        let named: Vec<Conversation> = named.flatten_ok().try_collect()?;
        let projects = named.iter().map(|it| it.project.as_path()).collect_vec();
        let projects = wanted.is_some().then_some(projects.as_slice());
        let mut all = conversation::current(db, call, &sources, projects)?;
        let current = all.len();
        for conversation in named {
            if all.iter().all(|(listed, _)| listed.id != conversation.id) {
                let state = conversation.watched_state(call);
                all.push((conversation, state));
            }
        }
        let all: Vec<_> =
            all.into_iter().map(|(it, state)| Compared::new(db, it, state)).try_collect()?;

        let is_wanted =
            |it: &Compared| wanted.as_ref().is_none_or(|ids| ids.contains(&it.conversation.id));
        let joins = Joins::load(db)?;
        let mut conversations = Vec::new();
        for (place, one) in all.iter().enumerate() {
            if is_wanted(one) || all.iter().any(|other| is_wanted(other) && one.depends_on(other)) {
                following.resume(db, call, &one.conversation)?;
                let status = status(db, call, &sources, &joins, one, &all[..current])?;
                conversations.push(ConversationStatus { is_current: place < current, ..status });
            }
        }
        Ok(Statuses { conversations })
    })
}

fn status(
    db: &Connection,
    call: &Call,
    sources: &Sources,
    joins: &Joins,
    one: &Compared,
    current: &[Compared],
) -> Result<ConversationStatus> {
    let conversation = &one.conversation;
    let successor = current.iter().rfind(|other| other.continues(one));
    let workspace = conversation::project_workspace(db, joins, conversation)?;
    Ok(ConversationStatus {
        summary: conversation::summary(db, call, sources, conversation)?,
        state: one.state,
        is_current: true,
        needs_successor: conversation.is_rate_limited(call.now) && successor.is_none(),
        project: conversation::project_name(db, joins, conversation)?,
        project_id: workspace
            .map_or_else(|| conversation.project.display().to_string(), workspace::show),
        device: conversation.device.clone(),
        branch: branch(call, one),
        began_at: conversation.began_at(),
        files: conversation.touched_files(),
        shared_files: current.iter().flat_map(|other| one.shared_files(other)).collect(),
        last_check: last_check(conversation),
        continued_by: successor.map(Compared::reference),
    })
}

/// The branch that an open conversation's worktree is on, or the one that any other was last seen on.
fn branch(call: &Call, one: &Compared) -> Option<String> {
    let conversation = &one.conversation;
    let checkout = one.state.is_open().then(|| workspace::checkout_at(call, &conversation.root));
    (checkout.flatten().and_then(|checkout| checkout.branch()))
        .or_else(|| conversation.branch().map(str::to_owned))
        .or_else(|| conversation.worktree_status.as_ref()?.branch.clone())
}

fn last_check(conversation: &Conversation) -> Option<LastCheck> {
    let mut edited_since = false;
    for step in conversation.steps().iter().rev() {
        if let Event::Check { command, outcome } = &step.event {
            return Some(LastCheck { command: command.clone(), outcome: *outcome, edited_since });
        }
        edited_since |= conversation.edited_by(step).is_some();
    }
    None
}
