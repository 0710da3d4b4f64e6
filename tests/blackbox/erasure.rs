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
