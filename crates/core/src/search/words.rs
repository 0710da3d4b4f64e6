//! The FTS5 index, used as lists of where each token stands. Tokens are made and scored in `baton_recall`.

use itertools::Itertools;
use rusqlite::Connection;

use crate::Result;
use crate::sql::Sql;

/// The index holds hashes: FTS5 keeps the start of a deleted token as a page's key, and a hash is never query syntax.
fn key(token: &str) -> String {
    blake3::hash(token.as_bytes()).to_hex()[..12].to_owned()
}

fn keys<'a>(tokens: impl IntoIterator<Item = &'a String>) -> String {
    tokens.into_iter().map(|token| key(token)).join(" ")
}

pub fn insert(db: &Connection, number: i64, tokens: &[String]) -> Result<()> {
    db.run("INSERT INTO search_words (rowid, tokens) VALUES (?, ?)", (number, keys(tokens)))
}

/// `tokens` must be those that were inserted, so a change to tokenizing needs the views made again.
pub fn remove(db: &Connection, number: usize, tokens: &[String]) -> Result<()> {
    let sql = "INSERT INTO search_words (search_words, rowid, tokens) VALUES ('delete', ?, ?)";
    db.run(sql, (number, keys(tokens)))
}

/// The texts that hold `tokens` in a row, in order. For a single token, a text comes as often as it holds it.
pub fn holders(db: &Connection, tokens: &[String]) -> Result<Vec<usize>> {
    match tokens {
        [token] => db.column("SELECT doc FROM search_postings WHERE term = ?", [key(token)]),
        _ => db.column("SELECT rowid FROM search_words(?)", [format!("\"{}\"", keys(tokens))]),
    }
}

/// The last `limit` texts before `number` that hold the whole of one of `sets`, unless there is no set.
pub fn holders_before(
    db: &Connection,
    number: usize,
    sets: Vec<Vec<&String>>,
    limit: usize,
) -> Result<Option<Vec<usize>>> {
    if sets.is_empty() {
        return Ok(None);
    }
    let expression = sets.into_iter().map(|set| format!("({})", keys(set))).join(" OR ");
    let sql = "SELECT rowid FROM search_words(?) WHERE rowid < ? ORDER BY rowid DESC LIMIT ?";
    db.column(sql, (expression, number, limit)).map(Some)
}
