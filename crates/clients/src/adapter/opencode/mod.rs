//! The adapter for OpenCode. It cannot run commands as hooks, so Baton installs a plugin that runs them.

mod database;
mod launch;
mod obstacles;
mod read_rules;
mod session;
#[cfg(test)]
mod session_tests;

use std::path::{Path, PathBuf};

use baton_api::clients::ClientId;
use baton_api::trace::Ending;
use serde_json::{Value, json};

use super::{Adapter, BASE, rules};
use crate::Machine;
use crate::format::{ConfigFile, Grant, Json, Permission, Plugin, Servers, Syntax};
use crate::hook::{Fields, Payload, Protocol, Reply};
use crate::process::ClientProcess;

pub static ADAPTER: Adapter = Adapter {
    id: ClientId::new("opencode"),
    name: "OpenCode",
    program: "opencode",
    tested_versions: &["1.19.5"],
    shell_variables: &["OPENCODE", "OPENCODE_PID"],
    own_folders: &[".config/opencode"],
    tool_prefix: "baton_",
    loads: &["AGENTS.md"],
    hooks: Some(Protocol { read, is_headless, ..Protocol::replying(render) }),
    folder,
    files,
    session_folder: Some(|machine| {
        machine.folder_or("XDG_DATA_HOME", ".local/share").join("opencode")
    }),
    session_reader: Some(session::READER),
    launch: Some(launch::launch),
    // This is the variable behind `--pure`, which loads no plugin.
    hooks_switched_off: |machine| rules::hooks_off_by_variables(machine, &["OPENCODE_PURE"]),
    obstacles: obstacles::find,
    denies_reading: read_rules::denied_by,
    ..BASE
};

/// OpenCode's configuration files. It merges them, and the later one takes priority.
const CONFIG_FILES: [&str; 2] = ["opencode.json", "opencode.jsonc"];

fn folder(machine: &Machine) -> PathBuf {
    machine.folder_or("XDG_CONFIG_HOME", ".config").join("opencode")
}

fn files(machine: &Machine) -> Vec<ConfigFile> {
    let servers = Servers { key: "mcp", kind: Some("local"), one_list: true, ..Servers::USUAL };
    // Add `$schema` now. Otherwise OpenCode adds it later, and `--undo` would find the file changed since set-up.
    let schema = json!("https://opencode.ai/config.json");
    let allow =
        Permission { path: &["permission"], key: "baton_*", grant: Grant::Value(json!("allow")) };
    let config =
        Json::new(Syntax::Relaxed).header("$schema", schema).servers(servers).permission(allow);
    let plugin = Plugin { client: &ADAPTER.id, source: include_str!("plugin.js") };
    vec![
        ConfigFile::new(config_file(machine), config),
        ConfigFile::new(folder(machine).join("plugins").join("baton.js"), plugin),
    ]
}

/// The paths of OpenCode's configuration files for the person and for these projects, in the order in which it merges
/// them.
fn all_config_files(
    machine: &Machine,
    projects: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Vec<PathBuf> {
    let in_projects = projects
        .into_iter()
        .flat_map(|project| [project.as_ref().to_owned(), project.as_ref().join(".opencode")]);
    let folders = std::iter::once(folder(machine)).chain(in_projects);
    folders.flat_map(|folder| CONFIG_FILES.map(|name| folder.join(name))).collect()
}

/// The configuration file for set-up to edit: the one that already has Baton's server, or else the one that takes
/// priority.
fn config_file(machine: &Machine) -> PathBuf {
    let [plain, commented] = CONFIG_FILES.map(|name| folder(machine).join(name));
    let has_baton = |path| Syntax::Relaxed.peek(path)["mcp"]["baton"].is_object();
    let prefers_commented = has_baton(&commented) || commented.exists() && !has_baton(&plain);
    if prefers_commented { commented } else { plain }
}

fn read(mut fields: Fields) -> Payload {
    let error = fields.take("error");
    let mut payload = Payload::usual(fields);
    if error["name"] == "MessageAbortedError" {
        payload.cut_off(Ending::Interrupted);
    } else if error["status"] == 429 {
        payload.cut_off(Ending::RateLimit);
    } else if !error.is_null() {
        payload.cut_off(Ending::Error);
    }
    payload
}

/// Tells from OpenCode's command line whether it runs without a person. Returns `None` for its server modes, which any
/// kind of front end may use.
fn is_headless(launch: &ClientProcess) -> Option<bool> {
    let arguments = launch.arguments_of(ADAPTER.program)?;
    if arguments.contains(&"run") {
        return Some(true);
    }
    (!arguments.contains(&"serve")).then_some(false)
}

fn render(reply: Reply, text: &str, _: &Payload) -> Value {
    match reply {
        Reply::Context => json!({ "context": text }),
        Reply::Deny => json!({ "deny": text }),
        Reply::Warn | Reply::Notice => json!({ "warning": text }),
        Reply::Continue => json!({ "prompt": text }),
    }
}
