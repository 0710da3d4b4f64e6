//! "Continue in…": starts another client on a conversation's task, from the window, the tray menu or a notification.

use baton_api::now::{ContinueCommand, ListContinueCommands};
use baton_api::{Error, Result};
use tauri::async_runtime::spawn_blocking;
use tauri::{AppHandle, Manager};

use crate::daemon::Daemon;
use crate::{notify, terminal, window};

const PREFIX: &str = "continue ";

/// One way to continue a conversation, as a menu item or a notification's button.
#[derive(Clone, PartialEq)]
pub struct Choice {
    /// What [`choose`] is given when the person picks this.
    pub id: String,
    pub label: String,
}

impl Choice {
    pub fn new(conversation_id: &str, command: &ContinueCommand) -> Self {
        Self {
            id: format!("{PREFIX}{conversation_id} {}", command.client),
            label: format!("Continue in {}", command.name),
        }
    }
}

/// Acts on the id of a menu item or a button, and returns whether it was a [`Choice`]'s. If the client cannot be
/// started, the window opens at the conversation, where its command and its brief can be copied.
pub fn choose(app: &AppHandle, id: &str) -> bool {
    let Some((conversation_id, client)) = id.strip_prefix(PREFIX).and_then(|it| it.split_once(' '))
    else {
        return false;
    };
    let (app, conversation_id, client) =
        (app.clone(), conversation_id.to_owned(), client.to_owned());
    spawn_blocking(move || {
        if let Err(error) = start(&app, &conversation_id, &client) {
            let route = route(&conversation_id);
            notify::show(&app, &format!("{client} was not started"), &error.cause, Some(&route));
            window::open(&app, Some(&route));
        }
    });
    true
}

/// The conversation's route in the window.
pub fn route(conversation_id: &str) -> String {
    format!("/now/{conversation_id}")
}

/// The window names only a conversation and a client, so that its JavaScript can never choose what a terminal runs.
#[tauri::command]
pub async fn continue_in(app: AppHandle, conversation_id: String, client: String) -> Result<()> {
    spawn_blocking(move || start(&app, &conversation_id, &client)).await.map_err(Error::internal)?
}

fn start(app: &AppHandle, conversation_id: &str, client: &str) -> Result<()> {
    let input = ListContinueCommands { conversation_id: conversation_id.to_owned() };
    let commands = app.state::<Daemon>().client.call(&input)?.commands;
    let command =
        commands.iter().find(|command| command.client.as_str() == client).ok_or_else(|| {
            Error::not_found(format!("`{client:.40}` is not installed."), "Choose another client.")
        })?;
    terminal::open(&command.line)
}
