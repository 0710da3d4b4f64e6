use baton_api::Code;
use serde_json::{Value, json};

use crate::testing::Machine;

const WORD: &str = "zanzibarquux";
const DAY: i64 = 24 * 3600;

fn assert_gone(machine: &Machine) {
    for file in std::fs::read_dir(machine.folder().join("data")).unwrap().flatten() {
        let bytes = std::fs::read(file.path()).unwrap_or_default();
        assert!(
            !String::from_utf8_lossy(&bytes).contains(&WORD[..9]),
            "it is still in {:?}",
            file.path()
        );
    }
    assert_eq!(machine.call("person", "verify", json!({}))["ok"], true);
    assert_eq!(machine.call("person", "rebuild", json!({}))["changed"], false);
}

fn fact(machine: &Machine, key: &str, value: &str) -> Value {
    let input = json!({ "entity": "api", "key": key, "value": value });
    machine
        .send(
            &machine.source("claude"),
            Some(&format!("{key}{}", value.len())),
            "store_fact",
            input,
        )
        .unwrap()["fact_id"]
        .clone()
}

#[test]
fn an_erased_fact_leaves_no_trace_among_many_and_revives_nothing() {
    let machine = Machine::new();
    let filler = |range: std::ops::Range<u32>| {
        let facts: Vec<_> = range.map(|n| json!({ "entity": "e", "key": n.to_string(), "value": format!("zanzi{n} filler") })).collect();
        machine.call("claude", "store_facts", json!({ "facts": facts }));
    };
    filler(0..200);
    fact(&machine, "token", "old");
    let id = fact(&machine, "token", &format!("it is {WORD}"));
    filler(200..400);

    assert_eq!(
        machine.try_call("claude", "erase", json!({ "id": id })).unwrap_err().code,
        Code::CapabilityDenied
    );
    let erased = machine.call("person", "erase", json!({ "id": id }));
    assert_eq!((&erased["entries"], &erased["versions_kept"]), (&json!(1), &json!(1)));
    assert_gone(&machine);
    assert_eq!(
        machine.call("claude", "query_facts", json!({ "entity": "api" }))["rows"],
        json!([])
    );
    assert_eq!(machine.call("person", "erase", json!({ "id": id }))["entries"], 0);
}

#[test]
fn erasing_a_session_takes_the_handoff_and_the_acceptors_copy() {
    let machine = Machine::new();
    machine.call(
        "claude",
        "save_session",
        json!({ "session_id": "login", "state": { "note": WORD } }),
    );
    let envelope =
        machine.call("claude", "create_handoff", json!({ "session_id": "login", "inline": true }));
    let accept = |id| {
        machine.send(
            &machine.source("codex"),
            Some(id),
            "accept_handoff",
            json!({ "package": envelope.to_string() }),
        )
    };
    accept("1").unwrap();

    assert_eq!(
        machine.try_call("person", "erase", json!({ "id": "login" })).unwrap_err().code,
        Code::InvalidArgument
    );
    let erased = machine.call("person", "erase", json!({ "id": "login", "agent": "claude" }));
    assert_eq!(
        (&erased["copies"], &erased["not_reached"]["handoffs"][0]),
        (&json!(2), &envelope["handoff_id"])
    );
    assert_eq!(accept("2").unwrap_err().code, Code::NotFound);
    assert_gone(&machine);
}

#[test]
fn erasing_a_session_takes_the_handoff_of_a_version_that_was_reaped() {
    let machine = Machine::new();
    let save = |state: Value| {
        machine.advance(1);
        machine.call("claude", "save_session", json!({ "session_id": "login", "state": state }));
    };
    save(json!(WORD));
    machine.call("claude", "create_handoff", json!({ "session_id": "login" }));
    (0..20).for_each(|step| save(json!(step)));
    assert_eq!(machine.reap(), 1);

    let erased = machine.call("person", "erase", json!({ "id": "login" }));
    assert_eq!((&erased["entries"], &erased["copies"]), (&json!(21), &json!(1)));
    assert_gone(&machine);
}

