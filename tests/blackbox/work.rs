//! Work items: checkpoints' fields, forks, checked evidence, changes to the repository, keys and filtering.

use crate::prelude::*;

fn id(saved: &Value) -> &str {
    saved.text("checkpoint_id")
}

fn in_session(fields: Value) -> Value {
    json!({ "session_id": "task", "token_budget": 800 }).with(fields)
}

/// A first checkpoint, and two that each supersede it.
fn fork(writer: &impl Caller) -> [Value; 3] {
    let root = writer.checkpoint(json!({ "objective": "Add login", "pending_work": ["Choose"] }));
    let branch =
        |step| writer.checkpoint(json!({ "supersedes": id(&root), "pending_work": [step] }));
    let (left, right) = (branch("Use cookies"), branch("Use tokens"));
    [root, left, right]
}

#[test]
fn decisions_references_and_metadata_come_back_over_rest() {
    let ci = project().keyed_agent("ci");
    let saved = ci.checkpoint(json!({
        "status": "awaiting approval", "references": [{ "taskId": "t1" }], "metadata": { "runId": 7 },
        "decisions": [{ "decision": "Use cookies", "rationale": "Simpler", "decidedBy": "the owner" }],
    }));
    let read = ci.get(&format!("/v1/checkpoints/{}", id(&saved))).json();
    assert_eq!(read["status"], "awaiting_approval");
    assert_eq!(read["references"], json!([{ "taskId": "t1" }]));
    assert_eq!(read["metadata"], json!({ "runId": 7 }));
    assert_has!(ci.resume(500), "because: Simpler", "decided by: the owner", "awaiting approval");
}

#[test]
fn a_dangling_link_and_an_early_final_are_refused_and_store_nothing() {
    let repo = project();
    let ci = repo.keyed_agent("ci");
    let ours = ci.checkpoint(json!({ "objective": "Add login" }));
    let other = ci.checkpoint(json!({ "session_id": "docs", "objective": "Write docs" }));
    let entries = repo.sandbox.entries();
    for dangling in ["cp_nothing", id(&other)] {
        let fields = in_session(json!({ "work_id": ours["work_id"], "supersedes": dangling }));
        ci.send("POST", "/v1/session_checkpoint", fields).problem(404).is("NOT_FOUND");
    }
    for ending in [json!({ "final": true }), json!({ "status": "done" })] {
        let fields = in_session(ending).with(json!({ "pending_work": ["Test"] }));
        ci.refused("session_checkpoint", fields).is("INVALID_ARGUMENT").names("pending_work");
    }
    assert_eq!(repo.sandbox.entries(), entries);
}

#[test]
fn finished_work_can_be_reopened() {
    let claude = project().agent("claude");
    let done = claude.checkpoint(json!({ "objective": "Add login", "final": true }));
    assert_has!(claude.resume(300), "Nothing to resume");
    claude.checkpoint(json!({ "work_id": done["work_id"], "pending_work": ["Fix expiry"] }));
    assert_has!(claude.resume(300), "Add login", "Fix expiry");
}

#[test]
fn finishing_one_branch_of_a_fork_does_not_hide_the_other() {
    let claude = project().agent("claude");
    let [_, left, right] = fork(&claude);
    let done = claude.checkpoint(json!({ "supersedes": id(&right), "final": true }));
    assert_eq!(done["other_heads"], json!([id(&left)]));
    assert_has!(claude.resume(600), "forked in 2", "Use cookies", id(&done), "status: done");
}

#[test]
fn claims_are_checked_on_writing_and_again_on_resuming() {
    let repo = project();
    repo.write("form.html", "<form>");
    repo.write("old.css", "a {}");
    let commit = format!("commit:{}", &repo.commit("Draw the form")[..10]);
    let claude = repo.agent("claude");
    let first = claude.checkpoint(json!({ "pending_work": ["Draw the form", "Rotate secrets"] }));
    let evidence = [&commit, id(&first), "file:form.html", "file:old.css", "commit:0123456789"];
    let saved = claude.checkpoint(
        json!({ "completed_work": [{ "text": "Drew the form", "evidence": evidence }, "Ran it"] }),
    );
    assert_eq!(saved.column("evidence", "mark"), ["found", "found", "found", "found", "not found"]);
    assert_has!(saved["notices"], "Rotate secrets");
    assert!(!saved["notices"].to_string().contains("Draw the form"));

    repo.write("form.html", "<form method=post>");
    repo.git("rm old.css").ok();
    assert_has!(
        repo.agent("codex").resume(1000),
        format!("{commit} found"),
        "file:form.html changed since",
        "file:old.css not found",
        "[author's word] Ran it",
    );
}

#[test]
fn drift_names_lost_work_a_detached_head_and_a_rewritten_history() {
    let repo = project();
    repo.commit("Draft");
    repo.write("README.md", "Unsaved\n");
    let ci = repo.keyed_agent("ci");
    ci.checkpoint(json!({ "objective": "Add login" }));
    repo.git("checkout -- README.md").ok();
    repo.git("checkout --detach").ok();
    repo.git("commit --amend --allow-empty --message Reworded").ok();
    assert_has!(
        ci.resume(800),
        "Uncommitted work is no longer there: \"README.md\"",
        "a detached head",
        "no longer in this history",
    );
}

