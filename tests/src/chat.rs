//! Simulates a Claude Code conversation without running Claude Code: writes its session file, runs its hooks and calls
//! Baton's tools.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::{Folder, Json, Mcp};

pub struct Chat {
    pub folder: Folder,
    pub id: String,
    pub file: PathBuf,
    /// How far in the past the timestamps of new records are set.
    age: Cell<SignedDuration>,
    records: Cell<u32>,
    is_headless: bool,
}

impl Folder {
    /// Starts a simulated conversation in this folder. `number` must be unique within the sandbox.
    pub fn chat(&self, number: u32) -> Chat {
        let id = format!("{number:08}-0000-4000-8000-000000000000");
        let dashed = self.path.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let sessions = self.sandbox.home().folder(".claude/projects").folder(dashed);
        Chat {
            folder: self.clone(),
            file: sessions.path.join(format!("{id}.jsonl")),
            id,
            age: Cell::default(),
            records: Cell::default(),
            is_headless: false,
        }
    }

    /// Runs `client`'s start hook in this folder, and returns the text that its model would get, which may be empty.
    #[track_caller]
    pub fn start_of(&self, client: &str, conversation: &str) -> String {
        let payload = json!({ "session_id": conversation, "cwd": self.path, "source": "startup" });
        context(self.hook(client, "start", &payload))
    }

    #[track_caller]
    fn hook(&self, client: &str, moment: &str, payload: &Value) -> Value {
        let command = self.baton("hook --timeout 100000").arg(client).arg(moment);
        let printed = command.stdin(payload.to_string()).ok();
        let outages = fs::read_to_string(self.sandbox.data().join("hook-outages.jsonl"));
        assert_eq!(outages.ok(), None);
        serde_json::from_str(&printed).unwrap_or_default()
    }
}

fn context(reply: Value) -> String {
    reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
}

impl Chat {
    /// Marks the conversation as running without a user, as under `claude -p`.
    pub fn headless(self) -> Self {
        Self { is_headless: true, ..self }
    }

    /// Dates the following records this many minutes in the past.
    pub fn minutes_ago(&self, minutes: i64) -> &Self {
        self.age.set(SignedDuration::from_mins(minutes));
        self
    }

    fn now(&self) -> Timestamp {
        Timestamp::now() - self.age.get()
    }

    pub fn record(&self, fields: Value) -> &Self {
        let number = self.records.replace(self.records.get() + 1);
        let uuid = |number| format!("{}-{number}", self.id);
        let record = json!({
            "uuid": uuid(number), "parentUuid": number.checked_sub(1).map(uuid), "sessionId": self.id,
            "timestamp": format!("{:.3}", self.now()), "cwd": self.folder.path, "isSidechain": false,
            "entrypoint": if self.is_headless { "sdk-cli" } else { "cli" },
        });
        let file = File::options().create(true).append(true).open(&self.file);
        let line = format!("{}\n", record.with(fields));
        file.and_then(|mut file| file.write_all(line.as_bytes())).expect("a session file");
        self
    }

    /// Sets the session file's modification time to match its records.
    pub fn date_file(&self) -> &Self {
        let file = File::options().write(true).open(&self.file);
        file.and_then(|file| file.set_modified(self.now().into())).expect("the file's time");
        self
    }

    pub fn asks(&self, text: &str) -> &Self {
        let source = if self.is_headless { "sdk" } else { "typed" };
        let message = json!({ "role": "user", "content": text });
        self.record(json!({ "type": "user", "promptSource": source, "message": message }))
    }

    fn replies(&self, block: Value, stop_reason: &str) -> &Self {
        let message = json!({ "role": "assistant", "model": "m", "content": [block], "stop_reason": stop_reason });
        self.record(json!({ "type": "assistant", "message": message }))
    }

    pub fn thinks(&self, text: &str) -> &Self {
        self.replies(json!({ "type": "thinking", "thinking": text }), "tool_use")
    }

    /// Adds a message from the agent, without ending the turn.
    pub fn says(&self, text: &str) -> &Self {
        self.replies(json!({ "type": "text", "text": text }), "tool_use")
    }

    /// Adds a final message from the agent, which ends the turn.
    pub fn finishes(&self, text: &str) -> &Self {
        self.replies(json!({ "type": "text", "text": text }), "end_turn")
    }

