//! MCP, in both its handshake and its stateless versions, over stdio and over HTTP.

use crate::prelude::*;

#[test]
fn both_eras_work_on_both_transports() {
    let repo = project();
    let http = repo.keyed_agent("ci");
    let expected_tools = repo.agent("ci").tools();

    for era in Era::BOTH {
        for (transport, client) in
            [("stdio", repo.baton("mcp --agent ci").mcp(era)), ("HTTP", http.mcp(era))]
        {
            assert_has!(client.greeting, era.version(), "baton");
            assert_has!(client.greeting.text("instructions"), "resume", "session_checkpoint");
            assert_eq!(client.tools(), expected_tools);

            let step = format!("Try {era:?} on {transport}");
            client.checkpoint(json!({ "objective": "Speak MCP", "next_action": step }));
            let brief = client.call("resume", json!({}));
            assert_has!(brief.as_str().expect("a brief is text only"), step);
            client.refused("get_session", json!({ "session_id": "none" })).is("NOT_FOUND");
        }
    }
}

#[test]
fn older_revisions_are_answered_in_kind() {
    let repo = project();
    for version in ["2024-11-05", "2025-03-26", "2025-06-18"] {
        let params = json!({ "protocolVersion": version, "capabilities": {}, "clientInfo": { "name": "old", "version": "1" } });
        let hello = json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params });
        let printed = repo.baton("mcp --agent old").stdin(format!("{hello}\n")).ok();
        let response: Value = serde_json::from_str(&printed).unwrap();
        assert_eq!(response["result"]["protocolVersion"], version);
    }
}

#[test]
fn discovery_starts_nothing() {
    let repo = project();
    for era in Era::BOTH {
        let client = repo.baton("mcp --agent claude").mcp(era);
        assert!(!client.tools().is_empty());
        assert!(client.close().success());
    }
    assert_eq!(repo.sandbox.running(), None);
    assert!(!repo.sandbox.data().join("baton.db").exists());
}

#[test]
fn looking_around_leaves_a_running_daemon_and_the_project_as_they_were() {
    let repo = project();
    let before = repo.sandbox.status();
    for era in Era::BOTH {
        let client = repo.baton("mcp --agent claude").mcp(era);
        client.tools();
        client.result("prompts/list", json!({}));
        assert_eq!(repo.sandbox.status()["connected_agents"], before["connected_agents"]);
    }
    assert_eq!(repo.sandbox.entries(), 0);
    assert_eq!(repo.git("status --porcelain --ignored").ok(), "");
}

#[test]
fn asking_for_help_or_status_makes_no_file() {
    let sandbox = sandbox();
    let data = sandbox.path("new");
    for words in ["--help", "--version", "completions bash", "status", "stop", "mcp --agent claude"]
    {
        sandbox.baton(words).env("BATON_HOME", &data).stdin("").output();
        assert!(!data.exists(), "baton {words} made the data folder");
    }
}

#[test]
fn the_tool_list_fits_every_client() {
    let client = project().agent("claude");
    let listed = client.result("tools/list", json!({}));
    let names = listed.column("tools", "name");
    for name in [
        "resume",
        "session_checkpoint",
        "list_work",
        "create_handoff",
        "accept_handoff",
        "save_session",
        "get_session",
        "list_sessions",
        "delete_session",
        "archive_session",
        "unarchive_session",
    ] {
        assert!(names.contains(&name), "{name} is not in {names:?}");
    }
    assert!(!names.contains(&"agent_add"));
    assert!(listed.to_string().len() <= 32_000);
    assert!(client.greeting.text("instructions").len() <= 2000);

    for tool in listed.list("tools") {
        let (name, schema) = (tool.text("name"), &tool["inputSchema"]);
        assert!(name.len() <= 40 && (1..=2000).contains(&tool.text("description").len()), "{name}");
        assert_eq!(schema["type"], "object", "{name}");
        assert!(
            ["oneOf", "anyOf", "allOf"].iter().all(|keyword| schema.get(keyword).is_none()),
            "{name}"
        );
        assert_portable(schema, name);
    }
}

