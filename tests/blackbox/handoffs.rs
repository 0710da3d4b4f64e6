//! Handoffs are tamper-proof, addressed to an agent, expire, and can be accepted once.

use data_encoding::BASE64;

use crate::prelude::*;

fn hand_off(repo: &Folder, options: Value) -> Value {
    let claude = repo.agent("claude");
    claude.save("task", json!({ "step": 3 }));
    claude.checkpoint(json!({ "objective": "Add login" }));
    claude.call("create_handoff", json!({ "session_id": "task" }).with(options))
}

fn by_id(handoff: &Value) -> Value {
    json!({ "handoff_id": handoff["handoff_id"] })
}

fn by_package(envelope: &Value) -> Value {
    json!({ "package": envelope.to_string() })
}

#[test]
fn a_handoff_carries_state_message_and_task_by_its_id_alone() {
    let repo = project();
    let task = json!({ "desired_outcome": "Users can log in", "boundaries": ["No new services"] });
    let handoff = hand_off(&repo, json!({ "message": "Mind the cookies", "task_record": task }));
    assert!(handoff.text("handoff_id").starts_with("ho_"));
    assert_eq!(handoff.get("payload_b64"), None);

    let codex = repo.agent("codex");
    let accepted = codex.call("accept_handoff", by_id(&handoff));

    assert_eq!(
        (accepted.text("source_agent"), accepted.text("message")),
        ("claude", "Mind the cookies")
    );
    assert_eq!(accepted["task_record"], task);
    assert_lacks!(accepted.text("next_step"), "left out");
    assert_eq!(codex.state("task"), json!({ "step": 3 }));
    assert_eq!(
        codex.checkpoint(json!({ "objective": "Add login" }))["work_id"],
        accepted["work_ids"][0]
    );
}

#[test]
fn a_handoff_opens_its_work_to_an_agent_that_had_no_boundary() {
    let repo = project();
    let ci = repo.keyed_agent("ci");
    let handoff = hand_off(&repo, json!({ "target_agent": "ci" }));
    assert_lacks!(ci.resume(300), "Add login");

    ci.call("accept_handoff", by_id(&handoff));

    assert_has!(ci.resume(300), "Add login");
    assert_has!(repo.baton("audit").json(), "AGENT_HANDOFF");
}

#[test]
fn accepting_overwrites_nothing() {
    let repo = project();
    let codex = repo.agent("codex");
    codex.save("task", json!({ "mine": true }));

    let accepted = codex.call("accept_handoff", by_id(&hand_off(&repo, json!({}))));

    assert_eq!(codex.state("task"), json!({ "mine": true }));
    assert_eq!(codex.state(accepted.text("session_id")), json!({ "step": 3 }));
}

#[test]
fn only_the_target_may_accept() {
    let repo = project();
    let handoff = hand_off(&repo, json!({ "target_agent": "codex" }));
    repo.agent("gemini")
        .refused("accept_handoff", by_id(&handoff))
        .is("CAPABILITY_DENIED")
        .names("codex");
    repo.agent("codex").call("accept_handoff", by_id(&handoff));
}

#[test]
fn of_agents_that_race_one_accepts_and_its_retry_gets_the_same_answer() {
    let repo = project();
    let handoff = hand_off(&repo, json!({ "inline": true }));
    let agents = ["codex", "gemini", "opencode", "cursor"].map(|name| repo.agent(name));

    let answers = std::thread::scope(|scope| {
        let racing = agents
            .each_ref()
            .map(|agent| scope.spawn(|| agent.try_call("accept_handoff", by_id(&handoff))));
        racing.map(|thread| thread.join().unwrap())
    });

    assert_eq!(answers.iter().flatten().count(), 1, "{answers:?}");
    for (agent, answer) in agents.iter().zip(answers) {
        match answer {
            Ok(accepted) => {
                assert_eq!(agent.call("accept_handoff", by_package(&handoff)), accepted)
            }
            Err(refusal) => assert_eq!(refusal.code, "ALREADY_ACCEPTED"),
        }
    }
}

#[test]
fn an_expired_handoff_is_refused() {
    let repo = project();
    let handoff = hand_off(&repo, json!({ "ttl_seconds": 1, "inline": true }));
    outlive(&handoff);
    for arguments in [by_id(&handoff), by_package(&handoff)] {
        repo.agent("codex").refused("accept_handoff", arguments).is("EXPIRED");
    }
}

