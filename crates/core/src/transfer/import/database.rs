//! Imports another program's SQLite database, by reading a temporary copy.
//!
//! The original is never opened with SQLite. Even a read-only connection creates side files next to
//! a WAL database, and fails if it cannot. Opening it as immutable avoids that, but misses changes
//! that are still in the WAL.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use baton_api::{Code, Error, Result};
use baton_log::Transit;
use rusqlite::Connection;

use super::note::FileNotes;
use super::{graph, memory_service};

const ATTEMPTS: usize = 3;

/// Reads the notes in a database, or returns `None` if it is not from a known tool. The copy is a
/// [`Transit`] file, so it is cleaned up even after a crash.
pub fn read(path: &Path, data_folder: &Path) -> Result<Option<FileNotes>> {
    let failed = |error| Error::file("copy", path, &error);
    for _ in 0..ATTEMPTS {
        let transit = Transit::begin(data_folder).map_err(failed)?;
        let copy = transit.folder().join("copy");
        if copy_at_rest(path, &copy).map_err(failed)? {
            return read_copy(&copy).map_err(|error| {
                let cause = format!("The database {} is unreadable: {error}.", path.display());
                Error::invalid(cause, "Give a sound copy, or an export of it.")
            });
        }
    }
    let cause = format!("{} kept changing while it was read.", path.display());
    Err(Error::new(Code::Conflict, cause, "Stop the program that writes to it, and try again."))
}

/// Copies a database with its journal files, and returns whether the originals stayed unchanged
/// during the copy.
fn copy_at_rest(path: &Path, copy: &Path) -> io::Result<bool> {
    let files = |path: &Path| {
        ["", "-wal", "-journal"].map(|suffix| {
            let mut name = path.as_os_str().to_owned();
            name.push(suffix);
            PathBuf::from(name)
        })
    };
    let originals = files(&dunce::canonicalize(path)?);
    let stamp =
        |file: &PathBuf| file.metadata().ok().map(|file| (file.len(), file.modified().ok()));
    let before = originals.each_ref().map(stamp);
    for (original, copy) in originals.iter().zip(files(copy)).filter(|(file, _)| file.is_file()) {
        match std::fs::File::open(original) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
            // Avoid `fs::copy`, which would make the copy read-only if the original is.
            opened => io::copy(&mut opened?, &mut std::fs::File::create(copy)?)?,
        };
    }
    Ok(before == originals.each_ref().map(stamp))
}

fn read_copy(path: &Path) -> rusqlite::Result<Option<FileNotes>> {
    let db = Connection::open(path)?;
    let tables: Vec<String> = db
        .prepare("SELECT name FROM sqlite_schema WHERE type = 'table'")?
        .query_map([], |row| row.get(0))?
        .collect::<rusqlite::Result<_>>()?;
    let has = |wanted: &[&str]| wanted.iter().all(|name| tables.iter().any(|table| table == name));
    if has(graph::TABLES) {
        graph::database(&db).map(Some)
    } else if has(memory_service::TABLES) {
        memory_service::database(&db)
    } else {
        Ok(None)
    }
}
