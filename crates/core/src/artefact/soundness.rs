//! Checks that artefacts' blobs are present and match their hashes.

use std::time::Duration;

use baton_log::Blob;
use blake3::Hash;
use rusqlite::Connection;

use super::PREFIX;
use crate::sql::Sql;
use crate::{Call, Result};

#[derive(Default)]
pub struct Soundness {
    pub sound: Vec<Hash>,
    pub damaged: Vec<Hash>,
    pub absent: Vec<Hash>,
}

impl Soundness {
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

/// The hashes of the blobs that any artefact record refers to, expired or not.
pub fn in_use(db: &Connection) -> Result<Vec<Hash>> {
    let hashes = db.column::<String>("SELECT DISTINCT hash FROM view_artefacts", [])?;
    Ok(hashes.iter().filter_map(|hex| Hash::from_hex(hex).ok()).collect())
}

pub fn ids_of(blobs: &[Hash]) -> Vec<String> {
    blobs.iter().map(|hash| format!("{PREFIX}{hash}")).collect()
}
