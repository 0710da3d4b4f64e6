//! Which of a project's work items and conversations are sent to paired devices, and with which snapshots.

use std::collections::HashMap;
use std::path::PathBuf;

use baton_api::trace::Ending;
use itertools::Itertools;
use jiff::Timestamp;

use crate::flows::snapshots::parcel;
use crate::kernel::boundary::WorkId;
use crate::kernel::sql::{IdList, Sql};
use crate::kernel::{Call, Result, workspace};
use crate::subjects::conversation::{self, Conversation, Sources};
use crate::subjects::snapshot::{self, Owner, Row};
use crate::subjects::work;

/// A work item or conversation that is to be sent to paired devices.
pub struct Item {
    pub owner: Owner,
    pub work: Option<WorkId>,
    pub conversation: Option<Conversation>,
    pub snapshot: Option<Row>,
}

impl Item {
    /// The worktree of this work item or conversation, and when it was last active there.
    fn last_active(&self) -> Option<(PathBuf, Timestamp)> {
        match (&self.conversation, &self.snapshot) {
            (Some(conversation), _) => Some((conversation.root.clone(), conversation.active_at())),
            (None, row) => row.as_ref().and_then(|row| Some((row.root.clone()?, row.seen))),
        }
    }

    fn load_snapshot(&mut self, call: &Call) -> Result<()> {
        let rows = call.read(|db| snapshot::of_owners(db, &[self.owner.id()]))?;
        self.snapshot = rows.into_iter().find(|row| row.root.is_some());
        Ok(())
    }
}

/// The project's open work items and recent conversations on this device. A snapshot goes with the work items, with a
/// conversation that was cut off, and with whichever was last at work in each worktree.
pub fn due(call: &Call) -> Result<Vec<Item>> {
    let sources = Sources::current(call);
    conversation::read_project(call, &sources)?;
    let mut items = call.read(|db| {
        let sql = format!("SELECT DISTINCT subject FROM view_work work WHERE {} IN (SELECT unhex(value) FROM json_each(?))
                   AND subject IN (SELECT owner FROM snapshot_owners)", work::WORKSPACE);
        let mut items = Vec::new();
        for id in db.column(&sql, [IdList(&call.place.members)])? {
            if work::is_open(db, id)? {
                items.push(Item { owner: Owner::Work(id), work: Some(id), conversation: None, snapshot: None });
            }
        }
        let local = conversation::in_project(db, call, &sources)?.into_iter();
        items.extend(local.filter(|it| it.device.is_none()).map(|it| Item {
            owner: Owner::Conversation(it.id),
            work: it.work,
            conversation: Some(it),
            snapshot: None,
        }));
        Ok(items)
    })?;
    items.iter_mut().try_for_each(|item| item.load_snapshot(call))?;

    let active = items.iter().filter_map(|item| Some((item.last_active()?, item)));
    let last_in_worktree: HashMap<PathBuf, Vec<Owner>> = (active.sorted_by_key(|((_, at), _)| *at))
        .map(|((root, _), item)| {
            (root, [item.owner].into_iter().chain(item.work.map(Owner::Work)).unique().collect())
        })
        .collect();
    for (root, owners) in &last_in_worktree {
        let refreshed =
            workspace::checkout_at(call, root).map(|it| parcel::refresh(call, &it, owners.clone()));
        if let Some(Err(failure)) = refreshed {
            tracing::warn!(error = %failure.0, "an older snapshot is carried");
        }
    }
    for item in &mut items {
        if last_in_worktree.values().flatten().contains(&item.owner) {
            item.load_snapshot(call)?;
        } else if item
            .conversation
            .as_ref()
            .is_some_and(|it| it.work.is_some() || it.ending() == Ending::Finished)
        {
            item.snapshot = None;
        }
    }
    items.retain(|item| item.conversation.is_some() || item.snapshot.is_some());
    Ok(items)
}
