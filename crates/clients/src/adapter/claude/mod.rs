//! Claude Code.

mod read_rules;

use std::path::PathBuf;

use baton_api::clients::ClientId;
use baton_api::trace::Ending;
use serde_json::Value;

use super::Adapter;
use crate::Machine;
use crate::format::{ConfigFile, Event, Hooks, Json, Servers, Syntax};
use crate::hook::{Fields, Payload, Protocol, Reply, reply};

pub static ADAPTER: Adapter = Adapter {
    id: ClientId::new("claude"),
    name: "Claude Code",
    program: "claude",
    shell_variables: &["CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT"],
    hooks: Some(Protocol { read, is_headless: |_| is_headless(), ..Protocol::replying(render) }),
    folder,
    files,
    session_folder: Some(|machine| folder(machine).join("projects")),
    obstacles,
    denies_reading: read_rules::denied_by,
    advice: None,
};

const EVENTS: &[Event] = &[
    Event::new("SessionStart", "start"),
    Event::new("UserPromptSubmit", "prompt"),
    Event::new("PreToolUse", "pre-tool"),
    Event::new("Stop", "stop"),
    // `Stop` does not come after a rate limit or an interruption, when a record of what was touched matters most.
    Event::new("StopFailure", "stop"),
    Event::new("SessionEnd", "stop"),
    Event::new("PreCompact", "compact"),
];

fn folder(machine: &Machine) -> PathBuf {
    machine.folder_or("CLAUDE_CONFIG_DIR", ".claude")
}

fn settings_file(machine: &Machine) -> PathBuf {
    folder(machine).join("settings.json")
}

fn files(machine: &Machine) -> Vec<ConfigFile> {
    let state = machine.folder_or("CLAUDE_CONFIG_DIR", "").join(".claude.json");
    let servers = Servers { kind: Some("stdio"), ..Servers::USUAL };
    let settings = Json::new(Syntax::Strict).hooks(Hooks::on(EVENTS));
    vec![
        ConfigFile::new(state, Json::new(Syntax::Strict).servers(servers)),
        ConfigFile::new(settings_file(machine), settings),
    ]
}

fn obstacles(machine: &Machine) -> Vec<String> {
    let file = settings_file(machine);
    Vec::from_iter(
        (Syntax::Strict.peek(&file)["disableAllHooks"] == true).then(|| {
            format!("Take `disableAllHooks` out of {}, or no hook will run.", file.display())
        }),
    )
}

fn read(fields: Fields) -> Payload {
    let failure = match fields.text("error") {
        Some("rate_limit") => Ending::RateLimit,
        _ => Ending::Error,
    };
    let mut payload = Payload::usual(fields);
    payload.opened_folder = std::env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from);
    if payload.event == "StopFailure" {
        payload.cut_off(failure);
    }
    payload
}

fn is_headless() -> Option<bool> {
    std::env::var_os("CLAUDE_CODE_SESSION_ATTENDED").map(|attended| attended == "0")
}

fn render(reply: Reply, text: &str, _: &Payload) -> Value {
    match reply {
        Reply::Context => reply::context("SessionStart", text),
        Reply::Deny => reply::permission("deny", text),
        Reply::Warn => reply::permission("ask", text),
        // Unlike `"decision": "block"`, this is not shown to the person as a hook's error.
        Reply::Continue => reply::context("Stop", text),
    }
}
