//! Ranks texts for a query: BM25 on its words, blended with similarity of embeddings, and cut off at a minimum
//! relevance.
//!
//! The caller identifies texts by number and passes only those that the searching agent or person may see, so hidden
//! texts cannot affect the ranking.

use std::cmp::Reverse;

use crate::words::Term;

/// BM25's usual constants, k1 and b.
const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.75;

const MEANING_WEIGHT: f32 = 0.75;
/// A query is off topic unless some text has at least this cosine similarity to it, or contains this share of its
/// words. For such a query, `by_meaning` returns only word matches that have no embedding yet.
const FLOOR_COSINE: f32 = 0.35;
const FLOOR_COVERAGE: f32 = 0.5;
/// The cosine similarity that a text needs in order to match a query with which it shares no word.
const RELATED_COSINE: f32 = 0.2;

/// The first `ALWAYS_KEPT` results are always returned. Later ones need at least `KEPT_SHARE` of the best score.
const ALWAYS_KEPT: usize = 20;
const KEPT_SHARE: f32 = 0.5;

/// The occurrences of one search term in one text.
pub struct Posting {
    pub text: u32,
    pub count: u32,
    /// The text's length in tokens.
    pub length: u32,
}

/// A text that matches the query.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Hit {
    pub text: u32,
    /// From 0 to 1, which the best hit has.
    pub relevance: f32,
    /// Whether the text contains the whole query: verbatim if it is one word or a quotation, and otherwise each main
    /// term.
    pub is_complete: bool,
}

impl Hit {
    /// Orders hits so that the best is the greatest. Of two that are equally relevant, the newer is better.
    #[inline]
    pub fn rank(&self) -> u64 {
        // Floats that are not negative are in the same order as their bits.
        u64::from(self.relevance.to_bits()) << 32 | u64::from(self.text)
    }
}

#[derive(Clone, Copy)]
struct Evidence {
    text: u32,
    bm25: f32,
    /// How much of the query the text covers: the summed rarity (IDF) of the query's main terms that it contains.
    covered: f32,
    is_verbatim: bool,
}

pub struct Tally {
    /// Scores for only the texts that contain a query term, sorted by text. This keeps a rare word cheap however large
    /// the store is.
    evidence: Vec<Evidence>,
    asked: f32,
    /// Whether the query is one word or one quotation, which a text can contain verbatim.
    is_literal: bool,
}

impl Tally {
    /// Scores the texts that contain each term. `texts` and `tokens` are the total numbers of each in the collection.
    pub fn new(texts: usize, tokens: u64, terms: &[(&Term, Vec<Posting>)]) -> Self {
        let (texts, mean_length) = (texts as f32, (tokens as f32 / texts as f32).max(1.0));
        let count = terms.iter().map(|(_, postings)| postings.len()).sum();
        let (mut evidence, mut asked) = (Vec::with_capacity(count), 0.0);
        for (term, postings) in terms {
            let holders = postings.len() as f32;
            let rarity = ((texts - holders + 0.5) / (holders + 0.5)).ln_1p();
            let covered = if term.is_subject { rarity } else { 0.0 };
            asked += covered;
            evidence.extend(postings.iter().map(|posting| {
                let count = posting.count as f32;
                let size =
                    1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * posting.length as f32 / mean_length;
                let bm25 = rarity * count / (count + SATURATION * size);
                Evidence { text: posting.text, bm25, covered, is_verbatim: term.is_verbatim }
            }));
        }
        evidence.sort_by_key(|one| one.text);
        evidence.dedup_by(|next, sum| {
            if next.text == sum.text {
                sum.bm25 += next.bm25;
                sum.covered += next.covered;
                sum.is_verbatim |= next.is_verbatim;
            }
            next.text == sum.text
        });
        Self { evidence, asked, is_literal: terms.iter().any(|(term, _)| term.is_verbatim) }
    }

    /// Whether some text matches enough of the query's words to be relevant, without using embeddings.
    pub fn is_answered(&self) -> bool {
        let enough = FLOOR_COVERAGE * self.asked;
        self.evidence
            .iter()
            .any(|text| text.is_verbatim || (text.covered > 0.0 && text.covered >= enough))
    }

    /// Ranks by words alone. The hits are in no order, since a caller needs only the best few of what may be thousands.
    pub fn by_words(&self) -> Vec<Hit> {
        let best = self.best_bm25();
        strongest(self.evidence.iter().map(|one| self.hit(one, one.bm25 / best)).collect())
    }

