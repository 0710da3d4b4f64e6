//! Finding facts that repeat one another.

use baton_log::Id;
use baton_recall::likeness::Statement;
use baton_recall::model::Vector;
use itertools::Itertools;
use rusqlite::Connection;

use super::catalog::{Catalog, Text};
use super::{Corpus, text, words};
use crate::Result;
use crate::sql::Sql;

/// How many candidates are read for one fact.
const CANDIDATES: usize = 16;
/// A fact that repeats more than this was made from a template, and reporting each would flood the queue.
const MOST_REPEATS: usize = 3;

/// The older entry, and the newer.
pub type Pair = (Id, Id);

pub fn by_words(db: &Connection, catalog: &Catalog, number: usize) -> Result<Vec<Pair>> {
    let Some((fact, statement)) = fact(db, catalog, number)? else { return Ok(Vec::new()) };
    // A rare number in it settles the candidates, at a fraction of the cost of probing with its words.
    let holders = match words::holders_before(db, number, statement.narrow_probes(), CANDIDATES)? {
        Some(few) if few.len() < CANDIDATES => few,
        _ => words::holders_before(db, number, statement.probes(), CANDIDATES)?.unwrap_or_default(),
    };
    let candidates = holders.into_iter().filter_map(|number| catalog.get(number));
    let candidates = candidates.filter(|other| other.shelf == fact.shelf);
    let repeats = confirm(db, &statement, candidates.map(|other| (other.entry, None)))?;
    Ok(repeats.into_iter().map(|older| (older, fact.entry)).collect())
}

/// Compares a new vector with those in the catalog, and with `fresh` ones that are not there yet.
pub fn by_meaning(
    db: &Connection,
    catalog: &Catalog,
    (number, vector): &(usize, Vector),
    fresh: &[(usize, Vector)],
) -> Result<Vec<Pair>> {
    let Some((fact, statement)) = fact(db, catalog, *number)? else { return Ok(Vec::new()) };
    let known =
        catalog.iter().filter_map(|(number, text)| Some((number, text, text.vector.as_deref()?)));
    let fresh =
        fresh.iter().filter_map(|(number, vector)| Some((*number, catalog.get(*number)?, vector)));
    let closest = known
        .chain(fresh)
        .filter(|(_, other, _)| other.shelf == fact.shelf)
        .map(|(number, other, theirs)| (number, other.entry, vector.cosine(theirs)))
        .filter(|(_, _, cosine)| Statement::is_close(*cosine))
        .k_largest_by(CANDIDATES, |a, b| a.2.total_cmp(&b.2))
        .collect_vec();
    let repeats =
        confirm(db, &statement, closest.iter().map(|(_, entry, cosine)| (*entry, Some(*cosine))))?;
    let pairs = closest.into_iter().filter(|(_, entry, _)| repeats.contains(entry));
    Ok(pairs
        .map(
            |(other, entry, _)| {
                if other < *number { (entry, fact.entry) } else { (fact.entry, entry) }
            },
        )
        .collect())
}

pub fn store(db: &Connection, pairs: &[Pair]) -> Result<()> {
    pairs
        .iter()
        .try_for_each(|pair| db.run("INSERT OR IGNORE INTO search_pairs VALUES (?, ?)", *pair))
}

fn fact<'a>(
    db: &Connection,
    catalog: &'a Catalog,
    number: usize,
) -> Result<Option<(&'a Text, Statement)>> {
    let is_fact = |text: &&Text| catalog.shelves[text.shelf].scope.corpus == Corpus::Facts as u8;
    let Some(fact) = catalog.get(number).filter(is_fact) else { return Ok(None) };
    Ok(text(db, fact.entry)?.map(|text| (fact, Statement::new(&text))))
}

fn confirm(
    db: &Connection,
    statement: &Statement,
    candidates: impl Iterator<Item = (Id, Option<f32>)>,
) -> Result<Vec<Id>> {
    let mut repeats = Vec::new();
    for (entry, cosine) in candidates {
        if text(db, entry)?.is_some_and(|other| statement.repeats(&Statement::new(&other), cosine))
        {
            repeats.push(entry);
        }
    }
    Ok(if repeats.len() > MOST_REPEATS { Vec::new() } else { repeats })
}
