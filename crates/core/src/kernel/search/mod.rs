//! Keyword and semantic search over each kind of searchable text (corpus) that the modules in `subjects/` declare.
//!
//! A log entry's words are indexed in the transaction that writes it, and a record that changes in
//! place goes through the [`queue`]. Embedding vectors are computed later, in the background.
//!
//! The index is rebuilt from the log along with the views. It numbers texts in
//! order of arrival, which differs between devices, so its tables have no `view_` prefix and are
//! left out of the views' digest. Vectors are slow to compute, so their table survives a rebuild.

mod background;
mod catalog;
mod corpus;
mod duplicates;
mod files;
mod loader;
mod occurrences;
mod partitions;
mod query;
mod queue;
mod ranking;
mod words;

#[cfg(test)]
mod tests;

use baton_log::{Header, Id, Migration};
use parking_lot::RwLock;
use rusqlite::Connection;

pub use self::background::{Indexer, Readiness};
use self::catalog::Catalog;
pub use self::corpus::{Corpus, Document};
pub use self::duplicates::{paired_with, quoting};
pub use self::files::{about_path, paths_to};
use self::loader::Loader;
use self::occurrences::Occurrences;
use self::partitions::Partition;
pub use self::partitions::SearchScope;
pub use self::query::{rank, rank_in};
pub use self::queue::{catch_up, forget_queued};
pub use self::ranking::Ranking;
use crate::kernel::sql::Sql;
use crate::kernel::{Result, Subject};

pub static SUBJECT: Subject = Subject {
    // `revision` is null for the text of a log entry. For a queued record, it tells the in-memory copy of the index
    // which texts have changed.
    views: "DROP TABLE IF EXISTS search_postings; DROP TABLE IF EXISTS search_words;
            DROP TABLE IF EXISTS search_texts; DROP TABLE IF EXISTS search_shelves; DROP TABLE IF EXISTS search_state;
            CREATE TABLE search_texts (number INTEGER PRIMARY KEY, entry BLOB UNIQUE, corpus TEXT, workspace BLOB,
                owner BLOB, length INTEGER, revision INTEGER, text TEXT);
            CREATE INDEX search_texts_revised ON search_texts (revision) WHERE revision > 0;
            DROP TABLE IF EXISTS search_files;
            CREATE TABLE search_files (path BLOB, time INTEGER, number INTEGER, PRIMARY KEY (path, time, number)) WITHOUT ROWID;
            CREATE INDEX search_files_by_text ON search_files (number);
            CREATE TABLE search_shelves (corpus TEXT, workspace BLOB, owner BLOB, texts INTEGER, tokens INTEGER,
                PRIMARY KEY (corpus, workspace, owner)) WITHOUT ROWID;
            CREATE VIRTUAL TABLE search_words USING fts5 (tokens, content = '', columnsize = 0, tokenize = 'ascii');
            INSERT INTO search_words (search_words, rank) VALUES ('secure-delete', 1);
            CREATE VIRTUAL TABLE search_postings USING fts5vocab (search_words, 'instance');
            DROP TABLE IF EXISTS search_pending;
            CREATE TABLE search_pending (number INTEGER PRIMARY KEY, tokens TEXT);
            CREATE TABLE search_state (epoch INTEGER, compared INTEGER, revision INTEGER);
            INSERT INTO search_state VALUES (random(), 0, 0);",
    migrations: &[Migration {
        name: "search/1",
        sql: "CREATE TABLE search_vectors (id INTEGER PRIMARY KEY, entry BLOB NOT NULL UNIQUE, model BLOB NOT NULL,
                  vector BLOB NOT NULL);
              CREATE TABLE search_pairs (older BLOB, newer BLOB, PRIMARY KEY (older, newer)) WITHOUT ROWID;",
    }, Migration {
        name: "search/2",
        sql: "CREATE TABLE search_queue (corpus TEXT NOT NULL, record BLOB NOT NULL UNIQUE);",
    }],
    is_consistent: partitions::totals_are_right,
    project_tables: &["search_shelves"],
    on_open: |shared| {
        shared.keep(Search::new(shared.environment.model_folders.clone()));
        Ok(())
    },
    ..Subject::EMPTY
};

