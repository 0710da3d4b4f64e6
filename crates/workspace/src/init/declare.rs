//! The DECLARE stage of INIT: writes the resulting status into Baton's block in STATE.md, and into the event log.

use baton_guard::secrets;
use itertools::Itertools;
use serde_json::json;

use super::files::Source;
use super::markdown::Document;
use super::run::Run;
use super::{Problem, Status, block, write};

/// The most problems to list in STATE.md, which agents load in every session. The event log has the full list.
const MAX_LISTED: usize = 10;

impl Run<'_> {
    pub(super) fn declare(&mut self) {
        let status = self.status();
        self.note(format!("Status: {status}"));
        if !self.may_write() {
            return;
        }
        let objective =
            self.report.objective.as_deref().map(|text| secrets::mask(text).text.into_owned());
        if let Some(state) = self.source("STATE.md") {
            self.write_declaration(&state, objective.as_deref().unwrap_or("NONE"));
        }
        let event = json!({
            "level": match status {
                Status::Ready => "info",
                Status::ReadyWithWarnings => "warning",
                Status::Blocked => "error",
            },
            "status": status,
            "warnings": self.report.warnings,
            "blockers": self.report.blockers,
            "objective": objective,
            // A blocked run records no problems as seen, so that `baton boot` keeps asking for `baton init` to be run.
            "doubts": if status == Status::Blocked { Vec::new() } else { self.remaining_doubts() },
        });
        self.log("init", event);
    }

    fn write_declaration(&mut self, state: &Source, objective: &str) {
        let is_blocked = self.status() == Status::Blocked;
        if self.is_released(state) {
            return self.note("STATE.md was released as it is, so it is not written to.");
        }
        if self.spares_tracked_files() && is_blocked == was_blocked(&state.text) {
            return self.note("STATE.md is left as it is at the start of a session.");
        }
        // The lines have no timestamp, so that a run with the same result leaves the file unchanged.
        let is_shared = self.repository().is_some();
        let (status, warnings) = match is_shared {
            true => self.shared_declaration(),
            false => (self.status(), summary(&self.report.warnings)),
        };
        let lines = [
            format!("Status: {status}"),
            format!("Warnings: {warnings}"),
            format!("Blockers: {}", summary(&self.report.blockers)),
            format!("Objective: {}", escaped(objective)),
        ];
        // Git merges changes to two lines only if an unchanged line lies between them.
        let lines = match is_shared {
            true => Itertools::intersperse(lines.into_iter(), String::new()).collect(),
            false => lines.to_vec(),
        };
        let text = block::rewritten(&state.text, &lines);
        self.wrote(&state.path, write::replace(&self.root, state, &text));
    }

    /// The status and the warnings to declare in a repository. Clones must write the same lines, so warnings about
    /// this machine do not count, and the others are not spelled out.
    fn shared_declaration(&self) -> (Status, String) {
        let is_shared = |warning: &Problem| !self.local_warnings.contains(warning);
        let (status, warnings) = match self.report.warnings.iter().any(is_shared) {
            true => (Status::ReadyWithWarnings, "see `baton init`"),
            false => (Status::Ready, "NONE"),
        };
        (if self.report.blockers.is_empty() { status } else { Status::Blocked }, warnings.into())
    }
}

/// Whether Baton's block in this STATE.md text gives the status BLOCKED.
pub fn was_blocked(state: &str) -> bool {
    let declaration = block::find(state).and_then(|block| state[block].split_once("-->"));
    let status = declaration.and_then(|(_, lines)| Document::parse(lines).labelled("status"));
    status.is_some_and(|status| status.text == Status::Blocked.to_string())
}

fn summary(problems: &[Problem]) -> String {
    let listed = problems.iter().take(MAX_LISTED);
    let listed =
        listed.map(|p| escaped(&format!("{} ({}:{})", p.message, p.file, p.line))).join("; ");
    match problems.len() {
        0 => "NONE".into(),
        1..=MAX_LISTED => listed,
        count => format!("{listed}; {} more: see `baton init`", count - MAX_LISTED),
    }
}

/// Escapes text for Baton's block: it stays on one line, and cannot open an HTML tag or end the block.
fn escaped(text: &str) -> String {
    text.replace(char::is_control, " ").replace('<', "&lt;")
}
