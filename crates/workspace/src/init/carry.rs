//! Copies a folder's existing instructions, notes and task lists into the files that `baton init --adopt` creates.

use std::collections::BTreeSet;

use baton_guard::secrets;
use itertools::Itertools;

use super::Problem;
use super::adopt::NewFile;
use super::files::{self, Source, Unusable};
use super::markdown::list_item;
use super::run::Run;

const HEADING: &str = "### From ";

/// Where each new file's text comes from. A row has the new file, the names of source files in the root (matched in any
/// letter case and with any text extension), and other source folders and paths.
/// AGENTS.md is also fed by each supported client's instructions, which the caller names.
const ORIGINS: &[(&str, &[&str], &[&str])] = &[
    (
        "AGENTS.md",
        &[
            "agent",
            "agents",
            "hermes",
            "instructions",
            "rules",
            "system_prompt",
            ".windsurfrules",
            ".clinerules",
        ],
        &[".clinerules"],
    ),
    ("MEMORY.md", &["notes", "memory", "memories", "scratchpad"], &["notes", "memory-bank"]),
    ("TODO.md", &["todo", "todos", "tasks", "backlog"], &[]),
];

pub fn targets() -> impl Iterator<Item = &'static str> {
    ORIGINS.iter().map(|(target, ..)| *target)
}

/// Whether the adopted file `target` already contains all of the current text of `origin`.
pub fn holds(target: &Source, origin: &Source) -> bool {
    let is_target = |path: &str| targets().any(|target| target == path);
    if !is_target(&target.path) || is_target(&origin.path) || !target.text.contains(HEADING) {
        return false;
    }
    let body = carried(&target.path, origin);
    target.text.match_indices(HEADING).any(|(at, _)| {
        let mut section = target.text[at..].lines().skip(2);
        body.lines().all(|line| section.next() == Some(line))
    })
}

fn carried(target: &str, origin: &Source) -> String {
    let body = secrets::mask(&origin.text).text;
    let body = if target == "TODO.md" { as_tasks(&body) } else { body.lines().join("\n") };
    body.trim().into()
}

impl Run<'_> {
    pub(super) fn new_file(&mut self, path: &str, mut text: String) -> NewFile {
        let mut sources = Vec::new();
        let mut seen = BTreeSet::new();
        for origin in self.origins(path) {
            match (self.screen(&origin), self.files[&origin].clone()) {
                (Some(source), _) if seen.insert(source.hash()) => {
                    let body = if self.is_released(&source) {
                        format!("Read `{origin}`, which a person has released as it is.")
                    } else {
                        carried(path, &source)
                    };
                    text += &format!("\n{HEADING}{origin}\n\n{body}\n");
                    sources.push(origin);
                }
                (_, Ok(_) | Err(Unusable::Missing | Unusable::Empty | Unusable::NotAFile)) => {}
                (_, Err(cause)) => {
                    let fix = format!("It is left out: copy what you need of it into {path}.");
                    self.warn(Problem { fix, ..cause.problem(&origin) });
                }
            }
        }
        NewFile { path: path.into(), sources, text }
    }

    pub(super) fn origins(&self, target: &str) -> Vec<String> {
        let Some((_, stems, places)) = ORIGINS.iter().find(|(file, ..)| *file == target) else {
            return Vec::new();
        };
        let stem = |name: &str| {
            let name = name.to_lowercase();
            [".md", ".mdc", ".txt"].iter().find_map(|end| name.strip_suffix(end).map(String::from))
        };
        let bare = |name: &str| stem(name).unwrap_or_else(|| name.to_lowercase());
        let of_clients = self.options.client_instructions.iter().filter(|_| target == "AGENTS.md");
        let (client_places, client_names): (Vec<&str>, Vec<&str>) =
            of_clients.copied().partition(|path| path.contains('/'));
        let stems = stems.iter().chain(&client_names).map(|name| bare(name)).collect_vec();
        let named = self.names.iter().filter(|name| stems.contains(&bare(name)));
        let mut origins = named.cloned().collect_vec();
        for place in client_places.iter().chain(*places) {
            match files::resolve(&self.root, place).map(|real| files::list(&real)) {
                Ok(Ok(names)) => {
                    let texts = names.iter().filter(|name| stem(name).is_some());
                    origins.extend(texts.map(|name| format!("{place}/{name}")));
                }
                Ok(Err(_)) => origins.push((*place).into()),
                Err(_) => {}
            }
        }
        origins.into_iter().unique().collect()
    }
}

/// Converts a task list to check boxes, to go beneath the Active heading. If the list has no bullets, each line is a
/// task.
fn as_tasks(text: &str) -> String {
    let has_items = text.lines().any(|line| list_item(line).is_some());
    let mut is_done = false;
    let mut lines = text.lines().map(|line| {
        let indent = &line[..line.len() - line.trim_start().len()];
        if line.starts_with('#') {
            let title = line.trim_start_matches('#').trim();
            is_done =
                ["done", "complete"].iter().any(|word| title.to_lowercase().starts_with(word));
            return format!("#### {title}");
        }
        let is_task = !has_items && !line.trim().is_empty() && !line.starts_with('|');
        match list_item(line).or(is_task.then(|| line.trim())) {
            Some(task) if ["[ ]", "[x]", "[X]"].iter().any(|mark| task.starts_with(mark)) => {
                format!("{indent}- {task}")
            }
            Some(task) if is_done || task.starts_with("x ") => {
                format!("{indent}- [x] {}", task.trim_start_matches("x "))
            }
            Some(task) => format!("{indent}- [ ] {task}"),
            None => line.into(),
        }
    });
    lines.join("\n")
}
