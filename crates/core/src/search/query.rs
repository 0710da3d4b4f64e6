//! Answering a search.

use baton_log::Id;
use baton_recall::ranking::{Posting, Tally};
use baton_recall::words::Question;
use itertools::Itertools;
use rusqlite::Connection;

use super::catalog::{Catalog, Scope, Text};
use super::{Corpus, Ranking, words};
use crate::sql::Sql;
use crate::{Call, Result};

/// The entries in `workspaces` that the caller may see and that bear on `query`.
pub fn rank(
    db: &Connection,
    call: &Call,
    corpus: Corpus,
    workspaces: &[Id],
    query: &str,
) -> Result<Ranking> {
    let search = &call.shared.search;
    let may_see = |scope: Scope| {
        scope.corpus == corpus as u8
            && workspaces.contains(&scope.workspace)
            && (scope.owner == Id::NONE || call.caller.owns(scope.owner))
    };
    let question = Question::new(query);
    let loaded = search.loader.loaded();
    let meaning = loaded
        .filter(|_| question.suits_model)
        .map(|model| model.embed_query(query))
        .transpose()?;

    let catalog = search.catalog(db)?;
    let shelves = catalog.shelves.iter().map(|shelf| may_see(shelf.scope)).collect();
    let visible = Visible { catalog: &catalog, shelves };
    if !visible.shelves.contains(&true) {
        return Ok(Ranking { hits: Vec::new(), by_meaning: meaning.is_some() });
    }
    let tally = visible.tally(db, &question)?;
    let hits = match &meaning {
        Some(meaning) => {
            let cosine = |text: &Text| text.vector.as_ref().map(|vector| vector.cosine(meaning));
            tally.by_meaning(
                &visible.iter().map(|(number, text)| (number, cosine(text))).collect_vec(),
            )
        }
        None if question.terms.is_empty() => containing(db, query)?,
        None => tally.by_words(),
    };
    let hits = hits
        .into_iter()
        .filter_map(|(number, score)| Some((visible.get(number)?.entry, score.into())));
    let ranking = Ranking { hits: hits.collect(), by_meaning: meaning.is_some() };
    drop(catalog);

    // Just after a start, only a question that words cannot answer waits for the model.
    if loaded.is_none()
        && question.suits_model
        && !tally.is_answered()
        && search.loader.load().is_some()
    {
        return rank(db, call, corpus, workspaces, query);
    }
    Ok(ranking)
}

/// Punctuation is not indexed, so a query of nothing else is looked for in the texts themselves.
fn containing(db: &Connection, query: &str) -> Result<Vec<(usize, f32)>> {
    let sql = "SELECT number, 1.0 FROM search_texts WHERE ?1 != '' AND instr(text, ?1) ORDER BY number DESC";
    db.rows(sql, [query.trim()])
}

/// The part of the catalog that one search covers.
struct Visible<'a> {
    catalog: &'a Catalog,
    shelves: Vec<bool>,
}

impl Visible<'_> {
    fn get(&self, number: usize) -> Option<&Text> {
        self.catalog.get(number).filter(|text| self.shelves[text.shelf])
    }

    fn iter(&self) -> impl Iterator<Item = (usize, &Text)> {
        self.catalog.iter().filter(|(_, text)| self.shelves[text.shelf])
    }

    fn tally(&self, db: &Connection, question: &Question) -> Result<Tally> {
        let shelves =
            self.catalog.shelves.iter().zip(&self.shelves).filter(|(_, is_visible)| **is_visible);
        let (texts, tokens) = shelves.fold((0, 0), |(texts, tokens), (shelf, _)| {
            (texts + shelf.texts, tokens + shelf.tokens)
        });
        let mut terms = Vec::new();
        for term in &question.terms {
            let holders = words::holders(db, &term.tokens)?.into_iter().dedup_with_count();
            let postings = holders.filter_map(|(count, text)| {
                Some(Posting { text, count, length: self.get(text)?.length })
            });
            terms.push((term, postings.collect()));
        }
        Ok(Tally::new(texts, tokens, &terms))
    }
}
