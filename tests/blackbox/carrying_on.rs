//! `baton continue`, with a shell script in each client's place. `tests/clients` tries it with the real ones.

use std::os::unix::fs::symlink;
use std::process::Output;

use crate::prelude::*;

const CLIENTS: [&str; 4] = ["claude", "codex", "gemini", "opencode"];
const TASK: &str = "Make the uploader retry";

/// A fake client. It records how it was started and where the brief is, and then runs the shell line in `$THEN`.
const STAND_IN: &str = r#"#!/bin/sh
printf '%s\n' "${0##*/}" "$PWD" "$@" "$OPENCODE_CONFIG_CONTENT$KILO_CONFIG_CONTENT$COPILOT_CUSTOM_INSTRUCTIONS_DIRS" > ~/started
find ~ "$BATON_HOME" -name 'baton-brief-*' -printf '%m\n' -exec grep -r "" {} \; > ~/briefs
eval "$THEN"
"#;

/// A project on a machine where these clients are installed, and Baton is not set up.
fn project_with(clients: &[&str]) -> Folder {
    let repo = project();
    let home = repo.sandbox.home();
    let script = home.write("stand-in", STAND_IN);
    let bin = home.folder("bin").path;
    for client in clients {
        // Copy the script with `install`. If this process wrote it, a child being forked by another test could still
        // hold it open, and it would fail to run.
        home.run("install", "").arg(&script).arg(bin.join(client)).ok();
    }
    // Link only these tools into the PATH, so that a real client on this machine is never found.
    for tool in ["find", "git", "grep", "script", "sleep"] {
        let path = home.run("sh", "-c").arg(format!("command -v {tool}")).ok();
        symlink(path.trim(), bin.join(tool)).unwrap();
    }
    repo
}

/// Leaves the session file of a Claude Code conversation that a rate limit stopped.
fn rate_limited_session(repo: &Folder, id: &str, task: &str, minutes_ago: i64) {
    let time = jiff::Timestamp::now() - jiff::SignedDuration::from_mins(minutes_ago);
    let common = json!({ "sessionId": id, "cwd": repo.path, "timestamp": time });
    let said = |content: Value| json!({ "role": "assistant", "content": [content] });
    let file = repo.write(&format!("{id}.rs"), "fn retry() {}\n");
    let write =
        json!({ "type": "tool_use", "id": "1", "name": "Write", "input": { "file_path": file } });
    let written = json!({ "type": "tool_result", "tool_use_id": "1", "content": "Written" });
    let records = [
        json!({ "type": "user", "promptSource": "typed", "message": { "role": "user", "content": task } }),
        json!({ "type": "assistant", "message": said(write) }),
        json!({ "type": "user", "message": { "role": "user", "content": [written] } }),
        json!({
            "type": "assistant", "isApiErrorMessage": true, "error": "rate_limit",
            "message": said(json!({ "type": "text", "text": "API Error: 429" })),
        }),
    ];
    let lines = records.map(|record| format!("{}\n", record.with(common.clone())));
    let folder = repo.path.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    repo.sandbox.home().write(&format!(".claude/projects/{folder}/{id}.jsonl"), lines.concat());
}

fn cut_off_project() -> Folder {
    let repo = project_with(&CLIENTS);
    rate_limited_session(&repo, "upload", TASK, 5);
    repo
}

fn with_stand_ins(repo: &Folder, command: Cmd) -> Cmd {
    command.env("PATH", repo.sandbox.home().path.join("bin"))
}

fn carry_on(repo: &Folder, words: &str) -> Cmd {
    with_stand_ins(repo, repo.baton(&format!("continue {words}")))
}

/// Runs `baton continue` on a terminal, where the person types `keys`. Gives all that the terminal showed.
fn on_terminal(repo: &Folder, keys: &str) -> String {
    let script = repo.run("script", "/dev/null -qec").arg("\"$BATON\" continue");
    with_stand_ins(repo, script).env("BATON", repo.sandbox.binary()).stdin(keys).ok()
}

