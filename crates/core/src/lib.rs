//! Baton's rules, a folder per subject.
//!
//! A subject keeps its records, its views and its operations together, and lists them in a `Subject`. One invariant
//! holds throughout: **a view row is a function of one entry**. Which rows are current is decided on reading, by joining
//! with the log's heads, so views come out the same whatever order entries arrive in.

mod abbreviation;
mod budget;
mod call;
mod clock;
mod engine;
mod failure;
mod ids;
mod intake;
mod origin;
mod page;
mod record;
mod router;
mod secrets;
mod settings;
mod sql;
mod upkeep;
mod views;

mod agent;
mod approval;
mod artefact;
mod backup;
mod boundary;
mod clients;
mod constraint;
mod conversation;
mod erasure;
mod event;
mod handoff;
mod init;
mod lease;
mod memory;
mod moving_in;
mod proof;
mod review;
mod search;
mod session;
mod sync;
mod work;
mod workspace;

#[cfg(test)]
mod testing;

pub use backup::Staged;
pub use baton_log::{Transit, write_private};
pub use call::Call;
pub use engine::{Core, Environment, Request, Source};
pub use event::{Fallback, persons_command};
pub use failure::{Failure, Result};
pub use proof::verify_export;
pub use router::Router;
pub use search::{Indexer, Readiness};
pub use secrets::Secrets;
pub use settings::{InitPolicy, Settings};

/// What a subject adds to the whole.
struct Subject {
    /// Creates its views: tables named `view_*` with an `entry` column. Changing this text makes them again.
    views: &'static str,
    /// Creates and changes its local tables, which hold what is true of this machine only.
    migrations: &'static [baton_log::Migration],
    kinds: &'static [record::Kind],
    operations: fn(&mut Router),
}

static SUBJECTS: &[&Subject] = &[
    &upkeep::SUBJECT,
    &clock::SUBJECT,
    &agent::SUBJECT,
    &workspace::SUBJECT,
    &boundary::SUBJECT,
    &session::SUBJECT,
    &conversation::SUBJECT,
    &work::SUBJECT,
    &handoff::SUBJECT,
    &artefact::SUBJECT,
    &lease::SUBJECT,
    &search::SUBJECT,
    &memory::SUBJECT,
    &constraint::SUBJECT,
    &approval::SUBJECT,
    &event::SUBJECT,
    &init::SUBJECT,
    &clients::SUBJECT,
    &review::SUBJECT,
    &erasure::SUBJECT,
    &origin::SUBJECT,
    &proof::SUBJECT,
    &sync::SUBJECT,
    &backup::SUBJECT,
];
