//! Parses a workspace's load order: its list of the files that an agent should read at start-up. It may be a table, a
//! list, prose steps or `@FILE` lines.

use std::collections::HashSet;

use itertools::Itertools;

use super::markdown::{Document, Kind, Line, key, list_item, rows};

/// The files of a workspace made from the full template, in load order.
pub const STANDARD: &[&str] = &[
    "AGENTS.md",
    "IDENTITY.md",
    "SOUL.md",
    "SELF.md",
    "USER.md",
    "INIT.md",
    "MEMORY.md",
    "TOOLS.md",
    "STATE.md",
    "CONTEXT.md",
    "PLAN.md",
    "TODO.md",
    "SNAPSHOT.md",
];
/// The standard files that a minimal workspace leaves out.
pub const BEYOND_MINIMUM: &[&str] = &["USER.md", "MEMORY.md", "TOOLS.md", "CONTEXT.md", "PLAN.md"];
pub const ENTRY_FILES: &[&str] = &["AGENTS.md", "CLAUDE.md"];
pub const INCLUDE_FILE: &str = "AGENTS.promptinclude.md";

/// How much a listed file is needed. In order, the variants make a missing or unusable file give no message, a warning,
/// or an error that blocks the workspace.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Optional,
    Recommended,
    Required,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Shape {
    #[default]
    Undeclared,
    Table,
    List,
    /// Steps in prose, such as "Read `SOUL.md`". The files that they name are recommended, not required.
    Routine,
}

#[derive(Debug, Clone)]
pub struct Entry {
    pub path: String,
    pub need: Need,
    /// The number of the line that lists this file, or `None` if the declared load order does not list it.
    pub line: Option<usize>,
}

#[derive(Debug, Clone, Default)]
pub struct Order {
    pub shape: Shape,
    /// The file in which the load order is declared.
    pub file: String,
    pub entries: Vec<Entry>,
}

impl Order {
    pub fn declared(file: &str, document: &Document) -> Option<Self> {
        let section = |keys| document.section(keys).map_or(&[][..], |(_, body)| body);
        let (chain, routine) =
            (section(&["load order", "state chain"]), section(&["every session"]));
        let included = if file == INCLUDE_FILE { includes(document) } else { Vec::new() };
        [
            (Shape::Table, table(chain)),
            (Shape::List, list(chain, Need::Required)),
            (Shape::Routine, list(routine, Need::Recommended)),
            (Shape::List, included),
        ]
        .into_iter()
        .find(|(_, entries)| !entries.is_empty())
        .map(|(shape, entries)| Self {
            shape,
            file: file.into(),
            entries: entries.into_iter().unique_by(|entry| entry.path.clone()).collect(),
        })
    }

    /// Whether this is the load order of the full template. Such a workspace's files must also define certain fields.
    pub fn is_full(&self) -> bool {
        self.shape == Shape::Table
            && ["IDENTITY.md", "SELF.md", "STATE.md"].iter().all(|path| self.need(path).is_some())
    }

    pub fn need(&self, path: &str) -> Option<Need> {
        self.entries.iter().find(|entry| entry.path == path).map(|entry| entry.need)
    }

    /// Appends each of `files` that the load order does not already list.
    pub fn add<'a>(&mut self, files: impl IntoIterator<Item = (&'a str, Need)>) {
        let mut listed: HashSet<_> = self.entries.iter().map(|entry| entry.path.clone()).collect();
        let unlisted = files.into_iter().filter(|&(path, _)| listed.insert(path.into()));
        self.entries.extend(unlisted.map(|(path, need)| Entry {
            path: path.into(),
            need,
            line: None,
        }));
    }
}

fn table(lines: &[Line]) -> Vec<Entry> {
    let entries = rows(lines).into_iter().filter_map(|row| {
        let mark = row.cell(&["required", "need", "tier"]).unwrap_or("required");
        let need = match key(mark).split(' ').next() {
            Some("recommended") => Need::Recommended,
            Some("required" | "yes" | "y" | "x" | "true" | "always") => Need::Required,
            _ if mark.contains(['✅', '✓', '✔', '☑']) => Need::Required,
            _ => Need::Optional,
        };
        let path = file_name(row.cell(&["file", "files", "path"])?)?;
        Some(Entry { path, need, line: Some(row.number) })
    });
    entries.collect()
}

fn list(lines: &[Line], usual: Need) -> Vec<Entry> {
    let entries = lines.iter().filter(|line| line.kind == Kind::Text).filter_map(|line| {
        let item = list_item(line.text)?;
        let words = key(item);
        let says = |wanted: &[&str]| words.split(' ').any(|word| wanted.contains(&word));
        let need = if says(&["optional", "if"]) {
            Need::Optional
        } else if says(&["recommended"]) {
            Need::Recommended
        } else {
            usual
        };
        Some(Entry { path: file_name(item)?, need, line: Some(line.number) })
    });
    entries.collect()
}

/// The files that a document includes with `@FILE` lines.
pub fn includes(document: &Document) -> Vec<Entry> {
    let entries = document.lines.iter().filter(|line| line.kind == Kind::Text).filter_map(|line| {
        let path = file_name(line.text.strip_prefix('@')?.split_whitespace().next()?)?;
        Some(Entry { path, need: Need::Required, line: Some(line.number) })
    });
    entries.collect()
}

/// Returns the first word in `text` that names a single file. Folders and glob patterns are skipped, since they are not
/// loaded.
fn file_name(text: &str) -> Option<String> {
    let quoted = text.split('`').nth(1).filter(|name| name.ends_with(".md"));
    let words = text.split(|c: char| c.is_whitespace() || "`[](),;\"".contains(c));
    let words = words.map(|word| word.trim_start_matches("**").trim_end_matches(['*', '.', ':']));
    let leading = quoted.filter(|_| !text.split('`').next().unwrap_or_default().contains('.'));
    let name =
        leading.into_iter().chain(words).map(|word| word.replace('\\', "/")).find(|word| {
            let extension = word.rsplit_once('.').map(|(_, extension)| extension.to_lowercase());
            ["md", "mdc", "markdown", "txt", "json", "yaml", "yml", "toml", "env"]
                .contains(&extension.unwrap_or_default().as_str())
                || ["/", "../", "~/", ".secrets/"]
                    .iter()
                    .any(|start| word.starts_with(start) && word != start)
        })?;
    let is_pattern =
        name.contains(['*', '<', '{']) || name.contains("YYYY") || name.contains("://");
    (!is_pattern).then(|| name.trim_start_matches('@').trim_start_matches("./").into())
}
