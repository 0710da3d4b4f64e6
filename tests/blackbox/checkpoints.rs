//! Checkpoints form a history, and a later checkpoint never destroys an earlier one.

use crate::prelude::*;

#[test]
fn a_checkpoint_sits_beside_saved_state_with_every_field_it_was_given() {
    let repo = project();
    let commit = repo.commit("Add nothing");
    let claude = repo.agent("claude");
    claude.save("task", json!({ "n": 1 }));
    let fields = json!({
        "objective": "Add login", "summary": "Half way", "status": "blocked", "current_milestone": "Tokens",
        "next_action": "Ask about expiry", "pending_work": ["Test expiry"], "open_questions": ["How long?"],
        "completed_work": [{ "text": "Form", "evidence": ["file:README.md"] }],
        "decisions": [{ "decision": "Use cookies", "rationale": "Simpler" }],
        "assumptions": ["One tenant"], "constraints": ["No new services"], "resume_instructions": "Run the tests",
        "files_touched": ["README.md"], "commands_run": ["make test"], "test_status": { "passed": 3 },
    });

    let saved = claude.checkpoint(fields.clone());

    let session = claude.call("get_session", json!({ "session_id": "task" }));
    assert_eq!(session["state"], json!({ "n": 1 }));
    let recorded = json!({ "checkpoint_id": saved["checkpoint_id"], "agent": "claude", "branch": "main", "commit": commit });
    for (field, given) in fields.with(recorded).as_object().unwrap() {
        assert_eq!(&session["checkpoint"][field], given, "{field}");
    }
}

#[test]
fn a_session_continues_its_work_and_another_session_opens_its_own() {
    let repo = project();
    let first = repo.agent("claude").checkpoint(json!({ "objective": "Add login" }));
    let claude = repo.agent("claude");
    let second = claude.checkpoint(json!({ "objective": "Add login", "next_action": "Test it" }));
    let other = claude.checkpoint(json!({ "session_id": "docs", "objective": "Write the manual" }));

    assert!(
        first.text("work_id").starts_with("wk_") && first.text("checkpoint_id").starts_with("cp_")
    );
    assert_eq!(second["work_id"], first["work_id"]);
    assert_eq!(second["supersedes"], json!([first["checkpoint_id"]]));
    assert_ne!(other["work_id"], first["work_id"]);
    assert_eq!(
        claude.call("list_work", json!({})).column("work", "objective"),
        ["Write the manual", "Add login"]
    );
}

#[test]
fn two_agents_going_on_from_one_checkpoint_fork_until_one_names_both() {
    let repo = project();
    let (claude, codex) = (repo.agent("claude"), repo.agent("codex"));
    let root = claude.checkpoint(json!({ "objective": "Add login" }));
    let work = json!({ "work_id": root["work_id"], "objective": "Add login" });
    codex.resume(300);

    let ours = claude.checkpoint(work.with(json!({ "next_action": "Use cookies" })));
    let theirs = codex.checkpoint(work.with(json!({ "next_action": "Use tokens" })));

    assert_eq!(theirs["other_heads"], json!([ours["checkpoint_id"]]));
    let heads = [ours.text("checkpoint_id"), theirs.text("checkpoint_id")];
    assert_has!(repo.agent("gemini").resume(600), "Use cookies", "Use tokens", heads[0], heads[1]);
    let forked = || repo.call("list_work", json!({}))["work"][0]["forked"].clone();
    assert_eq!(forked(), true);

    claude.checkpoint(work.with(json!({ "next_action": "Use both", "supersedes": heads })));
    assert_eq!(forked(), false);
}

#[test]
fn a_checkpoint_over_its_budget_is_kept_whole() {
    let claude = project().agent("claude");
    let summary = "This sentence is here to take up room. ".repeat(50) + "The end.";

    let saved = claude
        .checkpoint(json!({ "token_budget": 50, "objective": "Add login", "summary": summary }));

    assert_has!(saved["notices"], "summary");
    assert_eq!(
        claude.call("get_session", json!({ "session_id": "task" }))["checkpoint"]["summary"],
        summary
    );
}

#[test]
fn finished_work_is_not_continued() {
    let claude = project().agent("claude");
    let done = claude.checkpoint(json!({ "objective": "Add login", "final": true }));
    assert_eq!(
        claude.call("list_work", json!({ "status": "done" })).column("work", "objective"),
        ["Add login"]
    );
    assert_eq!(claude.resume(300).trim().lines().count(), 1);

    assert_ne!(claude.checkpoint(json!({ "objective": "Add logout" }))["work_id"], done["work_id"]);
}

#[test]
fn camel_case_names_are_accepted() {
    let claude = project().agent("claude");
    claude.call(
        "session_checkpoint",
        json!({ "sessionId": "s", "tokenBudget": 300, "pendingWork": ["Test expiry"] }),
    );
    assert_has!(claude.resume(300), "Test expiry");
}

#[test]
fn an_agent_that_resumes_and_then_opens_new_work_is_told_so() {
    let repo = project();
    let first = repo.agent("claude").checkpoint(json!({ "objective": "Add login" }));
    let codex = repo.agent("codex");
    codex.resume(300);

    let saved = codex.checkpoint(json!({ "next_action": "Test the form" }));

    assert_has!(saved["notices"], "opened new work", first.text("work_id"));
}
