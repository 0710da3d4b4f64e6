//! Uncommitted work that is somewhere else is not called lost.

use super::*;

#[test]
fn work_in_another_worktree_or_clone_is_said_to_be_there() {
    let repo = project();
    git(&repo, "worktree add ../side");
    let (side, clone) =
        (repo.sandbox.home().folder("side"), repo.sandbox.clone_repo(&repo.path, "clone"));
    repo.write("README.md", "Unsaved\n");
    repo.write("new.rs", "fn new() {}\n");
    leave_work(&repo);

    let there = format!(
        "still in another checkout, {:?}, and not here: \"README.md\", \"new.rs\"",
        repo.path
    );
    for folder in [&side, &clone] {
        let told = brief(folder);
        assert_has!(told, there);
        assert_lacks!(told, "no longer there", "Gone since", "Changed since", AS_LEFT);
    }
    git(&repo, "restore README.md");
    assert_has!(brief(&side), "and is not here: \"README.md\"", "and not here: \"new.rs\"");
}

#[test]
fn commits_of_another_worktree_were_never_dropped_here() {
    let repo = project();
    git(&repo, "worktree add ../side");
    let side = repo.sandbox.home().folder("side");
    side.write("new.rs", "fn new() {}\n");
    side.commit("Add it");
    side.write("draft.rs", "fn draft() {}\n");
    leave_work(&side);
    assert_has!(brief(&repo), "is not in this history (1 commit missing");

    git(&repo, "worktree remove --force ../side");
    assert_has!(brief(&repo), "in a checkout that Baton cannot find on this device", "draft.rs");
}

#[test]
fn work_on_another_device_is_said_to_be_there() {
    let (desk, laptop) = (project(), sandbox());
    let remote = desk.sandbox.path("remote");
    let invite = desk.baton("sync init --name desk").arg(&remote).json();
    laptop.baton("sync join").arg(&remote).arg("--invite").arg(invite.text("invite")).ok();
    let clone = laptop.clone_repo(&desk.path, "shop");
    desk.write("README.md", "Unsaved\n");
    leave_work(&desk);
    for folder in [&desk, &clone, &desk, &clone] {
        folder.baton("sync").ok();
    }

    let told = brief(&clone);
    assert_has!(
        told,
        "Uncommitted work was left on another device, \"desk\", and is not here: \"README.md\""
    );
    assert_lacks!(told, "no longer there");
}

#[test]
fn work_that_was_stashed_committed_aside_or_renamed_is_not_lost() {
    for (steps, expected) in [
        ("stash --include-untracked", "Uncommitted work is in a stash: \"README.md\", \"new.rs\""),
        (
            "switch -c aside; add .; commit -m Aside; switch main",
            "committed to branch \"aside\": \"README.md\", \"new.rs\"",
        ),
        ("add .; mv new.rs renamed.rs; commit -m Renamed", "Gone since: \"new.rs\""),
        ("add .; mv new.rs renamed.rs", "New uncommitted changes: \"renamed.rs\""),
    ] {
        let repo = project();
        repo.write("README.md", "Unsaved\n");
        repo.write("new.rs", "fn new() {}\n");
        leave_work(&repo);
        git(&repo, steps);
        let told = brief(&repo);
        assert_has!(told, expected);
        assert_lacks!(told, "no longer there");
    }
}

#[test]
fn a_folder_that_was_moved_is_still_the_same_checkout() {
    let repo = project();
    repo.write("README.md", "Unsaved\n");
    leave_work(&repo);
    std::fs::rename(&repo.path, repo.path.with_file_name("moved")).unwrap();
    let has_birth_times = repo.sandbox.home().path.metadata().unwrap().created().is_ok();
    let expected = if has_birth_times { AS_LEFT } else { "cannot find" };
    assert_has!(brief(&repo.sandbox.home().folder("moved")), expected);
}

#[test]
fn evidence_in_a_project_that_is_not_on_this_machine_is_not_checked() {
    let repo = project();
    let saved = leave_work_with(&repo, citing("file:README.md"));
    std::fs::remove_dir_all(&repo.path).unwrap();
    let told = repo.sandbox.home().call("resume", json!({ "work_id": saved["work_id"] }));
    assert_has!(told["brief"], "[file:README.md not checked]", "could not be looked up");
}
