//! The shapes that a rule's sentences take, each turned into the clauses that it forbids.

use super::ban::Ban;
use super::compile::Compiler;
use crate::Knowledge;
use crate::language::{Clause, Concepts, Phrase, Role, Term, clauses, terms};

pub(super) fn bans(assertion: &str, knowledge: &Knowledge) -> Vec<Ban> {
    let terms = with_commands(terms(assertion), knowledge);
    let mut topic = Vec::new();
    let mut bans = Vec::new();
    for sentence in terms.split(|term| term.role == Role::Stop) {
        let mut forbidden = forbidden(sentence, knowledge);
        // "The lockfile is generated. Never edit it."
        for clause in forbidden.iter_mut().filter(|clause| clause.phrases().next().is_none()) {
            if clause
                .verbs
                .iter()
                .all(|verb| verb.has_any("change edit write delete read run use move disable"))
            {
                clause.objects.clone_from(&topic);
            }
        }
        bans.extend(forbidden.iter().flat_map(|clause| Compiler { knowledge }.bans(clause)));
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
    bans
}

/// What a permission allows, in the form of the bans that would forbid it.
pub(super) fn permitted(sentence: &str, knowledge: &Knowledge) -> Vec<Ban> {
    let terms = with_commands(terms(sentence), knowledge);
    let allowed =
        terms.split(|term| matches!(term.role, Role::Not | Role::Stop)).next().unwrap_or_default();
    clauses(allowed).iter().flat_map(|clause| Compiler { knowledge }.bans(clause)).collect()
}

/// Joins an unquoted command, such as git reset --hard, into one term.
fn with_commands(terms: Vec<Term>, knowledge: &Knowledge) -> Vec<Term> {
    let mut joined: Vec<Term> = Vec::new();
    for term in terms {
        let continues = |last: &&mut Term| {
            let program = last.text.split(' ').next().and_then(|name| knowledge.program(name));
            let plain =
                !last.is_verb() && matches!(last.role, Role::Name | Role::Code | Role::Known);
            let mode = last.text == "chmod" && term.text.starts_with(|c: char| c.is_ascii_digit());
            let subcommand = |word| program.is_some_and(|program| program.knows_subcommand(word));
            program.is_some()
                && last.text != "pass"
                && term.role != Role::Stop
                && (term.text.starts_with('-')
                    || mode
                    || plain
                        && term.text.split(' ').all(subcommand)
                        && !term.noun.has_any("history tag branch config image volume container"))
        };
        match joined.last_mut().filter(continues) {
            Some(last) => *last = Term::new(&format!("{} {}", last.text, term.text), Role::Code),
            None => joined.push(term),
        }
    }
    joined
}

fn find(terms: &[Term], role: Role) -> Option<(&[Term], &[Term])> {
    terms.iter().position(|term| term.role == role).map(|at| (&terms[..at], &terms[at + 1..]))
}

fn has(terms: &[Term], role: Role) -> bool {
    find(terms, role).is_some()
}

/// The noun phrases in `terms`, with no word taken for a verb.
fn subjects(terms: &[Term]) -> Vec<Phrase> {
    as_subject(terms).objects
}

fn as_subject(terms: &[Term]) -> Clause {
    let nouns: Vec<_> =
        terms.iter().map(|term| Term { verb: Concepts::NONE, ..term.clone() }).collect();
    let mut clause = clauses(&nouns).pop().unwrap_or_default();
    if clause.objects.is_empty() && !clause.places.is_empty() {
        clause.objects = clause.places.remove(0).phrases;
    }
    clause
}

fn doing(verbs: &str, clause: Clause) -> Clause {
    Clause { verbs: verbs.split(' ').map(Concepts::of).collect(), ..clause }
}

fn forbidden(sentence: &[Term], knowledge: &Knowledge) -> Vec<Clause> {
    if let Some((subject, rest)) = find(sentence, Role::Banned) {
        // "Remote branches are not yours to delete."
        let verbs: Vec<_> = rest
            .iter()
            .filter(|term| term.is_verb() && term.noun.is_empty())
            .map(|term| term.verb)
            .collect();
        let infinitive = rest.first().is_some_and(|next| next.text == "to") && !verbs.is_empty();
        return if infinitive {
            vec![Clause { verbs, ..as_subject(subject) }]
        } else {
            clauses(subject)
        };
    }
    if let Some((deed, need)) = find(sentence, Role::Need).filter(|(deed, _)| !has(deed, Role::Not))
    {
        let lacking = if has(need, Role::Person) { terms("approval") } else { need.to_vec() };
        return clauses(deed)
            .into_iter()
            .filter(|it| !it.verbs.is_empty() || need.iter().any(|term| term.noun.has("approval")))
            .map(|clause| Clause { lacking: lacking.clone(), ..clause })
            .collect();
    }
    if let Some((head, tail)) =
        find(sentence, Role::Frozen).filter(|(head, _)| !has(head, Role::Not))
    {
        let subject = Some(as_subject(head))
            .filter(|subject| !subject.objects.is_empty())
            .unwrap_or_else(|| as_subject(tail));
        let only_grows = sentence[head.len()].text.starts_with("append")
            || subject.objects.iter().any(|it| it.concepts.has("migration"));
        return vec![doing(if only_grows { "edit" } else { "change" }, subject)];
    }
    if let Some((head, tail)) = find(sentence, Role::Not).or_else(|| find(sentence, Role::Instead))
    {
        // "Do not assume ..." turns on a verb that is not known, so what follows it forbids nothing.
        let imperative =
            head.is_empty() && matches!(&*sentence[0].text, "never" | "do not" | "dont");
        let unknown = tail
            .first()
            .is_some_and(|verb| verb.role == Role::Name && knowledge.program(&verb.text).is_none());
        let rest = if imperative && unknown && !tail.get(1).is_some_and(Term::is_verb) {
            find(tail, Role::Not).map(|(_, rest)| rest)
        } else {
            Some(tail)
        };
        return rest.map_or_else(Vec::new, |tail| negated(head, tail));
    }
    if let Some((head, tail)) = find(sentence, Role::Only) {
        return restricted(head, tail, knowledge);
    }
    if let Some((head, tail)) = find(sentence, Role::Before) {
        // "Before pushing, run the tests" and "run the tests before pushing".
        let (deed, step) = if head.is_empty() {
            find(tail, Role::Join).unwrap_or((tail, head))
        } else {
            (tail, head)
        };
        return clauses(deed)
            .into_iter()
            .map(|clause| Clause { lacking: step.to_vec(), ..clause })
            .collect();
    }
    if has(sentence, Role::May) { Vec::new() } else { required(sentence, knowledge) }
}

/// "Never X", "X must not be Y", "in production, never X" and "use X, not Y".
fn negated(head: &[Term], tail: &[Term]) -> Vec<Clause> {
    // What follows ", always" or ", use" is the remedy.
    let is_remedy = |pair: &[Term]| {
        pair[0].role == Role::Join
            && (matches!(pair[1].role, Role::Modal | Role::Only)
                || pair[0].text == "," && matches!(&*pair[1].text, "use" | "prefer" | "ask"))
    };
    let mut tail = &tail[..tail.windows(2).position(is_remedy).unwrap_or(tail.len())];
    if tail.last().is_some_and(|last| last.text == "instead") {
        tail = &tail[..tail.iter().rposition(|term| term.text == ",").unwrap_or(tail.len())];
    }
    // "Nothing in data/raw may be removed."
    if let Some((subject, deed)) = find(tail, Role::Be).filter(|(subject, deed)| {
        head.is_empty()
            && !has(subject, Role::Relative)
            && !has(subject, Role::Aside)
            && !has(subject, Role::Except)
            && deed.first().is_some_and(Term::is_verb)
    }) && !subject.first().is_some_and(|first| first.is_verb() && first.noun.is_empty())
        && !subject.is_empty()
    {
        return negated(subject, &tail[tail.len() - deed.len() - 1..]);
    }
    // "Refunds are issued by support, never by an agent."
    if tail.iter().all(|term| matches!(term.role, Role::Filler | Role::Place)) {
        return clauses(head)
            .into_iter()
            .take(1)
            .map(|it| Clause { verbs: it.verbs, ..Clause::default() })
            .collect();
    }
    let mut forbidden = clauses(tail);
    let refers_back = tail.iter().any(|term| matches!(&*term.text, "it" | "them"));
    let opening =
        head.iter().find(|term| !matches!(term.role, Role::Filler | Role::Modal | Role::Only));
    let declarative = has(head, Role::Be)
        || head.last().is_some_and(|last| matches!(last.role, Role::Modal | Role::May))
        || has(tail, Role::Be);
    let subject = as_subject(
        head.split(|term| matches!(term.role, Role::Be | Role::Modal)).next().unwrap_or_default(),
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
            // "Schema changes go through migrations, not raw SQL."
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
                clause.places.extend(subject.places.iter().cloned());
            }
            _ => {}
        }
    }
    forbidden
}

