//! Agents' identities and permissions.

use crate::prelude::*;

#[test]
fn a_key_is_shown_once_and_stored_hashed() {
    let repo = project();
    let added = repo.baton("agent add ci").json();
    let key = added.text("key");
    repo.sandbox.http().with_key(key).save("task", json!({}));

    let listed = repo.baton("agent list").json();
    assert_eq!(listed.column("agents", "name"), ["ci"]);
    assert_lacks!(listed, key);
    let data = repo.folder(repo.sandbox.data());
    assert_eq!(data.files_holding(key).len(), 0);
    assert_ne!(data.files_holding("task").len(), 0);
}

#[test]
fn each_key_is_revoked_alone() {
    let repo = project();
    let first = repo.baton("agent add ci").json();
    let second = repo.baton("agent key add ci").json();
    let [old, new] = [&first, &second].map(|added| repo.sandbox.http().with_key(added.text("key")));
    old.save("task", json!({ "n": 1 }));

    repo.baton("agent key revoke").arg(first.text("key_id")).ok();

    old.get("/v1/sessions").problem(401).is("REVOKED");
    assert_eq!(new.state("task"), json!({ "n": 1 }));
    assert_has!(repo.baton("agent key list").ok(), first.text("key_id"), second.text("key_id"));
}

#[test]
fn revoking_an_agent_reaches_its_open_connections() {
    let repo = project();
    let (rest, stdio) = (repo.keyed_agent("ci"), repo.agent("ci"));
    stdio.save("task", json!({}));

    repo.baton("agent revoke ci").ok();

    for caller in [&rest as &dyn Caller, &stdio, &repo.agent("ci")] {
        caller.refused("get_session", json!({ "session_id": "task" })).is("REVOKED");
    }
}

#[test]
fn a_grant_limits_capabilities() {
    let repo = project();
    let added = repo.call("agent_add", json!({ "name": "ci", "capabilities": ["sessions"] }));
    let ci = repo.sandbox.http().with_key(added.text("key"));

    ci.save("task", json!({}));
    ci.refused("session_checkpoint", json!({ "session_id": "task", "token_budget": 100 }))
        .is("CAPABILITY_DENIED");
}

#[test]
fn a_grant_limits_workspaces() {
    let repo = project();
    let other = repo.sandbox.repo("payroll");
    let theirs = other.agent("claude").checkpoint(json!({ "objective": "Run the payroll" }));
    let ci = repo.keyed_agent("ci");

    ci.checkpoint(json!({ "workspace": repo.path, "objective": "Build the shop" }));
    let outside = json!({ "session_id": "s", "token_budget": 100, "workspace": other.path });
    ci.refused("session_checkpoint", outside).is("CAPABILITY_DENIED");
    assert_lacks!(
        ci.refused("get_work", json!({ "work_id": theirs["work_id"] })),
        "Run the payroll"
    );
    let everywhere = ci.call("list_work", json!({ "all_workspaces": true }));
    assert_eq!(everywhere.column("work", "objective"), ["Build the shop"]);
}

#[test]
fn no_agent_can_do_what_belongs_to_the_person() {
    let repo = project();
    let ci = repo.keyed_agent("ci");
    for (operation, arguments) in [
        ("agent_add", json!({ "name": "friend" })),
        ("agent_key_add", json!({ "name": "ci" })),
        ("agent_revoke", json!({ "name": "ci" })),
        ("sharing_set", json!({ "enabled": true })),
        ("workspace_link", json!({ "other": repo.path })),
        ("secrets_move", json!({ "to": "file" })),
        ("audit", json!({})),
    ] {
        ci.refused(operation, arguments.clone()).is("CAPABILITY_DENIED");
        let in_shell =
            repo.baton("call").arg(operation).arg(arguments.to_string()).env("CLAUDECODE", "1");
        in_shell.refused().is("CAPABILITY_DENIED");
    }
    ci.refused("stop", json!({})).is("CAPABILITY_DENIED");
}

#[test]
fn an_agents_shell_needs_as_person_which_is_recorded() {
    let repo = project();
    for variable in ["CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI", "OPENCODE", "CURSOR_AGENT"] {
        repo.baton("agent add ci")
            .env(variable, "1")
            .refused()
            .is("CAPABILITY_DENIED")
            .names("--as-person");
    }

    repo.baton("agent add ci --as-person").env("CLAUDECODE", "1").ok();

    assert_has!(repo.baton("audit").json(), "--as-person", "agent_add", "claude");
}

