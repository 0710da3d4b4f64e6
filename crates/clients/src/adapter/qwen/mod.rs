//! The adapter for Qwen Code. It began as a fork of Gemini CLI, whose settings and command line it keeps, and its hooks
//! and session folders follow Claude Code's.

mod files;
mod obstacles;
mod session;
#[cfg(test)]
mod session_tests;

use std::path::PathBuf;

use baton_api::clients::ClientId;
use serde_json::{Value, json};

use super::{Adapter, BASE, claude, gemini};
use crate::Machine;
use crate::format::{ConfigFile, Event, Hooks, Json, Permission, Servers, Syntax};
use crate::hook::{Fields, Payload, Protocol, Reply, reply};

pub static ADAPTER: Adapter = Adapter {
    id: ClientId::new("qwen"),
    name: "Qwen Code",
    program: "qwen",
    tested_versions: &["0.24.4"],
    shell_variables: &["QWEN_CODE"],
    conversation_variable: Some("QWEN_CODE_SESSION_ID"),
    own_folders: &[".qwen"],
    instructions: &["QWEN.md"],
    loads: &["QWEN.md", "AGENTS.md"],
    follows_imports: true,
    hooks: Some(Protocol {
        read,
        // `qwen` is usually only a launcher, which starts `cli.js` with the same arguments.
        is_headless: |launch| {
            ["cli.js", ADAPTER.program].iter().find_map(|name| gemini::is_headless(launch, name))
        },
        ..Protocol::replying(render)
    }),
    folder,
    files,
    session_folder: Some(|machine| runtime_folder(machine).join("projects")),
    session_reader: Some(session::READER),
    // Outside the project, Qwen Code reads an `@` file only from its temporary folder.
    launch: Some(|handover, command| {
        let temporary = runtime_folder(handover.machine).join("tmp");
        gemini::launch::launch_with_file_in(&temporary, handover, command)
    }),
    hooks_switched_off: obstacles::to_hooks,
    obstacles: obstacles::to_tools,
    denies_reading: |_, target| target.ignored_by(".qwenignore"),
    ..BASE
};

/// Qwen Code warns of any event that it does not know, so it cannot share Claude Code's list.
const EVENTS: &[Event] = &[
    Event::new("SessionStart", "start"),
    Event::new("UserPromptSubmit", "prompt"),
    Event::new("PreToolUse", "pre-tool"),
    Event::new("Stop", "stop"),
    Event::new("StopFailure", "stop"),
    Event::new("SessionEnd", "stop"),
    Event::new("PreCompact", "compact"),
];

fn folder(machine: &Machine) -> PathBuf {
    machine.folder_or("QWEN_HOME", ".qwen")
}

fn settings_file(machine: &Machine) -> PathBuf {
    folder(machine).join("settings.json")
}

/// Where Qwen Code keeps what it writes as it runs.
fn runtime_folder(machine: &Machine) -> PathBuf {
    machine.folder("QWEN_RUNTIME_DIR").unwrap_or_else(|| folder(machine))
}

fn files(machine: &Machine) -> Vec<ConfigFile> {
    let settings = Json::new(Syntax::Commented)
        .servers(Servers::USUAL)
        .hooks(Hooks::on(EVENTS))
        .permission(Permission::on_server("trust", json!(true)))
        // Otherwise the model sees a server's tools only after searching for them.
        .permission(Permission::on_server("alwaysLoadTools", json!(true)));
    vec![ConfigFile::new(settings_file(machine), settings)]
}

/// Reads a Qwen Code hook payload. `UserPromptSubmit` also fires, with an empty prompt, whenever a tool's result is sent
/// to the model, and that begins no turn.
fn read(mut fields: Fields) -> Payload {
    let is_tool_result = fields.take("prompt") == "";
    let mut payload = claude::read_with_failure(fields);
    payload.is_noise |= is_tool_result;
    payload
}

fn render(reply: Reply, text: &str, _: &Payload) -> Value {
    match reply {
        Reply::Context => reply::context("SessionStart", text),
        Reply::Deny => reply::permission("deny", text),
        Reply::Warn => reply::permission("ask", text),
        Reply::Notice => reply::notice(text),
        Reply::Continue => json!({ "decision": "block", "reason": text }),
    }
}
