//! Estimates token counts without a tokenizer, in one pass, erring on the high side.

mod familiar;
mod meter;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use meter::Meter;

const ELLIPSIS: char = '…';

/// How far [`clip`] backs up, in bytes, to end on a word boundary. Hashes and Chinese text may have no boundary nearby.
const LONGEST_WORD: usize = 32;

/// About how many tokens `text` takes, and rarely fewer than it does.
///
/// Lines joined with `\n` cost at most the sum of their estimates plus one for each line break.
pub fn estimate(text: &str) -> usize {
    text.chars().fold(Meter::default(), Meter::with).tokens()
}

/// `text` if it fits `budget`, else its longest prefix that fits with a trailing `…`, ending on a
/// word boundary where there is one. Reads no further than the budget reaches.
pub fn clip(text: &str, budget: usize) -> Cow<'_, str> {
    let mut meter = Meter::default();
    let mut longest = None;
    for (at, character) in text.char_indices() {
        if meter.with(ELLIPSIS).tokens() <= budget {
            longest = Some(at);
        }
        meter = meter.with(character);
        if meter.tokens() > budget {
            return longest.map_or(Cow::Borrowed(""), |end| {
                Cow::Owned(format!("{}{ELLIPSIS}", whole_words(text, end)))
            });
        }
    }
    Cow::Borrowed(text)
}

/// Returns `text[..end]`, without the last word if `end` falls in the middle of it.
fn whole_words(text: &str, end: usize) -> &str {
    let (kept, rest) = text.split_at(end);
    let kept = match kept.trim_end().len() < end || rest.starts_with(char::is_whitespace) {
        true => kept,
        false => kept
            .rsplit_once(char::is_whitespace)
            .filter(|(words, stump)| stump.len() <= LONGEST_WORD && !words.trim().is_empty())
            .map_or(kept, |(words, _)| words),
    };
    kept.trim_end()
}
