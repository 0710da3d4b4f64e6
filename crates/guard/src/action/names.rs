//! What subcommands, scripts, tasks and tools do, going by their names.

use crate::language::{Concepts, VOCABULARY, words};

/// The verb and the things in names such as `db:drop`, `delete-db-instance` or `release list`.
pub(super) fn meaning(names: &[&str]) -> Concepts {
    let mut nouns = Concepts::NONE;
    // The lowest rank wins: a word that can only be a verb, then one that might be, then "run".
    let mut verb: Option<(u8, Concepts)> = None;
    for name in names.iter().take(5).filter(|name| !name.contains([' ', '='])) {
        let words = words(name.split('/').next().unwrap_or(name));
        let settled = verb.is_some_and(|(rank, _)| rank == 0);
        let mut rest = &words[..words.len().min(12)];
        while !rest.is_empty() {
            let (length, sense) = VOCABULARY.phrase(rest).unwrap_or((1, Default::default()));
            let rank = if sense.verb.has_any("run use") {
                2
            } else {
                u8::from(!sense.noun.is_empty() || rest[0].ends_with('s'))
            };
            let only_reports = !settled
                && rest.len() == 1
                && matches!(&*rest[0], "status" | "plan" | "check" | "list" | "diff" | "preview");
            if !sense.verb.is_empty() && (verb.is_none_or(|(best, _)| rank < best) || only_reports)
            {
                verb = Some((rank, sense.verb));
            }
            nouns |= sense.noun;
            rest = &rest[length..];
        }
    }
    let unsafe_to_guess =
        Concepts::of("main root system existing approval internet shared manual rehearsal history");
    (nouns - unsafe_to_guess) | verb.map_or(Concepts::NONE, |(_, verb)| verb)
}

/// Whether `word` holds a variable that, by its name, is a secret.
pub(super) fn is_secret_variable(word: &str) -> bool {
    let secret = |part: &str| {
        matches!(
            part,
            "SECRET"
                | "TOKEN"
                | "KEY"
                | "PASSWORD"
                | "PASS"
                | "PGPASSWORD"
                | "CREDENTIALS"
                | "APIKEY"
        )
    };
    word.split(|c: char| !c.is_ascii_alphanumeric()).any(secret)
}
