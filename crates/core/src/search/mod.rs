//! Finding stored text.

use baton_log::{Header, Id};
use itertools::Itertools;
use rusqlite::Connection;

use crate::sql::{IdList, Sql};
use crate::{Call, Result, Subject};

pub static SUBJECT: Subject = Subject {
    views: "CREATE VIRTUAL TABLE view_words USING fts5 (text, entry UNINDEXED, corpus UNINDEXED, workspace UNINDEXED,
                owner UNINDEXED, tokenize = 'porter unicode61');
            INSERT INTO view_words (view_words, rank) VALUES ('secure-delete', 1);",
    migrations: &[baton_log::Migration {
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
}

/// Makes an entry findable. Called from its projection. A private one is found only by its agent and the person.
pub fn index(
    db: &Connection,
    entry: Id,
    header: &Header,
    corpus: Corpus,
    private: bool,
    text: &str,
) -> Result<()> {
    let owner = if private { header.agent } else { Id::NONE };
    db.run(
        "INSERT INTO view_words VALUES (?, ?, ?, ?, ?)",
        (text, entry, corpus as u8, header.workspace, owner),
    )
}

/// Removes all that search holds of an entry. Erasure calls it inside its transaction.
pub fn forget(db: &Connection, entry: Id) -> Result<()> {
    db.run("DELETE FROM view_words WHERE entry = ?", [entry])?;
    db.run("DELETE FROM search_vectors WHERE entry = ?", [entry])?;
    db.run("DELETE FROM search_pairs WHERE ? IN (older, newer)", [entry])
}

/// Pairs of facts, the older first, that share a workspace and an owner and say nearly the same. Either may have been
/// replaced since, or be a version of the other.
pub fn near_duplicates(db: &Connection) -> Result<Vec<(Id, Id)>> {
    db.rows("SELECT older, newer FROM search_pairs", [])
}

#[derive(Debug, Default)]
pub struct Ranking {
    /// Best first, each with a relevance from 0 to 1. They include replaced versions, which callers filter.
    pub hits: Vec<(Id, f64)>,
    /// Whether meaning was searched as well as words.
    pub by_meaning: bool,
}

/// The entries in `workspaces` that the caller may see and that bear on `query`.
pub fn rank(
    db: &Connection,
    call: &Call,
    corpus: Corpus,
    workspaces: &[Id],
    query: &str,
) -> Result<Ranking> {
    let words = query.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let expression = words.unique().map(|word| format!("\"{word}\"")).join(" OR ");
    if expression.is_empty() {
        return Ok(Ranking::default());
    }
    let sql = "SELECT entry, rank FROM view_words WHERE view_words MATCH ?1 AND corpus = ?2
               AND workspace IN (SELECT unhex(value) FROM json_each(?3)) AND (?4 OR owner IN (?5, ?6)) ORDER BY rank";
    let params = (
        expression,
        corpus as u8,
        IdList(workspaces),
        call.caller.is_person(),
        Id::NONE,
        call.caller.id,
    );
    let hits: Vec<(Id, f64)> = db.rows(sql, params)?;
    let best = hits.first().map_or(1.0, |(_, score)| *score);
    Ok(Ranking {
        hits: hits.into_iter().map(|(entry, score)| (entry, score / best)).collect(),
        by_meaning: false,
    })
}
