//! One round of sync with one remote. Every step can be interrupted and run again. No file is
//! deleted until its replacement is uploaded, unless the remote is too full to hold both.

use std::iter::zip;
use std::sync::Arc;
use std::time::Duration;

use baton_api::sync::{Exchange, Progress, RunSync, Synced, Unread};
use baton_log::Id;
use baton_sync::{File, FileKind, Listed, Location, Standing, Whose};
use itertools::Itertools;

use super::remotes::Link;
use super::shelf::{self, Reading, Shelf};
use super::state::State;
use super::{room, roster, status};
use crate::artefact::{self, Soundness};
use crate::{Call, Result, handoff};

pub struct Round<'a> {
    pub call: &'a Call,
    pub link: &'a Link,
    pub shelf: Shelf,
    pub report: &'a mut Exchange,
}

pub fn sync(call: &Call, input: RunSync) -> Result<Synced> {
    let _turn = call.shared.syncing.turn.lock();
    if input.check {
        call.shared.syncing.health.lock().clear();
        let remotes = &call.shared.syncing.state()?.remotes;
        remotes.iter().try_for_each(|remote| shelf::forget_all(call, remote.to_string()))?;
    }
    // Verify the blobs first, because the round downloads a blob again only if it is known to be
    // damaged.
    let trust = if input.check { Duration::ZERO } else { Duration::MAX };
    Soundness::of(call, call.read(artefact::in_use)?, trust)?;
    with_all(call)
}

/// Syncs with every remote. The caller must hold the sync lock.
pub fn with_all(call: &Call) -> Result<Synced> {
    let state = call.shared.syncing.state()?;
    state.device()?;
    let mut reports = vec![Exchange::default(); state.remotes.len()];
    let first_pass =
        zip(&state.remotes, &mut reports).map(|(to, report)| with_one(call, to, report));
    // Sync the earlier remotes again, to pass on what a later remote brought.
    let last_busy = first_pass.collect_vec().iter().rposition(|was_busy| *was_busy);
    for (location, report) in zip(&state.remotes, &mut reports).take(last_busy.unwrap_or(0)) {
        if report.error.is_none() {
            with_one(call, location, report);
        }
    }
    Ok(Synced {
        remotes: reports,
        removed: call.shared.syncing.state()?.is_removed(),
        damaged_artefacts: artefact::ids_of(&call.shared.blobs.known_damaged()),
    })
}

/// Syncs with one remote, fills in `report`, and returns whether there was anything to do.
pub fn with_one(call: &Call, location: &Location, report: &mut Exchange) -> bool {
    let syncing = &call.shared.syncing;
    report.remote = location.to_string();
    report.unread.clear();
    let outcome = exchange(call, location, report);
    *syncing.progress.lock() = None;
    report.error = outcome.as_ref().err().map(|failure| failure.0.clone());

    let mut all = syncing.health.lock();
    let health = all.entry(report.remote.clone()).or_default();
    let was_busy = outcome.unwrap_or(report.entries_received > 0);
    if was_busy || health.error != report.error {
        call.shared.store.signal_change();
    }
    if was_busy && report.entries_received + report.artefacts_received > 0 {
        // Force a full round with the other remotes. Their fingerprints count entries, so they
        // would miss a body or an artefact that arrived for an existing entry.
        let others = all.iter_mut().filter(|(remote, _)| **remote != report.remote);
        others.for_each(|(_, health)| health.settled = None);
    }
    all.entry(report.remote.clone()).or_default().note(location, report, call.now);
    was_busy
}

fn exchange(call: &Call, location: &Location, report: &mut Exchange) -> Result<bool> {
    let link = Link::kept(call, location)?;
    let listing = link.call(|remote| remote.list())?;
    let files =
        listing.into_iter().filter(|file| File::recognise(file.clone()).is_some()).collect_vec();
    let situation_now = situation(call, files.iter(), call.entries()?)?;
    {
        let mut all = call.shared.syncing.health.lock();
        let health = all.entry(report.remote.clone()).or_default();
        health.files = files.len();
        if let Some((_, unread)) = health.settled.as_ref().filter(|(at, _)| *at == situation_now) {
            report.unread = unread.clone();
            return Ok(false);
        }
    }

    let shelf = Shelf::new(call, report.remote.clone(), files)?;
    let mut round = Round { call, link: &link, shelf, report };
    let outcome = round.run();
    let unread = round.shelf.unread();
    report.unread.extend(unread.clone());
    let settled = Some((outcome?, unread));
    status::note_synced(call, &report.remote)?;
    call.shared.syncing.health.lock().entry(report.remote.clone()).or_default().settled = settled;
    Ok(true)
}

