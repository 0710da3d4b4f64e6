//! The adapter for Claude Desktop.

use std::path::PathBuf;

use baton_api::clients::ClientId;

use super::{Adapter, BASE};
use crate::Machine;
use crate::format::{ConfigFile, Json, Servers, Syntax};

pub static ADAPTER: Adapter = Adapter {
    id: ClientId::new("claude-desktop"),
    name: "Claude Desktop",
    program: "claude-desktop",
    own_folders: &[
        ".config/Claude",
        "AppData/Roaming/Claude",
        "Library/Application Support/Claude",
    ],
    folder,
    files,
    advice: Some(
        "Claude Desktop has no hooks and no project, so name the folder when you ask it to resume.",
    ),
    ..BASE
};

/// The folder to which Windows redirects the settings of the Microsoft Store version.
const PACKAGED: &str = r"Packages\Claude_pzs8sxrjxfjjc\LocalCache\Roaming\Claude";

fn folder(machine: &Machine) -> PathBuf {
    let packaged = machine.folder("LOCALAPPDATA").map(|local| local.join(PACKAGED));
    packaged
        .filter(|folder| folder.is_dir())
        .unwrap_or_else(|| machine.application_settings().join("Claude"))
}

fn files(machine: &Machine) -> Vec<ConfigFile> {
    let config = Json::new(Syntax::Strict).servers(Servers::USUAL);
    vec![ConfigFile::new(folder(machine).join("claude_desktop_config.json"), config)]
}
