//! The subjects: a folder for each kind of record, with its tables, its views and the operations that involve only that
//! kind.
//!
//! A subject may use another, as long as no cycle results. An operation that would need subjects to know each other
//! belongs in `flows/`.

pub mod approval;
pub mod artefact;
pub mod constraint;
pub mod conversation;
pub mod device;
pub mod handoff;
pub mod init;
pub mod lease;
pub mod memory;
pub mod session;
pub mod snapshot;
pub mod work;

use crate::kernel::Subject;

/// The `SUBJECT` of each module above, listed by `build.rs`.
pub static ALL: &[&Subject] = include!(concat!(env!("OUT_DIR"), "/subjects.rs"));
