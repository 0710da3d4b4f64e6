use baton_api::Code;
use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::tests::{store, values};
use crate::kernel;
use crate::kernel::ids;
use crate::testing::Machine;

const DAY: i64 = 24 * 3600;

fn id(machine: &Machine, who: &str, value: &str, more: Value) -> Value {
    store(machine, who, value, more)["fact_id"].take()
}

fn merging(value: &str, targets: &[&Value]) -> Value {
    json!({ "entity": "api", "key": "port", "canonical_value": value, "target_fact_ids": targets, "consolidation_id": value })
}

fn undo(machine: &Machine, name: &str) -> baton_api::Result<Value> {
    machine.try_call("claude", "memory_undo", json!({ "consolidation_id": name }))
}

fn queue(machine: &Machine) -> Vec<Value> {
    machine.call("person", "review_list", json!({}))["items"].as_array().unwrap().clone()
}

fn standing(machine: &Machine) -> Value {
    machine.call("person", "query_facts", json!({}))["rows"].take()
}

/// Resolves the only review item with `verdict`, passes the resulting facts to `check`, and asserts
/// that an undo restores the facts and the queue.
#[track_caller]
fn settle_and_undo(machine: &Machine, mut verdict: Value, check: impl FnOnce(Value)) {
    let (before, items) = (standing(machine), queue(machine));
    assert_eq!(items.len(), 1, "{items:?}");
    verdict["review_id"] = items[0]["review_id"].clone();
    machine.call("person", "review_resolve", verdict);
    assert!(queue(machine).is_empty());
    check(standing(machine));
    machine.call("person", "review_undo", json!({ "review_id": items[0]["review_id"] }));
    assert_eq!((standing(machine), queue(machine)), (before, items));
}

#[track_caller]
fn assert_only(rows: &Value, value: &str, pinned: bool) {
    let rows = rows.as_array().unwrap().iter();
    let found = rows.map(|row| (row["value"].as_str().unwrap(), row["pinned"] == true));
    assert_eq!(found.collect_vec(), [(value, pinned)]);
}

#[test]
fn a_contradiction_is_kept_or_merged_and_the_pin_follows() {
    let machine = Machine::new();
    let pinned = id(&machine, "claude", "8080", json!({}));
    let other = id(&machine, "codex", "9090", json!({ "key": "Port" }));
    machine.call("person", "memory_pin", json!({ "fact_id": pinned }));
    let keep = json!({ "action": "keep", "record_id": other });
    settle_and_undo(&machine, keep, |rows| assert_only(&rows, "9090", true));
    let merge = json!({ "action": "merge", "text": "443" });
    settle_and_undo(&machine, merge, |rows| assert_only(&rows, "443", true));
}

#[test]
fn keeping_a_side_spares_one_that_holds_at_another_time() {
    let machine = Machine::new();
    let early = id(&machine, "claude", "80", json!({}));
    store(&machine, "claude", "8080", json!({ "valid_from": "2026-01-01" }));
    store(&machine, "codex", "9090", json!({}));
    let keep = json!({ "action": "keep", "record_id": early });
    settle_and_undo(&machine, keep, |rows| assert_only(&rows, "8080", false));
}

#[test]
fn a_proposal_is_asked_once_and_approved_or_rejected() {
    let machine = Machine::new();
    let pinned = id(&machine, "claude", "8080", json!({}));
    machine.call("person", "memory_pin", json!({ "fact_id": pinned }));
    assert_eq!(id(&machine, "codex", "9090", json!({})), id(&machine, "codex", "9090", json!({})));
    settle_and_undo(&machine, json!({ "action": "approve" }), |rows| {
        assert_only(&rows, "9090", true);
        assert_eq!(rows[0]["supersedes"], json!([pinned]));
    });
    settle_and_undo(&machine, json!({ "action": "reject" }), |rows| {
        assert_only(&rows, "8080", true)
    });
}

