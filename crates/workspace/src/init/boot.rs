//! `baton boot`: a quick check of the state files, for an agent that resumes between full runs of INIT.

use std::path::Path;

use serde::Serialize;
use serde_json::json;

use super::declare::was_blocked;
use super::files::Unusable;
use super::load::STATE_FILES;
use super::run::Run;
use super::{Options, Problem, Status, fields};

#[derive(Debug, Clone, Default, Serialize)]
pub struct Wake {
    /// The status written in STATE.md, or BLOCKED if that is what INIT last declared there.
    pub status: Option<String>,
    /// Whether INIT's last declaration in STATE.md is BLOCKED.
    #[serde(skip)]
    pub was_declared_blocked: bool,
    pub objective: Option<String>,
    /// The objective in STATE.md, if it differs from `objective`.
    pub working_on: Option<String>,
    /// The next action in STATE.md or, failing that, the first open task in the task list.
    pub next_action: Option<String>,
    pub open_tasks: usize,
    /// True if `doubts` has a problem that the last `baton init` did not see. Running that again would not help with
    /// the others.
    pub needs_init: bool,
    pub doubts: Vec<Problem>,
    pub quarantined: Vec<String>,
    pub written: Vec<String>,
}

/// Reads the state files. If `options.write` is set and the workspace has an INIT.md, also logs this boot.
pub fn boot(root: &Path, options: &Options) -> Wake {
    let mut run = match Run::open(root, options) {
        Ok(run) => run,
        Err(problem) => return Wake { doubts: vec![problem], ..Wake::default() },
    };
    run.find_doubts();
    let needs_init = run.needs_init();
    if run.may_write() {
        run.log("boot", json!({ "level": "info", "needs_init": needs_init }));
    }
    let is_blocked = run.source("STATE.md").is_some_and(|state| was_blocked(&state.text));
    Wake {
        status: is_blocked
            .then(|| Status::Blocked.to_string())
            .or(fields::value(&run.state.status)),
        was_declared_blocked: is_blocked,
        open_tasks: run.open_tasks().len(),
        objective: run.report.objective,
        working_on: run.report.working_on,
        next_action: run.report.next_action,
        needs_init,
        doubts: run.report.warnings,
        quarantined: run.report.quarantined.into_iter().map(|file| file.path).collect(),
        written: run.report.written,
    }
}

impl Run<'_> {
    /// The problems that `boot` would report if it ran on the files as they are now.
    pub(super) fn remaining_doubts(&self) -> Vec<String> {
        let options = Options { write: false, ..self.options.clone() };
        let Ok(mut run) = Run::open(&self.root, &options) else { return Vec::new() };
        run.find_doubts();
        run.report.warnings.into_iter().map(|doubt| doubt.message).collect()
    }

    /// Whether running `baton init` could help. Without an INIT.md it writes nothing, so it could only report the same
    /// problems again.
    fn needs_init(&self) -> bool {
        let doubts = &self.report.warnings;
        self.has("INIT.md") && !doubts.is_empty() && {
            let last_run = self.last_init_event().unwrap_or_default();
            let known = last_run["doubts"].as_array().map_or(&[][..], Vec::as_slice);
            doubts.iter().any(|doubt| known.iter().all(|seen| *seen != doubt.message))
        }
    }

    fn find_doubts(&mut self) {
        for path in STATE_FILES.iter().chain(&["BOOTSTRAP.md"]) {
            self.screen(path);
        }
        // The security scan's warnings are dropped: `baton init` reports them, and they do not make the state files
        // less reliable.
        self.report.warnings.clear();
        for &path in STATE_FILES {
            match self.files[path].clone() {
                Err(Unusable::Missing | Unusable::Empty | Unusable::OtherCase(_))
                    if path != "STATE.md" => {}
                Err(cause) => self.warn(cause.problem(path)),
                Ok(_) => {}
            }
        }
        self.read_state();
        self.reconcile_snapshot();
        self.validate_snapshot();
        self.report_own_blockers();
        let Some(state) = self.source("STATE.md") else { return };
        self.find_placeholders(&state);
        if fields::value(&self.state.status).is_none() {
            let fix = "Write it under the heading `## Status`.";
            self.warn(Problem::new("STATE.md", 1, "STATE.md gives no status.", fix));
        }
        if was_blocked(&state.text) {
            let fix = "Remove the blockers that it lists, then run `baton init`.";
            self.warn(Problem::new("STATE.md", 1, "The last INIT declared BLOCKED.", fix));
        }
    }
}
