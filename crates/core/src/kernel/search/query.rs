//! Ranks the indexed texts against a search query.

use baton_log::Id;
use baton_recall::ranking::{Hit, Posting, Tally};
use baton_recall::words::Question;
use parking_lot::RwLockReadGuard;
use rusqlite::Connection;

use super::catalog::{Catalog, Text};
use super::loader::Loaded;
use super::partitions::SearchScope;
use super::ranking::Ranked;
use super::{Corpus, Ranking, Search};
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result};

/// Ranks the entries in `workspaces` that the caller may see by their relevance to `query`.
pub fn rank(
    db: &Connection,
    call: &Call,
    corpora: &[&Corpus],
    workspaces: &[Id],
    query: &str,
) -> Result<Ranking> {
    let mut scope = SearchScope::default();
    for corpus in corpora {
        scope.include(db, corpus, workspaces, |_, owner| call.caller.owns(owner))?;
    }
    rank_in(db, call, &scope, query)
}

/// Ranks the texts in `scope` by their relevance to `query`.
pub fn rank_in(db: &Connection, call: &Call, scope: &SearchScope, query: &str) -> Result<Ranking> {
    let search = call.shared.state::<Search>();
    let question = Question::new(query);
    let loaded = search.loader.loaded().filter(|_| question.suits_model);
    if scope.texts == 0 {
        return Ok(Ranking { by_meaning: loaded.is_some(), ..Ranking::default() });
    }
    let searcher = Searcher { db, search, scope };
    if question.terms.is_empty() {
        return searcher.containing(query);
    }

    let terms = question.terms.iter().map(|term| Ok((term, searcher.postings(&term.tokens)?)));
    let tally = Tally::new(scope.texts, scope.tokens, &terms.collect::<Result<Vec<_>>>()?);

    // Just after the daemon starts, the model is not loaded yet. Wait for it only if keywords alone
    // found no good answer.
    let may_wait = || question.suits_model && !tally.is_answered();
    match loaded.or_else(|| may_wait().then(|| searcher.load_model())?) {
        Some(model) => searcher.by_meaning(model, query, &tally),
        None => searcher.by_words(tally.by_words()),
    }
}

/// The texts that one search may return, with the index to look them up in.
struct Searcher<'a> {
    db: &'a Connection,
    search: &'a Search,
    scope: &'a SearchScope,
}

impl<'a> Searcher<'a> {
    fn among(&self, catalog: RwLockReadGuard<'a, Catalog>) -> Visible<'a> {
        let partitions =
            catalog.partitions.iter().map(|(it, _)| self.scope.partitions.contains(it));
        Visible { partitions: partitions.collect(), catalog }
    }

    fn among_numbered(&self, numbers: impl Iterator<Item = u32> + Clone) -> Result<Visible<'a>> {
        Ok(self.among(self.search.catalog_of(self.db, numbers.map(|number| number as usize))?))
    }

    /// The visible texts that contain a phrase.
    fn postings(&self, phrase: &[String]) -> Result<Vec<Posting>> {
        let numbers = self.search.occurrences.of(self.db, phrase)?;
        let visible = self.among_numbered(numbers.iter().copied())?;
        let mut postings = Vec::with_capacity(numbers.len());
        for repeats in numbers.chunk_by(u32::eq) {
            let (text, count) = (repeats[0], repeats.len() as u32);
            postings.extend(visible.get(text).map(|found| Posting {
                text,
                count,
                length: found.length,
            }));
        }
        Ok(postings)
    }

    /// Loads the model, if there is one. The vectors, which the search needs next, are read meanwhile.
    fn load_model(&self) -> Option<&'a Loaded> {
        let loader = &self.search.loader;
        loader.folder()?;
        std::thread::scope(|threads| {
            threads.spawn(|| loader.load());
            // A failure here comes again, and is reported, when the search reads the vectors.
            drop(self.search.whole_catalog(self.db));
        });
        loader.loaded()
    }

    fn by_words(&self, hits: Vec<Hit>) -> Result<Ranking> {
        Ok(self.among_numbered(hits.iter().map(|hit| hit.text))?.ranking(hits, false))
    }

    fn by_meaning(&self, model: &Loaded, query: &str, tally: &Tally) -> Result<Ranking> {
        let meaning = model.embed_query(query)?;
        let visible = self.among(self.search.whole_catalog(self.db)?);
        let mut cosines = Vec::with_capacity(self.scope.texts);
        for ((_, embeddings), is_visible) in
            visible.catalog.partitions.iter().zip(&visible.partitions)
        {
            if *is_visible {
                cosines.extend(embeddings.cosines(&meaning));
            }
        }
        Ok(visible.ranking(tally.by_meaning(&cosines), true))
    }

    /// Finds the texts that contain `query` as a substring. This serves queries made only of
    /// punctuation, which is not indexed.
    fn containing(&self, query: &str) -> Result<Ranking> {
        let sql = "SELECT number FROM search_texts WHERE ?1 != '' AND instr(text, ?1)";
        let hit = |text| Hit { text, relevance: 1.0, is_complete: true };
        self.by_words(self.db.column(sql, [query.trim()])?.into_iter().map(hit).collect())
    }
}

/// The in-memory copy of the index, filtered to the texts that one search may return.
struct Visible<'a> {
    catalog: RwLockReadGuard<'a, Catalog>,
    partitions: Vec<bool>,
}

impl Visible<'_> {
    fn get(&self, number: u32) -> Option<&Text> {
        self.catalog.get(number as usize).filter(|text| self.partitions[text.partition as usize])
    }

    fn ranking(&self, hits: Vec<Hit>, by_meaning: bool) -> Ranking {
        let ranked = |hit: Hit| Some(Ranked { entry: self.get(hit.text)?.entry, hit });
        Ranking { hits: hits.into_iter().filter_map(ranked).collect(), by_meaning }
    }
}
