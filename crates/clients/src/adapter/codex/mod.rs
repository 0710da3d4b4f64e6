//! Codex.

mod trust;

use std::path::PathBuf;

use baton_api::clients::ClientId;
use baton_api::trace::Ending;
use serde_json::{Value, json};

use super::Adapter;
use crate::Machine;
use crate::format::{ConfigFile, Event, Hooks, Json, Syntax, Toml};
use crate::hook::{Fields, Payload, Protocol, Reply, reply};
use crate::process::Launch;

pub static ADAPTER: Adapter = Adapter {
    id: ClientId::new("codex"),
    name: "Codex",
    program: "codex",
    shell_variables: &["CODEX_THREAD_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"],
    hooks: Some(Protocol { read, is_headless, ..Protocol::replying(render) }),
    folder,
    files,
    session_folder: Some(|machine| folder(machine).join("sessions")),
    obstacles,
    denies_reading: |_, _| None,
    advice: None,
};

const CONFIG_FILE: &str = "config.toml";
const HOOKS_FILE: &str = "hooks.json";
/// The most seconds that Codex gives a hook while it is stopping.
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

fn files(machine: &Machine) -> Vec<ConfigFile> {
    let folder = folder(machine);
    let hooks = Json::new(Syntax::Strict).hooks(Hooks::on(EVENTS));
    vec![
        ConfigFile::new(folder.join(CONFIG_FILE), Toml),
        ConfigFile::new(folder.join(HOOKS_FILE), hooks),
    ]
}

fn obstacles(machine: &Machine) -> Vec<String> {
    let folder = folder(machine);
    let config = Toml::peek(&folder.join(CONFIG_FILE));
    Vec::from_iter(trust::obstacle(&config, &folder.join(HOOKS_FILE)))
}

fn read(fields: Fields) -> Payload {
    let mut payload = Payload::usual(fields);
    if payload.event == "Interrupt" {
        payload.cut_off(Ending::Interrupted);
    }
    payload
}

/// A server runs the hooks of whatever connects to it, so there only the session file can tell.
fn is_headless(launch: &Launch) -> Option<bool> {
    let arguments = launch.arguments_of(ADAPTER.program)?;
    let has = |commands: &[&str]| arguments.iter().any(|word| commands.contains(word));
    (!has(&["app-server"])).then(|| has(&["exec", "e", "review", "mcp-server"]))
}

fn render(reply: Reply, text: &str, _: &Payload) -> Value {
    match reply {
        Reply::Context => reply::context("SessionStart", text),
        Reply::Deny => reply::permission("deny", text),
        // Codex cannot ask on a hook's behalf, so the model and the person are both told.
        Reply::Warn => {
            let mut told = reply::context("PreToolUse", text);
            told["systemMessage"] = text.into();
            told
        }
        Reply::Continue => json!({ "decision": "block", "reason": text }),
    }
}
