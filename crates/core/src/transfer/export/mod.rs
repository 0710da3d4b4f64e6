//! Export and import: the log as a signed file that anyone can verify, and that another machine can
//! import.
//!
//! `docs/format.md` specifies the file.

mod copy;
mod foreign_keys;
mod import;
mod key_usage;
mod lines;
mod not_imported;
mod reader;
mod replacing;
mod scope;
mod verify;
mod withheld;
mod write;

#[cfg(test)]
mod copy_tests;
#[cfg(test)]
mod tests;

pub use self::copy::OtherStore;
pub use self::foreign_keys::foreign_keys;
pub use self::import::check_outside_data;
pub use self::lines::{Closing, EntryLine, Tally};
pub use self::reader::Reader;
pub use self::replacing::{Written, put_in_place};
pub use self::verify::{expected_signers, verify_export};
pub use self::withheld::{Absences, Withheld, verify_store};
pub use self::write::create;
use crate::kernel::Subject;
use crate::kernel::record::Kind;

pub static SUBJECT: Subject = Subject {
    kinds: &[Kind::of::<withheld::Withheld>()],
    operations: |router| {
        router.on(write::export);
        router.on(import::import);
    },
    ..Subject::EMPTY
};
