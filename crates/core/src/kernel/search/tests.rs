use serde_json::{Value, json};

use super::Search;
use super::*;
use crate::kernel::ids;
use crate::testing::Machine;

fn store(machine: &Machine, entity: &str, key: &str, value: &str) -> Id {
    let stored = machine.call(
        "claude",
        "store_fact",
        json!({ "entity": entity, "key": key, "value": value }),
    );
    ids::any(stored["fact_id"].as_str().unwrap()).unwrap()
}

fn keys(machine: &Machine, who: &str, query: &str) -> Vec<Value> {
    let found = machine.call(who, "query_facts", json!({ "query": query }));
    found["rows"].as_array().unwrap().iter().map(|row| row["key"].clone()).collect()
}

fn pairs(machine: &Machine) -> Vec<(Id, Id)> {
    let indexer = machine.core.indexer(|| {});
    while indexer.step().unwrap() {}
    machine.core.shared.store.read(near_duplicates).unwrap()
}

#[test]
fn what_another_agent_keeps_private_is_not_found() {
    let machine = Machine::new();
    let secret = json!({ "entity": "me", "key": "plan", "value": "rewrite the parser && lexer", "private": true });
    machine.call("claude", "store_fact", secret);
    store(&machine, "app", "tests", "run on each push");
    for query in ["parser", "&&"] {
        assert_eq!(keys(&machine, "claude", query), ["plan"]);
        assert_eq!(keys(&machine, "person", query), ["plan"]);
        assert!(keys(&machine, "codex", query).is_empty());
    }
}

#[test]
fn a_forgotten_text_leaves_the_index_as_it_found_it() {
    let machine = Machine::new();
    let store_of = &machine.core.shared.store;
    let postings = || {
        store_of.write(words::flush).unwrap();
        store_of
            .read(|db| db.rows::<(String, i64)>("SELECT term, doc FROM search_postings", []))
            .unwrap()
    };
    store(&machine, "db", "backup", "snapshots go to the cold bucket nightly");
    let before = postings();
    let copy = store(&machine, "db", "zanzibar", "nightly snapshots go to the cold bucket");
    assert_eq!(keys(&machine, "claude", "zanzibar"), ["zanzibar"]);
    assert_eq!(pairs(&machine).len(), 1);

    store_of.write(move |db| forget(db, copy)).unwrap();
    assert_eq!(postings(), before);
    assert_eq!(pairs(&machine), []);
    store(&machine, "ui", "font", "Inter");
    assert!(keys(&machine, "claude", "zanzibar").is_empty());
    assert_eq!(keys(&machine, "claude", "inter"), ["font"]);
}

#[test]
fn repeats_are_paired_and_templates_are_not() {
    let machine = Machine::new();
    let older = store(&machine, "ci", "cache", "The build cache is cleared every Sunday night");
    for n in 0..20 {
        store(&machine, "fleet", &format!("host {n}"), "runs the standard image with monitoring");
    }
    let newer = store(&machine, "ci", "cleanup", "Every Sunday night, the build cache is cleared.");
    assert_eq!(pairs(&machine), [(older, newer)]);

    machine.call("person", "rebuild", json!({}));
    assert_eq!(pairs(&machine), [(older, newer)]);
    assert_eq!(keys(&machine, "claude", "sunday").len(), 2);
}

#[test]
fn a_search_reads_only_the_texts_near_its_hits() {
    let machine = Machine::new();
    let facts =
        (0..200).map(|n| json!({ "entity": "fleet", "key": format!("host{n}"), "value": "up" }));
    machine.call("claude", "store_facts", json!({ "facts": Vec::from_iter(facts) }));
    let read = || machine.core.shared.state::<Search>().catalog.read().iter().count();

    assert_eq!(keys(&machine, "claude", "host100"), ["host100"]);
    assert!((1..50).contains(&read()), "{} were read", read());
    assert_eq!(keys(&machine, "claude", "host3"), ["host3"]);
    assert_eq!(keys(&machine, "claude", "fleet").len(), 10);
    assert_eq!(read(), 200);
}

