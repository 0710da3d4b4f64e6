//! Checks the instruction files in one folder, and stores the result.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use baton_api::init::{InitProblem, InitStatus};
use baton_workspace::init::{self, Host, Options, Problem, Report, Status};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Watching;
use super::memory_files::MemoryFiles;
use super::{folders, quarantine, versions};
use crate::kernel::workspace::client_facts::init_options;
use crate::kernel::{Failure, Result, Shared};

/// The part of the report on instruction files that is stored for each folder.
#[derive(Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub status: InitStatus,
    pub warnings: Vec<InitProblem>,
    pub blockers: Vec<InitProblem>,
}

impl From<&Report> for Outcome {
    fn from(report: &Report) -> Self {
        Self {
            status: match report.status {
                Status::Ready => InitStatus::Ready,
                Status::ReadyWithWarnings => InitStatus::ReadyWithWarnings,
                Status::Blocked => InitStatus::Blocked,
            },
            warnings: report.warnings.iter().cloned().map(convert).collect(),
            blockers: report.blockers.iter().cloned().map(convert).collect(),
        }
    }
}

pub fn convert(Problem { file, line, message, fix }: Problem) -> InitProblem {
    InitProblem { file, line, message, fix }
}

pub struct Check {
    pub now: Timestamp,
    pub write: bool,
    pub is_session_start: bool,
    pub tools: Vec<String>,
}

impl Check {
    pub fn reading(now: Timestamp) -> Self {
        Self { now, write: false, is_session_start: false, tools: Vec::new() }
    }

    pub fn run(self, shared: &Arc<Shared>, folder: &Path) -> Result<Report> {
        let started = Instant::now();
        let (good, compared) = shared.store.read(|db| versions::load(db, folder))?;
        let options = Options {
            is_session_start: self.is_session_start,
            good_versions: Some(Arc::new(good)),
            write: self.write,
            tools: self.tools,
            disk_limit: shared.environment.settings.init.disk_limit_percent,
            released: shared.store.read(quarantine::released)?,
            user_home: shared.environment.user_home.clone(),
            ..init_options(self.now, Host::read(folder))
        };
        let report = init::run(folder, &options);

        shared.state::<MemoryFiles>().renew(folder, &report.loaded, started);

        let (outcome, withheld) = (Outcome::from(&report), report.quarantined.clone());
        let keeping = report.keeping.clone();
        let (writer, folder, now) = (shared.clone(), folder.to_owned(), self.now);
        let kept = shared.store.write(move |db| {
            Ok::<_, Failure>(
                writer.state::<Watching>().is_latest_check(&folder, started)
                    && folders::keep(db, &folder, &outcome, now)?
                        | quarantine::keep(db, &folder, &withheld, now)?
                        | versions::keep(db, &folder, &compared, &keeping, now)?,
            )
        });
        match kept {
            Ok(true) => shared.store.signal_change(),
            Ok(false) => {}
            // Return the report even if it could not be stored. The cause may be a full disk, which
            // is one of the problems that the report tells of.
            Err(failure) => tracing::warn!(error = %failure.0, "INIT's result was not kept"),
        }
        Ok(report)
    }
}
