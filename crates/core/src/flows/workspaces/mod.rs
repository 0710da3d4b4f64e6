//! Listing, checking, linking, splitting and adopting workspaces. The list also shows the folders that INIT watches.

mod adopt;
mod check;
mod link;
pub mod lookalikes;
mod split;

use baton_api::workspace::{ListLookalikes, ListWorkspaces, Lookalikes};

use crate::kernel::Subject;
use crate::subjects::init;

pub static SUBJECT: Subject = Subject {
    operations: |router| {
        router.on(|call, _: ListWorkspaces| call.read(init::workspace_list));
        router.on(|call, _: ListLookalikes| {
            Ok(Lookalikes { projects: call.read(|db| lookalikes::find(db, call))? })
        });
        router.on(adopt::adopt);
        router.on(check::check);
        router.on(link::link);
        router.on(split::split);
    },
    ..Subject::EMPTY
};
