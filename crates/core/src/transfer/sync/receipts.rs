//! Exchanges receipts, in which each device says what it has.
//!
//! A device keeps one file of receipts on each remote: its own, and those of other devices that the remote would
//! otherwise lack. It replaces the file when a device's holdings have changed, and else once a day, to show that it
//! still syncs. Reading a receipt changes no holdings, so receipts never answer each other.

use std::collections::BTreeMap;

use baton_log::{Id, WriterId};
use baton_sync::{File, FileKind, FolderOwner, Holdings, Receipt, Refusal, Standing};
use itertools::Itertools;
use jiff::SignedDuration;
use rangemap::RangeSet;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::remote_files::ReadResult;
use super::roster;
use super::round::Round;
use super::send::sealing_key;
use crate::kernel::sql::{self, Sql};
use crate::kernel::{Call, Result, blobs};
use crate::subjects::device::chains::Chains;
use crate::subjects::device::receipts::{self, Receipts};
use crate::subjects::device::state::State;

const RENEWED_AFTER: SignedDuration = SignedDuration::from_hours(24);

/// What is remembered of a receipt in a file on a remote.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Posted {
    writer: WriterId,
    serial: i64,
    holdings: Id,
}

impl Posted {
    fn of(receipt: &Receipt) -> Self {
        Self { writer: receipt.writer, serial: receipt.serial, holdings: receipt.holdings.digest() }
    }

    /// Whether a remote that has this receipt (a device's statement of what it has) does not also need `other`.
    fn is_as_new_as(&self, other: &Self) -> bool {
        self.writer == other.writer && self.serial >= other.serial
    }

    /// Whether `other` differs from this receipt in its date alone.
    fn has_holdings_of(&self, other: &Self) -> bool {
        self.writer == other.writer && self.holdings == other.holdings
    }
}

impl Round<'_> {
    pub(super) fn read_receipts(&mut self) -> Result<()> {
        let state = self.state()?;
        let mark = roster::mark(&state);
        for file in self.remote_files.due(FileKind::Receipts, &[mark]) {
            let opened = match state.roster.standing(&file.folder) {
                Standing::Unknown => Err(Refusal::Foreign),
                Standing::Removed => Ok(Vec::new()),
                // A removed device lacks the key, and has no use for other devices' reports of what they have.
                Standing::Member if state.is_removed() => Ok(Vec::new()),
                Standing::Member => {
                    let Some(sealed) = self.link.get(&file)? else { continue };
                    let keys = self.call.keys(&state)?;
                    sealed.and_then(|sealed| Receipt::open_all(&file, &sealed, &keys))
                }
            };
            let result = match opened {
                Err(refusal) => ReadResult::refused(&refusal, mark),
                Ok(all) => {
                    let posted = all.iter().map(Posted::of).collect();
                    self.call.write_aside(move |tx| {
                        all.iter().try_for_each(|one| receipts::keep(tx, one))
                    })?;
                    ReadResult::Receipts(posted)
                }
            };
            self.remote_files.note(self.call, file, result)?;
        }
        Ok(())
    }

    /// Uploads a receipt that says what this device has, counting only the first `entries` of its log. Those are on the
    /// remote by now, so the devices that read the receipt will know the entries that it names.
    pub(super) fn upload_receipts(&mut self, entries: u64) -> Result<()> {
        let (call, state) = (self.call, self.state()?);
        if state.is_removed() {
            return Ok(());
        }
        let own = own_receipt(call, &state, entries)?;
        let known = call.read(|db| Receipts::load(db, &state.roster))?;
        let (mut ours, mut theirs, mut outdated) = (None, Vec::new(), Vec::<File>::new());
        for (file, result) in self.remote_files.read() {
            let ReadResult::Receipts(posted) = result else { continue };
            match self.owner(&state, file) {
                FolderOwner::Peer => theirs.extend(posted),
                FolderOwner::Own if ours.is_none() && posted.contains(&Posted::of(&own)) => {
                    ours = Some((file, posted))
                }
                _ => outdated.push(file.clone()),
            }
        }

        let others = state.others().filter_map(|(device, _)| known.of(device));
        let mut relayed = others.map(|receipt| (receipt, Posted::of(receipt))).collect_vec();
        relayed.retain(|(_, latest)| !theirs.iter().any(|it| it.is_as_new_as(latest)));
        let is_current = ours.is_some_and(|(_, posted)| {
            let there = || posted.iter().chain(theirs.iter().copied());
            relayed.iter().all(|(_, latest)| {
                there().any(|it| it.is_as_new_as(latest) || it.has_holdings_of(latest))
            })
        });
        if !is_current {
            outdated.extend(ours.map(|(file, _)| file.clone()));
            let all =
                [&own].into_iter().chain(relayed.iter().map(|(receipt, _)| *receipt)).collect_vec();
            let sealed = Receipt::seal_all(&all, &call.shared.signer(), sealing_key(&state)?)?;
            let posted = all.into_iter().map(Posted::of).collect();
            self.put(FileKind::Receipts, "0".into(), sealed, ReadResult::Receipts(posted))?;
        }
        self.delete(outdated)
    }
}