#[test]
fn every_tool_says_what_it_may_do() {
    let repo = project();
    let core = repo.baton("mcp --agent claude --tools core").mcp(Era::Handshake);
    let tools = [repo.agent("claude").tools(), core.tools()].concat();
    let hints = |tool: &Value| {
        ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"]
            .map(|hint| tool["annotations"][hint].as_bool().expect(hint))
    };
    for tool in &tools {
        let (name, [read_only, destructive, idempotent, open]) = (tool.text("name"), hints(tool));
        assert!(!open && (!read_only || idempotent && !destructive), "{name}");
        assert!(destructive || !(name.starts_with("delete_") || name.starts_with("revoke_")));
    }
    for (name, expected) in [
        ("resume", [true, false, true, false]),
        ("session_checkpoint", [false, false, false, false]),
        ("delete_fact", [false, true, true, false]),
        ("more_tools", [false, true, false, false]),
    ] {
        assert_eq!(tools.iter().find(|tool| tool["name"] == name).map(hints), Some(expected));
    }
}

fn assert_portable(schema: &Value, path: &str) {
    assert!(
        schema["type"].is_string() || schema["anyOf"].is_array(),
        "{path} has no one type: {schema}"
    );
    assert!(schema.get("format").is_none() && schema.get("$ref").is_none(), "{path}: {schema}");
    if schema["type"] == "array" {
        assert_portable(&schema["items"], path);
    }
    for choice in schema["anyOf"].as_array().into_iter().flatten() {
        assert_portable(choice, path);
    }
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        assert_portable(property, &format!("{path}.{name}"));
    }
}

#[test]
fn a_shim_carries_on_after_nonsense() {
    let client = project().agent("claude");
    client.send_line("not JSON");
    client.send_line("");
    assert_eq!(client.request("no/such/method", json!({}))["error"]["code"], -32601);
    let unknown = client.request("tools/call", json!({ "name": "save_sesion" }));
    assert_has!(unknown["error"], "-32602", "save_session");

    client.save("task", json!({ "n": 1 }));
    assert_eq!(client.state("task"), json!({ "n": 1 }));
}

#[test]
fn later_calls_are_answered_like_the_first() {
    let repo = project();
    for era in Era::BOTH {
        let client = repo.baton("mcp --agent claude").mcp(era);
        let ask = |name| client.request("tools/call", json!({ "name": name }))["result"].take();
        let first = ask("list_work");
        assert_eq!(first.get("resultType").is_some(), era == Era::Stateless);
        assert_eq!(ask("list_work"), first);
        assert_eq!(ask("get_work")["isError"], true);
        let unknown = client.request("tools/call", json!({ "name": "no_such_tool" }));
        assert_eq!(unknown["error"]["code"], -32602);
    }
}

#[test]
fn a_call_that_waits_holds_up_no_other_and_gets_no_reply_once_cancelled() {
    let repo = project();
    let client = repo.agent("claude");
    let asked = client.call("approval_request", json!({ "action_summary": "Deploy" }));
    let arguments = json!({ "request_id": asked["request_id"], "wait_seconds": 50 });
    for id in ["kept", "cancelled"] {
        let params = json!({ "name": "approval_status", "arguments": arguments });
        client.send_request(id, "tools/call", params);
    }
    let cancel = json!({ "requestId": "cancelled" });
    let cancel = json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": cancel });
    client.send_line(&cancel.to_string());
    client.call("list_work", json!({}));

    repo.call(
        "approval_decide",
        json!({ "request_id": asked["request_id"], "decision": "approve" }),
    );
    let replies = client.last_replies();
    assert_eq!(Vec::from_iter(replies.iter().map(|reply| reply.text("id"))), ["kept"]);
}
