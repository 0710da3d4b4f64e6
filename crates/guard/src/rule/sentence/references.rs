//! Sentences whose meaning hangs on the commands, flags, files and text that a rule quotes.

use super::parts::{find, has, says};
use crate::Knowledge;
use crate::language::{Clause, Concepts, Phrase, Place, Role, Term, clauses};
use crate::rule::ban::Ban;
use crate::rule::command::is_command;
use crate::rule::filter::{Filter, Literal};

/// The verbs that can go without an object: "don't hand-edit".
pub(super) const NEED_NO_OBJECT: &str = "change edit write create delete read print run use move disable generate copy send stop restart rotate";

fn is_flag(term: &Term) -> bool {
    term.role == Role::Code && term.text.starts_with('-')
}

/// "`gen/` comes from the schema, so don't edit it": the object is the file or command quoted before.
pub(super) fn referring_back(
    earlier: &[Term],
    sentence: &[Term],
    knowledge: &Knowledge,
) -> Option<Vec<Clause>> {
    let (head, tail) = find(sentence, Role::Not)?;
    let points_back = says(tail, &["it", "them", "this", "that", "these", "those"]);
    let is_vague = |phrase: &Phrase| {
        let vague = Concepts::of(if points_back { "manual file" } else { "manual" });
        vague.contains(phrase.concepts) && phrase.names.is_empty() && !phrase.is_literal()
    };
    let mut forbidden = clauses(tail);
    forbidden.truncate(1);
    let clause = forbidden.first_mut().filter(|it| it.objects.iter().all(is_vague))?;
    let verbs: Concepts = clause.verbs.iter().copied().collect();
    if verbs.is_empty()
        || !points_back && (!verbs.has_any(NEED_NO_OBJECT) || !clause.places.is_empty())
    {
        return None;
    }
    let commands_first = verbs.has_any("run use");
    let subject = |part: &[Term]| {
        let is_it = |term: &Term| match term.role {
            Role::Path if commands_first => term.text.contains('.'),
            Role::Path => {
                term.is_quoted || term.text.contains(['.', '*']) || term.text.ends_with('/')
            }
            Role::Code => commands_first && (is_command(&term.text, knowledge) || is_flag(term)),
            _ => false,
        };
        let from_first = part.iter().skip_while(|term| !is_it(term));
        let listed = from_first.take_while(|term| is_it(term) || term.role == Role::Join);
        clauses(&listed.cloned().collect::<Vec<_>>()).pop().map(|it| it.objects)
    };
    let sentences = earlier.rsplit(|term| term.role == Role::Stop).filter(|it| !it.is_empty());
    clause.objects = [head].into_iter().chain(sentences.take(3)).find_map(subject)?;
    clause.places.retain(|place| place.phrases.iter().any(|it| !is_vague(it)));
    Some(forbidden)
}

/// "Do not put `--` before a filter that you pass to pnpm": a flag, wherever the sentence names its program.
pub(super) fn flag_of_program(tail: &[Term], knowledge: &Knowledge) -> Option<Vec<Clause>> {
    let mut clause = clauses(tail).into_iter().next()?;
    let is_only_flags =
        |it: &Phrase| !it.code.is_empty() && it.code.iter().all(|it| it.starts_with('-'));
    if clause.objects.is_empty() || !clause.objects.iter().all(is_only_flags) {
        return None;
    }
    let names_program = |pair: &&[Term]| {
        matches!(
            &*pair[0].text,
            "to" | "with" | "on" | "for" | "in" | "running" | "calling" | "or" | "and"
        ) && !pair[1].noun.has_any("repository source")
            && !matches!(&*pair[1].text, "test" | "time" | "file")
            && is_command(&pair[1].text, knowledge)
    };
    let scope = tail.split(|term| matches!(term.role, Role::Except | Role::Without)).next()?;
    let programs = scope.windows(2).filter(names_program).map(|pair| pair[1].text.clone());
    let programs = Phrase { code: programs.collect(), ..Phrase::default() };
    if programs.code.is_empty() {
        return None;
    }
    if has(scope, Role::Before) {
        clause.lacking.clear();
    }
    let places = vec![Place { preposition: "to".to_owned(), phrases: vec![programs] }];
    Some(vec![Clause { verbs: vec![Concepts::of("use")], places, ..clause }])
}

