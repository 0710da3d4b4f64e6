use super::Project;

#[test]
fn an_unchanged_tree_has_nothing_to_tell() {
    for project in [Project::plain(), Project::unborn(), Project::new()] {
        project.write("draft", "x");
        let state = project.state(&["draft", "a.txt", "absent"]);
        assert_eq!(project.since(&state), [""; 0]);
    }
}

#[test]
fn files_are_compared_without_git() {
    let project = Project::plain();
    project.write("a", "x");
    project.write("b", "x");
    let state = project.state(&["a", "b"]);
    project.write("a", "y");
    project.remove("b");
    assert_eq!(project.since(&state), [r#"Gone since: "b"."#, r#"Changed since: "a"."#]);
}

#[test]
fn later_commits_are_counted_and_the_newest_named() {
    let project = Project::new();
    let state = project.state(&["a.txt"]);
    project.git("switch -c side");
    for subject in ["One", "Two", "Three", "Four"] {
        project.commit("a.txt", subject);
    }
    project.write("new", "x");
    assert_eq!(
        project.since(&state),
        [
            r#"Now on branch "side"; the checkpoint was on branch "main"."#,
            r#"4 later commits: "Four", "Three", "Two" and 1 more."#,
            r#"Changed since: "a.txt"."#,
            r#"New uncommitted changes: "new"."#,
        ]
    );
}

#[test]
fn discarded_work_is_told_from_committed_work() {
    let project = Project::new();
    project.commit("b.txt", "Second");
    for path in ["a.txt", "b.txt", "kept", "scratch"] {
        project.write(path, "draft");
    }
    let state = project.state(&[]);
    project.git("restore a.txt");
    project.remove("scratch");
    let lost = r#"Uncommitted work is no longer there: "a.txt", "scratch"."#;
    assert_eq!(project.since(&state), [lost]);
    project.commit("b.txt", "Finish");
    assert_eq!(
        project.since(&state),
        [lost, r#"1 later commit: "Finish"."#, r#"Changed since: "b.txt"."#]
    );
}

#[test]
fn the_first_commit_is_a_later_commit() {
    let project = Project::unborn();
    project.write("a.txt", "draft");
    project.git("add a.txt");
    let state = project.state(&[]);
    project.commit("a.txt", "First");
    assert_eq!(
        project.since(&state),
        [r#"1 later commit: "First"."#, r#"Changed since: "a.txt"."#]
    );
}

#[test]
fn a_rewritten_or_absent_commit_is_named() {
    let project = Project::new();
    let commit = project.commit("b", "Second");
    let mut state = project.state(&[]);
    let subject = format!("The checkpoint's commit {}", &commit[..8]);
    project.git("reset --hard HEAD~");
    project.commit("c", "Instead");
    assert_eq!(
        project.since(&state),
        [format!("{subject} is no longer in this history (1 commit dropped, 1 added).")]
    );
    assert_eq!(
        project.cloned("--depth 1").since(&state),
        [format!("{subject} is not in this clone.")]
    );

    state.commit = Some("--all".to_owned());
    assert!(project.since(&state)[0].ends_with("is not in this clone."));
}

#[test]
fn a_detached_head_is_told_from_a_rebase() {
    let project = Project::new();
    project.git("switch -c side");
    project.commit("a.txt", "Theirs");
    project.git("switch main");
    project.commit("a.txt", "Ours");
    let state = project.state(&[]);
    project.git("switch --detach");
    assert_eq!(
        project.since(&state),
        [r#"Now on a detached head; the checkpoint was on branch "main"."#]
    );

    project.git("switch main");
    assert!(!project.command().args(["rebase", "side"]).output().unwrap().status.success());
    let sentences = project.since(&state);
    assert_eq!(sentences[0], "A rebase is in progress.");
    assert_eq!(sentences[2..], [r#"New uncommitted changes: "a.txt"."#]);
    assert_eq!(project.checkout().branch().unwrap(), "main");
}

#[test]
fn names_and_subjects_stay_quoted_short_and_on_one_line() {
    let project = Project::new();
    let state = project.state(&[]);
    project.commit("a.txt", &format!("\u{1b}[2J\" \u{202e}\u{2028}{}", "long ".repeat(200)));
    project.write("x\n# Heading", "x");
    let sentences = project.since(&state);
    assert!(sentences[0].starts_with(r#"1 later commit: "\u{1b}[2J\" \u{202e}\u{2028}long"#));
    assert!(sentences[0].len() < 120);
    assert_eq!(sentences[1], r#"New uncommitted changes: "x\n# Heading"."#);
}

#[test]
fn a_repository_that_git_cannot_read_is_reported() {
    let project = Project::new();
    let state = project.state(&[]);
    project.write(".git/config", "[broken");
    assert_eq!(
        project.since(&state),
        ["Not checked: commits and other files, because git cannot read this repository."]
    );
}

#[test]
fn a_state_recorded_without_gits_answer_is_said_to_be_partial() {
    let project = Project::new();
    project.write(".git/index", "damaged");
    let state = project.state(&["a.txt"]);
    project.remove(".git/index");
    project.commit("b.txt", "Unseen");
    assert_eq!(
        project.since(&state),
        ["Not checked: commits and other files, because git gave no answer for the checkpoint."]
    );
}

#[test]
fn work_discarded_before_a_rebase_is_not_taken_for_committed() {
    let project = Project::new();
    project.git("switch -c side");
    project.commit("b.txt", "Begin");
    project.write("b.txt", "draft");
    let state = project.state(&[]);
    project.git("restore b.txt");
    project.git("switch main");
    project.commit("c.txt", "Elsewhere");
    project.git("rebase main side");
    assert_eq!(project.since(&state)[0], r#"Uncommitted work is no longer there: "b.txt"."#);
}
