//! Backup and restore. A backup is a tar file with a manifest, the log entries in order of arrival,
//! and the artefacts. It contains no signing key.

mod archive;
mod database;
mod inherit;
mod make;
mod previous_store;
mod restore;

#[cfg(test)]
mod tests;

use baton_api::backup::Backup;
use baton_log::Id;
use serde::{Deserialize, Serialize};

pub use self::previous_store::settle_unfinished;
pub use self::restore::Staged;
use crate::kernel::Subject;

pub static SUBJECT: Subject =
    Subject { operations: |router| router.on(make::backup), ..Subject::EMPTY };

const FORMAT: u32 = 1;
const MANIFEST: &str = "baton-backup.json";
const ENTRIES: &str = "entries";
const BLOBS: &str = baton_log::Blobs::FOLDER;

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    holds: Backup,
    /// The projects that the person excluded from sync. The setting applies on any machine that
    /// restores this backup.
    #[serde(default)]
    kept_local: Vec<Id>,
    /// The public keys that this store has signed with, so that the restored store still recognises
    /// its own exports.
    #[serde(default)]
    writers: Vec<baton_log::WriterId>,
}
