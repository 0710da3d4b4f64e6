//! Keyword and semantic search over facts and cases.
//!
//! Words are indexed in the same transaction as the write, and embedding vectors are computed later
//! in the background. The index is rebuilt from the log along with the views. It numbers texts in
//! order of arrival, which differs between devices, so its tables have no `view_` prefix and are
//! left out of the views' digest. Vectors are slow to compute, so their table survives a rebuild.

mod background;
mod catalog;
mod duplicates;
mod loader;
mod partitions;
mod query;
mod words;

#[cfg(test)]
mod tests;

use baton_log::{Header, Id, Migration};
use parking_lot::RwLock;
use rusqlite::Connection;

pub use self::background::{Indexer, Readiness};
use self::catalog::Catalog;
use self::loader::Loader;
use self::partitions::Partition;
pub use self::query::rank;
use crate::kernel::sql::Sql;
use crate::kernel::{Result, Subject};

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
    project_tables: &["search_shelves"],
    on_open: |shared| {
        shared.keep(Search::new(shared.environment.model_folders.clone()));
        Ok(())
    },
    ..Subject::EMPTY
};

/// The kind of record that an indexed text belongs to. Each search covers one kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Corpus {
    Facts,
    Cases,
}

#[derive(Debug, Default)]
pub struct Ranking {
    /// Entry ids with a relevance from 0 to 1, best first. Superseded versions are included, so
    /// callers must filter them out.
    pub hits: Vec<(Id, f64)>,
    /// Whether the embedding model was used, in addition to keywords.
    pub by_meaning: bool,
}

/// The in-memory state of search: the cached index and the embedding model.
pub struct Search {
    catalog: RwLock<Catalog>,
    loader: Loader,
}

impl Search {
    pub fn new(model_folders: Vec<std::path::PathBuf>) -> Self {
        Self { catalog: RwLock::default(), loader: Loader::new(model_folders) }
    }
}

/// Adds an entry's text to the search index. Call this once, from the record's `project`. A private
/// text can be found only by its author and the person.
pub fn index(
    db: &Connection,
    entry: Id,
    header: &Header,
    corpus: Corpus,
    private: bool,
    text: &str,
) -> Result<()> {
    let owner = if private { header.agent } else { Id::NONE };
    let partition = Partition { corpus: corpus as u8, workspace: header.workspace, owner };
    let tokens = baton_recall::words::tokens(text);
    partition.add(db, tokens.len())?;
    db.run(
        "INSERT INTO search_texts VALUES (NULL, ?, ?, ?, ?, ?, ?)",
        (entry, partition.corpus, partition.workspace, partition.owner, tokens.len(), text),
    )?;
    words::insert(db, db.last_insert_rowid(), &tokens)
}

/// Removes an entry's words, vector and duplicate pairs from the index. Erasure calls this inside
/// its transaction.
pub fn forget(db: &Connection, entry: Id) -> Result<()> {
    let number = db.value("SELECT number FROM search_texts WHERE entry = ?", [entry])?;
    let stored = number.map_or(Ok(None), |number| IndexedText::load(db, number))?;
    let Some(IndexedText { number, partition, text, .. }) = stored else { return Ok(()) };
    let tokens = baton_recall::words::tokens(&text);
    words::remove(db, number, &tokens)?;
    partition.remove(db, tokens.len())?;
    db.run("DELETE FROM search_texts WHERE entry = ?", [entry])?;
    db.run("DELETE FROM search_vectors WHERE entry = ?", [entry])?;
    db.run("DELETE FROM search_pairs WHERE ? IN (older, newer)", [entry])?;
    // Changing the epoch invalidates the in-memory catalog. SQLite may reuse the deleted text's
    // number, so `compared` is lowered too, or the next text would skip the duplicate check.
    db.run(
        "UPDATE search_state SET epoch = random(),
         compared = min(compared, (SELECT coalesce(max(number), 0) FROM search_texts))",
        [],
    )
}

/// Pairs of facts that have the same workspace and owner and say nearly the same, the older first.
/// Either fact may since have been superseded, or be a version of the other.
pub fn near_duplicates(db: &Connection) -> Result<Vec<(Id, Id)>> {
    db.rows("SELECT older, newer FROM search_pairs", [])
}

/// A row of `search_texts`: one indexed text.
struct IndexedText {
    number: usize,
    entry: Id,
    partition: Partition,
    text: String,
}

impl IndexedText {
    fn load(db: &Connection, number: usize) -> Result<Option<Self>> {
        let sql = "SELECT entry, corpus, workspace, owner, text FROM search_texts WHERE number = ?";
        Ok(db.row(sql, [number])?.map(|(entry, corpus, workspace, owner, text)| Self {
            number,
            entry,
            partition: Partition { corpus, workspace, owner },
            text,
        }))
    }
}
