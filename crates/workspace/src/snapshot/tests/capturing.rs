//! What a snapshot leaves out, and when its changes count as missing.

use std::fs;

use super::super::{MAX_FILE_BYTES, Scrutiny};
use super::{Omission, Project, Snapshot, Store, kept, left_out, wipe};

fn missing(project: &Project, store: &Store, snapshot: &Snapshot, scrutiny: Scrutiny) -> String {
    let paths = project.checkout().missing_changes(snapshot, scrutiny, store).unwrap();
    paths.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
}

#[test]
fn what_cannot_be_kept_is_named_and_the_rest_is_kept() {
    let (project, store) = (Project::new(), Store::default());
    project.commit(".gitignore", "*.log");
    for path in ["a.txt", "build.log", ".env", ".env.example", "nested/file"] {
        project.write(path, "changed");
    }
    project.git("init -q nested");
    fs::File::create(project.root.join("huge")).unwrap().set_len(MAX_FILE_BYTES + 1).unwrap();

    let snapshot = store.capture(&project);
    assert_eq!(kept(&snapshot), [".env.example", "a.txt"]);
    let expected = [
        ("nested", Omission::Repository),
        ("huge", Omission::TooLarge),
        (".env", Omission::Credentials),
    ];
    assert_eq!(left_out(&snapshot), expected.map(|(path, why)| (path.to_owned(), why)));
    assert_eq!(store.0.borrow().len(), 1, "equal contents are kept once");
}

#[test]
fn an_unignored_folder_of_dependencies_is_left_out_as_one_name() {
    let (project, store) = (Project::new(), Store::default());
    (0..1200).for_each(|n| project.write(&format!("web/node_modules/p{}/{n}.js", n % 40), ""));
    ["a.txt", "web/new.js"].iter().for_each(|path| project.write(path, "edit"));
    let snapshot = store.capture(&project);
    assert_eq!(kept(&snapshot), ["a.txt", "web/new.js"]);
    assert_eq!(left_out(&snapshot), [("web/node_modules".to_owned(), Omission::CrowdedFolder)]);
}

#[test]
fn an_edit_inside_a_submodule_is_named() {
    let (project, library, store) = (Project::new(), Project::new(), Store::default());
    project.git(&format!("submodule add -q {} vendor/library", library.root.display()));
    project.git("commit -qm Add");
    assert!(store.capture(&project).is_clean());
    project.write("vendor/library/a.txt", "edited");
    let named = left_out(&store.capture(&project));
    assert_eq!(named, [("vendor/library".to_owned(), Omission::Repository)]);
}

#[test]
fn files_stay_out_when_the_uncommitted_rule_that_ignored_them_is_lost() {
    let (project, store) = (Project::new(), Store::default());
    project.write(".gitignore", "\u{feff}data/\r\n");
    project.write("data/patients.csv", "private");
    let mut snapshot = store.capture(&project);
    project.remove(".gitignore");
    for _ in 0..2 {
        snapshot = store.capture_after(&project, &[&snapshot]);
        assert_eq!(kept(&snapshot), [""; 0]);
        assert_eq!(left_out(&snapshot), [("data".to_owned(), Omission::FormerlyIgnored)]);
    }
}

#[test]
fn a_repository_that_git_cannot_read_is_not_taken_for_a_clean_one() {
    let (project, store) = (Project::new(), Store::default());
    project.write(".git/index", "damaged");
    let setting = super::Setting { store: &store, earlier: &[], data_folder: None };
    assert!(project.checkout().capture(&setting, &mut Default::default()).is_err());
}

#[test]
fn changes_are_missing_once_discarded_and_not_once_committed() {
    let (project, store) = (Project::new(), Store::default());
    project.git("config core.autocrlf true");
    project.write("a.txt", "First\r\nand more\r\n");
    project.write("new.txt", "new\r\n");
    let snapshot = store.capture(&project);
    let both =
        || [Scrutiny::Usual, Scrutiny::Strict].map(|it| missing(&project, &store, &snapshot, it));
    assert_eq!(both(), ["", ""]);

    wipe(&project);
    assert_eq!(both(), ["a.txt new.txt", "a.txt new.txt"]);
    project.write("a.txt", "First\r\nsomething else\r\n");
    assert_eq!(both(), ["new.txt", "a.txt new.txt"]);

    wipe(&project);
    store.restore(&project, &snapshot);
    project.git("checkout -qb feature");
    project.commit("a.txt", "First\r\nand more\r\nand yet more\r\n");
    assert_eq!(both(), ["", ""]);
    project.git("checkout -q main");
    assert_eq!(both(), ["", ""], "they are on another branch");
}

#[test]
fn edits_made_after_staging_are_missing_once_the_file_is_checked_out_again() {
    let (project, store) = (Project::new(), Store::default());
    project.write("a.txt", "staged\n");
    project.git("add a.txt");
    project.write("a.txt", "staged\nunstaged\n");
    let snapshot = store.capture(&project);
    project.git("checkout -q .");
    for scrutiny in [Scrutiny::Usual, Scrutiny::Strict] {
        assert_eq!(missing(&project, &store, &snapshot, scrutiny), "a.txt");
    }
    store.restore(&project, &snapshot);
    assert_eq!(project.git("status --porcelain"), "MM a.txt");
}