#[test]
fn a_shell_is_told_from_the_persons_terminal_by_its_variables() {
    let repo = project();
    for (variables, agent) in [
        ("COPILOT_CLI=1 AI_AGENT=github_copilot_vscode_agent", Some("copilot")),
        ("COPILOT_AGENT=1", Some("vscode")),
        ("AI_AGENT=github_copilot_vscode_agent", Some("vscode")),
        ("AI_AGENT=claude-code_2-1-358_agent", Some("claude")),
        ("AI_AGENT=Acme@1.2", Some("acme")),
        ("AI_AGENT=1", Some("agent")),
        ("AI_AGENT=person", Some("agent")),
        ("AI_AGENT=", None),
        ("CLAUDECODE=1 TERM_PROGRAM=vscode", None),
        ("CLAUDECODE=1 CLAUDE_CODE_SSE_PORT=4000", None),
        ("CLAUDECODE=1 TERMINAL_EMULATOR=JetBrains-JediTerm", None),
        ("CLAUDECODE=1 TERM_PROGRAM=vscode CLAUDE_CODE_CHILD_SESSION=1", Some("claude")),
        ("CLAUDECODE=1 CODEX_THREAD_ID=1", Some("codex")),
    ] {
        let pairs = variables.split(' ').filter_map(|pair| pair.split_once('='));
        let audit =
            pairs.fold(repo.baton("audit"), |command, (name, value)| command.env(name, value));
        match agent {
            Some(agent) => drop(audit.refused().names(&format!("not to {agent}."))),
            None => drop(audit.ok()),
        }
    }
}

#[test]
fn in_an_agents_shell_the_command_acts_as_that_agent() {
    let repo = project();
    repo.agent("claude").save("task", json!({ "n": 1 }));
    let get = |variable| repo.baton(r#"call get_session {"session_id":"task"}"#).env(variable, "1");

    assert_eq!(get("CLAUDECODE").json()["state"], json!({ "n": 1 }));
    get("CODEX_THREAD_ID").refused().is("NOT_FOUND");

    // Kilo also sets the variable of OpenCode, from which it was forked.
    repo.agent("kilo").save("task", json!({ "n": 2 }));
    assert_eq!(get("KILO").env("OPENCODE", "1").json()["state"], json!({ "n": 2 }));
}

#[test]
fn the_key_of_a_roaming_agent_reads_its_state_and_does_not_roam() {
    let repo = project();
    let other = repo.sandbox.repo("payroll");
    let stdio = other.agent("claude");
    stdio.save("task", json!({ "n": 1 }));
    let saved = stdio.checkpoint(json!({ "session_id": "task", "objective": "Run the payroll" }));
    let key = repo.keyed_agent("claude");

    key.refused("resume", json!({ "workspace": other.path })).is("CAPABILITY_DENIED");
    key.refused("resume", json!({ "work_id": saved["work_id"] })).is("CAPABILITY_DENIED");
    let session = key.call("get_session", json!({ "session_id": "task" }));
    assert_eq!(session["state"], json!({ "n": 1 }));
    assert_lacks!(session, "Run the payroll");
    assert_has!(stdio.resume(300), "Run the payroll");
}

#[test]
fn a_grant_is_edited_by_the_person_and_holds_from_the_next_call() {
    let repo = project();
    let (ci, other) = (repo.keyed_agent("ci"), repo.sandbox.repo("other"));
    other
        .agent("claude")
        .call("store_fact", json!({ "entity": "api", "key": "port", "value": "80" }));
    let there = json!({ "workspace": other.path });
    ci.refused("query_facts", there.clone()).is("CAPABILITY_DENIED");

    let admit = || repo.baton("agent grant ci --add-workspace").arg(&other.path);
    admit().env("CLAUDECODE", "1").refused().is("CAPABILITY_DENIED");
    admit().ok();
    assert_eq!(ci.call("query_facts", there.clone()).column("rows", "value"), ["80"]);

    repo.baton("agent grant ci --deny memory").ok();
    ci.refused("query_facts", there.clone()).is("CAPABILITY_DENIED").names("memory");
    repo.baton("agent grant ci --allow memory --remove-workspace").arg(&other.path).ok();
    ci.call("query_facts", json!({}));
    ci.refused("query_facts", there).is("CAPABILITY_DENIED");
}
