//! The adapter for Pi. It cannot run commands as hooks, so Baton installs an extension that runs them.

mod files;
mod obstacles;
mod session;
#[cfg(test)]
mod session_tests;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use baton_api::Result;
use baton_api::clients::ClientId;
use serde_json::json;

use super::{Adapter, BASE};
use crate::Machine;
use crate::format::{ConfigFile, Json, Permission, Plugin, Servers, Syntax};
use crate::hook::plugin;
use crate::launch::{BriefFolder, Handover};

pub static ADAPTER: Adapter = Adapter {
    id: ClientId::new("pi"),
    name: "Pi",
    program: "pi",
    tested_versions: &["1.11.0"],
    shell_variables: &["PI_CODING_AGENT"],
    conversation_variable: Some("PI_SESSION_ID"),
    own_folders: &[".pi"],
    loads: &["AGENTS.md"],
    hooks: Some(plugin::PROTOCOL),
    folder,
    files,
    session_folder: Some(|machine| {
        let moved = machine.folder("PI_CODING_AGENT_SESSION_DIR");
        moved.unwrap_or_else(|| folder(machine).join("sessions"))
    }),
    session_reader: Some(session::READER),
    launch: Some(launch),
    hooks_switched_off: obstacles::to_hooks,
    obstacles: obstacles::to_tools,
    ..BASE
};

fn folder(machine: &Machine) -> PathBuf {
    let moved = machine.folder("PI_CODING_AGENT_DIR");
    moved.unwrap_or_else(|| machine.user_home.join(".pi").join("agent"))
}

fn extension_file(machine: &Machine) -> PathBuf {
    folder(machine).join("extensions").join("baton.js")
}

fn files(machine: &Machine) -> Vec<ConfigFile> {
    // Otherwise the model can reach a server's tools only by writing a script that looks for them.
    let direct = Permission::on_server("exposure", json!("direct"));
    let servers = Json::new(Syntax::Strict).servers(Servers::USUAL).permission(direct);
    let extension = Plugin { client: &ADAPTER, source: include_str!("plugin.js") };
    vec![
        ConfigFile::new(folder(machine).join("mcp.json"), servers),
        ConfigFile::new(extension_file(machine), extension),
    ]
}

/// Attaches the brief to the first prompt. `--append-system-prompt` would replace the person's `APPEND_SYSTEM.md`.
fn launch(handover: &Handover, command: &mut Command) -> Result<BriefFolder> {
    let (folder, file) = handover.save_in_data_folder()?;
    let mut attachment = OsString::from("@");
    attachment.push(file);
    command.arg(attachment).arg(handover.prompt("the file above."));
    Ok(folder)
}
