//! Giving a folder the files of a workspace, with what it already says carried into them.
//! Nothing is overwritten or deleted.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use baton_guard::secrets;
use itertools::Itertools;
use jiff::Timestamp;
use serde::Serialize;

use super::fields::placeholders;
use super::files::{self, Unusable};
use super::markdown::list_item;
use super::run::Run;
use super::{Host, Options, Problem, dates, templates, write};

/// For each new file: the names in the root that feed it, in any case and with any text
/// extension, and then the folders and paths that do.
const ORIGINS: &[(&str, &[&str], &[&str])] = &[
    (
        "AGENTS.md",
        &[
            "agent",
            "agents",
            "claude",
            "gemini",
            "hermes",
            "instructions",
            "rules",
            "system_prompt",
            ".cursorrules",
            ".windsurfrules",
            ".clinerules",
        ],
        &[".github/copilot-instructions.md", ".claude/CLAUDE.md", ".cursor/rules", ".clinerules"],
    ),
    ("MEMORY.md", &["notes", "memory", "memories", "scratchpad"], &["notes", "memory-bank"]),
    ("TODO.md", &["todo", "todos", "tasks", "backlog"], &[]),
];

#[derive(Debug, Clone, Default, Serialize)]
pub struct Plan {
    pub create: Vec<NewFile>,
    /// The standard files that exist, and stay as they are.
    pub kept: Vec<String>,
    /// The placeholders left in the new files.
    pub unfilled: Vec<String>,
    pub warnings: Vec<Problem>,
    /// What is left for a person to do afterwards.
    pub checklist: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct NewFile {
    pub path: String,
    /// The existing files whose text it takes in.
    pub sources: Vec<String>,
    pub text: String,
}

/// Writes nothing. `values` fill the placeholders; `TIMESTAMP` defaults to the present.
pub fn plan(root: &Path, values: &BTreeMap<String, String>) -> Plan {
    let options = Options::new(Timestamp::now(), Host::default());
    let mut run = Run::new(root, &options);
    match files::open_root(root) {
        Ok(opened) => (run.root, run.names) = opened,
        Err(problem) => return Plan { warnings: vec![problem], ..Plan::default() },
    }
    let exists = |name: &str| root.join(name).symlink_metadata().is_ok();
    let agents = templates::agents(|name| {
        exists(name) || templates::FIXED.iter().any(|(fixed, _)| *fixed == name)
    });
    let all = [("AGENTS.md", agents.as_str())].into_iter().chain(templates::FIXED.iter().copied());
    let known: BTreeSet<_> = all.clone().flat_map(|(_, template)| placeholders(template)).collect();
    for name in values.keys().filter(|name| !known.contains(name.to_uppercase().as_str())) {
        let message = format!("No template has the placeholder {name}.");
        run.warn(Problem::new(".", 1, message, format!("Use one of {}.", known.iter().join(", "))));
    }
    let mut filling = BTreeMap::from([("TIMESTAMP".into(), dates::format(options.now))]);
    filling.extend(
        values
            .iter()
            .map(|(name, value)| (name.to_uppercase(), value.split_whitespace().join(" "))),
    );

    let mut plan = Plan::default();
    for (path, template) in all {
        if exists(path) {
            plan.kept.push(path.into());
        } else if path != "BOOTSTRAP.md" || !exists("IDENTITY.md") {
            let text = filling.iter().fold(template.to_owned(), |text, (name, value)| {
                text.replace(&format!("{{{{{name}}}}}"), value)
            });
            plan.unfilled.extend(placeholders(&text).map(String::from));
            plan.create.push(run.new_file(path, text));
        }
    }
    plan.unfilled = plan.unfilled.into_iter().unique().collect();
    plan.warnings = run.report.warnings;
    plan.checklist = checklist(&plan);
    plan
}

/// Returns the files created. One that has appeared since the plan was made is left alone.
pub fn apply(root: &Path, plan: &Plan) -> Result<Vec<String>, Problem> {
    let (root, _) = files::open_root(root)?;
    let mut created = Vec::new();
    for file in &plan.create {
        if write::create(&root, &file.path, &file.text)? {
            created.push(file.path.clone());
        }
    }
    Ok(created)
}

impl Run<'_> {
    fn new_file(&mut self, path: &str, mut text: String) -> NewFile {
        let mut sources = Vec::new();
        let mut seen = BTreeSet::new();
        for origin in self.origins(path) {
            match (self.screen(&origin), self.files[&origin].clone()) {
                (Some(source), _) if seen.insert(source.hash()) => {
                    let body = secrets::mask(&source.text).text;
                    let body =
                        if path == "TODO.md" { as_tasks(&body) } else { body.lines().join("\n") };
                    text += &format!("\n### From {origin}\n\n{}\n", body.trim());
                    sources.push(origin);
                }
                (_, Ok(_) | Err(Unusable::Missing | Unusable::Empty | Unusable::NotAFile)) => {}
                (_, Err(cause)) => self.warn(cause.problem(&origin)),
            }
        }
        NewFile { path: path.into(), sources, text }
    }

    fn origins(&self, target: &str) -> Vec<String> {
        let Some((_, stems, places)) = ORIGINS.iter().find(|(file, ..)| *file == target) else {
            return Vec::new();
        };
        let stem = |name: &str| {
            let name = name.to_lowercase();
            [".md", ".mdc", ".txt"].iter().find_map(|end| name.strip_suffix(end).map(String::from))
        };
        let named = self.names.iter().filter(|name| {
            stems.contains(&stem(name).unwrap_or_else(|| name.to_lowercase()).as_str())
        });
        let mut origins = named.cloned().collect_vec();
        for place in *places {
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

/// A task list as check boxes beneath the Active heading. In one without bullets, each line is a task.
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

fn checklist(plan: &Plan) -> Vec<String> {
    let mut paths = plan.create.iter().map(|file| &file.path).chain(&plan.kept);
    let mut steps = Vec::new();
    if !plan.unfilled.is_empty() {
        steps.push(format!("Replace the placeholders {}.", plan.unfilled.join(", ")));
    }
    steps.push("Check that STATE.md gives the true status and next action.".into());
    steps.push("Keep secrets in .secrets/ or environment variables, never in Markdown.".into());
    if paths.any(|path| path == "BOOTSTRAP.md") {
        steps.push("Follow BOOTSTRAP.md, and delete it once the identity is settled.".into());
    }
    steps.push("Run `baton init`.".into());
    steps
}
