//! Generates the command reference from clap's help output.

use crate::prelude::*;

/// What `baton … -h` prints.
struct Help(String);

impl Help {
    fn of(sandbox: &Sandbox, command: &str) -> Self {
        // Use a very wide terminal, so that no row is wrapped.
        Self(sandbox.baton(command).arg("-h").env("COLUMNS", "1000").ok())
    }

    fn about(&self) -> &str {
        self.0.lines().next().unwrap()
    }

    fn usage(&self) -> String {
        let line = self.0.lines().find_map(|line| line.strip_prefix("Usage: ")).unwrap();
        line.replace(" [OPTIONS]", "")
    }

    /// Each heading, and its rows as a name and a description.
    fn sections(&self) -> impl Iterator<Item = (&str, Vec<(&str, &str)>)> {
        let sections = self.0.split("\n\n").filter_map(|section| section.split_once(":\n"));
        sections.filter(|(heading, _)| *heading != "Examples").map(|(heading, rows)| {
            let rows =
                rows.lines().map(|row| row.trim().split_once("  ").unwrap_or((row.trim(), "")));
            (heading, rows.filter(|(name, _)| *name != "help").collect())
        })
    }
}

pub fn commands(sandbox: &Sandbox) -> String {
    let root = Help::of(sandbox, "");
    let (_, global) = root.sections().find(|(heading, _)| *heading == "Options").unwrap();
    let mut text = format!("\n## Options of every command\n{}", list(&global));
    for (group, commands) in root.sections().filter(|(heading, _)| *heading != "Options") {
        text += &format!("\n## {group}\n");
        text.extend(commands.iter().map(|(name, _)| describe(sandbox, name, &global)));
    }
    text
}

/// The reference for a command and all its subcommands. A command that only groups subcommands gets no entry of its
/// own.
fn describe(sandbox: &Sandbox, command: &str, global: &[(&str, &str)]) -> String {
    let help = Help::of(sandbox, command);
    let (below, own): (Vec<_>, Vec<_>) = help.sections().partition(|(it, _)| *it == "Commands");
    let mut text = String::new();
    if !help.usage().ends_with("<COMMAND>") {
        let mut rows = Vec::from_iter(own.into_iter().flat_map(|(_, rows)| rows));
        rows.retain(|(name, _)| global.iter().all(|(option, _)| option != name));
        text = format!("\n### `{}`\n\n{}.\n{}", help.usage(), help.about(), list(&rows));
    }
    for (name, _) in below.into_iter().flat_map(|(_, rows)| rows) {
        text += &describe(sandbox, &format!("{command} {name}"), global);
    }
    text
}

fn list(rows: &[(&str, &str)]) -> String {
    let item =
        |(name, about): &(&str, &str)| format!("- `{name}` {}", about.trim()).trim().to_owned();
    let items = String::from_iter(rows.iter().map(|row| item(row) + "\n"));
    if items.is_empty() { items } else { format!("\n{items}") }
}
