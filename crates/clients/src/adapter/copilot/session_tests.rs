use baton_api::trace::{Ending, Trace};
use serde_json::{Value, json};

use crate::session::tests::{Sessions, steps, tick, with};

const FILE: &str = "chat/events.jsonl";

fn event(kind: &str, data: Value) -> Value {
    json!({ "type": kind, "data": data, "timestamp": tick() })
}

fn start() -> Value {
    event("session.start", json!({ "context": { "cwd": "/shop", "branch": "cart" } }))
}

fn asks(text: &str) -> Value {
    event("user.message", json!({ "content": text, "transformedContent": "INJECTED" }))
}

fn says(text: &str, calls: Value) -> Value {
    event(
        "assistant.message",
        json!({ "content": text, "reasoningText": "THOUGHT", "toolRequests": calls }),
    )
}

fn calls(id: &str, name: &str, arguments: Value) -> Value {
    event(
        "tool.execution_start",
        json!({ "toolCallId": id, "toolName": name, "arguments": arguments }),
    )
}

fn runs(id: &str, command: &str) -> Value {
    calls(id, "bash", json!({ "command": command }))
}

fn result(id: &str, content: &str) -> Value {
    let data = json!({ "toolCallId": id, "success": true, "result": { "content": content } });
    event("tool.execution_complete", data)
}

fn denied(id: &str) -> Value {
    let data = json!({ "toolCallId": id, "success": false, "error": { "code": "denied" } });
    event("tool.execution_complete", data)
}

fn trace(records: &[Value]) -> Trace {
    Sessions::of("copilot").trace_of(FILE, &[&[start()], records].concat())
}

#[test]
fn a_turn_gives_its_words_edits_and_checks_and_nothing_else() {
    let patch = "*** Begin Patch\n*** Delete File: old.js\n*** End Patch\n";
    let trace = trace(&[
        asks("Add a discount"),
        event("user.message", json!({ "content": "INJECTED", "source": "skill-pdf" })),
        calls("1", "ask_user", json!({ "question": "How much?" })),
        result("1", "User selected: Ten percent"),
        says("Editing.", json!([{}])),
        calls("2", "create", json!({ "path": "/shop/price.js", "file_text": "CONTENTS" })),
        result("2", "Created"),
        calls("3", "apply_patch", json!(patch)),
        result("3", "Deleted"),
        calls("4", "edit", json!({ "path": "/shop/vendor.js" })),
        denied("4"),
        runs("5", "npm test"),
        result("5", "OUTPUT\n<shellId: 0 completed with exit code 1>"),
        runs("6", "cargo test"),
        denied("6"),
    ]);
    let expected = [
        "> Add a discount",
        "How much?> Ten percent",
        "< Editing.",
        "edit /shop/price.js",
        "edit /shop/old.js",
        "npm test: Failed",
    ];
    assert_eq!(steps(&trace), expected);
    assert_eq!((trace.branch.as_deref(), trace.ending), (Some("cart"), Ending::Unknown));
}

#[test]
fn a_command_in_the_background_ends_when_its_shell_does() {
    let notice = json!({ "kind": { "type": "shell_completed", "shellId": "b", "exitCode": 0 } });
    let trace = trace(&[
        asks("Test it"),
        runs("1", "npm test"),
        result("1", "<command started in background with shellId: a>"),
        runs("2", "cargo test"),
        result("2", "<command with shellId: b is still running after 30 seconds>"),
        runs("3", "pytest"),
        result("3", "<command started in background with shellId: c>"),
        calls("4", "read_bash", json!({ "shellId": "a" })),
        result("4", "<shellId: a completed with exit code 2>"),
        event("system.notification", notice),
    ]);
    assert_eq!(steps(&trace)[1..], ["npm test: Failed", "cargo test: Passed", "pytest: Running"]);
}

#[test]
fn a_subagent_adds_its_edits_but_neither_its_words_nor_its_ending() {
    let inner = |record| with(record, json!({ "agentId": "a1" }));
    let trace = trace(&[
        asks("Add a discount"),
        inner(asks("Edit the price")),
        inner(calls("1", "edit", json!({ "path": "price.js" }))),
        inner(result("1", "Updated")),
        inner(says("Edited.", json!([]))),
        inner(event("assistant.turn_end", json!({}))),
        inner(event("abort", json!({}))),
    ]);
    assert_eq!(steps(&trace), ["> Add a discount", "edit /shop/price.js"]);
    assert_eq!(trace.ending, Ending::Unknown);
}

#[test]
fn the_last_records_say_how_the_turn_ended() {
    let failure = |kind| ("session.error", json!({ "errorType": kind }));
    let end = ("assistant.turn_end", json!({}));
    for (tool_requests, (kind, data), ending) in [
        (json!([]), end.clone(), Ending::Finished),
        (json!([{}]), end, Ending::Unknown),
        (json!([{}]), failure("rate_limit"), Ending::RateLimit),
        (json!([{}]), failure("quota"), Ending::RateLimit),
        (json!([{}]), failure("query"), Ending::Error),
        (json!([{}]), ("abort", json!({})), Ending::Interrupted),
    ] {
        let records = [asks("Go"), says("Going.", tool_requests), event(kind, data)];
        assert_eq!(trace(&records).ending, ending, "{kind}");
    }
}

#[test]
fn the_open_todos_come_from_the_sessions_database() {
    let sessions = Sessions::of("copilot");
    let file = sessions.append(FILE, &[start(), asks("Add a discount")]);
    let table = "CREATE TABLE todos (id, title, status);
        INSERT INTO todos VALUES ('c', 'Edit', 'done'), ('b', 'Test', 'in_progress'), ('a', 'Ship', 'pending');";
    let database = rusqlite::Connection::open(file.with_file_name("session.db")).unwrap();
    database.execute_batch(table).unwrap();
    assert_eq!(sessions.trace().todos, ["Test", "Ship"]);
}
