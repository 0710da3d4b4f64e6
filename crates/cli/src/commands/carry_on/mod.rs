//! `baton continue`: give unfinished work to another client, and start that client here.

mod foreground;
pub mod menu;

use std::path::{Path, PathBuf};

use baton_api::conversation::{Candidate, HandOver, ListUnfinished, SessionFolder, Unfinished};
use baton_api::trace::Ending;
use baton_api::work::Brief;
use baton_api::{Error, Home, Result, ago, printable};
use baton_clients::{ADAPTERS, Adapter, Launcher, Machine, process, session};
use jiff::Timestamp;

use self::foreground::Foreground;
use super::setup;
use crate::console::{Console, Outcome};
use crate::terminal;

const PASTE_INSTEAD: &str = "`baton continue --print` gives the brief to paste into any agent.";

#[derive(clap::Args)]
pub struct Continue {
    /// The coding agent to start; by default, you choose among those that are installed
    #[arg(value_name = "CLIENT", value_parser = setup::client_parser(|_| true), ignore_case = true)]
    client: Option<&'static Adapter>,
    /// Carry on this work item or conversation
    #[arg(long, value_name = "ID")]
    work: Option<String>,
    /// Print the brief, and start nothing
    #[arg(long)]
    print: bool,
}

impl Continue {
    pub fn run(self, console: &Console) -> Outcome {
        let machine = setup::machine()?;
        let launchers = if self.print { Vec::new() } else { launchers(&machine, self.client)? };
        let unfinished = find_unfinished(console, &machine)?;
        let id = match self.work {
            Some(id) => id,
            None => choose_work(console, &unfinished)?,
        };
        if self.print {
            let to = self.client.map(|adapter| adapter.id.clone());
            let brief = console.call(&HandOver { id, to, launcher: None })?;
            return console
                .show(&brief, |brief| session::for_pasting(task_of(brief), &brief.brief));
        }

        let launcher = match self.client {
            Some(_) => &launchers[0],
            None => choose_client(console, &launchers, &unfinished.rate_limited)?,
        };
        let to = Some(launcher.adapter.id.clone());
        let brief = console.call(&HandOver { id, to, launcher: process::current() })?;

        // From here on a signal must not end this process, or the brief's file would be left behind.
        let foreground = Foreground::enter()?;
        let (command, _brief_file) =
            launcher.command(&machine, &working_folder(console)?, task_of(&brief), &brief.brief)?;
        foreground.run(command)
    }
}

/// The id of the work item or conversation being handed over. It goes into the new client's first prompt, so that Baton
/// can link the two conversations later.
fn task_of(brief: &Brief) -> &str {
    brief.work_id.as_deref().or(brief.conversation_id.as_deref()).unwrap_or("unknown")
}

/// The launcher for the named client or, if none is named, for every client that can be started. Fails rather than
/// return an empty list.
fn launchers(machine: &Machine, named: Option<&'static Adapter>) -> Result<Vec<Launcher>> {
    let cannot_start = |cause| Error::not_found(cause, PASTE_INSTEAD);
    if let Some(adapter) = named {
        return Ok(vec![Launcher::find(adapter, machine).map_err(cannot_start)?]);
    }
    let found = ADAPTERS.iter().filter_map(|adapter| Launcher::find(adapter, machine).ok());
    let found = Vec::from_iter(found);
    if found.is_empty() {
        return Err(cannot_start("No client that Baton can start is on PATH.".to_owned()));
    }
    Ok(found)
}

/// Finds unfinished work in the session files of every installed client. First tells the person about any session
/// folder that they have not already agreed to in `baton setup`.
fn find_unfinished(console: &Console, machine: &Machine) -> Result<Unfinished> {
    let known = console.call(&ListUnfinished::default())?;
    let consented = baton_clients::session_folders(&Home::find()?);
    let session_folders: Vec<_> = (baton_clients::installed_session_folders(machine).into_iter())
        .filter(|folder| !consented.contains(folder))
        .map(|(client, path)| SessionFolder { client, path })
        .collect();
    if !known.traces_enabled || session_folders.is_empty() {
        return Ok(known);
    }
    let paths = session_folders.iter().map(|folder| format!("\n  {}", folder.path.display()));
    menu::say(&format!(
        "Reading this project's session files, this once, in:{}\nBaton keeps requests, edited files' names, checks, \
         to-dos and last messages, on this machine. It keeps no reasoning, tool output or file contents.",
        String::from_iter(paths)
    ));
    terminal::while_showing("Reading", || console.call(&ListUnfinished { session_folders }))
}

fn choose_work(console: &Console, unfinished: &Unfinished) -> Result<String> {
    let chosen = match unfinished.candidates.as_slice() {
        [] => return Err(nothing_to_continue(unfinished.traces_enabled)),
        several @ [_, _, ..] if menu::can_ask(console) => {
            menu::choose("Which work?", several, describe)?
        }
        [best, others @ ..] => {
            menu::say(&format!("Carrying on: {}", describe(best)));
            for other in others {
                menu::say(&format!("Or, with --work {}: {}", other.id, describe(other)));
            }
            best
        }
    };
    Ok(chosen.id.clone())
}

fn nothing_to_continue(traces_enabled: bool) -> Error {
    let next_step = if traces_enabled {
        "Run this in the folder where the agent was working, or name the work with --work."
    } else {
        "No session file was read, because `traces.enabled` is false in config.toml."
    };
    Error::not_found("Baton found no unfinished work in this project.", next_step)
}

fn describe(candidate: &Candidate) -> String {
    let state = match candidate.ending {
        _ if candidate.running => "still running",
        Some(Ending::RateLimit) => "stopped by a rate limit",
        Some(Ending::Error) => "stopped by an error",
        Some(Ending::Interrupted) => "interrupted",
        Some(Ending::Unknown) => "stopped in mid-turn",
        Some(Ending::Finished) | None => "last active",
    };
    let when = ago(candidate.active_at, Timestamp::now());
    printable(&format!("{} ({}, {state}, {when})", candidate.title, candidate.agent))
}

fn choose_client<'a>(
    console: &Console,
    launchers: &'a [Launcher],
    rate_limited: &[String],
) -> Result<&'a Launcher> {
    let is_limited = |launcher: &Launcher| rate_limited.contains(&launcher.adapter.id.to_string());
    let note = |launcher: &Launcher| if is_limited(launcher) { " (rate-limited)" } else { "" };
    let mut offered = Vec::from_iter(launchers);
    offered.sort_by_key(|launcher| is_limited(launcher));
    if menu::can_ask(console) {
        let label = |launcher: &&Launcher| format!("{}{}", launcher.adapter.name, note(launcher));
        return menu::choose("Which client?", &offered, label).copied();
    }
    let command = |launcher: &&Launcher| {
        format!("`baton continue {}`{}", launcher.adapter.id, note(launcher))
    };
    let commands = Vec::from_iter(offered.iter().map(command)).join(", ");
    Err(Error::invalid(
        "No client was named, and there is no terminal to ask on.",
        format!("Run one of: {commands}. {PASTE_INSTEAD}"),
    ))
}

/// The folder that `--workspace` names, or else the working directory.
fn working_folder(console: &Console) -> Result<PathBuf> {
    let named = console.workspace().map(Path::new).filter(|path| path.is_dir());
    let folder = named.unwrap_or(Path::new("."));
    dunce::canonicalize(folder).map_err(|error| Error::file("find", folder, &error))
}
