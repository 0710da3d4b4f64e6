use std::os::unix::fs::symlink;
use std::path::Path;

use super::Project;
use crate::{Checkout, NotAProject};

#[test]
fn subfolders_links_and_worktrees_lead_to_one_repository() {
    let project = Project::new();
    project.write("src/deep/x", "");
    let link = project.home().join("link");
    symlink(project.root.join("src/deep"), &link).unwrap();
    assert_eq!(Checkout::find(&link, &project.user_home()).unwrap().root, project.root);

    project.git("worktree add -b side ../side");
    let side = project.sibling("side");
    let checkout = side.checkout();
    assert_eq!((&checkout.root, &checkout.main_root), (&side.root, &project.root));
    assert_eq!(checkout.branch().unwrap(), "side");
    assert_eq!(checkout.identity(), project.checkout().identity());
}

#[test]
fn a_submodule_is_its_own_project() {
    let (outer, library) = (Project::new(), Project::new());
    outer.git(&format!("submodule add {} lib", library.root.display()));
    let checkout = Checkout::find(&outer.root.join("lib"), &outer.user_home()).unwrap();
    assert_eq!(checkout.main_root, outer.root.join("lib"));
    assert!(checkout.tree_state(&[]).from_git);
}

#[test]
fn some_folders_are_not_projects() {
    let project = Project::plain();
    project.write("../.codex/sessions/x", "");
    let home = project.home();
    let refusal = |folder: &Path| Checkout::find(folder, &project.user_home()).unwrap_err();
    for folder in [home, Path::new("/"), &home.join(".codex"), &home.join(".codex/sessions")] {
        assert!(matches!(refusal(folder), NotAProject::Reserved(_)), "{folder:?}");
    }
    for folder in ["${workspaceFolder}", "/srv/${workspaceFolder}/x", "$PWD", "%CD%", "~/api"] {
        assert!(matches!(refusal(Path::new(folder)), NotAProject::Unexpanded(_)), "{folder}");
    }
    for folder in ["nowhere", ".codex/sessions/x"] {
        assert!(matches!(refusal(&home.join(folder)), NotAProject::Missing(_)), "{folder}");
    }
}

#[test]
fn a_worktree_kept_by_a_client_is_a_project() {
    let project = Project::new();
    project.git("worktree add ../.codex/worktrees/one");
    assert_eq!(project.sibling(".codex/worktrees/one").checkout().main_root, project.root);
}

#[test]
fn a_dotfiles_repository_does_not_swallow_plain_folders() {
    let project = Project::plain();
    project.git("init ..");
    assert!(!project.checkout().is_git());
    assert_eq!(project.checkout().root, project.root);
}

#[test]
fn the_stamp_follows_identity_and_not_ordinary_commits() {
    let project = Project::unborn();
    let unborn = project.checkout().stamp();
    assert!(project.checkout().identity().roots.is_empty());
    let root = project.commit("a.txt", "First");
    let born = project.checkout().stamp();
    assert_ne!(born, unborn);
    project.commit("a.txt", "Second");
    assert_eq!(project.checkout().stamp(), born);

    project.git("remote add origin https://token@Example.com/team/api.git");
    project.git("remote add mirror git@example.com:team/api");
    project.git("remote add usb /media/api");
    assert_ne!(project.checkout().stamp(), born);
    let identity = project.checkout().identity();
    assert_eq!(identity.name, "api");
    assert_eq!(identity.remotes, ["example.com/team/api"]);
    assert_eq!(identity.roots, [root]);
}

#[test]
fn a_shallow_clone_has_no_roots_until_it_is_deepened() {
    let project = Project::new();
    project.commit("a.txt", "Second");
    let copy = project.cloned("--depth 1");
    let shallow = copy.checkout().stamp();
    assert!(copy.checkout().identity().roots.is_empty());
    copy.git("fetch --unshallow");
    assert_ne!(copy.checkout().stamp(), shallow);
    assert_eq!(copy.checkout().identity().roots, project.checkout().identity().roots);
}
