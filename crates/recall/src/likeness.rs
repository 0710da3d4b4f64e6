//! Detects near-duplicate facts. Each match is put to the person for review, so doubtful cases count as different.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::words;

const SAME_COSINE: f32 = 0.9;
const SAME_OVERLAP: f32 = 0.8;
/// The fewest words that a value needs to count as a duplicate. Unrelated facts often share a short value such as
/// `enabled`.
const FEWEST_WORDS: usize = 3;
const PROBES: usize = 3;
const PROBE_WORDS: usize = 4;

/// A fact's text, of the form `subject label: value`, split into words for comparison.
pub struct Statement {
    subject: Option<String>,
    words: BTreeSet<String>,
    value: BTreeSet<String>,
}

impl Statement {
    pub fn new(text: &str) -> Self {
        let value = text.split_once(": ").map_or(text, |(_, value)| value);
        Self {
            subject: text.split_whitespace().next().map(str::to_lowercase),
            words: words::content(text).into_iter().collect(),
            value: words::content(value).into_iter().collect(),
        }
    }

    /// Sets of tokens to look up in the search index to find candidate duplicates. A duplicate is likely to contain
    /// every token of at least one set.
    pub fn probes(&self) -> Vec<Vec<&String>> {
        if self.value.len() < FEWEST_WORDS {
            return Vec::new();
        }
        // Prefer long words, which tend to be rare and so match few other facts.
        let longest = self.value.iter().sorted_by_key(|word| word.len()).rev().collect_vec();
        let probe = |first| {
            let words = longest.iter().copied().skip(first).step_by(PROBES);
            self.particulars().take(PROBE_WORDS).chain(words.take(PROBE_WORDS)).collect()
        };
        (0..PROBES).map(probe).collect()
    }

    /// Like [`Statement::probes`], but with only the longest number or negation, which any duplicate must contain.
    pub fn narrow_probes(&self) -> Vec<Vec<&String>> {
        Vec::from_iter(self.particulars().max_by_key(|word| word.len()).map(|word| vec![word]))
    }

    /// Whether the two statements say nearly the same thing. `cosine` is the similarity of their embeddings, if both
    /// have one.
    pub fn repeats(&self, other: &Self, cosine: Option<f32>) -> bool {
        let is_alike = cosine.is_some_and(Self::is_close)
            || overlap(&self.value, &other.value) >= SAME_OVERLAP;
        is_alike
            && self.value.len().min(other.value.len()) >= FEWEST_WORDS
            && (self.subject == other.subject || self.words == other.words)
            && self.particulars().eq(other.particulars())
    }

    /// Whether two embeddings with this cosine similarity are close enough for their texts to be possible duplicates.
    pub fn is_close(cosine: f32) -> bool {
        cosine >= SAME_COSINE
    }

    /// The numbers and negations in the statement. They change its meaning but barely change its embedding, so they are
    /// compared separately.
    fn particulars(&self) -> impl Iterator<Item = &String> {
        self.words.iter().filter(|word| {
            word.contains(char::is_numeric)
                || ["no", "not", "never", "without"].contains(&word.as_str())
        })
    }
}

fn overlap(one: &BTreeSet<String>, other: &BTreeSet<String>) -> f32 {
    one.intersection(other).count() as f32 / one.union(other).count() as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn close_vectors_do_not_make_different_statements_the_same() {
        for (one, other) in [
            (
                "api note 1: retries back off after a failure",
                "api note 2: retries back off after a failure",
            ),
            ("api retry: failed calls are retried", "api retries: failed calls are never retried"),
            (
                "billing owner: the platform team in Lisbon",
                "search owner: the platform team in Lisbon",
            ),
            ("api tracing: enabled", "api traces: enabled"),
        ] {
            assert!(!Statement::new(one).repeats(&Statement::new(other), Some(0.99)), "{one}");
        }
    }
}
