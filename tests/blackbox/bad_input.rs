//! Bad input gets a code, the cause and the next step, and changes nothing.

use crate::prelude::*;

const MIB: usize = 1 << 20;

/// An operation, its arguments, the code expected, and something that the message must name.
type Case = (&'static str, Value, &'static str, &'static str);

#[track_caller]
fn assert_refused(repo: &Folder, caller: &dyn Caller, cases: &[Case]) {
    caller.save("task", json!({ "n": 1 }));
    let entries = repo.sandbox.entries();
    for (operation, arguments, code, named) in cases {
        caller.refused(operation, arguments.clone()).is(code).names(named);
    }
    assert_eq!(repo.sandbox.entries(), entries);
    assert_eq!(caller.state("task"), json!({ "n": 1 }));
}

fn checkpoint(fields: Value, code: &'static str, named: &'static str) -> Case {
    let sound = json!({ "session_id": "task", "token_budget": 100, "objective": "Add login" });
    ("session_checkpoint", sound.with(fields), code, named)
}

fn save(fields: Value, code: &'static str, named: &'static str) -> Case {
    ("save_session", json!({ "session_id": "task", "state": {} }).with(fields), code, named)
}

#[test]
fn mistakes_are_named_on_every_surface() {
    const INVALID: &str = "INVALID_ARGUMENT";
    let cases = [
        ("session_checkpoint", json!({ "session_id": "task" }), INVALID, "token_budget"),
        checkpoint(json!({ "token_budget": 0 }), INVALID, "token_budget"),
        checkpoint(json!({ "token_budget": -5 }), INVALID, "token_budget"),
        checkpoint(json!({ "token_budget": 2.5 }), INVALID, "floating point `2.5`"),
        checkpoint(json!({ "token_budget": "lots" }), INVALID, "token_budget"),
        checkpoint(json!({ "next_actoin": "x" }), INVALID, "next_actoin"),
        checkpoint(json!({ "pending_work": { "first": "one" } }), INVALID, "pending_work"),
        checkpoint(
            json!({ "completed_work": [{ "text": "x", "evidense": [] }] }),
            INVALID,
            "evidense",
        ),
        checkpoint(json!({ "status": "sleepy" }), INVALID, "sleepy"),
        checkpoint(json!({ "final": true, "pending_work": ["More"] }), INVALID, "pending"),
        checkpoint(json!({ "work_id": "wk_nothing" }), "NOT_FOUND", "wk_nothing"),
        checkpoint(json!({ "supersedes": "cp_nothing" }), "NOT_FOUND", "cp_nothing"),
        save(json!({ "session_id": "" }), INVALID, "session_id"),
        save(json!({ "session_id": ["a", "b"] }), INVALID, "session_id"),
        save(json!({ "ttl_seconds": 0 }), INVALID, "ttl_seconds"),
        save(json!({ "ttl_seconds": u64::MAX }), INVALID, "ttl_seconds"),
        ("save_session", json!({ "session_id": "task" }), INVALID, "state"),
        ("resume", json!({ "token_budget": 0 }), INVALID, "token_budget"),
        ("resume", json!({ "work_id": "wk_nothing" }), "NOT_FOUND", "wk_nothing"),
        ("get_session", json!({ "session_id": "nothing" }), "NOT_FOUND", "nothing"),
        ("unarchive_session", json!({ "session_id": "nothing" }), "NOT_FOUND", "nothing"),
        ("create_handoff", json!({ "session_id": "nothing" }), "NOT_FOUND", "nothing"),
        (
            "create_handoff",
            json!({ "session_id": "task", "task_record": { "outcome": "x" } }),
            INVALID,
            "outcome",
        ),
        ("accept_handoff", json!({}), INVALID, "handoff_id"),
        ("accept_handoff", json!({ "handoff_id": "ho_nothing" }), "NOT_FOUND", "ho_nothing"),
        ("accept_handoff", json!({ "package": "{ cut off" }), "TAMPERED", "JSON"),
    ];
    let repo = project();
    let rest = repo.keyed_agent("ci");
    for caller in [&repo.agent("claude") as &dyn Caller, &rest.mcp(Era::Stateless), &rest, &repo] {
        assert_refused(&repo, caller, &cases);
    }
}

fn nested(depth: usize) -> Value {
    (0..depth).fold(json!(0), |inner, _| json!({ "a": inner }))
}

#[test]
fn input_past_a_limit_is_refused_with_the_limit() {
    let cases = [
        save(json!({ "state": { "text": "x".repeat(4 * MIB) } }), "TOO_LARGE", "4 MiB"),
        save(json!({ "state": nested(101) }), "TOO_LARGE", "100"),
        save(json!({ "state": nested(200) }), "TOO_LARGE", "100"),
        checkpoint(json!({ "summary": "x".repeat(MIB / 4) }), "TOO_LARGE", "256 KiB"),
        (
            "store_fact",
            json!({ "entity": "api", "key": "log", "value": "x".repeat(MIB / 16 + 1) }),
            "TOO_LARGE",
            "64 KiB",
        ),
    ];
    let repo = project();
    let rest = repo.keyed_agent("ci");
    for caller in [&repo.agent("claude") as &dyn Caller, &rest] {
        assert_refused(&repo, caller, &cases);
    }
}

#[test]
fn a_request_past_its_limit_is_refused_and_the_connection_carries_on() {
    let repo = project();
    let case = save(json!({ "state": { "text": "x".repeat(24 * MIB) } }), "TOO_LARGE", "24 MiB");
    assert_refused(&repo, &repo.agent("claude"), &[case]);
}

#[test]
fn a_request_of_too_many_items_is_refused_before_it_is_parsed() {
    let repo = project();
    let rest = repo.keyed_agent("ci");
    let items = json!({ "metadata": { "ids": vec![0; 270_000] } });
    let cases = [checkpoint(items, "TOO_LARGE", "keys, values and brackets")];
    for caller in [&repo.agent("claude") as &dyn Caller, &rest.mcp(Era::Stateless), &rest] {
        assert_refused(&repo, caller, &cases);
    }
}

#[test]
fn a_number_of_any_size_is_taken_wherever_any_json_is() {
    let repo = project();
    repo.baton("constraint add").arg("Never force-push to main").ok();
    let rest = repo.keyed_agent("ci");
    let numbers =
        "[18446744073709551616,-9223372036854775809,340282366920938463463374607431768211456]";
    let numbers: Value = serde_json::from_str(numbers).unwrap();
    for caller in [&repo.agent("claude") as &dyn Caller, &rest] {
        let parameters = json!({ "command": "git push -f origin main", "ids": numbers });
        let action = json!({ "tool_name": "Bash", "tool_parameters": parameters });
        assert_eq!(caller.call("check_constraints", action.clone())["verdict"], "block");
        let event = action.with(json!({ "event": "action_proposed" }));
        assert_eq!(caller.call("publish_context_event", event)["verdict"], "block");

        let saved =
            caller.checkpoint(json!({ "objective": "Count", "metadata": { "ids": numbers } }));
        let read = repo.call("get_checkpoint", json!({ "checkpoint_id": saved["checkpoint_id"] }));
        assert_has!(read, numbers.to_string());
    }
}

#[test]
fn input_just_inside_the_limits_is_kept() {
    let claude = project().agent("claude");
    for state in [json!({ "text": "x".repeat(4 * MIB - 100) }), nested(100)] {
        claude.save("task", state.clone());
        assert!(claude.state("task") == state);
    }
    claude.checkpoint(json!({ "objective": "Add login", "summary": "word ".repeat(50_000) }));
    assert_has!(claude.resume(300), "Add login");
}

#[test]
fn the_command_line_names_its_mistakes() {
    let repo = project();
    repo.save("task", json!({}));
    let entries = repo.sandbox.entries();
    repo.baton("call save_session {oops").refused().is("INVALID_ARGUMENT").names("JSON");
    repo.baton("call resme {}").refused().is("NOT_FOUND").names("resume");
    repo.baton("agent revoke nobody").refused().is("NOT_FOUND").names("nobody");
    repo.baton("agent key revoke nothing").refused().is("NOT_FOUND").names("nothing");
    repo.baton("agent add").arg("two\nlines").refused().is("INVALID_ARGUMENT");
    repo.baton("resume --workspace no/such/folder")
        .refused()
        .is("INVALID_ARGUMENT")
        .names("no/such/folder");
    assert_eq!(repo.sandbox.entries(), entries);
}

#[test]
fn a_malformed_first_call_registers_no_workspace_and_no_agent() {
    let repo = project();
    let claude = repo.agent("claude");
    claude.refused("session_checkpoint", json!({ "session_id": "task" }));
    claude.refused("resume", json!({ "token_budget": "lots" }));
    claude.refused("resume", json!({ "workspace": "/no/such/folder" }));
    assert_eq!(repo.sandbox.entries(), 0);
}
