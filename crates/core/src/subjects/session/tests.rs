use baton_api::Code;
use serde_json::{Value, json};

use crate::testing::Machine;

/// A test device that saved the state "here" in session `s`, and has since synced with a second
/// device that ran `operation` without knowing of that save.
fn changed_apart(operation: &str, input: Value) -> Machine {
    let (folder, here, there) = (tempfile::tempdir().unwrap(), Machine::new(), Machine::new());
    let remote = folder.path();
    here.call("person", "sync_init", json!({ "remote": remote, "name": "here" }));
    let invite = &here.call("person", "sync_invite", json!({}))["invite"];
    there.call(
        "person",
        "sync_join",
        json!({ "remote": remote, "invite": invite, "name": "there" }),
    );
    let exchange = || {
        for machine in [&here, &there].repeat(3) {
            machine.call("person", "sync", json!({}));
        }
    };
    exchange();
    here.call("claude", "save_session", json!({ "session_id": "s", "state": "here" }));
    there.advance(1);
    there.call("claude", operation, input);
    exchange();
    here
}

fn checkpoint_with_ttl(machine: &Machine) -> Value {
    let input = json!({ "session_id": "s", "token_budget": 500, "ttl_seconds": 60 });
    machine.call("claude", "session_checkpoint", input)
}

#[test]
fn neither_an_expiry_nor_archiving_settles_a_fork() {
    let machine = changed_apart("save_session", json!({ "session_id": "s", "state": "there" }));
    let name = json!({ "session_id": "s" });
    assert!(checkpoint_with_ttl(&machine)["notices"].to_string().contains("was not applied"));
    for operation in ["archive_session", "unarchive_session"] {
        let refusal = machine.try_call("claude", operation, name.clone()).unwrap_err();
        assert_eq!(refusal.code, Code::Conflict);
    }
    assert_eq!(machine.call("claude", "get_session", name.clone())["contested"], true);
    machine.call("claude", "delete_session", name);
}

#[test]
fn a_session_that_was_merely_opened_elsewhere_takes_an_expiry_and_keeps_its_state() {
    let machine =
        changed_apart("session_checkpoint", json!({ "session_id": "s", "token_budget": 500 }));
    checkpoint_with_ttl(&machine);
    let session = machine.call("claude", "get_session", json!({ "session_id": "s" }));
    assert_eq!(session["state"], "here");
    assert!(session["expires_at"].is_string(), "{session}");
}
