//! The adapter for Cursor.

mod files;
mod session;
#[cfg(test)]
mod session_tests;

use std::path::{Path, PathBuf};

use baton_api::clients::ClientId;
use baton_api::trace::Ending;
use serde_json::{Map, Value, json};

use super::{Adapter, BASE, claude};
use crate::Machine;
use crate::format::{ConfigFile, Event, Hooks, Json, Servers, Syntax};
use crate::hook::{Borrowing, Fields, Payload, Protocol, Reply, Telltale, Tool, absolute_path};

pub static ADAPTER: Adapter = Adapter {
    id: ClientId::new("cursor"),
    name: "Cursor",
    program: "cursor",
    shell_variables: &["CURSOR_AGENT"],
    own_folders: &[".cursor"],
    instructions: &[".cursorrules", ".cursor/rules"],
    // Cursor does not tell a hook which server a tool belongs to.
    tool_prefix: "",
    loads: &["AGENTS.md", "CLAUDE.md"],
    hooks: Some(Protocol {
        read,
        borrows: Some(Borrowing {
            from: &[&claude::ADAPTER],
            telltale: Telltale::Fields(&["cursor_version", "workspace_roots"]),
            has_own_hook: None,
        }),
        ..Protocol::replying(render)
    }),
    folder,
    files,
    session_folder: Some(|machine| folder(machine).join("projects")),
    session_reader: Some(session::READER),
    denies_reading: |_, target| target.ignored_by(".cursorignore"),
    ..BASE
};

const EVENTS: &[Event] = &[
    Event::new("sessionStart", "start"),
    Event::new("beforeSubmitPrompt", "prompt"),
    Event::new("preToolUse", "pre-tool"),
    Event::new("stop", "stop"),
    Event::new("sessionEnd", "stop"),
    Event::new("preCompact", "compact"),
];

fn folder(machine: &Machine) -> PathBuf {
    machine.user_home.join(".cursor")
}

fn files(machine: &Machine) -> Vec<ConfigFile> {
    let folder = folder(machine);
    // Cursor starts user-level MCP servers in the home folder, so the project has to be passed as an argument.
    let servers = Servers { arguments: &["--workspace", "${workspaceFolder}"], ..Servers::USUAL };
    let hooks = Hooks { grouped: false, typed: false, ..Hooks::on(EVENTS) };
    let json = || Json::new(Syntax::Relaxed);
    vec![
        ConfigFile::new(folder.join("mcp.json"), json().servers(servers)),
        ConfigFile::new(folder.join("hooks.json"), json().header("version", json!(1)).hooks(hooks)),
    ]
}

fn read(mut fields: Fields) -> Payload {
    fields.rename("conversation_id", "session_id");
    let [roots, status, loops, command] =
        ["workspace_roots", "status", "loop_count", "command"].map(|name| fields.take(name));
    let mut payload = Payload::usual(fields);
    payload.opened_folder = opened_folder(&roots, payload.working_directory.as_deref());
    payload.may_continue &= loops.is_null() || loops == 0;
    match status.as_str() {
        None | Some("completed") => {}
        Some("aborted") => payload.cut_off(Ending::Interrupted),
        Some(_) => payload.cut_off(Ending::Error),
    }
    payload.tool = match payload.tool {
        // Cursor reports an MCP call in two events, and only one of them prefixes the tool's name with `MCP:`. Strip it
        // so that they match.
        Some(tool) => Some(Tool { name: tool.name.trim_start_matches("MCP:").to_owned(), ..tool }),
        // Cursor's `beforeShellExecution` event has a command but no tool name, so make one up.
        None => (!command.is_null()).then(|| Tool {
            name: "Shell".to_owned(),
            parameters: Map::from_iter([("command".to_owned(), command)]),
        }),
    };
    payload
}

/// Of the folders open in the editor, the one that contains the working directory, or else the first.
fn opened_folder(roots: &Value, working_directory: Option<&Path>) -> Option<PathBuf> {
    let mut roots = roots.as_array()?.iter().filter_map(Value::as_str).filter_map(absolute_path);
    let holds_call = |root: &PathBuf| working_directory.is_some_and(|cwd| cwd.starts_with(root));
    roots.clone().find(holds_call).or_else(|| roots.next())
}

fn render(reply: Reply, text: &str, _: &Payload) -> Value {
    let permission =
        |decision| json!({ "permission": decision, "agent_message": text, "user_message": text });
    match reply {
        Reply::Context => json!({ "additional_context": text }),
        Reply::Deny => permission("deny"),
        // Cursor shows a hook's message only along with a decision. Use "ask", since "allow" would skip the person's
        // own permission prompt.
        Reply::Warn | Reply::Notice => permission("ask"),
        Reply::Continue => json!({ "followup_message": text }),
    }
}
