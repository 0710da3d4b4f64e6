//! The DECLARE stage of INIT: writes the resulting status into Baton's block in STATE.md, and into the event log.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use baton_guard::secrets;
use itertools::Itertools;
use serde_json::{Value, json};

use super::files::{self, Source};
use super::markdown::Document;
use super::run::Run;
use super::{Problem, Status, block, dates, write};

pub const EVENT_LOG: &str = "logs/events.jsonl";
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
        // The lines have no timestamp, so that a run with the same result leaves the file unchanged.
        let lines = [
            format!("Status: {status}"),
            format!("Warnings: {}", summary(&self.report.warnings)),
            format!("Blockers: {}", summary(&self.report.blockers)),
            format!("Objective: {}", escaped(objective.as_deref().unwrap_or("NONE"))),
        ];
        if let Some(state) = self.source("STATE.md") {
            self.write_block(&state, &lines);
        }
        let event = json!({
            "ts": dates::format(self.options.now),
            "event": "init",
            "level": match status {
                Status::Ready => "info",
                Status::ReadyWithWarnings => "warning",
                Status::Blocked => "error",
            },
            "status": status,
            "warnings": self.report.warnings,
            "blockers": self.report.blockers,
            "objective": objective,
            // A blocked run records no problems as seen, so that `boot` keeps asking for INIT to be run.
            "doubts": if status == Status::Blocked { Vec::new() } else { self.remaining_doubts() },
        });
        self.wrote(EVENT_LOG, write::append_line(&self.root, EVENT_LOG, &event.to_string()));
    }

    pub(super) fn write_block(&mut self, source: &Source, lines: &[String]) {
        if self.is_released(source) {
            self.note(format!("{} was released as it is, so it is not written to.", source.path));
        } else {
            let text = block::rewritten(&source.text, lines);
            self.wrote(&source.path, write::replace(&self.root, source, &text));
        }
    }
}

/// Whether Baton's block in this STATE.md text gives the status BLOCKED.
pub fn was_blocked(state: &str) -> bool {
    let declaration = block::find(state).and_then(|block| state[block].split_once("-->"));
    let status = declaration.and_then(|(_, lines)| Document::parse(lines).labelled("status"));
    status.is_some_and(|status| status.text == Status::Blocked.to_string())
}

/// Reads from the event log the problems with the state files that the last run of INIT saw and could not fix.
pub fn known_doubts(root: &Path) -> Option<Vec<String>> {
    const TAIL_BYTES: u64 = 1 << 20;
    let log = files::resolve(root, EVENT_LOG).ok().filter(|log| log.is_file())?;
    let (mut file, mut tail) = (File::open(log).ok()?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TAIL_BYTES))).ok()?;
    file.read_to_end(&mut tail).ok()?;
    let lines = tail.rsplit(|&byte| byte == b'\n');
    let mut events = lines.filter_map(|line| serde_json::from_slice::<Value>(line).ok());
    serde_json::from_value(events.find(|event| event["event"] == "init")?["doubts"].take()).ok()
}

fn summary(problems: &[Problem]) -> String {
    let listed = problems.iter().take(MAX_LISTED);
    let listed =
        listed.map(|p| escaped(&format!("{} ({}:{})", p.message, p.file, p.line))).join("; ");
    match problems.len() {
        0 => "NONE".into(),
        1..=MAX_LISTED => listed,
        count => format!("{listed}; {} more in {EVENT_LOG}", count - MAX_LISTED),
    }
}

/// Escapes text for Baton's block: it stays on one line, and cannot open an HTML tag or end the block.
pub fn escaped(text: &str) -> String {
    text.replace(char::is_control, " ").replace('<', "&lt;")
}
