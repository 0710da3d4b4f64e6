use serde_json::json;

use super::Adapter;
use crate::Machine;
use crate::format::{ConfigFile, Json, Plugin, Servers, Syntax};

pub fn adapter(machine: &Machine) -> Adapter {
    let folder = machine.folder_or("XDG_CONFIG_HOME", ".config").join("opencode");
    // It merges the two, and the first here wins.
    let [commented, plain] = ["opencode.jsonc", "opencode.json"].map(|name| folder.join(name));
    let has_baton = |path| Syntax::Relaxed.peek(path)["mcp"]["baton"].is_object();
    let prefers_commented = has_baton(&commented) || commented.exists() && !has_baton(&plain);
    let servers = Servers { key: "mcp", kind: Some("local"), one_list: true, ..Servers::USUAL };
    // OpenCode would add this itself, and the file would no longer be as set-up left it.
    let schema = json!("https://opencode.ai/config.json");
    let config = Json::new(Syntax::Relaxed).header("$schema", schema).servers(servers);
    Adapter {
        name: "OpenCode",
        program: "opencode",
        files: vec![
            ConfigFile::new(if prefers_commented { commented } else { plain }, config),
            ConfigFile::new(folder.join("plugins").join("baton.js"), Plugin),
        ],
        folder,
        advice: None,
        hooks_await: None,
    }
}
