//! The light check for an agent that wakes between full runs.

use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;

use super::declare::{inert, was_blocked};
use super::files::{self, Unusable};
use super::run::Run;
use super::{Host, Options, Problem, dates, fields};

#[derive(Debug, Clone, Default, Serialize)]
pub struct Wake {
    /// As STATE.md gives it.
    pub status: Option<String>,
    pub objective: Option<String>,
    /// From STATE.md, else the first open task.
    pub next_action: Option<String>,
    pub open_tasks: usize,
    /// Whether there are doubts, so that the agent should run INIT before it acts.
    pub needs_init: bool,
    pub doubts: Vec<Problem>,
    pub written: Vec<String>,
}

/// Reads STATE.md and TODO.md and, if `write` and there is an INIT.md, notes the wake in CONTEXT.md.
pub fn boot(root: &Path, now: Timestamp, write: bool) -> Wake {
    let options = Options { write, ..Options::new(now, Host::default()) };
    let mut run = Run::new(root, &options);
    match files::open_root(root) {
        Ok(opened) => {
            (run.root, run.names) = opened;
            run.wake();
        }
        Err(problem) => run.warn(problem),
    }
    Wake {
        status: fields::value(&run.state.status),
        open_tasks: run.open_tasks().len(),
        objective: run.report.objective,
        next_action: run.report.next_action,
        needs_init: !run.report.warnings.is_empty(),
        doubts: run.report.warnings,
        written: run.report.written,
    }
}

impl Run<'_> {
    fn wake(&mut self) {
        for path in ["STATE.md", "TODO.md", "SNAPSHOT.md", "CONTEXT.md"] {
            self.screen(path);
        }
        // What the scan merely remarks on is for INIT to report. It casts no doubt on the state.
        self.report.warnings.clear();
        for (path, outcome) in self.files.clone() {
            match outcome {
                Err(Unusable::Missing | Unusable::Empty) if path != "STATE.md" => {}
                Err(cause) => self.warn(cause.problem(&path)),
                Ok(_) => {}
            }
        }
        self.read_state();
        self.reconcile_snapshot();
        self.validate_snapshot();
        self.report_own_blockers();
        if let Some(state) = self.source("STATE.md") {
            let doubts = [
                (fields::value(&self.state.status).is_none(), "STATE.md gives no status."),
                (was_blocked(&state.text), "The last INIT declared BLOCKED."),
            ];
            for (_, message) in doubts.into_iter().filter(|(holds, _)| *holds) {
                self.warn(Problem::new("STATE.md", 1, message, "Run `baton init`."));
            }
        }
        self.note_wake();
    }

    fn note_wake(&mut self) {
        let Some(context) = self.source("CONTEXT.md").filter(|_| self.may_write()) else { return };
        let next = match &self.report.next_action {
            _ if !self.report.warnings.is_empty() => "run INIT".into(),
            Some(action) => inert(&baton_guard::secrets::mask(action).text),
            None => "NONE".into(),
        };
        let woken = format!("Last wake: {}", dates::format(self.options.now));
        self.write_block(&context, &[woken, format!("Next action: {next}")]);
    }
}
