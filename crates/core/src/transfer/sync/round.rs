//! One round of sync with one remote. Every step can be interrupted and run again. No file is
//! deleted until its replacement is uploaded, unless the remote is too full to hold both.

use std::iter::zip;
use std::sync::Arc;
use std::time::Duration;

use baton_api::sync::{Exchange, Progress, RunSync, Synced, Unread};
use baton_log::Id;
use baton_sync::{
    Arrivals, File, FileKind, FolderOwner, Listed, Listing, Location, RemoteError, Standing,
};
use itertools::Itertools;

use super::readiness::Readiness;
use super::remote_files::{self, ReadResult, RemoteFiles};
use super::remotes::{self, Link};
use super::{carry, free_space, news, receipts, roster, status};
use crate::kernel::blobs::{self, BlobCheck};
use crate::kernel::{Call, Result};
use crate::subjects::device::state::State;
use crate::subjects::{artefact, handoff};

pub struct Round<'a> {
    pub call: &'a Call,
    pub link: &'a Link,
    pub remote_files: RemoteFiles,
    /// Whether a writer's folder could not be listed, so that it is unknown what its entries need.
    pub has_unreadable_folder: bool,
    pub report: &'a mut Exchange,
    /// The entries that this remote has brought.
    pub new: &'a mut Arrivals,
}

/// The results of one or more rounds of sync with a remote.
#[derive(Clone, Default)]
pub struct Outcome {
    report: Exchange,
    new: Arrivals,
}

pub fn sync(call: &Call, input: RunSync) -> Result<Synced> {
    let _guard = call.syncing().exclusive.lock();
    if input.check {
        call.syncing().health.lock().clear();
        let remotes = &call.syncing().state()?.remotes;
        remotes.iter().try_for_each(|remote| remote_files::forget_all(call, remote.to_string()))?;
    }
    // Verify the blobs first, because the round downloads a blob again only if it is known to be
    // damaged.
    let trust = if input.check { Duration::ZERO } else { Duration::MAX };
    BlobCheck::of(call, call.read(|db| blobs::in_use(db, call))?, trust)?;
    with_all(call)
}

/// Syncs with every remote. The caller must hold the sync lock.
pub fn with_all(call: &Call) -> Result<Synced> {
    let state = call.syncing().state()?;
    state.device()?;
    // The rest is synced even if this fails, and the failure is reported afterwards.
    let packing = carry::send_changed(call);
    let mut outcomes = vec![Outcome::default(); state.remotes.len()];
    let first_pass =
        zip(&state.remotes, &mut outcomes).map(|(to, outcome)| with_one(call, to, outcome));
    // Sync the earlier remotes again, to pass on what a later remote brought.
    let last_busy = first_pass.collect_vec().iter().rposition(|was_busy| *was_busy);
    for (location, outcome) in zip(&state.remotes, &mut outcomes).take(last_busy.unwrap_or(0)) {
        if outcome.report.is_complete() {
            with_one(call, location, outcome);
        }
    }

    let has_reached_one = outcomes.iter().any(|outcome| outcome.report.is_complete());
    let mut remotes = Vec::new();
    for Outcome { mut report, new } in outcomes {
        report.received = news::describe(call, &new)?;
        report.error.take_if(|_| report.away && has_reached_one);
        if report.is_complete() {
            report.error = packing.as_ref().err().map(|failure| failure.0.clone());
        }
        remotes.push(report);
    }
    let state = call.syncing().state()?;
    Ok(Synced {
        remotes,
        removed: state.is_removed(),
        damaged_artefacts: artefact::ids_of(&call.shared.blobs.known_damaged()),
        over_cap: call.read(|db| Ok(Readiness::load(db, call, &state)?.over_cap()))?,
    })
}

