//! The list of what every agent is doing now, how its changes are signalled, and what the window needs to continue one.

use super::*;

const OTHER_TASK: &str = "Paint the footer blue on every page of the shop, and nothing else";

fn statuses(repo: &Folder, input: Value) -> Vec<Value> {
    repo.call("conversation_statuses", input).list("conversations").to_vec()
}

#[track_caller]
fn status_of(repo: &Folder, title: &str) -> Value {
    let all = statuses(repo, json!({}));
    let found = all.iter().find(|status| status["title"] == title);
    found.unwrap_or_else(|| panic!("no {title:?} in {all:#?}")).clone()
}

fn about(status: &Value) -> Value {
    json!({ "conversation_id": status["conversation_id"] })
}

fn wait(repo: &Folder, seen: &Value) -> Value {
    let conversation_revision = seen["conversation_revision"].as_u64().unwrap_or(0);
    let input =
        json!({ "revision": seen["revision"], "conversation_revision": conversation_revision });
    repo.call("wait_for_change", input)
}

#[test]
fn a_conversation_goes_through_each_state() {
    let repo = connected();
    let chat = repo.chat(1);
    let becomes = |state: &str| {
        eventually(state, || {
            let listed = statuses(&repo, json!({}));
            listed.iter().any(|status| status["state"] == state && status["files"] != json!([]))
        });
        status_of(&repo, TASK)
    };
    chat.is_prompted(TASK).runs("cargo test", 101, "1 failed").edits("src/upload.rs");
    let working = becomes("working");
    assert_eq!(
        [&working["agent"], &working["project"], &working["branch"]],
        ["claude", "shop", "main"]
    );
    assert_eq!(working["files"], json!(["src/upload.rs"]));
    assert_eq!(
        working["last_check"],
        json!({ "command": "cargo test", "outcome": "failed", "edited_since": true })
    );

    chat.finishes("Shall I go on?").is_asked_at_stop();
    becomes("waiting");
    chat.hook("stop", json!({ "hook_event_name": "SessionEnd" }));
    becomes("finished");
    chat.is_prompted("yes").hits_rate_limit();
    assert_eq!(becomes("rate_limited")["needs_successor"], true);

    let successor = repo.chat(2);
    successor.starts("startup");
    successor.is_prompted("continue").says("Taking over");
    eventually("it is continued", || status_of(&repo, TASK)["continued_by"]["agent"] == "claude");
    assert_eq!(status_of(&repo, TASK)["needs_successor"], false);
}

#[test]
fn a_rate_limit_that_no_hook_reports_is_signalled_for_that_conversation_alone_even_after_a_restart()
{
    let repo = connected();
    let (busy, quiet) = (repo.chat(1), repo.chat(2));
    quiet.is_prompted(OTHER_TASK).finishes("Painted.").is_asked_at_stop();
    busy.is_prompted(TASK).says("Working on it");
    repo.baton("conversation list").ok();
    repo.sandbox.stop();

    let id = status_of(&repo, TASK)["conversation_id"].clone();
    let mut seen = wait(&repo, &Value::Null);
    busy.hits_rate_limit();
    eventually("the change is signalled", || {
        seen = wait(&repo, &seen);
        seen["conversation_ids"] != json!([])
    });
    assert_eq!(seen["conversation_ids"], json!([id]));
    let changed = statuses(&repo, json!({ "conversation_ids": [id] }));
    assert_eq!(Vec::from_iter(changed.iter().map(|it| it.text("state"))), ["rate_limited"]);
}

#[test]
fn conversations_that_edit_one_file_at_the_same_time_are_flagged() {
    let repo = connected();
    let earlier = repo.chat(1);
    earlier.minutes_ago(30).asks("Write the uploader").edits("src/upload.rs").finishes("Done.");
    let (one, other) = (repo.chat(2), repo.chat(3));
    one.is_prompted(TASK).edits("src/upload.rs").edits("src/backoff.rs");
    other.is_prompted(OTHER_TASK).edits("footer.css").edits("src/upload.rs");
    repo.baton("conversation list").ok();

    let [one, other] = [TASK, OTHER_TASK].map(|title| status_of(&repo, title));
    let with = json!({ "conversation_id": other["conversation_id"], "agent": "claude" });
    assert_eq!(one["shared_files"], json!([{ "path": "src/upload.rs", "with": with }]));
    assert_eq!(other.list("shared_files").len(), 1);
    assert_eq!(status_of(&repo, "Write the uploader")["shared_files"], json!([]));
    let changed = statuses(&repo, json!({ "conversation_ids": [one["conversation_id"]] }));
    assert!(changed.contains(&other), "{changed:#?}");
}

#[test]
fn previewing_the_brief_records_nothing_and_shows_what_the_successor_gets() {
    let repo = connected();
    cut_off(&repo);
    repo.call("list_unfinished", json!({}));
    let status = status_of(&repo, TASK);
    let rows = || {
        let store = rusqlite::Connection::open(repo.sandbox.data().join("baton.db")).unwrap();
        let count = |table| {
            store.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0)).unwrap()
        };
        let counts: [i64; 4] = ["entries", "audit", "read_marks", "snapshots"].map(count);
        counts
    };
    let before = rows();
    let preview = repo.call("conversation_brief", about(&status));
    assert_eq!(rows(), before);
    assert_has!(preview.text("brief"), TASK, "rate limit", "src/backoff.rs");

    let printed = repo.baton("continue --print --work").arg(status.text("conversation_id")).ok();
    let without_numbers = |text: &str| text.trim().replace(|c: char| c.is_ascii_digit(), "");
    assert_eq!(without_numbers(preview.text("for_pasting")), without_numbers(&printed));
}

#[cfg(unix)]
#[test]
fn the_command_takes_any_folder_name_as_text() {
    let repo = sandbox().repo("it's $(touch made) `touch made`; & \"a\" \\ ! *");
    repo.sandbox.baton("setup claude codex --yes").ok();
    cut_off(&repo);
    repo.chat(2).asks(OTHER_TASK).finishes("Painted.");
    repo.baton("conversation list").ok();
    let reply = repo.call("conversation_commands", about(&status_of(&repo, TASK)));
    let commands = reply.list("commands");
    let offered = commands.iter().map(|it| (it.text("client"), it["is_rate_limited"] == true));
    assert_eq!(Vec::from_iter(offered), [("codex", false), ("claude", true)]);

    let (home, line) = (repo.sandbox.home(), commands[0].text("line"));
    let printed = home.run("sh", "-c").arg(format!("{line} --print && pwd -P")).ok();
    assert_has!(printed, TASK, repo.path.to_str().unwrap());
    assert!(!home.path.join("made").exists());
}
