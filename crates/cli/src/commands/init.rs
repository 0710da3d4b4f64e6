use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use baton_api::init::{DiffWorkspace, InitReport, InitStatus, InitWorkspace, RestoreFile};
use baton_api::{Error, Home, Result, printable};
use baton_workspace::Checkout;
use baton_workspace::init::adopt::{self, Plan};
use baton_workspace::init::{Host, Options};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::constraint::offers;
use crate::console::{Console, Outcome, absolute};

#[derive(clap::Args)]
pub struct Init {
    /// The workspace's folder [default: the working directory]
    dir: Option<PathBuf>,
    /// Write no file
    #[arg(long)]
    check: bool,
    /// First create the files that are missing; with --check, only show the plan
    #[arg(long)]
    adopt: bool,
    /// Fill in a placeholder in the new files, or one that an earlier --adopt left unfilled
    #[arg(long, requires = "adopt", value_name = "NAME=value", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// Show how the agent's own files differ from their last good versions
    #[arg(long, conflicts_with_all = ["adopt", "restore"])]
    diff: bool,
    /// Put back the last good version of this file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["adopt", "check"])]
    restore: Option<String>,
}

impl Init {
    pub fn run(self, console: &Console) -> Outcome {
        let folder = workspace_folder(console, self.dir)?;
        if self.diff {
            return diff(&console.at(&folder));
        }
        if let Some(path) = self.restore {
            return restore(&console.at(&folder), path);
        }
        let values: BTreeMap<_, _> = self.set.into_iter().collect();
        let plan = |options: &Options| adopt::plan(&folder, &values, options);
        let options = self
            .adopt
            .then(|| reading_options(console, &folder, |options| plan(options).quarantined));
        let plan = options.transpose()?.as_ref().map(plan);
        if let Some(plan) = &plan {
            console.tell(&describe_plan(plan));
            if !self.check {
                adopt::apply(&folder, plan).map_err(|problem| {
                    Error::invalid(format!("{}: {}", problem.file, problem.message), problem.fix)
                })?;
            }
        }

        let input = InitWorkspace { check: self.check, ..InitWorkspace::default() };
        let report = InitReport { context: None, ..console.at(&folder).call(&input)? };
        let mut output = json!(report);
        if let Some(plan) = &plan {
            output["adoption"] = adoption(plan, !self.check);
        }
        let suggested = offers::suggestion_count(console, &folder);
        output["suggested_rules"] = suggested.into();
        console.show(&output, |_| {
            describe(&report, plan.as_ref().filter(|_| !self.check), suggested)
        })?;
        Ok(if report.status == InitStatus::Blocked { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

fn diff(console: &Console) -> Outcome {
    console.show(&console.call(&DiffWorkspace {})?, |changes| {
        let files = changes.files.iter().map(|file| {
            let (path, id) = (&file.path, &file.version_id);
            format!("{}To undo it: baton init --restore {path} (kept as {id})", file.diff)
        });
        match files.collect::<Vec<_>>().join("\n\n") {
            text if text.is_empty() => "Every file is as its last good version.".to_owned(),
            text => text,
        }
    })
}

fn restore(console: &Console, path: String) -> Outcome {
    console.show(&console.call(&RestoreFile { path })?, |restored| {
        let copy =
            restored.replaced_text.as_ref().map(|copy| format!(" What it held is in {copy}."));
        printable(&format!("Restored {}.{}", restored.path, copy.unwrap_or_default()))
    })
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=value")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

/// The folder whose instruction files are checked: `dir` if given, else the value of `--workspace`, else the working
/// directory.
pub fn workspace_folder(console: &Console, dir: Option<PathBuf>) -> Result<PathBuf> {
    let folder = absolute(&dir.unwrap_or_else(|| console.workspace().unwrap_or(".").into()))?;
    Checkout::find(&folder, &baton_core::user_home(Home::user()?))
        .map_err(|reason| Error::invalid(format!("{reason}."), "Name a project's folder."))?;
    Ok(folder)
}

/// Builds the options for checking instruction files, for a command that runs in this process rather than in the
/// daemon. If a trial run (`withheld`) quarantines any file, the daemon is asked which files the person has released.
fn reading_options(
    console: &Console,
    folder: &Path,
    withheld: impl FnOnce(&Options) -> Vec<String>,
) -> Result<Options> {
    let mut options = baton_core::init_options(Timestamp::now(), Host::default());
    if !withheld(&options).is_empty() {
        let check = InitWorkspace { check: true, ..InitWorkspace::default() };
        options.released.extend(console.at(folder).call(&check)?.released);
    }
    Ok(options)
}

fn adoption(plan: &Plan, applied: bool) -> Value {
    let create = plan.create.iter().map(|new| json!({ "path": new.path, "sources": new.sources }));
    json!({
        "applied": applied,
        "create": create.collect::<Value>(),
        "fill": plan.fill,
        "kept": plan.kept,
        "unfilled": plan.unfilled,
        "warnings": plan.warnings,
        "checklist": plan.checklist,
    })
}

fn describe_plan(plan: &Plan) -> String {
    let create = plan.create.iter().map(|new| match new.sources.as_slice() {
        [] => format!("Create {}", new.path),
        sources => format!("Create {} from {}", new.path, sources.join(", ")),
    });
    let lines = create
        .chain(
            plan.fill.iter().map(|file| format!("Fill {} in {}", file.names.join(", "), file.path)),
        )
        .chain(listed("Keep as they are", &plan.kept))
        .chain(listed("Left to fill", &plan.unfilled))
        .chain(plan.warnings.iter().map(|problem| format!("Warning: {problem}")));
    lines.map(|line| printable(&line) + "\n").collect()
}

fn describe(report: &InitReport, adopted: Option<&Plan>, suggested_rules: usize) -> String {
    let stages = report.stages.iter().map(|stage| {
        let (millis, findings) = (stage.micros as f64 / 1000.0, stage.findings.join("; "));
        format!("{:<9} {millis:6.1} ms  {}", stage.name, printable(&findings))
    });
    let checklist = adopted.into_iter().flat_map(|plan| &plan.checklist);
    let findings = (report.blockers.iter().map(|problem| format!("Blocker: {problem}")))
        .chain(report.warnings.iter().map(|problem| format!("Warning: {problem}")))
        .chain(report.mended.iter().map(|problem| format!("Mended: {}", problem.message)))
        .chain(listed("Quarantined", &report.quarantined))
        .chain(listed("Written", &report.written))
        .chain(report.objective.iter().map(|text| format!("Objective: {text}")))
        .chain(report.working_on.iter().map(|text| format!("Working on: {text}")))
        .chain(report.next_action.iter().map(|text| format!("Next action: {text}")))
        .chain(report.behind.iter().map(|it| format!("{} {}", it.message, it.fix)))
        .chain(checklist.map(|step| format!("To do: {step}")))
        .chain(offers::mention_suggestions(suggested_rules))
        .chain([format!("Status: {}", report.status)]);
    let lines = stages.chain([String::new()]).chain(findings.map(|line| printable(&line)));
    lines.collect::<Vec<_>>().join("\n")
}

fn listed(label: &str, names: &[String]) -> Option<String> {
    (!names.is_empty()).then(|| format!("{label}: {}", names.join(", ")))
}
