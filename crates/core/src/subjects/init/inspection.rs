//! A run of INIT for a caller: the report as that caller may see it.

use std::collections::BTreeMap;
use std::path::Path;

use baton_api::Error;
use baton_api::init::{InitReport, InitStage, InstructionFile};
use baton_workspace::init::{
    FileState, Host, Loaded, Options, Problem, Report, STATE_FILES, Status, releases_in,
};
use baton_workspace::watch::has_instructions;

use super::check::{self, Check};
use super::{nearest, quarantine, watching};
use crate::kernel::ids::TypedId;
use crate::kernel::workspace::client_facts::init_options;
use crate::kernel::workspace::{self, AgentFiles};
use crate::kernel::{Call, Result};

pub struct Inspection {
    /// The report, without its text for a model.
    pub report: InitReport,
    pub files: Vec<Loaded>,
}

/// The folder to run INIT on: the caller's own if it has instruction files, and otherwise the workspace around it.
pub fn folder_to_check(call: &Call) -> Result<&Path> {
    let folder = call.place.folder.as_deref().ok_or_else(|| {
        Error::invalid(
            "INIT needs a project's folder on this machine, and the home folder is not one.",
            "Pass `workspace` with the folder's path.",
        )
    })?;
    Ok(if has_instructions(folder) { folder } else { nearest(&call.place).unwrap_or(folder) })
}

/// What the state files in `folder` say of the work. `None` if the caller may not read them.
pub fn file_state(call: &Call, folder: &Path, options: &Options) -> Result<Option<FileState>> {
    let is_withheld = workspace::permit_instructions(call, folder).is_err()
        || AgentFiles::of(call)?.is_some_and(|files| withholds_state(&files, folder));
    Ok((!is_withheld).then(|| FileState::read(folder, options)))
}

fn withholds_state(files: &AgentFiles<'_>, folder: &Path) -> bool {
    let mut state_files =
        STATE_FILES.iter().map(|name| folder.join(name)).filter(|file| file.exists());
    state_files.any(|file| files.why_not_load(&file).is_some())
}

/// The options for reading a workspace's files, including which suspicious files the person has approved.
pub fn reading_options(call: &Call, db: &rusqlite::Connection) -> Result<Options> {
    Ok(Options { released: quarantine::released(db)?, ..init_options(call.now, Host::default()) })
}

pub fn inspect(call: &Call, folder: &Path, check: Check) -> Result<Inspection> {
    workspace::permit_instructions(call, folder)?;
    watching::register_folder(call, folder);
    let mut report = check.run(&call.shared, folder)?;
    withhold(call, folder, &mut report)?;
    let mut quarantine_reviews = BTreeMap::new();
    for file in &report.quarantined {
        if let Some(queued) = call.read(|db| quarantine::review_item(db, folder, file))? {
            let fix = call.read(|db| quarantine::release_instructions(db, &queued))?;
            let problems = report.warnings.iter_mut().chain(&mut report.blockers);
            for problem in problems.filter(|one| one.is_quarantine_of(&file.path)) {
                problem.fix.clone_from(&fix);
            }
            quarantine_reviews.insert(file.path.clone(), queued.id().show());
        }
    }
    let check::Outcome { status, warnings, blockers } = (&report).into();
    let released = releases_in(folder, &call.read(|db| reading_options(call, db))?);
    let stages = report.stages.into_iter().map(|stage| InitStage {
        name: stage.name.to_owned(),
        findings: stage.findings,
        micros: stage.micros,
    });
    let hierarchy = report.hierarchy.into_iter();
    let output = InitReport {
        status,
        folder: folder.to_owned(),
        warnings,
        blockers,
        mended: report.mended.into_iter().map(check::convert).collect(),
        objective: report.objective,
        working_on: report.working_on,
        next_action: report.next_action,
        next_action_from: None,
        work_status: None,
        behind: None,
        stages: stages.collect(),
        hierarchy: hierarchy
            .map(|node| InstructionFile { path: node.path, parent: node.parent })
            .collect(),
        loaded: report.loaded.iter().map(|file| file.path.clone()).collect(),
        quarantined: report.quarantined.into_iter().map(|file| file.path).collect(),
        quarantine_reviews,
        released: released.into_iter().collect(),
        written: report.written,
        context: None,
    };
    Ok(Inspection { report: output, files: report.loaded })
}

/// Removes from the report the files that the calling agent may not read. A project's INIT.md can
/// list any file to load, so it could otherwise be used to read forbidden files.
fn withhold(call: &Call, folder: &Path, report: &mut Report) -> Result<()> {
    let Some(files) = AgentFiles::of(call)? else { return Ok(()) };
    if withholds_state(&files, folder) {
        (report.objective, report.working_on, report.next_action) = (None, None, None);
    }
    let Report { loaded, warnings, status, .. } = report;
    loaded.retain(|file| {
        let Some(reason) = files.why_not_load(&folder.join(&file.path)) else { return true };
        warnings.push(Problem {
            file: file.path.clone(),
            line: 1,
            message: format!("{} was not loaded, as it {reason}.", file.path),
            fix: "Read it with your own tools, or take it out of the load order.".to_owned(),
        });
        if *status == Status::Ready {
            *status = Status::ReadyWithWarnings;
        }
        false
    });
    Ok(())
}
