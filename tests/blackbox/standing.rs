//! What a work item keeps from one checkpoint to the next: constraints, decisions and unfinished objectives.

use crate::prelude::*;

/// Claude's first checkpoint, with a constraint and a decision. Returns the argument that continues the work.
fn begin(repo: &Folder) -> Value {
    let saved = repo.agent("claude").checkpoint(json!({
        "objective": "Cache the catalogue", "next_action": "Measure the cache",
        "constraints": ["Leave the public API alone"],
        "decisions": [{ "decision": "Keep the cache in SQLite", "rationale": "no new service" }],
    }));
    json!({ "work_id": saved["work_id"] })
}

#[test]
fn constraints_and_decisions_outlast_checkpoints_that_omit_them() {
    let repo = project();
    let (work, codex) = (begin(&repo), repo.agent("codex"));
    let saved = codex.checkpoint(work.with(json!({ "constraints": ["No new dependency"] })));
    assert_has!(saved["notices"], "2 earlier constraint(s) or decision(s) still stand");
    codex.checkpoint(work.with(json!({ "constraints": ["leave the public API alone."] })));

    let brief = repo.agent("gemini").resume(1000);
    assert_has!(
        brief,
        "> Constraints: No new dependency",
        "> Constraints (by claude): Leave the public API alone",
        "> Decisions (by claude): Keep the cache in SQLite; because: no new service",
    );
    assert_eq!(brief.matches("public API").count(), 1, "{brief}");
    let head = &repo.call("get_work", work)["checkpoints"][0];
    assert_eq!(head.column("carried", "agent"), ["codex", "claude"]);
}

#[test]
fn an_agent_or_the_person_retires_a_statement_for_good() {
    let repo = project();
    let (work, codex) = (begin(&repo), repo.agent("codex"));
    let retire =
        json!({ "next_action": "Move the cache", "retire": ["cache in sqlite", "Use tabs"] });
    assert_has!(codex.checkpoint(work.with(retire))["notices"], "Use tabs");
    assert_has!(codex.resume(1000), "public API");
    assert_lacks!(codex.resume(1000), "SQLite");
    assert_lacks!(codex.call("query_facts", json!({ "query": "cache SQLite" })), "SQLite");

    let retire = |text: &str| repo.baton("work retire").arg(work.text("work_id")).arg(text);
    retire("Use tabs").refused().is("NOT_FOUND");
    retire("public API").ok();
    assert_has!(codex.resume(1000), "> Next step: Move the cache");
    codex.checkpoint(work.clone());
    assert_lacks!(codex.resume(1000), "public API", "SQLite", "forked");
}

#[test]
fn a_decision_given_with_a_new_reason_replaces_the_old_wording() {
    let repo = project();
    let again =
        json!({ "decisions": [{ "decision": "Keep the cache in SQLite", "why": "it is fast" }] });
    let (work, codex) = (begin(&repo), repo.agent("codex"));
    codex.checkpoint(work.with(again));
    codex.checkpoint(work);
    assert_has!(repo.resume(1000), "> Decisions: Keep the cache in SQLite; because: it is fast");
    assert_lacks!(repo.resume(1000), "no new service");
}

#[test]
fn settling_a_fork_does_not_bring_back_what_one_side_retired() {
    let repo = project();
    let (work, codex, gemini) = (begin(&repo), repo.agent("codex"), repo.agent("gemini"));
    gemini.resume(1000);
    codex.checkpoint(work.with(json!({ "retire": "public API", "constraints": ["No threads"] })));
    gemini.checkpoint(work.with(json!({ "constraints": ["No macros"] })));
    assert_has!(gemini.resume(2000), "forked in 2");
    gemini.checkpoint(work);
    assert_has!(repo.resume(1000), "(by codex): No threads", "No macros", "SQLite");
    assert_lacks!(repo.resume(1000), "public API", "forked");
}

#[test]
fn erasing_a_checkpoint_removes_its_statements_and_no_others() {
    let repo = project();
    let (work, codex) = (begin(&repo), repo.agent("codex"));
    let second = codex.checkpoint(work.with(json!({ "constraints": ["Never name Zanzibar"] })));
    let third = codex.checkpoint(work.clone());
    for erased in [second, third] {
        repo.call("erase", json!({ "id": erased["checkpoint_id"] }));
    }
    codex.checkpoint(work);
    assert_has!(repo.resume(1000), "public API");
    assert_lacks!(repo.resume(1000), "Zanzibar");
}

#[test]
fn a_carried_statement_is_masked_and_withheld_like_its_checkpoint() {
    let repo = project();
    let secret = ["ghp_", "R8x2Kq7LmN4vB9cD1eF6gH3jP5sT0uWyZa2b"].concat();
    let first =
        repo.agent("claude").checkpoint(json!({ "constraints": [format!("Push with {secret}")] }));
    repo.agent("codex").checkpoint(json!({ "work_id": first["work_id"], "next_action": "Push" }));
    let brief = repo.agent("gemini").call("get_work", json!({ "work_id": first["work_id"] }));
    assert_has!(brief["checkpoints"][0]["carried"], "Push with");
    assert_lacks!(brief, secret);

    let second = repo.agent("codex").checkpoint(json!({ "session_id": "b", "objective": "Ship" }));
    let work = json!({ "work_id": second["work_id"] });
    repo.agent("claude").checkpoint(work.with(json!({ "constraints": ["Only on Mondays"] })));
    repo.agent("codex").checkpoint(work.clone());
    repo.call("sharing_set", json!({ "enabled": false, "agent": "claude" }));
    let brief = repo.agent("gemini").call("resume", work);
    assert_has!(brief, "Ship");
    assert_lacks!(brief, "Mondays");
}

#[test]
fn an_import_keeps_what_stands() {
    let theirs = project();
    theirs.agent("codex").checkpoint(begin(&theirs));
    let file = theirs.sandbox.path("work.jsonl");
    theirs.baton("export").arg(&file).ok();
    let ours = project();
    ours.baton("import").arg(&file).ok();
    let work = &ours.call("list_work", json!({ "all_workspaces": true }))["work"][0];
    assert_has!(
        ours.call("work_brief", json!({ "work_id": work["work_id"] })),
        "public API",
        "(by claude@"
    );
}

#[test]
fn an_unrelated_objective_leaves_the_unfinished_one_in_sight() {
    let repo = project();
    let (work, codex) = (begin(&repo), repo.agent("codex"));
    let reworded =
        json!({ "objective": "Speed up the shop", "pending_work": ["Measure the cache"] });
    assert_lacks!(codex.checkpoint(work.with(reworded)), "set aside");

    let footer = work.with(json!({ "objective": "Translate the footer" }));
    assert_has!(codex.checkpoint(footer.clone())["notices"], "set aside");
    codex.checkpoint(footer.clone());
    assert_has!(
        codex.resume(1000),
        "Translate the footer",
        "Speed up the shop; next step: Measure the cache"
    );
    assert_has!(repo.baton("work list speed").ok(), "Translate the footer", "Speed up the shop");

    codex.checkpoint(footer.with(json!({ "final": true })));
    assert_has!(codex.resume(1000), work.text("work_id"), "set aside: Speed up the shop");
    codex.checkpoint(work.with(json!({ "objective": "Speed up the shop" })));
    assert_lacks!(codex.resume(1000), "aside", "footer");
}
