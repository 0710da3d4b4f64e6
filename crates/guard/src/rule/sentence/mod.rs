//! The shapes that a rule's sentences take, each turned into the clauses that it forbids.

mod authority;
mod negation;
mod parts;
mod references;
mod requirement;
mod restriction;
mod wording;

use itertools::Itertools;

use super::ban::Ban;
use super::compile::Compiler;
use crate::Knowledge;
use crate::language::{Clause, Role, Term, clauses};
use parts::{actions, as_subject, doing, find, has, lacking, subjects};
use wording::rule_terms;

/// The most recommended commands, and the most acceptable things, that one rule is read for.
const MAX_ALLOWANCES: usize = 16;

/// The bans of a rule, and the commands that it recommends instead.
pub(super) fn read(assertion: &str, knowledge: &Knowledge) -> (Vec<Ban>, Vec<String>) {
    let compiler = Compiler { knowledge };
    let terms = rule_terms(assertion, knowledge);
    let mut topic = Vec::new();
    let mut bans = Vec::new();
    let mut previous: &[Term] = &[];
    let (mut recommended, mut acceptable) = (Vec::new(), Vec::new());
    let mut read_so_far = 0;
    for sentence in terms.split(|term| term.role == Role::Stop) {
        let earlier = &terms[..read_so_far];
        read_so_far += sentence.len() + 1;
        recommended.extend(references::recommended(sentence, knowledge));
        if references::is_permission(sentence) {
            acceptable.extend(subjects(
                sentence.split(|it| it.role == Role::Be).next().unwrap_or_default(),
            ));
        }
        let only_permits = references::is_permission(sentence) && !has(sentence, Role::Only);
        if !bans.is_empty() && (only_permits || only_explains(sentence)) {
            continue;
        }
        if let Some(found) = references::text_in_message(sentence, knowledge) {
            bans.extend(found);
            continue;
        }
        // A rule such as "Force pushes? Never."
        let is_verdict = |term: &Term| matches!(term.role, Role::Not | Role::Banned);
        let mut words =
            sentence.iter().filter(|term| !matches!(term.role, Role::Filler | Role::Be));
        let only_refuses = words.next().is_some_and(is_verdict) && words.next().is_none();
        let mut forbidden =
            match only_refuses && !previous.iter().any(is_verdict) && !has(previous, Role::May) {
                true => clauses(previous),
                false => references::referring_back(earlier, sentence, knowledge)
                    .unwrap_or_else(|| forbidden(sentence, knowledge)),
            };
        previous = sentence;
        // Resolve the pronoun in a rule such as "The lockfile is generated. Never edit it."
        for clause in forbidden.iter_mut().filter(|clause| clause.phrases().next().is_none()) {
            if clause.verbs.iter().all(|verb| verb.has_any(references::NEED_NO_OBJECT)) {
                clause.objects.clone_from(&topic);
            }
        }
        bans.extend(forbidden.iter().flat_map(|clause| compiler.bans(clause)));
        let ends_subject = |term: &Term| {
            matches!(term.role, Role::Be | Role::Modal)
                || matches!(&*term.text, "our" | "the" | "my" | "a")
        };
        topic = sentence
            .split(ends_subject)
            .map(subjects)
            .find(|subject| !subject.is_empty())
            .unwrap_or_default();
        topic.iter_mut().filter(|it| !it.concepts.is_empty()).for_each(|it| it.names.clear());
    }
    let recommended: Vec<_> = recommended.into_iter().unique().take(MAX_ALLOWANCES).collect();
    recommended.iter().for_each(|code| compiler.exempt_command(&mut bans, code));
    acceptable.iter().take(MAX_ALLOWANCES).for_each(|it| compiler.exempt_phrase(&mut bans, it));
    (
        bans,
        recommended
            .into_iter()
            .filter(|code| code.contains(' ') && !code.starts_with('-'))
            .collect(),
    )
}

