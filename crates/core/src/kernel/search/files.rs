//! Looks up indexed records by the files that they are about.

use baton_log::Id;
use itertools::Itertools;
use jiff::Timestamp;
use rusqlite::Connection;

use super::partitions::{Partition, SearchScope};
use crate::kernel::Result;
use crate::kernel::sql::Sql;

/// The paths that find a file: its own, those of the folders above it, and its bare name.
pub fn paths_to(file: &str) -> impl Iterator<Item = &str> {
    let folders = file.match_indices('/').map(|(end, _)| &file[..end]);
    folders.chain([file]).chain(file.rsplit_once('/').map(|(_, name)| name))
}

/// A path is stored as a hash, so that the lookup table holds no text to erase.
fn key(path: &str) -> Id {
    Id::derive("path", &[path.as_bytes()])
}

pub fn replace(db: &Connection, number: usize, files: &[String], time: Timestamp) -> Result<()> {
    remove(db, number)?;
    let sql = "INSERT INTO search_files VALUES (?, ?, ?)";
    let mut paths = files.iter().flat_map(|file| paths_to(file)).unique();
    paths.try_for_each(|path| db.run(sql, (key(path), time.as_millisecond(), number)))
}

pub fn remove(db: &Connection, number: usize) -> Result<()> {
    db.run("DELETE FROM search_files WHERE number = ?", [number])
}

/// The records in `scope` that are about the file or folder `path`, newest first.
pub fn about_path(db: &Connection, scope: &SearchScope, path: &str) -> Result<Vec<Id>> {
    let sql = "SELECT entry, corpus, workspace, owner FROM search_files CROSS JOIN search_texts USING (number)
               WHERE path = ? ORDER BY time DESC";
    let in_scope = |(id, corpus, workspace, owner)| {
        scope.partitions.contains(&Partition { corpus, workspace, owner }).then_some(id)
    };
    Ok(db.rows(sql, [key(path)])?.into_iter().filter_map(in_scope).collect())
}
