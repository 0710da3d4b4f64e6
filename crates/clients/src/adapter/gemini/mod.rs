//! The adapter for Gemini CLI.

mod files;
pub(super) mod launch;
pub(super) mod obstacles;
pub(super) mod session;
#[cfg(test)]
mod session_tests;
mod switches;

use std::path::PathBuf;

use baton_api::clients::ClientId;
use serde_json::{Value, json};

use super::{Adapter, BASE};
use crate::Machine;
use crate::format::{ConfigFile, Event, Hooks, Json, Permission, Servers, Syntax};
use crate::hook::{Fields, Payload, Protocol, Reply, compaction, reply};
use crate::process::ClientProcess;

pub static ADAPTER: Adapter = Adapter {
    id: ClientId::new("gemini"),
    name: "Gemini CLI",
    program: "gemini",
    tested_versions: &["0.72.0"],
    shell_variables: &["GEMINI_CLI"],
    own_folders: &[".gemini"],
    instructions: &["GEMINI.md"],
    tool_prefix: "mcp_baton_",
    loads: &["GEMINI.md"],
    follows_imports: true,
    hooks: Some(Protocol {
        read,
        is_headless: |launch| is_headless(launch, ADAPTER.program),
        has_lost_brief: Some(|file| compaction::follows_brief(file, "<state_snapshot>", &[])),
        ..Protocol::replying(render)
    }),
    folder,
    files,
    session_folder: Some(|machine| folder(machine).join("tmp")),
    session_reader: Some(session::READER),
    launch: Some(launch::launch),
    hooks_switched_off: switches::find,
    obstacles: obstacles::find,
    denies_reading: |_, target| target.ignored_by(".geminiignore"),
    advice: Some(
        "Trust your project's folder when Gemini CLI asks. Elsewhere it runs no server and no hook.",
    ),
    ..BASE
};

const EVENTS: &[Event] = &[
    Event::new("SessionStart", "start"),
    Event::new("BeforeAgent", "prompt"),
    Event::new("BeforeTool", "pre-tool"),
    Event::new("AfterAgent", "stop"),
    Event::new("SessionEnd", "stop"),
];

/// An event that an earlier release hooked, and that set-up now unhooks: it fires before every request to the model,
/// even with no compaction.
const RETIRED: &[Event] = &[Event::new("PreCompress", "compact")];

fn folder(machine: &Machine) -> PathBuf {
    machine.folder_or("GEMINI_CLI_HOME", "").join(".gemini")
}

fn settings_file(machine: &Machine) -> PathBuf {
    folder(machine).join("settings.json")
}

fn files(machine: &Machine) -> Vec<ConfigFile> {
    let hooks = Hooks { retired: RETIRED, units_per_second: 1000, ..Hooks::on(EVENTS) };
    let trust = Permission::on_server("trust", json!(true));
    let settings =
        Json::new(Syntax::Commented).servers(Servers::USUAL).hooks(hooks).permission(trust);
    vec![ConfigFile::new(settings_file(machine), settings)]
}

/// Reads a Gemini CLI hook payload. `AfterAgent` also fires when the person gives up after a rate limit, so it does not
/// prove that the turn finished.
fn read(fields: Fields) -> Payload {
    let is_automatic = fields.text("trigger") == Some("auto");
    let has_replied = fields.text("prompt_response") != Some("[no response text]");
    let mut payload = Payload::usual(fields);
    payload.is_noise |= payload.event == "PreCompress" && is_automatic;
    payload.may_continue &= has_replied;
    payload
}

/// Whether Gemini CLI runs without a person. The hook's payload does not say, so this applies Gemini CLI's own test to
/// its command line and terminal.
pub(super) fn is_headless(launch: &ClientProcess, program: &str) -> Option<bool> {
    let arguments = launch.arguments_of(program)?;
    let has = |options: &[&str]| {
        let mut names = arguments.iter().filter_map(|word| word.split('=').next());
        names.any(|name| options.contains(&name))
    };
    let is_set = |variable| std::env::var_os(variable).is_some_and(|value| value == "true");
    if has(&["--acp", "--experimental-acp"]) {
        None
    } else if has(&["-i", "--prompt-interactive"]) {
        Some(false)
    } else if has(&["-p", "--prompt"]) || is_set("CI") || is_set("GITHUB_ACTIONS") {
        Some(true)
    } else {
        launch.is_on_terminal().map(|is_on_terminal| !is_on_terminal)
    }
}

fn render(reply: Reply, text: &str, payload: &Payload) -> Value {
    match reply {
        Reply::Context => reply::context(&payload.event, text),
        Reply::Deny | Reply::Continue => json!({ "decision": "deny", "reason": text }),
        Reply::Warn if payload.is_headless == Some(false) => {
            json!({ "decision": "ask", "reason": text, "systemMessage": text })
        }
        // Only print the warning: with no person to answer a prompt, Gemini CLI would wait forever.
        Reply::Warn | Reply::Notice => reply::notice(text),
    }
}