#[test]
fn the_reaper_spares_a_version_that_links_two_handoffs() {
    let machine = Machine::new();
    let hand_off = |from, session: &Value| {
        machine.call(from, "create_handoff", json!({ "session_id": session }))["handoff_id"].take()
    };
    machine.call("claude", "save_session", json!({ "session_id": "login", "state": WORD }));
    let first = hand_off("claude", &json!("login"));
    let copy =
        machine.call("codex", "accept_handoff", json!({ "handoff_id": first }))["session_id"]
            .take();
    hand_off("codex", &copy);
    for step in 0..21 {
        machine.advance(1);
        machine.call("codex", "save_session", json!({ "session_id": copy, "state": step }));
    }
    assert_eq!(machine.reap(), 1);

    let erased = machine.call("person", "erase", json!({ "id": "login", "agent": "claude" }));
    assert_eq!(erased["copies"], 3);
    assert_gone(&machine);
}

#[test]
fn an_erasure_travels_and_an_old_export_does_not_undo_it() {
    let (desk, laptop) = (Machine::new(), Machine::new());
    let work = desk.call(
        "claude",
        "session_checkpoint",
        json!({ "session_id": "s", "token_budget": 9, "objective": WORD }),
    );
    let export = |name| {
        desk.call("person", "export", json!({ "path": desk.folder().join(name) }))["path"].clone()
    };
    let before = export("before.jsonl");
    laptop.call("person", "import", json!({ "path": before, "trust": true }));
    let erased = desk.call("person", "erase", json!({ "id": work["work_id"] }));
    assert_eq!(erased["not_reached"]["files"], json!([before]));

    for (machine, file) in [(&desk, &before), (&laptop, &export("after.jsonl")), (&laptop, &before)]
    {
        machine.call("person", "import", json!({ "path": file, "trust": true }));
        assert_gone(machine);
    }
}

#[test]
fn a_work_items_root_is_not_counted_as_a_version_of_its_checkpoint() {
    let machine = Machine::new();
    let saved = machine.call(
        "claude",
        "session_checkpoint",
        json!({ "session_id": "s", "token_budget": 9 }),
    );
    assert_eq!(
        machine.call("person", "erase", json!({ "id": saved["checkpoint_id"] }))["versions_kept"],
        0
    );
}

#[test]
fn what_says_who_may_do_what_cannot_be_erased() {
    let machine = Machine::new();
    let key = machine.call("person", "agent_add", json!({ "name": "ci" }));
    assert_eq!(
        machine.try_call("person", "erase", json!({ "id": key["key_id"] })).unwrap_err().code,
        Code::InvalidArgument
    );
}

#[test]
fn the_reaper_takes_expired_sessions_and_old_versions_only_after_their_grace() {
    let machine = Machine::new();
    machine.call(
        "claude",
        "save_session",
        json!({ "session_id": "brief", "state": {}, "ttl_seconds": DAY }),
    );
    machine.call(
        "claude",
        "save_session",
        json!({ "session_id": "long", "state": { "kept": true } }),
    );
    for _ in 0..12 {
        for operation in ["archive_session", "unarchive_session"] {
            machine.advance(1);
            machine.call("claude", operation, json!({ "session_id": "long" }));
        }
    }
    let reaped = [0, DAY * 6, DAY, DAY * 6, DAY].map(|wait| {
        machine.advance(wait);
        machine.call("person", "tidy", json!({}))["entries_erased"].clone()
    });
    // Five versions of the session are older than the twenty that are kept. The first of them
    // stays, because the later versions still use its state.
    assert_eq!(reaped, [0, 0, 4, 1, 0]);
    assert_eq!(
        machine.call("claude", "get_session", json!({ "session_id": "long" }))["state"],
        json!({ "kept": true })
    );
    assert_gone(&machine);
}

#[test]
fn a_clock_that_is_years_fast_for_some_hours_costs_nothing() {
    let machine = Machine::new();
    let session = json!({ "session_id": "brief", "state": 1, "ttl_seconds": DAY * 2 });
    machine.call("claude", "save_session", session);
    let tidy_after = |seconds| {
        machine.advance(seconds);
        machine.call("person", "tidy", json!({ "cautious": true }))["entries_erased"].take()
    };
    assert_eq!([0, DAY * 1000, DAY / 2, -DAY * 1000].map(tidy_after), [0, 0, 0, 0]);
    assert_eq!(machine.call("claude", "get_session", json!({ "session_id": "brief" }))["state"], 1);
    assert_eq!([DAY * 9, DAY * 7, DAY].map(tidy_after), [0, 0, 1]);
}
