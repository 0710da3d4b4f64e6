//! Taking a snapshot of a worktree, and storing it unless nothing has changed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use baton_api::snapshot::Occasion;
use baton_api::{Code, Error};
use baton_workspace::snapshot::{Capture, Content, ContentStore, HashCache, Setting, Snapshot};
use baton_workspace::{Checkout, GitFailure};
use itertools::Itertools;
use parking_lot::Mutex;
use rusqlite::Connection;

use super::lineage::Lineage;
use super::losses::{self, Losses};
use super::retention::{self, Growth};
use super::table::{self, Bond, Details, Owner, Row, text};
use super::{Contents, SnapshotId};
use crate::kernel::ids::TypedId;
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result, Tx};

/// The most worktrees whose file hashes are cached between snapshots.
const MAX_WORKTREES: usize = 32;
/// With this many snapshots of one worktree waiting for a slow git, one more would add nothing.
const MAX_WAITING: usize = 8;

#[derive(Default)]
pub struct Runtime {
    /// A worktree's lock is held while a snapshot of it is taken, so that each is compared with the one before.
    worktrees: Mutex<HashMap<PathBuf, Arc<Mutex<HashCache>>>>,
    pub(super) growth: Growth,
}

#[derive(Clone)]
pub struct Request {
    pub checkout: Checkout,
    pub occasion: Occasion,
    pub owners: Vec<Owner>,
    /// The file list of a snapshot that is about to be restored, whose `.gitignore` rules are applied in advance.
    pub restoring: Option<Content>,
    /// The snapshot from another device that has just been restored. Its work now goes on in this worktree.
    pub arrived: Option<SnapshotId>,
}

impl Request {
    pub fn new(checkout: &Checkout, occasion: Occasion, owners: Vec<Owner>) -> Self {
        // A snapshot may be finished in the background, after a hook has had its answer.
        Self {
            checkout: checkout.clone().until(None),
            occasion,
            owners,
            restoring: None,
            arrived: None,
        }
    }

    fn bond(&self, owner: Owner) -> Bond {
        match (self.occasion, owner) {
            _ if self.arrived.is_some() => Bond::Observed,
            (Occasion::BeforeRestore | Occasion::AfterRestore, _) => Bond::Restore,
            (Occasion::Checkpoint, Owner::Work(_)) => Bond::Checkpoint,
            _ => Bond::Observed,
        }
    }

    /// Adds the work items whose uncommitted files the worktree still has, unless the request names its own work. An
    /// agent's hooks and its checkpoints cannot always be tied to one conversation.
    fn inherit_work(&mut self, db: &Connection, previous: SnapshotId) -> Result<()> {
        if self
            .owners
            .iter()
            .all(|it| matches!(it, Owner::Conversation(_)) && self.bond(*it) == Bond::Observed)
        {
            let owners = table::owners(db, previous)?.into_iter();
            self.owners.extend(owners.filter(|owner| matches!(owner, Owner::Work(_))));
        }
        Ok(())
    }
}

pub fn is_enabled(call: &Call) -> bool {
    (call.shared.environment.snapshots_enabled)(&call.shared.environment.home)
}

/// Takes a snapshot, and waits at most `patience` for it. One that takes longer is finished in the background.
pub fn take_within(call: &Call, request: Request, patience: Duration) {
    let worktree = worktree(call, &request.checkout.root);
    if Arc::strong_count(&worktree) > MAX_WAITING {
        return;
    }
    let (call, (finished, waiting)) = (call.clone(), mpsc::channel::<()>());
    let started = thread::Builder::new().name("snapshot".to_owned()).spawn(move || {
        let taken = record(&call, &request, &mut worktree.lock());
        drop(finished);
        if let Err(failure) = taken.and_then(|_| retention::enforce_if_grown(&call)) {
            tracing::warn!(error = %failure.0, "a snapshot was not taken");
        }
    });
    if started.is_ok() {
        let _ = waiting.recv_timeout(patience);
    }
}

