//! The adapter for Cline's command line. Its command hooks can stop a call only by ending the whole turn, so Baton
//! installs a plugin that runs its hooks.

mod files;
mod session;
#[cfg(test)]
mod session_tests;
mod tools;

use std::path::{Path, PathBuf};
use std::process::Command;

use baton_api::Result;
use baton_api::clients::ClientId;

use super::{Adapter, BASE, rules};
use crate::Machine;
use crate::format::{ConfigFile, Json, Plugin, Servers, Syntax};
use crate::hook::{Protocol, plugin};
use crate::launch::{BriefFolder, Handover};
use crate::machine::is_same;

pub static ADAPTER: Adapter = Adapter {
    id: ClientId::new("cline"),
    name: "Cline CLI",
    program: "cline",
    tested_versions: &["3.0.76"],
    // Cline sets no variable for this purpose, but its commands inherit this one.
    shell_variables: &["CLINE_CONNECTOR_CLI_LAUNCH"],
    own_folders: &[".cline"],
    loads: &["AGENTS.md"],
    tool_prefix: "baton__",
    hooks: Some(Protocol { read: tools::read_payload, ..plugin::PROTOCOL }),
    folder,
    files,
    session_folder: Some(|machine| {
        let moved = machine.folder("CLINE_SESSION_DATA_DIR");
        moved.unwrap_or_else(|| data_folder(machine).join("sessions"))
    }),
    session_reader: Some(session::READER),
    launch: Some(launch),
    hooks_switched_off,
    denies_reading: |_, target| target.ignored_by(".clineignore"),
    ..BASE
};

fn folder(machine: &Machine) -> PathBuf {
    machine.folder_or("CLINE_DIR", ".cline")
}

fn data_folder(machine: &Machine) -> PathBuf {
    machine.folder("CLINE_DATA_DIR").unwrap_or_else(|| folder(machine).join("data"))
}

fn plugin_file(machine: &Machine) -> PathBuf {
    folder(machine).join("plugins").join("baton.js")
}

fn files(machine: &Machine) -> Vec<ConfigFile> {
    let usual = || data_folder(machine).join("settings").join("cline_mcp_settings.json");
    let servers = machine.folder("CLINE_MCP_SETTINGS_PATH").unwrap_or_else(usual);
    let plugin = Plugin { client: &ADAPTER, source: include_str!("plugin.js") };
    vec![
        ConfigFile::new(servers, Json::new(Syntax::Strict).servers(Servers::USUAL)),
        ConfigFile::new(plugin_file(machine), plugin),
    ]
}

fn hooks_switched_off(machine: &Machine) -> Vec<String> {
    let usual = || data_folder(machine).join("settings").join("global-settings.json");
    let file = machine.folder("CLINE_GLOBAL_SETTINGS_PATH").unwrap_or_else(usual);
    let settings = Syntax::Strict.peek(&file);
    let mut disabled = rules::texts(&settings["disabledPlugins"]).into_iter();
    let is_off = disabled.any(|path| is_same(Path::new(path), &plugin_file(machine)));
    is_off.then(|| rules::hooks_off("`disabledPlugins`", &file)).into_iter().collect()
}

/// Attaches the brief to the first prompt as an `@` file. Without `--tui`, Cline would run unattended and allow every
/// action.
fn launch(handover: &Handover, command: &mut Command) -> Result<BriefFolder> {
    let (folder, file) = handover.save_in_data_folder()?;
    // Cline does not recognise a path that begins with a drive letter.
    let path = match file.strip_prefix(&handover.machine.user_home) {
        Ok(below) => format!("~/{}", below.display()),
        Err(_) => file.display().to_string(),
    };
    command.arg("--tui").arg(handover.prompt(&format!("in @\"{path}\"")));
    Ok(folder)
}
