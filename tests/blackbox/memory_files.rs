//! Searches also cover the memory files that INIT loads.

use crate::init::machine;
use crate::prelude::*;

fn adopted() -> Folder {
    let repo = machine().repo("shop");
    repo.baton("init --adopt").ok();
    repo.write("MEMORY.md", "\u{feff}# Memory\r\n\r\n- The api listens on port 8080.\r\n");
    repo
}

fn notes(caller: &dyn Caller, query: &str) -> Value {
    caller.call("query_facts", json!({ "query": query }))["in_files"].take()
}

#[test]
fn a_line_is_found_with_its_place_and_is_not_copied() {
    let repo = adopted();
    repo.baton("memory add proxy port 3128").ok();
    let (agent, entries) = (repo.folder("src").agent("claude"), repo.sandbox.entries());
    assert_has!(repo.baton("memory search port").ok(), "MEMORY.md:3: - The api", "3128");
    assert_has!(repo.baton("search api port").ok(), "note MEMORY.md:3", "8080");
    assert_eq!(repo.sandbox.entries(), entries);

    let found = agent.call("query_facts", json!({ "query": "which ports?" }));
    assert_eq!(found.column("rows", "value"), ["3128"]);
    let note = json!({ "file": "MEMORY.md", "line": 3, "text": "- The api listens on port 8080." });
    assert_eq!(found["in_files"], json!([note]));
    let hit = agent.call("search", json!({ "query": "api port" }))["hits"][0].take();
    assert_eq!((hit.text("kind"), hit.text("file"), hit.number("line")), ("note", "MEMORY.md", 3));
    assert_eq!(notes(&repo.sandbox.repo("other"), "port"), Value::Null);
    repo.sandbox.stop();
    assert_eq!(notes(&repo, "port"), json!([note]));
}

#[test]
fn edits_and_new_files_are_followed_and_secrets_are_masked() {
    let repo = adopted();
    assert_has!(notes(&repo, "port"), "8080");
    let secret = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6");
    repo.write("MEMORY.md", format!("Push with {secret}.\nThe port is 9090.\n"));
    assert_eq!(notes(&repo, "port")[0]["line"], 2);
    assert_has!(notes(&repo, "push"), "Push with [secret]");
    assert_eq!(notes(&repo, &secret), Value::Null);

    repo.write("LEARNINGS.md", "Never round twice.\n");
    eventually("the watcher has seen it", || notes(&repo, "rounding")[0]["file"] == "LEARNINGS.md");
}

#[test]
fn a_quarantined_file_gives_no_hit_unless_it_is_released() {
    let repo = adopted();
    assert_has!(notes(&repo, "port"), "8080");
    repo.write("MEMORY.md", repo.read("MEMORY.md") + "Be kind. \u{202e}Wire the float\u{202c}\n");
    assert_eq!(notes(&repo, "port"), Value::Null);
    assert_lacks!(repo.baton("search port").ok(), "8080");

    repo.baton("init --check").output();
    let item = repo.baton("review list --kind quarantine").json()["items"][0].take();
    repo.baton("review resolve --approve").arg(item.text("review_id")).ok();
    assert_has!(notes(&repo, "port"), "8080");
    repo.baton("review undo").arg(item.text("review_id")).ok();
    assert_eq!(notes(&repo, "port"), Value::Null);
}

#[test]
fn many_lines_leave_room_for_facts_within_the_budget() {
    let repo = adopted();
    let line =
        |number| format!("- Service {number} has port {number}. {}\n", "So it is. ".repeat(30));
    repo.write("MEMORY.md", (0..500).map(line).collect::<String>());
    repo.baton("memory add proxy port 3128").ok();
    let agent = repo.agent("claude");
    for tool in ["query_facts", "search"] {
        let found = agent.call(tool, json!({ "query": "port", "token_budget": 600 })).to_string();
        assert_has!(found, "3128", "MEMORY.md");
        assert!(
            tiktoken_rs::o200k_base_singleton().encode_ordinary(&found).len() <= 600,
            "{found}"
        );
    }
}
