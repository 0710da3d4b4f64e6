//! Whether the bytes of the blobs that records hold are here, and match their hashes.

use std::time::Duration;

use baton_log::Blob;
use blake3::Hash;
use itertools::Itertools;
use rusqlite::Connection;

use super::{Call, Result};

#[derive(Default)]
pub struct BlobCheck {
    pub sound: Vec<Hash>,
    pub damaged: Vec<Hash>,
    pub absent: Vec<Hash>,
}

impl BlobCheck {
    /// Sorts `blobs` into intact, damaged and missing. A blob verified within the last `trust` is
    /// not hashed again, unless its file has changed.
    pub fn of(call: &Call, blobs: Vec<Hash>, trust: Duration) -> Result<Self> {
        let mut found = Self::default();
        for hash in blobs {
            match call.shared.blobs.open(&hash, trust)? {
                Blob::Sound(_) => found.sound.push(hash),
                Blob::Damaged => found.damaged.push(hash),
                Blob::Absent => found.absent.push(hash),
            }
        }
        Ok(found)
    }
}

/// The blobs that any record refers to.
pub fn in_use(db: &Connection, call: &Call) -> Result<Vec<Hash>> {
    let held = call.shared.subjects.iter().map(|subject| (subject.blobs)(db)).flatten_ok();
    held.process_results(|hashes| hashes.unique().collect())
}

/// Deletes the blobs that neither a record nor a local table refers to any more.
pub fn sweep(call: &Call) -> Result<()> {
    call.shared.blobs.sweep(|| {
        call.read(|db| {
            let local = call.shared.subjects.iter().map(|subject| (subject.local_blobs)(db));
            local.chain([in_use(db, call)]).flatten_ok().collect()
        })
    })
}
