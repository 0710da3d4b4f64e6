//! The adapter for GitHub Copilot CLI.
//!
//! It shares `~/.copilot` with VS Code, and both run every file in `hooks/` there. So Baton's hooks for Copilot CLI go in
//! `settings.json`, which VS Code does not read.

mod hooks;
mod launch;
mod session;
#[cfg(test)]
mod session_tests;
mod tools;

use std::path::PathBuf;

use baton_api::clients::ClientId;

use super::{Adapter, BASE, rules};
use crate::Machine;
use crate::format::{ConfigFile, Hooks, Json, NAME, Servers, Syntax};
use crate::session::finder::entries;

pub static ADAPTER: Adapter = Adapter {
    id: ClientId::new("copilot"),
    name: "GitHub Copilot CLI",
    program: "copilot",
    tested_versions: &["1.0.102"],
    shell_variables: &["COPILOT_CLI", "COPILOT_AGENT_SESSION_ID"],
    conversation_variable: Some("COPILOT_AGENT_SESSION_ID"),
    own_folders: &[".copilot"],
    tool_prefix: "baton-",
    loads: &["AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md"],
    follows_imports: true,
    hooks: Some(hooks::PROTOCOL),
    folder: sign_of_use,
    files,
    session_folder: Some(|machine| folder(machine).join(SESSIONS)),
    session_reader: Some(session::READER),
    launch: Some(launch::launch),
    hooks_switched_off,
    obstacles,
    ..BASE
};

const FOLDER_VARIABLE: &str = "COPILOT_HOME";
const FOLDER: &str = ".copilot";
const SETTINGS: &str = "settings.json";
const SESSIONS: &str = "session-state";

fn folder(machine: &Machine) -> PathBuf {
    machine.folder_or(FOLDER_VARIABLE, FOLDER)
}

/// A folder that exists only if Copilot CLI has been run. Its own folder does not show that while it holds nothing but
/// `hooks/`, which setting up VS Code creates.
fn sign_of_use(machine: &Machine) -> PathBuf {
    let folder = folder(machine);
    let has_only_hooks = entries(&folder).map(|entry| entry.file_name()).eq(["hooks"]);
    if has_only_hooks { folder.join(SESSIONS) } else { folder }
}

fn files(machine: &Machine) -> Vec<ConfigFile> {
    let folder = folder(machine);
    let servers = Servers { kind: Some("stdio"), ..Servers::USUAL };
    let hooks = Hooks { grouped: false, ..Hooks::on(hooks::EVENTS) };
    let json = || Json::new(Syntax::Commented);
    vec![
        ConfigFile::new(folder.join("mcp-config.json"), json().servers(servers)),
        ConfigFile::new(folder.join(SETTINGS), json().hooks(hooks)),
    ]
}

fn hooks_switched_off(machine: &Machine) -> Vec<String> {
    let in_project = machine.project.iter().flat_map(|project| {
        [SETTINGS, "settings.local.json"].map(|name| project.join(".github/copilot").join(name))
    });
    let files = in_project.chain([folder(machine).join(SETTINGS)]);
    files
        .filter(|file| Syntax::Commented.peek(file)["disableAllHooks"] == true)
        .map(|file| rules::hooks_off("`disableAllHooks`", &file))
        .collect()
}

fn obstacles(machine: &Machine) -> Vec<String> {
    let file = folder(machine).join(SETTINGS);
    let settings = Syntax::Commented.peek(&file);
    let is_disabled = rules::texts(&settings["disabledMcpServers"]).contains(&NAME);
    Vec::from_iter(is_disabled.then(|| rules::overridden_by("`disabledMcpServers`", &file)))
}
