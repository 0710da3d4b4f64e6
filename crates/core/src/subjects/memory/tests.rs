use baton_api::Code;
use baton_log::Id;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::span::Span;
use super::{holding, normalise};
use crate::kernel::sql::Sql;
use crate::testing::Machine;

pub fn store(machine: &Machine, who: &str, value: &str, mut more: Value) -> Value {
    for (name, default) in [("entity", "api"), ("key", "port"), ("value", value)] {
        more.as_object_mut().unwrap().entry(name).or_insert(json!(default));
    }
    machine.advance(1);
    machine.call(who, "store_fact", more)
}

pub fn values(machine: &Machine, who: &str, query: Value) -> Vec<String> {
    let rows = machine.call(who, "query_facts", query)["rows"].clone();
    rows.as_array().unwrap().iter().map(|row| row["value"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_correction_replaces_and_a_repeat_only_reverifies() {
    let machine = Machine::new();
    let first = store(&machine, "claude", "8080", json!({}));
    let second = store(&machine, "claude", "9090", json!({}));
    assert_eq!(second["superseded_fact_ids"], json!([first["fact_id"]]));
    let again = store(&machine, "codex", "9090", json!({}));
    assert_eq!((&again["fact_id"], &again["outcome"]), (&second["fact_id"], &json!("reverified")));
    assert_eq!(values(&machine, "codex", json!({ "query": "port" })), ["9090"]);

    machine.call("codex", "delete_fact", json!({ "fact_id": second["fact_id"] }));
    assert!(
        values(&machine, "codex", json!({})).is_empty(),
        "deleting must not revive the older value"
    );
    let history = machine.call("codex", "fact_history", json!({ "entity": "api", "key": "port" }));
    assert_eq!(
        (&history["facts"][0]["superseded_by"], &history["facts"][1]["deleted"]),
        (&second["fact_id"], &json!(true))
    );
}

#[test]
fn a_value_that_was_not_seen_is_contested_and_one_that_was_is_replaced() {
    let machine = Machine::new();
    let first = store(&machine, "claude", "8080", json!({}));
    let blind = store(&machine, "codex", "9090", json!({}));
    assert_eq!(
        (&blind["outcome"], &blind["contested_with"]),
        (&json!("contested"), &json!([first["fact_id"]]))
    );
    assert_eq!(values(&machine, "codex", json!({})), ["9090", "8080"]);
    assert_eq!(
        store(&machine, "codex", "9090", json!({}))["superseded_fact_ids"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    assert_eq!(values(&machine, "claude", json!({})), ["9090"]);
}

#[test]
fn a_pinned_fact_neither_decays_nor_gives_way_to_an_agent() {
    let machine = Machine::new();
    let pinned = store(&machine, "claude", "8080", json!({ "horizon_class": "volatile" }));
    store(&machine, "claude", "green", json!({ "key": "build", "freshness_horizon": "2 hours" }));
    let pin = json!({ "fact_id": pinned["fact_id"] });
    assert_eq!(
        machine.try_call("claude", "memory_pin", pin.clone()).unwrap_err().code,
        Code::CapabilityDenied
    );
    machine.call("person", "memory_pin", pin.clone());
    assert_eq!(store(&machine, "claude", "9090", json!({}))["outcome"], "proposed");
    assert_eq!(
        machine.try_call("claude", "delete_fact", pin).unwrap_err().code,
        Code::CapabilityDenied
    );

    machine.advance(24 * 3600 - 1);
    assert_eq!(
        values(&machine, "claude", json!({})),
        ["green", "8080"],
        "exactly at the threshold is fresh"
    );
    machine.advance(1);
    assert_eq!(values(&machine, "claude", json!({})), ["8080", "green"]);
    let floored = machine.call("claude", "query_facts", json!({ "min_effective_confidence": 0.6 }));
    assert_eq!(
        (floored["rows"].as_array().unwrap().len(), &floored["filtered_below_threshold"]),
        (1, &json!(1))
    );
}

#[test]
fn the_store_verifies_between_searches_and_writes() {
    let machine = Machine::new();
    for round in 0..3 {
        assert_eq!(machine.call("person", "verify", json!({}))["ok"], true);
        store(&machine, "claude", &round.to_string(), json!({}));
        assert_eq!(values(&machine, "claude", json!({ "query": "port" })), [round.to_string()]);
    }
}

#[test]
fn a_private_fact_is_its_agents_alone() {
    let machine = Machine::new();
    let private = store(&machine, "claude", "hush", json!({ "private": true }));
    assert_eq!(store(&machine, "codex", "8080", json!({}))["outcome"], "stored");
    for query in [json!({}), json!({ "query": "hush port" }), json!({ "include_superseded": true })]
    {
        assert_eq!(values(&machine, "codex", query), ["8080"]);
    }
    for operation in ["get_fact", "delete_fact"] {
        let refusal = machine
            .try_call("codex", operation, json!({ "fact_id": private["fact_id"] }))
            .unwrap_err();
        assert_eq!(refusal.code, Code::NotFound);
    }
}

#[test]
fn a_bulk_write_with_one_bad_fact_stores_none() {
    let machine = Machine::new();
    let good = json!({ "entity": "api", "key": "port", "value": "1" });
    let bad = json!({ "entity": "api", "key": "host", "value": "2", "supersedes": ["f_0000000000000000"] });
    let refusal =
        machine.try_call("claude", "store_facts", json!({ "facts": [good, bad] })).unwrap_err();
    assert!(
        refusal.cause.starts_with("facts[1]: ") && values(&machine, "claude", json!({})).is_empty(),
        "{refusal}"
    );
}

#[test]
fn one_large_value_does_not_push_out_the_rest() {
    let machine = Machine::new();
    store(&machine, "claude", "8080", json!({}));
    store(&machine, "claude", &"a long log line ".repeat(4000), json!({ "key": "log" }));
    for (query, limit) in [(json!({}), 10_000), (json!({ "token_budget": 600 }), 2400)] {
        let reply = machine.call("claude", "query_facts", query);
        assert!(
            reply.to_string().len() < limit
                && reply["rows"][0]["clipped"] == true
                && reply["rows"][1]["value"] == "8080",
            "{reply}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(4), ..ProptestConfig::default() })]

    /// Compares the store with a simple model: at each instant, a fact's value is the last one
    /// written whose validity covers that instant.
    #[test]
    fn both_clocks_follow_the_model(spans in prop::collection::vec((prop::option::of(1..6u8), prop::option::of(1..4u8)), 1..9)) {
        let day = |day: u8| format!("2025-01-{day:02}");
        let mut machine = Machine::new();
        let mut writes = Vec::new();
        for (number, (from, length)) in spans.into_iter().enumerate() {
            let to = length.map(|length| from.unwrap_or(1) + length);
            store(&machine, "claude", &number.to_string(), json!({ "valid_from": from.map(day), "valid_to": to.map(day) }));
            writes.push(from.unwrap_or(0)..to.unwrap_or(u8::MAX));
        }
        machine = machine.restart();
        prop_assert_eq!(&machine.call("person", "rebuild", json!({}))["changed"], false);
        for known in 0..=writes.len() {
            for instant in 1..10 {
                let expected = writes[..known].iter().rposition(|span| span.contains(&instant)).map(|number| number.to_string());
                let known_at = (known < writes.len()).then(|| format!("2026-03-01T12:00:{known:02}Z"));
                prop_assert_eq!(values(&machine, "codex", json!({ "as_of": day(instant), "known_at": known_at })), Vec::from_iter(expected));
            }
        }
    }
}

#[test]
fn a_horizon_that_is_not_stated_is_inferred_from_the_entity() {
    let machine = Machine::new();
    for (entity, stated, horizon) in [
        ("incident:12", None, "medium"),
        ("bench:login", None, "stable"),
        ("api", None, "none"),
        ("incident:13", Some("never-decays"), "none"),
    ] {
        store(&machine, "claude", "noted", json!({ "entity": entity, "horizon_class": stated }));
        let found = machine.call("claude", "query_facts", json!({ "entity": entity }));
        assert_eq!(found["rows"][0]["horizon_class"], horizon, "{entity}");
    }
}

#[test]
fn a_write_reads_only_the_versions_that_may_still_hold() {
    let machine = Machine::new();
    let day = |day: u8| format!("2025-01-{day:02}T00:00:00Z");
    let read_from = |from: u8| {
        let during = Span::new(day(from).parse().ok(), None);
        let slot = normalise::slot("api", "port");
        let store = &machine.core.shared.store;
        store.read(|db| holding::candidates(db, slot, Id::NONE, during)).unwrap().len()
    };
    for n in 1..=9 {
        store(&machine, "claude", &n.to_string(), json!({ "valid_from": day(n) }));
    }
    assert_eq!([1, 7, 9, 20].map(read_from), [9, 3, 1, 1]);
    store(&machine, "claude", "always", json!({}));
    assert_eq!(read_from(1), 1);
}

#[test]
fn rebuild_notices_damage_to_what_is_derived_from_several_entries() {
    let machine = Machine::new();
    for value in ["8080", "9090"] {
        store(&machine, "claude", value, json!({}));
    }
    for damage in [
        "UPDATE view_facts SET cached_end = NULL",
        "UPDATE view_facts SET key = 'other' WHERE version = 1",
        "DROP TABLE view_successions",
        "DELETE FROM parents",
        "INSERT INTO heads SELECT subject, entry, 'fact/1' FROM view_facts WHERE version = 1",
        "UPDATE search_texts SET text = 'other'",
        "UPDATE search_shelves SET texts = 7",
        "DELETE FROM search_pending",
    ] {
        machine.core.shared.store.write(move |db| db.run(damage, [])).unwrap();
        let rebuilds = [(); 2].map(|()| machine.call("person", "rebuild", json!({})));
        assert_eq!([&rebuilds[0]["changed"], &rebuilds[1]["changed"]], [true, false], "{damage}");
        assert_eq!(rebuilds[0]["digest"], rebuilds[1]["digest"]);
    }
}
