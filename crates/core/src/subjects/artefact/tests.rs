use std::fs;
use std::path::PathBuf;

use baton_api::Code;
use baton_log::Transit;
use data_encoding::BASE64;
use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::testing::Machine;

const DAY: i64 = 86_400;

fn put(machine: &Machine, who: &str, input: Value) -> String {
    machine.call(who, "artefact_put", input)["artefact_id"].as_str().unwrap().to_owned()
}

fn try_get(machine: &Machine, who: &str, id: &str, mut input: Value) -> Result<Value, Code> {
    input["artefact_id"] = id.into();
    machine.try_call(who, "artefact_get", input).map_err(|error| error.code)
}

fn get(machine: &Machine, id: &str, input: Value) -> Value {
    try_get(machine, "claude", id, input).unwrap()
}

fn files(machine: &Machine, folder: &str) -> Vec<PathBuf> {
    let files = fs::read_dir(machine.folder().join("data").join(folder)).unwrap();
    files.map(|file| file.unwrap().path()).collect()
}

fn content(reply: &Value) -> Vec<u8> {
    match reply["text"].as_str() {
        Some(text) => text.into(),
        None => BASE64.decode(reply["content_base64"].as_str().unwrap().as_bytes()).unwrap(),
    }
}

#[test]
fn equal_bytes_are_one_blob_that_goes_with_its_last_record() {
    let machine = Machine::new();
    let id = put(&machine, "claude", json!({ "text": "output" }));
    assert_eq!(id, format!("art_{}", blake3::hash(b"output")));
    assert_eq!(try_get(&machine, "codex", &id, json!({})), Err(Code::CapabilityDenied));
    assert_eq!(try_get(&machine, "person", &id, json!({})).unwrap()["owner"], "claude");

    assert_eq!(put(&machine, "codex", json!({ "text": "output" })), id);
    put(&machine, "codex", json!({ "text": "output" }));
    assert_eq!(files(&machine, "blobs").len(), 1);
    let count = |who| machine.call(who, "artefact_list", json!({}))["count"].clone();
    assert_eq!([count("codex"), count("gemini"), count("person")], [1, 0, 2]);

    machine.call("person", "erase", json!({ "id": id, "agent": "codex" }));
    assert_eq!(get(&machine, &id.to_uppercase(), json!({}))["text"], "output");
    machine.call("person", "erase", json!({ "id": id }));
    assert!(files(&machine, "blobs").is_empty());
    assert_eq!(try_get(&machine, "claude", &id, json!({})), Err(Code::NotFound));
    assert_eq!(machine.call("person", "verify", json!({}))["ok"], true);
}

#[test]
fn an_expired_artefact_can_be_extended_until_the_reaper_takes_it() {
    let machine = Machine::new();
    let id = put(&machine, "claude", json!({ "text": "output" }));
    put(&machine, "claude", json!({ "text": "output", "ttl_seconds": 1 }));
    machine.advance(7 * DAY - 1);
    get(&machine, &id, json!({}));
    machine.advance(6 * DAY);
    machine.call("person", "tidy", json!({}));
    assert_eq!(try_get(&machine, "claude", &id, json!({})), Err(Code::Expired));

    machine.call("person", "artefact_extend", json!({ "artefact_id": id, "ttl_seconds": 60 }));
    assert_eq!(get(&machine, &id, json!({}))["text"], "output");
    machine.advance(60);
    assert_eq!(machine.reap(), 3);
    assert!(files(&machine, "blobs").is_empty());
}

#[test]
fn a_changed_or_absent_blob_is_named_and_storing_it_again_repairs_it() {
    let machine = Machine::new();
    let id = put(&machine, "claude", json!({ "text": "output" }));
    let blob = &files(&machine, "blobs")[0];
    fs::write(blob, "outpuT").unwrap();
    assert_eq!(try_get(&machine, "claude", &id, json!({ "tail": 1 })), Err(Code::Tampered));
    put(&machine, "claude", json!({ "text": "output" }));
    assert_eq!(get(&machine, &id, json!({}))["text"], "output");

    fs::remove_file(blob).unwrap();
    let error = machine.try_call("claude", "artefact_get", json!({ "artefact_id": id }));
    assert!(error.unwrap_err().cause.contains("not on this machine"));
}

