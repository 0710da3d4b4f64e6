//! The less usual ways in which a client runs a command or reads a file.

use super::*;

fn ruled() -> Folder {
    let repo = project();
    for rule in ["Never force-push", "Never read .env"] {
        repo.baton("constraint add").arg(rule).ok();
    }
    repo
}

#[test]
fn tasks_typed_commands_and_batches_of_reads_are_checked() {
    let repo = ruled();
    let task = |command, args| json!({ "workspaceFolder": repo.path, "task": { "type": "shell", "command": command, "args": args } });
    for (client, tool, input, is_denied) in [
        ("vscode", "create_and_run_task", task("git push --force", json!([])), true),
        ("vscode", "create_and_run_task", task("git push", json!(["--force"])), true),
        ("vscode", "create_and_run_task", task("sh", json!(["-c", "git push --force"])), true),
        ("vscode", "create_and_run_task", task("echo", json!(["git push --force"])), false),
        ("vscode", "send_to_terminal", json!({ "id": "1", "command": "git push -f" }), true),
        ("codex", "write_stdin", json!({ "session_id": 1, "chars": "git push -f\r" }), true),
        ("codex", "write_stdin", json!({ "session_id": 1, "chars": "y\n" }), false),
        ("codex", "write_stdin", json!({ "session_id": 1 }), false),
        ("copilot", "write_bash", json!({ "shellId": "1", "input": "git push -f{enter}" }), true),
        ("gemini", "read_many_files", json!({ "include": ["README.md", ".env"] }), true),
        ("gemini", "read_many_files", json!({ "include": ["**/.env"] }), true),
        (
            "gemini",
            "read_many_files",
            json!({ "include": ["src/*.rs"], "exclude": [".env"] }),
            false,
        ),
    ] {
        let chat = chat(&repo, client);
        let reply = chat.tool(tool, input.clone());
        assert_eq!(!reply.is_null(), is_denied, "{tool} {input}: {reply}");
        assert_eq!(chat.denial(reply).is_some(), is_denied, "{tool} {input}");
    }
}

#[test]
fn a_command_in_a_claude_skill_is_denied_under_its_own_event() {
    let repo = ruled();
    let claude = chat(&repo, "claude");
    let event = json!({ "hook_event_name": "PreSkillShellCommand" });
    let reply = claude.hook("pre-tool", claude.shell_call("git push --force").with(event));
    assert_eq!(reply["hookSpecificOutput"]["hookEventName"], "PreSkillShellCommand");
    assert!(claude.denial(reply).is_some());
}

#[test]
fn codex_stays_under_its_projects_rules_in_any_workdir() {
    let repo = ruled();
    let codex = chat(&repo, "codex");
    for workdir in
        [repo.sandbox.home(), repo.sandbox.home().folder("notes"), repo.sandbox.repo("blog")]
    {
        let call = codex.shell_call("git push --force").with(json!({ "cwd": workdir.path }));
        let hook = repo.baton("hook codex pre-tool --timeout 100000");
        let reply = hook.stdin(codex.payload("pre-tool").with(call).to_string()).ok();
        assert_has!(reply, "deny", "Never force-push");
    }
}

#[test]
fn codex_may_not_start_a_shell_to_type_into_where_a_rule_blocks() {
    let repo = ruled();
    let codex = chat(&repo, "codex");
    assert_has!(codex.denial(codex.shell("bash -i")).unwrap(), "here-document", "approval_request");
    assert_eq!(codex.shell("bash -c ls"), Value::Null);
    assert_eq!(chat(&repo, "claude").shell("bash -i"), Value::Null);
    assert_eq!(chat(&repo.sandbox.repo("unruled"), "codex").shell("bash -i"), Value::Null);
}
