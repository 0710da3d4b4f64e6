//! The SQLite FTS5 index, used only to look up which texts contain a token. Tokenizing and scoring
//! are done in `baton_recall`.

use itertools::Itertools;
use rusqlite::Connection;

use crate::kernel::Result;
use crate::kernel::sql::Sql;

/// The hash under which a token is indexed. Plain tokens are not stored, because FTS5 can keep the
/// start of an erased token as a page key, and could parse a token as query syntax.
fn key(token: &str) -> String {
    blake3::hash(token.as_bytes()).to_hex()[..12].to_owned()
}

fn keys<'a>(tokens: impl IntoIterator<Item = &'a String>) -> String {
    tokens.into_iter().map(|token| key(token)).join(" ")
}

pub fn insert(db: &Connection, number: usize, tokens: &[String]) -> Result<()> {
    db.run("INSERT INTO search_words (rowid, tokens) VALUES (?, ?)", (number, keys(tokens)))
}

/// Removes a text from the index. FTS5 needs exactly the `tokens` that were inserted, so any change
/// to tokenizing requires a rebuild of the views.
pub fn remove(db: &Connection, number: usize, tokens: &[String]) -> Result<()> {
    let sql = "INSERT INTO search_words (search_words, rowid, tokens) VALUES ('delete', ?, ?)";
    db.run(sql, (number, keys(tokens)))
}

/// The numbers of the texts that contain `tokens` as a phrase. For a single token, a text's number
/// is repeated once per occurrence.
pub fn matches(db: &Connection, tokens: &[String]) -> Result<Vec<u32>> {
    match tokens {
        [token] => db.column("SELECT doc FROM search_postings WHERE term = ?", [key(token)]),
        _ => db.column("SELECT rowid FROM search_words(?)", [format!("\"{}\"", keys(tokens))]),
    }
}

/// The last `limit` texts before `number` that contain every token of at least one of `sets`.
/// Returns `None` if `sets` is empty.
pub fn matches_before(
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