#[test]
fn a_stale_fact_is_reverified_or_withdrawn() {
    let machine = Machine::new();
    let fact = json!({ "fact_id": id(&machine, "claude", "8080", json!({ "horizon_class": "volatile" })) });
    machine.advance(DAY / 2);
    machine.call("claude", "memory_reverify", fact);
    machine.advance(DAY);
    assert!(queue(&machine).is_empty());
    machine.advance(1);
    settle_and_undo(&machine, json!({ "action": "keep" }), |rows| {
        assert_eq!(rows[0]["freshness"], "fresh")
    });
    settle_and_undo(&machine, json!({ "action": "reject" }), |rows| assert_eq!(rows, json!([])));
}

#[test]
fn a_near_duplicate_is_kept_or_merged() {
    let machine = Machine::new();
    let older = id(&machine, "claude", "It listens on 8080", json!({}));
    let newer = id(&machine, "codex", "Listens on 8080", json!({ "key": "listener" }));
    // Insert the duplicate pair directly, since detecting it would need the embedding model.
    let pair = [&older, &newer].map(|id| ids::any(id.as_str().unwrap()));
    let db = rusqlite::Connection::open(machine.folder().join("data/baton.db")).unwrap();
    db.execute("INSERT OR IGNORE INTO search_pairs VALUES (?, ?)", pair).unwrap();
    let keep = json!({ "action": "keep", "record_id": older });
    settle_and_undo(&machine, keep, |rows| assert_only(&rows, "It listens on 8080", false));
    let merge = json!({ "action": "merge", "text": "8080" });
    settle_and_undo(&machine, merge, |rows| assert_only(&rows, "8080", false));
}

#[test]
fn a_sweep_gives_its_reasons_and_spares_what_is_pinned_or_withdrawn() {
    let machine = Machine::new();
    let volatile = |key: &str, value| {
        id(&machine, "claude", value, json!({ "key": key, "horizon_class": "volatile" }))
    };
    volatile("build", "red");
    volatile("build", "green");
    machine.call("person", "memory_pin", json!({ "fact_id": volatile("pinned", "1") }));
    machine.call("claude", "delete_fact", json!({ "fact_id": volatile("gone", "1") }));
    store(&machine, "claude", "80", json!({}));
    let port = id(&machine, "claude", "8080", json!({}));
    machine.call(
        "claude",
        "memory_set_horizon",
        json!({ "fact_id": port, "horizon_class": "medium" }),
    );
    machine.advance(36 * DAY);
    let sweep = machine.call("codex", "memory_sweep_candidates", json!({}));
    let rows = sweep["rows"].as_array().unwrap().iter();
    assert_eq!(
        rows.map(|row| format!("{} {}", row["key"], row["reason"]).replace('"', "")).collect_vec(),
        ["build stale", "port stale", "build stale+superseded", "port superseded"]
    );
}

#[test]
fn salience_lengthens_a_horizon_only_when_on_and_outlives_a_restart() {
    for (salience, expected) in [(false, "stale"), (true, "fresh")] {
        let mut settings = kernel::Settings::default();
        settings.freshness.salience = salience;
        let machine = Machine::new().restart_with(settings.clone());
        store(&machine, "claude", "8080", json!({ "horizon_class": "volatile" }));
        (0..10).for_each(|_| drop(values(&machine, "claude", json!({}))));
        machine.core.close();
        let machine = machine.restart_with(settings);
        let freshness =
            || machine.call("claude", "memory_freshness", json!({}))["rows"][0]["freshness"].take();
        // Ten recalls stretch the time until the fact goes stale from 24 hours to 38.4.
        machine.advance(38 * 3600);
        assert_eq!(freshness(), expected);
        machine.advance(3600);
        assert_eq!(freshness(), "stale");
    }
}

