//! A project's rules and its `sync keep-local` setting also apply to everything inside its folder.

use crate::prelude::*;

/// A function that creates a folder inside the project, such as a sub-folder, a submodule or a nested repository.
type Way = fn(&Folder) -> Folder;

const WAYS: [(&str, Way); 8] = [
    ("nested", |shop| shop.sandbox.repo("shop/vendor/nested")),
    ("submodule", |shop| add_submodule(shop, "library").folder("src")),
    ("worktree-of-nested", |shop| worktree(&shop.sandbox.repo("shop/tool"), "tool-fix")),
    ("in-worktree", |shop| add_submodule(&worktree(shop, "shop-fix"), "theme")),
    ("in-clone", |shop| add_submodule(&shop.sandbox.clone_repo(&shop.path, "copy"), "icons")),
    ("visiting-worktree", |shop| worktree(&shop.sandbox.repo("visitor"), "shop/visit")),
    ("git-removed", |shop| {
        std::fs::remove_dir_all(shop.path.join(".git")).unwrap();
        shop.folder("src")
    }),
    ("made-anew", |shop| {
        shop.git("init").ok();
        shop.commit("Start again");
        shop.clone()
    }),
];

fn add_submodule(outer: &Folder, name: &str) -> Folder {
    let library = outer.sandbox.repo(name);
    outer.git("-c protocol.file.allow=always submodule add").arg(&library.path).ok();
    outer.folder(name)
}

fn worktree(repo: &Folder, name: &str) -> Folder {
    let home = repo.sandbox.home();
    repo.git("worktree add").arg(home.path.join(name)).ok();
    home.folder(name)
}

fn forbid_force_push(folder: &Folder) {
    let rule = json!({ "constraint_type": "policy", "assertion": "Never force-push", "severity": "critical" });
    folder.call("declare_constraint", rule);
}

fn hook_denies(folder: &Folder) -> bool {
    let payload = json!({
        "session_id": "c1", "cwd": folder.path.to_string_lossy(), "hook_event_name": "PreToolUse",
        "tool_name": "Bash", "tool_input": { "command": "git push --force" },
    });
    let hook = folder.baton("hook claude pre-tool --timeout 100000");
    hook.stdin(payload.to_string()).ok().contains("\"deny\"")
}

fn store(folder: &Folder, name: &str) {
    let fact = json!({ "entity": name, "key": "plan", "value": format!("<{name}>") });
    folder.agent("claude").call("store_fact", fact);
}

/// Pairs a new device with the sandbox, and returns everything that the device receives.
fn received_from(sandbox: &Sandbox) -> String {
    let (other, remote) = (crate::prelude::sandbox().home(), sandbox.path("remote"));
    let invite = match remote.exists() {
        true => sandbox.baton("sync invite").json(),
        false => sandbox.baton("sync init").arg(&remote).json(),
    };
    sandbox.baton("sync").ok();
    other.baton("sync join --invite").arg(invite.text("invite")).arg(&remote).ok();
    other.baton("export all.jsonl").ok();
    other.read("all.jsonl")
}

#[test]
fn rules_hold_in_all_that_a_project_encloses_and_nowhere_else() {
    let shop = sandbox().repo("shop");
    forbid_force_push(&shop);
    for (name, way) in WAYS {
        let inner = way(&shop);
        assert!(hook_denies(&inner), "{name}, before it is known");
        store(&inner, name);
        assert!(hook_denies(&inner), "{name}");
        assert_has!(inner.baton("constraint list").ok(), "Never force-push");
    }
    for outside in ["library", "visitor", "shop-2", ""] {
        assert!(!hook_denies(&shop.sandbox.home().folder(outside)), "{outside}");
    }
}

