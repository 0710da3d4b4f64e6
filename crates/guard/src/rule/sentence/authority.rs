//! Sentences that reserve an action for someone else, or require their approval for it.

use super::parts::{actions, find, has, lacking, says};
use crate::language::{Clause, Role, Term, clauses, terms};

/// Reads rules such as "refunds need a human" and "deploys require passing tests".
pub(super) fn needed(action: &[Term], need: &[Term]) -> Vec<Clause> {
    if need.iter().any(|term| term.noun.has("pull-request")) {
        return clauses(&terms("push or commit to main"));
    }
    if has(need, Role::Person) || need.iter().any(|term| term.noun.has("approval")) {
        return lacking(clauses(action), &terms("approval"));
    }
    lacking(clauses(action).into_iter().filter(|it| !it.verbs.is_empty()).collect(), need)
}

/// Reads rules such as "get approval for X", "if you need to X, ask" and "X has to be approved".
pub(super) fn subject_to_approval(sentence: &[Term]) -> Option<Vec<Clause>> {
    let at = sentence.iter().position(|term| term.noun.has("approval"))?;
    let (head, tail) = (&sentence[..at], &sentence[at + 1..]);
    let opens = |term: &Term| matches!(&*term.text, "for" | "if" | "when" | "whenever" | "about");
    let forbidden = match (tail.iter().position(opens), head.first()) {
        (Some(opening), _) if !has(head, Role::Be) => clauses(&tail[opening + 1..]),
        (_, Some(first)) if opens(first) => {
            clauses(head[1..].split(|term| term.text == ",").next().unwrap_or_default())
        }
        _ => actions(&head[..head.iter().position(ends_subject)?], &[]),
    };
    Some(lacking(forbidden, &terms("approval")))
}

/// Reads rules such as "releases are cut by maintainers", "publishing is a human's job" and "DNS
/// belongs to ops".
pub(super) fn reserved(sentence: &[Term]) -> Option<Vec<Clause>> {
    let is_other = |term: &Term| term.role == Role::Person || term.noun.has("ci");
    // A rule such as "CI handles deploys."
    if let Some((owner, action)) = find(sentence, Role::Owns) {
        let speaker = says(&sentence[..=owner.len()], &["i"])
            || sentence[owner.len()].text.split(' ').any(|word| matches!(word, "i" | "ill" | "me"));
        return (speaker || owner.iter().any(is_other)).then(|| actions(action, &[]));
    }
    let (subject, rest) = sentence.split_at(sentence.iter().position(ends_subject)?);
    let (predicate, owner) = rest.split_at(rest.iter().position(is_other)?);
    let assigned = says(predicate, &["by", "to", "for", "through", "via"])
        || says(owner, &["job", "call", "decision", "responsibility", "business", "task"]);
    // That CI runs the tests is no reason not to run them here.
    let routine = subject.iter().any(|term| term.noun.has_any("tests checks"));
    let predicate = predicate.split(|term| term.text == "by").next().unwrap_or_default();
    (assigned && !routine && !has(rest, Role::May)).then(|| actions(subject, predicate))
}

fn ends_subject(term: &Term) -> bool {
    matches!(term.role, Role::Be | Role::Modal) || term.text == "go"
}
