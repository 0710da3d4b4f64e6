//! Whether the bytes of the artefacts on record are here, and match their hashes.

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
    /// A check made within `trust` is believed, unless the file has changed since.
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

/// The blobs that a record holds, expired or not.
pub fn in_use(db: &Connection) -> Result<Vec<Hash>> {
    let hashes = db.column::<String>("SELECT DISTINCT hash FROM view_artefacts", [])?;
    Ok(hashes.iter().filter_map(|hex| Hash::from_hex(hex).ok()).collect())
}

pub fn ids_of(blobs: &[Hash]) -> Vec<String> {
    blobs.iter().map(|hash| format!("{PREFIX}{hash}")).collect()
}
