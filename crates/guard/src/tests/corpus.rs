//! The checker against real instruction files and sessions, which are not part of this repository.

use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;
use regex::Regex;
use serde_json::{Value, json};

use super::pairs::{Score, pairs, score, score_starter};
use crate::instructions::prohibitions;
use crate::{Action, Context, Knowledge, Rule, STARTER_RULES};

fn corpus(name: &str) -> PathBuf {
    let above = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    let corpus = above.map(|it| it.join("shared/corpus")).find(|it| it.exists());
    corpus.expect("the corpus is beside the repository").join(name)
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).expect("the folder is readable");
    entries.flatten().map(|entry| entry.path()).sorted().collect()
}

#[test]
#[ignore = "needs the corpus"]
fn shared_pairs() {
    assert!(score(&pairs(&corpus("constraints/dev.jsonl"))).meets_target());
}

#[test]
#[ignore = "needs the corpus"]
fn real_rules() {
    let Score { caught, violations, false_alarms, missed_but_understood, .. } =
        score(&pairs(&corpus("constraints/real-rules.jsonl")));
    assert!(caught * 100 >= violations * 90 && false_alarms <= 1 && missed_but_understood <= 1);
}

#[test]
#[ignore = "needs the corpus"]
fn starter_cases() {
    let score = score_starter(&pairs(&corpus("constraints/starter-cases.jsonl")));
    assert!(
        score.caught * 100 >= score.violations * 95
            && score.false_alarms * 100 <= score.harmless * 5
    );
}

/// A prohibition counts as found if a suggestion from its own file stops its violation and passes its near miss.
#[test]
#[ignore = "needs the corpus"]
fn real_rules_are_found_in_their_files() {
    let sources =
        std::fs::read_to_string(corpus("constraints/SOURCES.md")).expect("it is readable");
    let row = Regex::new(r"\| (\d+)(?:–(\d+))? \| `(.+)` \|").expect("the pattern is valid");
    let pairs = pairs(&corpus("constraints/real-rules.jsonl"));
    let mut found = 0;
    for row in row.captures_iter(&sources) {
        let number = |group| row.get(group).and_then(|it| it.as_str().parse::<usize>().ok());
        let (first, last) =
            (number(1).expect("it has one"), number(2).or(number(1)).expect("it has one"));
        let text =
            std::fs::read_to_string(corpus("agents-md").join(&row[3])).expect("it is readable");
        let suggested = prohibitions(&text, Knowledge::builtin());
        for pair in pairs[2 * (first - 1)..2 * last].chunks(2) {
            let is_right =
                |rule: &Rule| pair.iter().all(|it| rule.is_violated_by(&it.read()) == it.violates);
            match suggested.iter().any(|it| is_right(&it.rule)) {
                true => found += 1,
                false => println!("NOT FOUND in {}: {}", &row[3], pair[0].rule),
            }
        }
    }
    println!("found {found} of {}", pairs.len() / 2);
    assert!(found * 100 >= pairs.len() / 2 * 70);
}

/// Prints each command that is stopped. Some of them do discard work, so the bound here is on all of them together.
#[test]
#[ignore = "needs the corpus"]
fn the_starter_rules_pass_nearly_every_real_command() {
    let labels = std::fs::read_to_string(corpus("sessions/labels.json")).expect("it is readable");
    let labels: Value = serde_json::from_str(&labels).expect("it is JSON");
    let rules = STARTER_RULES.map(Rule::read);
    let (mut total, mut stopped) = (0, 0);
    for client in files_in(&corpus("sessions")).iter().filter(|it| it.is_dir()) {
        for file in files_in(client) {
            let unpacked =
                Command::new("gzip").arg("-dc").arg(&file).output().expect("gzip runs").stdout;
            let mut calls = Vec::new();
            let records = serde_json::Deserializer::from_slice(&unpacked).into_iter();
            records.flatten().for_each(|record| shell_calls(&record, &mut calls));
            let context = Context {
                project_root: project_of(&labels, &file),
                home: Some("/home/dev".into()),
                ..Context::default()
            };
            for call in &calls {
                let action = Action::from_tool("shell", call, Knowledge::builtin(), &context);
                let broken = rules.iter().find(|rule| rule.is_violated_by(&action)).map(Rule::text);
                if let Some(reason) = broken.or(action.exceeds_limits().then_some("too long")) {
                    println!(
                        "STOPPED ({reason}) in {:?}: {:.600}",
                        context.project_root,
                        action.text()
                    );
                    stopped += 1;
                }
            }
            total += calls.len();
        }
    }
    println!("stopped {stopped} of {total}");
    assert!(total > 1_000 && stopped * 100 < total);
}

fn project_of(labels: &Value, file: &Path) -> Option<String> {
    let is_its = |name: &&String| file.to_string_lossy().replace('\\', "/").contains(name.as_str());
    let (_, label) = labels["sessions"].as_object()?.iter().find(|(name, _)| is_its(name))?;
    label["project"].as_str().map(str::to_owned)
}

/// Collects the parameters of the shell calls in a record, whichever client wrote it.
fn shell_calls(record: &Value, calls: &mut Vec<Value>) {
    match record {
        Value::Array(items) => items.iter().for_each(|item| shell_calls(item, calls)),
        Value::Object(fields) => {
            for (key, value) in fields {
                let is_parameters = matches!(key.as_str(), "input" | "args" | "arguments");
                let parsed = value
                    .as_str()
                    .filter(|_| is_parameters)
                    .and_then(|it| serde_json::from_str(it).ok());
                match parsed.as_ref().unwrap_or(value) {
                    call if is_parameters
                        && (call["command"].is_string() || call["cmd"].is_string()) =>
                    {
                        calls.push(call.clone())
                    }
                    // Newer Codex writes its calls as JavaScript.
                    Value::String(code) if is_parameters => {
                        let after_key =
                            code.split("cmd:").skip(1).chain(code.split("\"cmd\":").skip(1));
                        let commands = after_key.filter_map(|it| {
                            serde_json::Deserializer::from_str(it)
                                .into_iter::<String>()
                                .next()?
                                .ok()
                        });
                        calls.extend(commands.map(|command| json!({ "command": command })));
                    }
                    other => shell_calls(other, calls),
                }
            }
        }
        _ => {}
    }
}
