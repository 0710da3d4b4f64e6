//! `baton workspace split` parts two projects that were cloned from one starter.

use super::*;

const BLOG_TASK: &str = "Add an RSS feed";

/// Two clones of a starter, each with work of its own. Also returns the id of the blog's work.
fn shop_and_blog(have_remotes: bool) -> (Folder, Folder, Value) {
    let starter = sandbox().repo("starter");
    let [shop, blog] = ["shop", "blog"].map(|name| starter.sandbox.clone_repo(&starter.path, name));
    for repo in [&shop, &blog].into_iter().filter(|_| have_remotes) {
        git(repo, "remote set-url origin https://example.invalid/acme/starter");
    }
    leave_work(&shop);
    let work =
        leave_work_with(&blog, json!({ "objective": BLOG_TASK, "session_id": "feed" }))["work_id"]
            .take();
    for (repo, name) in [(&shop, "shop"), (&blog, "blog")].into_iter().filter(|_| have_remotes) {
        git(
            repo,
            &format!(
                "remote rename origin starter; remote add origin https://example.invalid/acme/{name}"
            ),
        );
    }
    assert_has!(brief(&shop), BLOG_TASK);
    assert_has!(brief(&blog), OBJECTIVE);
    (shop, blog, work)
}

#[track_caller]
fn assert_apart(shop: &Folder, blog: &Folder) {
    let (in_shop, in_blog) = (brief(shop), brief(blog));
    assert_has!(in_shop, OBJECTIVE);
    assert_lacks!(in_shop, BLOG_TASK);
    assert_has!(in_blog, BLOG_TASK);
    assert_lacks!(in_blog, OBJECTIVE);
}

#[test]
fn each_side_keeps_its_work_for_good() {
    for have_remotes in [false, true] {
        let (shop, blog, work) = shop_and_blog(have_remotes);
        assert_eq!(shop.baton("workspace split ../blog").json()["work_ids"], json!([work]));
        assert_apart(&shop, &blog);
        assert_has!(brief(&blog), AS_LEFT);
        assert_eq!(
            leave_work_with(&blog, json!({ "objective": BLOG_TASK, "session_id": "feed" }))["work_id"],
            work
        );

        git(&blog, "switch -c next");
        shop.baton("rebuild").ok();
        assert_apart(&shop, &blog);
        shop.baton("verify").ok();
        shop.baton("workspace split ../blog").refused().names("to itself");

        let export = shop.sandbox.path("blog.jsonl");
        blog.baton("export --workspace").arg(&blog.path).arg(&export).ok();
        let exported = std::fs::read_to_string(export).unwrap();
        assert_eq!((exported.matches(BLOG_TASK).count(), exported.contains(OBJECTIVE)), (2, false));
    }
}

#[test]
fn a_new_clone_of_either_side_finds_its_own_project() {
    let (shop, blog, _) = shop_and_blog(true);
    blog.baton("workspace split .").ok();
    let [shop, blog] = [(shop, "shop"), (blog, "blog")].map(|(repo, name)| {
        let clone = repo.sandbox.clone_repo(&repo.path, &format!("{name}-again"));
        git(&clone, &format!("remote set-url origin git@example.invalid:acme/{name}"));
        git(&clone, "remote add starter https://example.invalid/acme/starter");
        clone
    });
    assert_apart(&shop, &blog);
}

#[test]
fn both_sides_keep_the_facts_and_rules_and_then_go_their_own_ways() {
    let (shop, blog, _) = shop_and_blog(true);
    let verdict = |repo: &Folder, command: &str| {
        let action = json!({ "tool_name": "Bash", "tool_parameters": { "command": command } });
        repo.agent("codex").call("check_constraints", action)["verdict"].take()
    };
    let forbid = |repo: &Folder, rule: &str| {
        repo.call("declare_constraint", json!({ "assertion": rule, "severity": "critical" }));
    };
    let port = |repo: &Folder| {
        repo.call("query_facts", json!({ "entity": "server" })).column("rows", "value").join(",")
    };
    shop.baton("memory add server port 8080").ok();
    forbid(&shop, "Do not force-push");
    blog.baton("workspace split .").ok();

    assert_eq!([&shop, &blog].map(port), ["8080", "8080"]);
    blog.baton("memory add server port 4000").ok();
    assert_eq!([&shop, &blog].map(port), ["8080", "4000"]);
    forbid(&shop, "Never run `npm publish`");
    forbid(&blog, "Never run `cargo publish`");
    let commands = ["git push --force", "npm publish", "cargo publish"];
    assert_eq!(commands.map(|command| verdict(&shop, command)), ["block", "block", "pass"]);
    assert_eq!(commands.map(|command| verdict(&blog, command)), ["block", "pass", "block"]);
}

#[test]
fn a_plain_folder_can_leave_the_project_above_it() {
    let notes = sandbox().home().folder("notes");
    leave_work(&notes);
    notes.folder("essay").baton("workspace split .").ok();
    assert_eq!(notes.folder("essay").call("list_work", json!({}))["work"], json!([]));
    notes.baton("workspace split ..").refused().names("not a project");
}

#[test]
fn what_belongs_to_moved_work_moves_with_it() {
    let (shop, blog, _) = shop_and_blog(false);
    let notes =
        json!({ "objective": BLOG_TASK, "session_id": "feed", "decisions": ["Publish in Atom"] });
    leave_work_with(&blog, notes);
    let claude = blog.agent("claude");
    claude.call("create_handoff", json!({ "session_id": "feed", "target_agent": "codex" }));
    claude.call("punch_in", json!({ "resource": "feed.xml" }));
    assert_has!(shop.baton("search RSS").ok(), BLOG_TASK);
    blog.baton("workspace split .").ok();

    let assert_moved = || {
        for (command, text) in [
            ("memory search Atom", "Publish in Atom"),
            ("search Atom", "Publish in Atom"),
            ("search RSS", BLOG_TASK),
            ("log", BLOG_TASK),
            ("lease list", "feed.xml"),
        ] {
            assert_has!(blog.baton(command).ok(), text);
            assert_lacks!(shop.baton(command).ok(), text);
        }
        assert_has!(brief(&blog), "Handoff waiting");
        assert_lacks!(brief(&shop), "Handoff waiting");
    };
    assert_moved();
    shop.baton("rebuild").ok();
    assert_moved();
    shop.baton("verify").ok();
}

#[test]
fn a_project_does_not_keep_the_name_of_the_folder_that_left_it() {
    let (shop, blog, _) = shop_and_blog(false);
    shop.baton("workspace split .").ok();
    let listed = blog.baton("workspace list").json();
    assert_eq!(listed.column("workspaces", "name"), ["blog", "shop"]);
}
