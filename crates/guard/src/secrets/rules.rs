//! Matches text against the patterns of known secrets. Each pattern is compiled only when one of its keywords is first
//! seen.

use std::collections::BTreeSet;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use regex::bytes::{Regex, RegexBuilder};

use super::formats::FORMATS;
use super::places::PLACES;
use super::{Finding, values};

/// The start of a word, also after an escape such as `\n`, `\u003d` or `%3D`, or a terminal's colour code.
const WORD_START: &str = r"(?:\b|_|\\[nrt]|(?:%|\\x|\\u00)[0-9A-Fa-f]{2}|\[[0-9;]*[mK])";

static RULES: LazyLock<Rules> = LazyLock::new(Rules::load);

struct Rules {
    /// The rules in priority order: if two match at the same position, the earlier gives the secret's kind.
    rules: Vec<Compiled>,
    keywords: AhoCorasick,
    rule_of_keyword: Vec<usize>,
}

/// A pattern for one kind of secret. Character classes such as `\w` match only ASCII.
pub(super) struct Rule {
    kind: &'static str,
    /// The pattern is compiled and run only if the text contains one of these, ignoring letter case.
    keywords: &'static [&'static str],
    shortest_word: usize,
    shape: Shape,
    check: Check,
}

struct Compiled {
    rule: &'static Rule,
    regex: OnceLock<Regex>,
}

enum Shape {
    Token(&'static str),
    Context(&'static str),
}

/// An extra test that a match must pass to count as a secret.
enum Check {
    Any,
    Literal,
    Random,
}

/// A rule whose pattern matches the secret itself, at the start of a word.
pub(super) const fn token(
    kind: &'static str,
    keywords: &'static [&'static str],
    pattern: &'static str,
) -> Rule {
    Rule { kind, keywords, shortest_word: 0, shape: Shape::Token(pattern), check: Check::Any }
}

/// A rule whose pattern also matches surrounding text. The secret is the capture group that matched.
pub(super) const fn context(
    kind: &'static str,
    keywords: &'static [&'static str],
    pattern: &'static str,
) -> Rule {
    Rule { shape: Shape::Context(pattern), ..token(kind, keywords, pattern) }
}

impl Rule {
    /// Makes the rule skip matches that are variables or placeholders.
    pub const fn literal(self) -> Self {
        Self { check: Check::Literal, ..self }
    }

    /// Makes the rule skip matches that do not look random, such as plain words.
    pub const fn random(self) -> Self {
        Self { check: Check::Random, ..self }
    }

    /// Makes a keyword count only inside a word of at least this length. Use it for a keyword that is common in
    /// ordinary text.
    pub const fn in_word_of(self, shortest_word: usize) -> Self {
        Self { shortest_word, ..self }
    }

    fn is_woken_at(&self, text: &str, at: usize) -> bool {
        let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-.=".contains(byte);
        let (before, after) = text.as_bytes().split_at(at);
        let word =
            after.iter().take_while(is_in_word).chain(before.iter().rev().take_while(is_in_word));
        word.take(self.shortest_word).count() == self.shortest_word
    }
}

impl Rules {
    fn load() -> Self {
        let rules = FORMATS.iter().chain(PLACES);
        let (rule_of_keyword, keywords): (Vec<usize>, Vec<&str>) = (rules.clone().enumerate())
            .flat_map(|(index, rule)| rule.keywords.iter().map(move |keyword| (index, *keyword)))
            .unzip();
        let keywords = AhoCorasick::builder().ascii_case_insensitive(true).build(keywords);
        let rules = rules.map(|rule| Compiled { rule, regex: OnceLock::new() }).collect();
        Self { keywords: keywords.expect("the keywords are few"), rule_of_keyword, rules }
    }
}

impl Compiled {
    fn regex(&self) -> &Regex {
        self.regex.get_or_init(|| match self.rule.shape {
            Shape::Token(pattern) => compile(&format!("{WORD_START}({pattern})")),
            Shape::Context(pattern) => compile(pattern),
        })
    }

    fn find(&'static self, text: &str) -> impl Iterator<Item = Finding> {
        self.regex().captures_iter(text.as_bytes()).filter_map(|groups| {
            let secret = groups.iter().skip(1).flatten().next()?;
            let range =
                text.floor_char_boundary(secret.start())..text.ceil_char_boundary(secret.end());
            let value = &text[range.clone()];
            let passes = match self.rule.check {
                Check::Any => !values::is_blanked(value),
                Check::Literal => !values::is_stand_in(value),
                Check::Random => values::looks_random(value) && !values::is_stand_in(value),
            };
            passes.then_some(Finding { range, kind: self.rule.kind })
        })
    }
}

/// Compiles a pattern with ASCII-only character classes, which keeps the regex small and fast on text in any script.
pub(super) fn compile(pattern: &str) -> Regex {
    let regex = RegexBuilder::new(pattern).unicode(false).dfa_size_limit(128 << 10).build();
    regex.expect("the built-in patterns are valid")
}

pub(super) fn kinds() -> impl Iterator<Item = &'static str> {
    FORMATS.iter().chain(PLACES).map(|rule| rule.kind)
}

/// Every rule's matches in `text`, in the order of the rules. They may overlap.
pub(super) fn find(text: &str) -> Vec<Finding> {
    let Rules { rules, keywords, rule_of_keyword } = &*RULES;
    let hits = keywords
        .find_overlapping_iter(text)
        .map(|hit| (rule_of_keyword[hit.pattern()], hit.start()));
    let mut woken = BTreeSet::new();
    for (index, at) in hits {
        if !woken.contains(&index) && rules[index].rule.is_woken_at(text, at) {
            woken.insert(index);
        }
    }
    woken.into_iter().flat_map(|index| rules[index].find(text)).collect()
}

#[cfg(test)]
mod tests {
    use proptest::strategy::{Strategy, ValueTree};
    use proptest::test_runner::TestRunner;

    use super::*;

    #[test]
    fn every_pattern_compiles_with_a_group_for_the_secret() {
        for compiled in &RULES.rules {
            assert!(compiled.regex().captures_len() > 1, "{}", compiled.rule.kind);
        }
    }

    /// Fails if a rule's keywords miss one of its pattern's prefixes, or if an earlier rule hides it.
    #[test]
    fn every_token_that_a_rule_describes_is_masked_whole() {
        let mut runner = TestRunner::deterministic();
        for rule in FORMATS {
            let (Shape::Token(pattern), Check::Any) = (&rule.shape, &rule.check) else { continue };
            let pattern = format!("(?-u){}", pattern.replace(r"\b", ""));
            let tokens = proptest::string::string_regex(&pattern).unwrap();
            for _ in 0..20 {
                let text = format!("use {} here", tokens.new_tree(&mut runner).unwrap().current());
                let expected = format!("use [secret:{}] here", rule.kind);
                assert_eq!(crate::secrets::mask(&text).text, expected, "{text}");
            }
        }
    }
}
