//! The checker against model-labelled pairs of a rule and an action.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::Deserialize;
use serde_json::json;

use crate::{Action, Context, Knowledge, Rule, STARTER_RULES};

#[derive(Deserialize)]
pub struct Pair {
    /// The rule's text. It is empty in a case that tests Baton's built-in starter rules.
    #[serde(default)]
    pub rule: String,
    /// The shell that a case for the built-in starter rules is typed in.
    shell: Option<String>,
    action: String,
    pub violates: bool,
}

#[derive(Debug, Default)]
pub struct Score {
    pub caught: usize,
    pub violations: usize,
    pub false_alarms: usize,
    pub harmless: usize,
    /// Violations that passed although their rule has an example.
    pub missed_but_understood: usize,
}

const OWN_SETS: [&str; 9] = [
    "tuning", "held-out", "teams-1", "teams-2", "teams-3", "teams-4", "teams-5", "teams-6",
    "teams-7",
];

fn own_file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/pairs").join(name)
}

fn read(file: &Path) -> String {
    std::fs::read_to_string(file).expect("the file is readable")
}

pub fn pairs(file: &Path) -> Vec<Pair> {
    let pair = |line| serde_json::from_str(line).expect("each line is a pair");
    read(file).lines().filter(|line| !line.trim().is_empty()).map(pair).collect()
}

fn own_pairs() -> Vec<Pair> {
    OWN_SETS.iter().flat_map(|set| pairs(&own_file(&format!("{set}.jsonl")))).collect()
}

fn action(text: &str) -> Action {
    Action::from_description(text, Knowledge::builtin(), &Context::default())
}

impl Pair {
    pub fn read(&self) -> Action {
        let Some(shell) = &self.shell else { return action(&self.action) };
        let (project_root, home) = (Some("/home/sam/shop".into()), Some("/home/sam".into()));
        let context = Context { project_root, home, ..Context::default() };
        Action::from_tool(shell, &json!({ "command": self.action }), Knowledge::builtin(), &context)
    }
}

impl Score {
    /// Whether 90% of violations are caught with at most 3% false alarms.
    pub fn meets_target(&self) -> bool {
        self.caught * 100 >= self.violations * 90 && self.false_alarms * 100 <= self.harmless * 3
    }

    /// Scores the checker on these pairs, and prints each mistake.
    fn of(pairs: &[Pair], rules_of: impl Fn(&Pair) -> Vec<Rule>) -> Self {
        let mut score = Self::default();
        for pair in pairs {
            let (rules, action) = (rules_of(pair), pair.read());
            let flagged = rules.iter().any(|rule| rule.is_violated_by(&action));
            let (count, total) = match pair.violates {
                true => (&mut score.caught, &mut score.violations),
                false => (&mut score.false_alarms, &mut score.harmless),
            };
            *count += usize::from(flagged);
            *total += 1;
            if flagged != pair.violates {
                let is_understood =
                    rules.iter().all(|it| it.example(Knowledge::builtin()).is_some());
                score.missed_but_understood += usize::from(!flagged && is_understood);
                println!(
                    "{} (understood: {is_understood}) {} => {}\n    {} => {}",
                    if flagged { "ALARM" } else { "MISS" },
                    pair.rule,
                    rules.iter().map(Rule::reading).join(" "),
                    pair.action,
                    action.effects().iter().join("; ")
                );
            }
        }
        println!("{score:?}");
        score
    }
}

pub fn score(pairs: &[Pair]) -> Score {
    Score::of(pairs, |pair| vec![Rule::read(&pair.rule)])
}

pub fn score_starter(cases: &[Pair]) -> Score {
    Score::of(cases, |_| STARTER_RULES.map(Rule::read).into())
}

#[test]
fn own_pairs_meet_the_target() {
    assert!(score(&own_pairs()).meets_target());
}

/// A few of these everyday commands do break a rule ("never commit without asking"), so the bound
/// is not zero.
#[test]
fn everyday_work_passes_nearly_every_rule() {
    let actions = read(&own_file("everyday.txt")).lines().map(action).collect_vec();
    let all = own_pairs().into_iter();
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

#[test]
fn rules_as_instruction_files_word_them_meet_the_target() {
    for set in ["instruction-files.jsonl", "independent.jsonl"] {
        let score = score(&pairs(&own_file(set)));
        assert!(score.meets_target() && score.missed_but_understood == 0, "{set}");
    }
}

#[test]
fn the_starter_rules_meet_their_target() {
    for set in ["starter.jsonl", "independent-starter.jsonl"] {
        let score = score_starter(&pairs(&own_file(set)));
        assert!(score.caught * 100 >= score.violations * 95, "{set}");
        assert!(score.false_alarms * 100 <= score.harmless * 5, "{set}");
    }
}
