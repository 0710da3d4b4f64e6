//! Tracks which artefacts (large outputs stored outside a conversation) are cited by checkpoints. A
//! cited artefact does not expire while the work item is open.

use std::sync::LazyLock;

use baton_api::work::Notes;
use baton_log::Id;
use regex::Regex;
use rusqlite::Connection;

use crate::kernel::Result;
use crate::kernel::boundary::WorkId;
use crate::kernel::sql::Sql;

/// Matches an artefact id, either whole or shortened as the command line prints it.
static ARTEFACT_ID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(?i-u)art_([0-9a-f]{8,64})").expect("a valid pattern"));

/// Records every artefact id that occurs anywhere in the notes, whether as evidence or in prose.
pub fn project(db: &Connection, entry: Id, work: WorkId, notes: &Notes) -> Result<()> {
    for found in ARTEFACT_ID.captures_iter(&serde_json::to_string(notes)?) {
        let row = (found[1].to_ascii_lowercase(), work, entry);
        db.run("INSERT OR IGNORE INTO view_citations VALUES (?, ?, ?)", row)?;
    }
    Ok(())
}

/// Whether a checkpoint of any open work item cites the artefact. `hash` is in lower-case hex.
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
