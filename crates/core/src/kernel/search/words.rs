//! The SQLite FTS5 index, used only to look up which texts contain a token. Tokenizing and scoring
//! are done in `baton_recall`.
//!
//! FTS5 writes a new segment at every commit, which costs about seven pages for even one short text. So short texts
//! first wait in the plain table `search_pending`, and are moved into FTS5 many at a time. A look-up reads both.

use itertools::Itertools;
use rusqlite::Connection;

use crate::kernel::Result;
use crate::kernel::sql::Sql;

/// The most texts that wait in `search_pending`, and the most tokens that each may have. Every look-up scans them all.
const MOST_PENDING: usize = 256;
const LONGEST_PENDING: usize = 128;
const KEY_LENGTH: usize = 12;

/// The hash under which a token is indexed. Plain tokens are not stored, because FTS5 can keep the
/// start of an erased token as a page key, and could parse a token as query syntax.
fn key(token: &str) -> String {
    blake3::hash(token.as_bytes()).to_hex()[..KEY_LENGTH].to_owned()
}

fn keys<'a>(tokens: impl IntoIterator<Item = &'a String>) -> String {
    tokens.into_iter().map(|token| key(token)).join(" ")
}

pub fn insert(db: &Connection, number: usize, tokens: &[String]) -> Result<()> {
    let row = (number, keys(tokens));
    if tokens.len() > LONGEST_PENDING {
        return db.run("INSERT INTO search_words (rowid, tokens) VALUES (?, ?)", row);
    }
    db.run("INSERT INTO search_pending VALUES (?, ?)", row)?;
    if pending(db)? < MOST_PENDING { Ok(()) } else { flush(db) }
}

/// How many texts wait to be moved into FTS5.
pub fn pending(db: &Connection) -> Result<usize> {
    Ok(db.value("SELECT count(*) FROM search_pending", [])?.unwrap_or(0))
}

/// Moves the waiting texts into FTS5.
pub fn flush(db: &Connection) -> Result<()> {
    db.run("INSERT INTO search_words (rowid, tokens) SELECT * FROM search_pending", [])?;
    db.run("DELETE FROM search_pending", [])
}

/// Removes a text from the index. FTS5 needs exactly the `tokens` that were inserted, so any change
/// to tokenizing requires a rebuild of the views.
pub fn remove(db: &Connection, number: usize, tokens: &[String]) -> Result<()> {
    db.run("DELETE FROM search_pending WHERE number = ?", [number])?;
    if db.changes() > 0 {
        return Ok(());
    }
    let sql = "INSERT INTO search_words (search_words, rowid, tokens) VALUES ('delete', ?, ?)";
    db.run(sql, (number, keys(tokens)))
}

/// How many tokens the index holds, counting each occurrence.
pub fn total(db: &Connection) -> Result<u64> {
    let sql = "SELECT (SELECT count(*) FROM search_postings)
                    + (SELECT coalesce(sum((length(tokens) + 1) / (? + 1)), 0) FROM search_pending)";
    Ok(db.value(sql, [KEY_LENGTH])?.unwrap_or(0))
}

/// The numbers of the texts that contain `tokens` as a phrase, in rising order. For a single token,
/// a text's number is repeated once per occurrence.
pub fn matches(db: &Connection, tokens: &[String]) -> Result<Vec<u32>> {
    let indexed: Vec<u32> = match tokens {
        [token] => db.column("SELECT doc FROM search_postings WHERE term = ?", [key(token)])?,
        _ => db.column("SELECT rowid FROM search_words(?)", [format!("\"{}\"", keys(tokens))])?,
    };
    let pending = pending_matches(db, tokens)?;
    Ok(if pending.is_empty() { indexed } else { indexed.into_iter().merge(pending).collect() })
}

/// As [`matches`], among the texts that are not in FTS5 yet. Keys are of one length and set apart by spaces, so the
/// phrase cannot match from the middle of a key.
fn pending_matches(db: &Connection, tokens: &[String]) -> Result<Vec<u32>> {
    let phrase = keys(tokens);
    let sql = "SELECT * FROM search_pending WHERE ?1 != '' AND instr(tokens, ?1) ORDER BY number";
    let repeated = |(number, text): (u32, String)| {
        let times = if tokens.len() == 1 { text.matches(&phrase).count() } else { 1 };
        std::iter::repeat_n(number, times)
    };
    Ok(db.rows(sql, [&phrase])?.into_iter().flat_map(repeated).collect())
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
    let expression = sets.iter().map(|set| format!("({})", keys(set.iter().copied()))).join(" OR ");
    let sql = "SELECT rowid FROM search_words(?) WHERE rowid < ? ORDER BY rowid DESC LIMIT ?";
    let mut found: Vec<usize> = db.column(sql, (expression, number, limit))?;

    let pending: Vec<(usize, String)> =
        db.rows("SELECT * FROM search_pending WHERE number < ?", [number])?;
    if !pending.is_empty() {
        let sets =
            sets.iter().map(|set| set.iter().map(|token| key(token)).collect_vec()).collect_vec();
        let has_a_set =
            |text: &str| sets.iter().any(|set| set.iter().all(|key| text.contains(key)));
        found.extend(pending.iter().filter(|(_, text)| has_a_set(text)).map(|(number, _)| *number));
    }
    Ok(Some(found.into_iter().k_largest(limit).collect()))
}
