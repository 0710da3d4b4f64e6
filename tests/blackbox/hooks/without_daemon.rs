//! A rule still blocks an action when the daemon is stopped, hung or unable to start.

use super::*;

const PUSH: &str = "git push --force";

/// Runs the hook with its usual timeout, as a client does.
fn pre_tool(chat: &Chat, command: &str) -> Value {
    let payload = chat.payload("pre-tool").with(chat.shell_call(command)).to_string();
    let hook = || chat.folder.sandbox.baton("hook").arg(chat.client).arg("pre-tool");
    let mut printed = String::new();
    // Retry if the hook reports that its own check timed out, which can happen on a loaded machine.
    eventually("the hook has had time for its check", || {
        printed = hook().stdin(&payload).ok();
        !["The check took", "Reading the payload took"].iter().any(|late| printed.contains(late))
    });
    if printed.is_empty() { Value::Null } else { serde_json::from_str(&printed).unwrap() }
}

fn decision(folder: &Folder, command: &str) -> String {
    let reply = pre_tool(&chat(folder, "claude"), command);
    match reply["hookSpecificOutput"]["permissionDecision"].as_str() {
        Some(decision) => decision.to_owned(),
        None if reply.is_null() => "pass".to_owned(),
        None => reply.to_string(),
    }
}

/// Runs `check` while no daemon can start.
fn while_stopped<T>(sandbox: &Sandbox, check: impl FnOnce() -> T) -> T {
    let settings = sandbox.data().join("config.toml");
    let usual = std::fs::read(&settings).unwrap_or_default();
    sandbox.stop();
    std::fs::write(&settings, "port = 'any'").unwrap();
    let found = check();
    std::fs::write(&settings, usual).unwrap();
    found
}

fn while_hung<T>(sandbox: &Sandbox, check: impl FnOnce() -> T) -> T {
    struct Paused(Folder, Value);
    impl Drop for Paused {
        fn drop(&mut self) {
            self.0.run("sh", "-c").arg(format!("kill -CONT {}", self.1)).ok();
        }
    }
    sandbox.baton("call status").ok();
    let paused = Paused(sandbox.home(), sandbox.status()["pid"].clone());
    paused.0.run("sh", "-c").arg(format!("kill -STOP {}", paused.1)).ok();
    check()
}

fn forbid(folder: &Folder, rule: &str, severity: &str) -> String {
    let rule = json!({ "assertion": rule, "severity": severity });
    folder.call("declare_constraint", rule).text("constraint_id").to_owned()
}

#[test]
fn the_verdict_is_the_same_with_the_daemon_running_stopped_and_hung() {
    let shop = sandbox().repo("shop");
    let (sandbox, home) = (&shop.sandbox, shop.sandbox.home());
    shop.git("remote add origin git@example.com:team/shop.git").ok();
    forbid(&shop, "Never force-push", "critical");
    forbid(&home, "Never drop a table", "high");
    let essay = home.folder("essay");
    forbid(&essay, "Never edit files under drafts/", "critical");

    let same_remote = sandbox.repo("same-remote");
    same_remote.git("remote add origin https://example.com/team/shop").ok();
    let [loose, packed] = ["loose", "packed"].map(|name| {
        let clone = sandbox.clone_repo(&shop.path, name);
        clone.git("remote remove origin").ok();
        clone
    });
    packed.git("gc --quiet").ok();
    let from_template = sandbox.clone_repo(&shop.path, "from-template");
    from_template.git("remote set-url origin https://example.com/team/other").ok();
    let cases = [
        (shop.clone(), PUSH, "deny"),
        (shop.clone(), "git status", "pass"),
        (shop.clone(), "psql -c 'DROP TABLE orders'", "ask"),
        (sandbox.repo("shop/nested"), PUSH, "deny"),
        (same_remote, PUSH, "deny"),
        (loose, PUSH, "deny"),
        (packed, PUSH, "deny"),
        (from_template, PUSH, "pass"),
        (essay.folder("drafts"), "echo x > one.md", "deny"),
        (home, "baton status --as-person", "deny"),
    ];
    let check = |state: &str| {
        for (folder, command, expected) in &cases {
            assert_eq!(decision(folder, command), *expected, "{state}: {:?}", folder.path);
        }
    };
    while_hung(sandbox, || check("hung"));
    while_stopped(sandbox, || check("stopped"));
    sandbox.baton("call status").ok();
    check("running");
}

