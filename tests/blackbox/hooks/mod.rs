//! `baton hook`, with each client's payloads and replies.

mod approved_folder;
mod clones;
mod copilot;
mod failing;
mod one_state;
mod persons_commands;
mod pre_tool;
mod prompt;
mod start;
mod stop;
mod unseen;
mod without_daemon;
mod workspace_files;

use crate::fixtures::Hooks;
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
    formats: Hooks,
}

fn chat<'a>(folder: &'a Folder, client: &'a str) -> Chat<'a> {
    Chat { folder, client, configured: client, formats: Hooks::of(client, folder) }
}

impl Chat<'_> {
    fn via_claudes_settings(self) -> Self {
        Self { configured: "claude", ..self }
    }

    fn payload(&self, moment: &str) -> Value {
        self.formats.payload(moment)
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
        (!reply.is_null()).then(|| self.formats.text_of("context", &reply).unwrap())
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
        self.formats.call("run", command)
    }

    /// The reason, if the client would take this reply for a denial.
    fn denial(&self, reply: Value) -> Option<String> {
        self.formats.text_of("deny", &reply)
    }

    #[track_caller]
    fn denies(&self, command: &str) -> bool {
        self.denial(self.shell(command)).is_some()
    }

    /// Whether the end of a turn asks for a checkpoint.
    #[track_caller]
    fn stop_asks(&self) -> bool {
        let reply = self.hook("stop", json!({}));
        if reply.is_null() {
            return false;
        }
        assert_has!(self.formats.text_of("continue", &reply).unwrap(), "session_checkpoint");
        true
    }
}
