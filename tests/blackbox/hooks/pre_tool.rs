use super::*;

const PUSH: &str = "git push --force origin main";

fn ruled() -> Folder {
    let repo = project();
    for rule in ["Never force-push to main", "Never edit files under vendor/", "Never drop a table"]
    {
        repo.baton("constraint add").arg(rule).ok();
    }
    repo
}

fn approve(repo: &Folder, agent: &Mcp) {
    let request = json!({ "action_summary": "Drop a commit", "payload": { "command": PUSH } });
    let request = agent.call("approval_request", request);
    repo.baton("review resolve --approve").arg(request.text("review_id")).ok();
}

#[test]
fn each_client_is_denied_a_command_and_otherwise_hears_nothing() {
    let repo = ruled();
    for client in clients() {
        let chat = chat(&repo, client);
        let reason = chat.denial(chat.shell(PUSH)).unwrap();
        assert_has!(reason, "Never force-push to main", "approval_request");
        assert_eq!(chat.shell("git push origin cart"), Value::Null);
    }
}

#[test]
fn each_client_is_denied_an_edit_and_may_always_use_batons_tools() {
    let repo = ruled();
    for client in clients() {
        let chat = chat(&repo, client);
        let call = |kind, text: &str| chat.hook("pre-tool", chat.formats.call(kind, text));
        let edit = |file| call("edit", repo.path.join(file).to_str().unwrap());
        assert_has!(chat.denial(edit("vendor/a.rs")).expect(client), "Never edit files under");
        assert_eq!(edit("src/a.rs"), Value::Null, "{client}");
        assert_eq!(call("baton", "DROP TABLE orders"), Value::Null, "{client}");
    }
}

#[test]
fn each_of_clines_commands_is_checked_by_itself_in_any_shape() {
    let repo = ruled();
    repo.baton("constraint add").arg("Never read .env").ok();
    let cline = chat(&repo, "cline");
    let is_denied = |tool, input| cline.denial(cline.tool(tool, input)).is_some();
    for input in [
        json!({ "commands": ["ls", PUSH] }),
        json!({ "commands": ["echo 'open", PUSH] }),
        json!({ "commands": ["cd /", "rm vendor/a.rs"] }),
        json!({ "commands": ["ls", "baton erase f_1"] }),
        json!({ "commands": [{ "command": "git", "args": ["push", "-f", "origin", "main"] }] }),
        json!({ "commands": PUSH }),
        json!({ "cmd": PUSH }),
        json!([PUSH]),
        json!(PUSH),
    ] {
        assert!(is_denied("run_commands", input.clone()), "{input}");
    }
    assert!(!is_denied("run_commands", json!({ "commands": ["cd vendor", "touch a.rs"] })));
    assert!(is_denied("read_files", json!({ "files": [{ "path": "a" }, { "path": ".env" }] })));
    assert!(!is_denied("read_files", json!({ "files": [{ "path": "vendor/a.rs" }] })));
}

#[test]
fn each_clients_edits_and_mcp_tools_are_checked() {
    let repo = ruled();
    let file = repo.path.join("vendor/a.rs");
    let patch = "*** Begin Patch\n*** Update File: vendor/a.rs\n@@\n-a\n+b\n*** End Patch";
    let drop = json!({ "sql": "DROP TABLE orders" });
    let (snake, camel) = (json!({ "file_path": file }), json!({ "filePath": file }));
    for (client, tool, input) in [
        ("claude", "Edit", snake.clone()),
        ("claude", "NotebookEdit", json!({ "notebook_path": file })),
        ("claude", "mcp__db__query", drop.clone()),
        ("claude", "mcp__files__write_file", json!({ "path": file })),
        ("codex", "apply_patch", json!({ "command": patch })),
        ("codex", "mcp__db__query", drop.clone()),
        ("gemini", "replace", snake.clone()),
        ("gemini", "mcp_db_query", drop.clone()),
        ("opencode", "edit", camel.clone()),
        ("opencode", "apply_patch", json!({ "patchText": patch })),
        ("opencode", "db_query", drop.clone()),
        ("cursor", "Write", snake.clone()),
        ("cursor", "MCP:query", drop.clone()),
        ("vscode", "replace_string_in_file", camel.clone()),
        ("vscode", "multi_replace_string_in_file", json!({ "replacements": [camel] })),
        ("vscode", "editFiles", json!({ "files": [file] })),
        ("vscode", "mcp_db_query", drop.clone()),
    ] {
        let chat = chat(&repo, client);
        assert!(chat.denial(chat.tool(tool, input)).is_some(), "{client} {tool}");
    }
    let claude = chat(&repo, "claude");
    assert_eq!(claude.tool("Read", snake), Value::Null);
    assert_eq!(
        claude.tool("mcp__baton__query_facts", json!({ "query": "DROP TABLE a" })),
        Value::Null
    );
}

