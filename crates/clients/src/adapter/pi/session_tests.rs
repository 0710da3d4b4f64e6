use baton_api::trace::{Ending, Trace};
use serde_json::{Value, json};

use crate::session::tests::{Sessions, steps, tick, with};

fn header() -> Value {
    json!({ "type": "session", "id": "chat", "cwd": "/shop", "timestamp": tick() })
}

fn entry(message: Value) -> Value {
    json!({ "type": "message", "timestamp": tick(), "message": message })
}

fn asks(text: &str) -> Value {
    entry(json!({ "role": "user", "content": text }))
}

fn runs(command: &str, is_error: bool, output: &str) -> [Value; 2] {
    let call = json!({ "type": "toolCall", "id": command, "name": "bash", "arguments": { "command": command } });
    [
        entry(json!({ "role": "assistant", "content": [call] })),
        entry(
            json!({ "role": "toolResult", "toolCallId": command, "isError": is_error, "content": output }),
        ),
    ]
}

/// The trace of these entries, which are numbered from 1. Each follows the one before unless it names its parent.
fn trace(header: Value, entries: &[Value]) -> Trace {
    let linked = entries.iter().enumerate().map(|(index, entry)| {
        with(json!({ "id": (index + 1).to_string(), "parentId": index.to_string() }), entry.clone())
    });
    let records: Vec<_> = std::iter::once(header).chain(linked).collect();
    Sessions::of("pi").trace_of("--shop--/2027-01-02T10-00-00-000Z_chat.jsonl", &records)
}

#[test]
fn a_commands_outcome_is_taken_from_the_end_of_its_output() {
    let entries = [
        runs("npm test", false, "Command exited with code 1"),
        runs("tsc", true, "Command exited with code 0\n\nCommand exited with code 2"),
        runs("cargo test", true, "Baton: This breaks a rule"),
    ];
    assert_eq!(
        steps(&trace(header(), entries.as_flattened())),
        ["npm test: Passed", "tsc: Failed"]
    );
}

#[test]
fn the_calls_that_a_script_made_are_kept() {
    let write = |path, status| json!({ "id": path, "name": "write", "arguments": { "path": path }, "status": status });
    let calls = json!({ "calls": [write("a.js", "ok"), write("b.js", "error")] });
    let result = entry(json!({ "role": "toolResult", "nestedCalls": calls }));
    assert_eq!(steps(&trace(header(), &[result])), ["edit /shop/a.js"]);
}

#[test]
fn only_what_the_person_typed_on_this_branch_is_a_request() {
    let copied = asks("COPIED");
    let fork = with(header(), json!({ "parentSession": "/sessions/2027_origin.jsonl" }));
    let trace = trace(
        fork,
        &[
            copied,
            asks("<file name=\"a\">\n</file>CONTENTS\n</file>\nA"),
            asks("ABANDONED"),
            with(
                asks("<skill name=\"review\">\nCONTENTS\n</skill>\n\nB"),
                json!({ "parentId": "2" }),
            ),
            entry(json!({ "role": "assistant", "stopReason": "aborted" })),
        ],
    );
    assert_eq!(steps(&trace), ["> A", "> B"]);
    assert_eq!((trace.forked_from.as_deref(), trace.ending), (Some("origin"), Ending::Interrupted));
}
