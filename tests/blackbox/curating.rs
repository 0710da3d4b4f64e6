//! Looking after memory and the review queue from a terminal, without JSON or copied ids.

use crate::prelude::*;

fn store(agent: &dyn Caller, entity: &str, key: &str, value: &str) {
    agent.call("store_fact", json!({ "entity": entity, "key": key, "value": value }));
}

fn values(repo: &Folder) -> Vec<String> {
    let found = repo.baton("memory search").json();
    let mut values = Vec::from_iter(found.column("rows", "value").into_iter().map(String::from));
    values.sort();
    values
}

fn queue(repo: &Folder, flags: &str) -> Vec<Value> {
    repo.baton(&format!("review list {flags}")).json().list("items").to_vec()
}

/// Runs `baton review` on a terminal, types one of `answers` at each prompt, and returns all that was shown.
#[cfg(target_os = "linux")]
fn walk(repo: &Folder, answers: &[&str]) -> String {
    use std::io::{Read, Write};

    let script = repo.run("script", "/dev/null -qec").arg("\"$BATON\" review");
    let (_script, mut keyboard, screen) = script.env("BATON", repo.sandbox.binary()).spawn_piped();
    let (mut answers, mut shown) = (answers.iter(), Vec::new());
    for byte in std::io::BufReader::new(screen).bytes() {
        shown.push(byte.unwrap());
        if shown.ends_with(b"quit\r\n> ") {
            keyboard.write_all(answers.next().expect("an answer").as_bytes()).unwrap();
        }
    }
    String::from_utf8(shown).unwrap()
}

#[cfg(target_os = "linux")]
#[test]
fn the_walk_through_takes_a_key_for_each_item() {
    let repo = project();
    let (claude, codex) = (repo.agent("claude"), repo.agent("codex"));
    let first = claude.checkpoint(json!({ "objective": "Migrate the cart" }));
    for (agent, result) in [(&claude, "Moved prices"), (&codex, "Moved taxes")] {
        agent.checkpoint(
            json!({ "supersedes": first["checkpoint_id"], "completed_work": [result] }),
        );
    }
    store(&claude, "api", "port", "8080");
    store(&codex, "api", "port", "9090");

    let shown = walk(&repo, &["s", "?1", "u", "2", "q"]);
    assert_has!(
        shown,
        "[1 of 2] fork",
        "[m] merge all",
        "[2 of 2] contradiction",
        "Settled 1 item."
    );
    assert_eq!(values(&repo), ["9090"]);
    walk(&repo, &["m", "q"]);
    assert_has!(repo.resume(1000), "Moved prices", "Moved taxes");

    store(&claude, "db", "host", "alpha");
    store(&codex, "db", "host", "beta");
    walk(&repo, &["mgamma\n", "q"]);
    assert_eq!(values(&repo), ["9090", "gamma"]);
    assert_has!(walk(&repo, &[]), "Nothing needs you.");
}

#[cfg(target_os = "linux")]
#[test]
fn a_key_pressed_twice_does_not_decide_the_next_item() {
    let repo = project();
    for (agent, value) in [("claude", "8080"), ("codex", "9090")] {
        for entity in ["api", "admin"] {
            store(&repo.agent(agent), entity, "port", value);
        }
    }
    assert_has!(walk(&repo, &["11", "q"]), "[2 of 2]", "Settled 1 item.");
    assert_eq!(queue(&repo, "").len(), 1);
}

#[test]
fn the_queue_is_filtered_and_forty_stale_facts_are_settled_at_once() {
    let machine = sandbox();
    machine.configure("port = 0\n[freshness]\nvolatile_stale_hours = 0\n");
    let (shop, mill) = (machine.repo("shop"), machine.repo("mill"));
    for (repo, count) in [(&shop, 40), (&mill, 1)] {
        let fact = |number| json!({ "entity": "build", "key": format!("job {number}"), "value": "green", "horizon_class": "volatile" });
        repo.call("store_facts", json!({ "facts": Vec::from_iter((0..count).map(fact)) }));
    }
    store(&shop.agent("claude"), "api", "port", "8080");
    store(&shop.agent("codex"), "api", "port", "9090");
    eventually("all are stale", || queue(&shop, "--kind stale-fact").len() == 41);
    assert_eq!(queue(&shop, "--workspace ../mill").len(), 1);
    assert_has!(shop.baton("review --kind contradiction").ok(), "api port");
    shop.baton("review resolve --all --reject").refused().names("--kind");
    shop.baton("review resolve --all --kind quarantine --approve").refused().names("unread");

    let settle = shop.baton("review resolve --all --kind stale_fact --workspace . --reject");
    assert_has!(settle.ok(), "Settled 40 items.");
    assert_eq!((queue(&shop, "").len(), queue(&shop, "--decided").len()), (2, 40));
    assert_has!(shop.baton("review list --decided").ok(), "reject, ", "build job 39");
    assert_has!(
        mill.baton("review resolve --all --kind stale_fact --keep").ok(),
        "Settled 1 item."
    );
}

#[test]
fn facts_are_consolidated_across_names_and_that_is_undone() {
    let repo = project();
    let claude = repo.agent("claude");
    store(&claude, "api", "port", "8080");
    repo.baton("memory add api-server port 8081").ok();
    let targets = repo.baton("memory search").json();
    let by_agent = json!({ "entity": "api", "key": "listens", "canonical_value": "1", "target_fact_ids": [targets["rows"][1]["fact_id"]] });
    claude.refused("memory_consolidate", by_agent).names("another entity or key");

    repo.baton("memory consolidate api port --with api-server port").refused().names("8081");
    let said = repo.baton("memory consolidate api port 8082 --with api-server port").ok();
    assert_has!(said, "in place of 2 facts", "baton memory undo api port");
    assert_eq!(values(&repo), ["8082"]);
    repo.baton("memory undo api port").ok();
    assert_eq!(values(&repo), ["8080", "8081"]);
}

#[test]
fn a_fact_is_deleted_brought_back_and_given_a_horizon_by_name() {
    let repo = project();
    repo.baton("memory add api port 8080").ok();
    repo.baton("memory restore api port").refused().is("NOT_FOUND");
    for _ in 0..2 {
        repo.baton("memory delete api port").ok();
        assert!(values(&repo).is_empty());
        assert_has!(repo.baton("memory restore api port").ok(), "8080");
    }
    repo.baton("memory horizon stable api port").ok();
    assert_eq!(repo.baton("memory show api port").json()["horizon_class"], "stable");

    store(&repo.agent("claude"), "db", "host", "alpha");
    store(&repo.agent("codex"), "db", "host", "beta");
    repo.baton("memory pin db host").refused().names("several values");
}

#[test]
fn cases_are_listed_and_all_projects_are_searched() {
    let shop = project();
    let mill = shop.sandbox.repo("mill");
    mill.baton("memory add wheel port 7070").ok();
    let case = json!({ "task": "Speed up the wheel", "action": "More water", "outcome": "Flooded", "success": false });
    mill.call("record_case", case);

    assert_has!(mill.baton("memory cases").ok(), "More water", "failed", "Flooded");
    assert_has!(shop.baton("memory cases wheel").ok(), "No cases found.");
    assert_has!(shop.baton("memory cases wheel --all").ok(), "mill", "Flooded");
    assert_lacks!(shop.baton("memory search port").ok(), "7070");
    assert_has!(shop.baton("memory search port --all").ok(), "mill", "7070");
}
