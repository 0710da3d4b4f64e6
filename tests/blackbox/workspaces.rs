//! A workspace is a project, not a path.

use crate::prelude::*;

const OBJECTIVE: &str = "Version the endpoints";

fn leave_work(folder: &Folder) -> Value {
    folder.agent("claude").checkpoint(json!({ "objective": OBJECTIVE }))
}

fn finds_work(folder: &Folder) -> bool {
    folder.agent("codex").resume(500).contains(OBJECTIVE)
}

#[test]
fn every_way_into_a_project_finds_its_work_and_a_namesake_does_not() {
    let sandbox = sandbox();
    let (home, repo) = (sandbox.home(), sandbox.repo("a/api"));
    leave_work(&repo);
    repo.git("worktree add ../worktree").ok();
    std::os::unix::fs::symlink(&repo.path, home.path.join("link")).unwrap();

    for folder in [
        repo.folder("src/deep"),
        home.folder("a/worktree"),
        home.folder("link"),
        sandbox.clone_repo(&repo.path, "clone"),
    ] {
        assert!(finds_work(&folder), "{:?}", folder.path);
    }
    assert!(!finds_work(&sandbox.repo("b/api")));

    std::fs::rename(&repo.path, home.path.join("moved here 项目")).unwrap();
    assert!(finds_work(&home.folder("moved here 项目")));
}

#[test]
fn equal_remotes_join_and_their_credentials_are_not_kept() {
    let sandbox = sandbox();
    let (one, two) = (sandbox.repo("one"), sandbox.repo("two"));
    one.git("remote add origin https://user:hunter2@example.invalid/team/api.git").ok();
    two.git("remote add origin git@example.invalid:team/api").ok();
    leave_work(&one);

    assert!(finds_work(&two));
    assert_eq!(one.folder(sandbox.data()).files_holding("hunter2").len(), 0);
}

#[test]
fn a_folder_without_git_is_a_project_too() {
    let home = sandbox().home();
    leave_work(&home.folder("essay"));
    assert!(finds_work(&home.folder("essay")));
    assert!(!finds_work(&home.folder("poem")));
}

#[test]
fn linking_joins_two_projects_reversibly() {
    let repo = project();
    let other = repo.sandbox.repo("shop-rewrite");
    leave_work(&repo);
    assert!(!finds_work(&other));

    other.baton("workspace link").arg(&repo.path).ok();
    assert!(finds_work(&other));

    other.baton("workspace link --undo").arg(&repo.path).ok();
    assert!(!finds_work(&other));
    assert!(finds_work(&repo));
}

#[test]
fn the_argument_wins_over_the_flag_and_the_flag_over_the_folder() {
    let repo = project();
    let [flagged, named] = ["flagged", "named"].map(|name| repo.sandbox.repo(name));
    let claude =
        repo.baton("mcp --agent claude --workspace").arg(&flagged.path).mcp(Era::Handshake);

    claude.checkpoint(json!({ "objective": "By flag" }));
    claude.checkpoint(json!({ "objective": "By argument", "workspace": named.path }));

    let objectives =
        |folder: &Folder| folder.call("list_work", json!({})).column("work", "objective").join(",");
    assert_eq!([&repo, &flagged, &named].map(objectives), ["", "By flag", "By argument"]);
}

#[test]
fn outside_a_project_no_workspace_is_invented_and_the_reply_says_how_to_name_one() {
    let sandbox = sandbox();
    let home = sandbox.home();
    let unexpanded =
        home.baton("mcp --agent cursor --workspace ${workspaceFolder}").mcp(Era::Handshake);

    for agent in [home.agent("claude"), home.folder(".codex").agent("codex"), unexpanded] {
        assert_has!(agent.checkpoint(json!({ "objective": OBJECTIVE }))["notices"], "workspace");
    }
    assert_eq!(sandbox.baton("workspace list").json()["workspaces"], json!([]));
}

#[test]
fn a_look_from_above_does_not_make_one_project_of_folders_without_git() {
    let code = sandbox().home().folder("code");
    assert!(!finds_work(&code));
    leave_work(&code.folder("essay"));

    assert!(finds_work(&code.folder("essay/notes")));
    assert!(!finds_work(&code.folder("poem")));
}

#[test]
fn a_running_agent_follows_its_folder_when_that_is_moved() {
    let repo = project();
    let claude = repo.agent("claude");
    let first = claude.checkpoint(json!({ "objective": OBJECTIVE }));

    std::fs::rename(&repo.path, repo.path.with_file_name("renamed")).unwrap();

    assert_eq!(claude.checkpoint(json!({ "next_action": "Test" }))["work_id"], first["work_id"]);
}

