use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::claude::{FILE, asks, calls, edits, record, result, runs, says};
use super::{Sessions, lines, steps, with};
use crate::session::{Effort, READER_VERSION};

#[test]
fn a_damaged_line_loses_nothing_else() {
    let sessions = Sessions::of("claude");
    let first = format!("\u{feff}{}\r\n", asks("A"));
    let broken_off = says("lost").to_string()[..60].to_owned();
    let (before, after) = (lines(&[says("bad # byte")]), lines(&[says("half HALF pair")]));
    let invalid: Vec<_> =
        before.bytes().map(|byte| if byte == b'#' { 0xff } else { byte }).collect();
    for bytes in [
        first.as_bytes(),
        b"not JSON\n\n[1]\n{\"type\":\"new\"}\n{\"type\":\"user\",\"message\":7}\n",
        (broken_off + &lines(&[asks("B")])).as_bytes(),
        &invalid,
        after.replace("HALF", r"\ud83d").as_bytes(),
    ] {
        sessions.append_bytes(FILE, bytes);
    }
    let steps: Vec<_> =
        steps(&sessions.trace()).iter().map(|it| it.replace('\u{fffd}', "")).collect();
    assert_eq!(steps, ["> A", "> B", "< bad  byte", "< half  pair"]);
}

#[test]
fn a_huge_line_still_gives_its_words_and_its_outcome() {
    let image = json!({ "type": "image", "data": "A".repeat(7 << 20) });
    let output = "a \"line\" \\\n".repeat(200_000) + "FAIL";
    let sessions = Sessions::of("claude");
    let prompt = record("user", json!([image, { "type": "text", "text": "Like this" }]));
    sessions.append(FILE, &[prompt, runs("1", "go test | cat"), result("1", false, &output)]);
    assert_eq!(steps(&sessions.trace()), ["> Like this", "go test: Failed"]);
}

#[test]
fn a_rewritten_file_or_another_reader_starts_afresh() {
    let sessions = Sessions::of("claude");
    let path = sessions.append(FILE, &[asks("A"), says("1")]);
    let before = sessions.read(None, Effort::Whole);
    let mut emptied = before.clone();
    emptied.trace.steps.clear();
    assert_eq!(sessions.read(Some(emptied.clone()), Effort::Whole).trace.steps, []);
    let version = |number| format!("\"version\":{number}");
    emptied.bookmark = emptied.bookmark.replace(&version(READER_VERSION), &version(0));
    assert_eq!(sessions.read(Some(emptied), Effort::Whole), before);

    for records in [&[asks("B")][..], &[asks("B"), says("2"), says("3")]] {
        fs::write(&path, lines(records)).unwrap();
        assert_eq!(sessions.read(Some(before.clone()), Effort::Whole).trace, sessions.trace());
    }
}

#[test]
fn a_quick_read_of_a_large_file_takes_both_ends_and_a_whole_one_the_rest() {
    let filler = lines(&[json!({ "type": "filler", "text": "x".repeat(50_000) })]).repeat(130);
    let sessions = Sessions::of("claude");
    for request in ["First", "Middle"] {
        sessions.append_bytes(FILE, (lines(&[asks(request)]) + &filler).as_bytes());
    }
    sessions.append(FILE, &[asks("Last")]);
    let quick = sessions.read(None, Effort::Quick);
    sessions.append(FILE, &[says("Done")]);
    let quick = sessions.read(Some(quick), Effort::Quick);
    assert!(quick.trace.is_partial);
    assert_eq!(steps(&quick.trace), ["> First", "> Last", "< Done"]);

    let whole = sessions.read(Some(quick), Effort::Whole).trace;
    assert!(!whole.is_partial);
    assert_eq!(steps(&whole), ["> First", "> Middle", "> Last", "< Done"]);
}

#[test]
fn bookkeeping_is_not_activity() {
    let (sessions, prompt) = (Sessions::of("claude"), asks("A"));
    let later = [
        json!({ "type": "ai-title" }),
        with(record("system", json!("")), json!({ "subtype": "away_summary" })),
    ];
    sessions.append(FILE, std::slice::from_ref(&prompt));
    sessions.append(FILE, &later);
    assert_eq!(json!(sessions.trace().active_at), prompt["timestamp"]);
}

fn any_record(kind: u8, number: usize) -> Value {
    let id = (number % 4).to_string();
    let record = match kind {
        0 => asks(&format!("Task {number} {}", "é word ".repeat(number * 9))),
        1 => says(&"words ".repeat(number * 4 + 1)),
        2 => edits(&id, &format!("{number}.js")),
        3 => runs(&id, &format!("go vet && go test ./{} | tail", number % 7)),
        4 => runs(&id, &format!("git commit -m {number}")),
        5 => calls(&id, "TaskCreate", json!({ "subject": format!("Item {number}") })),
        6 => result(&id, true, "Refused"),
        7 => result(&id, false, "FAIL"),
        _ => result(&id, false, ""),
    };
    with(record, json!({ "uuid": number.to_string(), "parentUuid": (number / 2).to_string() }))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn reading_in_pieces_is_the_same_as_reading_at_once(
        records in prop::collection::vec((0..9u8, 0..60usize), 1..120),
        cuts in prop::collection::vec(any::<prop::sample::Index>(), 1..12),
    ) {
        let sessions = Sessions::of("claude");
        sessions.append(FILE, &[asks("First")]);
        let records: Vec<_> = records.into_iter().map(|(kind, number)| any_record(kind, number)).collect();
        let bytes = lines(&records).into_bytes();
        let mut ends: Vec<_> = cuts.iter().map(|cut| cut.index(bytes.len())).chain([bytes.len()]).collect();
        ends.sort_unstable();
        let (mut start, mut reading) = (0, None);
        for end in ends {
            sessions.append_bytes(FILE, &bytes[start..end]);
            (start, reading) = (end, Some(sessions.read(reading, Effort::Quick)));
        }
        prop_assert_eq!(reading.unwrap().trace, sessions.trace());
    }
}
