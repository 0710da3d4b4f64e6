use super::Project;
use crate::Landing::{Landed, NotChecked, NotFound};
use crate::TreeState;

/// A project with two commits on the branch `side`, and one that `main` gained meanwhile in the same file.
fn diverged() -> (Project, TreeState) {
    let project = Project::new();
    project.commit("list", "1\n2\n3\n4\n");
    project.git("switch -c side");
    project.commit("list", "one\n2\n3\n4\n");
    project.commit("new", "New");
    let state = project.state(&[]);
    project.git("switch main");
    project.commit("list", "1\n2\nthree\n4\n");
    (project, state)
}

#[test]
fn commits_land_by_merge_squash_rebase_or_cherry_pick() {
    for steps in [
        &["merge side"][..],
        &["merge --squash side", "commit -m Squashed", "branch -D side"],
        &["rebase main side", "switch main", "merge side"],
        &["cherry-pick side~ side"],
    ] {
        let (project, state) = diverged();
        assert_eq!(project.checkout().landing(&state), NotFound);
        steps.iter().for_each(|step| drop(project.git(step)));
        project.commit("list", "All rewritten later");
        assert_eq!(
            project.checkout().landing(&state),
            Landed { branch: "main".into() },
            "{steps:?}"
        );
    }
}

#[test]
fn part_of_the_work_is_not_enough() {
    let (project, state) = diverged();
    project.git("cherry-pick side");
    assert_eq!(project.checkout().landing(&state), NotFound);
    project.git("cherry-pick side~");
    project.git("switch side");
    project.commit("more", "After the checkpoint");
    assert_eq!(project.checkout().landing(&state), NotFound);
}

#[test]
fn uncommitted_files_land_with_their_exact_contents() {
    let project = Project::new();
    project.git("config core.autocrlf true");
    project.write("draft", "one\r\ntwo\r\n");
    project.remove("a.txt");
    let state = project.state(&[]);
    project.commit("draft", "Something else");
    assert_eq!(project.checkout().landing(&state), NotFound);
    project.commit("draft", "one\r\ntwo\r\n");
    assert_eq!(project.checkout().landing(&state), Landed { branch: "main".into() });
}

#[test]
fn the_default_branch_is_the_one_that_the_remote_names() {
    let origin = Project::new();
    origin.git("branch -m release");
    let copy = origin.cloned("");
    copy.git("switch -c main");
    copy.commit("b", "Second");
    let state = copy.state(&[]);
    assert_eq!(origin.checkout().landing(&origin.state(&[])), NotChecked);
    assert_eq!(copy.checkout().landing(&state), NotFound);
    origin.git("pull ../copy main");
    copy.git("fetch");
    assert_eq!(copy.checkout().landing(&state), Landed { branch: "origin/release".into() });
}

#[test]
fn a_commit_is_dated_and_placed_between_two_states() {
    let project = Project::new();
    project.git("commit --amend --no-edit --date=2020-01-02T03:04:05Z");
    let (old, earlier) = (project.git("rev-parse HEAD"), project.state(&[]));
    let (within, later) = (project.commit("b", "Within"), project.state(&[]));
    let after = project.commit("c", "After");
    let checkout = project.checkout();
    assert_eq!(
        checkout.commits_made_at(&[&old[..8], "abcdef12"]),
        ["2020-01-02T03:04:05Z".parse().ok(), None]
    );
    let shas = [&old, &within[..8], &after, "abcdef12"];
    assert_eq!(
        checkout.commits_lie_between(&shas, &earlier, &later).unwrap(),
        [false, true, false, false]
    );
    assert_eq!(checkout.commits_lie_between(&shas, &TreeState::default(), &later), None);
}
