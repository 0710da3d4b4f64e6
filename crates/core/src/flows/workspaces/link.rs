//! Joining two workspaces at the person's request, and undoing that.

use baton_api::Error;
use baton_api::workspace::{LinkWorkspaces, WorkspaceList};
use baton_log::Id;

use crate::kernel::record::Revision;
use crate::kernel::workspace::{self, Link};
use crate::kernel::{Call, Result};
use crate::subjects::init;

pub fn link(call: &Call, input: LinkWorkspaces) -> Result<WorkspaceList> {
    let there = workspace::named(
        call,
        &input.other,
        call.place.checkout.as_ref().map(|checkout| checkout.root.as_path()),
    )?;
    let (one, other) = (call.place.id.min(there.id), call.place.id.max(there.id));
    if one == Id::NONE {
        return Err(Error::invalid(
            "One of the two is not a project.",
            "Run this in one project, and name the other.",
        )
        .into());
    }
    if one == other {
        return Err(Error::invalid(
            "Both name the same workspace.",
            "`baton workspace list` shows what is joined.",
        )
        .into());
    }
    call.write(move |tx| {
        let revision = Revision::next::<Link>(tx.db, Id::derive("link", &[&one.0, &other.0]))?;
        if input.undo && revision.parents.is_empty() {
            return Err(Error::not_found(
                "These two were never linked.",
                "Name the same two as when linking.",
            )
            .into());
        }
        tx.append(revision, &Link { one, other, joined: !input.undo })?;
        init::workspace_list(tx.db)
    })
}
