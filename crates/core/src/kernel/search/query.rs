//! Ranks the indexed texts against a search query.

use baton_log::Id;
use baton_recall::ranking::{Posting, Tally};
use baton_recall::words::Question;
use itertools::Itertools;
use parking_lot::RwLockReadGuard;
use rusqlite::Connection;

use super::catalog::{Catalog, Text};
use super::loader::Loaded;
use super::partitions::SearchScope;
use super::{Corpus, Ranking, Search, words};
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

    let matches: Vec<_> =
        question.terms.iter().map(|term| words::matches(db, &term.tokens)).try_collect()?;
    let visible = searcher.among(search.catalog_of(db, matches.iter().flatten().copied())?);
    let terms = question.terms.iter().zip(matches.iter().map(|matches| visible.postings(matches)));
    let tally = Tally::new(searcher.scope.texts, searcher.scope.tokens, &terms.collect_vec());
    let by_words = loaded.is_none().then(|| visible.entries(tally.by_words()));
    let complete = tally.complete().filter_map(|number| Some(visible.get(number)?.entry)).collect();
    drop(visible);

    // Just after the daemon starts, the model is not loaded yet. Wait for it only if keywords alone
    // found no good answer.
    let may_wait = || question.suits_model && !tally.is_answered();
    match loaded.or_else(|| may_wait().then(|| search.loader.load())?) {
        Some(model) => Ok(Ranking {
            hits: searcher.by_meaning(model, query, &tally)?,
            complete,
            by_meaning: true,
        }),
        None => Ok(Ranking { hits: by_words.unwrap_or_default(), complete, by_meaning: false }),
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
            catalog.partitions.iter().map(|partition| self.scope.partitions.contains(partition));
        Visible { partitions: partitions.collect(), catalog }
    }

    fn by_meaning(&self, model: &Loaded, query: &str, tally: &Tally) -> Result<Vec<(Id, f64)>> {
        let meaning = model.embed_query(query)?;
        let visible = self.among(self.search.whole_catalog(self.db)?);
        let others =
            visible.catalog.embeddings.iter().filter(|other| visible.partitions[other.partition]);
        let cosines =
            others.map(|other| (other.number, other.vector.cosine(&meaning))).collect_vec();
        Ok(visible.entries(tally.by_meaning(&cosines)))
    }

    /// Finds the texts that contain `query` as a substring. This serves queries made only of
    /// punctuation, which is not indexed.
    fn containing(&self, query: &str) -> Result<Ranking> {
        let sql = "SELECT number, 1.0 FROM search_texts WHERE ?1 != '' AND instr(text, ?1) ORDER BY number DESC";
        let hits: Vec<(usize, f32)> = self.db.rows(sql, [query.trim()])?;
        let catalog = self.search.catalog_of(self.db, hits.iter().rev().map(|hit| hit.0))?;
        let hits = self.among(catalog).entries(hits);
        Ok(Ranking { complete: hits.iter().map(|hit| hit.0).collect(), hits, by_meaning: false })
    }
}

/// The in-memory copy of the index, filtered to the texts that one search may return.
struct Visible<'a> {
    catalog: RwLockReadGuard<'a, Catalog>,
    partitions: Vec<bool>,
}

impl Visible<'_> {
    fn get(&self, number: usize) -> Option<&Text> {
        self.catalog.get(number).filter(|text| self.partitions[text.partition])
    }

    fn postings(&self, matches: &[usize]) -> Vec<Posting> {
        let posting =
            |(count, &text)| Some(Posting { text, count, length: self.get(text)?.length });
        matches.iter().dedup_with_count().filter_map(posting).collect()
    }

    fn entries(&self, hits: Vec<(usize, f32)>) -> Vec<(Id, f64)> {
        let entry = |(number, score): (usize, f32)| Some((self.get(number)?.entry, score.into()));
        hits.into_iter().filter_map(entry).collect()
    }
}
