//! Giving a folder its own workspace at the person's request, with the work that was done in it.

use baton_api::Error;
use baton_api::workspace::{SplitWorkspace, WorkspaceSplit};
use baton_log::Id;
use baton_workspace::Checkout;
use itertools::Itertools;

use crate::kernel::boundary::WorkId;
use crate::kernel::ids::TypedId;
use crate::kernel::record;
use crate::kernel::workspace::WorkspaceId;
use crate::kernel::workspace::split::{self, Split};
use crate::kernel::{Call, Result, ids, workspace};
use crate::subjects::work::checkpoint::{self, Checkpoint};
use crate::subjects::work::survey;

pub fn split(call: &Call, input: SplitWorkspace) -> Result<WorkspaceSplit> {
    ids::check_absolute(&input.folder)?;
    let place = workspace::named(call, &input.folder.to_string_lossy(), None)?;
    let Some(checkout) =
        workspace::checkout_at(call, &input.folder).filter(|_| place.id != Id::NONE)
    else {
        return Err(
            Error::invalid("That folder is not a project.", "Name a project's folder.").into()
        );
    };
    let folders = call.read(|db| workspace::folders(db, &place.members))?;
    let others = folders.iter().filter_map(|folder| workspace::checkout_at(call, folder));
    let others = others.filter(|other| other.main_root != checkout.main_root).collect_vec();
    let (moving, staying) = work_by_folder(call, &checkout, &place.members)?;
    if others.is_empty() && staying.is_empty() {
        let cause = "That folder already has its workspace to itself. A repository's worktrees and sub-folders stay with it.";
        return Err(Error::invalid(
            cause,
            "`baton workspace list` shows each workspace's folders.",
        )
        .into());
    }

    let work_ids = ids::show_all(&moving);
    let split = Split {
        from: place.members.clone(),
        work: moving.into_iter().map(Id::from).collect(),
        ..Split::default()
    };
    let aliases = split::aliases(call, &checkout, &others, split)?;
    // The project may have been named after the folder that is leaving it.
    let remaining_name = others.first().map(|other| other.identity().name);
    call.write(move |tx| {
        if let Some(name) = remaining_name.filter(|name| *name != aliases.name) {
            split::rename(tx, &place.members, &aliases.name, &name)?;
        }
        Ok(WorkspaceSplit {
            workspace_id: WorkspaceId(split::create(tx, &checkout, &aliases)?).show(),
            folder: checkout.main_root,
            former_workspace_id: WorkspaceId(place.id).show(),
            work_ids,
        })
    })
}

/// The project's work items that were last checkpointed in one of the checkout's worktrees, and the rest.
fn work_by_folder(
    call: &Call,
    checkout: &Checkout,
    project: &[Id],
) -> Result<(Vec<WorkId>, Vec<WorkId>)> {
    let roots = checkout.worktrees();
    let worktrees =
        roots.iter().filter_map(|root| workspace::checkout_at(call, root)).collect_vec();
    call.read_across(|gate| {
        let (mut moving, mut staying) = (Vec::new(), Vec::new());
        let archived = survey::readable_among(gate, Some(project), true)?;
        for item in survey::readable(gate, Some(project))?.into_iter().chain(archived) {
            let head = item.lead();
            let tree = record::load::<Checkpoint>(gate.db, head.content)?
                .map(|it| it.record.tree)
                .unwrap_or_default();
            let is_its = |it: &Checkout| {
                head.worktree == Some(checkpoint::worktree(it)) || it.is_folder_of(&tree)
            };
            if worktrees.iter().any(is_its) { &mut moving } else { &mut staying }
                .push(head.ownership.work);
        }
        Ok((moving, staying))
    })
}
