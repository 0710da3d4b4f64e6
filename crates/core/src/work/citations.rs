//! The artefacts that checkpoints name, which live for as long as the work is open.

use std::sync::LazyLock;

use baton_api::work::Notes;
use baton_log::Id;
use regex::Regex;
use rusqlite::Connection;

use crate::Result;
use crate::sql::Sql;

/// An artefact's id, or enough of its start to name it, as a terminal's list shows.
static ARTEFACT_ID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(?i-u)art_([0-9a-f]{8,64})").expect("a valid pattern"));

/// An id counts wherever in the notes it stands, as evidence or in a sentence.
pub fn project(db: &Connection, entry: Id, work: Id, notes: &Notes) -> Result<()> {
    for found in ARTEFACT_ID.captures_iter(&serde_json::to_string(notes)?) {
        let row = (found[1].to_ascii_lowercase(), work, entry);
        db.run("INSERT OR IGNORE INTO view_citations VALUES (?, ?, ?)", row)?;
    }
    Ok(())
}

/// Whether any checkpoint of open work names the artefact with this hash, which is in lower-case hex.
pub fn is_cited(db: &Connection, hash: &str) -> Result<bool> {
    let sql = "SELECT DISTINCT subject FROM view_citations
               WHERE digits BETWEEN substr(?1, 1, 8) AND ?1 AND digits = substr(?1, 1, length(digits))";
    for work in db.column(sql, [hash])? {
        if super::is_open(db, work)? {
            return Ok(true);
        }
    }
    Ok(false)
}
