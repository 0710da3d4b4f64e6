use serde_json::{Value, json};

use crate::kernel;
use crate::testing::Machine;

const DAY: i64 = 24 * 60 * 60;

fn known(machine: &Machine) -> usize {
    machine.call("person", "tidy", json!({}));
    machine.call("person", "list_conversations", json!({}))["conversations"]
        .as_array()
        .unwrap()
        .len()
}

fn checkpoint_in(machine: &Machine, conversation: &str) -> Value {
    let kernel::Source::Socket(mut origin) = machine.source("claude") else { unreachable!() };
    origin.clues.conversation = Some(conversation.to_owned());
    let notes =
        json!({ "session_id": conversation, "token_budget": 500, "objective": "Migrate the cart" });
    machine.send(&kernel::Source::Socket(origin), None, "session_checkpoint", notes).unwrap()
}

#[test]
fn a_conversation_goes_after_30_days_unless_its_work_is_open() {
    let machine = Machine::new();
    let [finished, _open] =
        ["one", "other"].map(|conversation| checkpoint_in(&machine, conversation));
    machine.call(
        "person",
        "work_correct",
        json!({ "supersedes": [finished["checkpoint_id"]], "finish": true }),
    );
    machine.advance(29 * DAY);
    assert_eq!(known(&machine), 2);
    machine.advance(2 * DAY);
    assert_eq!(known(&machine), 2, "its grace has just begun");
    machine.advance(7 * DAY);
    assert_eq!(known(&machine), 1);
}
