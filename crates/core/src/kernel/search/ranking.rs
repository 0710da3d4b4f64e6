//! The result of a search.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use baton_log::Id;
use baton_recall::ranking::Hit;

/// The entries that match a query. Iterating gives the best first, and orders only as many as are taken. Superseded
/// versions are included, so callers must filter them out.
#[derive(Debug, Clone, Default)]
pub struct Ranking {
    pub(super) hits: BinaryHeap<Ranked>,
    /// Whether the embedding model was used, in addition to keywords.
    pub by_meaning: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Ranked {
    pub entry: Id,
    pub(super) hit: Hit,
}

impl Ranking {
    /// Entries that are all equally relevant, given with the first to be returned first.
    pub fn of_equals(entries: Vec<Id>) -> Self {
        let ranked =
            |(text, entry)| Ranked { entry, hit: Hit { text, relevance: 1.0, is_complete: true } };
        Self { hits: (0..=u32::MAX).rev().zip(entries).map(ranked).collect(), by_meaning: false }
    }

    pub fn retain(&mut self, is_wanted: impl FnMut(&Ranked) -> bool) {
        self.hits.retain(is_wanted);
    }
}

impl Iterator for Ranking {
    type Item = Ranked;

    fn next(&mut self) -> Option<Ranked> {
        self.hits.pop()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.hits.len(), Some(self.hits.len()))
    }
}

impl ExactSizeIterator for Ranking {}

impl Ranked {
    /// From 0 to 1, which the best match has.
    pub fn relevance(&self) -> f64 {
        self.hit.relevance.into()
    }

    /// Whether the entry has every word of the query, or all of it verbatim if it is one word or a quotation.
    pub fn is_complete(&self) -> bool {
        self.hit.is_complete
    }
}

impl Ord for Ranked {
    fn cmp(&self, other: &Self) -> Ordering {
        self.hit.rank().cmp(&other.hit.rank())
    }
}

impl PartialOrd for Ranked {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Ranked {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Ranked {}
