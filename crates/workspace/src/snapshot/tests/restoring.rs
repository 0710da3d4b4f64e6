//! Restoring onto other commits, and what a restore refuses to touch.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use super::super::restore::extract;
use super::super::{Content, RepoPath};
use super::{Project, Refusal, Snapshot, Source, Store, read, refusal, restore, state, wipe};

const POEM: &str = "one\ntwo\nthree\nfour\nfive\nsix\n";

/// A project whose uncommitted changes were discarded, and a snapshot in which `poem` had its first line changed and
/// `notes/new` was untracked.
fn wiped() -> (Project, Store, Snapshot) {
    let (project, store) = (Project::new(), Store::default());
    project.commit("poem", POEM);
    project.write("poem", &POEM.replace("one", "ONE"));
    project.write("notes/new", "new");
    let snapshot = store.capture(&project);
    wipe(&project);
    (project, store, snapshot)
}

#[test]
fn on_another_commit_changes_are_merged_or_refused() {
    let (project, store, snapshot) = wiped();
    project.commit("poem", &POEM.replace("six", "SIX"));
    project.write("unrelated", "stays");
    for _ in 0..2 {
        store.restore(&project, &snapshot);
        assert_eq!(read(&project, "poem"), POEM.replace("one", "ONE").replace("six", "SIX"));
        assert_eq!(project.git("status --porcelain"), "M poem\n?? notes/\n?? unrelated");
    }
    wipe(&project);
    project.commit("poem", &POEM.replace("one", "uno"));
    assert!(matches!(refusal(&project, &store.source(&snapshot)), Refusal::Conflicts(_)));
}

#[test]
fn line_endings_of_another_clone_make_no_conflict() {
    let (project, store) = (Project::new(), Store::default());
    project.commit("poem", POEM);
    let windows = project.cloned("-q -c core.autocrlf=true");
    windows.write("poem", &POEM.replace("one", "ONE").replace('\n', "\r\n"));
    project.write("poem", &POEM.replace("one", "ONE"));
    let (from_windows, from_unix) = (store.capture(&windows), store.capture(&project));
    wipe(&windows);
    project.commit("poem", &POEM.replace("six", "SIX"));
    windows.git("pull -q");

    let merged = POEM.replace("one", "ONE").replace("six", "SIX");
    store.restore(&project, &from_windows);
    assert_eq!(read(&project, "poem"), merged);
    store.restore(&windows, &from_unix);
    assert_eq!(read(&windows, "poem"), merged.replace('\n', "\r\n"));
}

#[test]
fn nothing_is_written_over_hidden_work_or_through_a_link() {
    let (project, store, snapshot) = wiped();
    let refused = || refusal(&project, &store.source(&snapshot));

    project.write(".git/info/exclude", "notes");
    project.write("notes/new", "ignored, and the only copy");
    assert!(matches!(refused(), Refusal::InTheWay(_)));
    fs::rename(project.root.join("notes"), project.home().join("outside")).unwrap();
    fs::remove_file(project.home().join("outside/new")).unwrap();
    symlink("../outside", project.root.join("notes")).unwrap();
    assert!(matches!(refused(), Refusal::InTheWay(_)));
    project.remove("notes");

    project.write("poem", "staged, and the only copy");
    project.git("add poem");
    project.write("poem", POEM);
    assert!(matches!(refused(), Refusal::OtherChanges(_)));
    project.git("reset -q");
    project.git("update-index --assume-unchanged poem");
    project.write("poem", "an edit that git does not list");
    assert!(matches!(refused(), Refusal::OtherChanges(_)));
}

#[test]
fn a_snapshot_from_elsewhere_cannot_name_a_path_outside_the_worktree() {
    let (project, store, mut snapshot) = wiped();
    let outside = project.home().join("outside").display().to_string();
    for (number, path) in
        ["../outside", &outside, ".git/hooks/pre-commit", "x/.GIT/config", "git~1/x"]
            .iter()
            .enumerate()
    {
        snapshot.changes[0].path = RepoPath::new(path.as_bytes());
        assert!(matches!(refusal(&project, &store.source(&snapshot)), Refusal::File(..)), "{path}");
        let folder = project.home().join(number.to_string());
        assert_eq!(extract(&store.source(&snapshot), &folder).unwrap().len(), 1, "{path}");
    }
    assert!(!project.home().join("outside").exists());
}

