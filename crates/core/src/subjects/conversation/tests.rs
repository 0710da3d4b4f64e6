use serde_json::{Value, json};

use crate::kernel;
use crate::kernel::sql::Sql;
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
    let store = &machine.core.shared.store;
    let edit =
        "UPDATE conversations SET state = json_set(state, '$.changed', json_array('cart.rs'))";
    store.write(move |db| db.run(edit, [])).unwrap();
    let found = machine.call("person", "search", json!({ "query": "cart.rs" }));
    assert_eq!(found["hits"].as_array().unwrap().len(), 2);

    machine.advance(29 * DAY);
    assert_eq!(known(&machine), 2);
    machine.advance(2 * DAY);
    assert_eq!(known(&machine), 2, "its grace has just begun");
    machine.advance(7 * DAY);
    assert_eq!(known(&machine), 1);
    for sql in [
        "SELECT count(*) FROM search_texts WHERE text LIKE '%cart.rs'",
        "SELECT count(*) FROM search_files",
    ] {
        assert_eq!(store.read(|db| db.value(sql, [])).unwrap(), Some(1), "{sql}");
    }
}
