//! `baton hook`, with each client's payloads and replies.

mod approved_folder;
mod clones;
mod failing;
mod one_state;
mod persons_commands;
mod pre_tool;
mod prompt;
mod start;
mod stop;
mod without_daemon;
mod workspace_files;

use crate::prelude::*;

fn clients() -> Vec<&'static str> {
    baton_clients::Adapter::ids(|adapter| adapter.hooks.is_some())
}

/// A conversation with a client, as its hooks see it.
struct Chat<'a> {
    folder: &'a Folder,
    client: &'a str,
    /// The client whose settings hold the hook.
    configured: &'a str,
}

fn chat<'a>(folder: &'a Folder, client: &'a str) -> Chat<'a> {
    Chat { folder, client, configured: client }
}

impl Chat<'_> {
    fn via_claudes_settings(self) -> Self {
        Self { configured: "claude", ..self }
    }

    fn payload(&self, moment: &str) -> Value {
        let events = match self.client {
            "gemini" => ["SessionStart", "BeforeAgent", "BeforeTool", "AfterAgent", "PreCompress"],
            "cursor" => ["sessionStart", "beforeSubmitPrompt", "preToolUse", "stop", "preCompact"],
            _ => ["SessionStart", "UserPromptSubmit", "PreToolUse", "Stop", "PreCompact"],
        };
        let at = ["start", "prompt", "pre-tool", "stop", "compact"]
            .iter()
            .position(|known| *known == moment);
        let (event, cwd, time) = (events[at.unwrap()], &self.folder.path, "2026-03-01T12:00:00Z");
        let usual = json!({ "session_id": "c1", "cwd": cwd, "hook_event_name": event, "transcript_path": "/none.jsonl" });
        match self.client {
            "claude" => usual.with(json!({ "permission_mode": "default" })),
            "codex" => usual.with(json!({ "transcript_path": null, "model": "m", "turn_id": "1" })),
            "gemini" => usual.with(json!({ "timestamp": time })),
            "opencode" => json!({ "session_id": "c1", "cwd": cwd }),
            "cursor" => {
                json!({ "conversation_id": "c1", "workspace_roots": [cwd], "cwd": "", "hook_event_name": event, "cursor_version": "3.0.1" })
            }
            _ => {
                json!({ "sessionId": "c1", "cwd": cwd, "hookEventName": event, "timestamp": time })
            }
        }
    }

    /// Runs a hook and returns its reply, or null if it prints nothing. It runs in the home folder, so only the payload
    /// says where the agent is.
    #[track_caller]
    fn hook(&self, moment: &str, fields: Value) -> Value {
        let sandbox = &self.folder.sandbox;
        let command = sandbox.baton(&format!("hook {} {moment} --timeout 100000", self.configured));
        let printed = command.stdin(self.payload(moment).with(fields).to_string()).ok();
        let outages = std::fs::read_to_string(sandbox.data().join("hook-outages.jsonl"));
        assert_eq!(outages.ok(), None);
        if printed.is_empty() { Value::Null } else { serde_json::from_str(&printed).unwrap() }
    }

    /// Runs the start hook, and returns the text for the model from the place in the reply where this client looks for
    /// it.
    #[track_caller]
    fn start_from(&self, source: &str) -> Option<String> {
        let reply = self.hook("start", json!({ "source": source }));
        (!reply.is_null()).then(|| {
            match self.client {
                "cursor" => reply.text("additional_context"),
                "opencode" => reply.text("context"),
                _ => reply["hookSpecificOutput"].text("additionalContext"),
            }
            .to_owned()
        })
    }

    #[track_caller]
    fn start(&self) -> Option<String> {
        self.start_from("startup")
    }

    #[track_caller]
    fn tool(&self, name: &str, input: Value) -> Value {
        self.hook("pre-tool", json!({ "tool_name": name, "tool_input": input }))
    }

    #[track_caller]
    fn shell(&self, command: &str) -> Value {
        self.hook("pre-tool", self.shell_call(command))
    }

    fn shell_call(&self, command: &str) -> Value {
        let name = match self.client {
            "gemini" => "run_shell_command",
            "opencode" => "bash",
            "cursor" => "Shell",
            "vscode" => "run_in_terminal",
            _ => "Bash",
        };
        json!({ "tool_name": name, "tool_input": { "command": command } })
    }

    /// The reason, if the client would take this reply for a denial.
    fn denial(&self, reply: Value) -> Option<String> {
        let (specific, deny) = (&reply["hookSpecificOutput"], &json!("deny"));
        let (decision, reason) = match self.client {
            "gemini" => (&reply["decision"], &reply["reason"]),
            "cursor" => (&reply["permission"], &reply["agent_message"]),
            "opencode" => (deny, &reply["deny"]),
            _ => (&specific["permissionDecision"], &specific["permissionDecisionReason"]),
        };
        reason.as_str().filter(|_| decision == deny).map(str::to_owned)
    }

    #[track_caller]
    fn denies(&self, command: &str) -> bool {
        self.denial(self.shell(command)).is_some()
    }

    /// Whether the end of a turn asks for a checkpoint.
    #[track_caller]
    fn stop_asks(&self) -> bool {
        let first = match self.client {
            "cursor" => json!({ "status": "completed", "loop_count": 0 }),
            _ => json!({ "stop_hook_active": false }),
        };
        let reply = self.hook("stop", first);
        if reply.is_null() {
            return false;
        }
        let (part, field, decision) = match self.client {
            "claude" => (&reply["hookSpecificOutput"], "additionalContext", None),
            "gemini" => (&reply, "reason", Some("deny")),
            "cursor" => (&reply, "followup_message", None),
            "opencode" => (&reply, "prompt", None),
            "vscode" => (&reply["hookSpecificOutput"], "reason", Some("block")),
            _ => (&reply, "reason", Some("block")),
        };
        assert_eq!(part["decision"].as_str(), decision);
        assert_has!(part.text(field), "session_checkpoint");
        true
    }
}
