use super::Adapter;
use crate::Machine;
use crate::format::{ConfigFile, Json, Servers, Syntax};

/// Where the package from the Microsoft Store has its settings redirected to.
const PACKAGED: &str = r"Packages\Claude_pzs8sxrjxfjjc\LocalCache\Roaming\Claude";

pub fn adapter(machine: &Machine) -> Adapter {
    let packaged = machine.folder("LOCALAPPDATA").map(|local| local.join(PACKAGED));
    let folder = packaged
        .filter(|folder| folder.is_dir())
        .unwrap_or_else(|| machine.application_settings().join("Claude"));
    let config = Json::new(Syntax::Strict).servers(Servers::USUAL);
    Adapter {
        name: "Claude Desktop",
        program: "claude-desktop",
        files: vec![ConfigFile::new(folder.join("claude_desktop_config.json"), config)],
        folder,
        advice: Some(
            "Claude Desktop has no hooks and no project, so name the folder when you ask it to resume.",
        ),
        hooks_await: None,
    }
}
