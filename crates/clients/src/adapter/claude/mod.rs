//! The adapter for Claude Code.

pub(super) mod files;
mod launch;
pub(super) mod obstacles;
mod read_rules;
mod session;
#[cfg(test)]
mod session_tests;
mod switches;
mod tools;

use std::path::{Path, PathBuf};

use baton_api::clients::ClientId;
use baton_api::trace::Ending;
use serde_json::Value;

use super::{Adapter, BASE};
use crate::Machine;
use crate::format::{ConfigFile, Event, Grant, Hooks, Json, Permission, Servers, Syntax};
use crate::hook::{Fields, Payload, Protocol, Reply, reply};

pub static ADAPTER: Adapter = Adapter {
    id: ClientId::new("claude"),
    name: "Claude Code",
    program: "claude",
    tested_versions: &["2.1.358"],
    shell_variables: &[
        "CLAUDE_CODE_CHILD_SESSION",
        "CLAUDE_CODE_SESSION_ID",
        "CLAUDE_CODE_ENTRYPOINT",
    ],
    is_likely_shell,
    conversation_variable: Some("CLAUDE_CODE_SESSION_ID"),
    own_folders: &[".claude"],
    instructions: &["CLAUDE.md", ".claude/CLAUDE.md"],
    // Recent versions load AGENTS.md where none of these exists. It is not listed, since a feature flag that Baton cannot
    // see may switch that off, and instructions given twice do less harm than instructions missed.
    loads: &["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"],
    follows_imports: true,
    hooks: Some(Protocol { read, is_headless: |_| is_headless(), ..Protocol::replying(render) }),
    folder,
    files,
    session_folder: Some(|machine| folder(machine).join("projects")),
    session_reader: Some(session::READER),
    launch: Some(launch::launch),
    hooks_switched_off: switches::find,
    obstacles: obstacles::find,
    denies_reading: read_rules::denied_by,
    ..BASE
};

/// The Claude Code permission rule that matches all of Baton's tools.
const SERVER_RULE: &str = "mcp__baton";

const SKILL_COMMAND: &str = "PreSkillShellCommand";

const EVENTS: &[Event] = &[
    Event::new("SessionStart", "start"),
    Event::new("UserPromptSubmit", "prompt"),
    Event::new("PreToolUse", "pre-tool"),
    // The commands written into a skill run as it is loaded, and are not tool calls.
    Event::new(SKILL_COMMAND, "pre-tool"),
    Event::new("Stop", "stop"),
    // Claude Code does not fire `Stop` after a rate limit or an interruption, which is when Baton most needs to record
    // the changes.
    Event::new("StopFailure", "stop"),
    Event::new("SessionEnd", "stop"),
    Event::new("PreCompact", "compact"),
];

/// The folder of Claude Code's managed settings, which an administrator controls.
const MANAGED: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else if cfg!(windows) {
    r"C:\Program Files\ClaudeCode"
} else {
    "/etc/claude-code"
};

fn folder(machine: &Machine) -> PathBuf {
    machine.folder_or("CLAUDE_CONFIG_DIR", ".claude")
}

fn state_file(machine: &Machine) -> PathBuf {
    machine.folder_or("CLAUDE_CONFIG_DIR", "").join(".claude.json")
}

fn settings_file(machine: &Machine) -> PathBuf {
    folder(machine).join("settings.json")
}

/// The paths of Claude Code's settings files for these projects, for the person and for the administrator. All of them
/// apply together.
fn all_settings_files(
    machine: &Machine,
    projects: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Vec<PathBuf> {
    let managed = Path::new(MANAGED);
    let drop_ins = managed.join("managed-settings.d").read_dir().into_iter().flatten().flatten();
    let in_projects = projects.into_iter().flat_map(|project| {
        ["settings.json", "settings.local.json"]
            .map(|name| project.as_ref().join(".claude").join(name))
    });
    let machine_wide = [settings_file(machine), managed.join("managed-settings.json")];
    in_projects.chain(machine_wide).chain(drop_ins.map(|file| file.path())).collect()
}

fn files(machine: &Machine) -> Vec<ConfigFile> {
    let servers = Servers { kind: Some("stdio"), ..Servers::USUAL };
    let allow =
        Permission { path: &["permissions"], key: "allow", grant: Grant::Item(SERVER_RULE) };
    let settings = Json::new(Syntax::Strict).hooks(Hooks::on(EVENTS)).permission(allow);
    vec![
        ConfigFile::new(state_file(machine), Json::new(Syntax::Strict).servers(servers)),
        ConfigFile::new(settings_file(machine), settings),
    ]
}

fn read(fields: Fields) -> Payload {
    let opened_folder = std::env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from);
    Payload { opened_folder, ..read_with_failure(fields) }
}

/// Reads the usual fields, and why the turn failed if the event is `StopFailure`.
pub(super) fn read_with_failure(fields: Fields) -> Payload {
    let failure = match fields.text("error") {
        Some("rate_limit") => Ending::RateLimit,
        _ => Ending::Error,
    };
    let mut payload = Payload::usual(fields);
    if payload.event == "StopFailure" {
        payload.cut_off(failure);
    }
    payload
}

/// Whether `CLAUDECODE` shows the agent's shell. Claude Code's extensions also set it in an IDE's terminals, where the
/// person types.
fn is_likely_shell() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let is_in_ide = is_set("CLAUDE_CODE_SSE_PORT")
        || is_set("TERMINAL_EMULATOR")
        || std::env::var_os("TERM_PROGRAM").is_some_and(|program| program == "vscode");
    is_set("CLAUDECODE") && !is_in_ide
}

fn is_headless() -> Option<bool> {
    std::env::var_os("CLAUDE_CODE_SESSION_ATTENDED").map(|attended| attended == "0")
}

fn render(reply: Reply, text: &str, payload: &Payload) -> Value {
    let permission = |decision| {
        let mut reply = reply::permission(decision, text);
        if payload.event == SKILL_COMMAND {
            reply["hookSpecificOutput"]["hookEventName"] = SKILL_COMMAND.into();
        }
        reply
    };
    match reply {
        Reply::Context => reply::context("SessionStart", text),
        Reply::Deny => permission("deny"),
        Reply::Warn => permission("ask"),
        Reply::Notice => reply::notice(text),
        // Use additional context rather than `"decision": "block"`, which Claude Code would show to the person as a
        // hook error.
        Reply::Continue => reply::context("Stop", text),
    }
}