#[test]
fn any_change_to_an_envelope_is_refused_and_spends_nothing() {
    let repo = project();
    let envelope = hand_off(&repo, json!({ "target_agent": "codex", "inline": true }));
    let other = hand_off(&repo, json!({ "message": "Another", "inline": true }));
    let codex = repo.agent("codex");
    codex.save("own", json!({}));
    let payload =
        String::from_utf8(BASE64.decode(envelope.text("payload_b64").as_bytes()).unwrap()).unwrap();
    let entries = repo.sandbox.entries();

    let mut changes = vec![
        json!({ "payload_b64": BASE64.encode(payload.replace("step", "stop").as_bytes()) }),
        json!({ "target_agent": null }),
        json!({ "expires_at": "2099-01-01T00:00:00Z" }),
        json!({ "key_id": "another" }),
        json!({ "signature_alg": "none" }),
    ];
    for field in ["handoff_id", "content_hash", "hmac_b64", "signature_b64"] {
        changes.push(json!({ field: other[field] }));
    }
    for change in changes {
        let refusal = codex.refused("accept_handoff", by_package(&envelope.with(change.clone())));
        assert_eq!(refusal.code, "TAMPERED", "{change}: {refusal}");
    }
    for field in ["hmac_b64", "signature_b64", "content_hash"] {
        codex.refused("accept_handoff", by_package(&envelope.with(json!({ field: null }))));
    }

    assert_eq!(repo.sandbox.entries(), entries);
    assert_eq!(codex.call("accept_handoff", by_package(&envelope))["verified"], true);
}

#[test]
fn an_envelope_from_an_unpaired_machine_is_refused() {
    let envelope = hand_off(&project(), json!({ "inline": true }));
    let refusal = project().agent("codex").refused("accept_handoff", by_package(&envelope));
    refusal.is("CAPABILITY_DENIED").names("baton import");
}

#[test]
fn handing_borrowed_work_on_does_not_outlast_the_loan() {
    let repo = project();
    let (owner, borrower) = (repo.agent("claude"), repo.keyed_agent("ci"));
    let work =
        json!({ "work_id": owner.checkpoint(json!({ "objective": "Add login" }))["work_id"] });
    let loan = json!({ "target_agent": "ci", "purpose": "continue", "permissions": ["write"], "work_ids": [work["work_id"]] });
    let loan = owner.call("share_context", loan);

    borrower.save("task", work.clone());
    let handoff = borrower.call("create_handoff", json!({ "session_id": "task" }));
    let next = repo.keyed_agent("bot");
    next.call("accept_handoff", by_id(&handoff));
    assert_has!(next.call("get_work", work.clone()), "Add login");
    let held = next.call("read_context", json!({}));
    assert_eq!(held["boundaries"][0]["boundary"]["expiry"], loan["boundary"]["expiry"]);

    owner.call("revoke_context", json!({ "boundary_id": loan["boundary_id"] }));
    assert_lacks!(format!("{:?}", next.try_call("get_work", work)), "Add login");
}

#[test]
fn an_envelope_travels_as_a_file_to_its_target_alone() {
    let repo = project();
    let codex = repo.agent("codex");
    codex.call("list_sessions", json!({}));
    let handoff = hand_off(&repo, json!({ "target_agent": "codex" }));
    let save = || repo.baton("handoff save").arg(handoff.text("handoff_id")).arg("envelope.json");
    save().env("GEMINI_CLI", "1").refused().is("CAPABILITY_DENIED");
    save().ok();

    let envelope = repo.read("envelope.json");
    repo.write("forged.json", envelope.replace("codex", "gemini"));
    repo.baton("handoff accept forged.json --agent gemini").refused().is("TAMPERED");
    repo.baton("handoff accept envelope.json --agent gemini").refused().is("CAPABILITY_DENIED");
    let in_another_shell =
        repo.baton("handoff accept envelope.json --agent codex").env("GEMINI_CLI", "1");
    in_another_shell.refused().is("CAPABILITY_DENIED");

    repo.write("mailed.json", format!("\u{feff}{envelope}\r\n"));
    repo.baton("handoff accept mailed.json --agent codex").ok();
    assert_eq!(codex.state("task"), json!({ "step": 3 }));
}

#[test]
fn a_budget_too_small_for_the_ids_is_refused_and_spends_nothing() {
    let repo = project();
    let handoff = hand_off(&repo, json!({ "message": "Mind the cookies. ".repeat(50) }));
    let within = |budget: usize| by_id(&handoff).with(json!({ "token_budget": budget }));
    let refusal = repo.agent("gemini").refused("accept_handoff", within(20)).is("INVALID_ARGUMENT");
    let least = refusal.message.split(' ').find_map(|word| word.parse().ok()).unwrap();

    let accepted = repo.agent("codex").call("accept_handoff", within(least));
    let tokens = tiktoken_rs::o200k_base_singleton().encode_ordinary(&accepted.to_string()).len();
    assert!(tokens <= least, "{tokens} tokens of {least}");
    assert!(accepted.number("left_out") > 0);
}
