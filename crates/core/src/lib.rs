//! Baton's logic, in four layers. Imports point down this list and never up, which `tests/layers.rs` checks.
//!
//! - `transfer`: whole stores, as export, import, backup and sync move them.
//! - `flows`: what needs several subjects, such as the brief.
//! - `subjects`: a folder for each kind of record.
//! - `kernel`: the mechanisms that all subjects share.
//!
//! One invariant holds throughout: **a view row is a function of one entry**. Which rows are current is decided on
//! reading, by joining with the log's list of current revisions, so views come out the same whatever order entries
//! arrive in.

mod flows;
mod kernel;
mod subjects;
mod transfer;

#[cfg(test)]
mod testing;

use std::path::Path;

pub use baton_log::{AtomicFile, Blobs, Transit, write_private};
pub use flows::event::{Fallback, persons_command};
use kernel::Subjects;
pub use kernel::engine::has_store;
pub use kernel::search::{Indexer, Readiness};
pub use kernel::{
    Call, Core, Environment, Failure, InitPolicy, Request, Result, Router, Secrets, Settings,
    Source,
};
pub use transfer::backup::Staged;
pub use transfer::export::verify_export;

static SUBJECTS: Subjects = Subjects(&[kernel::ALL, subjects::ALL, flows::ALL, transfer::ALL]);
pub use kernel::workspace::client_facts::{init_options, user_home};

impl Core {
    /// Opens the store. `router` holds the operations that the program embedding this crate carries out itself.
    pub fn open(environment: Environment, router: Router) -> Result<Self> {
        transfer::backup::settle_unfinished(environment.home.path())?;
        Self::with_subjects(SUBJECTS, environment, router)
    }
}

impl Staged {
    /// Unpacks and verifies a backup beside the present store, whose daemon may be running.
    pub fn new(file: &Path, environment: Environment) -> baton_api::Result<Self> {
        Self::with_subjects(SUBJECTS, file, environment)
    }
}

/// The name of every kind of entry that this version can read.
pub fn kinds() -> impl Iterator<Item = &'static str> {
    SUBJECTS.kinds().map(|kind| kind.name)
}
