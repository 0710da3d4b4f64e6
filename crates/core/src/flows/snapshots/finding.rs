//! Choosing the snapshot that `baton work restore` puts back.

use std::cmp::Reverse;

use baton_api::boundary::Permission;
use baton_api::snapshot::{FindSnapshot, FoundSnapshot, StoredBytes};
use baton_api::work::Resume;
use baton_api::{Error, Operation, ago};
use baton_log::Id;
use baton_workspace::snapshot::Content;
use baton_workspace::{Checkout, CommitState, quote_path};
use itertools::Itertools;

use super::moments;
use crate::flows::checkpoints::tasks::{self, Named, Task};
use crate::kernel::boundary::{Gate, Ownership};
use crate::kernel::ids::TypedId;
use crate::kernel::{Call, Result};
use crate::subjects::conversation::{self, Sources};
use crate::subjects::snapshot::{self, Contents, Owner, Row, SnapshotId};
use crate::subjects::work;

pub fn find(call: &Call, input: FindSnapshot) -> Result<FoundSnapshot> {
    call.caller.permit(baton_api::operation(Resume::NAME)?)?;
    let call = &call.with_one_git_status();
    if let Some(checkout) = &call.place.checkout {
        snapshot::wait_for_pending(call, &checkout.root);
    }
    let id = input.id.map(|id| id.trim().to_ascii_lowercase());
    let mut only_listed = Vec::new();
    let mut rows = match &id {
        Some(id) if id.starts_with(SnapshotId::PREFIX) => {
            vec![permitted(call, SnapshotId::parse(id)?)?]
        }
        Some(id) => of_named(call, Named::parse(id)?)?,
        None => {
            let (near, of_removed_worktrees) = latest_here(call)?;
            only_listed = of_removed_worktrees;
            near
        }
    };
    let last_look = rows.first().cloned();
    if !id.is_some_and(|id| id.starts_with(SnapshotId::PREFIX)) {
        rows.retain(|row| row.details.has_changes());
    }
    if rows.is_empty() {
        return Err(nothing_to_restore(call, last_look)?.into());
    }
    let chosen = rows.remove(place_of_choice(call, &rows)?);
    permitted(call, chosen.id)?;

    let ancestor = match &call.place.checkout {
        Some(checkout) => call.read(|db| snapshot::ancestor(db, &checkout.root, &chosen))?,
        None => None,
    };
    rows.extend(only_listed);
    rows.sort_by_key(|row| Reverse(row.seen));

    let stored = |content: Content| StoredBytes { hash: content.hash.into(), size: content.size };
    Ok(FoundSnapshot {
        chosen: chosen.summary(),
        manifest: stored(chosen.details.manifest),
        bundle: chosen.details.bundle().map(stored),
        replaces: chosen.details.replaces.map(stored),
        ancestor: ancestor.map(|row| stored(row.details.manifest)),
        others: rows.iter().map(Row::summary).collect(),
        notices: later_failure(call, Some(&chosen))?.into_iter().collect(),
    })
}

/// Chooses the snapshot to restore, as an index into `rows`. That is the newest, unless this worktree already has all
/// its changes. Then it is the one before, if that holds changes which have vanished, as when a command discarded only
/// some; or else the newest snapshot from elsewhere that has changes missing here.
pub(super) fn place_of_choice(call: &Call, rows: &[Row]) -> Result<usize> {
    let (Some(checkout), [_, before, ..]) = (&call.place.checkout, rows) else { return Ok(0) };
    let adds = |row: &Row| -> Result<bool> {
        Ok(missing_commits(checkout, row) > 0
            || snapshot::missing_here(call, checkout, row)? != Some(0))
    };
    let from_elsewhere = rows.iter().position(|row| row.root.as_ref() != Some(&checkout.root));
    let alternatives = (!before.lost.is_empty()).then_some(1).into_iter().chain(from_elsewhere);
    for place in [0].into_iter().chain(alternatives).unique() {
        if adds(&rows[place])? {
            return Ok(place);
        }
    }
    Ok(0)
}

/// How many unpushed commits came with a snapshot, if this repository lacks the last of them.
pub(super) fn missing_commits(checkout: &Checkout, row: &Row) -> usize {
    let commits = row.details.commits.as_ref().filter(|commits| commits.bundle.is_some());
    commits
        .filter(|commits| lacks_commit(checkout, commits.tip()))
        .map_or(0, |commits| commits.count)
}

pub(super) fn lacks_commit(checkout: &Checkout, id: &str) -> bool {
    checkout.find_commits(&[id]) == [CommitState::Missing]
}

/// The ids under which a task's snapshots are kept.
pub(super) fn owners_of(task: &Task) -> Vec<Id> {
    task.work()
        .map(Id::from)
        .into_iter()
        .chain(task.conversations.iter().map(|it| it.id.0))
        .collect()
}

fn of_named(call: &Call, named: Named) -> Result<Vec<Row>> {
    let sources = Sources::current(call);
    conversation::read_project(call, &sources)?;
    if let Named::Conversation(id) = named
        && call.read(|db| conversation::load(db, &sources, id))?.is_none()
    {
        // A conversation without a trace or a start hook has no row, but may have snapshots.
        return call.read(|db| snapshot::of_owners(db, &[id.0]));
    }
    let task = call.read_across(|gate| tasks::named(gate, &sources, named))?;
    moments::at_cut_off(call, &task)?;
    let owners = match named {
        Named::Conversation(id) => vec![id.0],
        Named::Work(_) => owners_of(&task),
    };
    call.read(|db| snapshot::of_owners(db, &owners))
}