/// A fingerprint of the stored receipts. It also changes when this device's own is due for renewal.
pub fn mark(call: &Call) -> Result<Id> {
    call.read(|db| {
        let own = receipts::signed_by(db, call.shared.signer().id())?;
        let serials: Vec<i64> = db.column("SELECT serial FROM receipts ORDER BY writer", [])?;
        let is_due = own.is_none_or(|own| is_old(call, &own));
        Ok(Id::derive("receipts", &[&serde_json::to_vec(&(serials, is_due))?]))
    })
}

fn is_old(call: &Call, receipt: &Receipt) -> bool {
    call.now.duration_since(sql::time(receipt.synced_ms)).abs() >= RENEWED_AFTER
}

/// This device's receipt: its signed statement of what it has. A new receipt is signed only if the last is out of date.
fn own_receipt(call: &Call, state: &State, entries: u64) -> Result<Receipt> {
    let (signer, device) = (call.shared.signer(), state.device()?.id());
    let (holdings, last, standing) = call.read(|db| {
        let standing = Receipts::load(db, &state.roster)?.of(device).cloned();
        Ok((holdings(db, call, state, entries)?, receipts::signed_by(db, signer.id())?, standing))
    })?;
    // A receipt from before a restore may claim more than this store has now, so a receipt with a higher serial number
    // must replace it. A receipt from a copy of this data folder is left to stand, or the two folders would replace
    // each other's receipts for ever.
    let is_outranked = standing.as_ref().is_some_and(|standing| {
        standing.holdings != holdings && call.shared.own_writers().contains(&standing.writer)
    });
    if let Some(last) =
        last.filter(|last| last.holdings == holdings && !is_old(call, last) && !is_outranked)
    {
        return Ok(last);
    }
    // Use the clock in the serial number, so that it exceeds that of any earlier receipt that a restored store has not
    // seen.
    let now_ms = call.now.as_millisecond();
    let serial = standing.map_or(0, |standing| standing.serial.saturating_add(1)).max(now_ms);
    let receipt = Receipt::sign(&signer, serial, now_ms, holdings);
    call.write_aside(move |tx| receipts::keep(tx, &receipt).map(|()| receipt))
}

fn holdings(db: &Connection, call: &Call, state: &State, entries: u64) -> Result<Holdings> {
    let mut chains = Chains::load(db, entries)?;
    let mut read_up_to = Vec::new();
    for end in chains.ends()? {
        // Other devices may hold a removed device's last entries for review, and so know only those before them.
        let accepted = chains.back_to(end, |_, header| !state.roster.holds(header))?;
        read_up_to.extend([end].into_iter().chain(accepted));
    }

    let sql = "SELECT writer, sequence FROM entries WHERE arrival NOT IN (SELECT arrival FROM bodies)
               AND NOT EXISTS (SELECT 1 FROM view_erasures WHERE target IN (entries.entry, entries.subject))";
    let mut bare = BTreeMap::<WriterId, RangeSet<u64>>::new();
    for (writer, sequence) in db.rows::<([u8; 32], u64)>(sql, [])? {
        bare.entry(WriterId(writer)).or_default().insert(sequence..sequence + 1);
    }

    let damaged = call.shared.blobs.known_damaged();
    let mut missing = blobs::in_use(db, call)?;
    missing.retain(|hash| damaged.contains(hash) || !call.shared.blobs.path(hash).exists());
    Ok(Holdings {
        read_up_to: read_up_to.into_iter().sorted().dedup().collect(),
        bare: bare
            .into_iter()
            .map(|(writer, ranges)| (writer, ranges.into_iter().collect()))
            .collect(),
        missing_blobs: missing.iter().map(|hash| Id::from_hash(hash.as_bytes())).sorted().collect(),
        artefact_cap_bytes: state.artefact_cap_bytes,
    })
}
