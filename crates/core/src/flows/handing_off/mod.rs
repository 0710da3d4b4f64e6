//! Making and accepting handoffs, which gather sessions, work, facts and artefacts.

mod accept;
mod create;
mod gather;
mod of_work;

use crate::kernel::Subject;

pub static SUBJECT: Subject = Subject {
    operations: |router| {
        router.on(create::create);
        router.on(accept::accept);
        router.on(of_work::create);
        router.on(of_work::list);
    },
    ..Subject::EMPTY
};
