use super::Adapter;
use crate::Machine;
use crate::format::{ConfigFile, Hooks, Json, Servers, Syntax};

const EVENTS: &[(&str, &str)] = &[
    ("SessionStart", "start"),
    ("PreToolUse", "pre-tool"),
    ("Stop", "stop"),
    // `Stop` does not come after a rate limit or an interruption, when a record of what was touched matters most.
    ("StopFailure", "stop"),
    ("SessionEnd", "stop"),
    ("PreCompact", "compact"),
];

pub fn adapter(machine: &Machine) -> Adapter {
    let folder = machine.folder_or("CLAUDE_CONFIG_DIR", ".claude");
    let state = machine.folder_or("CLAUDE_CONFIG_DIR", "").join(".claude.json");
    let settings = folder.join("settings.json");
    let hooks_await = (Syntax::Strict.peek(&settings)["disableAllHooks"] == true).then(|| {
        format!("Take `disableAllHooks` out of {}, or no hook will run.", settings.display())
    });
    let servers = Servers { kind: Some("stdio"), ..Servers::USUAL };
    let hooks = Hooks { events: EVENTS, ..Hooks::USUAL };
    Adapter {
        name: "Claude Code",
        program: "claude",
        folder,
        files: vec![
            ConfigFile::new(state, Json::new(Syntax::Strict).servers(servers)),
            ConfigFile::new(settings, Json::new(Syntax::Strict).hooks(hooks)),
        ],
        advice: None,
        hooks_await,
    }
}