#[test]
fn a_text_that_was_read_inside_an_undone_write_is_not_found_later() {
    let machine = Machine::new();
    let kept = store(&machine, "db", "engine", "postgres");
    let shared = machine.core.shared.clone();
    let undone = machine.core.shared.store.write(move |db| -> Result<()> {
        let header = baton_log::header(db, kept)?.unwrap();
        index(db, Id::random(), &header, &crate::subjects::memory::FACTS, false, "never stored")?;
        assert_eq!(shared.state::<Search>().whole_catalog(db)?.iter().count(), 2);
        Err(baton_api::Error::internal("undone").into())
    });
    assert!(undone.is_err());

    store(&machine, "ui", "font", "Inter");
    assert_eq!(keys(&machine, "claude", "inter"), ["font"]);
}

#[test]
fn remembered_occurrences_follow_every_change_to_the_index() {
    let machine = Machine::new();
    let shared = machine.core.shared.clone();
    let mut random = fastrand::Rng::with_seed(7);
    let records: Vec<Id> = (0..400).map(|_| Id::random()).collect();
    for round in 0..120 {
        let mut change = |count| {
            let text = |random: &mut fastrand::Rng| {
                ["red ", "blue "].map(|it| it.repeat(random.usize(0..4))).concat()
            };
            Vec::from_iter((0..count).map(|_| (records[random.usize(..400)], text(&mut random))))
        };
        let changes = change(if round % 40 == 0 { 300 } else { 2 });
        let is_undone = round % 7 == 3;
        let inside = shared.clone();
        let written = shared.store.write(move |db| -> Result<()> {
            for (id, text) in changes {
                let (workspace, owner, time) = (Id::NONE, Id::NONE, jiff::Timestamp::UNIX_EPOCH);
                let document = Document { workspace, owner, text, files: Vec::new(), time };
                match round % 25 {
                    24 => forget(db, id)?,
                    _ => queue::put(db, "notes".to_owned(), id, document)?,
                }
            }
            inside.state::<Search>().occurrences.of(db, &["red".to_owned()])?;
            if is_undone { Err(baton_api::Error::internal("undone").into()) } else { Ok(()) }
        });
        assert_eq!(written.is_err(), is_undone);
        let phrase = [["red", "blue"][round % 3 / 2].to_owned()];
        let remembered =
            shared.store.read(|db| shared.state::<Search>().occurrences.of(db, &phrase));
        let stored = shared.store.read(|db| words::matches(db, &phrase));
        assert_eq!(*remembered.unwrap(), stored.unwrap(), "round {round}");
    }
}

#[test]
fn a_text_is_found_alike_before_and_after_it_is_moved_into_the_full_text_index() {
    let machine = Machine::new();
    let store_of = &machine.core.shared.store;
    store(&machine, "a", "short", "red fox red hen");
    store(&machine, "b", "long", &format!("red fox {}", "filler ".repeat(200)));
    store(&machine, "c", "short", "fox red");
    let erased = store(&machine, "d", "short", "red fox");
    store_of.write(move |db| forget(db, erased)).unwrap();
    let found = || {
        let of = |db: &Connection, query| words::matches(db, &baton_recall::words::tokens(query));
        assert!(store_of.read(partitions::totals_are_right).unwrap());
        assert_eq!(store_of.read(|db| quoting(db, "red fox")).unwrap().len(), 2);
        ["red", "red fox", "hen fox"].map(|query| store_of.read(|db| of(db, query)).unwrap())
    };
    let expected = [vec![1, 1, 2, 3], vec![1, 2], vec![]];

    assert_eq!((store_of.read(words::pending).unwrap(), found()), (2, expected.clone()));
    store_of.write(words::flush).unwrap();
    assert_eq!(found(), expected);
}
