use baton_api::trace::{Ending, Trace};
use serde_json::{Value, json};

use crate::session::tests::{Sessions, steps, tick, with};

const FILE: &str = "shop/chats/session-2027-01-02T10-00-12345678.jsonl";

fn sessions() -> Sessions {
    let sessions = Sessions::of("gemini");
    sessions.append_bytes("shop/.project_root", b"/shop");
    sessions
}

fn header() -> Value {
    json!({ "sessionId": "12345678-9", "kind": "main" })
}

fn message(kind: &str, text: &str) -> Value {
    let time = tick();
    json!({ "id": time, "timestamp": time, "type": kind, "content": [{ "text": text }] })
}

fn says(text: &str) -> Value {
    with(message("gemini", text), json!({ "model": "m", "thoughts": [{ "subject": "REASONING" }] }))
}

fn tool(name: &str, arguments: Value, status: &str, output: &str) -> Value {
    let result = json!([{ "functionResponse": { "response": { "output": output } } }]);
    json!({ "id": name, "name": name, "args": arguments, "status": status, "result": result })
}

fn trace(records: &[Value]) -> Trace {
    sessions().trace_of(FILE, &[&[header()], records].concat())
}

#[test]
fn a_message_that_is_written_again_adds_only_what_is_new() {
    let (prompt, reply) = (message("user", "A"), says("Testing"));
    let with_calls = |status, output| {
        let todos = json!({ "todos": [{ "description": "Fix it", "status": "pending" }] });
        let calls = [
            tool("replace", json!({ "file_path": "a.js" }), "success", "CONTENTS"),
            tool("write_file", json!({ "file_path": "b.js" }), "error", ""),
            tool("write_todos", todos, "success", ""),
            tool("run_shell_command", json!({ "command": "npm test" }), status, output),
        ];
        with(reply.clone(), json!({ "toolCalls": calls }))
    };
    let mut records = vec![prompt, reply.clone()];
    assert_eq!(trace(&records).ending, Ending::Finished);
    records.push(with_calls("scheduled", ""));
    assert_eq!(
        steps(&trace(&records)),
        ["> A", "< Testing", "edit /shop/a.js", "npm test: Running"]
    );
    records.push(with_calls(
        "success",
        "<untrusted_context>\nOutput: no\nExit Code: 1\n</untrusted_context>",
    ));
    let trace = trace(&records);
    assert_eq!(steps(&trace), ["> A", "< Testing", "edit /shop/a.js", "npm test: Failed"]);
    assert_eq!((trace.todos, trace.ending), (vec!["Fix it".into()], Ending::Unknown));
}

#[test]
fn only_what_the_person_typed_or_answered_is_theirs() {
    let mention = [
        json!({ "text": "See @a.js" }),
        json!({ "text": "\n--- Content from referenced files ---" }),
        json!({ "text": "CONTENTS" }),
    ];
    let question = json!({ "questions": [{ "question": "Which?" }] });
    let asked = tool("ask_user", question, "success", r#"{"answers":{"0":"Postgres"}}"#);
    let trace = trace(&[
        message("user", "<session_context>INJECTED</session_context>"),
        message("user", "<hook_context>INJECTED</hook_context>\n\nRound prices"),
        message("user", "I ran the following shell command:\nOUTPUT"),
        with(message("user", ""), json!({ "content": mention })),
        with(
            says(""),
            json!({ "content": [{ "text": "REASONING", "thought": true }], "toolCalls": [asked] }),
        ),
        message("error", "[API Error: You have exhausted your daily quota]"),
    ]);
    assert_eq!(steps(&trace), ["> Round prices", "> See @a.js", "Which?> Postgres"]);
    assert_eq!(trace.ending, Ending::RateLimit);
}

#[test]
fn compaction_neither_loses_nor_repeats_a_turn() {
    let first = message("user", "A");
    let removal = json!({ "$patch": { "removeIds": [first["id"]] } });
    let trace = trace(&[
        first,
        says("Did A"),
        message("user", "<state_snapshot>SUMMARY</state_snapshot>"),
        message("gemini", "Got it."),
        message("user", "A"),
        removal,
        message("user", "B"),
    ]);
    assert_eq!(steps(&trace), ["> A", "< Did A", "> B"]);
}

#[test]
fn a_rewind_takes_back_a_finished_turn_but_not_one_that_failed() {
    let (first, second, reply) = (message("user", "A"), message("user", "B"), says("Did B"));
    let rewind = json!({ "$rewindTo": second["id"] });
    assert_eq!(steps(&trace(&[first.clone(), second.clone(), rewind.clone()])), ["> A", "> B"]);
    assert_eq!(steps(&trace(&[first, second, reply, rewind])), ["> A"]);
}

#[test]
fn a_subagent_adds_its_actions_but_not_its_words() {
    let sessions = sessions();
    sessions.append(FILE, &[header(), message("user", "A")]);
    let edit = tool("replace", json!({ "file_path": "a.js" }), "success", "");
    let records = [
        json!({ "sessionId": "b", "kind": "subagent" }),
        with(says("WORDS"), json!({ "toolCalls": [edit] })),
    ];
    sessions.append("shop/chats/12345678-9/b.jsonl", &records);
    assert_eq!(steps(&sessions.trace()), ["> A", "edit /shop/a.js"]);
}

#[test]
fn an_older_document_is_read_as_far_as_it_goes() {
    let document = with(header(), json!({ "messages": [message("user", "A"), says("Did A")] }));
    let (sessions, text) = (sessions(), format!("{document:#}"));
    let (start, end) = text.split_at(text.find("Did A").unwrap());
    sessions.append_bytes(FILE.trim_end_matches('l'), start.as_bytes());
    assert_eq!(steps(&sessions.trace()), ["> A"]);
    sessions.append_bytes(FILE.trim_end_matches('l'), end.as_bytes());
    assert_eq!(steps(&sessions.trace()), ["> A", "< Did A"]);
}
