pub mod offers;

use std::process::ExitCode;

use baton_api::constraint::{
    Breach, CheckConstraints, Constraint, ConstraintStatus, ConstraintType, DeclareConstraint,
    Declared, Firings, GetConstraints, ProposedAction, SetConstraintStatus, Severity, Verdict,
};
use baton_api::printable;

use crate::console::{Console, Outcome, count, local_time, more, table, word};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a rule, and show how Baton interprets it
    Add {
        /// The rule, such as "Never force-push to main"
        #[arg(required_unless_present = "starter")]
        rule: Option<String>,
        /// Add the starter set instead: five rules against losing work
        #[arg(long, conflicts_with_all = ["rule", "pattern", "stops", "allows"])]
        starter: bool,
        /// Teach the rule a command that it must stop; may be repeated
        #[arg(long, value_name = "COMMAND", allow_hyphen_values = true)]
        stops: Vec<String>,
        /// Teach the rule a command that it must let pass; may be repeated
        #[arg(long, value_name = "COMMAND", allow_hyphen_values = true)]
        allows: Vec<String>,
        /// `critical` blocks, `high` warns, `medium` and `low` are only listed
        #[arg(long, default_value = "critical", value_parser = severity)]
        severity: Severity,
        /// The rule is a regular expression over shell commands
        #[arg(long)]
        pattern: bool,
    },
    /// List the prohibitions in the instruction files that could be rules, and add some
    Suggest(offers::Suggest),
    /// List the rules of this project, with the global ones
    List {
        /// List the suspended rules instead
        #[arg(long)]
        suspended: bool,
        /// How many to list
        #[arg(long, default_value_t = 50)]
        limit: usize,
        /// Continue an earlier list
        #[arg(long)]
        cursor: Option<String>,
    },
    /// Check an action against the rules without running it; exits with 1 if it is blocked
    Check {
        /// The action: a shell command in quotes, or a description in plain words
        action: String,
    },
    /// Stop applying a rule
    Suspend {
        /// The rule's id
        id: String,
    },
    /// Apply a rule again
    Resume {
        /// The rule's id
        id: String,
    },
}

impl Command {
    pub fn run(self, console: &Console) -> Outcome {
        let set = |constraint_id, status| {
            console.show(&console.call(&SetConstraintStatus { constraint_id, status })?, describe)
        };
        match self {
            Self::Add { rule: None, severity, .. } => offers::add_starter(console, severity),
            Self::Add { rule: Some(rule), severity, pattern, stops, allows, .. } => {
                let constraint_type =
                    if pattern { ConstraintType::ShellPattern } else { ConstraintType::Policy };
                let input = DeclareConstraint {
                    constraint_type,
                    assertion: rule,
                    severity: Some(severity),
                    stops,
                    allows,
                    folder: None,
                };
                console.show(&console.call(&input)?, describe_declared)
            }
            Self::Suggest(suggest) => suggest.run(console),
            Self::List { suspended, limit, cursor } => {
                let status = suspended.then_some(ConstraintStatus::Suspended);
                list(
                    console,
                    &GetConstraints { constraint_type: None, status, limit: Some(limit), cursor },
                )
            }
            Self::Check { action } => check(console, action),
            Self::Suspend { id } => set(id, ConstraintStatus::Suspended),
            Self::Resume { id } => set(id, ConstraintStatus::Active),
        }
    }
}

fn severity(word: &str) -> serde_json::Result<Severity> {
    serde_json::from_value(word.to_lowercase().into())
}

fn describe(rule: &Constraint) -> String {
    let Constraint { constraint_id, severity, status, assertion, reading, .. } = rule;
    let (severity, status) = (word(severity), word(status));
    format!(
        "{constraint_id} ({severity}, {status}): {}\nRead as: {}",
        printable(assertion),
        printable(reading)
    )
}

fn describe_declared(declared: &Declared) -> String {
    let notices = declared.notices.iter().map(|notice| {
        format!(
            "\n{}",
            printable(
                &notice
                    .replace("in `stops`", "with --stops COMMAND")
                    .replace("in `allows`", "with --allows COMMAND")
            )
        )
    });
    describe(&declared.constraint) + &notices.collect::<String>()
}

fn last_firing(fired: &Firings) -> String {
    let action = fired.last_action.as_ref().map(|action| format!(": {action}"));
    local_time(fired.last_at) + &action.unwrap_or_default()
}

fn list(console: &Console, input: &GetConstraints) -> Outcome {
    console.show(&console.call(input)?, |list| {
        let rows = list.constraints.iter().map(|rule| {
            [
                rule.constraint_id.clone(),
                word(rule.severity),
                rule.declared_by.clone() + if rule.global { ", global" } else { "" },
                rule.fired.as_ref().map_or(0, |it| it.count).to_string(),
                rule.assertion.clone(),
                rule.fired.as_ref().map(last_firing).unwrap_or_default(),
                rule.reading.clone(),
            ]
        });
        let notice = list.notice.iter().map(|notice| format!("\n{}", printable(notice)));
        table(["ID", "SEVERITY", "BY", "FIRED", "RULE", "LAST", "READ AS"], rows, "No rules.")
            + &more(list.left_out, list.next_cursor.as_deref())
            + &notice.collect::<String>()
    })
}

fn check(console: &Console, action: String) -> Outcome {
    let action = ProposedAction { action_description: Some(action), ..ProposedAction::default() };
    let checked = console.call(&CheckConstraints { action, tenant_id: None })?;
    console.show(&checked, |checked| {
        let rule = |lead, rule: &Breach| {
            let because = rule.because.as_ref().map_or_else(String::new, |act| format!(" ({act})"));
            format!(
                "{lead} {} by {}: {}{because}",
                rule.constraint_id, rule.declared_by, rule.assertion
            )
        };
        let (verdict, matched, total) = (word(checked.verdict), checked.matched, checked.total);
        let mut lines =
            vec![format!("{verdict}: it breaks {matched} of {}", count(total, "rule", "rules"))];
        lines.extend(checked.matches.iter().map(|broken| rule("Breaks", broken)));
        lines.extend(checked.related.iter().map(|related| rule("See also", related)));
        lines.extend(
            (!checked.understood).then(|| "Not all of the action was understood.".to_owned()),
        );
        lines.extend([&checked.next_step, &checked.notice].into_iter().flatten().cloned());
        lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n")
    })?;
    Ok(if checked.verdict == Verdict::Block { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
