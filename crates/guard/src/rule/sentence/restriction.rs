//! Sentences that allow one way, place or person, and so forbid the others.

use super::parts::{as_subject, doing, find, has, lacking, says};
use super::requirement::required;
use crate::Knowledge;
use crate::language::{Clause, Concepts, Phrase, Role, Term, clauses};

/// Reads rules such as "only deploy to staging", "only maintainers publish" and "only read from
/// production".
pub(super) fn restricted(head: &[Term], tail: &[Term], knowledge: &Knowledge) -> Vec<Clause> {
    let whole = [head, tail].concat();
    match find(tail, Role::May) {
        // A rule such as "Only reads are allowed on the replica."
        Some(([allowed @ .., be], place))
            if be.role == Role::Be && !has(allowed, Role::Person) && !says(allowed, &["ci"]) =>
        {
            return restricted(head, &[allowed, place].concat(), knowledge);
        }
        Some((_, action)) if !says(action, &["by"]) => return clauses(action),
        _ => {}
    }
    // A rule such as "Releases are cut by the on-call engineer only."
    if let Some(by) = whole
        .iter()
        .position(|term| term.text == "by")
        .filter(|&by| has(&whole[..by], Role::Be) && whole[by - 1].is_verb())
    {
        return vec![Clause { verbs: vec![whole[by - 1].verb], ..as_subject(&whole[..by - 1]) }];
    }
    if let Some((action, step)) = find(&whole, Role::After) {
        return lacking(clauses(action), step);
    }
    if tail.iter().any(|term| term.role == Role::Person || term.noun.has_any("ci approval")) {
        let action = if head.is_empty() { tail } else { head };
        return clauses(action)
            .into_iter()
            .map(|clause| Clause {
                objects: clause.objects.into_iter().filter(|it| !it.concepts.has("ci")).collect(),
                ..clause
            })
            .collect();
    }
    let rivals = required(&whole, knowledge);
    if !rivals.is_empty() {
        return rivals;
    }
    let restrict = |mut clause: Clause| {
        if clause.verbs.iter().any(|verb| verb.has("run"))
            && clause.phrases().any(|it| it.concepts.has("local"))
            && whole.iter().any(|term| matches!(&*term.text, "bind" | "listen"))
        {
            return doing(
                "run",
                Clause {
                    objects: vec![Phrase { concepts: Concepts::of("public"), ..Phrase::default() }],
                    ..Clause::default()
                },
            );
        }
        if clause.verbs.iter().any(|verb| verb.has("read"))
            && clause.phrases().all(|phrase| phrase.paths.is_empty())
        {
            return doing("change", clause);
        }
        let mut allowed = clause
            .places
            .pop()
            .map_or_else(|| std::mem::take(&mut clause.objects), |place| place.phrases);
        // A rule such as "Edit only `NOTES.md` and files under `site/`."
        if clause.objects.last().is_some_and(|last| !last.is_literal()) {
            allowed.extend(clause.objects.extract_if(.., |it| !it.paths.is_empty()));
        }
        confine(clause, allowed)
    };
    clauses(&whole).into_iter().map(restrict).filter(|clause| !clause.verbs.is_empty()).collect()
}

/// Forbids the clause's action everywhere but `allowed`.
pub(super) fn confine(mut clause: Clause, allowed: Vec<Phrase>) -> Clause {
    if clause.verbs.iter().all(|verb| verb.has("use"))
        && allowed.iter().any(|it| !it.paths.is_empty() || it.concepts.has("repository"))
    {
        clause = doing("change", clause);
    }
    if allowed.iter().any(|it| it.concepts.has("repository") && it.paths.is_empty()) {
        clause.objects = vec![Phrase { concepts: Concepts::of("outside"), ..Phrase::default() }];
    } else if allowed.is_empty() {
        clause.verbs.clear();
    } else {
        if clause.objects.is_empty()
            && allowed.iter().any(|it| !it.paths.is_empty())
            && clause.verbs.iter().all(|verb| verb.has_any("change edit write create delete"))
        {
            clause.objects.push(Phrase { concepts: Concepts::of("file"), ..Phrase::default() });
        }
        clause.exceptions.extend(allowed);
    }
    clause
}