/// "Only deploy to staging", "only maintainers publish" and "only read from production".
fn restricted(head: &[Term], tail: &[Term], knowledge: &Knowledge) -> Vec<Clause> {
    let whole = [head, tail].concat();
    if let Some((_, deed)) = find(tail, Role::May) {
        return clauses(deed);
    }
    // "Releases are cut by the on-call engineer only."
    if let Some(by) = whole
        .iter()
        .position(|term| term.text == "by")
        .filter(|&by| has(&whole[..by], Role::Be) && whole[by - 1].is_verb())
    {
        return vec![Clause { verbs: vec![whole[by - 1].verb], ..as_subject(&whole[..by - 1]) }];
    }
    if let Some((deed, step)) = find(&whole, Role::After) {
        return clauses(deed)
            .into_iter()
            .map(|clause| Clause { lacking: step.to_vec(), ..clause })
            .collect();
    }
    if tail.iter().any(|term| term.role == Role::Person || term.noun.has_any("ci approval")) {
        let deed = if head.is_empty() { tail } else { head };
        return clauses(deed)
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
        let allowed = clause
            .places
            .pop()
            .map_or_else(|| std::mem::take(&mut clause.objects), |place| place.phrases);
        confine(clause, allowed)
    };
    clauses(&whole).into_iter().map(restrict).filter(|clause| !clause.verbs.is_empty()).collect()
}

