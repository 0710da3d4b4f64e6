//! Works out whether each check (test, build or lint command) in a shell script passed or failed.
//!
//! The script's exit status decides if it is that check's own status. Otherwise the output decides, if it has a line
//! that can only be about that check. The mere absence of a failure never counts as a pass.

use baton_api::trace::{Event, Outcome};
use baton_guard::ScriptCommand;

use super::check::Check;
use super::kind::Kind;
use super::signs::{Sign, Signs};
use super::{CHECK_JOINER, COMMAND_BYTES, Run, Status};
use crate::session::{Key, text};

/// Returns a trace event for each test, build or lint, with the index of its command. `earlier` holds the signs of
/// success or failure found in any output before `output`.
pub fn of_checks(run: &Run, status: Status, earlier: Signs, output: &str) -> Vec<(usize, Event)> {
    let checks: Vec<_> = run.checks().collect();
    if checks.is_empty() {
        return Vec::new();
    }
    let signs = earlier.with(Signs::in_output(output));
    let evidence = Evidence { run, checks: &checks, status, signs, output };
    let outcomes: Vec<_> = checks.iter().map(|&check| (check, evidence.outcome(check))).collect();
    let with =
        |wanted| outcomes.iter().filter(move |(_, it)| *it == wanted).map(|(check, _)| *check);

    let mut failed: Vec<_> = with(Outcome::Failed).collect();
    let mut steps = Vec::new();
    if failed.is_empty() {
        failed = evidence.one_failed_among(with(Outcome::Unknown).collect());
        let commands: Vec<_> = failed.iter().map(|check| check.command.as_str()).collect();
        let mut command = commands.join(CHECK_JOINER);
        text::clip(&mut command, 2 * COMMAND_BYTES);
        let event = Event::Check { command, outcome: Outcome::Failed };
        steps.extend(failed.last().map(|last| (last.index, event)));
    }
    for &(check, outcome) in &outcomes {
        let is_told_or_never_ran =
            |it: &&Check| it.index == check.index || check.runs_after.contains(&it.index);
        if outcome != Outcome::Unknown || !failed.iter().any(is_told_or_never_ran) {
            steps.push((check.index, Event::Check { command: check.command.clone(), outcome }));
        }
    }
    steps
}

/// Whether a command is so unlikely to fail that a failure of its script is put down to the others.
pub fn seldom_fails(command: &ScriptCommand) -> bool {
    let programs = "cd pushd popd echo printf set source . true sleep mkdir head tail tee";
    programs.split(' ').any(|program| program == command.program())
}

struct Evidence<'a> {
    run: &'a Run,
    checks: &'a [&'a Check],
    status: Status,
    signs: Signs,
    output: &'a str,
}

impl Evidence<'_> {
    fn outcome(&self, check: &Check) -> Outcome {
        let mut dependents = self.checks.iter().filter(|it| it.runs_after.contains(&check.index));
        match self.own_status(check) {
            Status::Exited(0) => Outcome::Passed,
            Status::Exited(_) => Outcome::Failed,
            _ if self.output_says_passed(check) || dependents.any(|it| self.has_run(it)) => {
                Outcome::Passed
            }
            _ => Outcome::Unknown,
        }
    }

    /// The exit status of one test, build or lint, taken from the script's status or from an `echo` that follows it.
    fn own_status(&self, check: &Check) -> Status {
        let has_line = |line| self.output.lines().any(|it| Key::of(it) == line);
        match self.status {
            Status::Exited(0) if self.run.proven_by_success.contains(&check.index) => self.status,
            Status::Exited(1..) if self.run.suspects == [check.index] => self.status,
            _ if check.success_line.is_some_and(has_line) => Status::Exited(0),
            _ => Status::of_exit(check.status_label.and_then(|label| self.number_after(label))),
        }
    }

    /// Finds the exit status that `echo` printed after `label`. Several tests or builds may print the same label, so
    /// all such lines must agree.
    fn number_after(&self, label: Key) -> Option<i64> {
        let mut numbers = self.output.lines().filter_map(|line| {
            let end = line.rfind(|c: char| c.is_ascii_digit())? + 1;
            let before = line[..end].trim_end_matches(|c: char| c.is_ascii_digit());
            line[before.len()..end].parse().ok().filter(|_| Key::of(before) == label)
        });
        let first = numbers.next()?;
        numbers.all(|other| other == first).then_some(first)
    }

    fn has_run(&self, check: &Check) -> bool {
        let tests_ran = self.signs.has(Sign::TestsPassed) || self.signs.has(Sign::TestsFailed);
        let is_only_test =
            self.checks.iter().all(|it| (it.kind == Kind::Build) != (it.index == check.index));
        tests_ran && is_only_test || self.output_says_passed(check)
    }

    fn output_says_passed(&self, check: &Check) -> bool {
        let is_build = check.kind == Kind::Build;
        // Trust the output to be complete only if the script exited and no filter may have cut it.
        let is_whole = matches!(self.status, Status::Exited(_))
            && check
                .doubtful_from
                .is_none_or(|lines| self.output.trim_end().lines().count() < lines);
        // A success line is ambiguous if another tool in the script could have printed it. `cargo test` also prints the
        // line of a finished build.
        let may_be_another_tools = self.checks.iter().any(|other| {
            other.tool() != check.tool()
                && ((other.kind == Kind::Build) == is_build || is_build && other.tool() == "cargo")
        });
        let has_summary = self.signs.has(Sign::TaskPassed)
            || self.signs.has(if is_build { Sign::BuildPassed } else { Sign::TestsPassed });
        let was_silent = check.passes_silently
            && self.status == Status::Exited(0)
            && !self.signs.has(Sign::Output);
        is_whole
            && !self.is_accused_by_status(check)
            && !Sign::FAILURES.iter().any(|&sign| self.is_accused_by(sign, check))
            && (has_summary && !may_be_another_tools || was_silent)
    }

    /// If the script shows a failure, returns the tests and builds among `unsettled` (those with no known outcome) that
    /// could have caused it.
    fn one_failed_among<'c>(&self, unsettled: Vec<&'c Check>) -> Vec<&'c Check> {
        let those = |is_accused: &dyn Fn(&Check) -> bool| {
            let accused: Vec<_> = unsettled.iter().copied().filter(|it| is_accused(it)).collect();
            Some(accused).filter(|accused| !accused.is_empty())
        };
        (Sign::FAILURES.iter().find_map(|&sign| those(&|check| self.is_accused_by(sign, check))))
            .or_else(|| those(&|check| self.is_accused_by_status(check)))
            .unwrap_or_default()
    }

    /// Whether the script failed, the test or build `check` could have caused that, and every other possible cause is
    /// also a test, build or lint.
    fn is_accused_by_status(&self, check: &Check) -> bool {
        let is_check = |index: &usize| self.checks.iter().any(|it| it.index == *index);
        let suspects = &self.run.suspects;
        self.status.is_failure() && suspects.contains(&check.index) && suspects.iter().all(is_check)
    }

    fn is_accused_by(&self, sign: Sign, check: &Check) -> bool {
        self.signs.has(sign)
            && match (sign, check.kind) {
                (Sign::TestsFailed, Kind::Build) => false,
                (Sign::BuildFailed, Kind::Test) => !self.signs.has(Sign::TestsPassed),
                _ => true,
            }
    }
}
