//! `baton doctor`'s check of each coding agent: its version, Baton's server and hooks in it, and its session files.

use std::sync::Arc;

use baton_api::clients::ClientState;
use baton_api::daemon::CONSENT_WARNING;
use baton_api::{Error, Home, Result, ago};
use baton_clients::{Adapter, Evidence, Machine, NewestSession};
use baton_server::Config;
use jiff::Timestamp;

use super::{Check, server, version};
use crate::commands::setup::machine;
use crate::console::is_in_container;

/// A sentence for a check's detail, and what the person should do about it, if anything.
type Finding = (String, Option<String>);

/// Checks the installed clients, all at the same time, since most of the time goes to waiting for their programs.
pub fn checks() -> Result<Vec<Check>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(Error::internal)?;
    let machine = Arc::new(machine()?);
    let installed = baton_clients::list(&machine).clients.into_iter().filter(|it| it.installed);
    let running: Vec<_> = installed.map(|it| runtime.spawn(check(it, machine.clone()))).collect();
    if running.is_empty() {
        let fix = "Install one, and run `baton setup`.";
        return Ok(vec![Check::warning("clients", "None was found.", fix)]);
    }
    running.into_iter().map(|check| runtime.block_on(check).map_err(Error::internal)?).collect()
}

async fn check(client: ClientState, machine: Arc<Machine>) -> Result<Check> {
    let adapter = Adapter::named(client.id.as_str())?;
    let (version, mut check) =
        tokio::join!(version(adapter, &machine), connection(client, adapter, &machine));
    check.detail = format!("{version} {}", check.detail);
    Ok(check)
}

async fn version(adapter: &Adapter, machine: &Machine) -> String {
    let (name, tested) = (adapter.name, adapter.tested_versions);
    let found = match adapter.versioned_program(machine) {
        Some(program) => version::ask(&program).await,
        None => None,
    };
    let version = found.as_deref().unwrap_or("of unknown version");
    match tested {
        [] => format!("{name} {version}; Baton was tested with no version of it."),
        _ if tested.contains(&version) => format!("{name} {version}, which Baton was tested with."),
        _ => format!("{name} {version}; Baton was tested only with {}.", tested.join(", ")),
    }
}

async fn connection(client: ClientState, adapter: &Adapter, machine: &Machine) -> Check {
    let (name, setup) = (client.id.to_string(), format!("Run `baton setup {}`.", client.id));
    if let Some(fault) = client.fault {
        return Check::failed(&name, fault);
    }
    let Some((program, arguments)) = client.command.split_first() else {
        return Check::warning(&name, "It is not connected.", setup);
    };
    let tools = match server::count_tools(program, arguments).await {
        Ok(tools) => tools,
        Err(cause) => {
            let cause = format!("`{}` listed no tools: {cause}", client.command.join(" "));
            return Check::failed(&name, Error::invalid(cause, setup));
        }
    };
    let reads_sessions = Home::find().is_ok_and(|data| Config::traces_enabled(&data));
    let evidence = Evidence::of(adapter, machine, reads_sessions);
    let sessions = match client.awaits_consent && reads_sessions {
        _ if is_in_container() => Some(("It leaves no trace in a container.".to_owned(), None)),
        true => Some((
            format!("{CONSENT_WARNING}."),
            Some(format!(
                "`baton setup {name}` says what would be read, and asks for your consent."
            )),
        )),
        false => evidence.session.as_ref().map(newest_session),
    };
    let mut detail = format!("Its server starts and lists {tools} tools.");
    let mut steps = client.next_steps.clone();
    for (sentence, step) in [hooks(&client, &evidence)].into_iter().chain(sessions) {
        detail += &format!(" {sentence}");
        steps.extend(step);
    }
    match steps.as_slice() {
        [] => Check::ok(&name, detail),
        steps => Check::warning(&name, detail, steps.join(" ")),
    }
}

fn hooks(client: &ClientState, evidence: &Evidence) -> Finding {
    if !client.supports_hooks {
        return ("It has no hooks.".to_owned(), None);
    }
    let now = Timestamp::now();
    let fired = match evidence.fired_at {
        Some(at) => format!("They last fired {}.", ago(at, now)),
        None => "They have never fired.".to_owned(),
    };
    // The first two cases have their advice among the client's next steps.
    match evidence.unhooked_prompt_at {
        _ if !client.has_hooks => {
            (format!("Some of Baton's hooks are missing or out of date. {fired}"), None)
        }
        _ if !client.hook_obstacles.is_empty() => {
            (format!("Some or all of Baton's hooks are kept from working. {fired}"), None)
        }
        Some(at) => (
            format!("Baton's hooks did not run for your prompt of {}. {fired}", ago(at, now)),
            Some(format!(
                "Restart {}, without any option that turns hooks off, and see whether it reports an error in its \
                 settings.",
                client.name
            )),
        ),
        None => (format!("Baton's hooks are in place. {fired}"), None),
    }
}

fn newest_session(session: &NewestSession) -> Finding {
    let upgrade = |unless: &str| {
        Some(format!(
            "Unless {unless}, the client has changed its session files, and a cut-off there leaves no task behind. \
             Upgrade Baton, and until then ask that agent for a checkpoint before you leave it."
        ))
    };
    match session {
        NewestSession::Read => ("Its newest session file could be read.".to_owned(), None),
        NewestSession::Absent => ("It has no session file yet.".to_owned(), None),
        NewestSession::NotFound(folder) => (
            format!("No session file of its last conversation was found in {}.", folder.display()),
            upgrade("that conversation was not saved"),
        ),
        NewestSession::Unreadable(file) => (
            format!("No request could be read from its newest session file, {}.", file.display()),
            upgrade("that conversation had no prompt"),
        ),
    }
}
