//! An agent can read another agent's work only through a context boundary: a logged, expiring permission.

use crate::prelude::*;

const OBJECTIVE: &str = "Rename the billing tables";

fn work_left_by_claude() -> (Folder, Value) {
    let repo = project();
    let saved = repo.agent("claude").checkpoint(json!({ "objective": OBJECTIVE }));
    (repo, saved)
}

#[track_caller]
fn assert_shut_out(agent: &dyn Caller, saved: &Value) {
    let work = json!({ "work_id": saved["work_id"] });
    for (operation, arguments) in [
        ("resume", json!({})),
        ("resume", work.clone()),
        ("list_work", json!({ "all_workspaces": true })),
        ("get_work", work.clone()),
    ] {
        assert_lacks!(
            format!("{operation}: {:?}", agent.try_call(operation, arguments)),
            OBJECTIVE
        );
    }
    let continuing = work.with(json!({ "session_id": "mine", "token_budget": 100 }));
    agent.refused("session_checkpoint", continuing).is("CAPABILITY_DENIED");
}

#[test]
fn every_crossing_is_logged_under_one_complete_boundary() {
    let (repo, saved) = work_left_by_claude();
    let codex = repo.agent("codex");
    assert_has!(codex.resume(300), OBJECTIVE);
    let entries = repo.sandbox.entries();
    codex.resume(300);
    assert_eq!(repo.sandbox.entries(), entries, "the boundary is reused");

    let audit = repo.baton("audit").json();
    assert_eq!(audit.column("events", "agent"), ["codex", "codex"]);
    let (event, boundary) = (&audit["events"][0], &audit["events"][0]["boundary"]);
    assert_has!(event.text("what"), saved.text("checkpoint_id"));
    assert!(event.text("boundary_id").starts_with("cb_"));
    assert_eq!((boundary.text("source"), boundary.text("target")), ("claude", "codex"));
    for field in ["subject", "scope", "purpose", "permissions", "policy_refs", "expiry"] {
        assert!(
            ![json!(null), json!(""), json!([]), json!({})].contains(&boundary[field]),
            "{field}: {boundary}"
        );
    }
}

#[test]
fn reading_ones_own_work_is_no_crossing() {
    let (repo, _) = work_left_by_claude();
    assert_has!(repo.agent("claude").resume(300), OBJECTIVE);
    assert_eq!(repo.baton("audit").json()["events"], json!([]));
}

#[test]
fn turning_sharing_off_ends_boundaries_already_made() {
    let (repo, saved) = work_left_by_claude();
    let codex = repo.agent("codex");
    assert_has!(codex.resume(300), OBJECTIVE);

    repo.baton("sharing off").ok();
    assert_shut_out(&codex, &saved);
    assert_has!(repo.agent("claude").resume(300), OBJECTIVE);

    repo.baton("sharing on").ok();
    assert_has!(codex.resume(300), OBJECTIVE);
}

#[test]
fn sharing_can_be_turned_off_for_one_agent() {
    let (repo, saved) = work_left_by_claude();
    let codex = repo.agent("codex");
    codex.resume(300);

    repo.baton("sharing off --agent codex").ok();

    assert_shut_out(&codex, &saved);
    assert_has!(repo.agent("gemini").resume(300), OBJECTIVE);
}

#[test]
fn a_bearer_key_gets_no_default_boundary() {
    let (repo, saved) = work_left_by_claude();
    assert_shut_out(&repo.keyed_agent("ci"), &saved);
}

#[test]
fn the_default_boundary_covers_only_the_workspace_an_agent_started_in() {
    let (repo, saved) = work_left_by_claude();
    assert_shut_out(&repo.sandbox.repo("blog").agent("codex"), &saved);
}

const PASSWORD: &str = "Xk29fjLq88zPw1";

fn database_url() -> String {
    format!("postgres://app:{PASSWORD}@db/shop")
}

#[test]
fn a_secret_in_a_name_does_not_cross() {
    let repo = project();
    let (claude, codex, url) = (repo.agent("claude"), repo.agent("codex"), database_url());

    let fact = claude.call("store_fact", json!({ "entity": url, "key": "pool", "value": "5" }));
    codex.call("memory_edit", json!({ "fact_id": fact["fact_id"], "new_value": "9" }));
    let facts = codex.call("query_facts", json!({}));
    assert_eq!(facts.column("rows", "value"), ["9"]);

    claude.call("punch_in", json!({ "resource": format!("service://{url}") }));
    let leases = codex.call("list_punchcards", json!({}));

    claude.save(&url, json!({ "step": 3 }));
    let handoff = claude.call("create_handoff", json!({ "session_id": url }));
    let accepted = codex.call("accept_handoff", json!({ "handoff_id": handoff["handoff_id"] }));

    for reply in [facts, leases, accepted] {
        assert_has!(reply, "[secret:url-password]");
        assert_lacks!(reply, PASSWORD);
    }
}

#[test]
fn the_author_of_a_decision_or_a_case_is_told_of_its_secrets() {
    let (claude, url) = (project().agent("claude"), database_url());
    let decision = claude.call("record_decision", json!({ "action": "Use it", "rationale": url }));
    let case =
        claude.call("record_case", json!({ "task": "Connect", "action": url, "outcome": "Done" }));
    for reply in [decision, case] {
        assert_has!(reply.text("notice"), "url-password");
    }
}

#[test]
fn a_budget_that_holds_no_item_is_refused_rather_than_paged_for_ever() {
    let (repo, saved) = work_left_by_claude();
    let ci = repo.keyed_agent("ci");
    let share =
        json!({ "target_agent": "ci", "purpose": "orient", "work_ids": [saved["work_id"]] });
    let shared = repo.agent("claude").call("share_context", share);
    let within =
        |budget: usize| json!({ "boundary_id": shared["boundary_id"], "token_budget": budget });
    ci.refused("read_context", within(50)).is("INVALID_ARGUMENT").names("token_budget");
    assert_has!(ci.call("read_context", within(500)), OBJECTIVE);
}