/// Takes a snapshot, and gives its id and manifest. `None` if snapshots are off, the folder has no git, or all the work
/// items and conversations that it is for have been erased.
pub fn take(call: &Call, request: &Request) -> Result<Option<(SnapshotId, Snapshot)>> {
    let taken = record(call, request, &mut worktree(call, &request.checkout.root).lock())?;
    retention::enforce_if_grown(call)?;
    Ok(taken)
}

/// Returns once the snapshot that is being taken of this worktree, if any, is stored.
pub fn wait_for_pending(call: &Call, root: &Path) {
    drop(worktree(call, root).lock());
}

fn worktree(call: &Call, root: &Path) -> Arc<Mutex<HashCache>> {
    let mut worktrees = call.shared.state::<Runtime>().worktrees.lock();
    if worktrees.len() >= MAX_WORKTREES && !worktrees.contains_key(root) {
        worktrees.retain(|_, worktree| Arc::strong_count(worktree) > 1);
    }
    worktrees.entry(root.to_owned()).or_default().clone()
}

/// A failure is recorded too, so that an older snapshot is not taken for the worktree's last state.
fn record(
    call: &Call,
    request: &Request,
    cache: &mut HashCache,
) -> Result<Option<(SnapshotId, Snapshot)>> {
    if !request.checkout.is_git() || !is_enabled(call) {
        return Ok(None);
    }
    capture_and_store(call, request, cache).inspect_err(|failure| {
        let row =
            (text(&request.checkout.root), failure.0.cause.clone(), call.now.as_millisecond());
        let sql = "INSERT INTO snapshot_worktrees (root, failure, failed) VALUES (?1, ?2, ?3)
                   ON CONFLICT DO UPDATE SET failure = ?2, failed = ?3";
        // On a full disk this fails as well, and the caller has the first error.
        let _ = call.write_aside(move |tx| tx.db.run(sql, row));
    })
}

