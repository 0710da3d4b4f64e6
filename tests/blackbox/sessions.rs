//! Session state is private, is returned exactly as saved, and stays until it is deleted or archived.

use crate::prelude::*;

fn ids(agent: &Mcp, arguments: Value) -> String {
    agent.call("list_sessions", arguments).column("sessions", "session_id").join(" ")
}

#[test]
fn any_json_comes_back_as_it_went_in() {
    let text = concat!(
        r#"{"z":123456789012345678901234567890,"a":-9007199254740993,"u":18446744073709551616,"#,
        r#""exact":0.10000000000000000000001,"scale":1.50,"huge":1e+400,"#,
        r#""":null,"text":"用户 🧭 \u0000 \"q\" \\ \r\n","nested":[[],{},[{"b":false}]]}"#,
    );
    let state: Value = serde_json::from_str(text).unwrap();
    let repo = project();
    let rest = repo.keyed_agent("ci");
    let stateless = repo.baton("mcp --agent ci").mcp(Era::Stateless);
    let callers: [&dyn Caller; 5] =
        [&repo.agent("ci"), &stateless, &rest.mcp(Era::Handshake), &rest, &repo];

    for (n, caller) in callers.iter().enumerate() {
        caller.save(&format!("s{n}"), state.clone());
        assert_eq!(caller.state(&format!("s{n}")).to_string(), text, "caller {n}");
    }
    rest.send("PUT", "/v1/sessions/put/state", text).json();
    repo.baton("rebuild").ok();
    assert_has!(rest.get("/v1/sessions/put/state").body, text);
}

#[test]
fn a_save_replaces_the_whole_state() {
    let claude = project().agent("claude");
    claude.save("task", json!({ "a": 1 }));
    claude.save("task", json!({ "b": 2 }));
    assert_eq!(claude.state("task"), json!({ "b": 2 }));
}

#[test]
fn a_session_is_private_to_its_agent() {
    let repo = project();
    let (claude, codex) = (repo.agent("claude"), repo.agent("codex"));
    claude.save("task", json!({ "scratch": "half an idea" }));
    claude.checkpoint(json!({ "objective": "Plan the launch" }));

    for operation in ["get_session", "archive_session", "delete_session", "create_handoff"] {
        codex.refused(operation, json!({ "session_id": "task" })).is("NOT_FOUND");
    }
    assert_eq!(ids(&codex, json!({})), "");
    assert_lacks!(codex.resume(1000), "half an idea");

    codex.save("task", json!({ "mine": true }));
    assert_eq!(claude.state("task"), json!({ "scratch": "half an idea" }));
}

#[test]
fn archiving_hides_a_session_until_it_is_unarchived_or_saved() {
    let claude = project().agent("claude");
    claude.save("b", json!({ "n": 1 }));
    claude.save("a", json!({}));
    let archive =
        || claude.call("archive_session", json!({ "session_id": "b", "reason": "Shipped" }));

    assert_eq!(archive()["archive_reason"], "Shipped");
    assert_eq!(ids(&claude, json!({})), "a");
    assert_eq!(ids(&claude, json!({ "include_archived": true })), "a b");
    assert_eq!(claude.state("b"), json!({ "n": 1 }));

    claude.call("unarchive_session", json!({ "session_id": "b" }));
    assert_eq!(ids(&claude, json!({})), "a b");

    archive();
    claude.save("b", json!({ "n": 2 }));
    assert_eq!(ids(&claude, json!({})), "a b");
}

#[test]
fn deleting_removes_the_state_and_keeps_the_work() {
    let claude = project().agent("claude");
    claude.save("task", json!({ "n": 1 }));
    claude.checkpoint(json!({ "objective": "Plan the launch" }));

    claude.call("delete_session", json!({ "session_id": "task" }));

    claude.refused("get_session", json!({ "session_id": "task" })).is("NOT_FOUND");
    assert_eq!(ids(&claude, json!({ "include_archived": true })), "");
    assert_has!(claude.resume(300), "Plan the launch");
    claude.save("task", json!({ "n": 2 }));
    assert_eq!(claude.state("task"), json!({ "n": 2 }));
}

#[test]
fn a_session_expires_unless_a_later_save_clears_its_ttl() {
    let claude = project().agent("claude");
    let briefly = |id| {
        claude.call("save_session", json!({ "session_id": id, "state": {}, "ttl_seconds": 1 }))
    };
    briefly("kept");
    claude.save("kept", json!({}));

    outlive(&briefly("brief"));

    claude
        .refused("get_session", json!({ "session_id": "brief" }))
        .is("NOT_FOUND")
        .names("expired");
    assert_eq!(ids(&claude, json!({ "include_archived": true })), "kept");
}

#[test]
fn a_list_says_what_it_left_out_and_how_to_get_it() {
    let claude = project().agent("claude");
    for id in ["c", "a", "b"] {
        claude.save(id, json!({}));
    }
    let page = claude.call("list_sessions", json!({ "limit": 2 }));
    assert_eq!(
        (page.column("sessions", "session_id"), page.number("left_out")),
        (vec!["a", "b"], 1)
    );
    assert_eq!(ids(&claude, json!({ "cursor": page["next_cursor"] })), "c");
}
