use baton_api::trace::{Ending, Trace};
use serde_json::{Value, json};

use crate::session::tests::{Sessions, steps, tick, with};

const FILE: &str = "-shop/chats/chat.jsonl";

fn record(kind: &str, fields: Value) -> Value {
    with(json!({ "type": kind, "sessionId": "chat", "cwd": "/shop", "timestamp": tick() }), fields)
}

fn message(kind: &str, part: Value) -> Value {
    record(kind, json!({ "message": { "parts": [part] } }))
}

fn asks(text: &str) -> Value {
    message("user", json!({ "text": text }))
}

/// A call and its result.
fn tool(name: &str, arguments: Value, report: &str, outcome: Value) -> [Value; 2] {
    let id = tick();
    let response = json!({ "id": id, "name": name, "response": { "output": report } });
    let result = message("tool_result", json!({ "functionResponse": response }));
    [
        message(
            "assistant",
            json!({ "functionCall": { "id": id, "name": name, "args": arguments } }),
        ),
        with(result, json!({ "toolCallResult": with(json!({ "status": "success" }), outcome) })),
    ]
}

fn trace(records: &[Value]) -> Trace {
    Sessions::of("qwen").trace_of(FILE, records)
}

#[test]
fn a_commands_outcome_is_taken_from_its_report() {
    let report = |output: &str, code: &str| {
        format!(
            "Command: x\nDirectory: (root)\nOutput: {output}\nError: (none)\nExit Code: {code}\nSignal: (none)"
        )
    };
    let run = |command, report: &str, outcome| {
        tool("run_shell_command", json!({ "command": command }), report, outcome)
    };
    let records = [
        run("npm test", &report("Exit Code: 1", "0"), json!({})),
        run("tsc", &report("(empty)", "2"), json!({ "status": "error" })),
        run("go test | tail", &report("FAIL", "0"), json!({})),
        run(
            "cargo test",
            "Declined",
            json!({ "status": "error", "executionStatus": "not_started" }),
        ),
    ];
    let expected = ["npm test: Passed", "tsc: Failed", "go test: Failed"];
    assert_eq!(steps(&trace(records.as_flattened())), expected);
}

#[test]
fn to_dos_answers_and_a_subagents_edits_are_kept() {
    let shown = |display| json!({ "resultDisplay": display });
    let todos =
        json!({ "type": "todo_list", "todos": [{ "content": "Fix it", "status": "pending" }] });
    let answers = json!([{ "question": "Which?", "answer": "Postgres" }]);
    let answers = json!({ "type": "ask_user_question_answers", "answers": answers });
    let sessions = Sessions::of("qwen");
    sessions.append(FILE, &[asks("A")]);
    sessions.append(FILE, &tool("todo_write", json!({}), "", shown(todos)));
    sessions.append(FILE, &tool("ask_user_question", json!({}), "", shown(answers)));
    let [call, result] = tool("write_file", json!({ "file_path": "a.js" }), "", json!({}));
    let subagent =
        [asks("ORDERS"), call, result].map(|it| with(it, json!({ "isSidechain": true })));
    sessions.append("-shop/subagents/chat/agent-1.jsonl", &subagent);

    let trace = sessions.trace();
    assert_eq!(steps(&trace), ["> A", "Which?> Postgres", "edit /shop/a.js"]);
    assert_eq!(trace.todos, ["Fix it"]);
}

#[test]
fn only_what_the_person_typed_here_and_did_not_undo_is_a_request() {
    let trace = trace(&[
        with(asks("COPIED"), json!({ "forkedFrom": { "sessionId": "origin" } })),
        asks("A"),
        with(asks("SCHEDULED"), json!({ "subtype": "cron" })),
        with(asks("UNDONE"), json!({ "parentUuid": "p" })),
        record("system", json!({ "subtype": "rewind", "parentUuid": "p" })),
        with(asks("B"), json!({ "subtype": "mid_turn_user_message" })),
    ]);
    assert_eq!(steps(&trace), ["> A", "> B"]);
    assert_eq!(trace.forked_from.as_deref(), Some("origin"));
}

#[test]
fn only_a_failure_of_the_main_request_ends_the_turn() {
    for (prompt, status, ending) in [
        ("chat########0", 429, Ending::RateLimit),
        ("chat########0", 500, Ending::Error),
        ("side-query:title", 429, Ending::Finished),
    ] {
        let event = json!({ "event.name": "qwen-code.api_error", "prompt_id": prompt, "status_code": status });
        let note = json!({ "subtype": "ui_telemetry", "systemPayload": { "uiEvent": event } });
        let records =
            [asks("A"), message("assistant", json!({ "text": "Done" })), record("system", note)];
        assert_eq!(trace(&records).ending, ending);
    }
}
