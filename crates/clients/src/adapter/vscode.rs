use super::Adapter;
use crate::Machine;
use crate::format::{ConfigFile, Hooks, Json, Servers, Syntax};

pub fn adapter(machine: &Machine) -> Adapter {
    let folder = machine.application_settings().join("Code").join("User");
    let hooks_file = machine.user_home.join(".copilot").join("hooks").join("baton.json");
    let servers = Servers { key: "servers", kind: Some("stdio"), ..Servers::USUAL };
    let hooks = Hooks { grouped: false, ..Hooks::USUAL };
    Adapter {
        name: "VS Code",
        program: "code",
        files: vec![
            ConfigFile::new(folder.join("mcp.json"), Json::new(Syntax::Relaxed).servers(servers)),
            ConfigFile::new(hooks_file, Json::new(Syntax::Relaxed).hooks(hooks)),
        ],
        folder,
        advice: Some(
            "Trust the server `baton` if VS Code asks. It is in the default profile only.",
        ),
        hooks_await: None,
    }
}
