//! Declaring rules, and deciding who may weaken or suspend them.
//!
//! Rules from different authors stay separate even if their text is the same, and a check uses the
//! most severe rule that is broken. So declaring a rule can never weaken someone else's. Only a
//! rule's author or the person can change it.

use baton_api::constraint::{
    Constraint, ConstraintStatus, ConstraintType, DeclareConstraint, Declared, SetConstraintStatus,
    Verdict,
};
use baton_api::{Error, limits};
use baton_log::Id;
use itertools::Itertools;

use super::ConstraintId;
use super::Rulebooks;
use super::records::{Declaration, Rule, StatusChange};
use crate::kernel::ids::TypedId;
use crate::kernel::record::Revision;
use crate::kernel::{Call, Result, Tx, agent, workspace};

const NOT_UNDERSTOOD: &str = "This rule was not understood, so do not rely on it being enforced. Agents are still told it. \
                              To teach it, give an example in `stops`, and perhaps one in `allows`.";
/// The most commands that one rule can have as examples of what it stops and allows.
const MAX_EXAMPLES: usize = 50;

pub fn declare(call: &Call, input: DeclareConstraint) -> Result<Declared> {
    limits::RULE.check(input.assertion.len())?;
    if input.assertion.trim().is_empty() {
        return Err(Error::invalid("`assertion` is empty.", "Say what must not be done.").into());
    }
    if call.place.id == Id::NONE && call.caller.is_confined() {
        let cause =
            format!("A global rule binds projects outside the grant of {}.", call.caller.name());
        return Err(Error::denied(
            cause,
            "Pass `workspace` with a granted project, or ask the person.",
        )
        .into());
    }
    let mut declaration = Declaration {
        constraint_type: input.constraint_type,
        assertion: input.assertion,
        severity: input.severity.unwrap_or_default(),
        stops: trimmed(&input.stops),
        allows: trimmed(&input.allows),
        folder: input.folder.map(|folder| folder.trim_end_matches('/').to_owned()),
    };
    validate(&declaration)?;
    let knowledge = call.shared.state::<Rulebooks>().knowledge(call);
    knowledge.read(&declaration)?;

    call.write(move |tx| {
        let scope = super::Site::of(tx.db, tx)?.scope();
        let mut duplicates = Rule::within(tx.db, &scope, Some(&declaration.normalised_text()))?;
        duplicates.retain(|it| it.declared.record.folder == declaration.folder);
        let (own, others): (Vec<&Rule>, Vec<&Rule>) = duplicates.iter().partition(|duplicate| {
            tx.place.members.contains(&duplicate.declared.header.workspace)
                && tx.caller.owns(duplicate.author())
        });
        if let Some(off) = duplicates.iter().find(|duplicate| !duplicate.is_active() && duplicate.is_set_by_person) {
            check_not_set_by_person(tx, off)?;
        }
        let id = match own.iter().max_by_key(|rule| rule.author() == tx.caller.id) {
            Some(rule) => {
                declaration.severity = input.severity.unwrap_or(rule.severity());
                keep_examples(&mut declaration, rule, tx.caller.id)?;
                revise(tx, rule, &declaration)?;
                rule.id()
            }
            None => {
                let id = ConstraintId::random();
                tx.append(Revision::of(id).within(tx.place.id), &declaration)?;
                id
            }
        };

        let stricter = others.iter().find(|duplicate| duplicate.is_active() && duplicate.severity() > declaration.severity);
        let constraint = super::describe(tx.db, tx, &require(tx, id)?, &knowledge)?;
        let notices = [
            (!constraint.understood).then(|| NOT_UNDERSTOOD.to_owned()),
            (declaration.severity.verdict() == Verdict::Pass)
                .then(|| "At this severity a breach is listed, and passes. `high` warns and `critical` blocks.".to_owned()),
            stricter.map(|duplicate| {
                format!("{} says the same more severely, and still holds.", duplicate.id().show())
            }),
            tx.place.global_notice(),
            knowledge.notice.clone(),
        ];
        Ok(Declared {
            constraint,
            notices: notices.into_iter().flatten().collect(),
        })
    })
}

fn trimmed(commands: &[String]) -> Vec<String> {
    commands.iter().map(|it| it.trim().to_owned()).unique().collect()
}

