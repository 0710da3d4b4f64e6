//! Turns a search query into the terms to look up. No word or symbol in a query acts as an operator.

use itertools::Itertools;

use super::{Word, split};

/// Limits on the index look-ups that one query can cause.
const MOST_TERMS: usize = 128;
const LONGEST_PHRASE: usize = 64;

#[derive(Debug)]
pub struct Term {
    /// One token, or a phrase of several that must appear in this order.
    pub tokens: Vec<String>,
    /// True for a main term of the query; false for an extra term made from part of a word or from several words.
    pub is_subject: bool,
    /// True if this term is the whole query as typed. A text that contains it is ranked first.
    pub is_verbatim: bool,
}

#[derive(Debug)]
pub struct Question {
    pub terms: Vec<Term>,
    /// Whether the embedding model is useful for this query. It knows English, and sees all texts in another script as
    /// alike.
    pub suits_model: bool,
}

impl Question {
    pub fn new(query: &str) -> Self {
        let query = query.trim();
        let words = split(query);
        let is_latin = |word: &&Word| word.plain.is_ascii();
        let suits_model = words.iter().filter(is_latin).count() * 2 > words.len();
        let mut question = Self { terms: Vec::new(), suits_model };

        let quotes = query.split(['"', '`', '“', '”']).skip(1).step_by(2).collect_vec();
        let is_one_quote =
            quotes.first().is_some_and(|quote| quote.chars().count() + 2 == query.chars().count());
        if is_one_quote || !query.contains(char::is_whitespace) {
            question.add(phrase(&words), false, true);
            if let [word] = &words[..] {
                question.add([&word.stem], false, true);
            }
        }
        question.add_words(&words);

        // Also search for quotations, paths and identifiers as phrases. The last two show as words joined only by
        // punctuation.
        let chunks = query.split(|c: char| c.is_whitespace() || "'’".contains(c));
        for literal in quotes.into_iter().chain(chunks).map(split) {
            if phrase(&literal).count() > 1 {
                question.add(phrase(&literal), false, false);
            }
        }
        question
    }

    fn add_words(&mut self, words: &[Word]) {
        let has_content = words.iter().any(|word| !word.is_filler());
        for run in words.chunk_by(|a, b| a.is_unspaced() && b.is_unspaced()) {
            match run {
                [word] if has_content && word.is_filler() => {}
                [word] => {
                    self.add([&word.stem], true, false);
                    word.parts.iter().for_each(|part| self.add([part], false, false));
                    // A piece of a known ending would match every text that has that ending.
                    let is_telling =
                        |piece: &&str| word.stem.contains(piece) || word.plain == *piece;
                    for piece in word.pieces().filter(is_telling) {
                        self.add([&piece.to_owned()], false, false);
                    }
                }
                // In scripts without spaces, word boundaries are unknown, so search for each pair of adjacent
                // characters.
                _ => run.windows(2).for_each(|pair| self.add(phrase(pair), true, false)),
            }
        }
    }

    fn add<'a>(
        &mut self,
        tokens: impl IntoIterator<Item = &'a String>,
        is_subject: bool,
        is_verbatim: bool,
    ) {
        let tokens = tokens.into_iter().take(LONGEST_PHRASE).cloned().collect_vec();
        if let Some(term) = self.terms.iter_mut().find(|term| term.tokens == tokens) {
            term.is_subject |= is_subject;
        } else if !tokens.is_empty() && self.terms.len() < MOST_TERMS {
            self.terms.push(Term { tokens, is_subject, is_verbatim });
        }
    }
}

fn phrase(words: &[Word]) -> impl Iterator<Item = &String> {
    words.iter().flat_map(|word| &word.parts)
}
