use serde_json::json;

use super::Adapter;
use crate::Machine;
use crate::format::{ConfigFile, Hooks, Json, Servers, Syntax};

const EVENTS: &[(&str, &str)] = &[
    ("sessionStart", "start"),
    ("preToolUse", "pre-tool"),
    ("stop", "stop"),
    ("preCompact", "compact"),
];

pub fn adapter(machine: &Machine) -> Adapter {
    let folder = machine.user_home.join(".cursor");
    // It starts the person's servers in the home folder.
    let servers = Servers { arguments: &["--workspace", "${workspaceFolder}"], ..Servers::USUAL };
    let hooks = Hooks { events: EVENTS, grouped: false, typed: false, ..Hooks::USUAL };
    let json = || Json::new(Syntax::Relaxed);
    Adapter {
        name: "Cursor",
        program: "cursor",
        files: vec![
            ConfigFile::new(folder.join("mcp.json"), json().servers(servers)),
            ConfigFile::new(
                folder.join("hooks.json"),
                json().header("version", json!(1)).hooks(hooks),
            ),
        ],
        folder,
        advice: None,
        hooks_await: None,
    }
}