fn validate(declaration: &Declaration) -> Result<()> {
    let Declaration { stops, allows, folder, .. } = declaration;
    let examples = || stops.iter().chain(allows);
    limits::RULE.check(examples().chain(folder).map(String::len).sum())?;
    let is_sub_folder = |folder: &String| {
        !folder.contains([':', '\\'])
            && folder.split('/').all(|part| !matches!(part, "" | "." | ".." | "~"))
    };
    let (cause, next_step) = if examples().any(String::is_empty) {
        ("An example is empty.".to_owned(), "Give a whole command in `stops` or `allows`.")
    } else if let Some(both) = stops.iter().find(|it| allows.contains(it)) {
        (format!("`{both:.200}` is to be both stopped and allowed."), "Give it only once.")
    } else if examples().count() > MAX_EXAMPLES {
        (format!("A rule can be taught at most {MAX_EXAMPLES} commands."), "Split it into several.")
    } else if !folder.iter().all(is_sub_folder) {
        (
            "`folder` is not a sub-folder of the project.".to_owned(),
            "Give one such as `packages/api`.",
        )
    } else if folder.is_some() && declaration.constraint_type == ConstraintType::ShellPattern {
        (
            "A pattern cannot be limited to a `folder`.".to_owned(),
            "Leave it out, or use plain words.",
        )
    } else {
        return Ok(());
    };
    Err(Error::invalid(cause, next_step).into())
}

/// Keeps the example commands that the rule already has. If a command is given again, the newer instruction about it
/// wins.
fn keep_examples(declaration: &mut Declaration, rule: &Rule, author: Id) -> Result<()> {
    let taught_now = [&declaration.stops[..], &declaration.allows].concat();
    let earlier = |commands: &[String]| {
        commands.iter().filter(|it| !taught_now.contains(it)).cloned().collect_vec()
    };
    declaration.stops.splice(..0, earlier(&rule.declared.record.stops));
    // When the person takes over an agent's rule, the agent's exceptions do not come with it.
    if rule.author() == author {
        declaration.allows.splice(..0, earlier(&rule.declared.record.allows));
    }
    validate(declaration)
}

/// Handles an author declaring its own rule again: updates the severity and the examples, and reactivates the rule
/// if it was suspended.
fn revise(tx: &Tx<'_>, rule: &Rule, declaration: &Declaration) -> Result<()> {
    let before = &rule.declared.record;
    if declaration.severity < rule.severity()
        || declaration.allows.iter().any(|it| !before.allows.contains(it))
    {
        check_not_set_by_person(tx, rule)?;
    }
    let is_taught = declaration.stops != before.stops || declaration.allows != before.allows;
    if declaration.severity != rule.severity() || is_taught || rule.author() != tx.caller.id {
        let revision = Revision::next::<Declaration>(tx.db, rule.id())?;
        tx.append(revision.within(rule.declared.header.workspace), declaration)?;
    }
    if rule.is_active() { Ok(()) } else { write_status(tx, rule, ConstraintStatus::Active) }
}

pub fn set_status(call: &Call, input: SetConstraintStatus) -> Result<Constraint> {
    let id = ConstraintId::parse(&input.constraint_id)?;
    let knowledge = call.shared.state::<Rulebooks>().knowledge(call);
    call.write(move |tx| {
        let rule = require(tx, id)?;
        tx.caller.permit_entry(&workspace::members(tx.db, tx, rule.declared.header.workspace)?)?;
        if !tx.caller.owns(rule.author()) {
            let (id, author) = (id.show(), agent::name(tx.db, rule.author())?);
            let cause = format!("{id} was declared by {author}, and no other agent can change it.");
            return Err(Error::denied(
                cause,
                "Ask the person, or ask for one action with `approval_request`.",
            )
            .into());
        }
        // Record the person's choice even if the status stays the same, because from then on the
        // rule's author may not override it.
        if rule.status != input.status || (tx.caller.is_person() && !rule.is_set_by_person) {
            check_not_set_by_person(tx, &rule)?;
            write_status(tx, &rule, input.status)?;
        }
        super::describe(tx.db, tx, &require(tx, id)?, &knowledge)
    })
}

fn write_status(tx: &Tx<'_>, rule: &Rule, status: ConstraintStatus) -> Result<()> {
    let revision = Revision::next::<StatusChange>(tx.db, rule.id())?;
    tx.append(revision.within(rule.declared.header.workspace), &StatusChange { status }).map(drop)
}

/// Fails if the caller is an agent and the person has set this rule's status, which only the person may
/// then change.
fn check_not_set_by_person(call: &Call, rule: &Rule) -> Result<()> {
    if call.caller.is_person() || !rule.is_set_by_person {
        return Ok(());
    }
    let word = if rule.is_active() { "put in force" } else { "suspended" };
    let cause = format!("The person has {word} {}.", rule.id().show());
    Err(Error::denied(cause, "Only the person can change that.").into())
}

fn require(tx: &Tx<'_>, id: ConstraintId) -> Result<Rule> {
    Ok(Rule::load(tx.db, id)?.ok_or_else(|| id.unknown())?)
}
