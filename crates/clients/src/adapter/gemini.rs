use super::Adapter;
use crate::Machine;
use crate::format::{ConfigFile, Hooks, Json, Servers, Syntax};

const EVENTS: &[(&str, &str)] = &[
    ("SessionStart", "start"),
    ("BeforeTool", "pre-tool"),
    ("AfterAgent", "stop"),
    ("PreCompress", "compact"),
];

pub fn adapter(machine: &Machine) -> Adapter {
    let folder = machine.folder_or("GEMINI_CLI_HOME", "").join(".gemini");
    let hooks = Hooks {
        events: EVENTS,
        // In milliseconds.
        timeout: Hooks::USUAL.timeout * 1000,
        ..Hooks::USUAL
    };
    let settings = Json::new(Syntax::Commented).servers(Servers::USUAL).hooks(hooks);
    Adapter {
        name: "Gemini CLI",
        program: "gemini",
        files: vec![ConfigFile::new(folder.join("settings.json"), settings)],
        folder,
        advice: Some(
            "Trust your project's folder when Gemini CLI asks. Elsewhere it starts no server.",
        ),
        hooks_await: None,
    }
}
