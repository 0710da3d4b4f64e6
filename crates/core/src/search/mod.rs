//! Finding stored text, by its words and by its meaning.
//!
//! Words are indexed in the write's own transaction, and vectors follow in the background. The index is made from the
//! log along with the views, but it numbers texts in their order of arrival, so it is not named as a view and stays out
//! of their digest. Vectors are costly to make, so they are in a local table and outlast a rebuild.

mod background;
mod catalog;
mod duplicates;
mod loader;
mod query;
mod shelves;
mod words;

#[cfg(test)]
mod tests;

use baton_log::{Header, Id, Migration};
use parking_lot::RwLock;
use rusqlite::Connection;

pub use self::background::{Indexer, Readiness};
use self::catalog::Catalog;
use self::loader::Loader;
pub use self::query::rank;
use self::shelves::Shelf;
use crate::sql::Sql;
use crate::{Result, Subject};

pub static SUBJECT: Subject = Subject {
    views: "DROP TABLE IF EXISTS search_postings; DROP TABLE IF EXISTS search_words;
            DROP TABLE IF EXISTS search_texts; DROP TABLE IF EXISTS search_shelves; DROP TABLE IF EXISTS search_state;
            CREATE TABLE search_texts (number INTEGER PRIMARY KEY, entry BLOB UNIQUE, corpus INTEGER, workspace BLOB,
                owner BLOB, length INTEGER, text TEXT);
            CREATE TABLE search_shelves (corpus INTEGER, workspace BLOB, owner BLOB, texts INTEGER, tokens INTEGER,
                PRIMARY KEY (corpus, workspace, owner)) WITHOUT ROWID;
            CREATE VIRTUAL TABLE search_words USING fts5 (tokens, content = '', columnsize = 0, tokenize = 'ascii');
            INSERT INTO search_words (search_words, rank) VALUES ('secure-delete', 1);
            CREATE VIRTUAL TABLE search_postings USING fts5vocab (search_words, 'instance');
            CREATE TABLE search_state (epoch INTEGER, compared INTEGER);
            INSERT INTO search_state VALUES (random(), 0);",
    migrations: &[Migration {
        name: "search/1",
        sql: "CREATE TABLE search_vectors (id INTEGER PRIMARY KEY, entry BLOB NOT NULL UNIQUE, model BLOB NOT NULL,
                  vector BLOB NOT NULL);
              CREATE TABLE search_pairs (older BLOB, newer BLOB, PRIMARY KEY (older, newer)) WITHOUT ROWID;",
    }],
    kinds: &[],
    operations: |_| {},
};

/// What kind of record a text belongs to. A search covers one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Corpus {
    Facts,
    Cases,
}

#[derive(Debug, Default)]
pub struct Ranking {
    /// Best first, each with a relevance from 0 to 1. They include replaced versions, which callers filter.
    pub hits: Vec<(Id, f64)>,
    /// Whether meaning was searched as well as words.
    pub by_meaning: bool,
}

/// What search keeps in memory.
pub struct Search {
    catalog: RwLock<Catalog>,
    loader: Loader,
}

impl Search {
    pub fn new(model_folders: Vec<std::path::PathBuf>) -> Self {
        Self { catalog: RwLock::default(), loader: Loader::new(model_folders) }
    }
}

/// Makes an entry findable. Called once, from its projection. A private one is found only by its agent and the person.
pub fn index(
    db: &Connection,
    entry: Id,
    header: &Header,
    corpus: Corpus,
    private: bool,
    text: &str,
) -> Result<()> {
    let owner = if private { header.agent } else { Id::NONE };
    let shelf = Shelf { corpus: corpus as u8, workspace: header.workspace, owner };
    let tokens = baton_recall::words::tokens(text);
    shelf.add(db, tokens.len())?;
    db.run(
        "INSERT INTO search_texts VALUES (NULL, ?, ?, ?, ?, ?, ?)",
        (entry, shelf.corpus, shelf.workspace, shelf.owner, tokens.len(), text),
    )?;
    words::insert(db, db.last_insert_rowid(), &tokens)
}

/// Removes all that search holds of an entry. Erasure calls it inside its transaction.
pub fn forget(db: &Connection, entry: Id) -> Result<()> {
    let number = db.value("SELECT number FROM search_texts WHERE entry = ?", [entry])?;
    let stored = number.map_or(Ok(None), |number| Stored::load(db, number))?;
    let Some(Stored { number, shelf, text, .. }) = stored else { return Ok(()) };
    let tokens = baton_recall::words::tokens(&text);
    words::remove(db, number, &tokens)?;
    shelf.remove(db, tokens.len())?;
    db.run("DELETE FROM search_texts WHERE entry = ?", [entry])?;
    db.run("DELETE FROM search_vectors WHERE entry = ?", [entry])?;
    db.run("DELETE FROM search_pairs WHERE ? IN (older, newer)", [entry])?;
    // A new epoch empties the catalog. The last number may be given out again, so it must not count as compared.
    db.run(
        "UPDATE search_state SET epoch = random(),
         compared = min(compared, (SELECT coalesce(max(number), 0) FROM search_texts))",
        [],
    )
}

/// Pairs of facts, the older first, that share a workspace and an owner and say nearly the same. Either may have been
/// replaced since, or be a version of the other.
pub fn near_duplicates(db: &Connection) -> Result<Vec<(Id, Id)>> {
    db.rows("SELECT older, newer FROM search_pairs", [])
}

/// A text as it was indexed.
struct Stored {
    number: usize,
    entry: Id,
    shelf: Shelf,
    text: String,
}

impl Stored {
    fn load(db: &Connection, number: usize) -> Result<Option<Self>> {
        let sql = "SELECT entry, corpus, workspace, owner, text FROM search_texts WHERE number = ?";
        Ok(db.row(sql, [number])?.map(|(entry, corpus, workspace, owner, text)| Self {
            number,
            entry,
            shelf: Shelf { corpus, workspace, owner },
            text,
        }))
    }
}