/// This worktree's snapshots and those from other devices, or without any, those of the project's other worktrees.
/// Then the remaining ones of worktrees that have been removed, which could be found from nowhere else.
fn latest_here(call: &Call) -> Result<(Vec<Row>, Vec<Row>)> {
    let here = call.place.checkout.as_ref().map(|checkout| checkout.root.as_path());
    let rows =
        call.read(|db| snapshot::in_project(db, &conversation::project_keys(db, call)?, here))?;
    let (mut near, mut far): (Vec<_>, Vec<_>) =
        rows.into_iter().partition(|row| row.root.is_none() || row.root.as_deref() == here);
    if near.is_empty() {
        near.append(&mut far);
    }
    far.retain(|row| row.root.as_ref().is_some_and(|root| !root.exists()));
    keep_readable(call, [&mut near, &mut far])?;
    Ok((near, far))
}

/// Drops the snapshots of other projects, and those that the caller may not restore.
pub(super) fn keep_readable<const N: usize>(call: &Call, lists: [&mut Vec<Row>; N]) -> Result<()> {
    if lists.iter().all(|rows| rows.is_empty()) {
        return Ok(());
    }
    call.read_across(|gate| {
        let keys = conversation::project_keys(gate.db, call)?;
        let may_read =
            |row: &Row| call.caller.is_person() || matches!(crossing(gate, row), Ok(Some(_)));
        lists
            .into_iter()
            .for_each(|rows| rows.retain(|row| keys.contains(&row.project) && may_read(row)));
        Ok(())
    })
}

/// The snapshot with this id, if the caller may restore it. For an agent, this is checked and logged like reading
/// another agent's work.
pub(super) fn permitted(call: &Call, id: SnapshotId) -> Result<Row> {
    let row = call.read(|db| snapshot::require(db, id))?;
    if call.caller.is_person() {
        return Ok(row);
    }
    call.read_across(|gate| {
        let shown = id.show();
        let is_here = conversation::project_keys(gate.db, call)?.contains(&row.project);
        let Some(ownership) = crossing(gate, &row)?.filter(|_| is_here) else {
            let cause =
                format!("{shown} is of another project, or the sharing policy keeps it from you.");
            return Err(Error::denied(cause, "Ask the person to restore it.").into());
        };
        gate.pass(ownership, ownership.owner, Permission::Read, shown).map(drop)
    })?;
    Ok(row)
}

/// One of the snapshot's work items or conversations that the caller may read in full.
fn crossing(gate: &Gate<'_>, row: &Row) -> Result<Option<Ownership>> {
    let call = gate.call;
    for owner in snapshot::owners(gate.db, row.id)? {
        let ownership = match owner {
            Owner::Work(id) => work::ownership(gate.db, id).ok(),
            Owner::Conversation(id) if call.caller.conversation == Some(id) => Some(Ownership {
                work: id.as_work(),
                workspace: call.place.id,
                owner: call.caller.id,
            }),
            Owner::Conversation(id) => conversation::load(gate.db, &Sources::default(), id)?
                .map(|conversation| conversation.ownership(call.place.id)),
        };
        if let Some(ownership) = ownership.filter(|it| gate.allows_whole(*it, Permission::Read)) {
            return Ok(Some(ownership));
        }
    }
    Ok(None)
}

fn later_failure(call: &Call, chosen: Option<&Row>) -> Result<Option<String>> {
    let here = call.place.checkout.as_ref().map(|checkout| &checkout.root);
    let Some(root) = chosen.map_or(here, |row| row.root.as_ref()) else { return Ok(None) };
    let failure = call.read(|db| snapshot::failure_since(db, root))?;
    Ok(failure
        .map(|(at, cause)| format!("The last attempt, {}, failed: {cause}", ago(at, call.now))))
}

fn nothing_to_restore(call: &Call, last_look: Option<Row>) -> Result<Error> {
    let last_look = match (last_look, &call.place.checkout) {
        (None, Some(here)) => {
            call.read(|db| snapshot::latest_in(db, &here.root))?.map(|(row, _)| row)
        }
        (last_look, _) => last_look,
    };
    let last_look = last_look.filter(|row| permitted(call, row.id).is_ok());
    let manifest = last_look.and_then(|row| Contents::of(call).manifest(row.details.manifest).ok());
    let left_out = manifest.iter().flat_map(|manifest| &manifest.left_out).take(5);
    let left_out = left_out
        .map(|it| format!("{} ({})", quote_path(&it.path.to_string()), it.reason))
        .join(", ");
    let cause = [
        Some("No snapshot holds any changes.".to_owned()),
        (!left_out.is_empty()).then(|| format!("These were not kept: {left_out}.")),
        later_failure(call, None)?,
    ];
    let next_step = if !call.place.checkout.as_ref().is_some_and(Checkout::is_git) {
        "Run this in the project's git repository. If that was deleted, clone it to the same folder first."
    } else if snapshot::is_enabled(call) {
        "If the work was done on another device, run `baton sync carry on` there, and sync both."
    } else {
        "Snapshots are off: remove `snapshots.enabled = false` from config.toml."
    };
    Ok(Error::not_found(cause.into_iter().flatten().join(" "), next_step))
}