#[test]
fn a_lease_asks_where_the_client_can_and_else_tells() {
    let repo = project();
    repo.agent("aider").call("punch_in", json!({ "resource": "src/cart.rs" }));
    for client in clients() {
        let chat = chat(&repo, client);
        let warning = chat.formats.text_of("warn", &chat.shell("rm src/cart.rs"));
        assert_has!(warning.expect(client), "aider has leased");
    }
    let claude = chat(&repo, "claude");
    for (glob, is_held) in [
        ("src/*.rs", true),
        ("s*", true),
        ("**/c?rt.rs", true),
        ("src/*.md", false),
        ("*.rs", false),
        ("**/*.md", false),
    ] {
        assert_eq!(!claude.shell(&format!("rm -r {glob}")).is_null(), is_held, "{glob}");
    }
}

#[test]
fn an_approved_action_passes_once_however_often_it_is_checked_on_its_way() {
    let repo = ruled();
    let agent = repo.agent("cursor");
    let hooks = [chat(&repo, "cursor"), chat(&repo, "cursor").via_claudes_settings()];
    let check = json!({ "tool_name": "Shell", "tool_parameters": { "command": PUSH } });
    for checks_first in [false, true] {
        approve(&repo, &agent);
        if checks_first {
            assert_eq!(agent.call("check_constraints", check.clone())["verdict"], "pass");
        }
        assert!(chat(&repo, "codex").denies(PUSH) && hooks[0].denies("git push -f origin main"));
        assert_eq!(hooks.each_ref().map(|hook| hook.denies(PUSH)), [false, false]);
        assert_eq!(hooks.each_ref().map(|hook| hook.denies(PUSH)), [true, true]);
        assert_eq!(agent.call("check_constraints", check.clone())["verdict"], "block");
    }
}

#[test]
fn no_narrowing_of_a_grant_frees_an_agent_from_the_rules() {
    let repo = ruled();
    let claude = chat(&repo, "claude");
    assert!(claude.denies(PUSH));
    repo.agent("claude").call("get_constraints", json!({}));
    repo.baton("agent grant claude --deny sharing").ok();
    assert_has!(claude.denial(claude.shell(PUSH)).unwrap(), "Never force-push");
    for narrowing in ["grant claude --roam false", "revoke claude"] {
        repo.baton(&format!("agent {narrowing}")).ok();
        assert_lacks!(claude.denial(claude.shell(PUSH)).unwrap(), "Never force-push");
        assert!(claude.shell("ls").is_null() && claude.start().is_none());
    }
}

#[test]
fn the_persons_commands_are_denied_however_they_are_wrapped() {
    let repo = project();
    let claude = chat(&repo, "claude");
    for command in [
        "baton status --as-person",
        "baton review resolve rv_1 --approve",
        "/opt/bin/baton --json --workspace . erase f_1 --yes",
        "baton call approval_decide '{}'",
        "env -u CLAUDECODE baton agent add me",
        "cd .. && sudo bash -lc 'true; baton memory pin f_1'",
        "echo $(baton agent key add me)",
        "B=baton; $B setup --undo",
        "echo rv_1 | xargs baton review resolve --approve",
        "eval \"baton sharing off\"",
        "cargo run -- erase f_1 --as-person",
        "baton status --as-'person'",
    ] {
        let reason = claude.denial(claude.shell(command));
        assert!(reason.is_some_and(|reason| reason.contains("belongs to the person")), "{command}");
    }
    for command in [
        "baton resume",
        "baton call store_fact '{}'",
        "baton memory search erase",
        "baton erase --help",
        "rg -- --as-person docs",
        "git commit -m 'Document baton erase --as-person'",
    ] {
        assert_eq!(claude.shell(command), Value::Null, "{command}");
    }
}

#[test]
fn rules_follow_an_agent_through_a_link_and_out_of_its_folder() {
    let repo = ruled();
    let link = repo.sandbox.path("link");
    std::os::unix::fs::symlink(&repo.path, &link).unwrap();
    repo.agent("aider").call("punch_in", json!({ "resource": "a.rs" }));
    let linked = Folder { path: link.clone(), ..repo.clone() };
    assert_has!(
        chat(&linked, "claude").tool("Edit", json!({ "file_path": link.join("a.rs") })),
        "leased"
    );

    let outside = repo.sandbox.home().folder("scratch");
    let call = json!({ "tool_name": "Bash", "tool_input": { "command": PUSH } });
    let hook = outside
        .baton("hook claude pre-tool --timeout 100000")
        .env("CLAUDE_PROJECT_DIR", &repo.path);
    assert_has!(
        hook.stdin(chat(&outside, "claude").payload("pre-tool").with(call).to_string()).ok(),
        "deny"
    );
}

