//! Baton's main use, from end to end: one agent stops, and another carries on.

use crate::prelude::*;

#[test]
fn one_agent_stops_and_another_carries_on() {
    let sandbox = sandbox();
    let keychain = sandbox.keychain();
    let repo = sandbox.clone_of_baton();
    let state = json!({ "plan": ["parse", "store"], "at": 1 });

    let claude = repo.agent("claude");
    claude.save("task", state.clone());
    let first = claude.checkpoint(json!({
        "objective": "Accept CSV uploads",
        "completed_work": ["Wrote the parser"],
        "pending_work": ["Reject rows without a date", "Document the format"],
    }));
    let handoff =
        claude.call("create_handoff", json!({ "session_id": "task", "target_agent": "codex" }));
    assert_eq!(sandbox.status()["secret_store"], "keychain");
    assert_eq!(keychain.secrets(), 1);

    drop(claude);
    sandbox.kill();
    assert_eq!(sandbox.running(), None);

    let codex = repo.folder("crates/api").baton("mcp --agent codex").mcp(Era::Stateless);
    let brief = codex.resume(300);
    assert_has!(
        brief,
        "Accept CSV uploads",
        "Reject rows without a date",
        "claude",
        first.text("work_id")
    );
    assert!(brief.contains("just now") || brief.contains("min ago"), "it says when:\n{brief}");

    let second = codex.checkpoint(json!({
        "session_id": "uploads",
        "work_id": first["work_id"],
        "objective": "Accept CSV uploads",
        "pending_work": ["Document the format"],
    }));
    assert_eq!(second["supersedes"], json!([first["checkpoint_id"]]));

    let accepted = codex.call("accept_handoff", json!({ "handoff_id": handoff["handoff_id"] }));
    assert_eq!(accepted["verified"], true);
    assert_eq!(codex.state(accepted.text("session_id")), state);

    let history = repo.call("get_work", json!({ "work_id": first["work_id"] }));
    assert_eq!(history.column("checkpoints", "agent"), ["codex", "claude"]);
    assert_has!(repo.baton("resume").ok(), "Document the format", "codex");
    assert_eq!(repo.baton("verify").json()["ok"], true);
    assert_eq!(repo.git("status --porcelain --ignored").ok(), "");
}

#[test]
fn the_demo_plays_the_story_and_leaves_nothing_behind() {
    let sandbox = sandbox();
    let keychain = sandbox.keychain();
    let scratch = sandbox.home().folder("tmp");

    let printed = sandbox.baton("demo").env("TMPDIR", &scratch.path).ok();

    assert_has!(printed, "claude", "codex", "wk_", "cp_", "ho_");
    assert_eq!(scratch.path.read_dir().unwrap().count(), 0);
    assert_eq!(keychain.secrets(), 0);
    assert!(!sandbox.data().join("baton.db").exists());
}

#[test]
fn the_kept_demo_has_something_for_every_screen_and_touches_nothing_else() {
    let sandbox = sandbox();
    let keychain = sandbox.keychain();
    let kept = sandbox.baton("demo --keep samples").json();
    assert_eq!(keychain.secrets(), 0);
    assert!(!sandbox.data().join("baton.db").exists());
    sandbox.baton("demo --keep samples").refused().names("not empty");

    // Move the demo's data into the sandbox's data folder, since the sandbox stops only a daemon that runs there.
    std::fs::remove_dir_all(sandbox.data()).unwrap();
    std::fs::rename(kept.text("home"), sandbox.data()).unwrap();
    let person = sandbox.home().folder("samples/storefront");
    let work = person.call("list_work", json!({ "all_workspaces": true }));
    assert_has!(work, "\"working\"", "\"blocked\"", "\"awaiting_approval\"", "\"done\"");
    let brief = person.call("resume", json!({ "query": "passkey", "token_budget": 2000 }));
    assert_has!(brief, "codex", "changed since", "not found");
    assert_has!(person.call("workspace_list", json!({})), "\"BLOCKED\"", "\"READY\"");
    assert_has!(person.call("artefact_list", json!({})), "image/png", "json", "text/plain");
    eventually("one of each kind waits for review", || {
        person.call("review_list", json!({})).column("items", "kind")
            == ["approval", "quarantine", "fork", "contradiction", "near_duplicate", "stale_fact"]
    });
    assert_eq!(person.baton("verify").json()["ok"], true);
}
