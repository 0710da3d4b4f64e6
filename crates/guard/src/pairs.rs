//! The checker against model-labelled pairs of a rule and an action.

use std::path::Path;

use itertools::Itertools;
use serde::Deserialize;

use crate::{Action, Context, Knowledge, Rule};

#[derive(Deserialize)]
struct Pair {
    rule: String,
    action: String,
    violates: bool,
}

/// Requires 90% of violations to be caught with at most 3% false alarms, and prints each mistake.
fn measure(file: &str) {
    let text = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(file))
        .expect("the pairs are readable");
    let (mut caught, mut violations, mut alarms, mut harmless) = (0, 0, 0, 0);
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let pair: Pair = serde_json::from_str(line).expect("each line is a pair");
        let rule = Rule::read(&pair.rule);
        let action =
            Action::from_description(&pair.action, Knowledge::builtin(), &Context::default());
        let flagged = rule.is_violated_by(&action);
        let (count, total) = if pair.violates {
            (&mut caught, &mut violations)
        } else {
            (&mut alarms, &mut harmless)
        };
        *count += usize::from(flagged);
        *total += 1;
        if flagged != pair.violates {
            let mistake = if flagged { "ALARM" } else { "MISS" };
            println!(
                "{mistake} {} => {}\n    {} => {}",
                pair.rule,
                rule.reading(),
                pair.action,
                action.effects().iter().join("; ")
            );
        }
    }
    println!("{file}: caught {caught} of {violations}, with {alarms} false alarms in {harmless}");
    assert!(caught * 100 >= violations * 90 && alarms * 100 <= harmless * 3);
}

#[test]
fn shared_pairs() {
    let file = "../../../shared/corpus/constraints/dev.jsonl";
    if Path::new(env!("CARGO_MANIFEST_DIR")).join(file).exists() {
        measure(file);
    } else {
        println!("skipped: {file} is absent");
    }
}

#[test]
fn tuning_pairs() {
    measure("tests/pairs/tuning.jsonl");
}

#[test]
fn held_out_pairs() {
    measure("tests/pairs/held-out.jsonl");
}
