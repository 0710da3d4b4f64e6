use baton_api::Code;
use serde_json::{Value, json};

use crate::testing::Machine;

/// A store in which codex and gemini continued the same checkpoint, and the review item for that
/// fork.
fn forked() -> (Machine, Value) {
    let machine = Machine::new();
    let write = |who, step, supersedes: &Value| {
        machine.advance(1);
        let input = json!({ "session_id": "s", "token_budget": 99, "next_action": step, "supersedes": supersedes });
        machine.call(who, "session_checkpoint", input)["checkpoint_id"].clone()
    };
    let first = write("claude", "Choose", &Value::Null);
    write("codex", "Use cookies", &first);
    write("gemini", "Use tokens", &first);
    let item = queue(&machine)[0].clone();
    (machine, item)
}

fn queue(machine: &Machine) -> Vec<Value> {
    machine.call("person", "review_list", json!({}))["items"].as_array().unwrap().clone()
}

fn brief(machine: &Machine) -> String {
    machine.call("claude", "resume", json!({}))["brief"].as_str().unwrap().to_owned()
}

#[test]
fn keeping_a_side_settles_a_fork_and_undo_brings_the_same_item_back() {
    let (machine, item) = forked();
    let (id, cookies) = (&item["review_id"], &item["sides"][1]);
    assert_eq!(cookies["agent"], "codex");
    let keep = json!({ "review_id": id, "action": "keep", "record_id": cookies["record_id"] });
    assert_eq!(
        machine.call("person", "review_resolve", keep.clone())["outcome"]["kept"],
        cookies["record_id"]
    );
    assert!(queue(&machine).is_empty());
    let settled = brief(&machine);
    assert!(
        settled.contains("by codex")
            && settled.contains("Use cookies")
            && !settled.contains("Use tokens"),
        "{settled}"
    );
    assert_eq!(
        machine.try_call("person", "review_resolve", keep).unwrap_err().code,
        Code::Conflict
    );

    for _ in 0..2 {
        machine.call("person", "review_undo", json!({ "review_id": id }));
        assert_eq!(queue(&machine).iter().map(|item| &item["review_id"]).collect::<Vec<_>>(), [id]);
    }
    assert!(brief(&machine).contains("forked in 2"));
    assert_eq!(machine.call("person", "rebuild", json!({}))["changed"], false);
}

#[test]
fn a_settled_fork_that_has_been_built_on_cannot_be_undone() {
    let (machine, item) = forked();
    let keep = json!({ "review_id": item["review_id"], "action": "keep", "record_id": item["sides"][0]["record_id"] });
    machine.call("person", "review_resolve", keep);
    machine.call(
        "cursor",
        "session_checkpoint",
        json!({ "session_id": "s", "token_budget": 9, "work_id": item["about_id"] }),
    );
    let refusal = machine
        .try_call("person", "review_undo", json!({ "review_id": item["review_id"] }))
        .unwrap_err();
    assert_eq!(refusal.code, Code::Conflict);
}

#[test]
fn a_dismissed_item_stays_dismissed_and_the_fork_stays_in_the_brief() {
    let (machine, item) = forked();
    machine.call(
        "person",
        "review_resolve",
        json!({ "review_id": item["review_id"], "action": "dismiss" }),
    );
    let machine = machine.restart();
    assert!(queue(&machine).is_empty() && brief(&machine).contains("forked in 2"));
    machine.call("person", "review_undo", json!({ "review_id": item["review_id"] }));
    assert_eq!(queue(&machine), [item]);
}

#[test]
fn only_the_person_decides_and_only_as_the_item_offers() {
    let (machine, item) = forked();
    for (who, action, code) in [
        ("codex", "dismiss", Code::CapabilityDenied),
        ("person", "approve", Code::InvalidArgument),
        ("person", "keep", Code::InvalidArgument),
    ] {
        let input = json!({ "review_id": item["review_id"], "action": action });
        assert_eq!(machine.try_call(who, "review_resolve", input).unwrap_err().code, code);
    }
    assert_eq!(queue(&machine), [item]);
}
