//! Finding facts that repeat one another.

use baton_log::Id;
use baton_recall::likeness::Statement;
use baton_recall::model::Vector;
use itertools::Itertools;
use rusqlite::Connection;

use super::catalog::Catalog;
use super::{Corpus, Stored, words};
use crate::Result;
use crate::sql::Sql;

/// How many candidates are read for one fact.
const CANDIDATES: usize = 16;
/// A fact that repeats more than this was made from a template, and reporting each would flood the queue.
const MOST_REPEATS: usize = 3;

/// The older entry, and the newer.
pub type Pair = (Id, Id);

pub fn by_words(db: &Connection, number: usize) -> Result<Vec<Pair>> {
    let Some(fact) = Stored::load(db, number)?.filter(is_fact) else { return Ok(Vec::new()) };
    let statement = Statement::new(&fact.text);
    // A rare number in it settles the candidates, at a fraction of the cost of probing with its words.
    let holders = match words::holders_before(db, number, statement.narrow_probes(), CANDIDATES)? {
        Some(few) if few.len() < CANDIDATES => few,
        _ => words::holders_before(db, number, statement.probes(), CANDIDATES)?.unwrap_or_default(),
    };
    confirm(db, &fact, &statement, holders.into_iter().map(|number| (number, None)))
}

/// Compares a new vector with those in the catalog, and with `fresh` ones that are not there yet.
pub fn by_meaning(
    db: &Connection,
    catalog: &Catalog,
    (fact, vector): (&Stored, &Vector),
    fresh: &[(Stored, Vector)],
) -> Result<Vec<Pair>> {
    if !is_fact(fact) {
        return Ok(Vec::new());
    }
    let shelf = catalog.shelves.iter().position(|shelf| *shelf == fact.shelf);
    let known = catalog.meanings.iter().filter(|other| Some(other.shelf) == shelf);
    let known = known.map(|other| (other.number, &other.vector));
    let fresh = fresh.iter().filter(|(other, _)| other.shelf == fact.shelf);
    let closest = known
        .chain(fresh.map(|(other, theirs)| (other.number, theirs)))
        .map(|(number, theirs)| (number, vector.cosine(theirs)))
        .filter(|(_, cosine)| Statement::is_close(*cosine))
        .k_largest_by(CANDIDATES, |a, b| a.1.total_cmp(&b.1));
    let candidates = closest.map(|(number, cosine)| (number, Some(cosine)));
    confirm(db, fact, &Statement::new(&fact.text), candidates)
}

pub fn store(db: &Connection, pairs: &[Pair]) -> Result<()> {
    pairs
        .iter()
        .try_for_each(|pair| db.run("INSERT OR IGNORE INTO search_pairs VALUES (?, ?)", *pair))
}

fn is_fact(text: &Stored) -> bool {
    text.shelf.corpus == Corpus::Facts as u8
}

/// Each candidate is a text's number, and its cosine with the fact if that is known.
fn confirm(
    db: &Connection,
    fact: &Stored,
    statement: &Statement,
    candidates: impl Iterator<Item = (usize, Option<f32>)>,
) -> Result<Vec<Pair>> {
    let mut repeats = Vec::new();
    for (number, cosine) in candidates {
        if let Some(other) = Stored::load(db, number)?
            && other.shelf == fact.shelf
            && statement.repeats(&Statement::new(&other.text), cosine)
        {
            let (one, other) = (fact.entry, other.entry);
            repeats.push(if number < fact.number { (other, one) } else { (one, other) });
        }
    }
    Ok(if repeats.len() > MOST_REPEATS { Vec::new() } else { repeats })
}
