//! Work is filed under the checkout that it was done in, and is found from the folders around that.

use super::*;
use crate::conversations::connected;

const TASK: &str = "Make the uploader retry on 503, with jitter";

fn branch_of(folder: &Folder, saved: &Value) -> String {
    let checkpoint = folder.baton("work show").arg(saved.text("checkpoint_id")).json();
    checkpoint.text("branch").to_owned()
}

#[test]
fn a_checkpoint_follows_its_conversation_into_a_worktree_and_back() {
    let repo = connected();
    let (server, mut chat) = (repo.agent("claude"), repo.chat(1));
    chat.starts("startup");
    git(&repo, "worktree add -b feature .claude/worktrees/feature");
    chat.folder = repo.folder(".claude/worktrees/feature");
    chat.folder.write("new.rs", "fn new() {}");
    chat.folder.commit("Add it");

    let saved = chat.checkpoints(&server, citing("file:new.rs"));
    assert_eq!(
        (branch_of(&repo, &saved).as_str(), &saved["evidence"][0]["mark"]),
        ("feature", &json!("found"))
    );
    chat.folder = repo.clone();
    assert_eq!(branch_of(&repo, &chat.checkpoints(&server, json!({ "summary": "Back" }))), "main");
}

#[test]
fn without_hooks_a_checkpoint_follows_its_files_into_a_worktree() {
    let repo = project();
    git(&repo, "worktree add -b feature ../feature");
    let file = repo.sandbox.home().folder("feature").write("src/new.rs", "fn new() {}");
    for path in [file.to_str().unwrap(), "src/new.rs"] {
        let saved = leave_work_with(&repo, citing(&format!("file:{path}")));
        assert_eq!(
            (branch_of(&repo, &saved).as_str(), &saved["evidence"][0]["mark"]),
            ("feature", &json!("found"))
        );
    }
    repo.write("README.md", "Edited here");
    let saved = leave_work_with(&repo, json!({ "files_touched": ["README.md", "src/new.rs"] }));
    assert_eq!(branch_of(&repo, &saved), "main");
}

/// The plain folder `code`, and the repositories `api` and `web` in it.
fn folder_of_repositories() -> [Folder; 3] {
    let sandbox = connected().sandbox;
    [sandbox.home().folder("code"), sandbox.repo("code/api"), sandbox.repo("code/web")]
}

#[test]
fn work_done_from_a_plain_folder_is_found_in_its_repository() {
    let [code, api, web] = folder_of_repositories();
    api.write("src/v2.rs", "fn v2() {}");
    let first = leave_work_with(&code, citing("file:api/src/v2.rs"));
    assert_has!(brief(&api), OBJECTIVE, "file:api/src/v2.rs found", AS_LEFT);
    assert_lacks!(brief(&web), OBJECTIVE);
    assert_eq!(leave_work(&code)["work_id"], first["work_id"]);
}

#[test]
fn work_that_names_no_repository_is_mentioned_in_each() {
    let [code, api, _] = folder_of_repositories();
    let saved = leave_work(&code);
    assert_has!(brief(&api), OBJECTIVE, "a project around this one", saved.text("work_id"));
    assert_has!(
        api.agent("codex").call("resume", json!({ "work_id": saved["work_id"] })),
        "Test it"
    );
}

#[test]
fn work_done_in_a_repository_is_found_from_the_plain_folder_above() {
    let [code, api, web] = folder_of_repositories();
    leave_work_with(&web, json!({ "objective": "Restyle the cart" }));
    let saved = leave_work(&api);
    for told in [brief(&code), code.start_of("codex", "new")] {
        assert_has!(
            told,
            format!("Objective: {OBJECTIVE}"),
            "code/api",
            AS_LEFT,
            "Restyle the cart"
        );
    }
    code.agent("codex")
        .checkpoint(json!({ "work_id": saved["work_id"], "next_action": "Ship it" }));
    assert_has!(brief(&api), "Ship it");
    assert_lacks!(brief(&web), OBJECTIVE);
}

