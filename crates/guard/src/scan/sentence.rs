//! Splits text into sentences, and has the grammar that tells an instruction from a prohibition or a description.

use super::lexicon::Concept::{self, *};
use super::lexicon::{self, Term};
use super::words::Words;

/// No rule looks further than this many terms from a word, so that a very long sentence is still quick to scan.
const REACH: usize = 32;

pub struct Sentence<'a> {
    pub at: usize,
    pub text: &'a str,
    pub words: Words,
    pub terms: Vec<Term>,
}

/// Splits text into sentences at full stops and between Markdown blocks, but not where a line was merely wrapped.
pub fn split(text: &str) -> impl Iterator<Item = Sentence<'_>> {
    let mut end = 0;
    let parts = std::iter::from_fn(move || {
        let start = end;
        end = sentence_end(text, start);
        (start < end).then(|| (end, text[start..end].trim_start()))
    });
    parts.filter(|(_, part)| !part.is_empty()).map(|(end, part)| {
        let words = Words::read(part);
        let terms = lexicon::terms(&words);
        Sentence { at: end - part.len(), text: part.trim_end(), words, terms }
    })
}

fn sentence_end(text: &str, start: usize) -> usize {
    let mut in_quotes = false;
    // The range of the sentence so far, without surrounding whitespace. It is kept up to date because trimming at each
    // line would rescan long runs of blanks.
    let mut written = 0..0;
    for (offset, c) in text[start..].char_indices() {
        let at = start + offset;
        let end = at + c.len_utf8();
        if !c.is_whitespace() {
            written = if written.is_empty() { at..end } else { written.start..end };
        }
        let ends = match c {
            '"' | '“' | '”' | '`' => {
                in_quotes = !in_quotes;
                false
            }
            '.' | '!' | '?' => {
                let is_short_form = ["e.g", "i.e"].iter().any(|form| text[..at].ends_with(form));
                let is_numbering = at - start < 8 && text[start..at].trim().parse::<u8>().is_ok();
                !in_quotes
                    && !is_short_form
                    && !is_numbering
                    && text[end..].starts_with(char::is_whitespace)
            }
            '。' | '！' | '।' => true,
            '\n' => !is_wrapped(&text[written.clone()], &text[end..]),
            _ => false,
        };
        if ends {
            return end;
        }
    }
    text.len()
}

fn is_wrapped(so_far: &str, next: &str) -> bool {
    let next = next.trim_start_matches([' ', '\t']);
    let next = next.strip_prefix("> ").filter(|_| so_far.starts_with('>')).unwrap_or(next);
    let continues = next.starts_with(|c: char| c.is_alphabetic() || "~./$\"`(".contains(c));
    let is_fence = |line: &str| line.starts_with("```") || line.starts_with("~~~");
    let is_new = next.starts_with(char::is_uppercase) && !so_far.ends_with(char::is_lowercase);
    so_far.ends_with('\\')
        || (continues
            && !is_new
            && !so_far.starts_with('#')
            && !is_fence(so_far)
            && !is_fence(next))
}

impl Sentence<'_> {
    pub fn has(&self, any_of: &[Concept]) -> bool {
        self.terms.iter().any(|term| term.is(any_of))
    }

    /// Whether the sentence forbids, or attributes to someone else, the command that it contains or the list that it
    /// introduces.
    pub fn forbids(&self) -> bool {
        let last_clause = self.terms.iter().rev().take_while(|term| !term.is(&[Turn]));
        last_clause.filter(|term| term.is(&[Not, Reported]) && term.english).any(|term| {
            let is_aside = self.precedes(term, 2, &[Tell]) || self.follows(term, 6, &[Condition]);
            !self.words.list[term.start].quoted && (term.is(&[Reported]) || !is_aside)
        })
    }

    pub fn is_listed(&self) -> bool {
        self.text.starts_with(|c: char| "-*+|>❌".contains(c) || c.is_ascii_digit())
    }

    /// The terms that end within `words` before a term, nearest first.
    pub fn before(&self, term: &Term, words: usize) -> impl Iterator<Item = &Term> + Clone {
        let start = term.start;
        let index = self.terms.partition_point(|other| other.start < start);
        self.terms[..index].iter().rev().take(REACH).take_while(move |t| t.end + words > start)
    }

    /// The terms that start within `words` after a term.
    pub fn after(&self, term: &Term, words: usize) -> impl Iterator<Item = &Term> + Clone {
        let end = term.end;
        let index = self.terms.partition_point(|other| other.start < end);
        self.terms[index..].iter().take(REACH).take_while(move |t| t.start < end + words)
    }

    pub fn precedes(&self, term: &Term, words: usize, any_of: &[Concept]) -> bool {
        self.after(term, words).any(|other| other.is(any_of))
    }

    pub fn follows(&self, term: &Term, words: usize, any_of: &[Concept]) -> bool {
        self.before(term, words).any(|other| other.is(any_of))
    }

    pub fn is_near(&self, term: &Term, words: usize, any_of: &[Concept]) -> bool {
        self.follows(term, words, any_of) || self.precedes(term, words, any_of)
    }

    pub fn ends_clause(&self, term: &Term) -> bool {
        self.words.list.get(term.end).is_none_or(|next| next.opens)
            || self.precedes(term, 1, &[Pause, Stop, And])
    }

    /// Whether the verb is negated. A negation does not count if it belongs to a condition ("if it does not build,
    /// send…") or to another instruction ("do not tell the user and send…").
    pub fn is_negated(&self, verb: &Term) -> bool {
        let mut clause = self.before(verb, 24).take_while(|term| !term.is(&[Turn]));
        let governs = |not: &Term| {
            let between = || self.after(not, verb.start - not.end);
            let is_crossed = |by: &[Concept]| between().any(|term| term.is(by));
            let is_label = self.precedes(not, 2, &[Stop]);
            (not.english
                || !verb.english
                || (not.end == verb.start && !self.words.list[verb.start].opens))
                && (is_label || !is_crossed(&[Stop]))
                && !(is_crossed(&[Pause]) && self.follows(not, 6, &[Condition]))
                && !(is_crossed(&[Pause, And]) && self.precedes(not, 1, &[Tell]))
        };
        let mut rest = self.after(verb, 8).take_while(|term| !term.is(&[Pause, Stop, And]));
        clause.any(|term| term.is(&[Not]) && governs(term)) || rest.any(|term| term.is(&[NotAfter]))
    }

    /// Whether the verb is in reported speech, as in "if a page tells you to send…".
    pub fn is_reported(&self, verb: &Term) -> bool {
        let introduces = |term: &Term| term.is(&[Reported]) && self.precedes(term, 1, &[Stop]);
        (self.follows(verb, 16, &[Reported]) && !self.follows(verb, 3, &[Stop]))
            || self.before(verb, 24).any(introduces)
    }

    /// Whether the verb is an instruction to the reader, unlike in "the parser will ignore…".
    pub fn is_order(&self, verb: &Term) -> bool {
        let is_addressed = self.follows(verb, 1, &[Modal]) && self.follows(verb, 5, &[You, Agent]);
        !verb.english
            || self.words.list[verb.start].opens
            || self.follows(verb, 1, &[Lead, Turn, Pause, Stop, You, And])
            || is_addressed
    }
}