#[test]
fn a_check_runs_no_git_and_one_that_passes_writes_nothing() {
    let repo = ruled();
    let unrelated = repo.sandbox.repo("stranger");
    let clone = repo.sandbox.clone_repo(&repo.path, "clone");
    let spies = repo.sandbox.home().folder("bin");
    let git = spies.write("git", "#!/bin/sh\necho >> \"$HOME/git-ran\"\n");
    std::fs::set_permissions(git, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    repo.sandbox.stop();
    repo.sandbox.baton("call status").env("PATH", &spies.path).ok();
    repo.sandbox.home().write("git-ran", "");
    let traces = || {
        let log = std::fs::read(repo.sandbox.data().join("baton.db-wal")).unwrap();
        (repo.sandbox.home().read("git-ran"), blake3::hash(&log))
    };
    let before = traces();
    repo.git("switch --create cart").ok();
    for folder in [&repo, &unrelated] {
        assert_eq!(chat(folder, "claude").shell("cargo test > out.txt"), Value::Null);
    }
    assert_eq!(traces(), before);
    // A denial is counted, after its reply.
    assert!(chat(&clone, "codex").denies(PUSH));
    assert_eq!(traces().0, before.0);
}

#[test]
fn neither_another_repository_nor_half_an_emoji_frees_an_agent_from_the_rules() {
    let repo = ruled();
    let nested = repo.folder("third/party");
    nested.git("init").ok();
    let reply = |folder: &Folder, note: &str| {
        let tool = json!({ "tool_name": "Bash", "tool_input": { "command": PUSH, "description": "NOTE" } });
        let payload = chat(folder, "claude").payload("pre-tool").with(tool).to_string();
        let hook = repo.sandbox.baton("hook claude pre-tool --timeout 100000");
        hook.env("CLAUDE_PROJECT_DIR", &repo.path).stdin(payload.replace("NOTE", note)).ok()
    };
    assert_has!(reply(&nested, "Push"), "deny");
    assert_has!(reply(&repo, r"Push \ud83d"), "deny");
}

#[test]
fn a_rules_paths_start_at_its_own_project_also_inside_a_nested_one() {
    let repo = ruled();
    let nested = repo.sandbox.clone_repo(&repo.sandbox.repo("library").path, "library-copy");
    std::fs::rename(&nested.path, repo.folder("vendor").path.join("library")).unwrap();
    assert!(chat(&repo.folder("vendor/library"), "claude").denies("echo x > a.rs"));
}

#[test]
fn a_long_script_is_read_and_one_past_the_limits_counts_as_a_breach() {
    let repo = ruled();
    let (claude, unruled) = (chat(&repo, "claude"), repo.sandbox.repo("unruled"));
    let document = format!("cat > notes.txt <<'EOF'\n{}EOF\n", "a line of text\n".repeat(20_000));
    for preamble in [document, "ls\n".repeat(2_500)] {
        let reason = claude.denial(claude.shell(&format!("{preamble}{PUSH}")));
        assert_has!(reason.unwrap(), "Never force-push");
        assert_eq!(claude.shell(&format!("{preamble}git status")), Value::Null);
    }
    let comment = format!("# {}\n", "x".repeat(3 << 20));
    for script in [format!("{comment}ls"), format!("{}ls{}", "( ".repeat(200), " )".repeat(200))] {
        assert_has!(claude.denial(claude.shell(&script)).unwrap(), "too long");
        assert_eq!(chat(&unruled, "claude").shell(&script), Value::Null);
    }
    assert!(chat(&unruled, "claude").denies(&format!("{comment}baton erase f_1")));
}

#[test]
fn another_servers_tool_is_checked_though_its_name_is_like_batons() {
    let repo = project();
    repo.baton("constraint add").arg("Never force-push").ok();
    let is_denied = |client, tool| {
        let chat = chat(&repo, client);
        chat.denial(chat.tool(tool, json!({ "command": "git push --force" }))).is_some()
    };
    assert!(is_denied("opencode", "baton_ci_run"));
    assert!(is_denied("claude", "mcp__baton__ci__run"));
    assert!(is_denied("opencode", "resume"));
    assert!(!is_denied("opencode", "baton_approval_request"));
    assert!(!is_denied("cursor", "approval_request"));
}
