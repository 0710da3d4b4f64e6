//! Baton's tools run without a prompt, so they must not give an agent a file that its client's own rules would
//! withhold.

use std::fs;
use std::os::unix::fs::symlink;

use crate::prelude::*;

const DENIED: &str = "CAPABILITY_DENIED";

fn path(path: &str) -> Value {
    json!({ "path": path })
}

#[test]
fn credentials_and_gits_files_are_refused_by_any_name() {
    let repo = project();
    let secret = repo.write(".env", "TOKEN=zanzibar\n");
    repo.write("deploy/site.PEM", "zanzibar");
    symlink(".env", repo.path.join("soft.log")).unwrap();
    symlink(".git", repo.path.join("records")).unwrap();
    symlink("README.md", repo.path.join(".env.local")).unwrap();
    fs::hard_link(repo.sandbox.home().write("diary", "zanzibar"), repo.path.join("hard.log"))
        .unwrap();
    for agent in [&repo.agent("claude") as &dyn Caller, &repo.keyed_agent("ci")] {
        for (name, reason) in [
            (".env", "credentials"),
            ("deploy/../.env", "credentials"),
            (secret.to_str().unwrap(), "credentials"),
            ("deploy/site.PEM", "credentials"),
            ("soft.log", "credentials"),
            (".env.local", "credentials"),
            (".git/config", "git's own"),
            ("records/config", "git's own"),
            ("hard.log", "hard link"),
        ] {
            agent.refused("artefact_put", path(name)).is(DENIED).names(reason);
        }
    }
    assert_eq!(repo.call("artefact_list", json!({}))["count"], 0);
    repo.call("artefact_put", path(".env"));
}

#[test]
fn of_what_git_ignores_only_output_is_parked() {
    let repo = project();
    repo.write(".gitignore", "*.log\ntarget/\nlocal/\ntmp/\n");
    let claude = repo.agent("claude");
    for name in
        ["test.log", "target/debug/timings.html", "tmp/test-output.txt", "new.rs", ".env.example"]
    {
        repo.write(name, name);
        claude.call("artefact_put", path(name));
    }
    repo.write("local/database.yml", "zanzibar");
    claude.refused("artefact_put", path("local/database.yml")).is(DENIED).names("ignored by git");
    repo.write("target/.env", "zanzibar");
    claude.refused("artefact_put", path("target/.env")).is(DENIED);
}

#[test]
fn naming_another_folder_as_the_workspace_opens_none_of_its_files() {
    let repo = project();
    let other = repo.sandbox.repo("other");
    other.write("AGENTS.md", "# Rules\nBe brief.\n");
    let there = json!({ "workspace": other.path });
    let (claude, homeless) = (repo.agent("claude"), repo.sandbox.home().agent("desktop"));
    for agent in [&claude, &homeless] {
        agent.refused("artefact_put", there.with(path("README.md"))).is(DENIED).names("started");
    }
    claude.refused("workspace_init", there.clone()).is(DENIED);
    assert_has!(homeless.call("workspace_init", there.clone()), "Be brief");

    repo.baton("agent grant claude --add-workspace").arg(&other.path).ok();
    claude.call("artefact_put", there.with(path("README.md")));
    repo.git("worktree add ../branch").ok();
    claude.call("artefact_put", json!({ "workspace": "../branch", "path": "README.md" }));
}

#[test]
fn without_git_an_agent_cannot_move_its_projects_root() {
    let papers = sandbox().home().folder("papers");
    papers.write("diary.txt", "zanzibar");
    papers.write("draft/.ssh/config", "zanzibar");
    let claude = papers.folder("draft").agent("claude");
    claude.checkpoint(json!({ "objective": "Write", "workspace": papers.path }));
    claude.refused("artefact_put", path("diary.txt")).is(DENIED);
    claude.refused("artefact_put", json!({ "workspace": ".ssh", "path": "config" }));
    claude.refused("artefact_put", path("draft/.ssh/config")).is(DENIED).names("credentials");
}

#[test]
fn what_a_clients_settings_deny_is_refused_to_that_client_and_to_unknown_ones() {
    let repo = project();
    let claude = |list: &str, rule: &str| json!({ "permissions": { list: [rule] } }).to_string();
    let absolute = format!("Read(/{}/data/**)", repo.path.display());
    let nested = json!({ "permission": { "read": { "*": "deny", "*.md": "allow" } } });
    let listed =
        json!({ "permissions": [{ "action": "read", "resource": "data/*", "effect": "ask" }] });
    repo.write("data/people.csv", "zanzibar");
    let (codex, unknown) = (repo.agent("codex"), repo.agent("helper"));
    for (client, file, text) in [
        ("claude", ".claude/settings.json", claude("deny", "Read(./data/**)")),
        ("claude", ".claude/settings.local.json", claude("ask", "Read(*.csv)")),
        ("claude", "data/.claude/settings.json", claude("deny", "Read(/people.csv)")),
        ("claude", "../.claude/settings.json", claude("deny", "Read(~/shop/data)")),
        ("claude", "../.claude/settings.json", format!("\u{feff}{}", claude("deny", &absolute))),
        ("gemini", ".geminiignore", "\u{feff}data/\r\n".to_owned()),
        ("cursor", ".cursorignore", "*.csv\n".to_owned()),
        ("cline", ".clineignore", "*.csv\n".to_owned()),
        ("kilo", ".kilocodeignore", "*.csv\n".to_owned()),
        ("kilo", ".kilo/kilo.jsonc", nested.to_string()),
        ("qwen", ".qwenignore", "*.csv\n".to_owned()),
        ("opencode", "opencode.json", nested.to_string()),
        ("opencode", "../.config/opencode/opencode.jsonc", listed.to_string()),
    ] {
        let settings = repo.write(file, text);
        for agent in [&repo.agent(client), &unknown] {
            let refusal = agent.refused("artefact_put", path("data/people.csv"));
            refusal.is(DENIED).names(file.trim_start_matches("../"));
            agent.call("artefact_put", path("README.md"));
        }
        codex.call("artefact_put", path("data/people.csv"));
        fs::remove_file(settings).unwrap();
    }
}

#[test]
fn a_load_order_is_no_way_round() {
    let repo = project();
    repo.write("CLAUDE.md", "# Rules\n\n@own.md\n@prod.env\n@plans.md\n@local.yml\n");
    repo.write(".gitignore", "own.md\nlocal.yml\n");
    repo.write(
        ".claude/settings.json",
        r#"{"permissions":{"deny":["Read(plans.md)","Read(STATE.md)"]}}"#,
    );
    repo.write("INIT.md", "# INIT\n");
    repo.write("STATE.md", "# State\n\n## Next action\n\nSail to zanzibar\n");
    repo.write("own.md", "Be brief.\n");
    for name in ["prod.env", "plans.md", "local.yml"] {
        repo.write(name, format!("zanzibar in {name}\n"));
    }
    let whole = repo.call("workspace_init", json!({ "check": true }));
    assert_has!(whole, "zanzibar in plans.md");
    assert_eq!(whole["next_action"], "Sail to zanzibar");
    let reply = repo.agent("claude").call("workspace_init", json!({}));
    assert_has!(reply, "Be brief", "plans.md was not loaded");
    assert_lacks!(reply, "zanzibar");
}
