//! Finds pairs of facts that say nearly the same thing.

use baton_log::Id;
use baton_recall::likeness::Statement;
use baton_recall::model::Vector;
use itertools::Itertools;
use rusqlite::Connection;

use super::catalog::Catalog;
use super::{IndexedText, words};
use crate::kernel::sql::Sql;
use crate::kernel::{Result, Subjects};

/// The most candidate duplicates that are compared with one fact.
const CANDIDATES: usize = 16;
/// A fact with more near-duplicates than this was probably made from a template. None of them is
/// reported, since they would flood the review queue.
const MOST_REPEATS: usize = 3;

/// How many of a quotation's words are looked up, and how many of the texts that have them all are read.
const QUOTED_WORDS: usize = 16;
const QUOTING_CANDIDATES: usize = 500;

/// The entry ids of two near-duplicate facts, the older first.
pub type Pair = (Id, Id);

pub fn by_words(db: &Connection, subjects: Subjects, number: usize) -> Result<Vec<Pair>> {
    let Some(fact) = IndexedText::load(db, number)?.filter(|it| is_paired(subjects, it)) else {
        return Ok(Vec::new());
    };
    let statement = Statement::new(&fact.text);
    // If the fact contains a rare number, searching for that number finds all candidates much
    // faster than searching for the fact's words.
    let matches = match words::matches_before(db, number, statement.narrow_probes(), CANDIDATES)? {
        Some(few) if few.len() < CANDIDATES => few,
        _ => words::matches_before(db, number, statement.probes(), CANDIDATES)?.unwrap_or_default(),
    };
    confirm(db, &fact, &statement, matches.into_iter().map(|number| (number, None)))
}

/// Finds a fact's near-duplicates by comparing its vector with the catalog's vectors, and with the
/// `fresh` vectors of the current batch, which are not in the catalog yet.
pub fn by_meaning(
    db: &Connection,
    subjects: Subjects,
    catalog: &Catalog,
    (fact, vector): (&IndexedText, &Vector),
    fresh: &[(IndexedText, Vector)],
) -> Result<Vec<Pair>> {
    if !is_paired(subjects, fact) {
        return Ok(Vec::new());
    }
    let known = catalog.partitions.iter().filter(|(partition, _)| *partition == fact.partition);
    let known = known.flat_map(|(_, embeddings)| embeddings.cosines(vector));
    let fresh = fresh.iter().filter(|(other, _)| other.partition == fact.partition);
    let closest = known
        .map(|(number, cosine)| (number as usize, cosine))
        .chain(fresh.map(|(other, theirs)| (other.number, vector.cosine(theirs))))
        .filter(|(_, cosine)| Statement::is_close(*cosine))
        .k_largest_by(CANDIDATES, |a, b| a.1.total_cmp(&b.1));
    let candidates = closest.map(|(number, cosine)| (number, Some(cosine)));
    confirm(db, fact, &Statement::new(&fact.text), candidates)
}

/// The entries that have been found to say nearly the same as `entry`.
pub fn paired_with(db: &Connection, entry: Id) -> Result<Vec<Id>> {
    let sql = "SELECT iif(older = ?1, newer, older) FROM search_pairs WHERE ?1 IN (older, newer)";
    db.column(sql, [entry])
}

/// The entries of every project whose text contains `quotation`, newest first.
pub fn quoting(db: &Connection, quotation: &str) -> Result<Vec<Id>> {
    let tokens = baton_recall::words::tokens(quotation);
    // Long words tend to be rare, and so match few other texts.
    let longest = tokens.iter().unique().k_largest_by_key(QUOTED_WORDS, |word| word.len());
    let probes = Vec::from_iter(Some(longest.collect_vec()).filter(|words| !words.is_empty()));
    let numbers = words::matches_before(db, isize::MAX as usize, probes, QUOTING_CANDIDATES)?;
    let texts = numbers.into_iter().flatten().map(|number| IndexedText::load(db, number));
    texts
        .flatten_ok()
        .filter_ok(|other| other.text.contains(quotation))
        .map_ok(|other| other.entry)
        .collect()
}

pub fn store(db: &Connection, pairs: &[Pair]) -> Result<()> {
    pairs
        .iter()
        .try_for_each(|pair| db.run("INSERT OR IGNORE INTO search_pairs VALUES (?, ?)", *pair))
}

fn is_paired(subjects: Subjects, text: &IndexedText) -> bool {
    subjects.corpus(&text.partition.corpus).is_some_and(|corpus| corpus.pairs_duplicates)
}

/// Returns the candidates that really repeat `fact`. A candidate is a text's number, with its
/// cosine similarity to the fact if that is known.
fn confirm(
    db: &Connection,
    fact: &IndexedText,
    statement: &Statement,
    candidates: impl Iterator<Item = (usize, Option<f32>)>,
) -> Result<Vec<Pair>> {
    let mut repeats = Vec::new();
    for (number, cosine) in candidates {
        if let Some(other) = IndexedText::load(db, number)?
            && other.partition == fact.partition
            && statement.repeats(&Statement::new(&other.text), cosine)
        {
            let (one, other) = (fact.entry, other.entry);
            repeats.push(if number < fact.number { (other, one) } else { (one, other) });
        }
    }
    Ok(if repeats.len() > MOST_REPEATS { Vec::new() } else { repeats })
}