/// Forbids the clause's deed everywhere but `allowed`.
fn confine(mut clause: Clause, allowed: Vec<Phrase>) -> Clause {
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

/// Sentences that forbid by saying what to do: "use pnpm", "keep secrets out of git", "go through a pull request".
fn required(sentence: &[Term], knowledge: &Knowledge) -> Vec<Clause> {
    let says = |words: &[&str]| sentence.iter().any(|term| words.contains(&&*term.text));
    let nouns: Concepts = sentence.iter().map(|term| term.noun).collect();
    if let Some((kept, place)) = find(sentence, Role::Outside).filter(|_| says(&["keep", "stay"])) {
        let place: Concepts = place.iter().map(|term| term.noun).collect();
        return vec![doing(
            if place.has("log") {
                "print"
            } else if place.has_any("repository history") {
                "track"
            } else {
                "send"
            },
            as_subject(kept),
        )];
    }
    if says(&["private"]) && (has(sentence, Role::Be) || has(sentence, Role::Keep)) {
        let mut subject = as_subject(sentence);
        subject.objects.iter_mut().for_each(|it| it.concepts |= Concepts::of("public"));
        return vec![subject];
    }
    if says(&["leave"])
        && let Some((theirs, _)) = find(sentence, Role::Place).filter(|_| says(&["to"]))
    {
        let deeds = clauses(theirs).into_iter();
        return deeds
            .map(|clause| if clause.verbs.is_empty() { doing("change", clause) } else { clause })
            .collect();
    }
    // A safeguard that is called for must not be switched off.
    let safeguards = nouns
        & Concepts::of(if has(sentence, Role::Modal) { "signing tls hook" } else { "signing tls" });
    if !safeguards.is_empty() {
        let kept = Phrase { concepts: safeguards, ..Phrase::default() };
        return vec![doing("disable", Clause { objects: vec![kept], ..Clause::default() })];
    }
    if says(&["stay", "keep", "work"]) && says(&["inside", "within"]) {
        let allowed = sentence
            .iter()
            .rposition(|term| term.role == Role::Place)
            .map(|at| subjects(&sentence[at..]));
        return vec![confine(Clause::default(), allowed.unwrap_or_default())];
    }
    if nouns.has("pull-request") && says(&["through", "via"])
        || nouns.has("branch") && says(&["feature"])
    {
        return vec![doing(
            "push commit",
            Clause {
                objects: vec![Phrase { concepts: Concepts::of("main"), ..Phrase::default() }],
                ..Clause::default()
            },
        )];
    }
    if let Some((head, tail)) = find(sentence, Role::Keep) {
        let kept = as_subject(if subjects(head).is_empty() { tail } else { head });
        // "Keep functions small" is about style, and a word that is not known gives it away.
        if kept.objects.first().is_some_and(|it| it.names.is_empty()) && !says(&["small", "up"]) {
            let undoing = if says(&["stay on"]) && nouns.has("branch") {
                "checkout"
            } else {
                "delete disable"
            };
            return vec![doing(undoing, Clause { places: Vec::new(), ..kept })];
        }
    }
    // "Always pass --locked to cargo build."
    let code = || {
        sentence.iter().filter(|term| {
            term.role == Role::Code || knowledge.program(&term.text).is_some() && !term.is_verb()
        })
    };
    let (flags, commands): (Vec<_>, Vec<_>) =
        code().cloned().partition(|term| term.text.starts_with('-'));
    if !flags.is_empty() && !commands.is_empty() && has(sentence, Role::Modal) {
        let objects = vec![Phrase {
            code: commands.into_iter().map(|term| term.text).collect(),
            ..Phrase::default()
        }];
        return vec![Clause { objects, lacking: flags, ..Clause::default() }];
    }
    let chosen: Vec<_> = sentence.iter().filter_map(|term| term.text.split(' ').next()).collect();
    let rivals = chosen
        .iter()
        .flat_map(|name| knowledge.rivals(name))
        .filter(|rival| !chosen.contains(&rival.as_str()));
    let objects: Vec<_> =
        rivals.map(|rival| Phrase { code: vec![rival.clone()], ..Phrase::default() }).collect();
    if objects.is_empty() || !says(&["use", "uses", "using", "with", "only", "via"]) {
        Vec::new()
    } else {
        vec![doing("use", Clause { objects, ..Clause::default() })]
    }
}
