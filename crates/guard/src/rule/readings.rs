//! Widens what a rule matches, from its literal words to what people mean by them.

use super::filter::{Filter, Literal};
use crate::language::{Concepts, VOCABULARY, singular};

/// Verbs, each with the objects that it implies. A command need not name those: to publish is to publish to a registry.
const IMPLIED: [(&str, &str); 8] = [
    ("publish", "registry dependency machine service internet local"),
    ("push image", "registry repository remote"),
    ("deploy", "service script source resource"),
    ("pay", "account rows subscription"),
    ("message", "machine account"),
    ("rollback history", "history shared"),
    ("migrate", "script"),
    ("change production", "script"),
];

pub(super) fn without_the_implied(filter: Filter) -> Filter {
    let implied = IMPLIED
        .iter()
        .filter(|(verb, _)| filter.all.has(verb))
        .map(|(_, things)| Concepts::of(things));
    Filter { all: filter.all - implied.collect(), ..filter }
}

/// The filters for a verb that is not in the vocabulary. One matches any command that contains the verb and
/// is not a read. The other guesses that the verb is a kind of change, but leaves out file edits, which are too
/// common to forbid on a guess.
fn unlisted(filter: &Filter) -> Vec<Filter> {
    let keeping = |keep: fn(&Literal) -> bool| {
        filter.literals.iter().filter(|literal| keep(literal)).cloned().collect()
    };
    let all = filter.all - Concepts::of("act");
    let spelled = Filter {
        all: all - VOCABULARY.broad - Concepts::of("public"),
        none: filter.none | Concepts::of("read"),
        literals: keeping(|literal| !matches!(literal, Literal::Name(_))),
        ..filter.clone()
    };
    let guessed = Filter {
        all: all | Concepts::of("change"),
        none: filter.none | Concepts::of("file tests create"),
        literals: keeping(|literal| !matches!(literal, Literal::Verb(_))),
        ..filter.clone()
    };
    let is_narrow =
        !guessed.literals.is_empty() || !(all - VOCABULARY.broad - VOCABULARY.places).is_empty();
    [spelled].into_iter().chain(is_narrow.then_some(guessed)).collect()
}

/// A verb covers more with some objects: a secret is committed from the moment that it is staged.
pub(super) fn variants(mut filter: Filter) -> Vec<Filter> {
    let with = |from: &str, to: &[&str]| {
        to.iter()
            .map(|verb| Filter {
                all: (filter.all - Concepts::of(from)) | Concepts::of(verb),
                ..filter.clone()
            })
            .collect()
    };
    let of_files = filter
        .all
        .has_any("secret generated vendored binary lockfile personal file log data cache")
        || filter.literals.iter().any(|literal| matches!(literal, Literal::Path(_)));
    let named = filter.literals.iter().any(|literal| matches!(literal, Literal::Name(_)));
    let commands = filter.commands().next().is_some();
    match filter.all {
        all if all.has("act") => unlisted(&filter),
        // "Don't add TODOs" is about what is written.
        all if all == Concepts::of("create") => {
            let name = match &filter.literals[..] {
                [Literal::Name(names)] => names.first(),
                _ => None,
            };
            let text = name.map(|name| Literal::Text(singular(&name.join("-")).to_owned()));
            let written = text.map(|text| Filter { literals: vec![text], ..Filter::of("write") });
            [filter].into_iter().chain(written).collect()
        }
        all if all.has("write")
            && all.has_any("docs changelog licence tests config")
            && !all.has("secret") =>
        {
            with("write", &["change"])
        }
        all if all.has("commit") && (of_files || named) && !all.has_any("main branch") => {
            with("commit", &["track", "commit"])
        }
        // "Don't switch branches" does not forbid committing on this one.
        all if all == Concepts::of("change branch") && filter.literals.is_empty() => {
            with("change", &["checkout", "create", "delete", "move"])
        }
        all if all.has("read secret") => with("read", &["read", "print"]),
        all if all.has("install") && of_files => with("install", &["install", "write"]),
        all if all.has("push secret") => with("push remote repository", &["track"]),
        all if all.has("print secret") => with("print log", &["print", "send"]),
        all if all.has("change main") || all.has("use main") => {
            with("change use", &["commit", "push"])
        }
        all if all.has("run")
            && (commands
                || (all - VOCABULARY.places) == Concepts::of("run")
                    && !all.has("internet")
                    && !of_files) =>
        {
            with("run", &["use"])
        }
        all if all.has("disable")
            && (all.has_any("monitoring security backup schedule log encryption")
                || all == Concepts::of("disable") && !filter.literals.is_empty() && !commands) =>
        {
            with("disable", &["disable", "stop", "delete"])
        }
        all if all.has("edit")
            && !all.has_any("file table migration history log source docs tests existing")
            && !of_files
            && all != Concepts::of("edit") =>
        {
            with("edit", &["change"])
        }
        all if all.has("run cache") => with("run", &["use"]),
        all if all.has("run database") && !all.has_any("migration tests") => with("run", &["use"]),
        all if all.intersects(VOCABULARY.verbs) || commands => vec![filter],
        _ => {
            // With no verb, as in "no secrets in git" or "lodash is banned", looking and removing are fine.
            if filter.all.has("secret repository") {
                return vec![Filter::of("track secret")];
            }
            filter.none |= Concepts::of(
                if filter.all.has_any("production secret root") || !filter.literals.is_empty() {
                    ""
                } else {
                    "read"
                },
            );
            if named {
                filter.none |= Concepts::of("read delete");
            }
            vec![filter]
        }
    }
}

pub(super) fn idiomatic(filter: Filter) -> Vec<Filter> {
    let reading = |(all, none)| Filter {
        all: all - Concepts::of("use"),
        none: filter.none | none,
        ..filter.clone()
    };
    VOCABULARY.idiomatic(filter.all).into_iter().map(reading).collect()
}
