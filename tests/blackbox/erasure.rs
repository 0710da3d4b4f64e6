//! After `baton erase`, the text is in no file of the data folder.

use crate::prelude::*;

const WORD: &str = "xylophonic";

#[test]
fn every_kind_of_record_leaves_no_trace_and_the_log_still_verifies() {
    let repo = project();
    let (claude, data) = (repo.agent("claude"), repo.folder(repo.sandbox.data()));
    let records = [
        ("store_fact", json!({ "entity": WORD, "key": WORD, "value": WORD }), "/fact_id"),
        ("record_decision", json!({ "action": WORD, "rationale": WORD }), "/decision_id"),
        ("record_case", json!({ "task": WORD, "action": WORD, "outcome": WORD }), "/case/case_id"),
        (
            "session_checkpoint",
            json!({ "session_id": "task", "token_budget": 500, "objective": WORD, "decisions": [WORD] }),
            "/checkpoint_id",
        ),
        ("save_session", json!({ "session_id": WORD, "state": { "note": WORD } }), "/session_id"),
        ("artefact_put", json!({ "text": WORD, "tool_origin": WORD }), "/artefact_id"),
        (
            "declare_constraint",
            json!({ "constraint_type": "policy", "assertion": format!("Never delete {WORD}") }),
            "/constraint_id",
        ),
        (
            "approval_request",
            json!({ "action_summary": WORD, "risk_tier": "low", "scope": WORD, "token_budget": 500 }),
            "/request_id",
        ),
    ];
    for (operation, arguments, id) in records {
        let reply = claude.call(operation, arguments);
        let erase = || repo.baton("erase").arg(reply.pointer(id).and_then(Value::as_str).unwrap());
        erase().refused().names("--yes");
        erase().arg("--yes").env("CLAUDECODE", "1").refused().is("CAPABILITY_DENIED");
        assert!(!data.files_holding(WORD).is_empty(), "{operation}");

        erase().arg("--yes").ok();
        assert!(data.files_holding(WORD).is_empty(), "{operation}");
    }
    repo.baton("verify").ok();
}

#[test]
fn a_boundary_and_its_audit_trail_keep_no_erased_name_or_purpose() {
    let repo = project();
    let (claude, codex) = (repo.agent("claude"), repo.agent("codex"));
    let data = repo.folder(repo.sandbox.data());
    codex.save("own", json!({}));
    let share = |session: &str, purpose: &str| {
        claude.save(session, json!({ "step": 1 }));
        let terms =
            json!({ "target_agent": "codex", "purpose": purpose, "session_ids": [session] });
        let read = json!({ "boundary_id": claude.call("share_context", terms)["boundary_id"] });
        codex.call("read_context", read.clone());
        read
    };
    let (by_name, by_purpose) = (share(WORD, "review"), share("plain", "quixotic"));

    repo.baton("erase --yes").arg(WORD).ok();
    assert!(data.files_holding(WORD).is_empty());
    codex.refused("read_context", by_name).is("NOT_FOUND");
    codex.call("read_context", by_purpose.clone());

    repo.baton("erase --yes").arg(by_purpose.text("boundary_id")).ok();
    assert!(data.files_holding("quixotic").is_empty());
    codex.refused("read_context", by_purpose).is("NOT_FOUND");
    assert_has!(repo.call("audit", json!({})), "codex", "read_context");
    repo.baton("verify").ok();
    assert_eq!(repo.baton("rebuild").json()["changed"], false);
}

/// Two paired machines that sync only when asked to, through a stick of 4 MiB.
fn paired_through_stick() -> (Disk, Folder, Folder) {
    let [desk, laptop] = [(); 2].map(|()| sandbox().home());
    let stick = desk.sandbox.disk("stick", 4);
    desk.baton("sync auto off").ok();
    laptop.baton("sync auto off").ok();
    let started = desk.baton("sync init").arg(&stick.path).json();
    laptop.baton("sync join --invite").arg(started.text("invite")).arg(&stick.path).ok();
    for home in [&desk, &laptop, &desk] {
        home.baton("sync").ok();
    }
    (stick, desk, laptop)
}

/// Text that compresses to no less than half.
fn noise(bytes: usize) -> String {
    (0..bytes / 4).map(|_| format!("{:04x}", random_below(1 << 16))).collect()
}

#[test]
#[ignore = "needs a small disk"]
fn on_a_full_stick_an_erased_artefact_frees_its_space_whoever_sent_it() {
    for is_erased_by_sender in [true, false] {
        let (stick, desk, laptop) = paired_through_stick();
        let parked = desk.baton("artefact put").stdin(noise(400_000)).json();
        desk.baton("sync").ok();
        laptop.baton("sync").ok();
        stick.fill();
        let (eraser, other) = if is_erased_by_sender { (&desk, &laptop) } else { (&laptop, &desk) };
        eraser.call("store_fact", json!({ "entity": "api", "key": "port", "value": "8080" }));
        assert!(!eraser.baton("sync").output().status.success());

        let said = eraser.baton("erase --yes").arg(parked.text("artefact_id")).ok();
        eraser.baton("sync").ok();
        other.baton("sync").ok();
        assert_has!(said, "Not reached: the remote");
        assert_has!(other.call("query_facts", json!({ "entity": "api" })), "8080");
        other.baton("artefact get").arg(parked.text("artefact_id")).refused().is("NOT_FOUND");
        std::fs::write(stick.path.join("holiday.jpg"), vec![1; 100_000]).unwrap();
    }
}

#[test]
#[ignore = "needs a small disk"]
fn on_a_full_stick_a_pack_is_replaced_and_keeps_its_other_entries() {
    let (stick, desk, laptop) = paired_through_stick();
    desk.sandbox.socket(Some("claude")).save("large", json!({ "text": noise(400_000) }));
    desk.call("store_fact", json!({ "entity": "api", "key": "port", "value": "8080" }));
    desk.baton("sync").ok();
    stick.fill();

    desk.baton("erase large --yes").ok();
    desk.baton("sync").ok();
    std::fs::write(stick.path.join("holiday.jpg"), vec![1; 100_000]).unwrap();
    laptop.baton("sync").ok();
    assert_has!(laptop.call("query_facts", json!({ "entity": "api" })), "8080");
    laptop.baton("verify").ok();
}
