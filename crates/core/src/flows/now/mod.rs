//! What every agent is doing now, for the window and the tray, and how the person continues a conversation from there.

mod continuing;
mod relations;
mod statuses;
mod waiting;

use crate::kernel::Subject;

pub static SUBJECT: Subject = Subject {
    operations: |router| {
        router.on(statuses::list);
        router.on(continuing::brief);
        router.on(continuing::commands);
        router.on(waiting::wait_for_change);
    },
    ..Subject::EMPTY
};