#[test]
fn without_the_commit_or_with_a_damaged_copy_the_files_can_still_be_extracted() {
    let (project, store, snapshot) = wiped();
    project.git("commit -q --amend -m Amended");
    project.git("reflog expire --expire=now --all");
    project.git("update-ref -d ORIG_HEAD");
    project.git("gc -q --prune=now");
    assert!(matches!(refusal(&project, &store.source(&snapshot)), Refusal::MissingCommit(_)));

    store.0.borrow_mut().insert(Content::of(b"new"), b"rot".into());
    let folder = project.sibling("saved");
    let failures = extract(&store.source(&snapshot), &folder.root).unwrap();
    assert!(matches!(&failures[..], [Refusal::Unavailable(path, _)] if path == "notes/new"));
    assert_eq!(read(&folder, "poem"), POEM.replace("one", "ONE"));
    assert!(extract(&store.source(&snapshot), &folder.root).is_err(), "the folder is not new");
}

#[test]
fn a_resolution_is_kept_with_its_merge_and_nothing_is_restored_into_one() {
    let (project, store) = (Project::new(), Store::default());
    project.git("checkout -qb other");
    let other = project.commit("a.txt", "Theirs");
    project.git("checkout -q main");
    project.commit("a.txt", "Ours");
    project.command().args(["merge", "other"]).output().unwrap();
    project.write("a.txt", "Resolved");

    let snapshot = store.capture(&project);
    let unfinished = snapshot.unfinished.clone().unwrap();
    assert_eq!((&*unfinished.operation, unfinished.commit.unwrap().as_str()), ("merge", &*other));
    assert!(matches!(refusal(&project, &store.source(&snapshot)), Refusal::Unfinished(_)));
    project.git("reset -q --hard");
    store.restore(&project, &snapshot);
    assert_eq!(read(&project, "a.txt"), "Resolved");
}

#[test]
fn unpushed_commits_are_checked_out_on_a_new_branch_or_not_at_all() {
    let (origin, store) = (Project::new(), Store::default());
    let desk = origin.cloned("-q");
    let pushed = store.capture(&desk).commit.unwrap();
    assert_eq!(desk.checkout().unpushed(&pushed), Ok(None));
    let tip = desk.commit("poem", POEM);
    desk.write("poem", "rewritten");
    let snapshot = store.capture(&desk);
    let commits = desk.checkout().unpushed(snapshot.commit.as_ref().unwrap()).unwrap().unwrap();
    assert_eq!(commits.count, 1);
    let bundle = desk.checkout().bundle(&commits).unwrap().unwrap();
    let source = Source { bundle: Some(Content::of(&bundle)), ..store.source(&snapshot) };
    store.0.borrow_mut().insert(Content::of(&bundle), bundle);

    origin.write(".git/info/exclude", "poem");
    origin.write("poem", "ignored here");
    assert!(matches!(refusal(&origin, &source), Refusal::InTheWay(_)));
    origin.remove("poem");

    let (before, hook) = (state(&origin), ".git/hooks/post-checkout");
    origin.write(hook, "#!/bin/sh\nexit 1\n");
    fs::set_permissions(origin.root.join(hook), fs::Permissions::from_mode(0o755)).unwrap();
    assert!(matches!(restore(&origin, &source), Err(Refusal::Git { .. })));
    assert_eq!((state(&origin), origin.git("branch")), (before, "* main".to_owned()));
    origin.remove(hook);

    for _ in 0..2 {
        restore(&origin, &source).unwrap();
        assert_eq!(state(&origin), state(&desk));
        assert_eq!(origin.git("branch"), "* baton-main\n  main");
    }
    assert_eq!(origin.git("rev-parse HEAD main"), format!("{tip}\n{pushed}"));
}
