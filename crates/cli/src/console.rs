//! What every command shares: who is calling, how to reach the daemon, and how to print.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use baton_api::wire::{Identity, Origin};
use baton_api::{Client, Error, Home, Operation, Result, printable};
use comfy_table::{ContentArrangement, Table};
use serde::Serialize;

use crate::shell;

pub type Outcome = Result<ExitCode>;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Options {
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Act in this project, not the one of the working directory
    #[arg(long, global = true, value_name = "PATH|ID")]
    pub workspace: Option<String>,
    /// Say that a person is typing in this agent's shell; it is recorded
    #[arg(long, global = true)]
    pub as_person: bool,
}

pub struct Console {
    options: Options,
}

impl Console {
    pub fn new(options: Options) -> Self {
        Self { options }
    }

    /// What `--workspace` names.
    pub fn workspace(&self) -> Option<&str> {
        self.options.workspace.as_deref()
    }

    pub fn is_json(&self) -> bool {
        self.options.json
    }

    /// The same console, acting in this folder.
    pub fn at(&self, folder: &Path) -> Self {
        Self::new(Options { workspace: Some(folder.display().to_string()), ..self.options.clone() })
    }

    /// In a coding agent's shell, a command acts as that agent.
    pub fn identity(&self) -> Identity {
        match (shell::agent(), self.options.as_person) {
            (None, _) => Identity::Person,
            (Some(agent), true) => Identity::PersonInShellOf(agent.to_owned()),
            (Some(agent), false) => Identity::Agent(agent.to_owned()),
        }
    }

    /// A client that reports a stopped daemon, and does not start one.
    pub fn passive_client(&self, identity: Identity) -> Result<Client> {
        // A name that is not Unicode cannot be sent, and then there is no working directory to go by.
        let folder = std::env::current_dir().ok().filter(|folder| folder.to_str().is_some());
        Client::new(
            Home::find()?,
            Origin { identity, folder, workspace: self.options.workspace.clone(), run: None },
        )
    }

    pub fn client(&self) -> Result<Client> {
        Ok(self.passive_client(self.identity())?.starting(program()?))
    }

    pub fn call<O: Operation>(&self, input: &O) -> Result<O::Output> {
        self.client()?.call(input)
    }

    /// Prints `output` as JSON or, for a person, as `describe` words it.
    pub fn show<T: Serialize>(&self, output: &T, describe: impl FnOnce(&T) -> String) -> Outcome {
        let text = if self.options.json {
            serde_json::to_string_pretty(output).map_err(Error::internal)?
        } else {
            describe(output)
        };
        // A reader that has left, as `head` does, is no fault.
        let _ = writeln!(std::io::stdout(), "{text}");
        Ok(ExitCode::SUCCESS)
    }

    /// Prints something ahead of the result, for a person only.
    pub fn tell(&self, text: &str) {
        if !self.options.json {
            let _ = writeln!(std::io::stdout(), "{text}");
        }
    }

    pub fn fail(&self, error: &Error) -> ExitCode {
        if self.options.json {
            let _ = self.show(&serde_json::json!({ "error": error }), |_| String::new());
        }
        let _ = writeln!(std::io::stderr(), "{}", printable(&error.to_string()));
        ExitCode::FAILURE
    }
}

/// This binary, which also runs the daemon.
pub fn program() -> Result<PathBuf> {
    std::env::current_exe().map_err(Error::internal)
}

/// Rows under their headings, or `when_empty`. Cells may hold stored text.
pub fn table<const N: usize>(
    headings: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
    when_empty: &str,
) -> String {
    let mut table = Table::new();
    table
        .load_style(comfy_table::presets::NOTHING)
        .set_content_arrangement(ContentArrangement::Dynamic)
        .set_header(headings);
    table.add_rows(rows.into_iter().map(|row| row.map(|cell| printable(&cell))));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    if table.is_empty() { when_empty.to_owned() } else { table.trim_fmt() }
}

/// The line under a list that has more pages.
pub fn more(left_out: usize, next_cursor: Option<&str>) -> String {
    next_cursor
        .map_or_else(String::new, |cursor| format!("\n{left_out} more: add --cursor {cursor}"))
}

/// A variant as the JSON has it, with spaces.
pub fn word(variant: impl Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().replace('_', " ")
}
