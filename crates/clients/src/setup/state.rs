//! Reads each client's configuration to find out whether Baton is connected, and whether it will work.

use std::collections::BTreeSet;
use std::path::Path;

use baton_api::clients::{ClientId, ClientList, ClientState};
use baton_api::{Error, Result};

use super::{consent, disk};
use crate::commands::{Commands, Server};
use crate::format::text;
use crate::machine::is_same;
use crate::{ADAPTERS, Adapter, Machine};

pub fn list(machine: &Machine) -> ClientList {
    ClientList { clients: ADAPTERS.iter().map(|adapter| state(machine, adapter)).collect() }
}

fn state(machine: &Machine, adapter: &'static Adapter) -> ClientState {
    let mut state = ClientState {
        id: adapter.id.clone(),
        name: adapter.name.to_owned(),
        installed: adapter.is_installed(machine),
        connected: false,
        has_hooks: false,
        supports_hooks: adapter.hooks.is_some(),
        awaits_consent: false,
        command: Vec::new(),
        fault: None,
        hook_obstacles: Vec::new(),
        next_steps: Vec::new(),
    };
    state.fault = examine(machine, adapter, &mut state).err();
    state
}

/// Fills in `state` from the client's files, stopping with an error at the first problem.
fn examine(machine: &Machine, adapter: &'static Adapter, state: &mut ClientState) -> Result<()> {
    let mut registered = None;
    let mut lacks_permission = false;
    let files = (adapter.files)(machine);
    // The file that registers the MCP server comes first, so that the hooks in later files can be compared with it.
    for file in &files {
        let saved = disk::read(&file.path)?.unwrap_or_default();
        lacks_permission |= file.lacks_permission(&saved);
        if let Some(server) = file.server(&saved)? {
            (state.connected, state.command) = (true, server.command.clone());
            registered = Some((server, &file.path));
        }
        if let Some((server, _)) = &registered {
            state.has_hooks |=
                file.has_hooks(&saved, &Commands::beside(server, machine, adapter.id.as_str()));
        }
    }
    let Some((server, path)) = registered else { return Ok(()) };
    state.awaits_consent = adapter
        .session_folder(machine)
        .is_some_and(|folder| !consent::covers(&machine.data, &adapter.id, &folder));
    let gaps = [
        (state.supports_hooks && !state.has_hooks).then_some("add or renew its hooks"),
        lacks_permission.then_some("allow Baton's tools"),
    ];
    let gaps: Vec<&str> = gaps.into_iter().flatten().collect();
    if !gaps.is_empty() {
        state.next_steps.push(format!(
            "Run `baton setup {}` to {}.",
            state.id,
            gaps.join(", and to ")
        ));
    }
    state.hook_obstacles = hook_obstacles(machine, adapter);
    state.next_steps.extend(state.hook_obstacles.clone());
    state.next_steps.extend((adapter.obstacles)(machine));
    check(machine, &server, path, &adapter.id)
}

/// Advice on each setting, trust decision or edit that keeps a hook of Baton's from working although it is in place.
pub(super) fn hook_obstacles(machine: &Machine, adapter: &'static Adapter) -> Vec<String> {
    let commands = Commands::for_recognising(machine, adapter.id.as_str());
    let mut found = (adapter.hooks_switched_off)(machine);
    for file in (adapter.files)(machine) {
        found.extend(file.hook_flaws(&text::peek(&file.path), &commands));
    }
    found
}

/// Advice on each script of the person's that runs a hook of Baton's, which undo does not take out.
pub(super) fn hooks_left_in_scripts(machine: &Machine, adapter: &'static Adapter) -> Vec<String> {
    let commands = Commands::for_recognising(machine, adapter.id.as_str());
    let files = (adapter.files)(machine);
    let scripts = BTreeSet::from_iter(files.iter().flat_map(|file| file.hook_scripts(&commands)));
    let advice = |script: &Path| {
        format!("Take `baton hook` out of your script {}, which still runs it.", script.display())
    };
    scripts.iter().map(|script| advice(script)).collect()
}

fn check(machine: &Machine, server: &Server, file: &Path, id: &ClientId) -> Result<()> {
    let (file, again) = (file.display(), format!("Run `baton setup {id}`."));
    let (program, data) =
        (server.program(), server.data().unwrap_or_else(|| machine.default_data()));
    if !Path::new(program).is_file() && machine.on_path(program).is_empty() {
        return Err(Error::not_found(
            format!("{file} starts {program}, which does not exist."),
            again,
        ));
    }
    if !is_same(&data, machine.data.path()) {
        let (theirs, ours) = (data.display(), machine.data.path().display());
        return Err(Error::invalid(
            format!("{file} uses the data folder {theirs}, not {ours}."),
            again,
        ));
    }
    if !server.enabled {
        return Err(Error::invalid(
            format!("{file} turns the server `baton` off."),
            "Turn it on there.",
        ));
    }
    Ok(())
}
