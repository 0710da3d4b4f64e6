//! What differs between clients: where their files are, and what goes in each.

mod claude;
mod claude_desktop;
mod codex;
mod cursor;
mod gemini;
mod opencode;
mod vscode;

use std::path::PathBuf;

use baton_api::clients::ClientId;

use crate::Machine;
use crate::format::ConfigFile;

pub struct Adapter {
    pub name: &'static str,
    /// The name that it goes by on `PATH`.
    pub program: &'static str,
    /// Where it keeps its settings, once it has been run.
    pub folder: PathBuf,
    pub files: Vec<ConfigFile>,
    /// What to know on connecting it.
    pub advice: Option<&'static str>,
    /// What its settings show that the person must still do for the hooks to run.
    pub hooks_await: Option<String>,
}

impl Adapter {
    pub fn of(client: ClientId, machine: &Machine) -> Self {
        match client {
            ClientId::Claude => claude::adapter(machine),
            ClientId::Codex => codex::adapter(machine),
            ClientId::Gemini => gemini::adapter(machine),
            ClientId::Opencode => opencode::adapter(machine),
            ClientId::Cursor => cursor::adapter(machine),
            ClientId::Vscode => vscode::adapter(machine),
            ClientId::ClaudeDesktop => claude_desktop::adapter(machine),
        }
    }

    pub fn is_installed(&self, machine: &Machine) -> bool {
        self.folder.is_dir()
            || self.files.iter().any(|file| file.path.exists())
            || !machine.on_path(self.program).is_empty()
    }
}