fn told(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[track_caller]
fn assert_no_brief_is_left(repo: &Folder) {
    let find = repo.run("find", "").arg(repo.sandbox.path("")).arg("-name").arg("baton-brief-*");
    assert_eq!(find.ok(), "");
}

#[test]
fn each_client_gets_the_brief_in_a_private_file_that_goes_when_it_ends() {
    let clients = baton_clients::Adapter::ids(baton_clients::Adapter::can_be_started);
    let repo = project_with(&clients);
    rate_limited_session(&repo, "upload", TASK, 5);
    let (home, below) = (repo.sandbox.home(), repo.folder("src"));
    for client in clients {
        carry_on(&below, client).ok();

        let started = home.read("started");
        assert!(started.starts_with(&format!("{client}\n{}\n", below.path.display())), "{started}");
        assert_has!(started, "Baton is handing you unfinished work.", "baton-brief-");
        assert_lacks!(started, TASK);
        let briefs = home.read("briefs");
        assert!(briefs.starts_with("700\n"), "{briefs}");
        assert_has!(briefs, TASK, "upload.rs");
        assert_no_brief_is_left(&repo);
        assert_eq!(repo.git("status --porcelain").ok(), "?? upload.rs\n");
    }
}

#[test]
fn the_person_is_told_what_is_read_unless_set_up_told_them() {
    let repo = cut_off_project();
    let before = carry_on(&repo, "--print").output();
    assert_has!(told(&before), "session files", ".claude/projects");

    repo.baton("setup claude --yes").ok();
    let after = carry_on(&repo, "--print").output();
    assert_lacks!(told(&after), "session files");
    for output in [before, after] {
        let brief = String::from_utf8(output.stdout).unwrap();
        assert_has!(brief, TASK);
        assert_lacks!(brief, "Carrying on", ".claude/projects");
    }
    assert!(!repo.sandbox.home().path.join("started").exists());
}

#[test]
fn with_traces_off_nothing_is_read() {
    let repo = cut_off_project();
    repo.sandbox.configure("port = 0\n[traces]\nenabled = false\n");
    carry_on(&repo, "codex").refused().is("NOT_FOUND").names("traces.enabled");
}

#[test]
fn the_person_chooses_the_work_and_the_client() {
    let repo = cut_off_project();
    rate_limited_session(&repo, "search", "Speed up the search", 30);

    let shown = on_terminal(&repo, "0\nsecond\n2\n\n");

    assert_has!(
        shown,
        &format!("1. {TASK}"),
        "2. Speed up the search (claude, stopped by a rate limit"
    );
    assert_has!(shown, "1. Codex", "4. Claude Code (rate-limited)");
    let home = repo.sandbox.home();
    assert!(home.read("started").starts_with("codex\n"));
    assert_has!(home.read("briefs"), "Speed up the search");
}

#[test]
fn with_no_terminal_the_latest_work_is_taken_and_a_client_must_be_named() {
    let repo = cut_off_project();
    rate_limited_session(&repo, "search", "Speed up the search", 30);

    let unnamed = carry_on(&repo, "").output();
    assert_eq!(unnamed.status.code(), Some(1));
    assert_has!(
        told(&unnamed),
        "`baton continue opencode`, `baton continue claude` (rate-limited)"
    );

    let latest = carry_on(&repo, "--print").output();
    assert_has!(String::from_utf8_lossy(&latest.stdout), TASK);
    let told = told(&latest);
    let other = told.split_once("--work ").unwrap().1.split(':').next().unwrap();
    assert_has!(carry_on(&repo, &format!("--print --work {other}")).ok(), "Speed up the search");
}

#[test]
fn work_with_a_checkpoint_is_carried_on_too() {
    let repo = project_with(&["codex"]);
    repo.agent("aider")
        .checkpoint(json!({ "objective": "Add login", "next_action": "Test expiry" }));
    carry_on(&repo, "codex").ok();
    assert_has!(repo.sandbox.home().read("briefs"), "Add login", "Test expiry");
}

#[test]
fn what_cannot_be_done_is_refused_with_a_way_on() {
    let repo = project_with(&["codex"]);
    carry_on(&repo, "codex").refused().is("NOT_FOUND").names("no unfinished work");
    carry_on(&repo, "codex --work wk_none").refused().is("NOT_FOUND");
    carry_on(&repo, "gemini").refused().names("not on PATH").names("--print");
    carry_on(&repo, "claude-desktop").refused().names("cannot start").names("--print");
    carry_on(&project_with(&[]), "").refused().names("No client").names("--print");
}

#[test]
fn opencode_keeps_the_configuration_in_its_variable() {
    let repo = cut_off_project();
    let own = r#"{ "model": "a/b", /* mine */ "instructions": ["STYLE.md"] }"#;
    carry_on(&repo, "opencode").env("OPENCODE_CONFIG_CONTENT", own).ok();
    let started = repo.sandbox.home().read("started");
    assert_has!(started, r#""model":"a/b""#, r#""instructions":["STYLE.md","/"#);
}

#[test]
fn gemini_finds_the_brief_in_the_folder_that_it_keeps_for_the_project() {
    let repo = cut_off_project();
    let home = repo.sandbox.home();
    let carry_on = || carry_on(&repo, "gemini").env("GEMINI_CLI_HOME", home.path.join("my (own)"));
    home.write("my (own)/.gemini/tmp/marked/.project_root", repo.path.to_str().unwrap());
    carry_on().ok();
    assert_has!(home.read("started"), r"/my\ \(own\)/.gemini/tmp/marked/baton-brief-");

    let listed = json!({ "projects": { repo.path.to_str().unwrap(): "listed" } });
    home.write("my (own)/.gemini/projects.json", listed.to_string());
    carry_on().ok();
    assert_has!(home.read("started"), "/tmp/listed/baton-brief-");
}

#[test]
fn the_client_decides_what_a_signal_means_and_its_status_is_passed_on() {
    let repo = cut_off_project();
    let wait = "while :; do sleep 0.05; done";
    for (then, status) in [
        ("exit 7".to_owned(), 7),
        ("kill -KILL $$".to_owned(), 137),
        ("kill -INT $PPID; kill -QUIT $PPID; exit 8".to_owned(), 8),
        (format!("trap 'exit 9' TERM; kill -TERM $PPID; {wait}"), 9),
        (format!("trap 'exit 10' HUP; kill -HUP $PPID; {wait}"), 10),
    ] {
        let output = carry_on(&repo, "codex").env("THEN", &then).output();
        assert_eq!(output.status.code(), Some(status), "{then}");
        assert_no_brief_is_left(&repo);
    }
}

#[test]
fn the_next_run_removes_the_brief_of_a_killed_one_and_not_of_a_live_one() {
    let repo = cut_off_project();
    let folders_seen =
        || repo.sandbox.home().read("briefs").lines().filter(|line| *line == "700").count();
    carry_on(&repo, "claude").env("THEN", "kill -KILL $PPID").output();

    carry_on(&repo, "claude").ok();
    assert_eq!(folders_seen(), 1);

    let nested = carry_on(&repo, "claude").env("THEN", "THEN= \"$BATON\" continue claude");
    nested.env("BATON", repo.sandbox.binary()).ok();
    assert_eq!(folders_seen(), 2);
    assert_no_brief_is_left(&repo);
}
