//! What a brief says of work that is missing from this worktree and that a snapshot holds.

use baton_api::ago;
use baton_workspace::{Checkout, Standing, quote, quote_path};
use itertools::Itertools;
use jiff::SignedDuration;

use super::finding::{self, lacks_commit, owners_of};
use crate::flows::checkpoints::tasks::Task;
use crate::kernel::boundary::WorkId;
use crate::kernel::ids::TypedId;
use crate::kernel::{Call, Result};
use crate::subjects::conversation;
use crate::subjects::device::{self, carry};
use crate::subjects::snapshot::{self, Contents, Row};
use crate::subjects::work::checkpoint::LoadedCheckpoint;

/// How long a brief mentions vanished changes that belong to other tasks. After that, they were probably discarded on
/// purpose.
const OTHERS_MENTIONED_FOR: SignedDuration = SignedDuration::from_hours(24);
/// The most snapshots that are checked for missing changes, since each check searches git's history.
const MAX_CHECKED: usize = 3;
const MAX_LEFT_OUT_NAMED: usize = 3;

/// A line for the newest snapshot with missing changes, or on why none has come from another device. No file's content
/// is shown. `head` is the task's main checkpoint.
pub fn offer(
    call: &Call,
    task: Option<&Task>,
    head: Option<&LoadedCheckpoint>,
) -> Result<Option<String>> {
    let Some(checkout) = call.place.checkout.as_ref().filter(|it| it.is_git()) else {
        return Ok(None);
    };
    let owners = task.map(owners_of).unwrap_or_default();
    let (mut of_task, mut others, latest) = call.read(|db| {
        let keys = conversation::project_keys(db, call)?;
        let of_project = snapshot::in_project(db, &keys, Some(&checkout.root))?;
        let latest = snapshot::latest_in(db, &checkout.root)?.map(|(row, _)| row.id);
        Ok((snapshot::of_owners(db, &owners)?, of_project, latest))
    })?;
    others.retain(|row| {
        row.root.as_ref() == Some(&checkout.root)
            && (!row.lost.is_empty() || Some(row.id) == latest)
            && call.now.duration_since(row.seen) < OTHERS_MENTIONED_FOR
    });
    finding::keep_readable(call, [&mut of_task, &mut others])?;

    // A worktree's last state counts even when the task has since been seen in a clean worktree elsewhere.
    let is_last_state =
        |place: usize| of_task[..place].iter().all(|it| it.root != of_task[place].root);
    let own = (0..of_task.len())
        .filter(|place| is_last_state(*place) || !of_task[*place].lost.is_empty());
    let candidates =
        own.map(|place| &of_task[place]).chain(&others).filter(|row| row.details.has_changes());
    for row in candidates.unique_by(|row| row.id).take(MAX_CHECKED) {
        if let Some(missing) = missing(call, checkout, row)? {
            let id = id_to_restore(call, task.and_then(Task::work), &of_task, row)?;
            return Ok(Some(format!(
                "{missing} `baton work restore {id}` brings that back.{}",
                not_kept(call, row)
            )));
        }
    }
    match head {
        Some(head) if of_task.iter().all(|row| row.root.is_some()) => {
            not_carried(call, checkout, head)
        }
        _ => Ok(None),
    }
}

fn missing(call: &Call, checkout: &Checkout, row: &Row) -> Result<Option<String>> {
    let files = snapshot::missing_here(call, checkout, row)?.unwrap_or(0);
    let commits = finding::missing_commits(checkout, row);
    let parts = [
        (files > 0).then(|| format!("uncommitted changes to {files} file(s)")),
        (commits > 0).then(|| format!("{commits} unpushed commit(s)")),
    ];
    let what = parts.into_iter().flatten().join(" and ");
    let from = row
        .details
        .device
        .as_deref()
        .map(|name| format!(" on {}", quote(name)))
        .unwrap_or_default();
    let when = ago(row.seen, call.now);
    Ok((!what.is_empty())
        .then(|| format!("A snapshot taken{from} {when} has {what} that this worktree lacks.")))
}

/// The work's id if `baton work restore` would choose this snapshot by it, else the snapshot's own.
fn id_to_restore(call: &Call, work: Option<WorkId>, of_task: &[Row], row: &Row) -> Result<String> {
    let with_changes = of_task.iter().filter(|it| it.details.has_changes()).cloned().collect_vec();
    let chosen = with_changes.get(finding::place_of_choice(call, &with_changes)?);
    Ok(match work.filter(|_| chosen.is_some_and(|chosen| chosen.id == row.id)) {
        Some(work) => work.show(),
        None => row.id.show(),
    })
}

fn not_kept(call: &Call, row: &Row) -> String {
    let left_out =
        Contents::of(call).manifest(row.details.manifest).map(|it| it.left_out).unwrap_or_default();
    let names = left_out.iter().filter(|it| it.reason.may_hide_work()).take(MAX_LEFT_OUT_NAMED);
    match names.map(|it| quote_path(&it.path.to_string())).join(", ") {
        names if names.is_empty() => names,
        names => format!(" Changes in {names} were not kept."),
    }
}

/// Explains why no snapshot has come, when a checkpoint from a paired device recorded uncommitted files or a commit
/// which this repository lacks.
fn not_carried(
    call: &Call,
    checkout: &Checkout,
    head: &LoadedCheckpoint,
) -> Result<Option<String>> {
    let (writer, tree) = (head.source.header.writer, &head.source.record.tree);
    if !device::is_other_device(call, writer)? {
        return Ok(None);
    }
    let lacks_file = tree.files.iter().any(|file| {
        file.standing != Standing::Clean && checkout.file_hash(&file.path) != file.hash
    });
    if !(lacks_file || tree.commit.as_ref().is_some_and(|id| lacks_commit(checkout, id))) {
        return Ok(None);
    }
    let name = quote(&device::device_name(call, writer)?.unwrap_or_default());
    Ok(Some(match call.read(|db| carry::is_on_for(db, call, writer))? {
        true => format!(
            "No snapshot of this work has arrived from {name} yet. Sync there, and then here."
        ),
        false => format!(
            "Uncommitted changes and unpushed commits stay on {name}, since carry is off there. The person can run \
             `baton sync carry on` in the project there, and sync both devices."
        ),
    }))
}
