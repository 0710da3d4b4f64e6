//! Adds and removes Baton's server and hooks in a client's TOML configuration.

mod hooks;

use std::path::{Path, PathBuf};

use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike, Value};

use super::{EditError, Format, History, Hooks, NAME};
use crate::commands::{Commands, Server};

const SERVERS: &str = "mcp_servers";

pub struct Toml {
    /// The key and value that let Baton's tools run without a prompt. If the person has already set the key, their
    /// value is kept.
    pub permission: (&'static str, &'static str),
    pub hooks: Hooks,
}

impl Toml {
    /// The parsed contents of a TOML file, or null if it cannot be read or parsed.
    pub fn peek(path: &Path) -> serde_json::Value {
        toml::from_str(&super::text::peek(path)).unwrap_or_default()
    }

    fn has_permission(&self, text: &str) -> bool {
        let (key, value) = self.permission;
        parse(text).is_ok_and(|document| {
            entry(&document).and_then(|entry| entry.get(key)?.as_str()) == Some(value)
        })
    }

    fn add_server(&self, text: &str, commands: &Commands) -> Result<String, EditError> {
        let mut document = parse(text)?;
        let arguments = Array::from_iter(commands.server_arguments(&[]));
        let mut fields =
            vec![("command", Value::from(commands.program())), ("args", arguments.into())];
        if self.lacks_permission(text) {
            fields.push((self.permission.0, self.permission.1.into()));
        }
        if let Some(entry) = entry_mut(&mut document) {
            for (key, value) in fields {
                set(entry, key, value);
            }
            return Ok(document.to_string());
        }
        match document.get_mut(SERVERS) {
            Some(Item::Value(Value::InlineTable(servers))) => {
                servers.insert(NAME, InlineTable::from_iter(fields).into());
                Ok(document.to_string())
            }
            // Append the new table at the very end of the text, so that it does not separate another table from the
            // comments after it.
            None | Some(Item::Table(_)) => {
                let gap = match text.chars().last() {
                    None => "",
                    Some('\n') => "\n",
                    Some(_) => "\n\n",
                };
                Ok(format!("{text}{gap}[{SERVERS}.{NAME}]\n{}", Table::from_iter(fields)))
            }
            Some(_) => Err(format!("has an `{SERVERS}` that is not a table")),
        }
    }

    fn remove_server(&self, text: &str, history: Option<History>) -> Result<String, EditError> {
        if !self.server(text)?.is_some_and(|server| server.is_ours()) {
            return Ok(text.to_owned());
        }
        let mut document = parse(text)?;
        let original = history.and_then(|history| parse(history.original).ok()).unwrap_or_default();
        if let (Some(former), Some(entry)) = (entry(&original), entry_mut(&mut document)) {
            for key in ["command", "args"] {
                match former.get(key).and_then(Item::as_value) {
                    Some(value) => set(entry, key, value.clone()),
                    None => drop(entry.remove(key)),
                }
            }
            let is_added =
                history.is_some_and(|it| it.shows_added(|text| self.has_permission(text)));
            if is_added && self.has_permission(text) {
                entry.remove(self.permission.0);
            }
        } else if let Some(servers) = document[SERVERS].as_table_like_mut()
            && let Some(Item::Table(removed)) = servers.remove(NAME)
        {
            keep_comments_above(&removed, &mut document);
        }
        Ok(document.to_string())
    }
}

impl Format for Toml {
    fn add(&self, text: &str, commands: &Commands) -> Result<String, EditError> {
        let text = self.add_server(text, commands)?;
        hooks::apply(self.hooks.adding(&hooks::lists(&text), commands), &text)
    }

    fn remove(
        &self,
        text: &str,
        history: Option<History>,
        commands: &Commands,
    ) -> Result<String, EditError> {
        self.remove_server(&self.remove_hooks(text, commands)?, history)
    }

