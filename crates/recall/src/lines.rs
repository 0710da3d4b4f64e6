//! Finds the lines of one long text that have a query's words.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use itertools::Itertools;

use crate::words;

/// A longer line is indexed in pieces, so that a match shows the words that matched.
const PIECE_BYTES: usize = 400;
const MOST_WORDS: usize = 64;

/// A text with a word index, which is built when it is first needed.
pub struct LineIndex {
    text: String,
    index: OnceLock<Index>,
}

#[derive(Default)]
struct Index {
    /// The indexed pieces of the text (lines, or parts of long lines), each with its line number and byte range.
    pieces: Vec<(usize, Range<usize>)>,
    /// For each token, the positions in `pieces` of those that have it.
    holders: HashMap<String, Vec<u32>>,
}

pub struct Line<'a> {
    /// The line's number, counting from 1.
    pub number: usize,
    pub text: &'a str,
    /// How much of the query the line has, from 0 to 1. Rare words count for more.
    pub share: f32,
    pub has_every_word: bool,
}

impl LineIndex {
    pub fn new(text: String) -> Self {
        Self { text, index: OnceLock::new() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn prepare(&self) {
        self.index();
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let (mut index, mut start) = (Index::default(), 0);
            for (number, mut rest) in (1..).zip(self.text.split_inclusive('\n')) {
                while !rest.is_empty() {
                    let piece = first_piece(rest);
                    for token in words::tokens(piece).into_iter().unique() {
                        index.holders.entry(token).or_default().push(index.pieces.len() as u32);
                    }
                    index.pieces.push((number, start..start + piece.len()));
                    (start, rest) = (start + piece.len(), &rest[piece.len()..]);
                }
            }
            index
        })
    }

    /// The best `limit` lines that have at least half of the query's words. Among equals the later comes first, since
    /// notes are added at the end.
    pub fn search(&self, query: &str, limit: usize) -> Vec<Line<'_>> {
        let (index, mut wanted) = (self.index(), words::content(query));
        wanted.truncate(MOST_WORDS);
        let mut lists = wanted.iter().filter_map(|word| index.holders.get(word)).collect_vec();
        lists.sort_by_key(|holders| holders.len());
        let needed = wanted.len().div_ceil(2).max(1);
        let rarity = |holders: usize| (index.pieces.len() as f32 / holders as f32).ln_1p();
        let worth = |lists: &[&Vec<u32>]| lists.iter().map(|it| rarity(it.len())).sum::<f32>();
        let asked = worth(&lists) + rarity(1) * (wanted.len() - lists.len()) as f32;

        // Go through the pieces that have the rarest word, then those that have the next, and so on. A piece that is
        // new by then lacks the earlier words, which limits its share. So a common word's list is seldom read far.
        let mut best: Vec<Line<'_>> = Vec::new();
        for first in 0..(lists.len() + 1).saturating_sub(needed) {
            let (earlier, rest) = lists.split_at(first);
            let most = worth(rest) / asked;
            for piece in rest[0].iter().rev() {
                if best.len() == limit && best.last().is_none_or(|last| last.share >= most) {
                    break;
                }
                let has_piece = |holders: &&Vec<u32>| holders.binary_search(piece).is_ok();
                let held = rest.iter().copied().filter(has_piece).collect_vec();
                if held.len() < needed || earlier.iter().any(has_piece) {
                    continue;
                }
                let (number, bytes) = index.pieces[*piece as usize].clone();
                let (share, has_every_word) = (worth(&held) / asked, held.len() == wanted.len());
                let line = Line { number, text: self.text[bytes].trim(), share, has_every_word };
                best.insert(best.partition_point(|other| other.share >= share), line);
                best.truncate(limit);
            }
        }
        best
    }
}

/// All of a short line, or the start of a long one up to a space.
fn first_piece(line: &str) -> &str {
    let most = &line[..line.floor_char_boundary(PIECE_BYTES)];
    match most.rfind(' ') {
        Some(space) if most.len() < line.len() => &most[..=space],
        _ => most,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rare_words_lead_and_a_long_line_shows_its_match() {
        let long = format!("{}the gauge port {}", "filler ".repeat(200), "港".repeat(500));
        let index =
            LineIndex::new(format!("# Ports\r\n\r\nThe api port is 80.\nA port.\n{long}\n"));
        let numbers = |query| index.search(query, 3).iter().map(|it| it.number).collect_vec();
        assert_eq!(numbers("which api port?"), [3, 5, 4]);
        assert_eq!(numbers("tides and moons of the port"), [0; 0]);
        assert_eq!(numbers("?"), [0; 0]);
        let found = index.search("gauge", 1).remove(0);
        assert!(found.text.contains("gauge") && found.text.len() <= PIECE_BYTES);
    }
}