#[test]
fn without_the_daemon_an_approval_lifts_nothing_and_is_not_used_up() {
    let repo = project();
    forbid(&repo, "Never force-push", "critical");
    let request = json!({ "action_summary": "Drop a commit", "payload": { "command": PUSH } });
    let request = repo.agent("claude").call("approval_request", request);
    repo.baton("review resolve --approve").arg(request.text("review_id")).ok();
    while_stopped(&repo.sandbox, || {
        for client in clients() {
            let chat = chat(&repo, client);
            assert_has!(chat.denial(pre_tool(&chat, PUSH)).unwrap(), "Never force-push");
        }
    });
    std::fs::remove_file(repo.sandbox.data().join("hook-outages.jsonl")).unwrap();
    assert!(!chat(&repo, "claude").denies(PUSH));
}

#[test]
fn a_verdict_does_not_wait_for_the_writer() {
    let repo = project();
    forbid(&repo, "Never force-push", "critical");
    let clone = repo.sandbox.clone_repo(&repo.path, "clone");
    let other_writer = rusqlite::Connection::open(repo.sandbox.data().join("baton.db")).unwrap();
    other_writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    // This hook has a long timeout and the daemon is healthy, so the denial comes from the daemon.
    assert!(chat(&clone, "codex").denies(PUSH));
}

#[test]
fn every_change_is_in_the_rules_file_before_it_is_acknowledged() {
    let repo = project();
    let (sandbox, linked) = (&repo.sandbox, repo.sandbox.repo("linked"));
    // Kill the daemon right after each change, to show that the hook's rules file was already up to date.
    let expect = |folder: &Folder, expected: &str, after: &str| {
        sandbox.kill();
        assert_eq!(while_stopped(sandbox, || decision(folder, PUSH)), expected, "after {after}");
    };
    let id = forbid(&repo, "Never force-push", "critical");
    expect(&repo, "deny", "declaring");
    let backup = sandbox.path("backup.tar");
    repo.baton("backup").arg(&backup).ok();
    repo.baton("rebuild").ok();
    repo.baton("workspace link").arg(&linked.path).ok();
    expect(&linked, "deny", "linking");
    repo.baton("constraint suspend").arg(&id).ok();
    expect(&repo, "pass", "suspending");
    repo.baton("constraint resume").arg(&id).ok();
    repo.baton("erase --yes").arg(&id).ok();
    expect(&repo, "pass", "erasing");
    assert_eq!(sandbox.home().folder("../data").files_holding("Never force-push").len(), 0);

    let next = crate::prelude::sandbox();
    let clone = next.clone_repo(&repo.path, "clone");
    next.baton("restore --yes").arg(&backup).ok();
    assert_eq!(while_stopped(&next, || decision(&clone, PUSH)), "deny");
}

#[test]
fn a_rule_that_arrives_by_sync_holds_without_the_daemon() {
    let (repo, other) = (project(), sandbox());
    forbid(&repo, "Never force-push", "critical");
    let remote = repo.sandbox.path("remote");
    let invite = repo.baton("sync init").arg(&remote).json();
    repo.baton("sync").ok();
    other.baton("sync join --invite").arg(invite.text("invite")).arg(&remote).ok();
    other.kill();
    let clone = other.clone_repo(&repo.path, "clone");
    assert_eq!(while_stopped(&other, || decision(&clone, PUSH)), "deny");
}

#[test]
fn with_no_verdict_the_person_is_told_in_each_client_and_a_daemon_mends_the_file() {
    let repo = project();
    forbid(&repo, "Never force-push", "critical");
    let file = repo.sandbox.data().join("rules.json");
    let mode = std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap());
    assert_eq!(mode & 0o777, 0o600);
    while_stopped(&repo.sandbox, || {
        std::fs::write(&file, "{").unwrap();
        for client in clients() {
            let chat = chat(&repo, client);
            let notice = chat.formats.text_of("notice", &pre_tool(&chat, "ls")).unwrap();
            assert_has!(notice, "could not be checked", "rules.json");
        }
        assert_eq!(decision(&repo, "baton erase f_1"), "deny");
        // Delete the rules file, as if Baton had just been upgraded from a release that had none.
        std::fs::remove_file(&file).unwrap();
        assert_has!(decision(&repo, "ls"), "could not be checked");
    });
    repo.baton("call status").ok();
    assert_eq!(while_stopped(&repo.sandbox, || decision(&repo, PUSH)), "deny");
}

#[test]
fn with_a_damaged_store_the_rules_hold_and_the_person_is_told() {
    let repo = project();
    forbid(&repo, "Never force-push", "critical");
    repo.sandbox.stop();
    std::fs::write(repo.sandbox.data().join("baton.db"), "no database".repeat(1000)).unwrap();
    assert_eq!(decision(&repo, PUSH), "deny");
    eventually("the daemon has failed in time", || decision(&repo, "ls").contains("STORE_DAMAGED"));
}

