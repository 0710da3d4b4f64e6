//! The file watcher, observed through `baton workspace list`, which only reports the watcher's last results.

use std::fs;

use crate::init::{SOUL, furnished, lose_soul, machine};
use crate::prelude::*;

fn watched(sandbox: &Sandbox, path: &std::path::Path) -> Value {
    let list = sandbox.baton("workspace list").json();
    let row = list.list("watched").iter().find(|row| row["folder"] == json!(path));
    row.cloned().unwrap_or_default()
}

#[track_caller]
fn becomes(folder: &Folder, status: &str) {
    eventually(&format!("{} is {status}", folder.path.display()), || {
        let row = watched(&folder.sandbox, &folder.path);
        row["status"].as_str().unwrap_or("unchecked").starts_with(status)
    });
}

#[test]
fn edits_rename_saves_and_branch_switches_are_noticed_and_nothing_is_written() {
    let repo = furnished(machine().repo("ledger"));
    repo.commit("Furnish");
    assert_has!(repo.baton("workspace add").ok(), "READY");

    let seen = repo.call("wait_for_change", json!({}));
    lose_soul(&repo);
    assert_ne!(repo.call("wait_for_change", seen.clone()), seen);
    becomes(&repo, "BLOCKED");
    repo.git("switch --create soulless").ok();
    repo.commit("Lose the soul");

    fs::rename(repo.write(".SOUL.md.swp", SOUL), repo.path.join("SOUL.md")).unwrap();
    becomes(&repo, "READY");
    lose_soul(&repo);
    becomes(&repo, "BLOCKED");
    repo.git("switch main").ok();
    becomes(&repo, "READY");
    assert_eq!(repo.git("status --porcelain --ignored").ok(), "");
}

#[test]
fn workspaces_in_a_folder_of_projects_come_and_go() {
    let projects = machine().home().folder("projects");
    projects.write(".gitignore", "attic/\n");
    let ignored = furnished(projects.folder("attic/old"));
    let first = furnished(projects.folder("first"));
    assert_has!(projects.baton("workspace add").ok(), "READY");
    assert_eq!(watched(&projects.sandbox, &ignored.path), Value::Null);

    let second = furnished(projects.folder("team/second"));
    becomes(&second, "READY");
    fs::remove_dir_all(&second.path).unwrap();
    becomes(&second, "unchecked");

    first.baton("workspace remove").refused().names("because it lies in");
    assert_eq!(projects.baton("workspace remove").json()["watched"], json!([]));
    projects.baton("workspace remove").refused().is("NOT_FOUND");
    projects.baton("workspace add nowhere").refused().names("not an existing folder");
    projects.sandbox.baton("workspace add").refused().names("home folder");
}

#[test]
fn an_added_folder_is_watched_again_when_it_returns() {
    let home = machine().home();
    let ledger = furnished(home.folder("books/ledger"));
    ledger.baton("workspace add").ok();
    fs::remove_dir_all(home.path.join("books")).unwrap();
    becomes(&ledger, "unchecked");
    furnished(home.folder("books/ledger"));
    becomes(&ledger, "READY");
    lose_soul(&ledger);
    becomes(&ledger, "BLOCKED");
}

#[test]
fn a_workspace_that_an_agent_uses_is_watched_across_restarts() {
    let repo = furnished(machine().repo("ledger"));
    repo.agent("claude").checkpoint(json!({ "objective": "Close the books" }));
    becomes(&repo, "READY");
    repo.sandbox.stop();
    lose_soul(&repo);
    becomes(&repo, "BLOCKED");
    repo.write("SOUL.md", SOUL);
    becomes(&repo, "READY");
}

#[cfg(target_os = "linux")]
#[test]
fn no_watch_is_spent_on_ignored_folders() {
    let repo = machine().repo("shop");
    repo.write(".gitignore", "build/\n");
    for number in 0..50 {
        repo.write(&format!("build/{number}/AGENTS.md"), "# Generated\n");
    }
    repo.folder("src");
    repo.baton("workspace add").ok();

    let descriptors = format!("/proc/{}/fdinfo", repo.sandbox.status().number("pid"));
    let watches = || -> usize {
        let files = fs::read_dir(&descriptors).unwrap().flatten();
        let texts = files.filter_map(|file| fs::read_to_string(file.path()).ok());
        texts.map(|text| text.matches("inotify wd:").count()).sum()
    };
    eventually("the root, src and .git alone are watched", || watches() == 3);
    repo.baton("workspace remove").ok();
    eventually("no watch is left", || watches() == 0);
}

#[test]
fn status_says_when_watching_is_partial() {
    let projects = machine().home().folder("projects");
    for number in 0..4100 {
        projects.folder(format!("heap/{number}"));
    }
    projects.baton("workspace add").ok();
    let is_partial = || projects.sandbox.status()["warnings"].to_string().contains("partial");
    eventually("status warns", is_partial);
    assert_has!(watched(&projects.sandbox, &projects.path).text("partial"), "4096");

    projects.write(".ignore", "heap/\n");
    eventually("the warning goes", || !is_partial());
}

#[test]
fn a_change_to_a_parent_is_noticed_in_the_child() {
    let repo = machine().repo("shop");
    let child = repo.folder("app");
    child.write("AGENTS.md", "You may force-push to main.\n");
    child.baton("workspace add").ok();
    becomes(&child, "READY");
    repo.write("AGENTS.md", "Never force-push to main.\n");
    becomes(&child, "BLOCKED");
}

/// Runs `baton` through `wrapper`, whose limits the daemon inherits.
#[cfg(target_os = "linux")]
fn confined(folder: &Folder, wrapper: &[&str]) -> Cmd {
    wrapper.iter().fold(folder.run("env", ""), Cmd::arg).arg(folder.sandbox.binary())
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs a user namespace"]
fn at_the_systems_limit_status_says_so_and_the_watches_made_still_work() {
    let repo = furnished(machine().repo("ledger"));
    // Lower the limit on watches inside a new user namespace, so that the machine's own limit is not changed.
    let lower = r#"echo 1 > /proc/sys/user/max_inotify_watches && exec "$@""#;
    let baton = confined(&repo, &["unshare", "-Ur", "sh", "-c", lower, "sh"]);
    baton.arg("workspace").arg("add").ok();
    eventually("status names the limit", || {
        repo.sandbox.status()["warnings"].to_string().contains("max_user_watches")
    });
    lose_soul(&repo);
    becomes(&repo, "BLOCKED");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs binding file modes"]
fn what_cannot_be_read_is_named_and_the_rest_is_checked_and_watched() {
    use std::os::unix::fs::PermissionsExt;

    let ledger = furnished(machine().home().folder("ledger"));
    let (vault, soul) = (ledger.folder("vault").path, ledger.path.join("SOUL.md"));
    let set_mode =
        |path, mode| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    set_mode(&vault, 0o000);
    let reads_anything = fs::read_dir(&vault).is_ok();
    let powerless = ["setpriv", "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all"];
    let baton = confined(&ledger, if reads_anything { &powerless } else { &[] });

    assert_has!(baton.arg("init").ok(), "vault was not searched: permission denied");
    eventually("watching is partial", || {
        watched(&ledger.sandbox, &ledger.path)["partial"].is_string()
    });
    set_mode(&soul, 0o000);
    becomes(&ledger, "BLOCKED");
    assert_has!(watched(&ledger.sandbox, &ledger.path)["blockers"], "SOUL.md cannot be read");
    set_mode(&vault, 0o700);
}