    /// Like `by_words`, but blended with meaning. `cosines` has the query's similarity to each text that has an
    /// embedding.
    pub fn by_meaning(&self, cosines: &[(u32, f32)]) -> Vec<Hit> {
        let closest = cosines.iter().map(|(_, cosine)| *cosine).fold(0.0, f32::max);
        let is_on_topic = closest >= FLOOR_COSINE || self.is_answered();
        let (best_bm25, word_weight) = (self.best_bm25(), (1.0 - MEANING_WEIGHT) * self.trust());
        let blend = |meaning: f32, words| MEANING_WEIGHT * meaning.max(0.0) + word_weight * words;

        // For each text's number, its place in `evidence`.
        let mut places = vec![None; self.evidence.last().map_or(0, |last| last.text as usize + 1)];
        for (place, one) in (0u32..).zip(&self.evidence) {
            places[one.text as usize] = Some(place);
        }
        let (mut hits, mut holders_cosines) = (Vec::new(), vec![None; self.evidence.len()]);
        for &(text, cosine) in cosines {
            match places.get(text as usize).copied().flatten() {
                Some(place) => holders_cosines[place as usize] = Some(cosine),
                None if is_on_topic && cosine >= RELATED_COSINE => {
                    hits.push(Hit { text, relevance: blend(cosine, 0.0), is_complete: false });
                }
                None => {}
            }
        }
        for (evidence, cosine) in self.evidence.iter().zip(holders_cosines) {
            let words = evidence.bm25 / best_bm25;
            // A text with no embedding yet is assumed to rank as high by meaning as it does by words.
            let meaning = cosine.unwrap_or(words * closest.max(FLOOR_COSINE));
            if is_on_topic || cosine.is_none() {
                hits.push(self.hit(evidence, blend(meaning, words)));
            }
        }
        strongest(hits)
    }

    /// A text that contains the exact query gets a bonus on its `score` that puts it first.
    fn hit(&self, one: &Evidence, score: f32) -> Hit {
        Hit {
            text: one.text,
            relevance: score + f32::from(one.is_verbatim),
            is_complete: if self.is_literal { one.is_verbatim } else { one.covered >= self.asked },
        }
    }

    /// How much weight word matches deserve, from 0 to 1. If no text covers much of the query, the best word match is
    /// likely to be chance, and must not outweigh meaning.
    fn trust(&self) -> f32 {
        let covered = self.evidence.iter().map(|text| text.covered).fold(0.0, f32::max);
        (covered / (FLOOR_COVERAGE * self.asked).max(f32::MIN_POSITIVE)).min(1.0)
    }

    fn best_bm25(&self) -> f32 {
        self.evidence.iter().map(|text| text.bm25).fold(f32::MIN_POSITIVE, f32::max)
    }
}

/// Drops the weak hits, and scales the others' relevance so that the best has 1.
fn strongest(mut hits: Vec<Hit>) -> Vec<Hit> {
    let best = hits.iter().map(|hit| hit.relevance).fold(f32::MIN_POSITIVE, f32::max);
    let is_strong = |hit: &Hit| hit.relevance >= KEPT_SHARE * best;
    if hits.iter().filter(|hit| is_strong(hit)).nth(ALWAYS_KEPT).is_some() {
        hits.retain(is_strong);
    } else if hits.len() > ALWAYS_KEPT {
        hits.select_nth_unstable_by_key(ALWAYS_KEPT, |hit| Reverse(hit.rank()));
        hits.truncate(ALWAYS_KEPT);
    }
    hits.iter_mut().for_each(|hit| hit.relevance /= best);
    hits
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Scores a query against 100 texts of equal length. `holders` lists, for each word of the query, the texts that
    /// contain it.
    fn tally(holders: &[&[u32]]) -> Tally {
        let term = Term { tokens: Vec::new(), is_subject: true, is_verbatim: false };
        let posting = |&text| Posting { text, count: 1, length: 10 };
        let terms = holders.iter().map(|texts| (&term, texts.iter().map(posting).collect()));
        Tally::new(100, 1000, &Vec::from_iter(terms))
    }

    fn cosines(of: impl Fn(u32) -> Option<f32>) -> Vec<(u32, f32)> {
        (0..100).filter_map(|text| Some((text, of(text)?))).collect()
    }

    fn best_first(mut hits: Vec<Hit>) -> Vec<(u32, f32)> {
        hits.sort_by_key(|hit| Reverse(hit.rank()));
        hits.iter().map(|hit| (hit.text, hit.relevance)).collect()
    }

    #[test]
    fn the_floor_needs_closeness_or_coverage() {
        let distant = cosines(|_| Some(0.1));
        assert_eq!(best_first(tally(&[&[3], &[], &[]]).by_meaning(&distant)), []);
        assert_eq!(best_first(tally(&[&[3]]).by_meaning(&distant)), [(3, 1.0)]);
        let one_close = cosines(|text| Some(if text == 7 { 0.4 } else { 0.1 }));
        assert_eq!(best_first(tally(&[&[]]).by_meaning(&one_close)), [(7, 1.0)]);
    }

    #[test]
    fn a_text_without_its_vector_ranks_by_its_words() {
        let pending = cosines(|text| (text != 5).then_some(0.7));
        assert_eq!(best_first(tally(&[&[4, 5], &[5]]).by_meaning(&pending))[0].0, 5);
    }

    #[test]
    fn a_word_shared_by_chance_does_not_outweigh_meaning() {
        let cosines = cosines(|text| Some(if text == 7 { 0.45 } else { 0.25 }));
        assert_eq!(best_first(tally(&[&[3], &[], &[], &[], &[]]).by_meaning(&cosines))[0].0, 7);
        assert_eq!(best_first(tally(&[&[3], &[3], &[3], &[], &[]]).by_meaning(&cosines))[0].0, 3);
    }

    #[test]
    fn weak_hits_are_cut_and_equal_ones_are_not() {
        let all: Vec<u32> = (0..100).collect();
        assert_eq!(tally(&[&all, &[9]]).by_words().len(), ALWAYS_KEPT);
        assert_eq!(tally(&[&all]).by_words().len(), 100);
    }
}
