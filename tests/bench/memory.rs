//! The daemon's peak memory under the costliest requests that the limits let through.

use std::io::{BufRead, BufReader, Write};

use baton_tests::{Caller, Http, Json, Sandbox, Socket, Value, json};

use crate::limits::{KIB, MIB, Trial, is_chosen};
use crate::measure::verdict;
use crate::shapes::filled;

pub const MOST_MIB: f64 = 300.0;
/// Just inside the limits of a request.
const BYTES: usize = 24 * MIB - 4 * KIB;
const ITEMS: usize = 269_000;

pub fn run(sandbox: &Sandbox) {
    sessions(sandbox);
    checkpoints(sandbox);
    artefacts(sandbox);
    interfaces(sandbox);
    arguments(sandbox);
}

fn row(sandbox: &Sandbox, name: &str, act: impl FnOnce(&Trial)) {
    if is_chosen(&format!("memory {name}")) {
        let trial = Trial::new(sandbox);
        act(&trial);
        let peak = trial.peak_mib();
        println!("{name:60} {peak:6.0} MiB   {}", verdict(peak <= MOST_MIB));
    }
}

/// Requests and replies stay text here too, or the benchmark would need the gigabytes that the daemon does not.
fn send(socket: &Socket, operation: &str, input: &str) -> String {
    let (id, origin) = (baton_tests::random_below(u64::MAX), &socket.origin);
    let request =
        format!(r#"{{"id":"{id}","origin":{origin},"operation":"{operation}","input":{input}}}"#);
    (&socket.stream).write_all((request + "\n").as_bytes()).expect("a daemon that listens");
    let mut reply = String::new();
    BufReader::new(&socket.stream).read_line(&mut reply).expect("a reply");
    reply
}

fn succeed(socket: &Socket, operation: &str, input: impl ToString) {
    let reply = send(socket, operation, &input.to_string());
    assert!(reply.starts_with(r#"{"output""#), "{operation}: {reply:.500}");
}

fn over_mcp(http: &Http, tool: &str, arguments: &str) -> String {
    let params = format!(r#"{{"name":"{tool}","arguments":{arguments}}}"#);
    let call = format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{params}}}"#);
    let http = http.with_header("accept", "application/json, text/event-stream");
    http.send("POST", "/mcp", call).body
}

fn over_a2a(http: &Http, method: &str, params: &str) -> String {
    let call = format!(r#"{{"jsonrpc":"2.0","id":1,"method":"{method}","params":{params}}}"#);
    http.with_header("a2a-version", "1.0").send("POST", "/a2a", call).body
}

fn list(item: &str, count: usize) -> String {
    format!("[{}{item}]", format!("{item},").repeat(count - 1))
}

fn deep_lists(size: usize) -> String {
    list(&("[".repeat(40) + &"]".repeat(40)), size / 81)
}

fn sessions(sandbox: &Sandbox) {
    const SIZE: usize = 4 * MIB - KIB;
    let objects = r#"{"":"#.repeat(10) + "0" + &"}".repeat(10);
    for (shape, state) in [
        ("deep lists", deep_lists(SIZE)),
        ("deep objects", list(&objects, SIZE / 52)),
        ("tiny items", format!(r#"["",{}0]"#, "0,".repeat(SIZE / 2))),
        ("tiny fields", format!(r#"{{{}"":0}}"#, r#""":0,"#.repeat(SIZE / 5))),
    ] {
        row(sandbox, &format!("session of {shape}, saved, read and handed over"), |trial| {
            let (save, named) =
                (format!(r#"{{"session_id":"s","state":{state}}}"#), r#"{"session_id":"s"}"#);
            succeed(&trial.writer, "save_session", &save);
            succeed(&trial.writer, "get_session", named);
            let handoff =
                trial.writer.call("create_handoff", json!({ "session_id": "s", "inline": true }));
            let accept = json!({ "package": handoff, "token_budget": 100_000_000 });
            succeed(&trial.reader, "accept_handoff", accept);
            let http = trial.repo.keyed_agent("ci");
            over_mcp(&http, "save_session", &save);
            assert!(over_mcp(&http, "get_session", named).contains(&state));
        });
    }
    row(sandbox, "feed of 20 sessions", |trial| {
        trial.reader.call("list_sessions", json!({}));
        trial.writer.save("s", json!({}));
        let share = json!({ "target_agent": "codex", "purpose": "relay", "mode": "STATE_RELAY", "session_ids": ["s"] });
        let shared = trial.writer.call("share_context", share);
        let save = format!(r#"{{"session_id":"s","state":{}}}"#, deep_lists(SIZE));
        (0..20).for_each(|_| succeed(&trial.writer, "save_session", &save));
        let read = json!({ "boundary_id": shared["boundary_id"], "token_budget": 100_000_000 });
        succeed(&trial.reader, "read_context", read);
    });
}

fn checkpoints(sandbox: &Sandbox) {
    let deep = deep_lists(255 * KIB);
    for (field, value) in [("metadata", format!(r#"{{"it":{deep}}}"#)), ("references", deep)] {
        row(sandbox, &format!("checkpoints, 12 with deep lists as {field}"), |trial| {
            let notes = format!(
                r#"{{"session_id":"s","token_budget":100,"objective":"Count","{field}":{value}}}"#
            );
            let http = trial.repo.keyed_agent("ci");
            let save = |_| http.send("POST", "/v1/session_checkpoint", &notes).json();
            let work = Vec::from_iter((0..12).map(save))[0]["work_id"].clone();
            succeed(&trial.reader, "resume", "{}");
            succeed(&trial.reader, "get_work", json!({ "work_id": work }));
            succeed(&trial.reader, "list_checkpoints", json!({ "limit": 500 }));
            let tasks = over_a2a(&http, "ListTasks", r#"{"includeArtifacts":true}"#);
            assert!(tasks.contains("[[[["), "{tasks:.500}");
        });
    }
}

fn artefacts(sandbox: &Sandbox) {
    for (shape, piece) in [("control characters", "\u{1}"), ("quotes", "\""), ("tiny lines", "a\n")]
    {
        row(sandbox, &format!("artefact of {shape}, read whole over MCP"), |trial| {
            trial.repo.write("output.txt", piece.repeat(16 * MIB / piece.len()));
            let http = trial.repo.keyed_agent("ci");
            let parked = http.call("artefact_put", json!({ "path": "output.txt" }));
            let read =
                json!({ "artefact_id": parked["artefact_id"], "token_budget": 1_000_000_000 });
            for read in [read.with(json!({ "search": "a" })), read] {
                assert!(
                    over_mcp(&http, "artefact_get", &read.to_string())
                        .contains("structuredContent")
                );
            }
        });
    }
}

fn interfaces(sandbox: &Sandbox) {
    let shapes = [
        ("text", format!(r#"{{"summary":"{}"}}"#, "a".repeat(BYTES))),
        ("deep lists", format!(r#"{{"metadata":{{"it":{}}}}}"#, deep_lists(BYTES))),
        ("fields", format!(r#"{{{}"":0}}"#, r#""a":0,"#.repeat(BYTES / 6))),
        (
            "most items",
            format!(
                r#"{{"references":{},"summary":"{}"}}"#,
                deep_lists(ITEMS),
                "a".repeat(BYTES - ITEMS)
            ),
        ),
        ("JSON in a string", format!(r#"{{"references":"{}"}}"#, deep_lists(BYTES))),
    ];
    for (shape, given) in shapes {
        let given = given.replacen('{', r#"{"session_id":"s","token_budget":100,"#, 1);
        row(sandbox, &format!("request of {shape}, over REST, MCP and A2A"), |trial| {
            let http = trial.repo.keyed_agent("ci");
            http.send("POST", "/v1/session_checkpoint", &given);
            over_mcp(&http, "session_checkpoint", &given);
            let part = format!(r#"{{"data":{{"operation":"create_record","criteria":{given}}}}}"#);
            over_a2a(
                &http,
                "SendMessage",
                &format!(r#"{{"message":{{"messageId":"m","parts":[{part}]}}}}"#),
            );
        });
    }
}

/// Each tool, with each argument in turn as large as a request can be.
fn arguments(sandbox: &Sandbox) {
    let text = json!(filled(BYTES, "item # ")).to_string();
    let texts = (0..ITEMS).map(|number| format!("{number:089}")).collect::<Value>().to_string();
    let object = format!(
        r#"{{"it":{},"command":{}}}"#,
        deep_lists(ITEMS),
        json!(filled(BYTES - ITEMS, "a# "))
    );
    for tool in sandbox.home().agent("claude").tools() {
        let (name, schema) = (tool.text("name"), &tool["inputSchema"]);
        row(sandbox, &format!("arguments of {name}"), |trial| {
            trial.writer.checkpoint(json!({ "objective": "Add login" }));
            let properties = schema["properties"].as_object().expect("a tool's arguments");
            let required =
                schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
            let small = String::from_iter(
                required.map(|name| format!(r#""{name}":{},"#, small(&properties[name]))),
            );
            for (argument, schema) in properties {
                let large = match schema["type"].as_str() {
                    Some("integer" | "number" | "boolean") => continue,
                    Some("string") => vec![&text],
                    Some("array") => vec![&text, &texts],
                    _ => vec![&object],
                };
                for value in large {
                    let was_within = trial.peak_mib() <= MOST_MIB;
                    send(&trial.writer, name, &format!(r#"{{{small}"{argument}":{value}}}"#));
                    if was_within && trial.peak_mib() > MOST_MIB {
                        println!("`{argument}` took it past the target:");
                    }
                }
            }
        });
    }
}

fn small(schema: &Value) -> Value {
    match schema["type"].as_str() {
        _ if schema["enum"].is_array() => schema["enum"][0].clone(),
        Some("string") => json!("task"),
        Some("array") => json!([small(&schema["items"])]),
        Some("object") => json!({}),
        _ => json!(1),
    }
}
