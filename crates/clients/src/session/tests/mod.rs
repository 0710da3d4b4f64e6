//! Tests that apply to every client's session files, and helpers for each client's own tests.

mod finding;
mod keeping;
mod reading;

use std::cell::Cell;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use baton_api::clients::ClientId;
use baton_api::trace::{Event, Trace};
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use tempfile::TempDir;

use super::{Effort, Finder, Reading, SessionFile, read};

/// A temporary session folder for one client, whose conversations work in `/shop`.
pub struct Sessions {
    client: &'static str,
    home: TempDir,
    pub finder: Finder,
}

impl Sessions {
    pub fn of(client: &'static str) -> Self {
        let sessions = Self { client, home: TempDir::new().unwrap(), finder: Finder::default() };
        fs::create_dir(sessions.folder()).unwrap();
        sessions
    }

    pub fn folder(&self) -> PathBuf {
        self.home.path().join("sessions")
    }

    pub fn append_bytes(&self, name: &str, bytes: &[u8]) -> PathBuf {
        let path = self.folder().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let mut file = fs::File::options().create(true).append(true).open(&path).unwrap();
        file.write_all(bytes).unwrap();
        path
    }

    pub fn append(&self, name: &str, records: &[Value]) -> PathBuf {
        self.append_bytes(name, lines(records).as_bytes())
    }

    pub fn in_project(&self) -> Vec<SessionFile> {
        let (client, roots) = (ClientId::new(self.client), ["/shop".into()]);
        self.finder.in_project(client, &self.folder(), &roots, &[], Timestamp::UNIX_EPOCH)
    }

    pub fn find(&self, id: &str, hint: Option<&Path>) -> Option<SessionFile> {
        self.finder.conversation(ClientId::new(self.client), &self.folder(), id, hint)
    }

    /// Reads the folder's one conversation, and panics if there is not exactly one.
    pub fn read(&self, earlier: Option<Reading>, effort: Effort) -> Reading {
        let [file] = &self.in_project()[..] else { panic!("{:?}", self.in_project()) };
        assert_eq!(self.find(&file.conversation, None).as_ref(), Some(file));
        read(file, earlier, effort).unwrap()
    }

    pub fn trace(&self) -> Trace {
        self.read(None, Effort::Whole).trace
    }

    /// Returns the trace of these records, and asserts that reading them one at a time gives the same trace.
    pub fn trace_of(&self, name: &str, records: &[Value]) -> Trace {
        let mut reading = None;
        for record in records {
            self.append(name, std::slice::from_ref(record));
            if let [file] = &self.in_project()[..] {
                reading = Some(read(file, reading, Effort::Quick).unwrap());
            }
        }
        let trace = self.trace();
        assert_eq!(reading.unwrap().trace, trace);
        trace
    }
}

pub fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

/// A fake clock that advances by one second at each call.
pub fn tick() -> Timestamp {
    thread_local!(static SECONDS: Cell<i64> = const { Cell::new(1_800_000_000) });
    SECONDS.set(SECONDS.get() + 1);
    Timestamp::UNIX_EPOCH + SignedDuration::from_secs(SECONDS.get())
}

/// Returns `record` with `fields` added.
pub fn with(mut record: Value, fields: Value) -> Value {
    record.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    record
}

pub fn steps(trace: &Trace) -> Vec<String> {
    trace.steps.iter().map(|step| describe(&step.event)).collect()
}

pub fn describe(event: &Event) -> String {
    match event {
        Event::Request { text } => format!("> {text}"),
        Event::Answer { question, text } => {
            format!("{}> {text}", question.as_deref().unwrap_or("no"))
        }
        Event::Message { text } => format!("< {text}"),
        Event::Edit { path } => format!("edit {}", path.display()).replace('\\', "/"),
        Event::Check { command, outcome } => format!("{command}: {outcome:?}"),
        Event::Commit { id, subject } => [id, subject]
            .into_iter()
            .flatten()
            .fold("commit".into(), |all, it| format!("{all} {it}")),
        Event::Push { command } => command.clone(),
        Event::Switch { branch } => format!("switch {branch}"),
    }
}

/// Builders for Claude Code's records. The tests of behaviour common to all clients use this format too.
pub mod claude {
    use serde_json::{Value, json};

    use super::tick;

    pub const FILE: &str = "-shop/chat.jsonl";

    pub fn record(kind: &str, content: Value) -> Value {
        json!({
            "type": kind, "message": { "content": content }, "timestamp": tick(),
            "cwd": "/shop", "sessionId": "chat", "gitBranch": "main", "entrypoint": "cli",
        })
    }

    pub fn asks(text: &str) -> Value {
        record("user", json!(text))
    }

    pub fn says(text: &str) -> Value {
        record("assistant", json!([{ "type": "text", "text": text }]))
    }

    pub fn calls(id: &str, name: &str, input: Value) -> Value {
        record("assistant", json!([{ "type": "tool_use", "id": id, "name": name, "input": input }]))
    }

    pub fn runs(id: &str, command: &str) -> Value {
        calls(id, "Bash", json!({ "command": command }))
    }

    pub fn edits(id: &str, path: &str) -> Value {
        calls(id, "Write", json!({ "file_path": path, "content": "CONTENTS" }))
    }

    pub fn result(id: &str, is_error: bool, text: &str) -> Value {
        let block = json!({ "type": "tool_result", "tool_use_id": id, "is_error": is_error, "content": text });
        record("user", json!([block]))
    }
}