#[test]
#[cfg(unix)]
fn bad_input_is_refused_by_name() {
    let machine = Machine::new();
    let project = machine.folder().join("project");
    fs::write(machine.folder().join("outside"), "private").unwrap();
    std::os::unix::fs::symlink("../outside", project.join("link")).unwrap();
    fs::File::create(project.join("huge")).unwrap().set_len((1 << 30) + 1).unwrap();
    for (input, expected) in [
        (json!({ "path": "../outside" }), "outside the project"),
        (json!({ "path": "link" }), "outside the project"),
        (json!({ "path": "." }), "not a regular file"),
        (json!({ "path": "absent" }), "NOT_FOUND"),
        (json!({ "path": "huge" }), "TOO_LARGE"),
        (json!({ "path": "baton.db", "workspace": machine.folder().join("data") }), "data folder"),
        (json!({ "text": "" }), "empty"),
        (json!({ "text": "x", "path": "link" }), "exactly one"),
        (json!({ "content_bytes_base64": "?" }), "not base64"),
        (json!({ "text": "x", "ttl_seconds": 0 }), "`ttl_seconds` is 0"),
        (json!({ "text": "x", "ttl_seconds": 90 * DAY + 1 }), "90 days"),
    ] {
        let error = machine.try_call("claude", "artefact_put", input).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    assert_eq!(machine.call("person", "artefact_list", json!({}))["count"], 0);
}

#[test]
fn base64_comes_back_as_base64_while_it_is_small() {
    let machine = Machine::new();
    let encoded = |text: &str| json!({ "content_bytes_base64": BASE64.encode(text.as_bytes()) });
    let small = put(&machine, "claude", encoded("hello"));
    assert_eq!(get(&machine, &small, json!({}))["content_base64"], "aGVsbG8=");
    assert_eq!(get(&machine, &small, json!({ "base64": false }))["text"], "hello");

    let large =
        get(&machine, &put(&machine, "claude", encoded(&"a line\n".repeat(9000))), json!({}));
    assert!(large["text"].as_str().unwrap().ends_with("a line\n"));
    assert!((8000..10_000).contains(&large.to_string().len()));
}

#[test]
fn the_list_pages_newest_first_within_a_scope() {
    let machine = Machine::new();
    let ids = ["a", "b", "c"].map(|text| put(&machine, "claude", json!({ "text": text })));
    put(&machine, "claude", json!({ "text": "{}", "mime_type": "application/json" }));
    let first = machine.call("claude", "artefact_list", json!({ "scope": "text", "top_k": 2 }));
    assert_eq!(
        (&first["artefacts"][0]["artefact_id"], &first["left_out"]),
        (&json!(ids[2]), &json!(1))
    );
    let rest = machine.call("claude", "artefact_list", json!({ "cursor": first["next_cursor"] }));
    assert_eq!((&rest["artefacts"][0]["artefact_id"], &rest["count"]), (&json!(ids[0]), &json!(1)));
}

#[test]
fn a_budget_too_small_for_one_row_of_the_list_is_refused() {
    let machine = Machine::new();
    let list = |budget: usize| {
        machine.try_call("claude", "artefact_list", json!({ "token_budget": budget }))
    };
    assert_eq!(list(1).unwrap()["count"], 0);
    put(&machine, "claude", json!({ "text": "output" }));
    assert_eq!(list(1).unwrap_err().code, Code::InvalidArgument);
    assert_eq!(list(500).unwrap()["count"], 1);
}

#[test]
fn an_abandoned_transfer_is_removed_and_one_under_way_is_not() {
    let machine = Machine::new();
    let data = machine.folder().join("data");
    let under_way = Transit::begin(&data).unwrap();
    fs::create_dir(data.join("transit/abandoned")).unwrap();
    for name in ["lock", "bytes"] {
        fs::write(data.join("transit/abandoned").join(name), "x").unwrap();
    }
    machine.call("person", "tidy", json!({}));
    assert_eq!(files(&machine, "transit"), [under_way.path().parent().unwrap()]);
}

fn for_all<S: Strategy>(inputs: S, check: impl Fn(&Machine, S::Value)) {
    let machine = Machine::new();
    let config = Config {
        cases: 32,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&inputs, |input| {
        check(&machine, input);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn pages_keep_to_their_budget_and_add_up_to_the_exact_bytes() {
    let text = "[a-c é漢🙂\"\r\n]{1,900}|[é漢🙂]{1,400}".prop_map(String::into_bytes);
    let bytes = prop_oneof![text, prop::collection::vec(any::<u8>(), 1..900)];
    for_all((bytes, 300..700usize), |machine, (bytes, budget)| {
        fs::write(machine.folder().join("project/file"), &bytes).unwrap();
        let id = put(machine, "claude", json!({ "path": "file" }));
        let (mut read, mut offset) = (Vec::new(), json!(0));
        while !offset.is_null() {
            let page = get(machine, &id, json!({ "offset": offset, "token_budget": budget }));
            assert!(baton_recall::tokens::estimate(&page.to_string()) <= budget);
            assert!(
                page["text"].is_string() || str::from_utf8(&bytes).is_err() || bytes.contains(&0)
            );
            read.extend(content(&page));
            offset = page["next_offset"].clone();
        }
        assert_eq!(read, bytes);
        let tail = get(machine, &id, json!({ "tail": 1000, "token_budget": budget }));
        assert!(bytes.ends_with(&content(&tail)) && !content(&tail).is_empty());
    });
}

#[test]
fn lines_tails_and_searches_agree_with_the_whole_text() {
    let text = "([abAé ]{0,70}\r?\n){1,12}[ab]{0,3}";
    for_all((text, 1..9usize, 1..9usize), |machine, (text, first, count)| {
        let id = put(machine, "claude", json!({ "text": text }));
        let lines = text.split_inclusive('\n').collect_vec();
        let range = json!({ "start_line": first, "end_line": first + count - 1 });
        assert_eq!(
            get(machine, &id, range)["text"],
            lines.iter().skip(first - 1).take(count).join("")
        );
        let tail = lines[lines.len().saturating_sub(count)..].concat();
        assert_eq!(get(machine, &id, json!({ "tail": count }))["text"], tail);

        let numbered = text.lines().zip(1..).skip(first - 1);
        let matching = numbered.filter(|(line, _)| line.to_lowercase().contains("aéb"));
        let expected = matching.map(|(line, number)| format!("{number}: {line}")).collect_vec();
        let found = get(machine, &id, json!({ "search": "AÉb", "start_line": first }));
        assert_eq!(found["text"], expected.join("\n"));
        assert_eq!(found["matching_lines"], expected.len());
    });
}

#[test]
fn a_search_shows_a_long_line_around_its_match_and_counts_what_it_leaves_out() {
    let machine = Machine::new();
    let text = format!("{0}needle{0}needle\n{1}", "x".repeat(5000), "a needle\n".repeat(2000));
    let found = get(
        &machine,
        &put(&machine, "claude", json!({ "text": text })),
        json!({ "search": "needle" }),
    );
    let shown = found["text"].as_str().unwrap().lines().collect_vec();
    assert_eq!(shown[0], format!("1: …{0}needle{0}…", "x".repeat(160)));
    let notice =
        format!("{} more: search again with `start_line` {}.", 2001 - shown.len(), shown.len() + 1);
    assert_eq!(found["notice"], notice);
}
