//! Splits text into tokens for the search index, and a query into the terms to look up.
//!
//! Stores keep the tokens, so a change to them needs a new `PROJECTIONS` number in the core's `kernel/views`.

mod particles;
mod question;

use std::borrow::Cow;

use heck::ToSnakeCase;
use itertools::Itertools;
use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

pub use self::question::{Question, Term};

/// A word as written, or one character of a script that has no spaces.
struct Word {
    /// The word in lower case, without accents.
    plain: String,
    stem: String,
    /// The stems of the word's camel-case parts: three for `getUserId`, and one for an ordinary word.
    parts: Vec<String>,
}

impl Word {
    fn new(written: &str) -> Self {
        let plain = fold_case(written);
        let stem = stem_of(&plain);
        let humps =
            written.chars().skip(1).any(char::is_uppercase).then(|| written.to_snake_case());
        let parts = match humps.filter(|humps| humps.contains('_')) {
            Some(humps) => fold_case(&humps).split('_').map(stem_of).collect(),
            None => vec![stem.clone()],
        };
        Self { plain, stem, parts }
    }

    fn is_unspaced(&self) -> bool {
        self.plain.starts_with(is_unspaced)
    }

    /// The pieces of the word, other than its stem, that may be the word without its particles.
    fn pieces(&self) -> impl Iterator<Item = &str> {
        particles::pieces(&self.plain).into_iter().filter(|piece| *piece != self.stem)
    }

    /// Whether this is an English stop word, such as "the", or a Korean particle. Neither says anything about a text's
    /// subject.
    #[rustfmt::skip]
    fn is_filler(&self) -> bool {
        matches!(
            self.plain.as_str(),
            "a" | "an" | "the" | "this" | "that" | "these" | "those" | "there" | "s" | "t"
                | "and" | "or" | "but" | "if" | "so" | "than" | "then" | "as"
                | "about" | "at" | "by" | "for" | "from" | "in" | "into" | "of" | "on" | "to" | "with"
                | "am" | "is" | "are" | "was" | "were" | "be" | "been" | "being"
                | "do" | "does" | "did" | "has" | "have" | "had"
                | "can" | "could" | "shall" | "should" | "will" | "would"
                | "i" | "me" | "my" | "we" | "us" | "our" | "you" | "your" | "it" | "its"
                | "he" | "him" | "his" | "she" | "her" | "they" | "them" | "their"
                | "how" | "what" | "when" | "where" | "which" | "who" | "whom" | "why"
        ) || particles::is_korean_ending(&self.plain)
    }
}

/// A word without its ending. The script decides which language's rules apply.
fn stem_of(word: &str) -> String {
    let language = match word.chars().next() {
        Some(first) if particles::is_hangul(first) => {
            return particles::korean_stem(word).to_owned();
        }
        Some('а'..='я') => Algorithm::Russian,
        _ => Algorithm::English,
    };
    Stemmer::create(language).stem(word).into_owned()
}

/// Folds a word's letter case. Lower-casing alone is not enough, since it leaves pairs such as `ς` and `σ`, or `ß` and
/// `ss`.
fn fold_case(word: &str) -> String {
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    word.to_lowercase().to_uppercase().chars().flat_map(char::to_lowercase).collect()
}

/// Whether a character is of a script that has no spaces: Thai, Lao, Burmese, Khmer, kana and Han.
pub fn is_unspaced(c: char) -> bool {
    matches!(u32::from(c), 0xE00..=0xEFF | 0x1000..=0x109F | 0x1780..=0x17FF | 0x3005..=0x30FF | 0x3400..=0x9FFF | 0x20000..=0x3FFFF)
}

/// Whether a character is a Latin letter or an ASCII digit, once accents are removed.
fn is_latin(c: char) -> bool {
    c < '\u{370}'
}

/// Removes accents, and the vowel marks and stretching that are optional in Hebrew and Arabic.
fn without_accents(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    let is_optional = |letter, mark| match mark {
        // `й` is a letter of its own, and Russian endings depend on it.
        '\u{306}' => !matches!(letter, 'и' | 'И'),
        '\u{300}'..='\u{36F}' | 'ـ' => true,
        '\u{590}'..='\u{6FF}' => is_combining_mark(mark),
        _ => false,
    };
    // The leading space takes any accent that starts the text.
    let decomposed = std::iter::once(' ').chain(text.nfkd());
    let kept = decomposed.coalesce(|a, b| if is_optional(a, b) { Ok(a) } else { Err((a, b)) });
    kept.nfc().collect()
}

fn split(text: &str) -> Vec<Word> {
    let is_in_word =
        |c: char| c.is_alphanumeric() || (particles::is_indic(c) && is_combining_mark(c));
    let mut words = Vec::new();
    for mut rest in without_accents(text).split(|c| !is_in_word(c)) {
        while let Some(first) = rest.chars().next() {
            // A change of script ends a word, since other languages attach their particles to Latin names: `Redis에`.
            let ends_word = |c| is_unspaced(c) || is_latin(c) != is_latin(first);
            let end = rest.find(ends_word).unwrap_or(rest.len()).max(first.len_utf8());
            words.push(Word::new(&rest[..end]));
            rest = &rest[end..];
        }
    }
    words
}

/// The tokens to index for a text: its word parts in order, so that phrases can be matched, followed by each camel-case
/// word as a whole, and the pieces of words that may have particles attached.
pub fn tokens(text: &str) -> Vec<String> {
    let words = split(text);
    let wholes = words.iter().filter(|word| word.parts.len() > 1).map(|word| &word.stem);
    let pieces = words.iter().flat_map(Word::pieces).map(str::to_owned);
    words.iter().flat_map(|word| &word.parts).chain(wholes).cloned().chain(pieces).collect()
}

/// A text's distinct tokens, without stop words.
pub fn content(text: &str) -> Vec<String> {
    let words = split(text).into_iter().filter(|word| !word.is_filler());
    words.flat_map(|word| word.parts).unique().collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn spellings_fold_and_identifiers_split() {
        assert_eq!(tokens("Cafés ＡＰＩ"), tokens("cafe\u{301} api"));
        assert_eq!(tokens("getUserId()"), ["get", "user", "id", "getuserid"]);
        assert_eq!(tokens("用Redis做缓存"), ["用", "redi", "做", "缓", "存"]);
    }

    #[test]
    fn letters_with_two_lower_cases_fold_to_one() {
        assert_eq!(tokens("ΟΔΟΣ STRASSE"), tokens("οδος straße"));
        assert_eq!(tokens("οδοςName")[0], tokens("ΟΔΟΣ")[0]);
        assert_holds_what_it_asks_for("\u{a01}\u{1d7a2}");
    }

    fn assert_holds_what_it_asks_for(text: &str) {
        let held = tokens(text);
        for term in Question::new(text).terms {
            assert!(!term.tokens.is_empty());
            assert!(term.tokens.iter().all(|token| held.contains(token)), "{text:?}: {term:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_text_holds_every_token_that_it_would_ask_for(
            text in "\\PC{0,40}|[aBΣσςßẞİıǅ배는이לבשالकि\u{94d}й\u{a01}\u{345}\u{1d7a2}用 '\"_]{0,8}",
        ) {
            assert_holds_what_it_asks_for(&text);
        }
    }
}
