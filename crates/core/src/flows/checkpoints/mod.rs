//! Saving, listing and correcting checkpoints, with the sessions and conversations that they belong to.

mod advice;
mod diff;
pub mod evidence;
pub mod landed;
mod linking;
pub mod list;
mod oversight;
mod retiring;
mod save;
pub mod set_aside;
pub mod tasks;
mod timeline;
pub mod topic;
mod whereabouts;

#[cfg(test)]
mod tests;

pub use self::linking::conversations_of;
pub use self::list::{history, shared};
use crate::kernel::Subject;

pub static SUBJECT: Subject = Subject {
    operations: |router| {
        router.on(save::checkpoint);
        router.on(list::list);
        router.on(list::history);
        router.on(list::one);
        router.on(list::get_session);
        router.on(timeline::list);
        router.on(diff::diff);
        router.on(oversight::correct);
        router.on(oversight::archive);
        router.on(oversight::check);
        router.on(oversight::outline);
        router.on(retiring::list);
        router.on(retiring::retire);
    },
    reviewers: &[&landed::LandedWork],
    on_open: |shared| shared.keep_default::<landed::Landings>(),
    ..Subject::EMPTY
};
