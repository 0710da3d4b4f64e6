//! Operations on whole stores: export, import, backup, sync, envelopes, and verifying.

pub mod backup;
mod envelope;
pub mod export;
mod import;
mod intake;
mod sync;
mod upkeep;

use crate::kernel::Subject;

pub static ALL: &[&Subject] = &[
    &backup::SUBJECT,
    &envelope::SUBJECT,
    &export::SUBJECT,
    &sync::SUBJECT,
    &sync::carry::SUBJECT,
    &upkeep::SUBJECT,
];
