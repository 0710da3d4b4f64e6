//! `baton log`.

use crate::conversations::{connected, cut_off};
use crate::prelude::*;

const DAY: i64 = 24 * 60;

#[test]
fn the_log_says_what_was_asked_done_and_left() {
    let repo = connected();
    cut_off(&repo);
    repo.chat(2)
        .asks("Rename the cart")
        .edits("cart.rs")
        .runs("cargo test", 0, "ok")
        .commits("Rename it")
        .finishes("Done.");
    repo.chat(3).headless().asks("Summarise this diff").finishes("It is small.");
    let commit = repo.commit("Add the form");
    let done = json!([{ "text": "The form", "evidence": [format!("commit:{commit}"), "commit:ab12ab12"] }]);
    let notes = json!({ "objective": "Add login", "status": "blocked", "completed_work": done, "pending_work": ["Test expiry"] });
    repo.agent("codex")
        .checkpoint(json!({ "objective": "Add login", "pending_work": ["The form"] }));
    repo.agent("codex").checkpoint(notes);

    let log = repo.baton("log").ok();
    assert!(log.starts_with("## "), "{log}");
    assert_has!(
        log,
        "- **claude**: Make the uploader retry",
        "(rate limit, `cv_",
        "Left: Fix test_gives_up; Update"
    );
    assert_has!(
        log,
        "`cargo test -p uploader` failed, edited since",
        "`cargo test` passed.",
        "Rename it"
    );
    assert_has!(
        log,
        "- **codex**: Add login (blocked, `wk_",
        "Reported done: The form.",
        &commit[..7],
        "Left: Test expiry."
    );
    assert_lacks!(log, "ab12ab1", "Summarise", "private thought", "output of a tool");
    let one = repo.baton("log --limit 1").json();
    assert_eq!(one.column("entries", "kind"), ["work"]);
    assert!(one.number("left_out") >= 2);
}

#[test]
fn a_conversation_appears_under_each_of_its_days() {
    let repo = connected();
    let chat = repo.chat(1);
    chat.minutes_ago(4 * DAY).asks("Move the ledger to the new schema, one table at a time");
    chat.minutes_ago(DAY).asks("go on");
    let entries = |since: &str| repo.baton("log --since").arg(since).env("TZ", "UTC").json();

    let week = entries("1w");
    assert_eq!(week.column("entries", "state"), ["stopped in mid-turn", "continued"]);
    assert_has!(week["entries"][0]["asked"], "Move the ledger");
    assert_eq!(entries(week["entries"][1].text("day")).list("entries").len(), 2);
    assert_eq!(entries("2d").list("entries").len(), 1);
    assert_has!(repo.baton("log --since today").ok(), "Nothing since");
    repo.baton("log --since soon").refused().names("yesterday");

    let day_in = |zone| repo.baton("log").env("TZ", zone).json()["entries"][0]["day"].take();
    assert_ne!(day_in("EAST-13"), day_in("WEST12"));
}

#[test]
fn other_projects_need_all_and_other_agents_need_sharing() {
    let repo = connected();
    cut_off(&repo);
    let other = repo.sandbox.repo("bank");
    other.agent("gemini").checkpoint(json!({ "objective": "Round the interest" }));
    other.chat(2).asks("Audit the vault");
    assert_lacks!(repo.baton("log").ok(), "interest", "vault");
    assert_has!(
        repo.baton("log --all").ok(),
        "uploader",
        "in bank: Round the interest",
        "in bank: Audit the vault"
    );

    let as_codex = || repo.baton("log --all").env("CODEX_THREAD_ID", "1").ok();
    assert_has!(as_codex(), "uploader");
    assert_lacks!(as_codex(), "interest", "vault");
    assert_has!(repo.baton("audit").ok(), "cv_");
    repo.baton("sharing off").ok();
    assert_has!(as_codex(), "Nothing since");
}

#[test]
fn stored_text_stays_text_in_the_markdown() {
    let repo = project();
    let objective = "Fix\n# it ![x](http://a.example) <b> *now* in my_file";
    repo.agent("codex").checkpoint(json!({ "objective": objective }));
    assert_has!(
        repo.baton("log").ok(),
        r"Fix # it !\[x\](http://a.example) \<b\> \*now\* in my_file"
    );
}
