//! Adapters: everything that differs between coding agents. To add a client, give it a folder here and a
//! `pub mod` line below.

// Agents in a terminal.
pub mod claude;
pub mod cline;
pub mod codex;
pub mod copilot;
pub mod gemini;
pub mod kilo;
pub mod opencode;
pub mod pi;
pub mod qwen;

// Editors.
pub mod cursor;
pub mod vscode;

// Chat applications.
pub mod claude_desktop;

mod rules;

use std::path::{Path, PathBuf};

use baton_api::clients::ClientId;
use baton_api::{Error, Result};

use crate::Machine;
use crate::commands::Commands;
use crate::format::ConfigFile;
use crate::hook::Protocol;
use crate::launch::Launch;
use crate::read_rules::Target;
use crate::session::Reader;
use crate::setup::Edit;

/// Every supported client, in the order in which they are shown. `build.rs` lists the `ADAPTER` of each module above.
pub static ADAPTERS: &[&Adapter] = include!(concat!(env!("OUT_DIR"), "/adapters.rs"));

pub struct Adapter {
    /// The client's name on Baton's command line, which is also its agent's name, such as `claude`.
    pub id: ClientId,
    /// The client's product name, such as "Claude Code".
    pub name: &'static str,
    /// The name of the client's executable on `PATH`.
    pub program: &'static str,
    /// The versions of the client that `tests/clients` runs, as `PROGRAM --version` prints them. Empty if it runs none.
    pub tested_versions: &'static [&'static str],
    /// Environment variables that the client sets in its agent's shell, by which Baton recognises that shell.
    pub shell_variables: &'static [&'static str],
    /// Recognises the agent's shell by a less certain sign. It is asked only when no client's variables are set.
    pub is_likely_shell: fn() -> bool,
    /// The environment variable in the agent's shell that holds the conversation's id.
    pub conversation_variable: Option<&'static str>,
    /// Where the client keeps its own files, relative to the home folder, on any system. These are never projects.
    pub own_folders: &'static [&'static str],
    /// The files, or folders of files, in a project from which only this client takes instructions.
    pub instructions: &'static [&'static str],
    /// The instruction files that the client gives its model by itself, so that the start hook need not.
    pub loads: &'static [&'static str],
    /// The instruction files that the client gives its model only where none of `loads` exists.
    pub loads_otherwise: &'static [&'static str],
    /// Whether the client also loads the files that its instruction files name as `@FILE`.
    pub follows_imports: bool,
    /// What the client puts before the name of one of Baton's tools when it tells a hook of a call.
    pub tool_prefix: &'static str,
    /// The format of the client's hook payloads and replies, if it has hooks.
    pub hooks: Option<Protocol>,
    /// Whether the agent can type into a program that it has started, with no hook being told.
    pub types_unchecked: bool,
    /// Returns the client's settings folder, which exists once the client has been run.
    pub(crate) folder: fn(&Machine) -> PathBuf,
    /// Returns the configuration files that set-up edits. The file that lists MCP servers must come first.
    pub(crate) files: fn(&Machine) -> Vec<ConfigFile>,
    /// Amends set-up's planned edits of those files, where a change to one of them calls for a change to another.
    pub(crate) amend_edits: fn(&mut [Edit], &Commands),
    /// Returns the folder of the client's session files, if Baton can read their format.
    pub(crate) session_folder: Option<fn(&Machine) -> PathBuf>,
    /// Finds and reads the conversations in the session folder.
    pub(crate) session_reader: Option<Reader>,
    /// Prepares the command that starts the client with a brief, if Baton supports that for this client.
    pub(crate) launch: Option<Launch>,
    /// Finds the client's settings and trust decisions that switch Baton's hooks off, and returns advice on each.
    pub(crate) hooks_switched_off: fn(&Machine) -> Vec<String>,
    /// Finds the client's settings that would keep Baton's tools from running, and returns advice on each.
    pub(crate) obstacles: fn(&Machine) -> Vec<String>,
    /// Returns the client's settings file, if any, that forbids its agent to read a given file without asking.
    pub(crate) denies_reading: fn(&Machine, &Target<'_>) -> Option<PathBuf>,
    /// Advice to show the person after connecting this client.
    pub(crate) advice: Option<&'static str>,
}

