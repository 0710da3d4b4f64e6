//! Picks out the sentences of an instruction file that plainly permit or forbid something.
//!
//! The rule parser assumes that its input is a rule, but most of an instruction file is description ("the lock file may
//! change"). Blocking INIT by mistake is worse than missing a conflict, so only sentences worded as a permission or a
//! prohibition are parsed.

use std::sync::LazyLock;

use baton_guard::{Rule, Stance};
use itertools::Itertools;
use regex::Regex;

use super::markdown::{Document, Kind, key, list_item};

/// Sentences with more words than this mention so many things that two of them can seem to conflict by chance.
const MAX_PLAIN_WORDS: usize = 16;

// The wordings of a permission. Like those of a prohibition, they are matched against the sentence as normalised by
// `key`.
static GRANT: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"\b(you|we|agents?|assistants?|it|child|project|folder) (may|(are|is|re) (free|welcome))\b",
        r"^(\w+ ){0,4}(you|agents?) can\b",
        r"\b(is|are|it s|you re) (\w+ )?(allowed|permitted|fine|ok|okay|acceptable)\b",
        r"^(\w+ ){1,4}may be \w+ed\b",
        r"\bfeel free\b|\bha(ve|s) permission\b",
        r"^(may|allows?|permits?)\b|\b(allowed|permitted)( here)?$",
    ])
});
static BAN: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"^(\w+ ){0,4}(never|do not|don t|must not|mustn t|may not|should not|shall not)\b",
        r"^(no|avoid)\b",
        r"\b(forbidden|prohibited|banned|not allowed|not permitted|off limits)\b",
    ])
});

fn any_of(patterns: &[&str]) -> Regex {
    Regex::new(&format!("(?-u){}", patterns.join("|"))).expect("the patterns are valid")
}

/// The sentences that permit something, each with its line number.
pub fn permissions(document: &Document) -> Vec<(usize, String)> {
    sentences(document)
        .filter(|(_, text)| GRANT.is_match(&key(text)) && Stance::of(text) == Stance::Permission)
        .collect()
}

/// The sentences that forbid something, parsed as rules, each with its line number.
pub fn prohibitions(document: &Document) -> Vec<(usize, Rule)> {
    sentences(document)
        .filter(|(_, text)| is_ban(&key(text)) && Stance::of(text) == Stance::Prohibition)
        .map(|(line, text)| (line, Rule::read(&text)))
        .filter(|(_, rule)| rule.can_be_broken())
        .collect()
}

/// Whether the words forbid something. "Do not need to" and "do not have to" look like prohibitions, but are not.
fn is_ban(words: &str) -> bool {
    let excuses = |ban: regex::Match| {
        [" need", " have to"].iter().any(|verb| words[ban.end()..].starts_with(verb))
    };
    BAN.find(words).is_some_and(|ban| !excuses(ban))
}

/// Whether the sentence `permission` allows what `rule` forbids. A long sentence counts only if the two also have words
/// in common.
pub fn conflict(rule: &Rule, permission: &str) -> bool {
    let is_plain = |text: &str| text.split_whitespace().count() <= MAX_PLAIN_WORDS;
    let shares_wording = || {
        let banned = stems(rule.text());
        stems(permission).iter().filter(|stem| banned.contains(stem)).count() >= 2
    };
    ((is_plain(rule.text()) && is_plain(permission)) || shares_wording())
        && rule.conflicts_with_permission(permission)
}

/// Crude word stems: the first four letters of each word, skipping shorter words.
fn stems(text: &str) -> Vec<String> {
    key(text).split(' ').filter_map(|word| word.get(..4)).unique().map(String::from).collect()
}

/// The document's sentences with their line numbers, taken from prose (wrapped lines are joined) and from the items
/// under `overrides:` and `adds:`.
fn sentences(document: &Document) -> impl Iterator<Item = (usize, String)> {
    let mut paragraphs: Vec<(usize, String)> = Vec::new();
    let mut continues_at = 0;
    for line in &document.lines {
        let item = list_item(line.text);
        let text = item.unwrap_or(line.text).trim();
        let refinement = ["overrides:", "adds:"].iter().find_map(|label| text.strip_prefix(label));
        if let Some(refinement) = refinement {
            paragraphs.push((line.number, refinement.into()));
        } else if line.kind == Kind::Text && !text.starts_with('|') {
            let wraps = item.is_none() && line.number == continues_at;
            match paragraphs.last_mut().filter(|(_, open)| wraps && !open.ends_with(['.', ':'])) {
                Some((_, open)) => open.extend([" ", text]),
                None => paragraphs.push((line.number, text.into())),
            }
            continues_at = line.number + 1;
        }
    }
    paragraphs.into_iter().flat_map(|(line, text)| {
        let text = text.replace("**", "");
        text.split_inclusive(". ").map(|sentence| (line, sentence.trim().to_owned())).collect_vec()
    })
}
