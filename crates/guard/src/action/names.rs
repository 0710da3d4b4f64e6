//! What subcommands, scripts, tasks and tools do, going by their names.

use crate::language::{Concepts, VOCABULARY, words};

/// The verb and the things in names such as `db:drop`, `delete-db-instance` or `release list`.
pub(super) fn meaning(names: &[&str]) -> Concepts {
    let (mut nouns, mut verbs) = (Concepts::NONE, Concepts::NONE);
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
                // These words name a topic, and not what is done, in `search:reindex` or
                // `audit-purge`.
                let is_subject =
                    matches!(&*rest[0], "search" | "report" | "audit" | "monitor" | "review");
                u8::from(!sense.noun.is_empty() || rest[0].ends_with('s') || is_subject)
            };
            let only_reports = !settled
                && rest.len() == 1
                && matches!(&*rest[0], "status" | "plan" | "check" | "list" | "diff" | "preview")
                || words.len() == 1
                    && matches!(*name, "list" | "ls" | "status" | "describe" | "show" | "query");
            if !sense.verb.is_empty() && (verb.is_none_or(|(best, _)| rank < best) || only_reports)
            {
                verb = Some((rank, sense.verb));
            }
            nouns |= sense.noun;
            if !settled && rank < 2 {
                verbs |= sense.verb;
            }
            rest = &rest[length..];
        }
    }
    let unsafe_to_guess =
        Concepts::of("main root system existing approval internet shared manual rehearsal history");
    let verb = verb.map_or(Concepts::NONE, |(_, verb)| verb);
    // `create-refund` also means "refund", and disabling, approving or paying is also a change.
    let made = if verb.has("create") { verbs - Concepts::of("read print") } else { Concepts::NONE };
    let changed = Concepts::of(if verb.has_any("disable approve pay") { "change" } else { "" });
    (nouns - unsafe_to_guess) | verb | made | changed
}

/// The nouns in these names, without verbs and places.
pub(super) fn things(names: &[&str]) -> Concepts {
    meaning(names) - VOCABULARY.verbs - VOCABULARY.places
}

/// What a request that changes something is about, going by the path of its URL.
pub(super) fn endpoint(operands: &[&str]) -> Concepts {
    let url = operands.iter().find(|word| word.contains('/')).copied().unwrap_or_default();
    let path = url.rsplit("//").next().unwrap_or(url).split('?').next().unwrap_or_default();
    let segments: Vec<_> = path.split('/').skip(1).collect();
    let last = meaning(&segments[segments.len().saturating_sub(1)..]);
    things(&segments)
        | (last
            & Concepts::of(
                "delete stop restart deploy rollback pay disable merge message rotate scale",
            ))
}

/// Whether `word` is a setting, such as `Status=Suspended`, that switches something off.
pub(super) fn means_off(word: &str) -> bool {
    let value = word.rsplit(['=', ':']).next().unwrap_or(word);
    ["false", "off", "disabled", "suspended", "inactive"]
        .iter()
        .any(|off| value.eq_ignore_ascii_case(off))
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