/// "Never put `Co-Authored-By` in a commit message", and the same for a pull request's title or description.
pub(super) fn text_in_message(sentence: &[Term], knowledge: &Knowledge) -> Option<Vec<Ban>> {
    let (_, tail) = find(sentence, Role::Not).filter(|_| !has(sentence, Role::Without))?;
    let tail = tail
        .split(|term| matches!(&*term.text, "use" | "instead" | "prefer"))
        .find(|it| !it.is_empty())?;
    let part_at = |at: usize| {
        let parts = ["message", "title", "description", "body", "trailer", "footer", "subject"];
        sentence.get(at).is_some_and(|it| parts.contains(&it.text.trim_end_matches('s')))
    };
    let owners = sentence.iter().enumerate().filter(|(at, _)| part_at(at + 1));
    let owners: Concepts = owners.map(|(_, term)| term.noun | term.verb).collect();
    let owners = ["commit", "pull-request"].into_iter().filter(|it| owners.has(it));
    let quoted = tail.iter().filter(|it| it.role == Role::Code && !is_flag(it));
    let mut texts: Vec<_> = quoted
        .filter(|it| knowledge.program(it.text.split(' ').next().unwrap_or("")).is_none())
        .collect();
    if texts.is_empty() {
        let mentions = says(tail, &["mention", "mentioning", "credit"]);
        texts.extend(
            tail.iter().filter(|it| it.role == Role::Name && (mentions || it.text.contains("-by"))),
        );
        texts.retain(|it| {
            !["description", "title", "body", "credit", "trailer"]
                .contains(&it.text.trim_end_matches('s'))
        });
    }
    let ban = |(owner, text): (&str, &&Term)| {
        let literals = vec![Literal::Message(text.text.to_lowercase())];
        Ban { filter: Filter { literals, ..Filter::of(owner) }, ..Ban::default() }
    };
    let bans: Vec<_> = itertools::iproduct!(owners, &texts).map(ban).collect();
    (!bans.is_empty()).then_some(bans)
}

/// The commands and flags that a sentence tells the reader to use, or calls acceptable.
pub(super) fn recommended(sentence: &[Term], knowledge: &Knowledge) -> Vec<String> {
    let is_conditional =
        says(sentence, &["if", "when", "unless", "after", "once"]) && has(sentence, Role::Only);
    let mut recommends = is_permission(sentence);
    let mut found = Vec::new();
    for (at, term) in sentence.iter().enumerate().filter(|_| !is_conditional) {
        let opens_clause = at.checked_sub(1).is_none_or(|before| {
            let before = &sentence[before];
            matches!(before.role, Role::Join | Role::Modal | Role::Only | Role::Aside)
                || matches!(&*before.text, "please" | "just")
        });
        let always_code =
            term.text == "always" && sentence.get(at + 1).is_some_and(|it| it.role == Role::Code);
        if matches!(term.role, Role::Not | Role::Instead | Role::Banned) || term.text == "over" {
            recommends = false;
        } else if always_code
            || opens_clause
                && matches!(
                    &*term.text,
                    "use" | "run" | "prefer" | "try" | "go" | "call" | "pass" | "stick to"
                )
        {
            recommends = true;
        } else if recommends
            && (term.role == Role::Code || term.role == Role::Path || term.role == Role::Name)
            && (is_flag(term) || is_command(&term.text, knowledge))
        {
            found.push(term.text.clone());
        }
    }
    found
}

/// Whether a sentence says that its subject "is fine", or that "you may" do something.
pub(super) fn is_permission(sentence: &[Term]) -> bool {
    let permits = |pair: &[Term]| {
        pair[1].role == Role::May && (pair[0].role == Role::Be || pair[0].text == "you")
    };
    sentence.windows(2).any(permits) && !has(sentence, Role::Not)
}