    fn server(&self, text: &str) -> Result<Option<Server>, EditError> {
        Ok(entry(&parse(text)?).map(|entry| Server {
            command: ["command", "args"]
                .iter()
                .filter_map(|key| entry.get(key)?.as_value())
                .flat_map(words)
                .collect(),
            home_variable: entry
                .get("env")
                .and_then(|env| env.get("BATON_HOME")?.as_str())
                .map(Into::into),
            enabled: entry.get("enabled").and_then(Item::as_bool) != Some(false),
        }))
    }

    fn has_hooks(&self, text: &str, commands: &Commands) -> bool {
        self.hooks.are_in(&hooks::lists(text), commands)
    }

    fn remove_hooks(&self, text: &str, commands: &Commands) -> Result<String, EditError> {
        hooks::apply(Hooks::removing(&hooks::lists(text), commands), text)
    }

    fn hook_flaws(&self, text: &str, commands: &Commands) -> Vec<(&'static str, String)> {
        self.hooks.flaws(&hooks::lists(text), commands)
    }

    fn hook_scripts(&self, text: &str, commands: &Commands) -> Vec<PathBuf> {
        Hooks::scripts(&hooks::lists(text), commands)
    }

    fn lacks_permission(&self, text: &str) -> bool {
        parse(text).is_ok_and(|document| {
            entry(&document).and_then(|entry| entry.get(self.permission.0)).is_none()
        })
    }
}

fn parse(text: &str) -> Result<DocumentMut, EditError> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let start = error.span().map_or(0, |span| span.start);
        let line = text.bytes().take(start).filter(|byte| *byte == b'\n').count() + 1;
        format!("is not valid TOML: {} on line {line}", error.message().trim())
    })
}

fn entry(document: &DocumentMut) -> Option<&Item> {
    document.get(SERVERS)?.get(NAME)
}

fn entry_mut(document: &mut DocumentMut) -> Option<&mut dyn TableLike> {
    document.get_mut(SERVERS)?.as_table_like_mut()?.get_mut(NAME)?.as_table_like_mut()
}

fn words(value: &Value) -> Vec<String> {
    match value {
        Value::Array(values) => values.iter().flat_map(words).collect(),
        _ => value.as_str().map(Into::into).into_iter().collect(),
    }
}

/// Sets a key, keeping its comment. If it already has an equal value, its text is left untouched.
fn set(entry: &mut dyn TableLike, key: &str, mut value: Value) {
    match entry.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) if words(old) == words(&value) => {}
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => drop(entry.insert(key, value.into())),
    }
}

/// Keeps the person's comments above a removed table, by attaching them to whatever follows. `toml_edit` would delete
/// them with the table.
fn keep_comments_above(removed: &Table, document: &mut DocumentMut) {
    let above = |table: &Table| {
        table.decor().prefix().and_then(|prefix| prefix.as_str()).unwrap_or_default().to_owned()
    };
    let comments = above(removed);
    if !comments.contains('#') {
        return;
    }
    let comments = format!("{}\n", comments.trim_end());
    let mut later = Vec::new();
    each_table(document, &mut |table| {
        later.extend(table.position().filter(|at| Some(*at) > removed.position()))
    });
    match later.into_iter().min() {
        Some(next) => each_table(document, &mut |table| {
            if table.position() == Some(next) {
                let prefix = comments.clone() + &above(table);
                table.decor_mut().set_prefix(prefix);
            }
        }),
        None => {
            let trailing = comments + document.trailing().as_str().unwrap_or_default();
            document.set_trailing(trailing);
        }
    }
}

/// Visits each table below `parent` that has its own `[header]` line.
fn each_table(parent: &mut Table, visit: &mut dyn FnMut(&mut Table)) {
    for (_, item) in parent.iter_mut() {
        let tables = match item {
            Item::Table(table) => vec![table],
            Item::ArrayOfTables(tables) => tables.iter_mut().collect(),
            _ => Vec::new(),
        };
        for table in tables {
            if !table.is_implicit() && !table.is_dotted() {
                visit(table);
            }
            each_table(table, visit);
        }
    }
}
