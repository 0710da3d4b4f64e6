//! Sharing records with another agent under a context boundary (a logged, expiring right to use
//! them), and reading what was shared.

mod read;
mod share;

#[cfg(test)]
mod tests;

use crate::kernel::Subject;

pub static SUBJECT: Subject = Subject {
    operations: |router| {
        router.on(share::share);
        router.on(read::read);
        router.on(share::revoke);
    },
    ..Subject::EMPTY
};
