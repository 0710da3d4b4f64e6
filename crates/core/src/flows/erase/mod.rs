//! Erasing: at the person's request, or by a background job (the "reaper") once a record has expired. `kernel::erasure`
//! has the mechanism.

mod boundaries;
mod copies;
mod order;
mod reaper;

#[cfg(test)]
mod tests;

use baton_log::Migration;

use self::copies::UnnotedCopies;
pub use self::copies::{
    SET_ASIDE, note_copy_on_disk, note_restore, note_unfinished_copy, note_unknown_copy,
};
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result, Shared, Subject, blobs};

pub static SUBJECT: Subject = Subject {
    migrations: &[Migration {
        name: "erasure/1",
        sql: "CREATE TABLE copies_on_disk (path TEXT PRIMARY KEY, entries INTEGER NOT NULL) WITHOUT ROWID;",
    }, Migration {
        name: "erasure/2",
        sql: "CREATE TABLE unfinished_copies (path TEXT NOT NULL, run BLOB NOT NULL);
              CREATE TABLE saved_files (path TEXT, record TEXT, PRIMARY KEY (path, record)) WITHOUT ROWID;",
    }, Migration {
        name: "reaper/1",
        // Expired entries and conversations that wait for deletion, with the time at which this
        // device first saw each as expired.
        sql: "CREATE TABLE spent (id BLOB PRIMARY KEY, since INTEGER NOT NULL) WITHOUT ROWID;",
    }],
    restored_tables: &["copies_on_disk", "unfinished_copies", "saved_files"],
    operations: |router| {
        router.on(order::erase);
        router.on(copies::note_saved_file);
        router.on(reaper::tidy);
    },
    on_open: Shared::keep_default::<UnnotedCopies>,
    ..Subject::EMPTY
};

/// Removes erased text from the database's files and the artefact folder, unless that is already
/// done. This happens after the erasure commits, so a crash can leave it for a later call.
pub fn finish(call: &Call) -> Result<()> {
    copies::note_postponed(call)?;
    copies::remove_abandoned(call)?;
    let sql = "SELECT count(*) FROM view_erasures WHERE with_copies
               HAVING count(*) != coalesce((SELECT CAST(value AS INTEGER) FROM properties WHERE name = 'scrubbed'), 0)";
    let Some(erased) = call.read(|db| db.value::<u64>(sql, []))? else { return Ok(()) };
    blobs::sweep(call)?;
    call.shared.store.scrub()?;
    call.write_aside(move |tx| {
        tx.db.run("REPLACE INTO properties VALUES ('scrubbed', ?)", [erased])
    })
}
