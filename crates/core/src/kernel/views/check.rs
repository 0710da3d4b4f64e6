//! Checks that the views match the log, without writing to the store or to the disk.
//!
//! A view's row depends on its own entry alone, and the hash of a table is the sum of its rows' hashes. So the log can
//! be replayed a few entries at a time into an empty database in memory, and the sums added up. That takes constant
//! memory, and the same time for each entry however large the store is.

use std::num::Wrapping;

use baton_log::{Entry, Id};
use rusqlite::Connection;
use rusqlite::types::ValueRef;

use super::{migrations, project, rebuild, tables};
use crate::kernel::sql::Sql;
use crate::kernel::{Failure, Result, Subjects};

/// The most entries, and bytes of their bodies, whose rows are in memory at once.
const REPLAYED_TOGETHER: usize = 128;
const REPLAYED_BYTES: usize = 1 << 20;

const HEADS: &str = "SELECT * FROM heads";
/// The search texts that come from log entries, without their numbers, which depend on the order of arrival.
const TEXTS: &str =
    "SELECT entry, corpus, workspace, owner, length, text FROM search_texts WHERE revision ISNULL";

type Sum = Wrapping<u128>;

/// A hash of every view's rows and of each record's current revisions, whatever their order.
pub fn digest(db: &Connection) -> Result<String> {
    Ok(format!("{:032x}", sum_of_rows(db, &view_queries(db)?)? + sum_of_rows(db, &[HEADS])?))
}

/// The [`digest`] of the views, if they and the search index match the log.
pub fn digest_if_sound(live: &Connection, subjects: Subjects) -> Result<Option<String>> {
    let scratch = baton_log::in_memory(&migrations(subjects))?;
    rebuild(&scratch, subjects)?;
    let views = view_queries(&scratch)?;
    let expected = replay(live, &scratch, subjects, &views)?;

    let compare = || {
        let in_views = sum_of_rows(live, &views)?;
        let mut is_sound = in_views + sum_of_rows(live, &[TEXTS])? == expected
            && view_queries(live)? == views
            && baton_log::heads_are_right(live)?;
        for subject in subjects.iter() {
            is_sound = is_sound && (subject.is_consistent)(live)?;
        }
        let digest = format!("{:032x}", in_views + sum_of_rows(live, &[HEADS])?);
        Ok::<_, Failure>(is_sound.then_some(digest))
    };
    // Views that cannot even be read need repair too.
    Ok(compare().unwrap_or(None))
}

/// The sum of the rows that the log's entries give to `views` and to the search texts.
fn replay(
    live: &Connection,
    scratch: &Connection,
    subjects: Subjects,
    views: &[String],
) -> Result<Sum> {
    let sum = || Ok::<_, Failure>(sum_of_rows(scratch, views)? + sum_of_rows(scratch, &[TEXTS])?);
    // The split of a project decides in which workspace other entries' texts are filed, so every part is replayed on top
    // of all the splits. If this list is damaged, so is its view, and the sums will differ.
    let splits: Vec<Id> = live.column("SELECT entry FROM view_splits", []).unwrap_or_default();
    for id in &splits {
        baton_log::get(live, *id)?.map_or(Ok(()), |entry| project(scratch, subjects, &entry))?;
    }
    let of_splits = sum()?;
    let sum_of_part = |part: Vec<Entry>| {
        scratch.run("BEGIN", [])?;
        let mut others = part.iter().filter(|entry| !splits.contains(&entry.id()));
        others.try_for_each(|entry| project(scratch, subjects, entry))?;
        let added = sum()? - of_splits;
        scratch.run("ROLLBACK", []).map(|()| added)
    };

    let (mut total, mut part, mut bytes) = (of_splits, Vec::new(), 0);
    baton_log::for_each(live, |entry| {
        bytes += entry.body.as_ref().map_or(0, |body| body.text.len());
        part.push(entry);
        if part.len() == REPLAYED_TOGETHER || bytes >= REPLAYED_BYTES {
            total += sum_of_part(std::mem::take(&mut part))?;
            bytes = 0;
        }
        Ok::<_, Failure>(())
    })?;
    Ok(total + sum_of_part(part)?)
}

/// A query for each view's rows, without the columns that depend on other entries.
fn view_queries(db: &Connection) -> Result<Vec<String>> {
    let sql = r#"SELECT format('SELECT %s FROM "%w"', group_concat(format('"%w"', name)), ?1)
                 FROM pragma_table_info(?1) WHERE name NOT GLOB 'cached_*'"#;
    tables(db)?.iter().filter_map(|table| db.value(sql, [table]).transpose()).collect()
}

fn sum_of_rows(db: &Connection, queries: &[impl AsRef<str>]) -> Result<Sum> {
    let (mut sum, mut bytes) = (Wrapping(0), Vec::new());
    for query in queries.iter().map(AsRef::as_ref) {
        let mut statement = db.prepare_cached(query)?;
        let columns = statement.column_count();
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            bytes.clear();
            bytes.extend_from_slice(query.as_bytes());
            for column in 0..columns {
                encode(row.get_ref(column)?, &mut bytes);
            }
            let hash = blake3::hash(&bytes);
            sum += u128::from_le_bytes(std::array::from_fn(|i| hash.as_bytes()[i]));
        }
    }
    Ok(sum)
}

/// Appends a value with its type and length, so that no two different rows give the same bytes.
fn encode(value: ValueRef<'_>, to: &mut Vec<u8>) {
    let (kind, number, bytes): (u8, u64, &[u8]) = match value {
        ValueRef::Null => (0, 0, &[]),
        ValueRef::Integer(integer) => (1, integer.cast_unsigned(), &[]),
        ValueRef::Real(real) => (2, real.to_bits(), &[]),
        ValueRef::Text(bytes) => (3, bytes.len() as u64, bytes),
        ValueRef::Blob(bytes) => (4, bytes.len() as u64, bytes),
    };
    to.push(kind);
    to.extend_from_slice(&number.to_le_bytes());
    to.extend_from_slice(bytes);
}
