//! Showing the person what a snapshot holds. No agent may call these operations.

use std::collections::HashSet;

use baton_api::Error;
use baton_api::snapshot::{
    ChangedFile, DiffSnapshot, FileDiff, InspectSnapshot, SnapshotInspected,
};
use baton_clients::terminal_line;
use baton_log::Id;
use baton_workspace::Checkout;
use baton_workspace::snapshot::Change;
use baton_workspace::snapshot::diff::{Comparison, change_word};

use crate::kernel::ids::TypedId;
use crate::kernel::workspace::{self, WorkspaceId};
use crate::kernel::{Call, Result};
use crate::subjects::snapshot::{self, Contents, Row, SnapshotId};

/// A file's diff ends at the last whole line within this many bytes.
const MOST_DIFF_BYTES: usize = 256 << 10;

pub fn inspect(call: &Call, input: InspectSnapshot) -> Result<SnapshotInspected> {
    let row = load(call, &input.snapshot_id)?;
    let manifest = Contents::of(call).manifest(row.details.manifest)?;
    let lost: HashSet<&String> = row.lost.iter().collect();
    let file = |change: &Change| {
        let path = change.path.to_string();
        let change = change_word(change.base.is_some(), change.file.is_some()).to_owned();
        ChangedFile { is_lost: lost.contains(&path), path, change }
    };
    let named = manifest.left_out.iter().map(|it| format!("{} ({})", it.path, it.reason));
    let unnamed = (manifest.unnamed > 0).then(|| format!("and {} more", manifest.unnamed));
    let (machine, id) = (call.machine()?, row.id.show());
    let restore_line = |checkout: Checkout| {
        terminal_line(&machine, &checkout.root, &["work", "restore", &id]).ok()
    };
    Ok(SnapshotInspected {
        snapshot: row.summary(),
        restore_line: checkout_for(call, &row)?.and_then(restore_line),
        commit: manifest.commit.as_ref().map(ToString::to_string),
        files: manifest.changes.iter().map(file).collect(),
        not_kept: named.chain(unnamed).collect(),
    })
}

pub fn diff(call: &Call, input: DiffSnapshot) -> Result<FileDiff> {
    let row = load(call, &input.snapshot_id)?;
    let contents = Contents::of(call);
    let manifest = contents.manifest(row.details.manifest)?;
    let change = manifest.changes.get(input.file).ok_or_else(|| {
        let cause = format!("The snapshot has no file number {}.", input.file);
        Error::not_found(cause, "`snapshot_inspect` lists its files.")
    })?;
    let compared = change.compare(checkout_for(call, &row)?.as_ref(), &contents);
    let Comparison { mut hunks, remark } = compared.map_err(|error| {
        let cause = format!("The snapshot's copy of {} cannot be read: {error}.", change.path);
        Error::not_found(cause, "`baton work restore --list` gives the other snapshots.")
    })?;
    let within_limit = &hunks.as_bytes()[..hunks.len().min(MOST_DIFF_BYTES)];
    let end = within_limit.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
    let left_out = hunks.split_off(end).lines().count();
    Ok(FileDiff { hunks, left_out, notice: remark.map(str::to_owned) })
}

fn load(call: &Call, id: &str) -> Result<Row> {
    let id = SnapshotId::parse(id)?;
    call.read(|db| snapshot::require(db, id))
}

/// The worktree in which the snapshot was taken or, if that is gone or on another device, another of its project.
fn checkout_for(call: &Call, row: &Row) -> Result<Option<Checkout>> {
    let folders = row.root.iter().chain([&row.project]).filter(|folder| folder.is_absolute());
    let mut found = folders.filter_map(|folder| workspace::checkout_at(call, folder));
    if let Some(checkout) = found.next() {
        return Ok(Some(checkout));
    }
    let workspace: Id = match WorkspaceId::parse(&row.project.to_string_lossy()) {
        Ok(id) => id.0,
        Err(_) => call.read(|db| workspace::containing(db, &row.project))?,
    };
    Ok(workspace::place_of(call, workspace)?.checkout)
}
