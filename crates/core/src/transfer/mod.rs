//! Operations on whole stores: export, import, backup, sync, and verifying.

pub mod backup;
pub mod export;
mod import;
mod intake;
mod sync;
mod upkeep;

use crate::kernel::Subject;

pub static ALL: &[&Subject] =
    &[&backup::SUBJECT, &export::SUBJECT, &sync::SUBJECT, &upkeep::SUBJECT];