/// A client with no optional feature. Each adapter starts from this, and must give the five fields that come first here.
static BASE: Adapter = Adapter {
    id: ClientId::new(""),
    name: "",
    program: "",
    folder: |_| PathBuf::new(),
    files: |_| Vec::new(),
    tested_versions: &[],
    shell_variables: &[],
    is_likely_shell: || false,
    conversation_variable: None,
    own_folders: &[],
    instructions: &[],
    loads: &[],
    loads_otherwise: &[],
    follows_imports: false,
    tool_prefix: "mcp__baton__",
    hooks: None,
    amend_edits: |_, _| {},
    types_unchecked: false,
    session_folder: None,
    session_reader: None,
    launch: None,
    hooks_switched_off: |_| Vec::new(),
    obstacles: |_| Vec::new(),
    denies_reading: |_, _| None,
    advice: None,
};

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

    /// The names of the instruction files that the client gives its model by itself when it works in `folder`.
    pub fn loaded_in(&self, folder: &Path) -> &'static [&'static str] {
        let has_any = self.loads.iter().any(|name| folder.join(name).exists());
        if has_any || self.loads_otherwise.is_empty() { self.loads } else { self.loads_otherwise }
    }

    pub fn is_installed(&self, machine: &Machine) -> bool {
        (self.folder)(machine).is_dir()
            || (self.files)(machine).iter().any(|file| file.path.exists())
            || !machine.on_path(self.program).is_empty()
    }

    /// The client's executable, if it is on `PATH` and can be asked for its version. A client with no hooks and no
    /// command line is a desktop application, which would open its window instead.
    pub fn versioned_program(&self, machine: &Machine) -> Option<PathBuf> {
        let has_command_line = self.hooks.is_some() || self.launch.is_some();
        machine.on_path(self.program).into_iter().next().filter(|_| has_command_line)
    }

    /// Whether `baton continue` can start this client.
    pub fn can_be_started(&self) -> bool {
        self.launch.is_some()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_adapter_gives_what_the_base_leaves_empty() {
        let home = tempfile::tempdir().expect("a scratch folder");
        let data = baton_api::Home::at(home.path()).expect("a data folder");
        let machine = Machine::of_this_process(home.path().into(), data).expect("a machine");
        for adapter in ADAPTERS {
            let id = adapter.id.as_str();
            assert!(![id, adapter.name, adapter.program].contains(&""), "{id}");
            assert!(
                Adapter::named(id).is_ok_and(|first| std::ptr::eq(first, *adapter)),
                "{id} is taken"
            );
            assert!((adapter.folder)(&machine).is_absolute(), "{id}");
            assert!(!(adapter.files)(&machine).is_empty(), "{id}");
        }
    }

    #[test]
    fn the_manuals_table_and_the_fixtures_cover_what_each_adapter_does() {
        let here = PathBuf::from(env!("CARGO_MANIFEST_DIR"));
        let manual = std::fs::read_to_string(here.join("../../docs/clients.md")).unwrap();
        for adapter in ADAPTERS {
            let id = adapter.id.as_str();
            let start = format!("| {} | `{id}` |", adapter.name);
            let row = manual.lines().find_map(|line| line.strip_prefix(&start)).expect(&start);
            let (hooks, traces) = (adapter.hooks.is_some(), adapter.session_reader.is_some());
            // A cell that says "Run" is held to that by `tests/clients`, which takes its tests from the table.
            let mark = if adapter.tested_versions.is_empty() { "Docs" } else { "Run" };
            let cells = [true, hooks, hooks, traces, adapter.can_be_started()];
            assert_eq!(
                row,
                cells.map(|has| format!(" {} |", if has { mark } else { "No" })).concat(),
                "{id}"
            );

            let has = |name| here.join(format!("src/adapter/{id}/fixtures/{name}")).exists();
            assert_eq!([has("hooks.json"), has("cut_off.txt")], [hooks, traces], "{id}");
        }
    }

    /// A client is run if it has a driver in `tests/clients`. Its version is pinned in a package manifest there.
    #[test]
    fn the_tested_versions_are_those_that_the_client_tests_pin() {
        let tests = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../tests/clients");
        let is_manifest = |path: &PathBuf| {
            path.ends_with("package.json") || path.extension().is_some_and(|it| it == "txt")
        };
        let folders = crate::session::finder::entries(&tests).map(|entry| entry.path());
        let files =
            folders.chain([tests.clone()]).flat_map(|it| crate::session::finder::entries(&it));
        let manifests = files.map(|file| file.path()).filter(is_manifest);
        let pins: String = manifests.map(|path| std::fs::read_to_string(path).unwrap()).collect();
        for adapter in ADAPTERS {
            let id = adapter.id.as_str();
            let is_run =
                ["agents", "more"].iter().any(|it| tests.join(format!("{it}/{id}.js")).exists());
            assert_eq!(!adapter.tested_versions.is_empty(), is_run, "{id}");
            for version in adapter.tested_versions {
                let is_pin = |line: &str| {
                    line.contains(adapter.program)
                        && line.split(['"', '=']).any(|word| word.trim() == *version)
                };
                assert!(pins.lines().any(is_pin), "tests/clients does not pin {id} {version}");
            }
        }
    }
}
