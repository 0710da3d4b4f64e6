//! All that differs between clients. To add a client, give it a folder here and a row in [`ADAPTERS`].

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
    /// The client's name on Baton's command line, and as an agent.
    pub id: ClientId,
    /// The name that its maker gives it.
    pub name: &'static str,
    /// Its name on `PATH`.
    pub program: &'static str,
    /// Variables that it sets for the commands that its agent runs.
    pub shell_variables: &'static [&'static str],
    /// The one among them that holds the conversation's id.
    pub conversation_variable: Option<&'static str>,
    /// How it talks to a hook, if it has hooks.
    pub hooks: Option<Protocol>,
    /// Where it keeps its settings, once it has been run.
    pub(crate) folder: fn(&Machine) -> PathBuf,
    /// The files that set-up edits. The one with the MCP servers comes first.
    pub(crate) files: fn(&Machine) -> Vec<ConfigFile>,
    /// Where it keeps its conversations, if Baton can read them.
    pub(crate) session_folder: Option<fn(&Machine) -> PathBuf>,
    /// Finds and reads the conversations in that folder.
    pub(crate) session_reader: Option<Reader>,
    /// How it is started with a brief, if Baton knows a way.
    pub(crate) launch: Option<Launch>,
    /// Finds what in its settings keeps Baton's hooks or tools from running, and says what to do about each.
    pub(crate) obstacles: fn(&Machine) -> Vec<String>,
    /// Finds the settings file, if any, that keeps its agent from reading a file unasked.
    pub(crate) denies_reading: fn(&Machine, &Target<'_>) -> Option<PathBuf>,
    /// What the person should know on connecting it.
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

    /// The ids of the clients that pass a test.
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
