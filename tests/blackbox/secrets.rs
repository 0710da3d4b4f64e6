//! The handoff secret: in a real keychain where there is one, and never replaced by a new one.

use crate::prelude::*;

/// Creates a handoff, and returns the arguments with which to accept it.
fn hand_off(claude: &Mcp) -> Value {
    claude.save("task", json!({}));
    json!({ "handoff_id": claude.call("create_handoff", json!({ "session_id": "task" }))["handoff_id"] })
}

#[test]
fn without_a_keychain_secrets_live_in_an_owner_only_file_and_stay_there() {
    let repo = project();
    let handoff = hand_off(&repo.agent("claude"));
    assert_has!(repo.baton("status").ok(), "file");
    let data = repo.folder(repo.sandbox.data());
    assert_ne!(data.run("find", ". -type f -name *secret*").ok(), "");
    assert_eq!(data.run("find", ". -type f -name *secret* -perm /077").ok(), "");
    repo.sandbox.kill();

    let keychain = repo.sandbox.keychain();
    repo.agent("codex").call("accept_handoff", handoff);

    assert_eq!(repo.sandbox.status()["secret_store"], "file");
    assert_eq!(keychain.secrets(), 0);
}

#[test]
fn a_locked_keychain_stops_handoffs_and_nothing_else() {
    let repo = project();
    let mut keychain = repo.sandbox.keychain();
    let (claude, codex) = (repo.agent("claude"), repo.agent("codex"));
    let handoff = hand_off(&claude);
    keychain.lock();
    repo.sandbox.stop();

    claude.refused("create_handoff", json!({ "session_id": "task" })).is("KEYCHAIN_UNAVAILABLE");
    codex.refused("accept_handoff", handoff.clone()).is("KEYCHAIN_UNAVAILABLE").names("nlock");
    claude.checkpoint(json!({ "objective": "Add login" }));
    assert_has!(codex.resume(300), "Add login");

    keychain.unlock();
    codex.call("accept_handoff", handoff);
    assert_eq!(keychain.secrets(), 1);
}

#[test]
fn a_keychain_locked_at_first_use_is_not_taken_for_none() {
    let repo = project();
    let mut keychain = repo.sandbox.keychain();
    keychain.lock();
    let claude = repo.agent("claude");
    claude.save("task", json!({}));

    claude.refused("create_handoff", json!({ "session_id": "task" })).is("KEYCHAIN_UNAVAILABLE");

    keychain.unlock();
    hand_off(&claude);
    assert_eq!(keychain.secrets(), 1);
}

#[test]
fn a_keychain_that_has_gone_is_an_error_until_it_is_back() {
    let repo = project();
    let keychain = repo.sandbox.keychain();
    let claude = repo.agent("claude");
    let handoff = hand_off(&claude);
    drop(keychain);
    repo.sandbox.stop();

    claude.refused("create_handoff", json!({ "session_id": "task" })).is("KEYCHAIN_UNAVAILABLE");
    assert_eq!(repo.sandbox.status()["secret_store"], "keychain");

    let _keychain = repo.sandbox.keychain();
    repo.agent("codex").call("accept_handoff", handoff);
}

#[test]
fn secrets_move_both_ways_and_old_handoffs_still_open() {
    let repo = project();
    let claude = repo.agent("claude");
    let [first, second] = [hand_off(&claude), hand_off(&claude)];
    repo.baton("secrets move keychain").refused().is("KEYCHAIN_UNAVAILABLE");
    let keychain = repo.sandbox.keychain();

    for (store, in_keychain, handoff) in [("keychain", 1, first), ("file", 0, second)] {
        repo.baton("secrets move").arg(store).ok();
        repo.sandbox.stop();
        assert_eq!(repo.sandbox.status()["secret_store"], store);
        assert_eq!(keychain.secrets(), in_keychain);
        repo.agent("codex").call("accept_handoff", handoff);
    }
}

#[test]
fn a_copy_of_the_data_folder_leaves_the_originals_secret_alone() {
    let repo = project();
    let _keychain = repo.sandbox.keychain();
    let handoff = hand_off(&repo.agent("claude"));
    repo.sandbox.stop();
    let copy = repo.sandbox.path("copy");
    repo.run("cp", "-a").arg(repo.sandbox.data()).arg(&copy).ok();

    let moved = repo.baton("secrets move file").env("BATON_HOME", &copy).output();
    repo.baton("stop").env("BATON_HOME", &copy).ok();

    assert!(moved.status.success());
    repo.agent("codex").call("accept_handoff", handoff);
}
