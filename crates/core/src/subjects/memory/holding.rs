//! Finds the versions of a fact that may still hold, without reading the ones that were superseded.
//!
//! The column `cached_end` of `view_facts` is the end of the last period in which a version has not been replaced, or
//! null if it has been replaced for all of its validity. It may be too late, but never too early: a successor that
//! arrives without its body, or that is erased, does not lower it.

use std::sync::LazyLock;

use baton_log::Id;
use rusqlite::Connection;

use super::FactId;
use super::span::Span;
use super::standing::PRESENT;
use crate::kernel::Result;
use crate::kernel::sql::Sql;

/// The versions under a normalised entity and key (`slot`) that may hold at some time in `during`, each with its
/// workspace, oldest first.
pub fn candidates(db: &Connection, slot: Id, owner: Id, during: Span) -> Result<Vec<(FactId, Id)>> {
    // First versions are not in `view_facts_by_end`, so that storing a new key has one index fewer to write.
    static SQL: LazyLock<String> = LazyLock::new(|| {
        format!(
            "{} SELECT entry, workspace FROM (
                 SELECT rowid AS found FROM view_facts WHERE slot = ?1 AND version <= 1 AND cached_end > ?3
                 UNION ALL SELECT rowid FROM view_facts INDEXED BY view_facts_by_end
                     WHERE slot = ?1 AND version > 1 AND cached_end > ?3)
             CROSS JOIN standings ON arrival = found
             WHERE owner = ?2 AND valid_from < ?4 AND may_hold ORDER BY version, entry",
            *PRESENT
        )
    });
    db.rows(&SQL, (slot, owner, during.from, during.to))
}

/// Works out a version's `cached_end` again, after an entry that replaces it has arrived or was undone. It does nothing
/// if `version` is no version of a fact, or is not replaced by anything.
pub fn refresh(db: &Connection, version: Id) -> Result<()> {
    let sql = "SELECT valid_from, valid_to FROM parents CROSS JOIN view_facts ON entry = parent WHERE parent = ?";
    let Some((from, to)) = db.row(sql, [version])? else { return Ok(()) };
    let end = end(db, version, Span { from, to })?;
    db.run("UPDATE OR IGNORE view_facts SET cached_end = ? WHERE entry = ?", (end, version))
}

/// Whether no version's `cached_end` is too early.
pub fn ends_are_right(db: &Connection) -> Result<bool> {
    let sql = "SELECT entry, valid_from, valid_to, cached_end FROM view_facts WHERE cached_end IS NOT valid_to";
    let mut statement = db.prepare(sql)?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        let (version, from, to, cached): (Id, i64, i64, Option<i64>) = row.try_into()?;
        if cached < end(db, version, Span { from, to })? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn end(db: &Connection, version: Id, validity: Span) -> Result<Option<i64>> {
    static SQL: LazyLock<String> = LazyLock::new(|| {
        format!(
            "{} SELECT valid_from, valid_to FROM replacements WHERE parent = ? ORDER BY valid_to DESC",
            *PRESENT
        )
    });
    let mut end = validity.to;
    for (from, to) in db.rows::<(i64, i64)>(&SQL, [version])? {
        if to >= end {
            end = end.min(from);
        }
    }
    Ok((end > validity.from).then_some(end))
}
