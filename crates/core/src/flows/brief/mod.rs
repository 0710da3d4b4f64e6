//! The brief: what the next agent is told of the work that was left, checked against the repository.

mod carry_on;
mod checkpoint_brief;
mod choice;
mod claims;
mod findings;
mod layout;
mod lookalikes;
mod nearby;
mod nearness;
mod observation;
mod other_sides;
mod other_tasks;
mod preview;
mod quotations;
mod resume;
mod state_files;
mod test_claim;
mod trace_brief;

pub use self::carry_on::for_successor;
pub use self::observation::is_as_checkpointed;
pub use self::resume::briefing;
pub use self::state_files::add_checkpoint;
use crate::kernel::Subject;

pub static SUBJECT: Subject = Subject {
    operations: |router| {
        router.on(resume::resume);
        router.on(preview::preview);
        router.on(carry_on::list_unfinished);
        router.on(carry_on::hand_over);
    },
    ..Subject::EMPTY
};
