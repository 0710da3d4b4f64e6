use super::*;

#[test]
fn each_client_is_asked_once_after_a_turn_that_changed_the_tree() {
    let repo = project();
    for client in clients() {
        let chat = chat(&repo, client);
        chat.start();
        assert!(!chat.stop_asks(), "{client}");
        repo.write("cart.rs", client);
        assert_eq!(chat.stop_asks(), chat.formats.takes("continue"), "{client}");
        assert!(!chat.stop_asks(), "{client}");
        repo.write("cart.rs", "Again");
        assert!(!chat.stop_asks(), "{client}");
    }
}

#[test]
fn a_checkpoint_a_follow_up_or_the_setting_spares_the_ask() {
    let repo = project();
    let claude = chat(&repo, "claude");
    claude.start();
    repo.write("cart.rs", "1");
    let notes = json!({ "objective": "Cart", "files_touched": ["README.md", "cart.rs"] });
    repo.agent("claude").checkpoint(notes);
    let entries = repo.sandbox.entries();
    assert!(!claude.stop_asks());
    assert_eq!(repo.sandbox.entries(), entries);

    repo.write("cart.rs", "2");
    assert_eq!(claude.hook("stop", json!({ "stop_hook_active": true })), Value::Null);
    assert_has!(repo.resume(500), "Checkpoint by claude", "Observed by Baton");

    repo.sandbox.configure("port = 0\n[hooks]\nask_for_checkpoint = false\n");
    repo.sandbox.stop();
    repo.write("tax.rs", "3");
    assert!(!claude.stop_asks());
    assert_has!(repo.resume(500), "2 uncommitted file(s)");
}

#[test]
fn without_any_checkpoint_the_next_agent_is_told_what_was_touched() {
    let repo = project();
    let claude = chat(&repo, "claude");
    claude.start();
    repo.git("switch --create cart").ok();
    let commit = &repo.commit("Begin")[..8];
    repo.write("src/cart.rs", "Private contents");
    assert_eq!(claude.hook("compact", json!({ "trigger": "auto" })), Value::Null);
    let entries = repo.sandbox.entries();
    claude.hook("compact", json!({}));
    claude.start_from("compact");
    assert!(claude.stop_asks(), "compaction does not end the turn");
    assert_eq!(repo.sandbox.entries(), entries);
    repo.sandbox.kill();

    let told = chat(&repo, "codex").start().unwrap();
    assert_has!(told, "Observed by Baton", "claude", "\"cart\"", commit, "src/cart.rs");
    assert_lacks!(told, "Private contents");
    let holders = repo.sandbox.home().folder("../data").files_holding("Private contents");
    assert!(holders.iter().all(|file| file.parent().unwrap().ends_with("blobs")), "{holders:?}");
    assert_eq!(repo.baton("rebuild").json()["changed"], false);

    assert_lacks!(repo.keyed_agent("ci").resume(500), "cart");
    repo.baton("sharing off --agent gemini").ok();
    assert_eq!(chat(&repo, "gemini").start(), None);

    repo.agent("codex").checkpoint(json!({ "objective": "Finish" }));
    assert_lacks!(repo.resume(500), "Observed");
}

#[test]
fn what_hooks_saw_is_told_in_another_clone_and_can_be_erased() {
    let repo = project();
    repo.write("merger-plan.md", "");
    assert!(chat(&repo, "claude").stop_asks());
    let clone = repo.sandbox.clone_repo(&repo.path, "clone");
    let told = chat(&clone, "codex").start().unwrap();
    assert_has!(told, "in another checkout", "merger-plan.md");

    let id = &told[told.find("(cv_").unwrap() + 1..][..19];
    clone.baton("erase --yes").arg(id).ok();
    assert_eq!(chat(&clone, "codex").start(), None);
    assert_eq!(repo.sandbox.home().folder("../data").files_holding("merger-plan").len(), 0);
}

#[test]
fn what_init_writes_is_no_agents_work_and_what_an_agent_commits_is() {
    let repo = project();
    repo.baton("init --adopt").output();
    assert!(repo.path.join("INIT.md").exists());
    repo.commit("Adopt");
    let claude = chat(&repo, "claude");
    claude.start();
    chat(&repo, "codex").start();
    assert!(!claude.stop_asks());

    repo.write("cart.rs", "1");
    repo.commit("Add the cart");
    assert!(claude.stop_asks());
    assert_has!(repo.agent("codex").resume(2000), "Commits since it began changed", "cart.rs");
}