    pub fn uses(&self, tool: &str, input: Value, output: &str, is_error: bool) -> &Self {
        let id = format!("toolu_{}", self.records.get());
        self.replies(
            json!({ "type": "tool_use", "id": id, "name": tool, "input": input }),
            "tool_use",
        );
        let result = json!({ "type": "tool_result", "tool_use_id": id, "content": output, "is_error": is_error });
        self.record(json!({ "type": "user", "message": { "role": "user", "content": [result] } }))
    }

    /// Writes the file on disk, and records the edit in the session file.
    pub fn edits(&self, name: &str) -> &Self {
        let contents = format!("Contents {} of {}", self.records.get(), self.id);
        let path = self.folder.write(name, &contents);
        let file = File::options().write(true).open(&path);
        file.and_then(|file| file.set_modified(self.now().into())).expect("the file's time");
        self.uses("Write", json!({ "file_path": path, "content": contents }), "Written", false)
    }

    pub fn runs(&self, command: &str, status: u8, output: &str) -> &Self {
        let output =
            if status == 0 { output.to_owned() } else { format!("Exit code {status}\n{output}") };
        self.uses("Bash", json!({ "command": command }), &output, status != 0)
    }

    /// Commits all changes with git, and records the command in the session file.
    pub fn commits(&self, subject: &str) -> &Self {
        let id = self.folder.commit(subject);
        self.runs(
            &format!("git commit -am '{subject}'"),
            0,
            &format!("[main {id:.7}] {subject}\n 1 file changed"),
        )
    }

    pub fn plans(&self, todos: &[&str]) -> &Self {
        let todos =
            Vec::from_iter(todos.iter().map(|it| json!({ "content": it, "status": "pending" })));
        self.uses("TodoWrite", json!({ "todos": todos }), "Noted", false)
    }

    pub fn hits_rate_limit(&self) -> &Self {
        let block = json!({ "type": "text", "text": "API Error: 429" });
        let message = json!({ "role": "assistant", "model": "<synthetic>", "content": [block] });
        self.record(json!({ "type": "assistant", "isApiErrorMessage": true, "error": "rate_limit", "message": message }))
    }

    /// Runs one of the conversation's hooks. Baton takes the test process for the client, so the client counts as
    /// running.
    #[track_caller]
    pub fn hook(&self, moment: &str, fields: Value) -> Value {
        let payload =
            json!({ "session_id": self.id, "cwd": self.folder.path, "transcript_path": self.file });
        self.folder.hook("claude", moment, &payload.with(fields))
    }

    /// Runs the start hook, and returns the text that the model would get, which may be empty.
    #[track_caller]
    pub fn starts(&self, source: &str) -> String {
        context(self.hook("start", json!({ "hook_event_name": "SessionStart", "source": source })))
    }

    /// Simulates the person sending a prompt: runs the prompt hook, then records the prompt.
    pub fn is_prompted(&self, text: &str) -> &Self {
        self.hook("prompt", json!({ "hook_event_name": "UserPromptSubmit", "prompt": text }));
        self.asks(text)
    }

    /// Runs the stop hook, and returns whether it asks for a checkpoint.
    #[track_caller]
    pub fn is_asked_at_stop(&self) -> bool {
        context(self.hook("stop", json!({ "hook_event_name": "Stop" })))
            .contains("session_checkpoint")
    }

    /// Calls one of Baton's tools through `server` as Claude Code does: the pre-tool hook runs first, with the same
    /// call id.
    #[track_caller]
    pub fn calls(&self, server: &Mcp, tool: &str, arguments: Value) -> Value {
        let id = format!("toolu_{}_{}", self.id, crate::random_below(u64::MAX));
        let name = format!("mcp__baton__{tool}");
        self.hook(
            "pre-tool",
            json!({ "tool_name": name, "tool_input": arguments, "tool_use_id": id }),
        );
        let call = json!({ "name": tool, "arguments": arguments, "_meta": { "claudecode/toolUseId": id } });
        let mut result = server.result("tools/call", call);
        assert_ne!(result["isError"], true, "{result}");
        match result["structuredContent"].take() {
            Value::Null => result["content"][0]["text"].take(),
            structured => structured,
        }
    }

    /// Calls `session_checkpoint` from this conversation, in the session `task`.
    #[track_caller]
    pub fn checkpoints(&self, server: &Mcp, fields: Value) -> Value {
        self.calls(
            server,
            "session_checkpoint",
            json!({ "session_id": "task", "token_budget": 800 }).with(fields),
        )
    }
}
