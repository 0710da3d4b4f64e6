//! What the window needs to continue a conversation in another client: the brief, and the `baton continue` command.

use std::path::PathBuf;

use baton_api::Error;
use baton_api::now::{
    ContinueCommand, ContinueCommands, ListContinueCommands, PreviewSuccessorBrief, SuccessorBrief,
};
use baton_clients::{ADAPTERS, Adapter, session, terminal_line};
use itertools::Itertools;
use rusqlite::Connection;

use crate::flows::brief;
use crate::flows::checkpoints::tasks::Named;
use crate::kernel::agent::ConversationId;
use crate::kernel::ids::TypedId;
use crate::kernel::workspace::{self, Joins};
use crate::kernel::{Call, Result};
use crate::subjects::conversation::{self, Conversation, Sources};
use crate::subjects::work;

/// What `baton continue` is given, and where it runs.
struct Continuation {
    /// The id of the conversation's work item if that is open, and otherwise the conversation's own.
    task: String,
    folder: PathBuf,
    conversation: Conversation,
}

impl Continuation {
    fn of(call: &Call, conversation_id: &str) -> Result<Self> {
        let id = ConversationId::parse(conversation_id)?;
        call.read(|db| {
            let conversation = conversation::require(db, &Sources::current(call), id)?;
            let task = match conversation.work {
                Some(work) if work::is_open(db, work)? => work.show(),
                _ => id.show(),
            };
            Ok(Self { task, folder: folder(db, &conversation)?, conversation })
        })
    }
}

/// The conversation's worktree or, if that is gone or on another device, its project's main folder here.
fn folder(db: &Connection, conversation: &Conversation) -> Result<PathBuf> {
    let joins = Joins::load(db)?;
    let members =
        conversation::project_workspace(db, &joins, conversation)?.map(|id| joins.members(id));
    let elsewhere = workspace::folders(db, &members.unwrap_or_default())?;
    let own = [conversation.root.clone(), conversation.project.clone()];
    own.into_iter().chain(elsewhere).find(|it| it.is_absolute() && it.is_dir()).ok_or_else(|| {
        let cause = "This conversation's project has no folder on this machine.";
        Error::not_found(cause, "Run `baton continue` in a copy of the project.").into()
    })
}

pub fn brief(call: &Call, input: PreviewSuccessorBrief) -> Result<SuccessorBrief> {
    let Continuation { task, folder, .. } = Continuation::of(call, &input.conversation_id)?;
    let place = workspace::named(call, &folder.to_string_lossy(), None)?;
    let brief =
        brief::for_successor(&call.clone().for_new_agent(place), Named::parse(&task)?)?.0.brief;
    Ok(SuccessorBrief { for_pasting: session::for_pasting(&task, &brief), brief })
}

pub fn commands(call: &Call, input: ListContinueCommands) -> Result<ContinueCommands> {
    let Continuation { task, folder, conversation } =
        Continuation::of(call, &input.conversation_id)?;
    let current = call.read(|db| conversation::current(db, call, &Sources::current(call), None))?;
    let machine = call.machine()?;
    let command = |adapter: &Adapter| {
        let client = adapter.id.as_str();
        let latest = current.iter().map(|(it, _)| it).find(|it| it.agent == client);
        let mut witnesses = latest.into_iter().chain([&conversation]);
        let is_rate_limited =
            witnesses.any(|it| it.agent == client && it.is_rate_limited(call.now));
        terminal_line(&machine, &folder, &["continue", client, "--work", &task]).map(|line| {
            ContinueCommand {
                client: adapter.id.clone(),
                name: adapter.name.to_owned(),
                is_rate_limited,
                line,
            }
        })
    };
    // The daemon's PATH may lack a client that the person's shell has, so a client's own folder is proof enough.
    let startable = ADAPTERS.iter().filter(|it| it.can_be_launched() && it.is_installed(&machine));
    let mut commands: Vec<_> = startable.map(|adapter| command(adapter)).try_collect()?;
    commands.sort_by_key(|command| command.is_rate_limited);
    Ok(ContinueCommands { folder, commands })
}