/// Whether a sentence after a ban only gives its reason ("It opens an editor that agents cannot use", "A bot
/// labels issues") or says what to do instead.
fn only_explains(sentence: &[Term]) -> bool {
    let commands = sentence.iter().any(|term| {
        matches!(term.role, Role::Banned | Role::Frozen | Role::Need)
            || matches!(
                &*term.text,
                "never" | "dont" | "do not" | "must" | "should" | "always" | "avoid" | "not to"
            )
    });
    let opens_with_pronoun = sentence.first().is_some_and(|first| {
        matches!(
            &*first.text,
            "it" | "they" | "this" | "that" | "these" | "those" | "otherwise" | "because"
        )
    });
    let forbids = sentence.iter().any(|term| {
        matches!(term.role, Role::Not | Role::Instead | Role::Before | Role::Only | Role::Keep)
            || term.noun.has("approval")
    });
    !commands && (opens_with_pronoun || !forbids)
}

/// What a permitting sentence allows, in the form of the prohibitions that would forbid the same thing.
pub(super) fn permitted(sentence: &str, knowledge: &Knowledge) -> Vec<Ban> {
    let terms = rule_terms(sentence, knowledge);
    let allowed =
        terms.split(|term| matches!(term.role, Role::Not | Role::Stop)).next().unwrap_or_default();
    clauses(allowed).iter().flat_map(|clause| Compiler { knowledge }.bans(clause)).collect()
}

fn forbidden(sentence: &[Term], knowledge: &Knowledge) -> Vec<Clause> {
    let unnegated = |role| find(sentence, role).filter(|(head, _)| !has(head, Role::Not));
    if let Some((subject, rest)) = unnegated(Role::Banned) {
        return banned(subject, rest);
    }
    if let Some((action, need)) = unnegated(Role::Need) {
        return authority::needed(action, need);
    }
    if let Some((head, tail)) = unnegated(Role::Frozen) {
        let subject = Some(as_subject(head))
            .filter(|subject| !subject.objects.is_empty())
            .unwrap_or_else(|| as_subject(tail));
        let only_grows = sentence[head.len()].text.starts_with("append")
            || subject.objects.iter().any(|it| it.concepts.has("migration"));
        return vec![doing(if only_grows { "edit" } else { "change" }, subject)];
    }
    if let Some((head, tail)) = find(sentence, Role::Not).or_else(|| find(sentence, Role::Instead))
    {
        // "Do not assume ..." is about thinking, so what follows it forbids nothing.
        let tail = match tail.first() {
            Some(verb) if verb.role == Role::Thought => find(tail, Role::Not).map(|(_, rest)| rest),
            _ => Some(tail),
        };
        let Some(tail) = tail else { return Vec::new() };
        // A rule such as "Deploys go through the pipeline, not from a laptop."
        let reserved = authority::reserved(head).filter(|_| !tail.iter().any(Term::is_verb));
        return reserved.unwrap_or_else(|| negation::negated(head, tail, knowledge));
    }
    if let Some((head, tail)) = find(sentence, Role::Only) {
        return restriction::restricted(head, tail, knowledge);
    }
    if let Some((head, tail)) = find(sentence, Role::Before) {
        // Rules such as "before pushing, run the tests" and "run the tests before pushing".
        let (action, step) = match head.is_empty() {
            true => find(tail, Role::Join).unwrap_or((tail, head)),
            false => (tail, head),
        };
        return lacking(clauses(action), step);
    }
    if has(sentence, Role::May) {
        return Vec::new();
    }
    Some(requirement::required(sentence, knowledge))
        .filter(|clauses| !clauses.is_empty())
        .or_else(|| authority::subject_to_approval(sentence))
        .or_else(|| authority::reserved(sentence))
        .unwrap_or_default()
}

/// Reads rules such as "X is forbidden", "forbidden: X", "it is not OK to X" and "X is not yours to delete".
fn banned(subject: &[Term], rest: &[Term]) -> Vec<Clause> {
    let infinitive = rest.first().is_some_and(|next| next.text == "to");
    let subject = subject.split(|term| term.role == Role::Be).next().unwrap_or_default();
    match clauses(subject) {
        named if named.is_empty() => clauses(&rest[usize::from(infinitive)..]),
        _ if infinitive && rest.iter().any(Term::is_verb) => actions(subject, rest),
        named => named,
    }
}
