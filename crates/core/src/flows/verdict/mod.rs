//! Judging an action by the constraints, and by any approval that the person has given for it.

mod check;
mod enrich;

pub use self::check::{Judgement, LISTED, judge, most_severe, not_understood, seek_approval};
use crate::kernel::Subject;

pub static SUBJECT: Subject = Subject {
    operations: |router| {
        router.on(check::check);
        router.on(enrich::enrich);
        router.on(enrich::propose);
    },
    ..Subject::EMPTY
};
