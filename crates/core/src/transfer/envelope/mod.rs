//! Envelopes: signed handoffs that leave this store, as a file or inline in a tool's answer, with
//! the records that they hand over.
//!
//! The contents serve two kinds of reader. Anyone can read the handed-over records, with their
//! secrets masked, and the person can import copies of those. A paired device needs the original
//! entries instead, so that a later sync finds nothing to duplicate, and gets them from a part that
//! is encrypted as a sync is. `docs/format.md` specifies the file.

mod accept;
mod changes;
mod format;
mod import;
mod pack;
mod renaming;
mod selection;
mod unpack;

pub use self::format::is_envelope;
pub use self::import::import;
use crate::kernel::Subject;

pub static SUBJECT: Subject = Subject {
    operations: |router| {
        router.on(pack::create);
        router.on(pack::save);
        router.on(accept::accept);
        router.on(accept::accept_file);
    },
    ..Subject::EMPTY
};
