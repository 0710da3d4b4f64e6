//! The signed log, through `baton verify` and `baton rebuild`.

use rusqlite::Connection;

use crate::prelude::*;

/// A stopped daemon's store, with a few kinds of entry in it.
fn store_with_history() -> Folder {
    let repo = project();
    let claude = repo.agent("claude");
    claude.save("task", json!({ "city": "Lisbon" }));
    claude.save("old", json!({}));
    claude.call("archive_session", json!({ "session_id": "old" }));
    claude.checkpoint(json!({ "objective": "Book the venue" }));
    claude.checkpoint(json!({ "objective": "Book the venue", "next_action": "Pay the deposit" }));
    repo.sandbox.stop();
    repo
}

fn edit_store(repo: &Folder, sql: &str) {
    let store = Connection::open(repo.sandbox.data().join("baton.db")).unwrap();
    assert!(store.execute(sql, []).unwrap() > 0, "nothing matched: {sql}");
}

#[test]
fn verify_finds_each_kind_of_damage() {
    for damage in [
        "UPDATE bodies SET body = replace(body, 'Lisbon', 'Lisboa') WHERE body LIKE '%Lisbon%'",
        "DELETE FROM bodies WHERE body LIKE '%Lisbon%'",
        "UPDATE entries SET signature = zeroblob(64) WHERE sequence = 3",
        "DELETE FROM entries WHERE sequence = 3",
    ] {
        let repo = store_with_history();
        edit_store(&repo, damage);
        let verify = repo.baton("verify --json").output();
        let report: Value = serde_json::from_slice(&verify.stdout).unwrap();
        assert_eq!(
            (verify.status.code(), &report["ok"]),
            (Some(1), &json!(false)),
            "{damage}: {report}"
        );
        assert!(!report.text("fault").is_empty());
    }
}

#[test]
fn headers_hold_no_content() {
    let repo = store_with_history();
    let store = Connection::open(repo.sandbox.data().join("baton.db")).unwrap();
    let holding = |column: &str, word: &str| -> u64 {
        let sql = format!(
            "SELECT count(*) FROM entries JOIN bodies USING (arrival) WHERE instr(CAST({column} AS BLOB), ?)"
        );
        store.query_row(&sql, [word.as_bytes()], |row| row.get(0)).unwrap()
    };
    for word in ["Lisbon", "venue", "claude"] {
        assert!(holding("body", word) > 0, "{word}");
        assert_eq!(holding("header", word), 0, "{word}");
    }
}

#[test]
fn rebuild_reproduces_the_views() {
    let repo = store_with_history();
    let claude = repo.agent("claude");
    let views = || {
        [
            claude.call("get_session", json!({ "session_id": "task" })),
            claude.call("list_sessions", json!({ "include_archived": true })),
            claude.call("list_work", json!({})),
        ]
    };
    let before = views();

    let rebuilt = repo.baton("rebuild").json();

    assert_eq!(rebuilt["changed"], false);
    assert_eq!(views(), before);
    let verified = repo.baton("verify").json();
    assert_eq!((&verified["ok"], &verified["entries"]), (&json!(true), &rebuilt["entries"]));
}

#[test]
fn rebuild_repairs_a_damaged_view() {
    let repo = store_with_history();
    let sound = repo.baton("rebuild").json();
    repo.sandbox.stop();
    edit_store(&repo, "DELETE FROM heads");

    assert_eq!(repo.baton("rebuild").json()["digest"], sound["digest"]);
    assert_has!(repo.agent("claude").resume(500), "Pay the deposit");
}

#[test]
fn a_store_that_cannot_be_read_is_reported_and_left_alone() {
    let sandbox = sandbox();
    let store = sandbox.data().join("baton.db");
    let contents = "This is no database. ".repeat(500);
    std::fs::write(&store, &contents).unwrap();

    sandbox.baton("resume").refused().is("STORE_DAMAGED");

    assert_eq!(std::fs::read_to_string(store).unwrap(), contents);
}

#[test]
fn a_newer_store_is_refused() {
    let repo = store_with_history();
    edit_store(&repo, "INSERT INTO migrations (name) VALUES ('log/999')");
    repo.baton("resume").refused().is("STORE_TOO_NEW");
}

#[test]
fn a_migration_that_fails_changes_nothing_and_starts_no_empty_store() {
    let repo = store_with_history();
    // Make the migration run again. It will fail, because its table already exists.
    edit_store(&repo, "DELETE FROM migrations WHERE name = 'erasure/1'");
    let file = repo.sandbox.data().join("baton.db");
    let before = std::fs::read(&file).unwrap();

    repo.baton("resume").refused().names("Nothing was changed");

    assert!(std::fs::read(&file).unwrap() == before);
    edit_store(&repo, "INSERT INTO migrations (name) VALUES ('erasure/1')");
    assert_has!(repo.agent("claude").resume(500), "Pay the deposit");
}
