//! `baton init --adopt`: creates the standard workspace files that a folder lacks, and copies the folder's existing
//! instructions and notes into them. The only change made to an existing file is to fill in its placeholders.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::rc::Rc;

use itertools::Itertools;
use serde::Serialize;

use super::fields::placeholders;
use super::files::{self, Source};
use super::run::Run;
use super::{Options, Problem, dates, templates, write};

#[derive(Debug, Clone, Default, Serialize)]
pub struct Plan {
    pub create: Vec<NewFile>,
    pub fill: Vec<Filling>,
    /// The standard files that already exist, and so are not created.
    pub kept: Vec<String>,
    /// The placeholders that were given no value.
    pub unfilled: Vec<String>,
    pub warnings: Vec<Problem>,
    pub quarantined: Vec<String>,
    /// What is left for a person to do afterwards.
    pub checklist: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct NewFile {
    pub path: String,
    /// The existing files whose text is copied into this new file.
    pub sources: Vec<String>,
    pub text: String,
}

/// An existing file whose placeholders are given values.
#[derive(Debug, Clone, Serialize)]
pub struct Filling {
    pub path: String,
    pub names: Vec<String>,
    #[serde(skip)]
    text: String,
    #[serde(skip)]
    source: Rc<Source>,
}

/// Works out what adopting `root` would do, without writing anything. `values` fill the templates' placeholders;
/// `TIMESTAMP` defaults to the current time.
pub fn plan(root: &Path, values: &BTreeMap<String, String>, options: &Options) -> Plan {
    let options = Options { write: false, ..options.clone() };
    let mut run = match Run::open(root, &options) {
        Ok(run) => run,
        Err(problem) => return Plan { warnings: vec![problem], ..Plan::default() },
    };
    let exists = |name: &str| root.join(name).symlink_metadata().is_ok();
    let agents = templates::agents(|name| {
        exists(name) || templates::FIXED.iter().any(|(fixed, _)| *fixed == name)
    });
    let all = [("AGENTS.md", agents.as_str())].into_iter().chain(templates::FIXED.iter().copied());
    let known: BTreeSet<_> = all.clone().flat_map(|(_, template)| placeholders(template)).collect();
    let values: BTreeMap<_, _> = (values.iter())
        .map(|(name, value)| (name.to_uppercase(), value.split_whitespace().join(" ")))
        .collect();
    let mut defaulted = values.clone();
    defaulted.entry("TIMESTAMP".into()).or_insert_with(|| dates::format(options.now));

    let (mut plan, mut used) = (Plan::default(), BTreeSet::new());
    for (path, template) in all {
        if exists(path) {
            let file = run.fillable(path, template);
            let names = file.iter().flat_map(|file| file.names.clone());
            let (names, left): (Vec<_>, Vec<_>) = names.partition(|name| values.contains_key(name));
            plan.unfilled.extend(left);
            used.extend(names.clone());
            match file.filter(|_| !names.is_empty()) {
                Some(file) => {
                    let text = filled(&file.source.text, &values);
                    plan.fill.push(Filling { names, text, ..file });
                }
                None => plan.kept.push(path.into()),
            }
        } else if path != "BOOTSTRAP.md" || !exists("IDENTITY.md") {
            let text = filled(template, &defaulted);
            used.extend(placeholders(template).map(String::from));
            plan.unfilled.extend(placeholders(&text).map(String::from));
            plan.create.push(run.new_file(path, text));
        }
    }
    for name in values.keys().filter(|name| !used.contains(*name)) {
        let (cause, fix) = if known.contains(name.as_str()) {
            ("no file has that placeholder left to fill", "Edit the value where it stands.".into())
        } else {
            ("no template has that placeholder", format!("Use one of {}.", known.iter().join(", ")))
        };
        run.warn(Problem::new(".", 1, format!("{name} was not used: {cause}."), fix));
    }
    plan.unfilled = plan.unfilled.into_iter().unique().collect();
    plan.warnings = run.report.warnings;
    plan.quarantined = run.report.quarantined.into_iter().map(|file| file.path).collect();
    plan.checklist = checklist(&plan);
    plan
}

/// Carries out the plan, and returns the paths of the files created. A file that has appeared or changed since the plan
/// was made is left alone.
pub fn apply(root: &Path, plan: &Plan) -> Result<Vec<String>, Problem> {
    let (root, _) = files::open_root(root)?;
    let mut created = Vec::new();
    for file in &plan.create {
        if write::create(&root, &file.path, &file.text)? {
            created.push(file.path.clone());
        }
    }
    for file in &plan.fill {
        write::replace(&root, &file.source, &file.text)?;
    }
    Ok(created)
}

impl Run<'_> {
    /// Returns the existing file at `path` with the placeholders of `template` that it still contains, unless the file
    /// must not be edited.
    fn fillable(&mut self, path: &str, template: &str) -> Option<Filling> {
        let source = self.screen(path).filter(|source| !self.is_released(source))?;
        let is_ours = |name: &&str| placeholders(template).contains(name);
        let names = placeholders(&source.text).filter(is_ours).unique().map(String::from).collect();
        Some(Filling { path: path.into(), names, text: String::new(), source })
    }
}

fn filled(text: &str, values: &BTreeMap<String, String>) -> String {
    (values.iter()).fold(text.to_owned(), |text, (name, value)| {
        text.replace(&format!("{{{{{name}}}}}"), value)
    })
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
