//! Making and accepting handoffs, which gather sessions, work, facts and artefacts.
//! `transfer::envelope` calls these, and adds what an envelope needs to reach another machine.

mod accept;
mod check;
mod create;
mod gather;
mod of_work;

pub use self::accept::accept;
pub use self::check::{check_origin, check_terms};
pub use self::create::create;
use crate::kernel::Subject;

pub static SUBJECT: Subject = Subject {
    operations: |router| {
        router.on(of_work::create);
        router.on(of_work::list);
    },
    ..Subject::EMPTY
};