#[test]
fn keep_local_covers_all_that_a_project_encloses_whichever_came_first() {
    for is_kept_first in [true, false] {
        let shop = sandbox().repo("shop");
        let home = shop.sandbox.home();
        if is_kept_first {
            shop.baton("sync keep-local").ok();
        }
        for (name, way) in WAYS {
            if name == "git-removed" && !is_kept_first {
                shop.baton("sync keep-local").ok();
            }
            store(&way(&shop), name);
        }
        store(&home.folder("library"), "library-elsewhere");
        store(&shop.sandbox.repo("shop-2"), "neighbour");
        for gone in ["shop-fix", "copy", "shop/visit"] {
            std::fs::remove_dir_all(home.path.join(gone)).unwrap();
        }

        let received = received_from(&shop.sandbox);
        assert_has!(received, "<neighbour>");
        for (name, _) in WAYS {
            assert!(!received.contains(&format!("<{name}>")), "{name}, {is_kept_first}");
        }
        assert_has!(home.baton("sync status").ok(), "library", "nested");
    }
}

#[test]
fn a_folder_without_git_that_has_only_a_rule_or_keep_local_covers_its_sub_folders() {
    let home = sandbox().home();
    let [essay, diary] = ["essay", "diary"].map(|name| home.folder(name));
    forbid_force_push(&essay);
    assert!(hook_denies(&essay.folder("notes")));

    diary.baton("sync keep-local").ok();
    store(&diary.folder("2026/march"), "below");
    store(&essay, "beside");
    home.folder("diary").git("init").ok();
    store(&diary, "with-git");
    let received = received_from(&home.sandbox);
    assert_has!(received, "<beside>");
    assert_lacks!(received, "<below>", "<with-git>");
}

#[test]
fn a_folder_without_git_stays_covered_when_it_is_moved() {
    let home = sandbox().home();
    let diary = home.folder("diary");
    forbid_force_push(&diary);
    diary.baton("sync keep-local").ok();
    let has_creation_times = diary.path.metadata().unwrap().created().is_ok();
    std::fs::rename(&diary.path, home.folder("archive").path.join("2026")).unwrap();

    let moved = home.folder("archive/2026/march");
    assert_eq!(hook_denies(&moved), has_creation_times);
    store(&moved, "moved");
    assert_eq!(received_from(&home.sandbox).contains("<moved>"), !has_creation_times);
}

#[test]
fn one_enclosed_project_can_be_let_sync_until_the_outer_is_kept_again() {
    let shop = sandbox().repo("shop");
    let [open, closed] = ["shop/open", "shop/closed"].map(|name| shop.sandbox.repo(name));
    shop.baton("sync keep-local").ok();
    store(&open, "open");
    store(&closed, "closed");

    open.baton("sync keep-local --undo").ok();
    let received = received_from(&shop.sandbox);
    assert_has!(received, "<open>");
    assert_lacks!(received, "<closed>");

    assert_has!(shop.baton("sync keep-local").ok(), "open");
    assert_has!(shop.baton("sync keep-local --undo").ok(), "Kept local  none");
}

#[test]
fn a_backup_keeps_enclosed_projects_local_on_a_machine_that_has_none_of_the_folders() {
    let shop = sandbox().repo("shop");
    shop.baton("sync keep-local").ok();
    store(&shop.sandbox.repo("shop/nested"), "nested");
    let backup = shop.sandbox.path("backup.tar");
    shop.baton("backup").arg(&backup).ok();

    let next = sandbox();
    next.baton("restore --yes").arg(&backup).ok();
    assert_lacks!(received_from(&next), "<nested>");
}

#[cfg(target_os = "linux")]
#[test]
fn rules_hold_in_a_clone_whose_path_is_not_unicode() {
    use std::os::unix::ffi::OsStrExt;
    let shop = sandbox().repo("shop");
    forbid_force_push(&shop);
    let clone = shop.sandbox.home().folder(std::ffi::OsStr::from_bytes(b"caf\xe9"));
    clone.git("clone --quiet").arg(&shop.path).arg(".").ok();
    assert!(hook_denies(&clone));
}
