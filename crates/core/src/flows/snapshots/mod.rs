//! Snapshots in the course of work: when they are taken, which one is restored or offered, and how they are packed
//! with traces and commits for another device.

mod finding;
mod moments;
mod offer;
pub mod parcel;
mod timeline;
mod viewing;

pub use self::moments::{after_checkpoint, at_cut_off, before_proposed, in_conversation};
pub use self::offer::offer;
use crate::kernel::{Call, Result, Subject};
use crate::subjects::snapshot;

pub static SUBJECT: Subject = Subject {
    operations: |router| {
        router.on(finding::find);
        router.on(moments::for_restore);
        router.on(moments::before_discard);
        router.on(timeline::of_work);
        router.on(viewing::inspect);
        router.on(viewing::diff);
    },
    ..Subject::EMPTY
};

impl Call {
    /// The bytes that snapshots take on disk, and the limit on that.
    pub fn snapshot_usage(&self) -> Result<(u64, u64)> {
        Ok((self.read(snapshot::total_bytes)?, snapshot::TOTAL_LIMIT_BYTES))
    }
}
