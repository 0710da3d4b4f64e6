//! Baton never parses a session's state, so any JSON comes back unchanged, even when another agent reads it.

use crate::prelude::*;

/// A state that is hard to preserve. It is compared as text, because serde_json would parse its first object as a
/// number.
const STATE: &str = concat!(
    r#"{"z":{"$serde_json::private::Number":"twelve"},"#,
    r#""big":[123456789012345678901234567890,1.50,1E400],"a":[[],{}]}"#,
);

fn call(tool: &str, arguments: &str) -> String {
    let params = format!(r#"{{"name":"{tool}","arguments":{arguments}}}"#);
    format!(r#"{{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{params}}}"#)
}

fn over_stdio(repo: &Folder, tools: &str, call: &str) -> String {
    use std::io::{BufRead, BufReader, Write};
    let client = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "a", "version": "1" } });
    let hello = json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client });
    let ready = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
    let (_shim, mut input, output) = repo.baton("mcp --agent ci --tools").arg(tools).spawn_piped();
    writeln!(input, "{hello}\n{ready}\n{call}").unwrap();
    BufReader::new(output)
        .lines()
        .map(Result::unwrap)
        .find(|line| line.contains(r#""id":2"#))
        .unwrap()
}

/// Calls a tool with arguments given as JSON text, and gives the reply's text.
type Surface<'a> = &'a dyn Fn(&str, &str) -> String;

#[test]
fn any_key_and_any_number_come_back_on_every_surface() {
    let repo = project();
    let rest = repo.keyed_agent("ci");
    let mcp = rest.with_header("accept", "application/json, text/event-stream");
    let surfaces: [Surface<'_>; 4] = [
        &|tool, given| rest.send("POST", &format!("/v1/{tool}"), given).body,
        &|tool, given| mcp.send("POST", "/mcp", call(tool, given)).body,
        &|tool, given| over_stdio(&repo, "all", &call(tool, given)),
        &|tool, given| {
            let inner = format!(r#"{{"name":"{tool}","arguments":{given}}}"#);
            over_stdio(&repo, "core", &call("more_tools", &inner))
        },
    ];
    for (n, send) in surfaces.iter().enumerate() {
        send("save_session", &format!(r#"{{"session_id":"s{n}", "state": {STATE}}}"#));
        assert_has!(send("get_session", &format!(r#"{{"session_id":"s{n}"}}"#)), STATE);
    }

    let spread = STATE.replace(',', ",\r\n  ");
    repo.baton("call save_session").arg(format!(r#"{{"session_id":"s","state":{spread}}}"#)).ok();
    let printed = repo.baton("call get_session").arg(r#"{"session_id":"s"}"#).ok();
    assert_has!(String::from_iter(printed.split_whitespace()), STATE);
}

#[test]
fn a_key_that_could_not_come_back_is_refused_on_every_surface() {
    let repo = project();
    let http = repo.keyed_agent("ci");
    let (raw, number) = ("$serde_json::private::RawValue", "$serde_json::private::Number");
    let callers: [&dyn Caller; 4] = [&http, &http.mcp(Era::Stateless), &repo.agent("ci"), &repo];
    for caller in callers {
        let input = json!({ "session_id": "task", "state": { raw: "12" } });
        caller.refused("save_session", input).is("INVALID_ARGUMENT").names(raw);
        let input =
            json!({ "session_id": "task", "token_budget": 9, "metadata": { number: "12" } });
        caller.refused("session_checkpoint", input).is("INVALID_ARGUMENT").names(number);
        caller.save("task", json!({ "note": raw }));
        assert_eq!(caller.state("task"), json!({ "note": raw }));
    }
}

#[test]
fn a_crossing_changes_only_what_it_screens() {
    let repo = project();
    let (sender, acceptor) = (repo.keyed_agent("ci"), repo.keyed_agent("bot"));
    let state = format!(r#"{{"kept":{STATE},"password":"zq7X9k","scratchpad":1}}"#);
    let crossed = format!(r#"{{"kept":{STATE},"password":"[secret:password]"}}"#);
    sender.send("PUT", "/v1/sessions/task/state", state).json();

    let share = json!({ "target_agent": "bot", "purpose": "orient", "session_ids": ["task"] });
    let shared = json!({ "boundary_id": sender.call("share_context", share)["boundary_id"] });
    assert_has!(acceptor.send("POST", "/v1/read_context", shared).body, crossed);

    let handoff = sender.call("create_handoff", json!({ "session_id": "task", "inline": true }));
    let accepted = acceptor.send("POST", "/v1/accept_handoff", json!({ "package": handoff }));
    assert_has!(accepted.body, crossed);
    repo.baton("rebuild").ok();
    assert_has!(acceptor.get("/v1/sessions/task/state").body, crossed);
}
