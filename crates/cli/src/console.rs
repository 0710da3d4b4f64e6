//! What every command shares: who is calling, how to reach the daemon, and how to print.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use baton_api::conversation::Clues;
use baton_api::wire::{Identity, Origin};
use baton_api::{Client, Error, Home, Operation, Result, printable};
use comfy_table::{ColumnConstraint, ContentArrangement, Table};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{shell, terminal};

/// Replacements for the text of errors. The daemon's messages name MCP tools, but a person at a terminal needs the
/// equivalent command.
const COMMANDS_FOR_TOOLS: [(&str, &str); 6] = [
    ("`list_work`", "`baton work list`"),
    ("`resume` gives the ids of the heads", "`baton work log` gives the ids"),
    ("`query_facts`", "`baton memory search`"),
    ("`fact_history`", "`baton memory history`"),
    ("`get_constraints`", "`baton constraint list`"),
    ("`artefact_list`", "`baton artefact list`"),
];

pub type Outcome = Result<ExitCode>;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Options {
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Act in this project, instead of the one that contains the working directory
    #[arg(long, global = true, value_name = "PATH|ID")]
    pub workspace: Option<String>,
    /// Use this data folder, whatever BATON_HOME says
    #[arg(long, global = true, value_name = "DIR")]
    pub home: Option<PathBuf>,
    /// Act as the person although this is a coding agent's shell; each use is recorded
    #[arg(long, global = true)]
    as_person: bool,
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

    /// What `--workspace` names, with a path made absolute, for an operation that takes a project as a filter.
    pub fn project(&self) -> Result<Option<String>> {
        let whole = |name: &str| match Path::new(name).is_dir() {
            true => Ok(absolute(name.as_ref())?.display().to_string()),
            false => Ok(name.to_owned()),
        };
        self.workspace().map(whole).transpose()
    }

    pub fn wants_json(&self) -> bool {
        self.options.json
    }

    /// A copy of this console whose calls act in the project at `folder`.
    pub fn at(&self, folder: &Path) -> Self {
        Self::new(Options { workspace: Some(folder.display().to_string()), ..self.options.clone() })
    }

    /// Who the command acts as. In a coding agent's shell it is that agent, unless `--as-person` is given.
    pub fn identity(&self) -> Identity {
        match (shell::agent(), self.options.as_person) {
            (None, _) => Identity::Person,
            (Some(agent), true) => Identity::PersonInShellOf(agent),
            (Some(agent), false) => Identity::Agent(agent),
        }
    }

    /// Refuses a command reserved for the person in an agent's shell. The daemon cannot enforce this for commands that
    /// do their work in this process.
    pub fn permit_command(&self) -> Result<()> {
        let Identity::Agent(agent) = self.identity() else { return Ok(()) };
        let arguments = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
        let Some(command) = baton_core::persons_command(&Vec::from_iter(arguments)) else {
            return Ok(());
        };
        Err(Error::denied(
            format!("`{command}` belongs to the person, not to {agent}."),
            "Ask the person to do it. A person typing in an agent's shell adds --as-person.",
        ))
    }

    /// A client that reports a stopped daemon, and does not start one.
    pub fn passive_client(&self, identity: Identity) -> Result<Client> {
        // If the working directory has been deleted, send an empty path. Sending no folder would make the call act on
        // global records.
        let folder = Some(std::env::current_dir().unwrap_or_default());
        let conversation = match &identity {
            Identity::Agent(agent) => shell::conversation(agent),
            _ => None,
        };
        let (workspace, clues) =
            (self.options.workspace.clone(), Box::new(Clues { conversation, ..Clues::default() }));
        Client::new(
            Home::find()?,
            Origin { identity, folder, workspace, clues, ..Origin::default() },
        )
    }

    pub fn client(&self) -> Result<Client> {
        Ok(self.passive_client(self.identity())?.starting(program()?))
    }

    pub fn call<O: Operation>(&self, input: &O) -> Result<O::Output> {
        self.client()?.call(input)
    }

    /// Prints `output` as JSON if `--json` was given, and otherwise as the text that `describe` returns.
    pub fn show<T: Serialize>(&self, output: &T, describe: impl FnOnce(&T) -> String) -> Outcome {
        let text = if self.options.json {
            terminal::harmless_json(&serde_json::to_string_pretty(output).map_err(Error::internal)?)
        } else {
            terminal::harmless(&describe(output))
        };
        written(writeln!(std::io::stdout(), "{text}"))
    }

    /// Prints a message ahead of the result, unless `--json` was given.
    pub fn tell(&self, text: &str) {
        if !self.options.json {
            let _ = writeln!(std::io::stdout(), "{}", terminal::harmless(text));
        }
    }

    pub fn fail(&self, error: &Error) -> ExitCode {
        if self.options.json {
            print_as_json(error);
        }
        self.warn(error);
        ExitCode::FAILURE
    }

    /// Prints an error on standard error as text, even if `--json` was given.
    pub fn warn(&self, error: &Error) {
        let mut next_step = error.next_step.clone();
        if !self.options.json {
            for (tool, command) in COMMANDS_FOR_TOOLS {
                next_step = next_step.replace(tool, command);
            }
        }
        let code = terminal::in_red(&format!("{}:", error.code));
        let words = printable(&format!("{} {next_step}", error.cause));
        let _ = writeln!(std::io::stderr(), "{code} {words}");
    }
}

