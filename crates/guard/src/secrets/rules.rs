//! Secrets known by their shape. A rule's pattern is compiled when one of its keywords is first seen.

use std::collections::BTreeSet;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

use super::{Finding, values};

/// The start of a word, also after an escape such as `\n` or `%3D`.
const WORD_START: &str = r"(?:\b|_|\\[nrt]|%[0-9A-F]{2})";

static RULES: LazyLock<Rules> = LazyLock::new(Rules::load);

struct Rules {
    rules: Vec<Rule>,
    keywords: AhoCorasick,
    rule_of_keyword: Vec<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    kind: String,
    keywords: Vec<String>,
    shape: Shape,
    #[serde(default)]
    check: Check,
    #[serde(skip)]
    regex: OnceLock<Regex>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Shape {
    /// The secret itself, starting a word.
    Token(String),
    /// The secret is the group that matched.
    Context(String),
}

/// What a match must also be.
#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Check {
    #[default]
    Any,
    Literal,
    Random,
}

impl Rules {
    fn load() -> Self {
        #[derive(Deserialize)]
        struct File {
            rules: Vec<Rule>,
        }
        let File { rules } =
            toml::from_str(include_str!("rules.toml")).expect("the rules are valid");
        let (rule_of_keyword, keywords): (Vec<_>, Vec<_>) = (rules.iter().enumerate())
            .flat_map(|(index, rule)| rule.keywords.iter().map(move |keyword| (index, keyword)))
            .unzip();
        let keywords = AhoCorasick::builder().ascii_case_insensitive(true).build(keywords);
        Self { keywords: keywords.expect("the keywords are few"), rule_of_keyword, rules }
    }
}

impl Rule {
    fn regex(&self) -> &Regex {
        self.regex.get_or_init(|| match &self.shape {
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
            let passes = match self.check {
                Check::Any => !values::is_blanked(value),
                Check::Literal => !values::is_stand_in(value),
                Check::Random => values::looks_random(value) && !values::is_stand_in(value),
            };
            passes.then_some(Finding { range, kind: &self.kind })
        })
    }
}

/// Classes are ASCII, which keeps each regex small and fast on text in any script.
pub(super) fn compile(pattern: &str) -> Regex {
    let regex = RegexBuilder::new(pattern).unicode(false).dfa_size_limit(128 << 10).build();
    regex.expect("the built-in patterns are valid")
}

pub(super) fn kinds() -> impl Iterator<Item = &'static str> {
    RULES.rules.iter().map(|rule| rule.kind.as_str())
}

/// Matches in the order of the rules. They may overlap.
pub(super) fn find(text: &str) -> Vec<Finding> {
    let Rules { rules, keywords, rule_of_keyword } = &*RULES;
    let woken: BTreeSet<_> =
        keywords.find_overlapping_iter(text).map(|hit| rule_of_keyword[hit.pattern()]).collect();
    woken.into_iter().flat_map(|index| rules[index].find(text)).collect()
}

#[cfg(test)]
mod tests {
    use proptest::strategy::{Strategy, ValueTree};
    use proptest::test_runner::TestRunner;

    use super::*;

    #[test]
    fn every_pattern_compiles_with_a_group_for_the_secret() {
        for rule in &RULES.rules {
            assert!(rule.regex().captures_len() > 1, "{}", rule.kind);
        }
    }

    /// Catches a keyword list that misses one of its pattern's prefixes, and a shadowed rule.
    #[test]
    fn every_token_that_a_rule_describes_is_masked_whole() {
        let mut runner = TestRunner::deterministic();
        for rule in &RULES.rules {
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
