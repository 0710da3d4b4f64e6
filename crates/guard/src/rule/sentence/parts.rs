//! Helpers for splitting a sentence and finding its subject and verbs.

use crate::language::{Clause, Concepts, Phrase, Role, Term, clauses};

pub(super) fn find(terms: &[Term], role: Role) -> Option<(&[Term], &[Term])> {
    terms.iter().position(|term| term.role == role).map(|at| (&terms[..at], &terms[at + 1..]))
}

pub(super) fn has(terms: &[Term], role: Role) -> bool {
    find(terms, role).is_some()
}

/// The noun phrases in `terms`, with no word taken for a verb.
pub(super) fn subjects(terms: &[Term]) -> Vec<Phrase> {
    as_subject(terms).objects
}

pub(super) fn as_subject(terms: &[Term]) -> Clause {
    let nouns: Vec<_> =
        terms.iter().map(|term| Term { verb: Concepts::NONE, ..term.clone() }).collect();
    let mut clause = clauses(&nouns).pop().unwrap_or_default();
    if clause.objects.is_empty() && !clause.places.is_empty() {
        clause.objects = clause.places.remove(0).phrases;
    }
    clause
}

pub(super) fn doing(verbs: &str, clause: Clause) -> Clause {
    Clause { verbs: verbs.split(' ').map(Concepts::of).collect(), ..clause }
}

pub(super) fn says(terms: &[Term], words: &[&str]) -> bool {
    terms.iter().any(|term| words.contains(&&*term.text))
}

/// The same clauses, forbidden only when `step` is missing.
pub(super) fn lacking(actions: Vec<Clause>, step: &[Term]) -> Vec<Clause> {
    actions.into_iter().map(|clause| Clause { lacking: step.to_vec(), ..clause }).collect()
}

/// The actions in "X is VERBed" and "VERBing X is ...". With no verb in either half, the action is changing X.
pub(super) fn actions(subject: &[Term], predicate: &[Term]) -> Vec<Clause> {
    let verbs: Vec<_> = predicate
        .iter()
        .filter(|term| term.is_verb() && term.noun.is_empty())
        .map(|term| term.verb)
        .filter(|verb| !verb.has_any("run use change approve"))
        .collect();
    if !verbs.is_empty() {
        let unlisted = clauses(predicate).into_iter().flat_map(|it| it.unlisted).collect();
        return vec![Clause { verbs, unlisted, ..as_subject(subject) }];
    }
    let verb = if predicate.iter().any(|term| term.verb.has("run")) { "run" } else { "change" };
    let complete = |clause: Clause| match clause.verbs.is_empty() {
        true if clause.phrases().all(|it| it.code.is_empty()) => doing(verb, clause),
        _ => clause,
    };
    clauses(subject).into_iter().map(complete).collect()
}