#[test]
fn consolidations_are_undone_newest_first_and_an_id_names_one_for_good() {
    let machine = Machine::new();
    let (a, b) = (id(&machine, "claude", "1", json!({})), id(&machine, "codex", "2", json!({})));
    let consolidate = |input| machine.try_call("claude", "memory_consolidate", input);
    let first = consolidate(merging("3", &[&a, &b])).unwrap();
    assert_eq!(consolidate(merging("3", &[&b, &a])).unwrap(), first);
    assert!(
        consolidate(merging("3", &[&a])).unwrap_err().cause.starts_with("consolidation_id_used")
    );

    consolidate(merging("4", &[&first["receipt"]["canonical_fact_id"]])).unwrap();
    assert!(undo(&machine, "3").unwrap_err().cause.starts_with("canonical_superseded"));
    undo(&machine, "4").unwrap();
    assert_eq!(undo(&machine, "3").unwrap()["restored_fact_ids"], json!([a, b]));
    assert_eq!(consolidate(merging("3", &[&a, &b])).unwrap_err().code, Code::Conflict);

    consolidate(merging("5", &[&a, &b])).unwrap();
    store(&machine, "claude", "6", json!({}));
    assert_eq!(undo(&machine, "5").unwrap_err().code, Code::Conflict);
    assert_eq!(values(&machine, "claude", json!({})), ["6"]);
}

#[test]
fn consolidating_old_versions_does_not_get_around_a_pin() {
    let machine = Machine::new();
    let old = id(&machine, "claude", "80", json!({}));
    machine.call(
        "person",
        "memory_pin",
        json!({ "fact_id": id(&machine, "claude", "8080", json!({})) }),
    );
    let refusal =
        machine.try_call("claude", "memory_consolidate", merging("1", &[&old])).unwrap_err();
    assert!(refusal.cause.starts_with("target_pinned"), "{refusal}");
    assert_eq!(values(&machine, "claude", json!({})), ["8080"]);
}

/// The results of every query about current facts, as of each day that the test uses.
fn observe(machine: &Machine) -> Vec<Value> {
    let at = |day| json!({ "as_of": format!("2025-01-0{day}"), "top_k": 99 });
    let recalls = (1..9).map(at).chain([json!({ "include_superseded": true })]);
    let lists =
        ["memory_freshness", "memory_sweep_candidates", "memory_contradictions", "review_list"];
    (recalls.map(|query| machine.call("person", "query_facts", query)))
        .chain(lists.map(|list| machine.call("person", list, json!({}))))
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 8, rng_seed: RngSeed::Fixed(5), ..ProptestConfig::default() })]

    #[test]
    fn consolidating_and_undoing_is_the_identity(
        writes in prop::collection::vec((0..3usize, 0..3usize, prop::option::of(1..6u8), prop::option::of(1..3u8), any::<bool>()), 1..8),
    ) {
        let day = |day: u8| format!("2025-01-0{day}");
        let mut machine = Machine::new();
        let mut targets = Vec::new();
        for (number, (agent, key, from, length, is_target)) in writes.into_iter().enumerate() {
            let (agent, key) = (["claude", "codex", "gemini"][agent], ["port", "Port", "PORT_"][key]);
            let to = length.map(|length| from.unwrap_or(1) + length);
            let more = json!({ "key": key, "valid_from": from.map(day), "valid_to": to.map(day), "horizon_class": "volatile" });
            let fact = id(&machine, agent, &number.to_string(), more);
            targets.extend((is_target || number == 0).then_some(fact));
            machine.advance(DAY / 3);
        }
        let before = observe(&machine);
        machine.call("claude", "memory_consolidate", merging("all", &targets.iter().collect_vec()));
        for recall in &observe(&machine)[..8] {
            prop_assert!(recall["rows"].as_array().unwrap().iter().all(|row| !targets.contains(&row["fact_id"])));
        }

        machine = machine.restart();
        for status in ["undone", "already_undone"] {
            prop_assert_eq!(&undo(&machine, "all").unwrap()["status"], status);
            prop_assert_eq!(&observe(&machine), &before);
            machine = machine.restart();
            prop_assert_eq!(&machine.call("person", "rebuild", json!({}))["changed"], false);
        }
        prop_assert_eq!(observe(&machine), before);
    }
}