#[test]
fn drift_copes_with_no_git_and_with_no_commit_yet() {
    let home = sandbox().home();
    let (plain, unborn) = (home.folder("plain"), home.folder("unborn"));
    unborn.git("init").ok();
    for folder in [plain, unborn] {
        folder.write("plan.txt", "One");
        let claude = folder.agent("claude");
        claude.checkpoint(json!({ "objective": "Plan", "files_touched": ["plan.txt"] }));
        folder.write("plan.txt", "One, then two");
        assert_has!(claude.resume(500), "Changed since: \"plan.txt\"");
    }
}

#[test]
fn a_successor_has_its_own_key_and_other_agents_are_refused() {
    let repo = project();
    let first = repo.keyed_agent("ci");
    let root = first.checkpoint(json!({ "objective": "Add login" }));
    let work = json!({ "work_id": root["work_id"] });
    let added = repo.baton("agent key add ci").json();
    let successor = first.with_key(added.text("key"));
    assert_has!(successor.resume(300), "Add login");
    successor.checkpoint(work.clone());

    let history = repo.call("get_work", work.clone());
    let keys = history.column("checkpoints", "key_id");
    assert_eq!(history.column("checkpoints", "agent"), ["ci", "ci"]);
    assert!(keys[0] == added["key_id"] && keys[1] != keys[0]);
    repo.baton("agent key revoke").arg(keys[1]).ok();
    first.get("/v1/work").problem(401);
    assert_has!(successor.resume(300), "Add login");

    let outsider = repo.keyed_agent("other");
    for (operation, arguments) in [
        ("resume", work.clone()),
        ("get_work", work.clone()),
        ("diff_checkpoints", json!({ "to": id(&root) })),
        ("session_checkpoint", in_session(work.clone())),
    ] {
        outsider.refused(operation, arguments).is("CAPABILITY_DENIED");
    }
    assert_eq!(outsider.call("list_checkpoints", work)["total"], 0);
}

#[test]
fn triage_gives_the_same_over_rest_and_at_the_command_line() {
    let repo = project();
    let ci = repo.keyed_agent("ci");
    fork(&ci);
    ci.checkpoint(json!({ "session_id": "b", "objective": "Ship Ünits", "status": "blocked" }));
    repo.sandbox.repo("blog").agent("codex").checkpoint(json!({ "objective": "Post" }));
    for (query, flags, expected) in [
        ("status=blocked", "--status blocked", &["Ship Ünits"][..]),
        ("forked=true", "--forked", &["Add login"]),
        ("query=%C3%BCnits+ship", "ünits ship", &["Ship Ünits"]),
        ("query=login+tokens", "login tokens", &["Add login"]),
        ("query=choose", "choose", &[]),
        ("agent=codex", "--agent codex", &[]),
        ("min_age_seconds=86400", "--min-age 1d", &[]),
        ("max_age_seconds=3600", "--max-age 1h", &["Ship Ünits", "Add login"]),
    ] {
        let over_rest = ci.get(&format!("/v1/work?{query}")).json();
        assert_eq!(over_rest.column("work", "objective"), expected, "{query}");
        assert_eq!(repo.baton(&format!("work list {flags}")).json(), over_rest, "{flags}");
    }
    let page = repo.baton("work list --all --limit 2").json();
    assert_eq!(page.column("work", "objective"), ["Post", "Ship Ünits"]);
    let rest = repo.baton("work list --all --cursor").arg(page.text("next_cursor")).ok();
    assert_has!(rest, "Add login", "working, forked");
}

#[test]
fn show_and_log_make_forks_and_merges_plain() {
    let repo = project();
    let ci = repo.keyed_agent("ci");
    let [root, left, right] = fork(&ci);
    let work = root.text("work_id");
    assert_has!(repo.baton("work show").arg(work).ok(), "2 heads", "Use cookies", "Use tokens");

    let merge = ci.checkpoint(json!({ "supersedes": [id(&left), id(&right)] }));
    let log = repo.baton("work log").arg(work).ok();
    let line = |saved| log.lines().find(|line| line.starts_with(id(saved))).unwrap();
    assert_has!(line(&merge), "head, merge", id(&left), id(&right), "ci", "key_");
    assert_has!(line(&root), "fork point");
    for command in ["show", "log", "diff"] {
        repo.baton(&format!("work {command} wk_nothing")).refused().is("NOT_FOUND");
    }
}

#[test]
fn diff_goes_field_by_field_and_stored_text_stays_text() {
    let repo = project();
    let claude = repo.agent("claude");
    let first =
        claude.checkpoint(json!({ "objective": "Log in", "pending_work": ["a", "b", "c"] }));
    let second = claude.checkpoint(
        json!({ "pending_work": ["c\u{1b}[2J", "b", "a"], "metadata": { "\u{1b}[2J": 1 } }),
    );
    let work = first.text("work_id");

    let diff = repo.baton("work diff").arg(work).json();
    assert_eq!((diff.text("from"), diff.text("to")), (id(&first), id(&second)));
    assert_eq!(diff.column("changes", "field"), ["pending_work", "metadata"]);
    assert_eq!(
        diff["changes"][0],
        json!({ "field": "pending_work", "removed": ["c"], "added": ["c\u{1b}[2J"], "reordered": true })
    );
    assert_has!(repo.baton("work diff").arg(id(&first)).ok(), "From nothing", "+ Log in");
    assert_has!(repo.baton("work diff").arg(id(&second)).arg(id(&first)).ok(), "+ c\n");
    for words in
        ["list".into(), format!("show {work}"), format!("log {work}"), format!("diff {work}")]
    {
        assert_has!(repo.baton(&format!("work {words}")).ok(), "c\u{fffd}[2J");
    }
}