/// Syncs with one remote, adds to the outcome, and returns whether there was anything to do.
pub fn with_one(call: &Call, location: &Location, Outcome { report, new }: &mut Outcome) -> bool {
    let syncing = call.syncing();
    report.remote = location.to_string();
    report.unread.clear();
    let outcome = exchange(call, location, report, new);
    *syncing.progress.lock() = None;
    report.error = outcome.as_ref().err().map(|failure| failure.0.clone());

    if report.error.is_some() {
        // The keys may have been withdrawn before their time.
        syncing.issued_keys.lock().remove(&report.remote);
    }

    let mut all = syncing.health.lock();
    let health = all.entry(report.remote.clone()).or_default();
    let was_busy = outcome.unwrap_or(report.entries_received > 0);
    if was_busy || health.error != report.error {
        call.shared.store.signal_change();
    }
    let files_received = report.artefacts_received + report.snapshot_files_received;
    if was_busy && report.entries_received + files_received > 0 {
        // Force a full round with the other remotes. Their fingerprints count entries, so they
        // would miss a body or an artefact that arrived for an existing entry.
        let others = all.iter_mut().filter(|(remote, _)| **remote != report.remote);
        others.for_each(|(_, health)| health.last_round = None);
    }
    all.entry(report.remote.clone()).or_default().note(location, report, call.now);
    was_busy
}

fn exchange(
    call: &Call,
    location: &Location,
    report: &mut Exchange,
    new: &mut Arrivals,
) -> Result<bool> {
    let Some(link) = Link::kept(call, location)? else {
        report.away = true;
        return Err(remotes::failed(location, &RemoteError::Away).into());
    };
    report.found_at = (link.location != *location).then(|| link.location.to_string());
    let Listing { files: listing, unreadable } = link.call(|remote| remote.list())?;
    report.unread = unreadable_folders(call, location, unreadable)?;
    let has_unreadable_folder = !report.unread.is_empty();
    if let Err(failure) = carry::send_if_due(call) {
        tracing::warn!(error = %failure.0, "traces and snapshots were not packed");
    }
    let files =
        listing.into_iter().filter(|file| File::recognise(file.clone()).is_some()).collect_vec();
    let current_fingerprint = fingerprint(call, files.iter(), call.entries()?)?;
    {
        let mut all = call.syncing().health.lock();
        let health = all.entry(report.remote.clone()).or_default();
        health.files = files.len();
        health.unreadable_folders.clone_from(&report.unread);
        if let Some((_, unread)) =
            health.last_round.as_ref().filter(|(at, _)| *at == current_fingerprint)
        {
            report.unread.extend(unread.clone());
            return Ok(false);
        }
    }

    let remote_files = RemoteFiles::new(call, report.remote.clone(), files)?;
    let mut round = Round { call, link: &link, remote_files, has_unreadable_folder, report, new };
    let outcome = round.run();
    let unread = round.remote_files.unread();
    report.unread.extend(unread.clone());
    // A USB stick may have been pulled during the round.
    report.away = outcome.is_err() && !link.location.is_at_hand();
    let last_round = Some((outcome?, unread));
    status::note_synced(call, &report.remote)?;
    call.syncing().health.lock().entry(report.remote.clone()).or_default().last_round = last_round;
    Ok(true)
}

/// Describes the writers' folders that could not be listed. The round goes on without them, unless one is this device's
/// own.
fn unreadable_folders(
    call: &Call,
    location: &Location,
    folders: Vec<(String, RemoteError)>,
) -> Result<Vec<Unread>> {
    let own = call.shared.signer().id().fingerprint();
    let state = call.syncing().state()?;
    let describe = |(folder, error): (String, RemoteError)| {
        let cause = match error {
            _ if folder.eq_ignore_ascii_case(&own) => {
                return Err(remotes::failed(location, &error).into());
            }
            RemoteError::Denied(_) => "this user may not open it".to_owned(),
            error => error.to_string(),
        };
        let device = state.roster.device_of(&folder).and_then(|id| state.roster.devices().get(&id));
        let device = device.map_or("another device", |device| &device.name);
        let reason = format!(
            "{cause}, so what {device} wrote may be missing here. Make the folder readable, and sync again"
        );
        Ok(Unread { file: folder + "/", reason, refused: false })
    };
    folders.into_iter().map(describe).collect()
}

/// A fingerprint of everything that a round of sync depends on: the remote's files, the local entry count, the list of
/// paired devices, their reports of what they have, and the settings. While it is unchanged, the round is skipped.
fn fingerprint<'a>(
    call: &Call,
    files: impl Iterator<Item = &'a Listed>,
    entries: u64,
) -> Result<Id> {
    let state = call.syncing().state()?;
    let files = files.map(|file| (&file.path, &file.stamp)).sorted().collect_vec();
    let readers = state.roster.readers(call.now.as_millisecond()).len();
    let damaged = artefact::ids_of(&call.shared.blobs.known_damaged());
    let own = (entries, damaged, roster::mark(&state), readers, handoff::keys::all(call)?);
    let choices = (&state.kept_local, &state.excepted, state.artefact_cap_bytes);
    Ok(Id::derive(
        "situation",
        &[&serde_json::to_vec(&(files, own, choices, receipts::mark(call)?))?],
    ))
}

