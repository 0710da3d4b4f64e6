//! Backups: a tar file of a manifest, the entries in their order of arrival, and the artefacts. It holds no key.

mod archive;
mod aside;
mod carry;
mod database;
mod make;
mod restore;
mod withdrawals;

#[cfg(test)]
mod tests;

use baton_api::backup::Backup;
use baton_log::Id;
use serde::{Deserialize, Serialize};

pub use self::aside::settle_unfinished;
pub use self::restore::Staged;
use crate::Subject;

pub static SUBJECT: Subject = Subject {
    views: "",
    migrations: &[],
    kinds: &[],
    operations: |router| router.on(make::backup),
};

const FORMAT: u32 = 1;
const MANIFEST: &str = "baton-backup.json";
const ENTRIES: &str = "entries";
const BLOBS: &str = baton_log::Blobs::FOLDER;

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    holds: Backup,
    /// The projects that must not be synced, on whatever machine they are restored.
    #[serde(default)]
    kept_local: Vec<Id>,
    /// Those that the store has signed as, so that its exports are still its own once it is restored.
    #[serde(default)]
    writers: Vec<baton_log::WriterId>,
}