fn capture_and_store(
    call: &Call,
    request: &Request,
    cache: &mut HashCache,
) -> Result<Option<(SnapshotId, Snapshot)>> {
    let (root, contents) = (&request.checkout.root, Contents::of(call));
    let previous = call.read(|db| table::latest_in(db, root))?;
    let read = |manifest: Option<Content>| contents.manifest(manifest?).ok();
    let before = read(previous.as_ref().map(|(row, _)| row.details.manifest));
    let restoring = read(request.restoring);
    let setting = Setting {
        store: &contents,
        earlier: &before.iter().chain(&restoring).collect_vec(),
        data_folder: Some(call.shared.blobs.data_folder()),
    };
    let mut checkout = request.checkout.clone().with_one_status();
    let mut captured = checkout.capture(&setting, cache);
    if matches!(captured, Err(GitFailure::TimedOut)) {
        // The caller's deadline has passed, and the snapshot is finished without a deadline.
        checkout = checkout.for_later().with_one_status();
        captured = checkout.capture(&setting, cache);
    }
    let Capture { snapshot, mut new_contents } = captured.map_err(|failure| {
        let cause = format!("No snapshot could be taken, since {failure}.");
        Error::new(Code::Conflict, cause, "See what `git status` says there.")
    })?;

    let manifest_bytes = serde_json::to_vec(&snapshot)?;
    let manifest = Content::of(&manifest_bytes);
    if !contents.has(manifest) {
        new_contents.insert(manifest, manifest_bytes);
    }
    if call.read(|db| living_owners(db, request))?.is_empty() {
        return Ok(None);
    }
    contents.add(&new_contents)?;
    call.shared.state::<Runtime>().growth.add(new_contents.keys().map(|it| it.size).sum());

    let mut request = request.clone();
    // If only part of another device's snapshot was restored, this worktree does not count as continuing that work.
    request.arrived.take_if(|_| !restoring.as_ref().is_some_and(|it| snapshot.has_paths_of(it)));
    let inherited = previous.as_ref().filter(|(row, _)| row.details.branch == snapshot.branch);
    let mut inherited = inherited.and_then(|(row, _)| row.details.lineage);
    if let (Some((row, _)), Some(before)) = (&previous, &before)
        && before.shares_path_with(&snapshot)
    {
        call.read(|db| request.inherit_work(db, row.id))?;
    }
    let is_unchanged = before.as_ref() == Some(&snapshot);
    let mut losses = None;
    match (previous, &before) {
        // The snapshot that undoes a restore needs a row of its own.
        (Some((row, at_risk)), _)
            if is_unchanged && request.occasion != Occasion::BeforeRestore =>
        {
            if !call.read(|db| is_recorded(db, &request, &row, at_risk))? {
                call.write_aside(move |tx| note(tx, &request, row.id))?;
            }
            return Ok(Some((row.id, snapshot)));
        }
        (Some((row, at_risk)), Some(before)) if !is_unchanged => {
            let checkout = checkout.until(None);
            let found = Losses::find(&checkout, (row.id, before), at_risk, &contents);
            inherited.take_if(|_| found.are_all_of(before));
            losses = Some(found);
        }
        _ => {}
    }
    let id = SnapshotId::random();
    let lineage = Lineage {
        first: inherited.map_or(id, |it| it.first),
        restored: request.arrived.or(inherited.and_then(|it| it.restored)),
    };
    let row = Row {
        id,
        project: request.checkout.main_root.clone(),
        root: Some(root.clone()),
        seen: call.now,
        details: Details {
            manifest,
            occasion: request.occasion,
            branch: snapshot.branch.clone(),
            files: snapshot.changes.len(),
            commits: None,
            device: None,
            replaces: None,
            lineage: Some(lineage),
        },
        lost: Vec::new(),
    };
    call.write_aside(move |tx| {
        if living_owners(tx.db, &request)?.is_empty() {
            return Ok(None);
        }
        table::insert(tx.db, &row, snapshot.contents().chain([manifest]))?;
        losses::update(tx.db, &request.checkout.root, losses, &snapshot)?;
        note(tx, &request, row.id)?;
        Ok(Some((row.id, snapshot)))
    })
}

fn living_owners(db: &Connection, request: &Request) -> Result<Vec<Owner>> {
    let living = request.owners.iter().map(|owner| Ok((!owner.is_erased(db)?).then_some(*owner)));
    living.flatten_ok().collect()
}

/// Whether [`note`] would change nothing that matters, so that an unchanged worktree costs no write.
fn is_recorded(db: &Connection, request: &Request, row: &Row, at_risk: bool) -> Result<bool> {
    let sql = "SELECT snapshot, bond FROM snapshot_owners WHERE owner = ? AND NOT is_restore
               ORDER BY seen DESC, rowid DESC LIMIT 1";
    for owner in &request.owners {
        let latest = db.row::<(SnapshotId, u8)>(sql, [owner.id()])?;
        if !latest.is_some_and(|(id, bond)| id == row.id && bond >= request.bond(*owner) as u8) {
            return Ok(false);
        }
    }
    // Always record a snapshot taken after an agent was cut off, since only its time shows that it has been taken.
    Ok(request.occasion != Occasion::CutOff
        && at_risk == (request.occasion == Occasion::BeforeDiscard)
        && table::failure_since(db, &request.checkout.root)?.is_none())
}

/// Makes `snapshot` the worktree's latest, and the latest of each work item and conversation in the request.
fn note(tx: &Tx<'_>, request: &Request, snapshot: SnapshotId) -> Result<()> {
    let row = (text(&request.checkout.root), snapshot, request.occasion == Occasion::BeforeDiscard);
    tx.db.run("REPLACE INTO snapshot_worktrees (root, latest, at_risk) VALUES (?, ?, ?)", row)?;
    let mut owners = living_owners(tx.db, request)?.into_iter();
    owners.try_for_each(|owner| table::link(tx.db, snapshot, owner, tx.now, request.bond(owner)))
}
