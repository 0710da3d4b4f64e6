//! Computes the views: the SQL tables that queries read, which are derived from the log.

mod check;

use baton_log::{Entry, Id, Migration};
use itertools::Itertools;
use rusqlite::Connection;

pub use self::check::{digest, digest_if_sound};
use super::sql::{IdList, Sql};
use super::{Result, Subjects, search};

/// Raise this to force a rebuild when the way that log entries fill the views changes, or the search tokens do, but the
/// tables' schema does not.
const PROJECTIONS: u32 = 4;

pub fn migrations(subjects: Subjects) -> Vec<Migration> {
    subjects.iter().flat_map(|subject| subject.migrations).copied().collect()
}

/// Adds a log entry's rows to the views. An entry of an unknown kind stays in the log, for a later version to read.
pub fn project(db: &Connection, subjects: Subjects, entry: &Entry) -> Result<()> {
    subjects.kind(&entry.header.kind).map_or(Ok(()), |kind| (kind.project)(db, entry))
}

/// Removes the rows of entries that are being erased.
pub fn forget(db: &Connection, entries: &[Id]) -> Result<()> {
    for entry in entries {
        search::forget(db, *entry)?;
    }
    let sql =
        "SELECT views.name FROM pragma_table_list views, pragma_table_info(views.name) columns
               WHERE views.name GLOB 'view_*' AND views.type = 'table' AND columns.name = 'entry'";
    for table in db.column::<String>(sql, [])? {
        let sql = format!(
            "DELETE FROM \"{table}\" WHERE entry IN (SELECT unhex(value) FROM json_each(?))"
        );
        db.execute(&sql, [IdList(entries)])?;
    }
    Ok(())
}

pub fn are_current(db: &Connection, subjects: Subjects) -> Result<bool> {
    Ok(db.value("SELECT value FROM properties WHERE name = 'views'", [])?
        == Some(version(subjects)))
}

pub fn rebuild(db: &Connection, subjects: Subjects) -> Result<()> {
    for table in tables(db)? {
        db.execute_batch(&format!("DROP TABLE \"{table}\""))?;
    }
    for subject in subjects.iter() {
        db.execute_batch(subject.views)?;
    }
    baton_log::reindex(db, |entry| project(db, subjects, entry))?;
    db.run("REPLACE INTO properties VALUES ('views', ?)", [version(subjects)])
}

fn tables(db: &Connection) -> Result<Vec<String>> {
    db.column("SELECT name FROM pragma_table_list WHERE name GLOB 'view_*' AND type IN ('table', 'virtual') ORDER BY name", [])
}

fn version(subjects: Subjects) -> String {
    let kinds = subjects.kinds().map(|kind| kind.name).join(" ");
    let schema = subjects.iter().map(|subject| subject.views).join(" ");
    blake3::hash(format!("{PROJECTIONS} {kinds} {schema}").as_bytes()).to_string()
}
