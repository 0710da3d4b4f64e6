//! Computes the views: the SQL tables that queries read, which are derived from the log.

use std::sync::Arc;

use baton_log::{Entry, Id, Migration, Store, Transit};
use itertools::Itertools;
use rusqlite::Connection;
use rusqlite::types::ValueRef;

use super::sql::{IdList, Sql};
use super::{Failure, Result, Shared, Subjects, search};

/// Raise this to force a rebuild when the way that log entries fill the views changes, or the search tokens do, but the
/// tables' schema does not.
const PROJECTIONS: u32 = 4;

/// Queries for the other tables that a rebuild fills besides the views. They leave out numbers that depend on the order
/// of arrival, and texts that are only indexed later.
const UNDER_THE_VIEWS: [&str; 4] = [
    "SELECT * FROM parents",
    "SELECT entry, corpus, workspace, owner, length, text FROM search_texts WHERE revision ISNULL",
    "SELECT * FROM search_shelves WHERE corpus NOT IN (SELECT corpus FROM search_texts WHERE revision NOTNULL)",
    "SELECT count(*) FROM search_postings WHERE doc NOT IN (SELECT number FROM search_texts WHERE revision NOTNULL)",
];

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

/// A hash of the views, if they and the search index match the log. To check that, they are rebuilt in a temporary
/// store from one database snapshot, so no write waits.
pub fn digest_if_sound(shared: &Arc<Shared>) -> Result<Option<String>> {
    let subjects = shared.subjects;
    let transit = Transit::begin(shared.environment.home.path())?;
    let (scratch, shared) = (Store::open(&transit.path(), &migrations(subjects))?, shared.clone());
    scratch.write(move |db| {
        rebuild(db, subjects)?;
        shared.store.read_afresh(|live| {
            baton_log::for_each(live, |mut entry| {
                project(db, subjects, &entry)?;
                entry.body = None;
                Ok::<_, Failure>(baton_log::insert(db, &entry).map(drop)?)
            })?;
            let all = |db| {
                Ok::<_, Failure>((digest(db)?, sum_of_rows(db, UNDER_THE_VIEWS.map(Into::into))?))
            };
            let given = all(db)?;
            Ok(all(live).ok().filter(|found| *found == given).map(|(digest, _)| digest))
        })
    })
}

/// A hash of every view's rows and of each record's current revisions, whatever their order.
pub fn digest(db: &Connection) -> Result<String> {
    let tables = tables(db)?.into_iter().chain(["heads".to_owned()]);
    sum_of_rows(db, tables.map(|table| format!("SELECT * FROM \"{table}\"")))
}

fn sum_of_rows(db: &Connection, queries: impl IntoIterator<Item = String>) -> Result<String> {
    let mut sum = 0u128;
    for query in queries {
        let mut statement = db.prepare(&query)?;
        let columns = statement.column_count();
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            let mut hasher = blake3::Hasher::new();
            hasher.update(query.as_bytes());
            for column in 0..columns {
                match row.get_ref(column)? {
                    ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
                        hasher.update(blake3::hash(bytes).as_bytes())
                    }
                    other => hasher.update(format!("{other:?}").as_bytes()),
                };
            }
            let mut hash = [0; 16];
            hasher.finalize_xof().fill(&mut hash);
            sum = sum.wrapping_add(u128::from_le_bytes(hash));
        }
    }
    Ok(format!("{sum:032x}"))
}

fn tables(db: &Connection) -> Result<Vec<String>> {
    db.column("SELECT name FROM pragma_table_list WHERE name GLOB 'view_*' AND type IN ('table', 'virtual')", [])
}

fn version(subjects: Subjects) -> String {
    let kinds = subjects.kinds().map(|kind| kind.name).join(" ");
    let schema = subjects.iter().map(|subject| subject.views).join(" ");
    blake3::hash(format!("{PROJECTIONS} {kinds} {schema}").as_bytes()).to_string()
}
