//! The blob store, as the place for snapshots' bytes.

use std::collections::HashMap;
use std::{fs, io};

use baton_api::{Code, Error};
use baton_log::{Blobs, Hold};
use baton_workspace::snapshot::{Content, ContentStore, Snapshot};
use blake3::Hash;

use crate::kernel::{Call, Result};

/// While this value exists, unused blobs are not deleted. So a blob that is found or added stays until a row or an
/// entry refers to it.
pub struct Contents<'a> {
    blobs: &'a Blobs,
    damaged: Vec<Hash>,
    hold: Hold<'a>,
}

impl<'a> Contents<'a> {
    pub fn of(call: &'a Call) -> Self {
        let blobs = &call.shared.blobs;
        Self { blobs, damaged: blobs.known_damaged(), hold: blobs.hold() }
    }

    /// Stores these file contents durably.
    pub fn add(&self, contents: &HashMap<Content, Vec<u8>>) -> Result<()> {
        let blobs = contents.iter().map(|(content, bytes)| (content.hash.0, bytes.as_slice()));
        Ok(self.hold.keep_all(&Vec::from_iter(blobs))?)
    }

    pub fn manifest(&self, manifest: Content) -> Result<Snapshot> {
        let bytes = self.read(manifest).map_err(|error| {
            let cause = format!("A snapshot's list of files cannot be read: {error}.");
            Error::new(Code::NotFound, cause, "`baton work restore --list` gives the others.")
        })?;
        Ok(serde_json::from_slice(&bytes)?)
    }
}

impl ContentStore for Contents<'_> {
    fn has(&self, content: Content) -> bool {
        let file = self.blobs.path(&content.hash.0).metadata();
        file.is_ok_and(|file| file.len() == content.size) && !self.damaged.contains(&content.hash.0)
    }

    fn read_unchecked(&self, content: Content) -> io::Result<Vec<u8>> {
        fs::read(self.blobs.path(&content.hash.0))
    }
}
