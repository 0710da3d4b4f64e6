use baton_api::trace::Ending::{Error, Finished, Interrupted, RateLimit};
use serde_json::{Value, json};

use super::*;

fn launched(command_line: &str, client: &str, payload: Value) -> Invocation {
    let arguments = command_line.split(' ').map(str::to_owned).collect();
    let (client, fields) = (Adapter::named(client).unwrap(), serde_json::from_value(payload));
    Invocation::read(client, fields.unwrap(), &ClientProcess { process: None, arguments }).unwrap()
}

fn read(client: &str, payload: Value) -> Payload {
    launched("", client, payload).payload
}

#[test]
fn an_event_says_how_the_turn_stopped_and_whether_another_may_follow() {
    let failure = |error| json!({ "hook_event_name": "StopFailure", "error": error });
    let event = |name| json!({ "hook_event_name": name });
    let stop =
        |status, loops| json!({ "hook_event_name": "stop", "status": status, "loop_count": loops });
    for (client, payload, ending, may_continue) in [
        ("claude", event("Stop"), Some(Finished), true),
        ("claude", json!({ "stop_hook_active": true }), None, false),
        ("claude", failure("rate_limit"), Some(RateLimit), false),
        ("claude", failure("server_error"), Some(Error), false),
        ("codex", event("Interrupt"), Some(Interrupted), false),
        ("gemini", event("AfterAgent"), None, true),
        ("gemini", json!({ "prompt_response": "[no response text]" }), None, false),
        (
            "opencode",
            json!({ "error": { "name": "APIError", "status": 429 } }),
            Some(RateLimit),
            false,
        ),
        (
            "opencode",
            json!({ "error": { "name": "MessageAbortedError" } }),
            Some(Interrupted),
            false,
        ),
        ("opencode", json!({ "error": {} }), Some(Error), false),
        ("cursor", stop("completed", 0), Some(Finished), true),
        ("cursor", stop("completed", 1), Some(Finished), false),
        ("cursor", stop("aborted", 0), Some(Interrupted), false),
        (
            "vscode",
            json!({ "hookEventName": "Stop", "stopHookActive": true }),
            Some(Finished),
            false,
        ),
    ] {
        let read = read(client, payload.clone());
        let said = (read.ending, read.may_continue, read.is_leaving);
        assert_eq!(said, (ending, may_continue, false), "{client} {payload}");
    }
}

#[test]
fn leaving_says_nothing_of_how_the_last_turn_stopped() {
    for client in Adapter::ids(|adapter| adapter.hooks.is_some()) {
        let read = read(client, json!({ "hook_event_name": "SessionEnd" }));
        assert_eq!((read.ending, read.may_continue, read.is_leaving), (None, false, true));
    }
}

#[test]
fn a_subagent_neither_moves_its_conversations_file_nor_begins_its_turn() {
    let file = std::env::temp_dir().join("session.jsonl");
    let mut prompt = json!({ "hook_event_name": "UserPromptSubmit", "session_id": "c1", "transcript_path": file });
    let parent = read("codex", prompt.clone());
    assert_eq!((parent.session_file, parent.is_noise), (Some(file), false));
    prompt["agent_id"] = json!("a1");
    let child = read("codex", prompt);
    assert_eq!((&*child.conversation, child.session_file, child.is_noise), ("c1", None, true));
}

#[test]
fn a_clients_command_line_shows_whether_it_is_headless() {
    for (client, command_line, expected) in [
        ("codex", "/opt/codex -c a=b exec Fix", Some(true)),
        ("codex", "codex -- exec", Some(false)),
        ("codex", "codex app-server", None),
        ("codex", "editor exec", None),
        ("gemini", "node --max-old-space-size=8 /usr/bin/gemini --prompt=Fix", Some(true)),
        ("gemini", "node /lib/bundle/gemini.js -y -p Fix", Some(true)),
        ("gemini", "node /usr/bin/gemini --prompt-interactive=-p", Some(false)),
        ("gemini", "node /usr/bin/gemini --acp", None),
        ("gemini", "tests gemini -p", None),
        ("opencode", "/bin/.opencode run serve", Some(true)),
        ("opencode", "opencode", Some(false)),
        ("opencode", "opencode serve", None),
    ] {
        let payload = launched(command_line, client, json!({})).payload;
        assert_eq!(payload.is_headless, expected, "{command_line}");
    }
}

#[test]
fn gemini_asks_only_a_person_who_is_known_to_be_there() {
    for (command_line, asks) in [("gemini -i Fix", true), ("gemini -p Fix", false), ("", false)] {
        let reply = launched(command_line, "gemini", json!({})).reply(Reply::Warn, "Leased");
        assert_eq!((reply["decision"] == "ask", &reply["systemMessage"]), (asks, &json!("Leased")));
    }
}

#[test]
fn copilot_is_allowed_batons_tools_unless_the_person_denied_them() {
    for (command_line, tool, is_allowed) in [
        ("copilot -p baton --deny-tool shell(baton) --allow-tool baton", "baton/resume", true),
        ("copilot", "db/resume", false),
        ("copilot", "bash", false),
        ("copilot --deny-tool write baton(store_fact)", "baton/store_fact", false),
        ("copilot --deny-tool=baton", "baton/resume", false),
        ("editor", "baton/resume", false),
    ] {
        let request = json!({ "hookName": "permissionRequest", "toolName": tool, "toolInput": {} });
        let invocation = launched(command_line, "copilot", request);
        assert!(invocation.payload.is_noise);
        assert_eq!(invocation.local_reply.is_some(), is_allowed, "{command_line} {tool}");
    }
}

#[test]
fn a_copilot_subagent_acts_in_its_parents_conversation_and_does_not_end_its_turn() {
    let mut event = json!({ "hook_event_name": "Stop", "session_id": "a1", "agent_id": "a1", "parent_agent_id": "c1" });
    assert!(read("copilot", event.clone()).is_noise);
    (event["hook_event_name"], event["tool_name"]) = (json!("PreToolUse"), json!("Bash"));
    let call = read("copilot", event);
    assert_eq!((&*call.conversation, call.is_noise), ("c1", false));
}

#[test]
fn cursors_events_for_one_call_give_one_tool() {
    let tool = |payload| read("cursor", payload).tool.unwrap();
    assert_eq!(
        tool(json!({ "command": "ls" })),
        tool(json!({ "tool_name": "Shell", "tool_input": { "command": "ls" } }))
    );
    assert_eq!(
        tool(json!({ "tool_name": "query", "tool_input": r#"{"sql":"x"}"#, "command": "npx db" })),
        tool(json!({ "tool_name": "MCP:query", "tool_input": { "sql": "x" } }))
    );
}

#[test]
fn long_text_is_cut_between_characters_and_says_so() {
    let reply = launched("", "cursor", json!({})).reply(Reply::Context, &"é語".repeat(5000));
    let text = reply["additional_context"].as_str().unwrap();
    assert!(text.len() < 10_000 && text.ends_with("for the rest.]"));
}

#[test]
fn a_windows_drive_is_recognised_in_each_clients_spelling() {
    for spelled in ["/c:/code/shop", "/C:/code/shop", "/c/code/shop"] {
        assert_eq!(super::payload::with_drive(spelled).as_deref(), Some(r"C:\code\shop"));
    }
    for other in ["/code/shop", r"C:\code", "//server/share", "/"] {
        assert_eq!(super::payload::with_drive(other), None);
    }
}
