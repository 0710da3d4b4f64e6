//! Sentences that say what not to do.

use super::parts::{actions, as_subject, doing, find, has, says, subjects};
use super::references::flag_of_program;
use crate::Knowledge;
use crate::language::{Clause, Concepts, Phrase, Place, Role, Term, clauses};

/// Reads rules such as "never X", "X must not be Y", "in production, never X" and "use X, not Y".
pub(super) fn negated(head: &[Term], tail: &[Term], knowledge: &Knowledge) -> Vec<Clause> {
    // What follows ", always" or ", use" says what to do instead, and is not forbidden.
    let is_remedy = |pair: &[Term]| {
        pair[0].role == Role::Join
            && (matches!(pair[1].role, Role::Modal | Role::Only)
                || pair[0].text == "," && matches!(&*pair[1].text, "use" | "prefer" | "ask"))
    };
    let mut tail = &tail[..tail.windows(2).position(is_remedy).unwrap_or(tail.len())];
    if tail.last().is_some_and(|last| last.text == "instead") {
        tail = &tail[..tail.iter().rposition(|term| term.text == ",").unwrap_or(tail.len())];
    }
    if let Some(forbidden) = flag_of_program(tail, knowledge) {
        return forbidden;
    }
    // A rule such as "Pull requests go against `dev`, not `main`."
    if head.iter().any(|term| term.noun.has("pull-request"))
        && says(head, &["target", "targets", "against"])
        && !tail.iter().any(Term::is_verb)
    {
        let request = Phrase { concepts: Concepts::of("pull-request"), ..Phrase::default() };
        let places = vec![Place { preposition: "against".to_owned(), phrases: subjects(tail) }];
        return vec![doing(
            "create",
            Clause { objects: vec![request], places, ..Clause::default() },
        )];
    }
    // A rule such as "Nothing in data/raw may be removed."
    if let Some((subject, action)) = find(tail, Role::Be).filter(|(subject, action)| {
        head.is_empty()
            && !has(subject, Role::Relative)
            && !has(subject, Role::Aside)
            && !has(subject, Role::Except)
            && action.first().is_some_and(Term::is_verb)
    }) && !subject.first().is_some_and(|first| first.is_verb() && first.noun.is_empty())
        && !subject.is_empty()
    {
        return negated(subject, &tail[tail.len() - action.len() - 1..], knowledge);
    }
    // A rule such as "Certificates are renewed by a robot, don't do it yourself."
    if tail.first().is_some_and(|it| it.text == "do") && says(tail, &["it", "that", "this"]) {
        let passive = head.split(|term| term.text == "by").next().unwrap_or_default();
        return find(passive, Role::Be)
            .map_or_else(|| clauses(head), |(subject, verb)| actions(subject, verb));
    }
    // A rule such as "Interactive commands hang, so avoid them."
    if says(tail, &["it", "them", "that"])
        && tail.iter().all(|term| matches!(term.role, Role::Filler | Role::Relative))
    {
        let known = head.iter().position(|term| matches!(term.role, Role::Name | Role::Be));
        return clauses(&head[..known.unwrap_or(head.len())]);
    }
    // A rule such as "Refunds are issued by support, never by an agent."
    if tail.iter().all(|term| matches!(term.role, Role::Filler | Role::Place) || term.text == "by")
    {
        let passive = head.split(|term| term.text == "by").next().unwrap_or_default();
        return find(passive, Role::Be)
            .map_or_else(Vec::new, |(subject, verb)| actions(subject, verb));
    }
    let mut forbidden = clauses(tail);
    let refers_back = says(tail, &["it", "them"]);
    let opening =
        head.iter().find(|term| !matches!(term.role, Role::Filler | Role::Modal | Role::Only));
    let declarative = has(head, Role::Be)
        || head.last().is_some_and(|last| matches!(last.role, Role::Modal | Role::May))
        || has(tail, Role::Be);
    let subject = as_subject(
        head.split(|term| matches!(term.role, Role::Be | Role::Modal))
            .find(|part| !part.is_empty())
            .unwrap_or_default(),
    );
    for clause in &mut forbidden {
        match opening {
            Some(first) if first.is_verb() && !declarative => {
                if clause.verbs.is_empty() {
                    clause.verbs.push(first.verb);
                } else if refers_back && clause.objects.is_empty() {
                    clause.objects = subjects(&head[1..]);
                }
            }
            Some(first) if matches!(first.role, Role::Place | Role::Aside) => {
                clause.places.extend(clauses(head).into_iter().flat_map(|it| it.places))
            }
            // A rule such as "Schema changes go through migrations, not raw SQL."
            Some(_)
                if clause.verbs.is_empty()
                    && !clause.phrases().any(Phrase::is_literal)
                    && head.iter().any(|term| matches!(&*term.text, "through" | "via")) =>
            {
                clause.verbs.push(Concepts::of("change"));
                clause.objects = vec![Phrase {
                    concepts: subject.objects.iter().map(|it| it.concepts).collect::<Concepts>()
                        | Concepts::of("manual"),
                    ..Phrase::default()
                }];
            }
            Some(_)
                if clause.objects.iter().all(|object| {
                    object.concepts == Concepts::of("manual") || object.concepts.has("existing")
                }) =>
            {
                clause.objects.clone_from(&subject.objects);
                clause.examples.clone_from(&subject.examples);
                // In "X comes from Y and must not be edited" the place is only background.
                let background = head.iter().rev().take(2).any(|term| term.role == Role::Join);
                let narrows =
                    |place: &&Place| !background || place.phrases.iter().any(Phrase::is_literal);
                clause.places.extend(subject.places.iter().filter(narrows).cloned());
            }
            _ => {}
        }
    }
    forbidden
}
