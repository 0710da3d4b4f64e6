//! The rules that Baton offers: those in the project's instruction files, and the starter set.

use std::io::{Write, stderr, stdin};
use std::path::Path;

use baton_api::constraint::{
    ConstraintStatus, DeclareConstraint, Declared, GetConstraints, Severity, SuggestConstraints,
    Suggestion,
};
use baton_api::wire::Identity;
use baton_api::{Error, Result, printable};
use baton_guard::instructions::prohibitions;
use baton_guard::{Knowledge, STARTER_RULES};
use baton_workspace::init::{Host, Options, rule_files};
use itertools::Itertools;
use jiff::Timestamp;

use super::{describe_declared, severity};
use crate::commands::carry_on::menu::{can_ask, say};
use crate::console::{Console, Outcome, count};

#[derive(clap::Args)]
pub struct Suggest {
    /// Add the suggestions with these numbers, such as 1,3
    #[arg(long, value_name = "NUMBERS", value_delimiter = ',', num_args = 1..)]
    take: Vec<usize>,
    /// Add them all
    #[arg(long, conflicts_with = "take")]
    all: bool,
    /// The severity of those that are added
    #[arg(long, default_value = "critical", value_parser = severity)]
    severity: Severity,
}

impl Suggest {
    pub fn run(self, console: &Console) -> Outcome {
        let found = console.call(&SuggestConstraints {})?;
        found.notices.iter().for_each(|notice| say(&printable(notice)));
        let offered = found.suggestions;
        let every = || (1..=offered.len()).collect();
        let mut numbers = if self.all { every() } else { self.take };
        if numbers.is_empty() {
            let shown = console.show(&offered, |offered| describe_all(offered, can_ask(console)));
            if offered.is_empty() || !can_ask(console) {
                return shown;
            }
            let answer =
                ask("\nAdd which? Type numbers such as 1,3, or all, or press Enter for none: ")?;
            numbers = if answer == "all" { every() } else { parse_numbers(&answer)? };
        }
        let chosen = numbers.iter().unique().map(|number| {
            number.checked_sub(1).and_then(|at| offered.get(at)).ok_or_else(|| {
                let cause = format!("There is no suggestion {number}, so nothing was added.");
                Error::invalid(cause, "`baton constraint suggest` gives the numbers.")
            })
        });
        let rules = chosen.map_ok(|it| DeclareConstraint {
            assertion: it.rule.clone(),
            folder: it.folder.clone(),
            severity: Some(self.severity),
            ..DeclareConstraint::default()
        });
        add_all(console, rules.try_collect()?)
    }
}

fn describe_all(offered: &[Suggestion], will_ask: bool) -> String {
    if offered.is_empty() {
        return "The instruction files have no new rule that Baton could check.".to_owned();
    }
    let items = (1..).zip(offered).map(|(number, it)| {
        let [source, rule, reading] = [&it.source, &it.rule, &it.reading].map(|it| printable(it));
        format!("{number}. {source}: {rule}\n   {reading}")
    });
    let next_step =
        "To add them, run `baton constraint suggest --all`, or `--take` with their numbers.";
    items.chain((!will_ask).then(|| next_step.to_owned())).join("\n\n")
}

fn ask(question: &str) -> Result<String> {
    let _ = write!(stderr(), "{question}");
    let mut answer = String::new();
    stdin().read_line(&mut answer).map_err(Error::internal)?;
    Ok(answer.trim().to_lowercase())
}

fn parse_numbers(answer: &str) -> Result<Vec<usize>> {
    let words = answer.split([',', ' ']).filter(|word| !word.is_empty() && *word != "none");
    words.map(str::parse).try_collect().map_err(|_| {
        let cause = format!("`{answer:.100}` is no list of numbers, so nothing was added.");
        Error::invalid(cause, "Run the command again.")
    })
}

fn add_all(console: &Console, rules: Vec<DeclareConstraint>) -> Outcome {
    let added: Vec<Declared> = rules.iter().map(|rule| console.call(rule)).try_collect()?;
    console.show(&added, |added| match &added[..] {
        [] => "Nothing was added.".to_owned(),
        added => added.iter().map(describe_declared).join("\n\n"),
    })
}

/// Adds the starter rules. A starter rule that was suspended stays suspended.
pub fn add_starter(console: &Console, severity: Severity) -> Outcome {
    let suspended = texts(console, ConstraintStatus::Suspended)?;
    let wanted = STARTER_RULES.iter().filter(|rule| !suspended.iter().any(|it| it == *rule));
    let rules = wanted.map(|rule| DeclareConstraint {
        assertion: (*rule).to_owned(),
        severity: Some(severity),
        ..DeclareConstraint::default()
    });
    add_all(console, rules.collect())
}

/// The texts of all the rules in this project that have this status.
fn texts(console: &Console, status: ConstraintStatus) -> Result<Vec<String>> {
    let mut input = GetConstraints { status: Some(status), ..GetConstraints::default() };
    let mut texts = Vec::new();
    loop {
        let page = console.call(&input)?;
        texts.extend(page.constraints.into_iter().map(|rule| rule.assertion));
        input.cursor = page.next_cursor;
        if input.cursor.is_none() {
            return Ok(texts);
        }
    }
}

/// Offers the starter rules during set-up, for every project. They are added only if the person types yes.
pub fn offer_starter(console: &Console, may_ask: bool) -> Result<()> {
    if !may_ask || !can_ask(console) {
        console.tell("\n`baton constraint add --starter` adds a few rules against losing work.");
        return Ok(());
    }
    let global = console.at(Path::new("global"));
    let present =
        [texts(&global, ConstraintStatus::Active)?, texts(&global, ConstraintStatus::Suspended)?];
    if present.concat().iter().any(|text| STARTER_RULES.contains(&text.as_str())) {
        return Ok(());
    }
    say(&format!("\nBaton can block these in every project:\n  {}", STARTER_RULES.join("\n  ")));
    if matches!(ask("Add these rules? [y/N] ")?.as_str(), "y" | "yes") {
        add_starter(&global, Severity::Critical)?;
    }
    Ok(())
}

/// How many rules `constraint suggest` would offer in the project at `root`. This is only an aside, so a failure
/// counts as none.
pub fn suggestion_count(console: &Console, root: &Path) -> usize {
    // Only the daemon knows which suggestions are already rules. Do not start the daemon for a project that has no
    // suggestions.
    let has_any = || {
        let (files, withheld) = rule_files(root, &Options::new(Timestamp::now(), Host::default()));
        !withheld.is_empty()
            || files.iter().any(|it| !prohibitions(&it.text, Knowledge::builtin()).is_empty())
    };
    if matches!(console.identity(), Identity::Agent(_)) || !has_any() {
        return 0;
    }
    console.at(root).call(&SuggestConstraints {}).map_or(0, |found| found.suggestions.len())
}

pub fn mention_suggestions(number: usize) -> Option<String> {
    (number > 0).then(|| {
        let rules = count(number, "rule", "rules");
        format!("The instruction files have {rules} that Baton could enforce: see `baton constraint suggest`.")
    })
}
