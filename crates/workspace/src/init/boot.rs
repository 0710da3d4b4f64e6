//! The light check for an agent that wakes between full runs.

use std::path::Path;

use serde::Serialize;

use super::declare::{inert, known_doubts, was_blocked};
use super::files::Unusable;
use super::load::STATE_FILES;
use super::run::Run;
use super::{Options, Problem, dates, fields};

#[derive(Debug, Clone, Default, Serialize)]
pub struct Wake {
    /// As STATE.md gives it.
    pub status: Option<String>,
    pub objective: Option<String>,
    /// The objective in STATE.md, where it differs.
    pub working_on: Option<String>,
    /// From STATE.md, else the first open task.
    pub next_action: Option<String>,
    pub open_tasks: usize,
    /// Whether there is a doubt that INIT has yet to look at. Any other has its own fix.
    pub needs_init: bool,
    pub doubts: Vec<Problem>,
    pub quarantined: Vec<String>,
    pub written: Vec<String>,
}

/// Reads the state files and, in a writing run where there is an INIT.md, notes the wake in CONTEXT.md.
pub fn boot(root: &Path, options: &Options) -> Wake {
    let mut run = match Run::open(root, options) {
        Ok(run) => run,
        Err(problem) => return Wake { doubts: vec![problem], ..Wake::default() },
    };
    run.find_doubts();
    let needs_init = run.needs_init();
    run.note_wake(needs_init);
    Wake {
        status: fields::value(&run.state.status),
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
    /// What `boot` would doubt in the files as they now are.
    pub(super) fn remaining_doubts(&self) -> Vec<String> {
        let options = Options { write: false, ..self.options.clone() };
        let Ok(mut run) = Run::open(&self.root, &options) else { return Vec::new() };
        run.find_doubts();
        run.report.warnings.into_iter().map(|doubt| doubt.message).collect()
    }

    /// Without an INIT.md, INIT writes nothing, and so could only repeat the doubts.
    fn needs_init(&self) -> bool {
        let doubts = &self.report.warnings;
        self.has("INIT.md") && !doubts.is_empty() && {
            let known = known_doubts(&self.root).unwrap_or_default();
            doubts.iter().any(|doubt| !known.contains(&doubt.message))
        }
    }

    fn find_doubts(&mut self) {
        for path in STATE_FILES.iter().chain(&["BOOTSTRAP.md"]) {
            self.screen(path);
        }
        // What the scan merely remarks on is for INIT to report. It casts no doubt on the state.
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

    fn note_wake(&mut self, needs_init: bool) {
        let Some(context) = self.source("CONTEXT.md").filter(|_| self.may_write()) else { return };
        let next = match &self.report.next_action {
            _ if needs_init => "run INIT".into(),
            Some(action) => inert(&baton_guard::secrets::mask(action).text),
            None => "NONE".into(),
        };
        let woken = format!("Last wake: {}", dates::format(self.options.now));
        self.write_block(&context, &[woken, format!("Next action: {next}")]);
    }
}
