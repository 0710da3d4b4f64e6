//! Adapters: everything that differs between coding agents. To add a client, give it a folder here and a row in
//! [`ADAPTERS`].

mod claude;
mod claude_desktop;
mod codex;
mod cursor;
mod gemini;
mod opencode;
mod vscode;

mod rules;

use std::path::PathBuf;

use baton_api::clients::ClientId;
use baton_api::{Error, Result};

use crate::Machine;
use crate::format::ConfigFile;
use crate::hook::Protocol;
use crate::launch::Launch;
use crate::read_rules::Target;
use crate::session::Reader;

/// Every supported client, in the order in which they are shown.
pub static ADAPTERS: &[&Adapter] = &[
    &claude::ADAPTER,
    &codex::ADAPTER,
    &gemini::ADAPTER,
    &opencode::ADAPTER,
    &cursor::ADAPTER,
    &vscode::ADAPTER,
    &claude_desktop::ADAPTER,
];

pub struct Adapter {
    /// The client's name on Baton's command line, which is also its agent's name, such as `claude`.
    pub id: ClientId,
    /// The client's product name, such as "Claude Code".
    pub name: &'static str,
    /// The name of the client's executable on `PATH`.
    pub program: &'static str,
    /// Environment variables that the client sets in its agent's shell, by which Baton recognises that shell.
    pub shell_variables: &'static [&'static str],
    /// The environment variable in the agent's shell that holds the conversation's id.
    pub conversation_variable: Option<&'static str>,
    /// The format of the client's hook payloads and replies, if it has hooks.
    pub hooks: Option<Protocol>,
    /// Returns the client's settings folder, which exists once the client has been run.
    pub(crate) folder: fn(&Machine) -> PathBuf,
    /// Returns the configuration files that set-up edits. The file that lists MCP servers must come first.
    pub(crate) files: fn(&Machine) -> Vec<ConfigFile>,
    /// Returns the folder of the client's session files, if Baton can read their format.
    pub(crate) session_folder: Option<fn(&Machine) -> PathBuf>,
    /// Finds and reads the conversations in the session folder.
    pub(crate) session_reader: Option<Reader>,
    /// Prepares the command that starts the client with a brief, if Baton supports that for this client.
    pub(crate) launch: Option<Launch>,
    /// Finds the client's settings that would keep Baton's hooks or tools from running, and returns advice on each.
    pub(crate) obstacles: fn(&Machine) -> Vec<String>,
    /// Returns the client's settings file, if any, that forbids its agent to read a given file without asking.
    pub(crate) denies_reading: fn(&Machine, &Target<'_>) -> Option<PathBuf>,
    /// Advice to show the user after connecting this client.
    pub(crate) advice: Option<&'static str>,
}

impl Adapter {
    /// The adapter with this id, in any letter case.
    pub fn named(id: &str) -> Result<&'static Self> {
        let found = ADAPTERS.iter().find(|adapter| id.eq_ignore_ascii_case(adapter.id.as_str()));
        found.copied().ok_or_else(|| {
            let next_step = format!("Choose from {}.", Self::ids(|_| true).join(", "));
            Error::invalid(format!("There is no client named {id:.40?}."), next_step)
        })
    }

    /// The ids of the clients for which `is_wanted` is true.
    pub fn ids(is_wanted: impl Fn(&Self) -> bool) -> Vec<&'static str> {
        let wanted = ADAPTERS.iter().filter(|adapter| is_wanted(adapter));
        wanted.map(|adapter| adapter.id.as_str()).collect()
    }

    pub fn is_installed(&self, machine: &Machine) -> bool {
        (self.folder)(machine).is_dir()
            || (self.files)(machine).iter().any(|file| file.path.exists())
            || !machine.on_path(self.program).is_empty()
    }

    pub(crate) fn session_folder(&self, machine: &Machine) -> Option<PathBuf> {
        self.session_folder.map(|folder| folder(machine))
    }
}

/// The session folders that exist on this machine, whether or not the person has agreed to their being read.
pub fn installed_session_folders(machine: &Machine) -> Vec<(ClientId, PathBuf)> {
    let existing = |adapter: &&Adapter| {
        let folder = adapter.session_folder(machine).filter(|folder| folder.is_dir())?;
        Some((adapter.id.clone(), folder))
    };
    ADAPTERS.iter().filter_map(existing).collect()
}
