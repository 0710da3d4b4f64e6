use std::fs::File;
use std::os::unix::fs::symlink;
use std::process::Command;

use super::Project;
use crate::CommitState::{Elsewhere, InHistory, Missing};
use crate::Standing::{Changed, Clean, Untracked};

#[test]
fn every_kind_of_change_is_recorded() {
    let project = Project::new();
    project.write("deleted", "x");
    let commit = project.commit("kept", "Second");
    project.remove("deleted");
    project.write("a.txt", "edited");
    project.write("staged file", "x");
    project.git_with(&["add", "staged file"]);
    project.write("new/用户\n.rs", "x");

    let state = project.state(&[project.root.join("kept").to_str().unwrap(), "./new/../kept:3"]);
    assert_eq!((state.branch.unwrap(), state.commit.unwrap()), ("main".to_owned(), commit));
    let files: Vec<_> =
        state.files.iter().map(|file| (&*file.path, file.standing, file.hash.is_some())).collect();
    assert_eq!(
        files,
        [
            ("kept", Clean, true),
            ("a.txt", Changed, true),
            ("deleted", Changed, false),
            ("staged file", Changed, true),
            ("new/用户\n.rs", Untracked, true),
        ]
    );
}

#[test]
fn files_past_the_cap_are_counted_and_not_mistaken_for_new() {
    let project = Project::new();
    (0..100).for_each(|n| project.write(&format!("out/{n}"), "x"));
    let state = project.state(&[]);
    assert_eq!((state.files.len(), state.omitted), (64, 36));
    let gap = "Not checked: 36 file(s) were not compared.";
    assert_eq!(project.since(&state), [gap]);
    project.write("z", "x");
    assert_eq!(
        project.since(&state),
        ["The list of uncommitted files, too long to record, has changed.", gap]
    );
}

#[test]
fn nothing_outside_the_root_is_read() {
    let project = Project::plain();
    project.write("../secret", "x");
    symlink("../secret", project.root.join("link")).unwrap();
    symlink("..", project.root.join("up")).unwrap();
    let absolute = project.home().join("secret");
    for path in ["../secret", "link", "up/secret", "no/../../secret", absolute.to_str().unwrap()] {
        assert_eq!(project.checkout().file_hash(path), None, "{path}");
        assert_eq!(project.state(&[path]).files, [], "{path}");
    }
    project.git("init");
    assert!(project.state(&[]).files.iter().all(|file| file.hash.is_none()));
}

#[test]
fn pipes_and_huge_files_are_not_read() {
    let project = Project::plain();
    assert!(Command::new("mkfifo").arg(project.root.join("pipe")).status().unwrap().success());
    assert_eq!(project.checkout().file_hash("pipe"), None);

    let huge = File::create(project.root.join("huge")).unwrap();
    huge.set_len(1 << 36).unwrap();
    let before = project.checkout().file_hash("huge").unwrap();
    huge.set_len(1 << 37).unwrap();
    assert_ne!(project.checkout().file_hash("huge").unwrap(), before);
}

#[test]
fn a_cited_file_may_carry_a_position() {
    let project = Project::plain();
    project.write("a.rs", "text");
    project.write("b:1", "text");
    let expected = &blake3::hash(b"text").to_hex()[..16];
    for path in ["a.rs", "a.rs:12", "a.rs:12:5", "a.rs:3-9", "a.rs#L12", "a.rs#L1-L4", "b:1"] {
        assert_eq!(project.checkout().file_hash(path).as_deref(), Some(expected), "{path}");
    }
    for path in ["", "a.rs:x", "absent:1", "a\0"] {
        assert_eq!(project.checkout().file_hash(path), None, "{path}");
    }
}

#[test]
fn commits_are_found_by_id_alone() {
    let project = Project::new();
    let first = project.git("rev-parse HEAD");
    project.git("switch -c side");
    let side = project.commit("b", "Aside");
    project.git("switch main");
    project.git("branch deadbeef");
    let checkout = project.checkout();
    let short = first[..8].to_uppercase();
    assert_eq!(checkout.find_commits(&[&side, &short, &first]), [Elsewhere, InHistory, InHistory]);

    let (blob, parent) = (project.git("rev-parse HEAD:a.txt"), format!("{side}^"));
    let absent = "1".repeat(40);
    let others = ["HEAD", "--all", "", "deadbeef", "abcdef12", &absent, &blob, &parent, &first];
    let states = checkout.find_commits(&others);
    assert_eq!((&states[..8], states[8]), (&[Missing; 8][..], InHistory));

    project.git("switch --orphan empty");
    assert_eq!(checkout.find_commits(&[&first]), [Elsewhere]);
    assert_eq!(Project::plain().checkout().find_commits(&[&first]), [Missing]);
}