#[test]
fn a_payload_that_is_too_large_or_too_deep_is_denied_under_a_critical_rule() {
    let repo = project();
    forbid(&repo, "Never force-push", "critical");
    for input in [format!("{:?}", "x".repeat(25 << 20)), "[".repeat(500) + &"]".repeat(500)] {
        let payload = format!(r#"{{"tool_name":"Bash","tool_input":{input}}}"#);
        let hook = || repo.baton("hook claude pre-tool --timeout 100000").stdin(&payload);
        assert_has!(hook().ok(), "\"deny\"", "TOO_LARGE");
    }
}

#[test]
fn a_projects_rules_hold_for_what_reaches_into_it_from_outside() {
    let shop = sandbox().repo("shop");
    let blog = shop.sandbox.repo("blog");
    forbid(&shop, "Never force-push", "critical");
    forbid(&shop, "Never edit files under migrations/", "critical");
    let absolute = format!("echo x > '{}/migrations/1.sql'", shop.path.display());
    let cases = [
        ("git -C ../shop push -f", "deny"),
        ("git --git-dir=../shop/.git push -f", "deny"),
        ("cd ../shop && git push -f", "deny"),
        ("echo x > ../shop/migrations/1.sql", "deny"),
        (absolute.as_str(), "deny"),
        ("GIT_DIR=../shop/.git git push -f", "deny"),
        ("cd ../shop; cd /tmp; cd -; rm migrations/1.sql", "deny"),
        ("cd ../shop; pushd /tmp; popd; rm migrations/1.sql", "deny"),
        ("cd ../shop; cd -; git push -f", "pass"),
        ("pushd ../shop; popd; git push -f", "pass"),
        ("git -C ../shop status && git push -f", "pass"),
        ("cat ../shop/migrations/1.sql > migrations/1.sql", "pass"),
    ];
    let check = |state: &str| {
        for (command, expected) in cases {
            assert_eq!(decision(&blog, command), expected, "{state}: {command}");
        }
    };
    check("running");
    while_stopped(&shop.sandbox, || check("stopped"));
}

#[test]
fn an_imported_rule_holds_without_the_daemon_only_if_it_was_trusted() {
    let ours = project();
    let theirs = sandbox().clone_repo(&ours.path, "shop");
    forbid(&theirs, "Never force-push", "critical");
    let file = theirs.sandbox.path("export.jsonl");
    theirs.baton("export").arg(&file).ok();
    for (import, expected) in [("import", "pass"), ("import --trust", "deny")] {
        ours.baton(import).arg(&file).ok();
        assert_eq!(while_stopped(&ours.sandbox, || decision(&ours, PUSH)), expected);
    }
}

#[test]
fn tasks_links_and_taught_commands_are_checked_with_and_without_the_daemon() {
    let code = sandbox().home().folder("code");
    let shop = code.folder("shop");
    shop.git("init --quiet").ok();
    shop.write("package.json", "\u{feff}{\"scripts\": {\"fresh\": \"prisma migrate reset\"}}");
    shop.write("Makefile", "ship:\r\n\tgit push --force\r\ncheck:\r\n\tgit status\r\n");
    shop.write("AGENTS.md", "");
    shop.write("docs/guide.md", "");
    for (link, target) in
        [("CLAUDE.md", "AGENTS.md"), ("GUIDE.md", "docs/guide.md"), ("pages", "docs")]
    {
        std::os::unix::fs::symlink(target, shop.path.join(link)).unwrap();
    }
    shop.baton("constraint add --starter").ok();
    for rule in ["Never edit AGENTS.md", "Never edit GUIDE.md", "Never create files in docs/"] {
        forbid(&shop, rule, "critical");
    }
    shop.baton("constraint add").arg("Mind the widgets").arg("--stops").arg("wctl purge").ok();
    let cases = [
        (&shop, "pnpm fresh", "deny"),
        (&shop, "make ship", "deny"),
        (&shop, "make check", "pass"),
        (&shop, "echo x >> CLAUDE.md", "deny"),
        (&shop, "echo x >> docs/guide.md", "deny"),
        (&shop, "touch pages/new.md", "deny"),
        (&shop, "rm CLAUDE.md", "pass"),
        (&shop, "rm -r ~/code/shop/build", "pass"),
        (&shop, "rm -r ~/code/blog", "deny"),
        (&shop, r"Remove-Item $HOME\notes -Recurse", "deny"),
        (&shop, "direnv exec . wctl purge", "deny"),
        (&code, "cd shop && git push -f", "deny"),
        (&code, "make -C shop ship", "deny"),
        (&code, "cd shop && wctl purge", "deny"),
    ];
    let check = |state: &str| {
        for (folder, command, expected) in cases {
            assert_eq!(decision(folder, command), expected, "{state}: {command}");
        }
    };
    let claude = chat(&shop, "claude");
    let reply = claude.tool("PowerShell", json!({ "command": r"rm $HOME\notes -Recurse" }));
    assert!(claude.denial(reply).is_some());
    check("running");
    while_stopped(&shop.sandbox, || check("stopped"));
}
