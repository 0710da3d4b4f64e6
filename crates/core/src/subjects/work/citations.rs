//! Tracks which artefacts (large outputs stored outside a conversation) are cited by checkpoints. A
//! cited artefact does not expire while the work item is open, and one that its owner cites can be
//! read by whoever may read the citation.

use std::sync::LazyLock;

use baton_api::boundary::Permission;
use baton_api::work::Notes;
use baton_log::Id;
use regex::Regex;
use rusqlite::Connection;

use super::Checkpoint;
use crate::kernel::boundary::{Gate, WorkId};
use crate::kernel::sql::Sql;
use crate::kernel::{Result, record};

/// Matches an artefact id, either whole or shortened as the command line prints it.
static ARTEFACT_ID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(?i-u)art_[0-9a-f]{8,64}").expect("a valid pattern"));

/// An SQL condition on `view_citations`: the cited digits are the start of the hash `?1`.
const CITES: &str =
    "digits BETWEEN substr(?1, 1, 8) AND ?1 AND digits = substr(?1, 1, length(digits))";

/// The artefact ids that occur anywhere in the notes, as evidence or in prose, in lower case.
pub fn cited_in(notes: &Notes) -> Result<Vec<String>> {
    let text = serde_json::to_string(notes)?;
    Ok(ARTEFACT_ID.find_iter(&text).map(|id| id.as_str().to_ascii_lowercase()).collect())
}

pub fn project(db: &Connection, entry: Id, work: WorkId, notes: &Notes) -> Result<()> {
    for id in cited_in(notes)? {
        db.run(
            "INSERT OR IGNORE INTO view_citations VALUES (?, ?, ?)",
            (digits(&id), work, entry),
        )?;
    }
    Ok(())
}

/// Whether a checkpoint of any open work item cites the artefact. `hash` is in lower-case hex.
pub fn is_cited(db: &Connection, hash: &str) -> Result<bool> {
    let sql = format!("SELECT DISTINCT subject FROM view_citations WHERE {CITES}");
    for work in db.column(&sql, [hash])? {
        if super::is_open(db, work)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether a checkpoint by `author`, in any work item, cites the artefact `id`.
pub fn is_cited_by(db: &Connection, id: &str, author: Id) -> Result<bool> {
    Ok(!citing(db, id, author)?.is_empty())
}

/// The checkpoints by `author` that cite the artefact `id`, each with its work item.
fn citing(db: &Connection, id: &str, author: Id) -> Result<Vec<(WorkId, Id)>> {
    let sql = format!(
        "SELECT subject, entry FROM view_citations JOIN view_checkpoints USING (subject, entry)
         WHERE {CITES} AND agent = ?2"
    );
    db.rows(&sql, (digits(id), author))
}

/// The artefact ids that a work item's checkpoints cite, as they were written.
pub fn all_cited(db: &Connection, work: WorkId) -> Result<Vec<String>> {
    db.column("SELECT DISTINCT 'art_' || digits FROM view_citations WHERE subject = ?", [work])
}

/// Whether `author` cites the artefact `id` in a field of a checkpoint that the caller may read. If
/// so, the artefact is noted in the audit trail as read with that work.
pub fn pass_citation(gate: &Gate<'_>, id: &str, author: Id) -> Result<bool> {
    for (work, entry) in citing(gate.db, id, author)? {
        if let Ok(ownership) = super::ownership(gate.db, work)
            && let Some(projection) = gate.would_show(ownership, author)
            && let Some(checkpoint) = record::load::<Checkpoint>(gate.db, entry)?
            && cited_in(&projection.notes(checkpoint.record.notes)?)?
                .iter()
                .any(|it| id.starts_with(it))
        {
            return gate.pass(ownership, author, Permission::Read, id.to_owned()).map(|_| true);
        }
    }
    Ok(false)
}

fn digits(id: &str) -> &str {
    id.trim_start_matches("art_")
}