#[test]
fn only_a_write_that_lands_as_global_unasked_is_told_so() {
    let repo = project();
    let fact = json!({ "entity": "editor", "key": "name", "value": "vi" });
    let chosen = json!({ "workspace": "global" });
    let claude = repo.agent("claude");
    assert_lacks!(claude.call("store_fact", fact.with(chosen.clone())), "not a project");
    assert_lacks!(claude.checkpoint(chosen.with(json!({ "objective": "Tidy" }))), "not a project");
    assert_lacks!(repo.baton("memory add a b c --workspace global").ok(), "not a project");
    assert_has!(repo.sandbox.home().agent("codex").call("store_fact", fact), "not a project");
}

#[cfg(target_os = "linux")]
#[test]
fn a_folder_whose_name_is_not_unicode_is_never_global() {
    use std::os::unix::ffi::OsStrExt;
    let name = std::ffi::OsStr::from_bytes(b"caf\xe9");
    let repo = project();
    let home = repo.sandbox.home();
    let fact = json!({ "entity": "cafe", "key": "plan", "value": "unannounced" });

    let odd = home.folder(name);
    std::os::unix::fs::symlink(&odd.path, home.path.join("link")).unwrap();
    odd.agent("claude").refused("store_fact", fact.clone()).names("not Unicode");
    let through_link = fact.with(json!({ "workspace": home.path.join("link") }));
    repo.refused("store_fact", through_link).names("not Unicode");
    odd.git("init --quiet").ok();
    odd.baton("memory add cafe plan unannounced").refused().names("not Unicode");
    odd.baton("memory add editor name vi --workspace global").ok();

    repo.folder(name).agent("claude").call("store_fact", fact);
    let facts = |folder: &Folder| folder.call("query_facts", json!({ "entity": "cafe" }));
    assert_has!(facts(&repo), "unannounced");
    assert_lacks!(facts(&home), "unannounced");
}

#[test]
fn a_variable_that_was_not_expanded_does_not_make_a_fact_global() {
    let repo = project();
    let fact = json!({ "entity": "shop", "key": "plan", "value": "unannounced" });
    for workspace in ["${workspaceFolder}", "{{project}}", "$PWD"] {
        let misnamed = fact.with(json!({ "workspace": workspace }));
        repo.agent("claude").refused("store_fact", misnamed).names("absolute path");
    }
    let flagged = repo.baton("mcp --agent codex --workspace {{project}}").mcp(Era::Handshake);
    assert_lacks!(flagged.call("store_fact", fact), "not a project");
}

#[test]
fn a_folder_that_is_deleted_under_its_agent_is_not_global() {
    let repo = project();
    let claude = repo.agent("claude");
    claude.checkpoint(json!({ "objective": OBJECTIVE }));
    std::fs::remove_dir_all(&repo.path).unwrap();

    let fact = json!({ "entity": "shop", "key": "plan", "value": "unannounced" });
    claude.refused("store_fact", fact).is("INVALID_ARGUMENT").names("is gone");
}

#[test]
fn a_key_for_one_project_reads_global_memory_and_cannot_change_it() {
    let repo = project();
    let ci = repo.keyed_agent("ci");
    let id = repo.baton("memory add editor name vi --workspace global").json()["fact_id"].take();
    assert_eq!(ci.call("get_fact", json!({ "fact_id": id }))["value"], "vi");

    let fact = json!({ "entity": "editor", "key": "name", "value": "ed" });
    let global = json!({ "workspace": "global" });
    let case = json!({ "task": "t", "action": "a", "outcome": "o", "success": true });
    let entries = repo.sandbox.entries();
    for (operation, arguments) in [
        ("store_fact", fact.with(global.clone())),
        ("store_fact", fact.with(json!({ "supersedes": [id] }))),
        ("store_facts", global.with(json!({ "facts": [fact] }))),
        ("record_decision", global.with(json!({ "action": "a", "rationale": "r" }))),
        ("record_case", global.with(case)),
        ("memory_edit", json!({ "fact_id": id, "new_value": "ed" })),
        ("memory_reverify", json!({ "fact_id": id })),
        ("delete_fact", json!({ "fact_id": id })),
    ] {
        ci.refused(operation, arguments).is("CAPABILITY_DENIED").names("outside the grant");
    }
    assert_eq!(repo.sandbox.entries(), entries);
    ci.call("store_fact", fact);
}
