use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRng};
use serde_json::json;

use super::*;
use crate::work::SessionCheckpoint;
use crate::{Code, operation, operations};

fn read(name: &str, given: Value) -> Result<Value> {
    Ok(Arguments::new(operation(name)?, given)?.values.into())
}

fn checkpoint(mut given: Value) -> Result<(SessionCheckpoint, Option<String>)> {
    (given["session_id"], given["token_budget"]) = (json!("s"), json!(9));
    let mut arguments = Arguments::new(operation("session_checkpoint")?, given)?;
    let notice = arguments.take_notice();
    Ok((arguments.into_input()?, notice))
}

#[test]
fn a_plain_meaning_is_taken() {
    let claim = json!([{ "text": "Form", "evidence": ["file:a"] }]);
    for (tool, name, given, expected) in [
        ("session_checkpoint", "pending_work", json!("[WIP] Test"), json!(["[WIP] Test"])),
        ("session_checkpoint", "pending_work", json!([{ "text": "Test" }]), json!(["Test"])),
        ("session_checkpoint", "pending_work", json!("None"), json!(null)),
        ("session_checkpoint", "supersedes", json!(r#"["cp_1"]"#), json!(["cp_1"])),
        (
            "session_checkpoint",
            "completed_work",
            json!({ "Text": "Form", "evidence": "file:a" }),
            claim.clone(),
        ),
        ("session_checkpoint", "completed_work", json!([claim[0].to_string()]), claim),
        ("session_checkpoint", "decisions", json!(r#"{"why":"x"}"#), json!([{ "why": "x" }])),
        ("share_context", "permissions", json!("Read, write"), json!(["read", "write"])),
        ("store_fact", "value", serde_json::from_str("1.10").unwrap(), json!("1.10")),
        ("store_fact", "value", json!({ "port": 1 }), json!(r#"{"port":1}"#)),
        ("query_facts", "entity", json!([]), json!(null)),
    ] {
        assert_eq!(read(tool, json!({ name: given })).unwrap()[name], expected, "{name}: {given}");
    }
    let aliased = json!({ "parentRecordId": "wk_1", "work_id": "wk_1" });
    assert_eq!(checkpoint(aliased).unwrap().0.work_id.as_deref(), Some("wk_1"));
}

#[test]
fn the_callers_own_data_and_what_is_in_doubt_stay_as_they_came() {
    for (tool, given) in [
        ("store_fact", json!({ "key": "null", "value": "" })),
        ("store_fact", json!({ "value": r#" ["a"] "#, "entity": ["a", "b"], "private": 2 })),
        ("save_session", json!({ "state": r#"{"step":"1"}"# })),
        ("save_session", json!({ "state": [{ "note": "" }] })),
        ("artefact_get", json!({ "search": "null", "tail": "ten", "offset": 2.5 })),
        ("artefact_put", json!({ "text": "\n" })),
        ("session_checkpoint", json!({ "test_status": [1], "metadata": { "a": "", "b": "5" } })),
        ("session_checkpoint", json!({ "completed_work": [r#"{"a":1}"#], "references": [7] })),
        ("session_checkpoint", json!({ "pending_work": r#"["cut", "of"# })),
        ("check_constraints", json!({ "tool_parameters": { "wait_for_previous": true } })),
        ("import", json!({ "signers": [""] })),
    ] {
        assert_eq!(read(tool, given.clone()).unwrap(), given);
    }
}

#[test]
fn a_checkpoint_keeps_unknown_fields_and_says_so() {
    let given = json!({ "nextSteps": ["Ship"], "files_changed": 2, "mood": null, "metadata": r#"{"a":1}"# });
    let (input, notice) = checkpoint(given).unwrap();
    assert_eq!(json!(input.metadata), json!({ "a": 1, "nextSteps": ["Ship"], "files_changed": 2 }));
    let expected = "`metadata`: `nextSteps`, `files_changed` (did you mean `files_touched`?).";
    assert!(notice.as_ref().unwrap().ends_with(expected), "{notice:?}");
    assert_eq!(checkpoint(json!({ "wait_for_previous": true })).unwrap().1, None);
}

#[test]
fn each_fault_is_named() {
    let many = (0..=MOST_UNKNOWN).map(|number| (format!("field{number}"), 1)).collect();
    for (given, expected) in [
        (json!({ "objectve": "x" }), "Did you mean `objective`?"),
        (json!({ "pending": ["x"] }), "Did you mean `pending_work`?"),
        (json!({ "pending_work": [["a", "b"]] }), "`pending_work[0]`"),
        (json!({ "completed_work": [{ "txt": "x" }] }), "`txt`"),
        (json!({ "sessionId": "t" }), "given twice"),
        (json!({ "mood": 1, "metadata": { "mood": 2 } }), "once as `metadata.mood`"),
        (json!({ "mood": 1, "metadata": "prose" }), "`metadata`"),
        (many, "no argument `field100`"),
    ] {
        let error = checkpoint(given).unwrap_err();
        assert_eq!(error.code, Code::InvalidArgument);
        assert!(error.to_string().contains(expected), "{error}");
    }
    assert!(read("resume", json!([])).unwrap_err().cause.contains("not a JSON object"));
    assert!(read("resume", json!({ "mood": "" })).unwrap_err().cause.contains("`mood`"));
}

#[test]
fn depth_is_limited_at_one_hundred() {
    let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    let save = |depth| {
        let given = format!(r#"{{"session_id":"s","state":{}}}"#, nested(depth));
        Arguments::read(operation("save_session")?, Json::read(given.as_bytes())?)
    };
    assert!(save(100).is_ok());
    assert_eq!(save(101).unwrap_err().code, Code::TooLarge);
    assert_eq!(save(100_000).unwrap_err().code, Code::TooLarge);
    assert!(save(3_000_000).unwrap_err().cause.contains("depth"));
}

#[test]
fn json_in_strings_is_held_to_the_limits_of_a_request() {
    let deep = format!("{}{}", "[".repeat(101), "]".repeat(101));
    let half = format!("[{}0]", "0,".repeat(limits::JSON_ITEMS / 2));
    for given in [json!({ "references": deep }), json!({ "references": half, "decisions": half })] {
        assert_eq!(checkpoint(given).unwrap_err().code, Code::TooLarge);
    }
    assert!(checkpoint(json!({ "metadata": r#"{"$serde_json::private::Number":"1"}"# })).is_err());
}

fn pick<T: Clone>(rng: &mut TestRng, choices: &[T]) -> T {
    choices[rng.next_u32() as usize % choices.len()].clone()
}

/// Generates a random value that fits `schema`, and the same value in a sloppy form that a model might send.
fn exact_and_sloppy(rng: &mut TestRng, schema: &Value) -> (Value, Value) {
    let (exact, sloppy) = match (schema["enum"].as_array(), schema["type"].as_str()) {
        (Some(members), _) => {
            let exact = pick(rng, members);
            let name = exact.as_str().unwrap();
            let spellings = [name.to_uppercase(), name.replace('_', "-"), name.replace('_', " ")];
            (exact.clone(), spellings.map(Value::from).to_vec())
        }
        (_, Some("string")) => (json!("8080"), vec![json!(8080), json!(["8080"])]),
        (_, Some("integer")) => (json!(5), vec![json!("5"), json!(5.0), json!(" 5.0"), json!([5])]),
        (_, Some("number")) => (json!(0.5), vec![json!("0.5"), json!(["0.5"])]),
        (_, Some("boolean")) => (json!(false), vec![json!("false"), json!("False"), json!(0)]),
        (_, Some("array")) => {
            let (exact, sloppy) = exact_and_sloppy(rng, &schema["items"]);
            let alone = if sloppy.is_array() || sloppy.is_string() {
                exact.clone()
            } else {
                sloppy.clone()
            };
            (json!([exact]), vec![json!([sloppy]), json!([sloppy]).to_string().into(), alone])
        }
        (_, Some("object")) => {
            let (exact, sloppy) = exact_and_sloppy_fields(rng, schema);
            (exact, vec![sloppy.to_string().into(), sloppy])
        }
        _ => (json!("text"), vec![json!("text")]),
    };
    (exact, pick(rng, &sloppy))
}

fn exact_and_sloppy_fields(rng: &mut TestRng, schema: &Value) -> (Value, Value) {
    let (mut exact, mut sloppy) = (json!({}), json!({}));
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let is_required =
            schema["required"].as_array().is_some_and(|all| all.contains(&json!(name)));
        let spelling = pick(rng, &[name.clone(), heck::AsLowerCamelCase(name).to_string()]);
        if name == "state" {
            (exact[name], sloppy[name]) = (json!("{}"), json!("{}"));
        } else if is_required || pick(rng, &[true, false]) {
            (exact[name], sloppy[spelling]) = exact_and_sloppy(rng, property);
        } else {
            let blanks = [json!(null), json!(""), json!("null")];
            let is_literal = ["text", "query", "search"].contains(&name.as_str());
            sloppy[spelling] = pick(rng, &blanks[..if is_literal { 2 } else { 3 }]);
        }
    }
    (exact, sloppy)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn every_operation_reads_sloppy_arguments_as_the_exact_ones(mut rng in Just(()).prop_perturb(|(), rng| rng)) {
        for spec in operations() {
            let (exact, mut sloppy) = exact_and_sloppy_fields(&mut rng, &spec.tool_schema().clone().into());
            sloppy["wait_for_previous"] = json!(true);
            prop_assert_eq!(&read(spec.name, exact.clone()).unwrap(), &exact, "{}", spec.name);
            prop_assert_eq!(&read(spec.name, sloppy.clone()).unwrap(), &exact, "{}: {}", spec.name, sloppy);
        }
    }
}
