//! The adapter for VS Code.

use std::path::PathBuf;

use baton_api::clients::ClientId;
use serde_json::{Value, json};

use super::{Adapter, BASE, claude, rules};
use crate::Machine;
use crate::format::{ConfigFile, Event, Hooks, Json, Servers, Syntax};
use crate::hook::{Borrowing, Fields, Payload, Protocol, Reply, Telltale, reply};

pub static ADAPTER: Adapter = Adapter {
    id: ClientId::new("vscode"),
    name: "VS Code",
    program: "code",
    shell_variables: &["COPILOT_AGENT"],
    own_folders: &[
        ".vscode",
        ".config/Code",
        "AppData/Roaming/Code",
        "Library/Application Support/Code",
    ],
    instructions: &[".github/copilot-instructions.md"],
    tool_prefix: "mcp_baton_",
    loads: &["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", ".github/copilot-instructions.md"],
    hooks: Some(Protocol {
        read,
        borrows: Some(Borrowing {
            from: &[&claude::ADAPTER],
            telltale: Telltale::Fields(&["hookEventName", "sessionId", "timestamp"]),
            has_own_hook: None,
        }),
        ..Protocol::replying(render)
    }),
    folder,
    files,
    hooks_switched_off,
    advice: Some("Trust the server `baton` if VS Code asks. It is in the default profile only."),
    ..BASE
};

const EVENTS: &[Event] = &[
    Event::new("SessionStart", "start"),
    Event::new("UserPromptSubmit", "prompt"),
    Event::new("PreToolUse", "pre-tool"),
    Event::new("Stop", "stop"),
    Event::new("PreCompact", "compact"),
];

/// Two spellings of each field of a hook payload. Some versions of VS Code use the first, and others the second.
const SPELLINGS: &[(&str, &str)] = &[
    ("hookEventName", "hook_event_name"),
    ("sessionId", "session_id"),
    ("stopHookActive", "stop_hook_active"),
    ("toolName", "tool_name"),
    ("toolArgs", "tool_input"),
    ("toolInput", "tool_input"),
];

fn folder(machine: &Machine) -> PathBuf {
    machine.application_settings().join("Code").join("User")
}

fn files(machine: &Machine) -> Vec<ConfigFile> {
    let hooks_file = machine.user_home.join(".copilot").join("hooks").join("baton.json");
    let servers = Servers { key: "servers", kind: Some("stdio"), ..Servers::USUAL };
    let hooks = Hooks { grouped: false, ..Hooks::on(EVENTS) };
    let json = || Json::new(Syntax::Relaxed);
    vec![
        ConfigFile::new(folder(machine).join("mcp.json"), json().servers(servers)),
        ConfigFile::new(hooks_file, json().hooks(hooks)),
    ]
}

fn hooks_switched_off(machine: &Machine) -> Vec<String> {
    let in_project = machine.project.iter().map(|project| project.join(".vscode"));
    let in_folder = |folder: PathBuf| {
        let file = folder.join("settings.json");
        let settings = Syntax::Relaxed.peek(&file);
        let switches = [
            ("`chat.useHooks`", &settings["chat.useHooks"]),
            ("`chat.hookFilesLocations`", &settings["chat.hookFilesLocations"]["~/.copilot/hooks"]),
        ];
        switches.map(|(name, value)| (*value == false).then(|| rules::hooks_off(name, &file)))
    };
    in_project.chain([folder(machine)]).flat_map(in_folder).flatten().collect()
}

pub(super) fn read(mut fields: Fields) -> Payload {
    for (other, usual) in SPELLINGS {
        fields.rename(other, usual);
    }
    Payload::usual(fields)
}

fn render(reply: Reply, text: &str, _: &Payload) -> Value {
    match reply {
        Reply::Context => reply::context("SessionStart", text),
        Reply::Deny => reply::permission("deny", text),
        Reply::Warn => reply::permission("ask", text),
        Reply::Notice => reply::notice(text),
        Reply::Continue => json!({
            "hookSpecificOutput": { "hookEventName": "Stop", "decision": "block", "reason": text },
        }),
    }
}