/// A fingerprint of everything that a round depends on: the remote's files, the local entry count,
/// the roster and the settings. While it is unchanged, the round is skipped.
fn situation<'a>(call: &Call, files: impl Iterator<Item = &'a Listed>, entries: u64) -> Result<Id> {
    let state = call.shared.syncing.state()?;
    let files = files.map(|file| (&file.path, &file.stamp)).sorted().collect_vec();
    let readers = state.roster.readers(call.now.as_millisecond()).len();
    let damaged = artefact::ids_of(&call.shared.blobs.known_damaged());
    let own = (entries, damaged, roster::mark(&state), readers, handoff::keys::all(call)?);
    let choices = (&state.kept_local, &state.excepted, state.artefact_cap_bytes);
    Ok(Id::derive("situation", &[&serde_json::to_vec(&(files, own, choices))?]))
}

impl Round<'_> {
    /// Receives and then sends, and returns the fingerprint of the state that is now in sync.
    fn run(&mut self) -> Result<Id> {
        self.read_bulletins()?;
        self.receive_packs()?;
        self.receive_artefacts()?;
        roster::put_in_order(self.call)?;
        let mut sent = self.send();
        if room::is_full(&sent) {
            self.make_room()?;
            sent = self.send();
        }
        let entries = sent?;
        self.delete_spoilt()?;
        situation(self.call, self.shelf.all().map(|(file, _)| &file.listed), entries)
    }

    /// Uploads what the remote lacks, and returns how many entries the store had at that point.
    fn send(&mut self) -> Result<u64> {
        // Delete unused artefact parts first, since they may be what fills the remote.
        self.delete_spent_parts(|whose| whose != Whose::Peer)?;
        self.post_bulletins()?;
        let entries = self.call.entries()?;
        self.send_packs(entries)?;
        self.send_artefacts()?;
        Ok(entries)
    }

    /// Deletes the damaged files that this device may delete. This runs after sending, so whatever
    /// this store has of their contents is on the remote again.
    fn delete_spoilt(&mut self) -> Result<()> {
        let (state, mut spoilt, mut told) = (self.state()?, Vec::new(), Vec::new());
        for (file, reading) in self.shelf.read().filter(|(file, _)| self.may_delete(&state, file)) {
            if let Reading::Spoilt(reason) = reading {
                let reason = format!("{reason}; this device has replaced it");
                told.push(Unread { file: file.path().into(), reason, refused: false });
                spoilt.push(file.clone());
            }
        }
        self.report.unread.extend(told);
        self.delete(spoilt)
    }

    pub fn state(&self) -> Result<Arc<State>> {
        self.call.shared.syncing.state()
    }

    pub fn whose(&self, state: &State, file: &File) -> Whose {
        let device = state.roster.device_of(&file.folder);
        match state.roster.standing(&file.folder) {
            _ if file.is_of(self.call.shared.signer().id()) => Whose::Own,
            Standing::Member if device == state.device.as_ref().map(|own| own.id()) => {
                Whose::Former
            }
            Standing::Removed if !state.is_removed() => Whose::Removed,
            _ => Whose::Peer,
        }
    }

    /// A device may delete its own files, those under its earlier signing keys and those of removed
    /// devices, since no other device would clean those up.
    pub fn may_delete(&self, state: &State, file: &File) -> bool {
        self.whose(state, file) != Whose::Peer
    }

    pub fn put(
        &mut self,
        kind: FileKind,
        label: String,
        sealed: Vec<u8>,
        reading: Reading,
    ) -> Result<()> {
        let writer = self.call.shared.signer().id();
        let file = self.link.call(|remote| File::put(remote, writer, kind, label, sealed))?;
        self.shelf.note(self.call, file, reading)
    }

    pub fn delete(&mut self, files: Vec<File>) -> Result<()> {
        files.iter().try_for_each(|file| self.link.call(|remote| remote.delete(file.path())))?;
        self.shelf.remove(self.call, files.into_iter().map(|file| file.listed.path).collect())
    }

    pub fn show_progress(&self, doing: &str, done: u64, total: u64) {
        let progress = Progress { doing: format!("{doing} {}", self.link.location), done, total };
        if self.call.shared.syncing.progress.lock().replace(progress).is_none() {
            self.call.shared.store.signal_change();
        }
    }
}