/// The in-memory state of search: the cached index and the embedding model.
pub struct Search {
    catalog: RwLock<Catalog>,
    occurrences: Occurrences,
    loader: Loader,
}

impl Search {
    pub fn new(model_folders: Vec<std::path::PathBuf>) -> Self {
        Self {
            catalog: RwLock::default(),
            occurrences: Occurrences::default(),
            loader: Loader::new(model_folders),
        }
    }
}

/// Adds an entry's text to the search index. Call this once, from the record's `project`. A private
/// text can be found only by its author and the person.
pub fn index(
    db: &Connection,
    entry: Id,
    header: &Header,
    corpus: &Corpus,
    private: bool,
    text: &str,
) -> Result<()> {
    let owner = if private { header.agent } else { Id::NONE };
    let partition =
        Partition { corpus: corpus.name.to_owned(), workspace: header.workspace, owner };
    insert(db, entry, &partition, text, None).map(drop)
}

/// Adds a text, and returns its number.
fn insert(
    db: &Connection,
    entry: Id,
    partition: &Partition,
    text: &str,
    revision: Option<i64>,
) -> Result<usize> {
    let tokens = baton_recall::words::tokens(text);
    partition.add(db, tokens.len())?;
    let Partition { corpus, workspace, owner } = partition;
    db.run(
        "INSERT INTO search_texts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
        (entry, corpus, workspace, owner, tokens.len(), revision, text),
    )?;
    let number = db.last_insert_rowid() as usize;
    words::insert(db, number, &tokens)?;
    Ok(number)
}

/// Files a record's text, if it has one, under another workspace.
pub fn move_to(db: &Connection, entry: Id, workspace: Id) -> Result<()> {
    let Some(IndexedText { number, partition, text, .. }) = IndexedText::of(db, entry)? else {
        return Ok(());
    };
    let length = baton_recall::words::tokens(&text).len();
    partition.remove(db, length)?;
    Partition { workspace, ..partition }.add(db, length)?;
    db.run("UPDATE search_texts SET workspace = ? WHERE number = ?", (workspace, number))?;
    // Changing the epoch invalidates the in-memory copy of the index, which has the former workspace.
    db.run("UPDATE search_state SET epoch = random()", [])
}

/// The name of the corpus in which a record is indexed.
pub fn corpus_of(db: &Connection, entry: Id) -> Result<Option<String>> {
    db.value("SELECT corpus FROM search_texts WHERE entry = ?", [entry])
}

/// Removes an entry's words, vector and duplicate pairs from the index. Erasure calls this inside
/// its transaction.
pub fn forget(db: &Connection, entry: Id) -> Result<()> {
    // After a rebuild, a record that waits to be indexed again still has its old embedding vector.
    db.run("DELETE FROM search_vectors WHERE entry = ?", [entry])?;
    let Some(IndexedText { number, partition, text, .. }) = IndexedText::of(db, entry)? else {
        return Ok(());
    };
    files::remove(db, number)?;
    let tokens = baton_recall::words::tokens(&text);
    words::remove(db, number, &tokens)?;
    partition.remove(db, tokens.len())?;
    db.run("DELETE FROM search_texts WHERE entry = ?", [entry])?;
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
    revision: Option<i64>,
    text: String,
}

impl IndexedText {
    fn of(db: &Connection, entry: Id) -> Result<Option<Self>> {
        let number = db.value("SELECT number FROM search_texts WHERE entry = ?", [entry])?;
        number.map_or(Ok(None), |number| Self::load(db, number))
    }

    fn load(db: &Connection, number: usize) -> Result<Option<Self>> {
        let sql = "SELECT entry, corpus, workspace, owner, revision, text FROM search_texts WHERE number = ?";
        Ok(db.row(sql, [number])?.map(|(entry, corpus, workspace, owner, revision, text)| Self {
            number,
            entry,
            partition: Partition { corpus, workspace, owner },
            revision,
            text,
        }))
    }
}
