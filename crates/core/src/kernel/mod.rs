//! The kernel: calls, callers, grants, ids, records, the access check between agents, and the
//! review queue.
//!
//! The kernel refers to no module in `subjects/`. Each of those declares what the kernel needs to
//! know in a [`Subject`].

pub mod abbreviation;
pub mod agent;
pub mod blobs;
pub mod boundary;
pub mod budget;
mod call;
mod changes;
pub mod clock;
pub mod engine;
pub mod erasure;
mod failure;
pub mod ids;
pub mod origin;
pub mod page;
pub mod record;
pub mod review;
mod router;
mod routine;
pub mod search;
pub mod secrets;
mod settings;
pub mod sql;
mod subject;
pub mod views;
pub mod workspace;

pub use self::call::{Call, Tx};
pub use self::engine::{Core, Environment, Request, Shared, Source};
pub use self::failure::{Failure, Result};
pub use self::router::Router;
pub use self::secrets::Secrets;
pub use self::settings::{InitPolicy, Settings};
pub use self::subject::{Expiring, Subject, Subjects};

/// Erasure comes first, so that a restore applies its erasures before it copies anything else.
pub static ALL: &[&Subject] = &[
    &erasure::SUBJECT,
    &call::SUBJECT,
    &clock::SUBJECT,
    &agent::SUBJECT,
    &workspace::SUBJECT,
    &boundary::SUBJECT,
    &search::SUBJECT,
    &review::SUBJECT,
    &origin::SUBJECT,
];