impl Round<'_> {
    /// Receives and then sends, and returns the fingerprint of the state that is now in sync.
    fn run(&mut self) -> Result<Id> {
        self.read_roster_files()?;
        self.receive_packs()?;
        self.read_receipts()?;
        self.receive_artefacts()?;
        carry::take_in_arrived(self.call)?;
        roster::make_due_changes(self.call)?;
        let mut sent = self.send();
        if free_space::is_full(&sent) {
            self.make_room()?;
            sent = self.send();
        }
        let entries = sent?;
        self.delete_damaged()?;
        // A remote that is read-only or full can still be received from, so this failure does not fail the round of
        // sync. The fingerprint matches nothing, so that the next round tries again.
        if let Err(failure) = self.upload_receipts(entries) {
            tracing::debug!(error = %failure.0, "no receipt was sent");
            return Ok(Id::NONE);
        }
        fingerprint(self.call, self.remote_files.all().map(|(file, _)| &file.listed), entries)
    }

    /// Uploads what the remote lacks, and returns how many entries the store had at that point.
    fn send(&mut self) -> Result<u64> {
        // Delete unused artefact parts first, since they may be what fills the remote.
        self.delete_unused_parts(|owner| owner != FolderOwner::Peer)?;
        self.upload_roster_files()?;
        let entries = self.call.entries()?;
        self.send_packs(entries)?;
        self.send_artefacts()?;
        Ok(entries)
    }

    /// Deletes the damaged files that this device may delete. This runs after sending, so whatever
    /// this store has of their contents is on the remote again.
    fn delete_damaged(&mut self) -> Result<()> {
        let (state, mut damaged, mut reported) = (self.state()?, Vec::new(), Vec::new());
        for (file, result) in
            self.remote_files.read().filter(|(file, _)| self.may_delete(&state, file))
        {
            if let ReadResult::Damaged(reason) = result {
                let reason = format!("{reason}; this device has replaced it");
                reported.push(Unread { file: file.path().into(), reason, refused: false });
                damaged.push(file.clone());
            }
        }
        self.report.unread.extend(reported);
        self.delete(damaged)
    }

    pub fn state(&self) -> Result<Arc<State>> {
        self.call.syncing().state()
    }

    pub fn owner(&self, state: &State, file: &File) -> FolderOwner {
        let device = state.roster.device_of(&file.folder);
        match state.roster.standing(&file.folder) {
            _ if file.is_of(self.call.shared.signer().id()) => FolderOwner::Own,
            Standing::Member if device == state.device.as_ref().map(|own| own.id()) => {
                FolderOwner::Former
            }
            Standing::Removed if !state.is_removed() => FolderOwner::Removed,
            _ => FolderOwner::Peer,
        }
    }

    /// A device may delete its own files, those under its earlier signing keys and those of removed
    /// devices, since no other device would clean those up.
    pub fn may_delete(&self, state: &State, file: &File) -> bool {
        self.owner(state, file) != FolderOwner::Peer
    }

    pub fn put(
        &mut self,
        kind: FileKind,
        label: String,
        sealed: Vec<u8>,
        result: ReadResult,
    ) -> Result<()> {
        let writer = self.call.shared.signer().id();
        let file = self.link.call(|remote| File::put(remote, writer, kind, label, sealed))?;
        self.remote_files.note(self.call, file, result)
    }

    pub fn delete(&mut self, files: Vec<File>) -> Result<()> {
        files.iter().try_for_each(|file| self.link.call(|remote| remote.delete(file.path())))?;
        self.remote_files
            .remove(self.call, files.into_iter().map(|file| file.listed.path).collect())
    }

    pub fn show_progress(&self, doing: &str, done: u64, total: u64) {
        let progress = Progress { doing: format!("{doing} {}", self.link.location), done, total };
        if self.call.syncing().progress.lock().replace(progress).is_none() {
            self.call.shared.store.signal_change();
        }
    }
}
