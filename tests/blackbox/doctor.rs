//! What `baton doctor` says of a client's version, hooks and session files. Its other checks are in `setup.rs`.

use std::fs;
use std::time::{Duration, SystemTime};

use crate::prelude::*;

fn connected() -> Folder {
    let repo = project();
    repo.baton("setup claude --yes").ok();
    repo
}

fn check_of(doctor: Cmd, name: &str) -> Value {
    let report: Value = serde_json::from_slice(&doctor.output().stdout).unwrap();
    report.list("checks").iter().find(|check| check["name"] == name).unwrap().clone()
}

#[track_caller]
fn assert_claude(repo: &Folder, status: &str, detail: &str) {
    let check = check_of(repo.baton("doctor --json"), "claude");
    assert_has!(check.text("detail"), detail);
    assert_eq!(check["status"], status, "{check:#}");
}

/// Makes what set-up and the hooks have recorded so far an hour older.
fn an_hour_passes(repo: &Folder) {
    for file in fs::read_dir(repo.sandbox.data().join("setup")).unwrap() {
        let file = fs::File::options().append(true).open(file.unwrap().path()).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(3600)).unwrap();
    }
}

#[test]
fn hooks_that_are_in_place_but_do_not_fire_are_reported() {
    let repo = connected();
    assert_claude(&repo, "ok", "never fired. It has no session file yet");
    an_hour_passes(&repo);
    let chat = repo.chat(1);
    chat.asks("Add login");
    assert_claude(&repo, "warning", "did not run for your prompt");
    chat.is_prompted("Go on");
    assert_claude(&repo, "ok", "They last fired");
    assert_claude(&repo, "ok", "newest session file could be read");

    an_hour_passes(&repo);
    chat.asks("And logout");
    assert_claude(&repo, "warning", "did not run for your prompt");
}

#[test]
fn a_changed_session_format_is_reported_wherever_the_change_is() {
    let repo = connected();
    let chat = repo.chat(1);
    chat.hook("prompt", json!({ "hook_event_name": "UserPromptSubmit" }));
    assert_claude(&repo, "warning", "No session file of its last conversation");
    chat.record(json!({ "type": "novel", "words": "Add login" })).says("Done");
    assert_claude(&repo, "warning", "No request could be read");
    fs::write(&chat.file, "{\"nothing\":\"is as it was\"}\n").unwrap();
    assert_claude(&repo, "warning", "No request could be read");

    repo.sandbox.configure("traces.enabled = false");
    assert_claude(&repo, "ok", "They last fired");
}

#[cfg(unix)]
#[test]
fn the_clients_are_asked_for_their_versions_at_the_same_time() {
    let repo = connected();
    let programs = repo.sandbox.home().folder("programs");
    programs.run("mkfifo", "meeting").ok();
    let meeting = programs.path.join("meeting");
    // Neither program gets past the pipe until the other has opened it.
    for (name, script) in [
        ("claude", format!("echo >'{}'; echo '0.0.1 (Claude Code)'", meeting.display())),
        ("code", format!("read line <'{}'; echo v1.99.0", meeting.display())),
    ] {
        let source = programs.write("source", format!("#!/bin/sh\n{script}\n"));
        programs.run("install", "-m 755").arg(source).arg(name).ok();
    }
    let check = |name| check_of(repo.baton("doctor --json").env("PATH", &programs.path), name);
    assert_has!(check("claude").text("detail"), "Claude Code 0.0.1; Baton was tested only with");
    assert_has!(check("vscode").text("detail"), "VS Code 1.99.0; Baton was tested with no version");
}
