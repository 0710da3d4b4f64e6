use baton_api::Code;
use serde_json::{Value, json};

use crate::testing::Machine;

/// A store with default sharing between agents turned off, in which claude's work item holds a
/// secret and private notes.
fn scene() -> (Machine, Value, String) {
    let machine = Machine::new();
    let secret = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6");
    let checkpoint = json!({
        "session_id": "login", "token_budget": 900, "objective": format!("Add login with {secret}"),
        "pending_work": ["Test expiry", "Write docs"], "decisions": ["Use cookies"], "completed_work": ["Form"],
        "metadata": { "scratchpad": "musings" },
    });
    let saved = machine.call("claude", "session_checkpoint", checkpoint);
    assert!(saved["notices"].to_string().contains("scratchpad"), "{saved}");
    machine.call("claude", "save_session", json!({ "session_id": "login", "state": { "step": 1, "token": secret, "reasoning": "musings" } }));
    for agent in ["codex", "gemini"] {
        machine.call(agent, "list_sessions", json!({}));
    }
    machine.call("person", "sharing_set", json!({ "enabled": false }));
    (machine, saved["work_id"].clone(), secret)
}

fn share(machine: &Machine, from: &str, input: Value) -> Value {
    json!({ "boundary_id": machine.call(from, "share_context", input)["boundary_id"] })
}

fn refusal(machine: &Machine, who: &str, operation: &str, input: Value) -> Code {
    machine.try_call(who, operation, input).unwrap_err().code
}

#[test]
fn a_purpose_gives_the_least_on_every_path_until_it_is_revoked() {
    let (machine, work, secret) = scene();
    let boundary = share(
        &machine,
        "claude",
        json!({ "target_agent": "codex", "purpose": "orient", "work_ids": [work] }),
    );
    let by_id = json!({ "work_id": work });
    for (operation, input) in
        [("read_context", &boundary), ("resume", &by_id), ("get_work", &by_id)]
    {
        let reply = machine.call("codex", operation, input.clone()).to_string();
        assert!(
            reply.contains("Add login with [secret:") && reply.contains("Test expiry"),
            "{reply}"
        );
        assert!(
            [&secret, "musings", "Use cookies", "Write docs"]
                .iter()
                .all(|word| !reply.contains(word)),
            "{reply}"
        );
    }
    let write = json!({ "session_id": "s", "token_budget": 9, "work_id": work });
    assert_eq!(refusal(&machine, "codex", "session_checkpoint", write), Code::CapabilityDenied);
    assert_eq!(
        refusal(&machine, "gemini", "read_context", boundary.clone()),
        Code::CapabilityDenied
    );
    assert_eq!(
        machine.call("person", "audit", json!({ "agent": "codex" }))["events"]
            .as_array()
            .unwrap()
            .len(),
        3
    );

    machine.call("claude", "revoke_context", boundary.clone());
    assert_eq!(refusal(&machine, "codex", "read_context", boundary), Code::Revoked);
    assert_eq!(refusal(&machine, "codex", "resume", by_id), Code::CapabilityDenied);
}

#[test]
fn a_query_matches_only_the_shared_fields() {
    let (machine, work, _) = scene();
    share(
        &machine,
        "claude",
        json!({ "target_agent": "codex", "purpose": "orient", "work_ids": [work] }),
    );
    let only_pending = json!({ "target_agent": "gemini", "purpose": "orient", "work_ids": [work], "fields": ["pending_work"] });
    share(&machine, "claude", only_pending);
    let finds = |who: &str, query: &str| {
        let [listed, resumed] = ["list_work", "resume"].map(|operation| {
            let reply = machine.call(who, operation, json!({ "query": query }));
            reply.to_string().contains(work.as_str().unwrap())
        });
        assert_eq!(listed, resumed);
        listed
    };
    let found_by = |query| ["claude", "codex", "gemini"].map(|who| finds(who, query));
    assert_eq!(found_by("docs"), [true, false, true]);
    // With no `next_action`, the first pending item is shared as the next step.
    assert_eq!(found_by("expiry"), [true, true, true]);
    assert_eq!(found_by("add"), [true, true, false]);

    let inheriting = json!({ "session_id": "login", "token_budget": 900 });
    machine.call("claude", "session_checkpoint", inheriting);
    assert_eq!(found_by("add"), [true, true, false]);
}

