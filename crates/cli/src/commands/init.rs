use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use baton_api::init::{InitReport, InitStatus, InitWorkspace};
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
}

impl Init {
    pub fn run(self, console: &Console) -> Outcome {
        let folder = workspace_folder(console, self.dir)?;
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

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=value")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

/// The folder to run INIT on: `dir` if given, else the value of `--workspace`, else the working directory.
pub fn workspace_folder(console: &Console, dir: Option<PathBuf>) -> Result<PathBuf> {
    let folder = absolute(&dir.unwrap_or_else(|| console.workspace().unwrap_or(".").into()))?;
    Checkout::find(&folder, &baton_core::user_home(Home::user()?))
        .map_err(|reason| Error::invalid(format!("{reason}."), "Name a project's folder."))?;
    Ok(folder)
}

/// Builds INIT's options for a command that runs in this process rather than in the daemon. If a trial run (`withheld`)
/// quarantines any file, the daemon is asked which files the user has released.
pub fn reading_options(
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
        .chain(checklist.map(|step| format!("To do: {step}")))
        .chain(offers::mention_suggestions(suggested_rules))
        .chain([format!("Status: {}", report.status)]);
    let lines = stages.chain([String::new()]).chain(findings.map(|line| printable(&line)));
    lines.collect::<Vec<_>>().join("\n")
}

pub fn listed(label: &str, names: &[String]) -> Option<String> {
    (!names.is_empty()).then(|| format!("{label}: {}", names.join(", ")))
}
