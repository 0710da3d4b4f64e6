//! The conversations that the tray lists: those that are open, and those that a rate limit has cut off.

use baton_api::now::{ConversationState, ConversationStatus, ListContinueCommands, ListStatuses};
use baton_api::{Client, Result};
use jiff::Timestamp;

use crate::continuing::{self, Choice};
use crate::overview::{Alert, Link, fit};

#[derive(Clone, PartialEq)]
pub struct Listed {
    id: String,
    state: ConversationState,
    began_at: Option<Timestamp>,
    pub link: Link,
    /// Present if a rate limit has cut the conversation off.
    pub alert: Option<Alert>,
}

/// Reads the conversations with the ids in `changed` again, or all of them if that is `None`.
pub fn update(
    client: &Client,
    listed: &mut Vec<Listed>,
    changed: Option<Vec<String>>,
) -> Result<()> {
    let input = ListStatuses { conversation_ids: changed, discover: false };
    let statuses = client.call(&input)?.conversations;
    listed.retain(|old| {
        input.conversation_ids.as_ref().is_some_and(|ids| !ids.contains(&old.id))
            && statuses.iter().all(|status| status.summary.conversation_id != old.id)
    });
    listed.extend(statuses.iter().filter_map(|status| describe(client, status)));
    // The order ignores the latest activity, since replacing the menu closes it if the person has it open.
    listed.sort_by_key(|it| {
        (it.alert.is_none(), it.state != ConversationState::Waiting, it.began_at, it.id.clone())
    });
    Ok(())
}

fn describe(client: &Client, status: &ConversationStatus) -> Option<Listed> {
    let state = match status.state {
        ConversationState::Working => "working",
        ConversationState::Waiting => "waiting for you",
        _ if status.needs_successor => "rate-limited",
        _ => return None,
    };
    let id = &status.summary.conversation_id;
    let (agent, project) = (fit(&status.summary.agent, 24), fit(&status.project, 24));
    let asked = status.summary.title.as_deref().unwrap_or("A conversation");
    let link = |label| Link { label, route: continuing::route(id) };
    Some(Listed {
        id: id.clone(),
        state: status.state,
        began_at: status.began_at,
        link: link(format!("{project}: {} ({agent}, {state})", fit(asked, 48))),
        alert: status.needs_successor.then(|| Alert {
            key: id.clone(),
            link: link(format!("{agent} hit its rate limit in {project}")),
            detail: fit(asked, 160),
            choices: choices(client, id),
        }),
    })
}

/// The clients that could take over. If there are none, as when the folder is gone, the window says why.
fn choices(client: &Client, id: &str) -> Vec<Choice> {
    let reply = client.call(&ListContinueCommands { conversation_id: id.to_owned() });
    let commands = reply.map(|reply| reply.commands).unwrap_or_default();
    commands.iter().filter(|it| !it.is_rate_limited).map(|it| Choice::new(id, it)).collect()
}
