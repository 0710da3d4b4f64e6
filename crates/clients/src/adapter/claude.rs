use super::Adapter;
use crate::Machine;
use crate::format::{ConfigFile, Dialect, Hooks, Json, Servers};

pub fn adapter(machine: &Machine) -> Adapter {
    let folder = machine.folder_or("CLAUDE_CONFIG_DIR", ".claude");
    let state = machine.folder_or("CLAUDE_CONFIG_DIR", "").join(".claude.json");
    let settings = folder.join("settings.json");
    let hooks_await = (Dialect::Strict.peek(&settings)["disableAllHooks"] == true).then(|| {
        format!("Take `disableAllHooks` out of {}, or no hook will run.", settings.display())
    });
    let servers = Servers { kind: Some("stdio"), ..Servers::USUAL };
    Adapter {
        name: "Claude Code",
        program: "claude",
        folder,
        files: vec![
            ConfigFile::new(state, Json::new(Dialect::Strict).servers(servers)),
            ConfigFile::new(settings, Json::new(Dialect::Strict).hooks(Hooks::USUAL)),
        ],
        advice: None,
        hooks_await,
    }
}
