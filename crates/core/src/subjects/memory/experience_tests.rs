use serde_json::{Value, json};

use super::tests::{store, values};
use crate::testing::Machine;

fn checkpoint(machine: &Machine, decisions: Value) {
    let input = json!({ "session_id": "s", "token_budget": 500, "next_action": "Migrate the billing database", "decisions": decisions });
    machine.call("claude", "session_checkpoint", input);
}

#[test]
fn a_decision_is_found_with_its_reason_once_and_one_in_a_checkpoint_only_through_its_boundary() {
    let machine = Machine::new();
    let decision = json!({ "action": "Use SQLite", "rationale": "It works offline", "alternatives": ["Postgres"] });
    machine.call("gemini", "record_decision", decision);
    let row = machine.call(
        "codex",
        "query_facts",
        json!({ "query": "why did we choose SQLite over Postgres?" }),
    )["rows"][0]
        .clone();
    assert!(
        row["value"].as_str().unwrap().contains("It works offline") && row["actor"] == "gemini",
        "{row}"
    );

    for _ in 0..3 {
        checkpoint(
            &machine,
            json!([{ "decision": "Use cookies", "rationale": "Scripts cannot read them" }]),
        );
    }
    let why = json!({ "query": "cookies" });
    assert_eq!(
        values(&machine, "codex", why.clone()),
        ["Use cookies; because: Scripts cannot read them"]
    );
    machine.call("person", "sharing_set", json!({ "enabled": false }));
    assert!(values(&machine, "codex", why).is_empty());
}

#[test]
fn cases_come_back_by_likeness_and_an_unlike_task_finds_none() {
    let machine = Machine::new();
    for (task, action, success) in [
        ("Fix the flaky login test", "Added a sleep", false),
        ("Fix the flaky login test", "Froze the clock", true),
        ("Fix the logo", "Redrew it", true),
    ] {
        let reward = u8::from(success);
        machine.call("claude", "record_case", json!({ "task": task, "action": action, "outcome": "seen", "success": success, "reward": reward }));
    }
    let actions = |input| {
        Value::from_iter(
            machine.call("codex", "retrieve_cases", input)["cases"]
                .as_array()
                .unwrap()
                .iter()
                .map(|case| case["action"].clone()),
        )
    };
    assert_eq!(
        actions(json!({ "task": "login test is flaky" })),
        json!(["Froze the clock", "Added a sleep"])
    );
    assert_eq!(
        actions(json!({ "task": "login test is flaky", "only_success": true })),
        json!(["Froze the clock"])
    );
    assert_eq!(
        actions(json!({ "task": "rotate the staging certificates before the test" })),
        json!([])
    );
}

#[test]
fn the_brief_lists_facts_relevant_to_the_next_step_marked_when_stale_or_contested() {
    let machine = Machine::new();
    store(
        &machine,
        "codex",
        "version 14",
        json!({ "entity": "billing", "key": "database", "horizon_class": "volatile" }),
    );
    store(&machine, "gemini", "version 16", json!({ "entity": "billing", "key": "database" }));
    store(&machine, "gemini", "teal", json!({ "entity": "logo", "key": "colour" }));
    let case = json!({ "task": "Migrate the billing database", "action": "One big ALTER", "outcome": "Locked for an hour", "success": false });
    machine.call("codex", "record_case", case);
    machine.advance(72 * 3600);
    checkpoint(&machine, json!([]));

    let brief = machine.call("cursor", "resume", json!({}))["brief"].as_str().unwrap().to_owned();
    for expected in [
        "> Tried before, and failed: [codex, 3 days ago] One big ALTER: Locked for an hour",
        "> - [gemini, 3 days ago, contested] billing database: version 16",
        "> - [codex, 3 days ago, stale, contested] billing database: version 14",
    ] {
        assert!(brief.contains(expected) && !brief.contains("teal"), "{brief}");
    }
}