#[test]
fn rights_are_never_wider_than_the_senders_and_end_with_them() {
    let (machine, work, _) = scene();
    let ask = |target, permissions| json!({ "target_agent": target, "purpose": "continue", "work_ids": [work], "permissions": permissions });
    assert_eq!(
        refusal(&machine, "claude", "share_context", ask("stranger", json!([]))),
        Code::NotFound
    );
    assert_eq!(
        refusal(&machine, "claude", "share_context", ask("codex", json!(["execute"]))),
        Code::CapabilityDenied
    );
    share(&machine, "claude", ask("codex", json!([])));
    assert_eq!(
        refusal(&machine, "codex", "share_context", ask("gemini", json!([]))),
        Code::CapabilityDenied
    );

    let held = share(&machine, "claude", ask("codex", json!(["share"])));
    assert_eq!(
        refusal(&machine, "codex", "share_context", ask("gemini", json!(["write"]))),
        Code::CapabilityDenied
    );
    let passed_on = share(&machine, "codex", ask("gemini", json!([])));
    let content =
        machine.call("gemini", "read_context", passed_on.clone())["items"][0]["content"].clone();
    assert_eq!(content["completed_work"], json!([{ "text": "Form", "unverified": true }]));
    machine.call("claude", "revoke_context", held);
    assert_eq!(refusal(&machine, "gemini", "read_context", passed_on), Code::Revoked);
    assert_eq!(
        refusal(&machine, "gemini", "get_work", json!({ "work_id": work })),
        Code::CapabilityDenied
    );
}

#[test]
fn a_boundary_that_is_reached_by_many_paths_is_checked_once() {
    let (machine, work, _) = scene();
    let (mut from, mut boundary) = ("claude".to_owned(), Value::Null);
    // Each boundary (a right that one agent passes to the next) links to the previous one through
    // all 20 work ids, so there are 20^7 paths to the first boundary.
    for hop in 0..8 {
        let to = format!("agent{hop}");
        machine.call(&to, "list_sessions", json!({}));
        let ask = json!({ "target_agent": to, "purpose": "continue", "work_ids": vec![&work; 20], "permissions": ["share"] });
        boundary = share(&machine, &from, ask);
        from = to;
    }
    assert_eq!(machine.call(&from, "read_context", boundary)["items"][0]["kind"], "checkpoint");
}

#[test]
fn a_relay_starts_at_the_present_gives_each_change_once_and_expires() {
    let (machine, _, _) = scene();
    let save = |step| {
        machine.call(
            "claude",
            "save_session",
            json!({ "session_id": "login", "state": { "step": step, "other": 0 } }),
        )
    };
    save(2);
    let ask = json!({ "target_agent": "codex", "purpose": "relay", "mode": "STATE_RELAY", "session_ids": ["login"], "fields": ["step"] });
    let mut input = share(&machine, "claude", ask);
    let mut poll = || {
        let reply = machine.call("codex", "read_context", input.clone());
        input["cursor"] = reply["next_cursor"].clone();
        Value::from_iter(
            reply["items"]
                .as_array()
                .unwrap()
                .iter()
                .map(|item| json!([item["version"], item["content"]])),
        )
    };
    assert_eq!(poll(), json!([[3, { "step": 2 }]]));
    assert_eq!(poll(), json!([]));
    save(3);
    save(4);
    assert_eq!(poll(), json!([[4, { "step": 3 }], [5, { "step": 4 }]]));
    machine.advance(3600);
    assert_eq!(refusal(&machine, "codex", "read_context", input), Code::Expired);
}

#[test]
fn a_relay_gets_past_a_whole_page_of_reaped_versions() {
    const DAY: i64 = 24 * 3600;
    let (machine, _, _) = scene();
    let ask = json!({ "target_agent": "codex", "purpose": "relay", "mode": "STATE_RELAY", "session_ids": ["login"], "ttl_seconds": 30 * DAY });
    let mut input = share(&machine, "claude", ask);
    for step in 1..=80 {
        machine.advance(1);
        machine.call(
            "claude",
            "save_session",
            json!({ "session_id": "login", "state": { "step": step } }),
        );
    }
    machine.reap();

    input["cursor"] = machine.call("codex", "read_context", input.clone())["next_cursor"].take();
    let second = machine.call("codex", "read_context", input);
    assert_eq!(second["items"][0]["content"], json!({ "step": 61 }), "{second}");
}

