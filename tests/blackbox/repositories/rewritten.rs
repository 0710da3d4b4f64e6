//! Commits that reached a branch under other ids are not called dropped.

use super::*;

const LANDED: &str = "have landed in this history under other ids";

/// A checkpoint after two commits on the branch `side`, while `main` has changed one of the same files.
fn diverged() -> Folder {
    let repo = project();
    repo.write("list", "1\n2\n3\n4\n");
    repo.commit("Count");
    git(&repo, "switch -c side");
    repo.write("list", "one\n2\n3\n4\n");
    repo.commit("Spell one");
    repo.write("logo.png", b"\0\x01\x02");
    repo.commit("Add a logo");
    leave_work(&repo);
    git(&repo, "switch main");
    repo.write("list", "1\n2\nthree\n4\n");
    repo.commit("Spell three");
    repo
}

#[test]
fn work_that_landed_by_squash_rebase_or_cherry_pick_is_recognised() {
    for steps in [
        "merge --squash side; commit -m Squashed; branch -D side",
        "rebase main side",
        "cherry-pick side~ side",
        "switch side; commit --amend -m Reworded",
        "switch side; reset --soft HEAD~2; commit -m Both",
    ] {
        let repo = diverged();
        git(&repo, steps);
        repo.write("list", "All changed again\n");
        repo.commit("Go on");
        let told = brief(&repo);
        assert_has!(told, LANDED);
        assert_lacks!(told, "dropped", "missing");
    }
}

#[test]
fn a_squash_may_hold_later_changes_to_the_same_lines() {
    let repo = diverged();
    git(&repo, "switch side");
    repo.write("list", "One\n2\n3\n4\n");
    repo.commit("Capitalise");
    git(&repo, "switch main; merge --squash side; commit -m Squashed");
    assert_has!(brief(&repo), LANDED);
}

#[test]
fn what_did_not_land_is_not_said_to_have() {
    let repo = diverged();
    git(&repo, "cherry-pick side~");
    assert_has!(brief(&repo), "(1 commit missing, 1 commit landed under another id, 2 added)");
    git(&repo, "switch side; reset --hard HEAD~2");
    assert_has!(brief(&repo), "(2 commits dropped, 0 added)");
    repo.write("list", "uno\n2\n3\n4\n");
    repo.commit("Otherwise");
    assert_has!(brief(&repo), "(1 commit dropped, 1 commit rewritten or dropped, 1 added)");
}

#[test]
fn a_conversations_squashed_commit_is_recognised_too() {
    let repo = crate::conversations::connected();
    git(&repo, "switch -c side");
    repo.chat(1)
        .asks("Make the uploader retry on 503")
        .edits("upload.rs")
        .commits("Retry")
        .hits_rate_limit();
    git(&repo, "switch main; merge --squash side; commit -m Squashed");
    assert_has!(repo.resume(1000), "\"Retry\" (landed in this branch under another id)");
}

#[test]
fn work_that_landed_and_was_reverted_is_not_put_up_for_closing() {
    for merge in ["merge feature", "merge --squash feature; commit --message Squashed"] {
        let repo = project();
        git(&repo, "switch -c feature");
        repo.write("v2.rs", "fn v2() {}");
        repo.commit("Add it");
        leave_work_with(&repo, json!({ "pending_work": [] }));
        git(&repo, &format!("switch main; {merge}"));
        repo.write("unrelated.rs", "fn other() {}");
        repo.commit("Add another");
        git(&repo, "revert --no-edit HEAD");
        assert_has!(brief(&repo), "Ready to close");
        git(&repo, "revert --no-edit HEAD~2");
        assert_lacks!(brief(&repo), "Ready to close");
    }
}