/// Prints a command-line error as JSON if `--json` is among the arguments, since the calling program expects JSON.
pub fn report_misuse(error: &clap::Error) {
    if error.use_stderr() && std::env::args_os().any(|argument| argument == "--json") {
        let text = error.to_string();
        let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
        print_as_json(&Error::invalid(printable(cause) + ".", "--help gives the usage."));
    }
}

fn print_as_json(error: &Error) {
    let json = format!("{:#}", serde_json::json!({ "error": error }));
    let _ = writeln!(std::io::stdout(), "{}", terminal::harmless_json(&json));
}

/// Converts the result of writing to standard output into the command's outcome. A closed pipe, as with `| head`, is
/// not an error.
pub fn written(result: std::io::Result<()>) -> Outcome {
    match result {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::file("write", Path::new("standard output"), &error))
        }
        _ => Ok(ExitCode::SUCCESS),
    }
}

/// The path of the running `baton` binary, which is also used to start the daemon.
pub fn program() -> Result<PathBuf> {
    std::env::current_exe().map_err(Error::internal)
}

/// Whether this process is in a container that shares its host's Baton.
pub fn is_in_container() -> bool {
    Home::find().is_ok_and(|home| home.host_share().is_some())
}

/// Makes a path absolute before it is sent to the daemon, which has a different working directory.
pub fn absolute(path: &Path) -> Result<PathBuf> {
    let whole = std::path::absolute(path).map_err(|error| Error::file("find", path, &error))?;
    if whole.to_str().is_none() {
        return Err(Error::invalid(format!("The path {whole:?} is not Unicode."), "Rename it."));
    }
    Ok(whole)
}

/// Formats a table, or returns `when_empty` if there are no rows. Empty columns are left out, and cells may safely
/// contain untrusted text.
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
    let rows = Vec::from_iter(rows.into_iter().map(|row| row.map(|cell| printable(&cell))));
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if rows.iter().all(|row| row[index].is_empty()) {
            column.set_constraint(ColumnConstraint::Hidden);
        } else if rows.iter().all(|row| row[index].len() <= 24 && !row[index].contains(' ')) {
            // In a narrow terminal other columns may wrap, but an id must stay on one line so that it can be copied.
            column.set_constraint(ColumnConstraint::ContentWidth);
        }
    }
    table.add_rows(rows);
    if table.is_empty() { when_empty.to_owned() } else { table.trim_fmt() }
}

/// The footer that tells the person how to get the next page of a list. It is empty on the last page.
pub fn more(left_out: usize, next_cursor: Option<&str>) -> String {
    next_cursor
        .map_or_else(String::new, |cursor| format!("\n{left_out} more: add --cursor {cursor}"))
}

/// Formats a number with the singular or plural noun: "1 fact", "2 facts".
pub fn count(number: impl TryInto<u8> + std::fmt::Display + Copy, one: &str, many: &str) -> String {
    format!("{number} {}", if matches!(number.try_into(), Ok(1)) { one } else { many })
}

/// Formats a time in the local time zone, to the minute.
pub fn local_time(time: Timestamp) -> String {
    time.to_zoned(TimeZone::system()).strftime("%F %R %Z").to_string()
}

/// Parses an enum variant's JSON name, in which a space or a hyphen may stand for an underscore.
pub fn variant<T: DeserializeOwned>(name: &str) -> std::result::Result<T, serde_json::Error> {
    serde_json::from_value(name.to_lowercase().replace([' ', '-'], "_").into())
}

/// An enum variant's JSON name, with spaces in place of underscores.
pub fn word(variant: impl Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().replace('_', " ")
}
