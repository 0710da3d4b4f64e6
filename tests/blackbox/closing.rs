//! How work ends: put up for closing once it has landed, out of the brief once idle, closed in bulk, and with its
//! handoffs.

use crate::prelude::*;

fn open(agent: &impl Caller, objective: &str) -> String {
    let saved = agent.checkpoint(json!({ "session_id": objective, "objective": objective }));
    saved.text("work_id").to_owned()
}

fn landed(repo: &Folder) -> Vec<Value> {
    repo.call("review_list", json!({ "kind": "landed_work" })).list("items").to_vec()
}

fn commit_on_a_branch(repo: &Folder) {
    repo.git("switch --create login").ok();
    repo.write("login.rs", "fn login() {}");
    repo.commit("Add login");
}

#[test]
fn landed_work_is_put_up_for_closing_and_stays_open_until_the_person_agrees() {
    for merge in ["merge --ff-only login", "merge --squash login"] {
        let repo = project();
        commit_on_a_branch(&repo);
        let claude = repo.agent("claude");
        let work = open(&claude, "Login");
        claude.checkpoint(json!({ "objective": "Logout", "pending_work": ["Test it"] }));
        assert_lacks!(repo.resume(1000), "Ready to close");
        assert!(landed(&repo).is_empty());

        repo.git("switch main").ok();
        repo.git(merge).ok();
        repo.commit("Land");
        assert_has!(
            repo.resume(1000),
            format!("Ready to close: {work}: all changes have landed on \"main\"")
        );
        let [item] = &landed(&repo)[..] else { panic!("one item has landed") };
        assert_has!(repo.baton("work list --status working").ok(), work);

        repo.baton("review resolve --approve").arg(item.text("review_id")).ok();
        assert_has!(repo.baton("work list --status done").ok(), work);
        repo.baton("review undo").arg(item.text("review_id")).ok();
        repo.baton("review resolve --dismiss").arg(item.text("review_id")).ok();
        assert_has!(repo.resume(1000), work);
        assert_lacks!(repo.resume(1000), "Ready to close");
    }
}

#[test]
fn work_that_changed_nothing_or_is_uncommitted_has_not_landed() {
    let repo = project();
    let claude = repo.agent("claude");
    open(&claude, "Plan");
    repo.git("switch --create idea").ok();
    open(&claude, "Idea");
    repo.git("switch main").ok();
    repo.write("fix.rs", "fn fix() {}");
    let fix = open(&claude, "Fix");
    assert!(landed(&repo).is_empty());

    repo.commit("Fix");
    assert_eq!(repo.baton("work finish --landed --yes").json()[0]["work_id"], fix);
    assert_eq!(repo.baton("work list --status working").json().list("work").len(), 2);
}

#[cfg(target_os = "linux")]
#[test]
fn idle_work_leaves_the_list_of_other_work_and_is_archived_in_one_command() {
    const DAY: i64 = 24 * 60 * 60;
    let repo = project();
    let shim = repo.sandbox.shim();
    let _daemon = shim.serve();
    let claude = repo.socket(Some("claude"));
    for objective in ["Invoices", "Footer"] {
        open(&claude, objective);
    }
    shim.shift_clock(13 * DAY);
    open(&claude, "Search");
    assert_has!(claude.resume(1000), "Invoices", "Footer");

    shim.shift_clock(15 * DAY);
    assert_lacks!(claude.resume(1000), "Invoices", "Footer");
    assert_has!(claude.resume(1000), "Untouched for 14 days: 2 more");
    assert_has!(claude.call("resume", json!({ "query": "invoices" })), "Objective: Invoices");

    repo.baton("work archive --min-age 14d").refused().names("2 work items").names("--yes");
    assert_eq!(repo.baton("work list").json().list("work").len(), 3);
    repo.baton("work archive --min-age 14d --yes").ok();
    assert_eq!(repo.baton("work list").json().column("work", "objective"), ["Search"]);
}

#[test]
fn several_items_are_finished_at_once_unless_an_id_is_wrong() {
    let repo = project();
    let claude = repo.agent("claude");
    let ids = ["Invoices", "Footer"].map(|objective| open(&claude, objective)).join(" ");
    repo.baton(&format!("work finish {ids} wk_0000000000000000")).refused().is("NOT_FOUND");
    assert_has!(repo.resume(1000), "Invoices", "Footer");
    repo.baton(&format!("work finish {ids}")).ok();
    assert_has!(repo.resume(1000), "Nothing to resume");
}

#[test]
fn a_waiting_handoff_ends_with_its_work() {
    let repo = project();
    let (claude, codex) = (repo.agent("claude"), repo.agent("codex"));
    for ending in ["work finish", "work archive", "erase --yes"] {
        let work = open(&claude, ending);
        let handoff = claude.call("create_handoff", json!({ "session_id": ending }));
        assert_has!(codex.resume(1000), handoff.text("handoff_id"));
        repo.baton(ending).arg(work).ok();
        assert_lacks!(codex.resume(1000), "Handoff waiting");
        let accept = json!({ "handoff_id": handoff["handoff_id"] });
        codex.refused("accept_handoff", accept).is("EXPIRED").names("has ended");
    }
    assert_eq!(repo.call("list_handoffs", json!({}))["totals"]["ended"], 3);

    // Finished work can be handed over on purpose, for a review say.
    claude.checkpoint(json!({ "objective": "Search", "final": true }));
    let handoff = claude.call("create_handoff", json!({ "session_id": "task" }));
    codex.call("accept_handoff", json!({ "handoff_id": handoff["handoff_id"] }));
}
