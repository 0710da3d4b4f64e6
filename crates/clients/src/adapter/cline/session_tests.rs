use baton_api::trace::Ending;
use serde_json::{Value, json};

use crate::session::tests::{Sessions, steps, tick, with};

fn message(role: &str, part: Value) -> Value {
    json!({ "role": role, "ts": tick().as_millisecond(), "content": [part] })
}

fn asks(text: &str) -> Value {
    let text = format!("<user_input mode=\"act\">{text}</user_input>");
    message("user", json!({ "type": "text", "text": text }))
}

/// A call and its result.
fn tool(name: &str, input: Value, result: Value) -> [Value; 2] {
    let id = tick();
    [
        message("assistant", json!({ "type": "tool_use", "id": id, "name": name, "input": input })),
        message(
            "user",
            with(json!({ "type": "tool_result", "tool_use_id": id, "name": name }), result),
        ),
    ]
}

fn conversation(details: Value, messages: &[Value]) -> Sessions {
    let sessions = Sessions::of("cline");
    sessions.append("chat/chat.json", &[with(json!({ "cwd": "/shop" }), details)]);
    sessions.append("chat/chat.messages.json", &[json!({ "messages": messages })]);
    sessions
}

#[test]
fn each_command_of_a_call_has_its_own_outcome() {
    let commands = json!({ "commands": ["npm test", { "command": "go", "args": ["test"] }] });
    let runs =
        json!([{ "success": true }, { "success": false, "error": "Command exited with code 2" }]);
    let messages = [
        tool("run_commands", commands, json!({ "content": runs })),
        tool("run_commands", json!({ "commands": ["ls", "tsc"] }), json!({ "is_error": true })),
    ];
    let trace = conversation(json!({ "status": "cancelled" }), messages.as_flattened()).trace();
    assert_eq!(steps(&trace), ["npm test: Passed", "go test: Failed"]);
    assert_eq!(trace.ending, Ending::Interrupted);
}

#[test]
fn edits_answers_and_the_submitted_summary_are_kept() {
    let worked = |success: bool| json!({ "content": json!({ "success": success }).to_string() });
    let patch = json!({ "input": "*** Begin Patch\n*** Add File: a.js\n*** End Patch" });
    let first = [
        tool("apply_patch", patch, worked(true)),
        tool("editor", json!({ "path": "b.js" }), worked(false)),
        tool("ask_question", json!({ "question": "Which?" }), json!({ "content": "Postgres" })),
    ];
    let [edit, result] = tool("editor", json!({ "path": "c.js" }), worked(true));
    let subagent = [asks("ORDERS"), edit, result];
    let last = tool("submit_and_exit", json!({ "summary": "Done" }), json!({}));
    let sessions =
        conversation(json!({ "interactive": false }), &[first.as_flattened(), &last].concat());
    sessions.append("chat/agent_1.messages.json", &[json!({ "messages": subagent })]);

    let trace = sessions.trace();
    assert_eq!(steps(&trace), ["edit /shop/a.js", "Which?> Postgres", "edit /shop/c.js", "< Done"]);
    assert!(trace.is_headless && trace.ending == Ending::Finished);
}

#[test]
fn only_what_the_person_typed_here_is_a_request() {
    let copied = asks("COPIED");
    let fork = json!({ "fork": { "forkedFromSessionId": "origin", "forkedAt": tick() } });
    let messages = [
        copied,
        asks("<mode_notice>INJECTED</mode_notice>\nA"),
        asks("System-delivered teammate async run updates: INJECTED"),
        with(asks("SUMMARY"), json!({ "metadata": { "displayRole": "system" } })),
    ];
    let trace = conversation(json!({ "metadata": fork }), &messages).trace();
    assert_eq!(steps(&trace), ["> A"]);
    assert_eq!(trace.forked_from.as_deref(), Some("origin"));
}
