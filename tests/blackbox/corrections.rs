//! The person's say in a fork: a correction that forks with a checkpoint, keeping one side, and merging both.

use crate::prelude::*;

/// A fork between Claude's SQLite side and Codex's Redis side. Returns the review item's id, and the SQLite side's.
fn storage_fork(repo: &Folder) -> (String, String) {
    let root = repo.agent("claude").checkpoint(json!({ "objective": "Store the baskets" }));
    let side = |agent: &str, store: &str| {
        repo.agent(agent).checkpoint(json!({
            "supersedes": root["checkpoint_id"], "decisions": [format!("Store the baskets in {store}")],
            "completed_work": [{ "text": format!("Wrote the {store} driver"), "evidence": "commit:0123456789" }],
            "pending_work": [format!("Store the baskets of {agent}")],
        }))
    };
    side("codex", "Redis");
    let sqlite = side("claude", "SQLite");
    let queue = repo.baton("review list").json();
    (queue["items"][0].text("review_id").to_owned(), sqlite.text("checkpoint_id").to_owned())
}

#[test]
fn a_correction_that_forks_leads_under_the_persons_name() {
    let repo = project();
    let claude = repo.agent("claude");
    let first = claude.checkpoint(
        json!({ "objective": "Tidy up", "pending_work": ["Drop the table", "Write docs"] }),
    );
    let correction =
        json!({ "supersedes": [first["checkpoint_id"]], "next_action": "Back up first" });
    repo.call("work_correct", correction);
    let forked =
        claude.checkpoint(json!({ "pending_work": ["Rename the view", "Drop the table"] }));
    assert_has!(forked["notices"], "The person has corrected");

    let brief = repo.agent("codex").resume(1000);
    assert_has!(
        brief,
        "corrected by person",
        "> Next step (by person): Back up first",
        "Write docs",
        "Rename the view"
    );
    assert_lacks!(brief, "Drop the table");
    assert_eq!(
        repo.baton("review list").json()["items"][0].column("sides", "agent"),
        ["person", "claude"]
    );
}

#[test]
fn the_other_side_of_a_fork_has_its_evidence_checked() {
    let repo = project();
    storage_fork(&repo);
    assert_has!(repo.resume(1500), "done: [commit:0123456789 not found] Wrote the Redis driver");
}

#[test]
fn the_side_that_the_person_dropped_leaves_memory_until_that_is_undone() {
    let repo = project();
    let (review, sqlite) = storage_fork(&repo);
    let gemini = repo.agent("gemini");
    let recall = || gemini.call("query_facts", json!({ "query": "store the baskets" }));
    repo.baton("review resolve").arg(&review).arg("--keep").arg(sqlite).ok();
    assert_has!(recall(), "SQLite");
    assert_lacks!(recall(), "Redis");
    assert_lacks!(gemini.resume(1500), "Redis");

    repo.baton("review undo").arg(review).ok();
    assert_has!(recall(), "SQLite", "Redis");
}

#[test]
fn a_merge_keeps_the_results_of_both_sides_under_their_authors() {
    let repo = project();
    let (review, _) = storage_fork(&repo);
    repo.baton("review resolve").arg(&review).arg("--merge").ok();
    let brief = repo.resume(1500);
    assert_has!(
        brief,
        "merged by person",
        "not found] Wrote the SQLite driver",
        "Merged in, by codex",
        "not found] Wrote the Redis driver",
        "baskets of codex",
        "Decisions (by codex): Store the baskets in Redis",
    );
    assert_lacks!(brief, "forked");

    repo.baton("review undo").arg(&review).ok();
    assert_has!(repo.resume(1500), "forked in 2");
    repo.baton("review resolve").arg(&review).arg("--merge").arg("Compare them").ok();
    let work = repo.baton("work list").json()["work"][0].take();
    assert_eq!((work.text("next_step"), &work["forked"]), ("Compare them", &json!(false)));
    assert_has!(
        repo.baton("work show").arg(work.text("work_id")).ok(),
        "SQLite driver",
        "Redis driver"
    );
}

#[test]
fn a_decision_recorded_on_the_dropped_side_leaves_the_brief() {
    let repo = project();
    let root = repo.agent("claude").checkpoint(json!({ "objective": "Store the baskets" }));
    let side = |agent: &str, store: &str| {
        let (agent, action) = (repo.agent(agent), format!("Store the baskets in {store}"));
        agent.call("record_decision", json!({ "action": action, "rationale": "We know it" }));
        agent.checkpoint(
            json!({ "supersedes": root["checkpoint_id"], "next_action": "Store the baskets" }),
        )
    };
    side("codex", "Redis");
    let kept = side("claude", "SQLite");
    let review = repo.baton("review list").json()["items"][0].text("review_id").to_owned();
    repo.baton("review resolve").arg(&review).arg("--keep").arg(kept.text("checkpoint_id")).ok();
    assert_has!(repo.resume(1500), "SQLite");
    assert_lacks!(repo.resume(1500), "Redis");

    repo.baton("review undo").arg(review).ok();
    assert_has!(repo.resume(1500), "SQLite", "Redis");
}

#[test]
fn the_agent_whose_side_was_kept_carries_on_without_a_new_fork() {
    let repo = project();
    let (review, sqlite) = storage_fork(&repo);
    repo.baton("review resolve").arg(review).arg("--keep").arg(&sqlite).ok();
    repo.agent("claude").checkpoint(json!({ "supersedes": sqlite, "next_action": "Add an index" }));
    let brief = repo.resume(1500);
    assert_has!(brief, "Next step: Add an index", "SQLite");
    assert_lacks!(brief, "forked", "Redis");
}