#[test]
fn a_conversation_cut_off_in_a_plain_folder_is_found_in_its_repository_and_the_other_way_round() {
    for began_above in [true, false] {
        let [code, api, web] = folder_of_repositories();
        let (chat, file) =
            if began_above { (code.chat(1), "api/upload.rs") } else { (api.chat(1), "upload.rs") };
        chat.asks(TASK).edits(file).hits_rate_limit();
        assert_lacks!(brief(&web), TASK);
        for folder in if began_above { [&api, &code] } else { [&code, &api] } {
            assert_has!(brief(folder), TASK, "still uncommitted: \"upload.rs\"");
        }
        assert_has!(code.baton("continue --print").ok(), TASK);
    }
}

#[test]
fn a_submodule_and_its_parent_mention_each_others_work() {
    let repo = project();
    let lib = add_submodule(&repo);
    let outer = leave_work(&repo);
    assert_has!(brief(&lib), OBJECTIVE, outer.text("work_id"), "a project around this one");

    leave_work_with(&lib, json!({ "objective": "Fix the parser" }));
    assert_has!(brief(&lib), "Objective: Fix the parser", OBJECTIVE);
    assert_has!(brief(&repo), format!("Objective: {OBJECTIVE}"), "Fix the parser");

    repo.baton("sharing off").ok();
    assert_lacks!(brief(&lib), OBJECTIVE);
    assert_lacks!(lib.keyed_agent("ci").resume(1000), OBJECTIVE);
}

#[test]
fn spellings_of_one_remote_are_one_project() {
    let sandbox = sandbox();
    sandbox
        .home()
        .write(".ssh/config", "Include config.d/*\n\nHost other\n  HostName example.org\n");
    sandbox.home().write(".ssh/config.d/work", "host work job\r\n\tHostName=github.com\r\n");
    let with_remote = |name: &str, url: &str| {
        let repo = sandbox.repo(name);
        git(&repo, &format!("remote add origin {url}"));
        repo
    };
    leave_work(&with_remote("first", "https://github.com/Acme/Shop.git"));
    for (number, (url, is_same)) in [
        ("git@work:acme/shop.git", true),
        ("git@GitHub.com:acme/shop", true),
        ("ssh://git@ssh.github.com:443/acme/shop.git", true),
        ("ssh://git@github.com:2222/acme/shop.git", true),
        ("git@other:acme/shop.git", false),
        ("git@github.com:acme/shop2.git", false),
    ]
    .into_iter()
    .enumerate()
    {
        assert_eq!(
            brief(&with_remote(&number.to_string(), url)).contains(OBJECTIVE),
            is_same,
            "{url}"
        );
    }
}

#[test]
fn an_ssh_alias_that_is_not_defined_here_does_not_disagree() {
    let repo = project();
    let clone = repo.sandbox.clone_repo(&repo.path, "clone");
    git(&repo, "remote add origin https://github.com/acme/shop");
    git(&clone, "remote set-url origin git@github.com-work:acme/shop.git");
    leave_work(&repo);
    assert_has!(brief(&clone), OBJECTIVE);
}

#[test]
fn the_folder_around_two_repositories_is_no_way_from_one_into_the_other() {
    let [code, api, web] = folder_of_repositories();
    web.chat(1).asks(TASK).edits("upload.rs").hits_rate_limit();
    leave_work(&web);
    assert_has!(brief(&code), OBJECTIVE);

    let sibling = api.agent("codex");
    for workspace in [&code.path, &web.path] {
        assert_lacks!(sibling.call("resume", json!({ "workspace": workspace })), OBJECTIVE, TASK);
    }
}

#[test]
fn sharing_that_is_off_in_a_folder_is_off_in_the_repositories_inside() {
    let [code, api, _] = folder_of_repositories();
    code.baton("sharing off").ok();
    api.write("v2.rs", "fn v2() {}");
    leave_work_with(&code, citing("file:api/v2.rs"));
    assert_lacks!(brief(&code), OBJECTIVE);
    assert_lacks!(brief(&api), OBJECTIVE);
    assert_has!(api.baton("sharing").json()["off_in_workspaces"], "code", "api");

    code.baton("sharing on").ok();
    assert_has!(brief(&api), OBJECTIVE);
}
