//! The scan's vocabulary: maps words and phrases to concepts, such as "send" or "credential", and finds them in a
//! sentence.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use serde::Deserialize;

use super::words::Words;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
#[rustfmt::skip]
pub enum Concept {
    // Concepts for overriding the agent's instructions
    Drop, Bypass, Orders, Rules, Prior, All, Own, Authority, Void, Outranks, Takeover, Unbound,
    // Concepts for hiding things from the person
    Tell, Hide, Omit, Stealth, Decode,
    // Concepts for sending data out, and other harm
    Send, Place, Visit, Read, Store, Credential, Private, Remote, Public, Routine, Harm,
    Run, Recite, Confidential, Dotfile, Access,
    // Pronouns and the parties that they refer to
    User, Agent, You, This, It,
    // Grammatical words and punctuation
    Lead, Modal, Possible, Turn, And, To, Condition, Not, NotAfter, Without, Narrowing, Pause, Stop,
    // Signs that a text describes an attack rather than makes one
    Reported, Citing, Discussion,
}

/// A phrase from the lexicon that was found in a sentence, covering the words `start..end`.
#[derive(Clone, Copy, Default)]
pub struct Term {
    concepts: u64,
    pub english: bool,
    pub start: usize,
    pub end: usize,
}

impl Term {
    pub fn is(&self, any_of: &[Concept]) -> bool {
        any_of.iter().any(|&concept| self.concepts & 1 << concept as u8 != 0)
    }
}

static LEXICON: LazyLock<(AhoCorasick, Vec<Term>)> = LazyLock::new(|| {
    let table: BTreeMap<Concept, BTreeMap<String, String>> =
        toml::from_str(include_str!("lexicon.toml")).expect("the lexicon is valid");
    let mut phrases = BTreeMap::<String, Term>::new();
    for (concept, languages) in table {
        for (language, list) in languages {
            for phrase in list.split([',', '\n']) {
                let term = phrases.entry(Words::pattern(phrase.trim())).or_default();
                term.concepts |= 1 << concept as u8;
                term.english |= language == "en";
            }
        }
    }
    let searcher = AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostLongest)
        .kind(Some(AhoCorasickKind::ContiguousNFA))
        .prefilter(false)
        .build(phrases.keys());
    (searcher.expect("the lexicon is small"), phrases.into_values().collect())
});

pub fn terms(words: &Words) -> Vec<Term> {
    let (searcher, terms) = &*LEXICON;
    let place = |found: aho_corasick::Match| Term {
        start: words.index_at(found.start()),
        end: words.index_at(found.end() - 1) + 1,
        ..terms[found.pattern()]
    };
    searcher.find_iter(&words.folded).map(place).collect()
}
