use baton_api::trace::{Ending, Trace};
use serde_json::{Value, json};

use crate::session::tests::{Sessions, steps, tick, with};
use crate::session::{Effort, read};

const FILE: &str = "2027/01/02/rollout-2027-01-02T10-00-00-05.jsonl";

fn record(kind: &str, payload: Value) -> Value {
    json!({ "timestamp": tick(), "type": kind, "payload": payload })
}

fn meta(fields: Value) -> Value {
    let meta = with(json!({ "id": "05", "cwd": "/shop", "source": "cli" }), fields);
    record(
        "session_meta",
        with(meta, json!({ "base_instructions": "INJECTED", "git": { "branch": "main" } })),
    )
}

fn event(kind: &str, fields: Value) -> Value {
    record("event_msg", with(json!({ "type": kind }), fields))
}

fn item(kind: &str, fields: Value) -> Value {
    event("item_completed", json!({ "item": with(json!({ "type": kind }), fields) }))
}

fn asks(text: &str) -> Value {
    item("UserMessage", json!({ "content": [{ "text": text }] }))
}

fn changes(path: &str, status: &str) -> Value {
    item(
        "FileChange",
        json!({ "changes": { path: { "unified_diff": "CONTENTS" } }, "status": status }),
    )
}

fn function(id: &str, name: &str, arguments: Value) -> Value {
    let call = json!({ "type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string() });
    record("response_item", call)
}

fn custom(id: &str, name: &str, input: &str) -> Value {
    record(
        "response_item",
        json!({ "type": "custom_tool_call", "call_id": id, "name": name, "input": input }),
    )
}

fn output(id: &str, text: &str) -> Value {
    record(
        "response_item",
        json!({ "type": "function_call_output", "call_id": id, "output": text }),
    )
}

fn trace(records: &[Value]) -> Trace {
    Sessions::of("codex").trace_of(FILE, &[&[meta(json!({}))], records].concat())
}

#[test]
fn the_present_format_is_read_from_its_items() {
    let script = r#"await tools.update_plan({plan:[{step:"Round",status:"completed"},{step:'Test',status:"pending"}]});
        text((await tools.exec_command({cmd:"npm test"})).output)"#;
    let injected =
        json!({ "type": "message", "role": "user", "content": [{ "text": "INJECTED" }] });
    let mut records = vec![
        record("response_item", injected),
        asks("# Open tabs: INJECTED\n\n## My request for Codex:\nRound prices"),
        item("Reasoning", json!({ "summary_text": ["REASONING"] })),
        changes("/shop/a.js", "completed"),
        changes("/shop/b.js", "failed"),
        item(
            "AgentMessage",
            json!({ "content": [{ "text": "Testing\n::git-push{cwd=\"/shop\"}" }] }),
        ),
        custom("1", "exec", script),
        output("1", "Script completed\nOutput:\n"),
    ];
    let running = trace(&records);
    assert_eq!(
        steps(&running),
        ["> Round prices", "edit /shop/a.js", "< Testing", "npm test: Running"]
    );
    assert_eq!((running.todos, running.branch), (vec!["Test".into()], Some("main".into())));

    let command = ["/bin/bash", "-lc", "touch c.js; npm test"];
    records.push(item(
        "CommandExecution",
        json!({ "command": command, "cwd": "file:///shop/a%20b", "exit_code": 1 }),
    ));
    assert_eq!(steps(&trace(&records))[3..], ["edit /shop/a b/c.js", "npm test: Failed"]);
}

#[test]
fn older_formats_are_read_from_what_the_model_was_told() {
    let patch =
        |path| format!("*** Begin Patch\n*** Update File: {path}\n+CONTENTS\n*** End Patch");
    let trace = trace(&[
        event("user_message", json!({ "message": "# Round prices" })),
        custom("1", "apply_patch", &patch("a.js")),
        output("1", r#"{"output":"Success.","metadata":{"exit_code":0}}"#),
        custom("2", "apply_patch", &patch("b.js")),
        output("2", "apply_patch verification failed"),
        function("3", "shell_command", json!({ "command": "tsc" })),
        output("3", "Exit code: 0\nOutput:\nExit code: 1"),
        function("4", "exec_command", json!({ "cmd": "go test | cat" })),
        output("4", "Process running with session ID 7\nOutput:\nFAIL"),
        function("5", "write_stdin", json!({ "session_id": 7 })),
        output("5", "Process exited with code 0\nOutput:\n"),
        custom("6", "exec", r#"text(await tools.exec_command({"cmd":"make lint"}))"#),
        output("6", "Script completed\nOutput:\n{\"session_id\":8,\"output\":\"\"}"),
        custom("7", "exec", "text(await tools.write_stdin({session_id:8}))"),
        output("7", "Script completed\nOutput:\n{\"exit_code\":2,\"output\":\"\"}"),
        function("8", "request_user_input", json!({})),
        output("8", r#"{"answers":{"database":{"answers":["Postgres"]}}}"#),
    ]);
    let checks = ["tsc: Passed", "go test: Failed", "make lint: Failed"];
    assert_eq!(
        steps(&trace),
        [&["> # Round prices", "edit /shop/a.js"][..], &checks, &["database> Postgres"]].concat()
    );
}

#[test]
fn the_last_events_say_how_the_turn_ended() {
    let failed = |info| event("task_complete", json!({ "error": { "codex_error_info": info } }));
    let complete = || event("task_complete", json!({}));
    let limit = json!("usage_limit_exceeded");
    for (last, ending) in [
        (vec![complete()], Ending::Finished),
        (vec![failed(limit.clone())], Ending::RateLimit),
        (
            vec![failed(json!({ "too_many_attempts": { "http_status_code": 429 } }))],
            Ending::RateLimit,
        ),
        (vec![failed(json!("other"))], Ending::Error),
        (vec![event("error", json!({ "codex_error_info": limit })), complete()], Ending::RateLimit),
        (vec![event("turn_aborted", json!({}))], Ending::Interrupted),
        (vec![complete(), asks("More")], Ending::Unknown),
    ] {
        assert_eq!(trace(&last).ending, ending);
    }
}

#[test]
fn a_rolled_back_turn_loses_its_words_and_keeps_its_edits() {
    let trace = trace(&[
        asks("A"),
        asks("B"),
        changes("/shop/b.js", "completed"),
        event("thread_rolled_back", json!({ "num_turns": 1 })),
        asks("C"),
    ]);
    assert_eq!(steps(&trace), ["> A", "edit /shop/b.js", "> C"]);
}

#[test]
fn a_fork_has_only_its_own_turns() {
    let turn = |id| event("task_started", json!({ "turn_id": id }));
    let parent = meta(json!({ "id": "01" }));
    let trace = trace(&[
        parent,
        turn("02"),
        asks("A"),
        changes("/shop/a.js", "completed"),
        turn("06"),
        asks("B"),
    ]);
    assert_eq!((steps(&trace), trace.forked_from), (vec!["> B".into()], Some("01".into())));
}

#[test]
fn a_subagent_belongs_to_its_conversation_even_in_the_archive() {
    let sessions = Sessions::of("codex");
    let archived = "../archived_sessions/rollout-2027-01-02T10-00-00-05.jsonl";
    sessions.append(archived, &[meta(json!({ "source": "exec" })), asks("A")]);
    for (id, parent) in [("06", "05"), ("07", "06")] {
        let source = json!({ "subagent": { "thread_spawn": { "parent_thread_id": parent } } });
        let edit = changes(&format!("/shop/{id}.js"), "completed");
        let name = format!("2027/01/03/rollout-2027-01-03T10-00-00-{id}.jsonl");
        sessions
            .append(&name, &[meta(json!({ "id": id, "source": source })), asks("PROMPT"), edit]);
    }
    let trace = sessions.trace();
    assert_eq!(steps(&trace), ["> A", "edit /shop/06.js", "edit /shop/07.js"]);
    assert!(trace.is_headless);
    assert!(read(&sessions.find("06", None).unwrap(), None, Effort::Whole).unwrap().is_subagent);
}
