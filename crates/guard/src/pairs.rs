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

const OWN_SETS: [&str; 9] = [
    "tuning", "held-out", "teams-1", "teams-2", "teams-3", "teams-4", "teams-5", "teams-6",
    "teams-7",
];

fn read(file: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(file))
        .expect("the file is readable")
}

fn pairs(file: &str) -> Vec<Pair> {
    let pair = |line| serde_json::from_str(line).expect("each line is a pair");
    read(file).lines().filter(|line| !line.trim().is_empty()).map(pair).collect()
}

fn own_files() -> [String; OWN_SETS.len()] {
    OWN_SETS.map(|set| format!("tests/pairs/{set}.jsonl"))
}

fn action(text: &str) -> Action {
    Action::from_description(text, Knowledge::builtin(), &Context::default())
}

/// Whether 90% of violations are caught with at most 3% false alarms. Prints each mistake.
fn meets_target(files: &[String]) -> bool {
    let (mut caught, mut violations, mut alarms, mut harmless) = (0, 0, 0, 0);
    for pair in files.iter().flat_map(|file| pairs(file)) {
        let rule = Rule::read(&pair.rule);
        let action = action(&pair.action);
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
    println!("caught {caught} of {violations}, with {alarms} false alarms in {harmless}");
    caught * 100 >= violations * 90 && alarms * 100 <= harmless * 3
}

#[test]
fn shared_pairs() {
    let file = "../../../shared/corpus/constraints/dev.jsonl";
    if Path::new(env!("CARGO_MANIFEST_DIR")).join(file).exists() {
        assert!(meets_target(&[file.to_owned()]));
    } else {
        println!("skipped: {file} is absent");
    }
}

#[test]
fn own_pairs() {
    assert!(meets_target(&own_files()));
}

/// A few of these do break a rule ("never commit without asking"), so the bound is not zero.
#[test]
fn everyday_work_passes_nearly_every_rule() {
    let actions = read("tests/pairs/everyday.txt").lines().map(action).collect_vec();
    let all = own_files().into_iter().flat_map(|file| pairs(&file));
    let rules = all.map(|pair| pair.rule).unique().map(|text| Rule::read(&text)).collect_vec();
    let mut flagged = 0;
    for rule in &rules {
        let hits =
            actions.iter().filter(|it| rule.is_violated_by(it)).map(Action::text).collect_vec();
        if !hits.is_empty() {
            println!("FLAGGED {} => {}\n    {hits:?}", rule.text(), rule.reading());
        }
        flagged += hits.len();
    }
    let checks = rules.len() * actions.len();
    println!("everyday: {flagged} flagged in {checks}");
    assert!(flagged * 200 <= checks);
}
