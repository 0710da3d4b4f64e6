//! Lets a call skip the database reads that come before every operation: the caller's grant, and the check of new
//! entries' times. They are slow after a commit, which empties every reader's cache of pages.
//!
//! Most entries are *routine*: written here, dated now, and no grant. Those cannot change what the two reads find.

use std::sync::atomic::{AtomicU64, Ordering};

use rusqlite::Connection;

use super::Result;

#[derive(Default)]
pub struct Routine {
    /// Nothing but routine entries have followed this many entries of the log.
    since: AtomicU64,
}

impl Routine {
    /// Call this inside a write, before any change to the log or its views other than a routine entry.
    pub fn interrupt(&self, db: &Connection) -> Result<()> {
        self.since.fetch_max(baton_log::count(db)? + 1, Ordering::SeqCst);
        Ok(())
    }

    /// Whether only routine entries have been written since the log had this many.
    pub fn has_held_since(&self, entries: u64) -> bool {
        entries >= self.since.load(Ordering::SeqCst)
    }
}