#[test]
fn a_handoff_carries_facts_screened_shows_in_the_brief_and_survives_a_new_key() {
    let (machine, work, secret) = scene();
    let fact = machine.call(
        "gemini",
        "store_fact",
        json!({ "entity": "login", "key": "password", "value": "Tr0ub4dor&3x" }),
    );
    machine.call(
        "claude",
        "store_fact",
        json!({ "entity": "login", "key": "mine", "value": "hush", "private": true }),
    );
    machine.call(
        "claude",
        "record_decision",
        json!({ "action": "Use cookies", "rationale": "Safer", "session_id": "login" }),
    );
    let handoff = machine.call(
        "claude",
        "create_handoff",
        json!({ "session_id": "login", "target_agent": "codex", "include_facts": true }),
    );
    assert!(handoff["notice"].as_str().unwrap().contains("reasoning"), "{handoff}");
    let id = json!({ "handoff_id": handoff["handoff_id"] });
    let brief = |who| machine.call(who, "resume", json!({}))["brief"].as_str().unwrap().to_owned();
    assert!(
        brief("codex").contains(handoff["handoff_id"].as_str().unwrap())
            && !brief("gemini").contains("ho_")
    );

    assert_ne!(machine.call("person", "keys_rotate", json!({}))["key_id"], handoff["key_id"]);
    machine.advance(90);
    let accepted = machine.call("codex", "accept_handoff", id.clone());
    assert_eq!((&accepted["facts_loaded"], &accepted["work_ids"][0]), (&json!(2), &work));
    assert!(
        accepted["facts"]
            .as_array()
            .unwrap()
            .iter()
            .any(|row| row["fact_id"] == fact["fact_id"] && row["actor"] == "gemini")
    );
    let seen = format!(
        "{accepted} {}",
        machine.call("codex", "get_session", json!({ "session_id": "login" }))
    );
    assert!(
        [&secret, "musings", "hush", "Tr0ub4dor"].iter().all(|word| !seen.contains(word)),
        "{seen}"
    );
    assert_eq!(
        machine.call("claude", "list_handoffs", json!({}))["totals"]["median_seconds_to_accept"],
        90
    );

    assert_eq!(refusal(&machine, "codex", "revoke_handoff", id.clone()), Code::CapabilityDenied);
    machine.call("claude", "revoke_handoff", id.clone());
    assert_eq!(refusal(&machine, "codex", "accept_handoff", id), Code::Revoked);
    assert_eq!(
        refusal(&machine, "codex", "get_work", json!({ "work_id": work })),
        Code::CapabilityDenied
    );
}

#[test]
fn a_shared_artefact_is_read_masked_and_its_owner_keeps_the_bytes() {
    let (machine, _, secret) = scene();
    let parked =
        machine.call("claude", "artefact_put", json!({ "text": format!("ok\nusing {secret}\n") }));
    let id = json!({ "artefact_id": parked["artefact_id"] });
    assert_eq!(refusal(&machine, "codex", "artefact_get", id.clone()), Code::CapabilityDenied);
    share(
        &machine,
        "claude",
        json!({ "target_agent": "codex", "purpose": "orient", "artefact_ids": [parked["artefact_id"]] }),
    );
    assert!(
        machine.call("codex", "artefact_get", id.clone()).to_string().contains("using [secret:")
    );
    assert!(machine.call("claude", "artefact_get", id.clone()).to_string().contains(&secret));
    assert_eq!(refusal(&machine, "gemini", "artefact_get", id), Code::CapabilityDenied);
}

#[test]
fn a_delegation_carries_one_approved_action_once() {
    let (machine, _, _) = scene();
    let command = "git push --force origin main";
    machine.call("person", "declare_constraint", json!({ "constraint_type": "policy", "assertion": "Never force-push to main.", "severity": "critical" }));
    let request = json!({ "action_summary": "Repair main", "risk_tier": "high", "scope": "git", "token_budget": 500, "payload": { "command": command } });
    let request = machine.call("claude", "approval_request", request)["request_id"].clone();
    let delegate =
        json!({ "target_agent": "codex", "purpose": "delegate", "approval_id": request });
    assert_eq!(
        refusal(&machine, "claude", "share_context", delegate.clone()),
        Code::CapabilityDenied
    );
    machine.call(
        "person",
        "approval_decide",
        json!({ "request_id": request, "decision": "approve" }),
    );

    let verdict = |who| {
        machine.call(who, "check_constraints", json!({ "action_description": command }))["verdict"]
            .clone()
    };
    assert_eq!(verdict("codex"), "block");
    let boundary = share(&machine, "claude", delegate);
    assert!(
        machine.call("codex", "read_context", boundary)["approved_action"]
            .as_str()
            .unwrap()
            .contains(command)
    );
    assert_eq!(
        [verdict("gemini"), verdict("codex"), verdict("codex"), verdict("claude")],
        ["block", "pass", "block", "block"]
    );
}

#[test]
fn each_purpose_gets_its_own_fields_and_proposing_is_not_writing() {
    for (purpose, given, kept_back) in
        [("prepare", "Write docs", "Use cookies"), ("decide", "Use cookies", "Write docs")]
    {
        let (machine, work, _) = scene();
        let input = json!({ "target_agent": "codex", "purpose": purpose, "work_ids": [work], "permissions": ["propose"] });
        let shared = machine.call("claude", "share_context", input);
        assert!(shared["notice"].to_string().contains("needs `write`"), "{shared}");
        let read = machine
            .call("codex", "read_context", json!({ "boundary_id": shared["boundary_id"] }))
            .to_string();
        assert!(read.contains(given) && !read.contains(kept_back), "{purpose}: {read}");
        let write = json!({ "session_id": "s", "token_budget": 9, "work_id": work });
        assert_eq!(refusal(&machine, "codex", "session_checkpoint", write), Code::CapabilityDenied);
    }
}
