//! Syncs the bytes of artefacts. They are sent separately from their records, as files called
//! parts, and the joined parts are verified against the artefact's hash.

use std::collections::{HashMap, HashSet};
use std::io::{Read, Seek, SeekFrom, Write};
use std::time::Duration;

use baton_log::{Blob, Id, Transit};
use baton_sync::{File, FileKind, FolderOwner, PART_BYTES, Refusal, part_labels, seal, unseal};
use blake3::Hash;
use itertools::Itertools;
use rusqlite::Connection;

use super::remote_files::{self, ReadResult};
use super::round::Round;
use super::send::{KeptLocal, sealing_key};
use super::{carry, held, roster};
use crate::kernel::{Call, Result, blobs};
use crate::subjects::artefact;
use crate::subjects::device::state::State;

struct ArtefactParts {
    hash: Hash,
    size: u64,
    labels: Vec<String>,
    /// Whether the artefact's blob is on this device and not known to be damaged.
    is_here: bool,
    may_leave: bool,
    /// If the blob is part of a snapshot, a log entry that sends that snapshot to other devices.
    parcel: Option<Id>,
}

impl Round<'_> {
    pub(super) fn receive_artefacts(&mut self) -> Result<()> {
        let state = self.state()?;
        self.check_own_parts(&state)?;
        let there = self.intact_parts(&state);
        let artefacts = self.artefacts(&state)?.into_iter();
        for wanted in artefacts.filter(|one| !one.is_here && one.size <= state.artefact_cap_bytes) {
            let parts = wanted.labels.iter().map(|label| there.get(label).cloned());
            if let Some(parts) = parts.collect::<Option<Vec<File>>>() {
                self.receive_artefact(&state, &wanted, parts)?;
            }
        }
        Ok(())
    }

    fn receive_artefact(
        &mut self,
        state: &State,
        wanted: &ArtefactParts,
        parts: Vec<File>,
    ) -> Result<()> {
        let keys = self.call.keys(state)?;
        let mut transit = Transit::begin(self.call.shared.environment.home.path())?;
        let mut hasher = blake3::Hasher::new();
        for part in &parts {
            self.show_progress("Receiving an artefact from", hasher.count(), wanted.size);
            match self.link.get(part)?.map(|sealed| unseal(&sealed?, &keys)) {
                None => return Ok(()),
                Some(Err(refusal)) => return self.refuse(state, part.clone(), &refusal),
                Some(Ok(bytes)) => {
                    hasher.update(&bytes);
                    transit.file.write_all(&bytes)?;
                }
            }
        }
        if hasher.finalize() != wanted.hash {
            return parts
                .into_iter()
                .try_for_each(|part| self.refuse(state, part, &Refusal::Altered));
        }
        self.call.shared.blobs.keep(&transit.path())?;
        match wanted.parcel {
            Some(_) => self.report.snapshot_files_received += 1,
            None => self.report.artefacts_received += 1,
        }
        // The artefact may have been erased during the download, in which case its blob must be
        // deleted again.
        if self.call.read(|db| is_needed(db, wanted))? {
            return Ok(());
        }
        blobs::sweep(self.call)
    }

    pub(super) fn send_artefacts(&mut self) -> Result<()> {
        let state = self.state()?;
        if state.is_removed() {
            return Ok(());
        }
        let (there, artefacts) = (self.intact_parts(&state), self.artefacts(&state)?);
        for wanted in artefacts.iter().filter(|one| one.is_to_be_sent(&state)) {
            let missing =
                (0..).zip(&wanted.labels).filter(|(_, label)| !there.contains_key(*label));
            let missing: Vec<(u64, &String)> = missing.collect();
            if missing.is_empty() {
                continue;
            }
            let Blob::Sound(mut blob) =
                self.call.shared.blobs.open(&wanted.hash, Duration::ZERO)?
            else {
                continue;
            };
            for (part, label) in missing {
                self.show_progress("Sending an artefact to", part * PART_BYTES, wanted.size);
                let mut bytes = Vec::new();
                blob.seek(SeekFrom::Start(part * PART_BYTES))?;
                (&blob).take(PART_BYTES).read_to_end(&mut bytes)?;
                let sealed = seal(&bytes, &[sealing_key(&state)?.to_owned()])?;
                self.put(FileKind::Part, label.clone(), sealed, ReadResult::Part)?;
            }
            match wanted.parcel {
                Some(_) => self.report.snapshot_files_sent += 1,
                None => self.report.artefacts_sent += 1,
            }
        }
        Ok(())
    }

    /// Deletes from the remote the pieces of artefacts that no record needs. Nothing is deleted
    /// while a file of log entries is still waiting to be read, since it may hold such a record.
    pub(super) fn delete_unused_parts(&mut self, may_go: fn(FolderOwner) -> bool) -> Result<()> {
        let state = &*self.state()?;
        let is_waiting = self.remote_files.unread().iter().any(|file| !file.refused);
        if state.is_removed() || is_waiting || self.has_unreadable_folder {
            return Ok(());
        }
        let held = self.call.read(held::all)?.into_iter().flat_map(|entry| {
            artefact::described(&entry).into_iter().chain(carry::described(&entry))
        });
        let held = held.flat_map(|(hash, size)| part_labels(state.roster.circle(), &hash, size));
        let recorded: HashSet<String> =
            self.artefacts(state)?.into_iter().flat_map(|one| one.labels).chain(held).collect();
        let is_unused = |file: &&File| {
            file.kind == FileKind::Part
                && !recorded.contains(&file.label)
                && may_go(self.owner(state, file))
        };
        self.delete(
            self.remote_files.all().map(|(file, _)| file).filter(is_unused).cloned().collect(),
        )
    }

    /// Verifies the pieces of artefacts from this device that have changed on the remote since they
    /// were uploaded. A damaged piece is marked, so that it is sent again.
    fn check_own_parts(&mut self, state: &State) -> Result<()> {
        let writer = self.call.shared.signer().id();
        let changed = self.remote_files.due(FileKind::Part, &[roster::mark(state)]).into_iter();
        for part in changed.filter(|part| part.is_of(writer)) {
            match self.link.get(&part)? {
                None => {}
                Some(Ok(_)) => self.remote_files.note(self.call, part, ReadResult::Part)?,
                Some(Err(refusal)) => self.refuse(state, part, &refusal)?,
            }
        }
        Ok(())
    }

    fn refuse(&mut self, state: &State, part: File, refusal: &Refusal) -> Result<()> {
        self.remote_files.note(self.call, part, ReadResult::refused(refusal, roster::mark(state)))
    }

    /// The remote's artefact parts that are not known to be damaged, by label.
    fn intact_parts(&self, state: &State) -> HashMap<String, File> {
        let put = self.remote_files.read().filter(|(_, result)| **result == ReadResult::Part);
        let parts = self.remote_files.due(FileKind::Part, &[roster::mark(state)]).into_iter();
        parts
            .chain(put.map(|(file, _)| file.clone()))
            .map(|file| (file.label.clone(), file))
            .collect()
    }

    fn artefacts(&self, state: &State) -> Result<Vec<ArtefactParts>> {
        self.call.read(|db| artefacts(db, self.call, state))
    }
}

