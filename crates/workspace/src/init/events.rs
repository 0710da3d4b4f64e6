//! The log of INIT's and `baton boot`'s runs. Git must not see it, or two clones would conflict after every session.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use serde_json::{Value, json};

use super::files::{self, Source};
use super::run::Run;
use super::{dates, write};

const LOGS: &str = "logs";
/// The folder for INIT's log that is used instead of [`LOGS`] where git tracks the log there, or where the person's own
/// ignore file may not cover it.
const LOCAL_LOGS: &str = "logs/local";
const EVENTS: &str = "events.jsonl";
const IGNORE_HEADING: &str = "# Baton's records of this machine.";
const TAIL_BYTES: u64 = 1 << 20;

impl Run<'_> {
    /// Appends an event with `fields` to the log.
    pub(super) fn log(&mut self, event: &str, fields: Value) {
        let mut line = json!({ "ts": dates::format(self.options.now), "event": event });
        if let (Some(line), Value::Object(fields)) = (line.as_object_mut(), fields) {
            line.extend(fields);
        }
        let path = format!("{}/{EVENTS}", self.log_folder());
        self.wrote(&path, write::append_line(&self.root, &path, &line.to_string()));
    }

    /// The folder for this machine's records, which is first hidden from git.
    pub(super) fn log_folder(&mut self) -> &'static str {
        if self.log_folder.is_none() {
            self.log_folder = Some(self.hide_logs());
        }
        self.log_folder.unwrap_or(LOGS)
    }

    fn hide_logs(&self) -> &'static str {
        // A failure here is not reported, because writing the log into the same folder fails too.
        let hide = |folder: &str, patterns: &str| {
            let text = format!("{IGNORE_HEADING}\n{patterns}");
            let _ = write::create(&self.root, &format!("{folder}/.gitignore"), &text);
        };
        if self.used_log_folder() == LOGS {
            hide(LOGS, &format!("/.gitignore\n/{EVENTS}\n/quarantine/\n/replaced/\n"));
            if !self.git_sees_log() {
                return LOGS;
            }
        }
        hide(LOCAL_LOGS, "*\n");
        LOCAL_LOGS
    }

    fn git_sees_log(&self) -> bool {
        let Some(checkout) = self.repository() else { return false };
        let log = self.root.join(LOGS).join(EVENTS);
        if log.exists() {
            return checkout.ignores(&log) == Some(false);
        }
        let rules = Source::read(&self.root, &format!("{LOGS}/.gitignore"));
        !rules.is_ok_and(|rules| rules.text.starts_with(IGNORE_HEADING))
    }

    fn used_log_folder(&self) -> &'static str {
        if self.root.join(LOCAL_LOGS).join(EVENTS).exists() { LOCAL_LOGS } else { LOGS }
    }

    /// The event of the last run of INIT that was allowed to write.
    pub(super) fn last_init_event(&self) -> Option<Value> {
        let path = format!("{}/{EVENTS}", self.used_log_folder());
        let log = files::resolve(&self.root, &path).ok().filter(|log| log.is_file())?;
        let (mut file, mut tail) = (File::open(log).ok()?, Vec::new());
        file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TAIL_BYTES))).ok()?;
        file.read_to_end(&mut tail).ok()?;
        let lines = tail.rsplit(|&byte| byte == b'\n');
        let mut events = lines.filter_map(|line| serde_json::from_slice::<Value>(line).ok());
        events.find(|event| event["event"] == "init")
    }
}
