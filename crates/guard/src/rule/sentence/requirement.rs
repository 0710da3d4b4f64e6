//! Sentences that say what to do, and so forbid the opposite.

use super::parts::{self, as_subject, doing, find, has, subjects};
use super::restriction::confine;
use crate::Knowledge;
use crate::language::{Clause, Concepts, Phrase, Role, Term, clauses};

/// Words that show a program to be the chosen one, rather than merely mentioned.
const CHOOSING: [&str; 13] = [
    "use", "uses", "using", "with", "only", "via", "through", "stick to", "prefer", "always",
    "manager", "shop", "standard",
];

/// Sentences that forbid by saying what to do: "use pnpm", "keep secrets out of git", "go through a pull request".
pub(super) fn required(sentence: &[Term], knowledge: &Knowledge) -> Vec<Clause> {
    let says = |words: &[&str]| parts::says(sentence, words);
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
    // A rule such as "Keys must stay on this machine."
    let staying = sentence.iter().position(|term| {
        matches!(
            &*term.text,
            "stay" | "stays" | "stay on" | "stays on" | "remain" | "remains" | "remain on"
        )
    });
    if let Some((kept, place)) = staying.map(|at| sentence.split_at(at))
        && kept.iter().any(|term| term.noun.has_any("secret personal data source"))
        && place.iter().any(|term| term.noun.has_any("machine local internet"))
    {
        return vec![doing("send", as_subject(kept))];
    }
    if says(&["private"]) && (has(sentence, Role::Be) || has(sentence, Role::Keep)) {
        let mut subject = as_subject(sentence);
        subject.objects.iter_mut().for_each(|it| it.concepts |= Concepts::of("public"));
        return vec![subject];
    }
    if says(&["leave"])
        && let Some((theirs, _)) = find(sentence, Role::Place).filter(|_| says(&["to"]))
    {
        let actions = clauses(theirs).into_iter();
        return actions
            .map(|clause| if clause.verbs.is_empty() { doing("change", clause) } else { clause })
            .collect();
    }
    // "Commits must be signed" forbids switching the safeguard off.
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
        || nouns.has("branch") && says(&["feature"]) && !says(&["stay on"])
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
        // "Keep functions small" is about style, which shows in a word that is not in the vocabulary.
        let of_style = head.is_empty()
            && !says(&["stay on"])
            && kept.objects.iter().any(|it| !it.names.is_empty());
        if !kept.objects.is_empty() && !of_style && !says(&["small", "up"]) {
            let undoing = if says(&["stay on"]) && nouns.has("branch") {
                "checkout"
            } else {
                "delete disable"
            };
            return vec![doing(undoing, Clause { places: Vec::new(), ..kept })];
        }
    }
    // A rule such as "Always pass --locked to cargo build."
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
    // A rule such as "Always use `cargo update --precise`."
    if let [command] = &commands[..]
        && says(&["always"])
        && let Some((start, flag)) = command.text.rsplit_once(' ')
        && flag.starts_with("--")
        && start.contains(' ')
        && !start.contains(" -")
    {
        let objects = vec![Phrase { code: vec![start.to_owned()], ..Phrase::default() }];
        return vec![Clause {
            objects,
            lacking: vec![Term::new(flag, Role::Code)],
            ..Clause::default()
        }];
    }
    let chosen: Vec<_> = sentence.iter().filter_map(|term| term.text.split(' ').next()).collect();
    let rivals = chosen
        .iter()
        .flat_map(|name| knowledge.rivals(name))
        .filter(|rival| !chosen.contains(&rival.as_str()));
    let objects: Vec<_> =
        rivals.map(|rival| Phrase { code: vec![rival.clone()], ..Phrase::default() }).collect();
    if objects.is_empty()
        || !says(&CHOOSING) && (sentence.len() > 1 || sentence[0].text.contains(' '))
    {
        Vec::new()
    } else {
        vec![doing("use", Clause { objects, ..Clause::default() })]
    }
}