impl ArtefactParts {
    fn is_to_be_sent(&self, state: &State) -> bool {
        self.is_here && self.may_leave && self.size <= state.artefact_cap_bytes
    }
}

fn artefacts(db: &Connection, call: &Call, state: &State) -> Result<Vec<ArtefactParts>> {
    let (local, records) = (KeptLocal::load(db, state)?, artefact::recorded(db)?);
    let damaged = call.shared.blobs.known_damaged();
    let of_artefacts =
        records.into_iter().map(|(hash, size, entry)| ((hash, size), (local.keeps(&entry), None)));
    let of_parcels = (carry::recorded(db)?.into_iter()).map(|(hash, size, id, header)| {
        ((hash, size), (local.keeps_body_of(id, &header), Some(id)))
    });
    let by_hash = of_artefacts.chain(of_parcels).into_group_map();
    let wanted = by_hash.into_iter().map(|((hash, size), holders)| ArtefactParts {
        labels: part_labels(state.roster.circle(), &hash, size),
        is_here: call.shared.blobs.path(&hash).exists() && !damaged.contains(&hash),
        may_leave: !holders.iter().all(|(is_kept_local, _)| *is_kept_local),
        parcel: holders.iter().find_map(|(_, parcel)| *parcel),
        hash,
        size,
    });
    Ok(wanted.collect())
}

fn is_needed(db: &Connection, blob: &ArtefactParts) -> Result<bool> {
    let has_parcel = blob.parcel.map_or(Ok(None), |entry| baton_log::has_body(db, entry))?;
    Ok(has_parcel == Some(true) || artefact::is_recorded(db, &blob.hash)?)
}

/// The hex hashes of the artefacts that are due to be synced, and that some remote lacked at its
/// last sync.
pub fn unsent_artefacts(db: &Connection, call: &Call) -> Result<HashSet<String>> {
    let (state, mut unsent) = (call.syncing().state()?, HashSet::new());
    if state.device.is_none() || state.is_removed() {
        return Ok(unsent);
    }
    let artefacts = artefacts(db, call, &state)?;
    for remote in &state.remotes {
        let there = remote_files::remembered_parts(db, &remote.to_string())?;
        let waits = |one: &&ArtefactParts| {
            one.is_to_be_sent(&state) && !one.labels.iter().all(|label| there.contains(label))
        };
        unsent.extend(artefacts.iter().filter(waits).map(|one| one.hash.to_string()));
    }
    Ok(unsent)
}
