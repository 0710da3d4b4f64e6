//! Checks a checkpoint's claim that the tests pass against the test runs in the session files.

use std::sync::LazyLock;

use baton_api::trace::{Event, Outcome, Step};
use baton_api::work::Notes;
use itertools::Itertools;
use regex::Regex;

use super::findings::code;
use super::layout::{Section, Urgency};
use crate::flows::checkpoints::tasks::Task;
use crate::subjects::work::wording::plain;

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?i){source}")).expect("a valid pattern")
}

static TESTS: LazyLock<Regex> = LazyLock::new(|| pattern(r"tests?\b|\b(specs?|suites?)\b"));
static SUCCESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(pass(es|ed|ing)?|green|succe(ed|ss)\w*|ok)\b"));
/// Matches a count of no failures, which must not be taken for an admission of failure.
static NO_FAILURES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(0|no|zero|without) (fail|error)\w*|\b(fail|error)\w*: (0|false|none)\b")
});
static RESERVATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(fail\w*|red|broken|not|except|once|until|should|false|some)\b|n['’]t\b")
});
/// Tells test runs from the builds and lints that a session file also records.
static TEST_COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"test|spec\b|\b(jest|mocha|ava|tox|nox|phpunit|pest|cypress|bats|make check|verify)\b")
});

/// A warning if the checkpoint says that the tests pass, and the last test run that Baton saw
/// failed.
pub fn section(task: &Task, notes: &Notes) -> Option<Section> {
    let steps = task.conversations.iter().flat_map(|it| it.steps());
    let steps = steps.sorted_by_key(|step| step.at).collect_vec();
    let is_test_run = |step: &&Step| matches!(&step.event, Event::Check { command, .. } if TEST_COMMAND.is_match(command));
    let last = steps.iter().rposition(is_test_run).filter(|_| claims_success(notes))?;
    let Event::Check { command, outcome: Outcome::Failed } = &steps[last].event else {
        return None;
    };
    let is_edited = steps[last..].iter().any(|step| matches!(step.event, Event::Edit { .. }));
    let detail = match Some(steps[last].at) > task.checkpointed_at {
        // A test run after the checkpoint has a line of its own further down in the brief.
        true => ", after this checkpoint".to_owned(),
        false => format!(": {}{}", code(command), if is_edited { "; edited since" } else { "" }),
    };
    let line = format!("claims tests pass; the last run Baton saw failed{detail}");
    Some(Section::own("This checkpoint", Urgency::Essential, [line]))
}

fn claims_success(notes: &Notes) -> bool {
    let status = notes.test_status.as_ref().map(|status| plain(&status.unpack()));
    let done = notes.completed_work.iter().map(|claim| &claim.text);
    let prose = done.chain(&notes.summary).chain(&notes.current_milestone);
    let mut sentences = prose.flat_map(|text| text.split('\n')).flat_map(|line| line.split(". "));
    status.is_some_and(|status| reports_success(&status))
        || sentences.any(|sentence| TESTS.is_match(sentence) && reports_success(sentence))
}

fn reports_success(text: &str) -> bool {
    SUCCESS.is_match(text) && !RESERVATION.is_match(&NO_FAILURES.replace_all(text, ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_unreserved_claim_about_tests_counts() {
        let claims =
            |text: &str| claims_success(&Notes { summary: Some(text.into()), ..Notes::default() });
        for text in
            ["All tests pass", "pytest is green", "Not deployed. Tests: 12 passed, 0 failed"]
        {
            assert!(claims(text), "{text}");
        }
        for text in [
            "Tests: 11 passed, 1 failed",
            "The tests don't pass yet",
            "Pass the token along",
            "Wrote tests",
        ] {
            assert!(!claims(text), "{text}");
        }
    }
}
