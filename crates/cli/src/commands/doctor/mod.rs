//! `baton doctor`: checks each part of Baton, and suggests a fix for each failure. It works even if the daemon cannot
//! start.

mod clients;
mod daemon;
mod git;
mod project;
mod server;
mod version;

use std::process::ExitCode;

use baton_api::{Error, printable};
use serde::Serialize;

use crate::console::{Console, Outcome, word};

#[derive(clap::Args)]
pub struct Doctor {
    /// Also verify every entry and artefact, as `baton verify` does
    #[arg(long)]
    verify: bool,
}

#[derive(Serialize)]
struct Report {
    /// Whether no check failed.
    ok: bool,
    checks: Vec<Check>,
}

#[derive(Serialize)]
struct Check {
    name: String,
    status: Status,
    detail: String,
    fix: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Ok,
    /// Baton works, but does less than it could.
    Warning,
    Failed,
    /// The check was not run, because a check that it depends on failed.
    Skipped,
}

impl Check {
    fn new(name: &str, status: Status, detail: impl Into<String>) -> Self {
        Self { name: name.to_owned(), status, detail: detail.into(), fix: None }
    }

    fn ok(name: &str, detail: impl Into<String>) -> Self {
        Self::new(name, Status::Ok, detail)
    }

    fn warning(name: &str, detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..Self::new(name, Status::Warning, detail) }
    }

    fn failed(name: &str, error: Error) -> Self {
        Self { fix: Some(error.next_step), ..Self::new(name, Status::Failed, error.cause) }
    }
}

impl Doctor {
    pub fn run(self, console: &Console) -> Outcome {
        let mut checks = daemon::checks(console, self.verify);
        if checks.iter().all(|check| check.status != Status::Skipped) {
            checks.extend(project::checks(console));
        }
        checks.extend(git::check());
        checks.extend(clients::checks()?);
        let report =
            Report { ok: checks.iter().all(|check| check.status != Status::Failed), checks };
        console.show(&report, describe)?;
        Ok(if report.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn describe(report: &Report) -> String {
    let width = report.checks.iter().map(|check| check.name.len()).max().unwrap_or_default();
    let row = |status: &str, name: &str, text: &str| {
        format!("{status:7}  {name:width$}  {}", printable(text))
    };
    let rows = report.checks.iter().flat_map(|check| {
        let fix = check.fix.as_ref().map(|fix| row("", "", &format!("Fix: {fix}")));
        [row(&word(check.status), &check.name, &check.detail)].into_iter().chain(fix)
    });
    rows.collect::<Vec<_>>().join("\n")
}
