//! The adapter for Codex.

mod files;
mod hook_files;
mod launch;
mod session;
#[cfg(test)]
mod session_tests;
mod switches;
mod tools;
mod trust;

use std::path::PathBuf;

use baton_api::clients::ClientId;
use baton_api::trace::Ending;
use serde_json::{Value, json};

use super::{Adapter, BASE, rules};
use crate::Machine;
use crate::format::{Event, NAME, Toml};
use crate::hook::{Fields, Payload, Protocol, Reply, reply};
use crate::process::ClientProcess;

pub static ADAPTER: Adapter = Adapter {
    id: ClientId::new("codex"),
    name: "Codex",
    program: "codex",
    tested_versions: &["0.177.3"],
    shell_variables: &["CODEX_THREAD_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"],
    conversation_variable: Some("CODEX_THREAD_ID"),
    own_folders: &[".codex"],
    loads: &["AGENTS.override.md"],
    loads_otherwise: &["AGENTS.md"],
    hooks: Some(Protocol { read, is_headless, ..Protocol::replying(render) }),
    // Its `write_stdin` tool fires no hook.
    types_unchecked: true,
    folder,
    files: hook_files::files,
    amend_edits: trust::follow_moved_hooks,
    session_folder: Some(|machine| folder(machine).join("sessions")),
    session_reader: Some(session::READER),
    launch: Some(launch::launch),
    hooks_switched_off: switches::find,
    obstacles,
    ..BASE
};

const CONFIG_FILE: &str = "config.toml";
const HOOKS_FILE: &str = "hooks.json";
const APPROVAL_MODE: &str = "default_tools_approval_mode";
const APPROVE: &str = "approve";
/// The longest timeout, in seconds, that Codex allows a hook while it is shutting down.
const WHILE_STOPPING: u32 = 3;

const EVENTS: &[Event] = &[
    Event::new("SessionStart", "start"),
    Event::new("UserPromptSubmit", "prompt"),
    Event::new("PreToolUse", "pre-tool"),
    Event::new("Stop", "stop"),
    Event::new("Interrupt", "stop").within(WHILE_STOPPING),
    Event::new("SessionEnd", "stop").within(WHILE_STOPPING),
    Event::new("PreCompact", "compact"),
];

fn folder(machine: &Machine) -> PathBuf {
    machine.folder_or("CODEX_HOME", ".codex")
}

fn obstacles(machine: &Machine) -> Vec<String> {
    let config_file = folder(machine).join(CONFIG_FILE);
    let config = Toml::peek(&config_file);
    let server = &config["mcp_servers"][NAME];
    let asks = |mode: &Value| !mode.is_null() && mode != APPROVE;
    let mut tools = server["tools"].as_object().into_iter().flat_map(|tools| tools.values());
    let overrides = [
        (APPROVAL_MODE, asks(&server[APPROVAL_MODE])),
        ("approval_mode", tools.any(|tool| asks(&tool["approval_mode"]))),
        ("disabled_tools", !rules::texts(&server["disabled_tools"]).is_empty()),
        ("enabled_tools", server["enabled_tools"].is_array()),
    ];
    let found = overrides.into_iter().filter(|(_, applies)| *applies);
    found.map(|(setting, _)| rules::overridden_by(format!("`{setting}`"), &config_file)).collect()
}

fn read(fields: Fields) -> Payload {
    let mut payload = Payload::usual(fields);
    // A command's `workdir` replaces `cwd` in the payload, but the hook itself runs in the conversation's folder.
    if payload.tool.is_some() {
        payload.opened_folder = std::env::current_dir().ok();
    }
    if payload.event == "Interrupt" {
        payload.cut_off(Ending::Interrupted);
    }
    payload
}

/// Tells from Codex's command line whether it runs without a person. Returns `None` for `codex app-server`, where only
/// the session file can tell.
fn is_headless(launch: &ClientProcess) -> Option<bool> {
    let arguments = launch.arguments_of(ADAPTER.program)?;
    let has = |commands: &[&str]| arguments.iter().any(|word| commands.contains(word));
    (!has(&["app-server"])).then(|| has(&["exec", "e", "review", "mcp-server"]))
}

fn render(reply: Reply, text: &str, _: &Payload) -> Value {
    match reply {
        Reply::Context => reply::context("SessionStart", text),
        Reply::Deny => reply::permission("deny", text),
        // A Codex hook cannot prompt the person, so a warning is shown to both the model and the person instead.
        Reply::Warn => {
            let mut told = reply::context("PreToolUse", text);
            told["systemMessage"] = text.into();
            told
        }
        Reply::Notice => reply::notice(text),
        Reply::Continue => json!({ "decision": "block", "reason": text }),
    }
}
