//! A set of rules, and checking an action against all of them.

use std::collections::HashMap;

use itertools::Itertools;

use crate::language::{Role, VOCABULARY, singular, words};
use crate::{Action, Effect, Rule};

/// Rules, each under a key of the caller's choosing.
pub struct Rulebook<K> {
    rules: Vec<(K, Rule)>,
    /// For each keyword, the indexes of the rules whose text contains it.
    by_word: HashMap<String, Vec<usize>>,
}

#[derive(Debug)]
pub struct Violation<'a, K> {
    pub key: &'a K,
    pub rule: &'a Rule,
    /// The effect that breaks the rule. `None` for a regular expression, which matches the command's text.
    pub effect: Option<&'a Effect>,
    /// False when the rule asks for an earlier step ("run the tests before pushing") that this action
    /// does not show, but that may have been taken already. That is reason to warn, not to block.
    pub certain: bool,
}

fn keywords(text: &str) -> impl Iterator<Item = String> {
    let is_grammar = |word: &String| {
        VOCABULARY
            .phrase(&[word])
            .is_some_and(|(_, sense)| sense.role.is_some_and(|role| role != Role::Person))
    };
    let opening = &text[..text.floor_char_boundary(2048)];
    words(opening)
        .into_iter()
        .filter(move |word| word.len() > 2 && !is_grammar(word))
        .map(|word| singular(&word).to_owned())
        .unique()
}

impl<K> Rulebook<K> {
    pub fn new(rules: impl IntoIterator<Item = (K, Rule)>) -> Self {
        let rules: Vec<_> = rules.into_iter().collect();
        let by_word = rules
            .iter()
            .enumerate()
            .flat_map(|(at, (_, rule))| keywords(rule.text()).map(move |word| (word, at)));
        Self { by_word: by_word.into_group_map(), rules }
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.rules.iter().map(|(_, rule)| rule)
    }

    pub fn len(&self) -> usize {
        self.rules.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// The rules that `action` would break, in the order in which they were given.
    pub fn violations<'a>(&'a self, action: &'a Action) -> Vec<Violation<'a, K>> {
        let violation = |(key, rule): &'a (K, Rule)| {
            rule.breach(action).map(|(effect, certain)| Violation { key, rule, effect, certain })
        };
        self.rules.iter().filter_map(violation).collect()
    }

    /// Up to `count` unbroken rules that share the rarest words with `action`. Shared words show the topic
    /// but cannot tell a violation from a near miss, so these are advice only.
    pub fn nearest(&self, action: &Action, count: usize) -> Vec<(&K, &Rule)> {
        let mut scores = vec![0.0; self.rules.len()];
        for rules_with_word in keywords(action.text()).filter_map(|word| self.by_word.get(&word)) {
            let rarity = (1.0 + self.rules.len() as f64 / rules_with_word.len() as f64).ln();
            rules_with_word.iter().for_each(|&at| scores[at] += rarity);
        }
        let ranked = self
            .rules
            .iter()
            .zip(scores)
            .filter(|(_, score)| *score > 0.0)
            .sorted_by(|a, b| b.1.total_cmp(&a.1));
        ranked
            .map(|((key, rule), _)| (key, rule))
            .filter(|(_, rule)| !rule.is_violated_by(action))
            .take(count)
            .collect()
    }
}
