//! Export and import: the log as a signed file that anyone can verify, and that another machine can
//! import.
//!
//! `docs/format.md` specifies the file.

mod absence;
mod copy;
mod export;
mod foreign_keys;
mod import;
mod lines;
mod reader;
mod replacing;
mod scope;
mod set_aside;
mod succession;
mod verify;

#[cfg(test)]
mod copy_tests;
#[cfg(test)]
mod tests;

pub use self::absence::{Absences, Withheld, verify_store};
pub use self::export::create;
pub use self::foreign_keys::foreign_keys;
pub use self::replacing::{Written, put_in_place};
pub use self::verify::verify_export;
use crate::kernel::Subject;
use crate::kernel::record::Kind;

pub static SUBJECT: Subject = Subject {
    kinds: &[Kind::of::<absence::Withheld>()],
    operations: |router| {
        router.on(export::export);
        router.on(import::import);
    },
    ..Subject::EMPTY
};
