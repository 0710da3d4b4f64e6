//! A sync in one direction, without a remote: the list of paired devices and the encrypted log
//! entries that travel inside a handoff file.
//!
//! An entry is stored only after the one before it in its chain, and a header without its body would
//! hide the revision that it replaces. So a paired device cannot take just the handed-over entries,
//! and gets all that a remote would have given it.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use baton_api::Error;
use baton_log::{Header, Id, Signer, WriterId};
use baton_sync::{File, FileKind, Holdings, Listed, Pack, RosterFile};
use itertools::Itertools;
use rusqlite::Connection;

use super::send::{KeptLocal, sealing_key};
use super::{receive, roster};
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result};
use crate::subjects::device::chains::Chains;
use crate::subjects::device::receipts::Receipts;
use crate::subjects::device::state::State;
use crate::subjects::handoff;
use crate::transfer::intake;

pub struct CatchUp<'a> {
    call: &'a Call,
    state: Arc<State>,
    local: KeptLocal,
    /// The entries whose bodies go even if their project is excluded from sync.
    handed_over: HashSet<Id>,
    /// The positions in the log of the entries that are still to be packed.
    arrivals: VecDeque<u64>,
}

impl<'a> CatchUp<'a> {
    /// Starts the part of a handoff file that is for paired devices. Returns `None` if this device
    /// is not paired.
    pub fn begin(call: &'a Call, handed_over: HashSet<Id>) -> Result<Option<Self>> {
        if call.syncing().state()?.require_member().is_err() {
            return Ok(None);
        }
        let _guard = call.syncing().exclusive.lock();
        // After a restore, this is what tells the other devices of the new signing key.
        roster::make_due_changes(call)?;
        let state = call.syncing().state()?;
        let local = call.read(|db| KeptLocal::load(db, &state))?;
        Ok(Some(Self {
            call,
            state,
            local,
            handed_over,
            arrivals: (1..=call.entries()?).collect(),
        }))
    }

    pub fn entries_left(&self) -> usize {
        self.arrivals.len()
    }

    /// Leaves out the entries that every other device has said it has. A device that has gone back
    /// to a backup since then gets the work only with its next sync.
    pub fn skip_what_all_have(&mut self) -> Result<()> {
        let lacking = self.call.read(|db| {
            let receipts = Receipts::load(db, &self.state.roster)?;
            let holdings = self.state.others().map(|(device, _)| receipts.holdings(device));
            let holdings: Option<Vec<_>> = holdings.collect();
            let Some(holdings) = holdings.filter(|all| !all.is_empty()) else { return Ok(None) };
            let lacking = holdings.into_iter().map(|holdings| self.lacking(db, holdings));
            lacking.flatten_ok().collect::<Result<HashSet<_>>>().map(Some)
        })?;
        self.arrivals
            .retain(|arrival| lacking.as_ref().is_none_or(|lacking| lacking.contains(arrival)));
        Ok(())
    }

    /// The positions in the log of the headers and bodies that a device with these `holdings` needs.
    fn lacking(&self, db: &Connection, holdings: &Holdings) -> Result<Vec<u64>> {
        let mut read = HashMap::new();
        for header in
            holdings.read_up_to.iter().filter_map(|id| baton_log::header(db, *id).transpose())
        {
            let Header { writer, sequence, .. } = header?;
            read.insert(writer, sequence.min(read.get(&writer).copied().unwrap_or(sequence)));
        }
        let mut lacking = Vec::new();
        for writer in db.column::<[u8; 32]>("SELECT DISTINCT writer FROM entries", [])? {
            let sql = "SELECT arrival FROM entries WHERE writer = ? AND sequence > ?";
            lacking.extend(
                db.column::<u64>(sql, (writer, read.get(&WriterId(writer)).unwrap_or(&0)))?,
            );
        }
        for id in Chains::load(db, baton_log::count(db)?)?.not_in(holdings)? {
            if baton_log::header(db, id)?.is_some_and(|header| self.sends_body(id, &header)) {
                lacking.extend(baton_log::arrival(db, id)?);
            }
        }
        Ok(lacking)
    }

    fn sends_body(&self, entry: Id, header: &Header) -> bool {
        self.handed_over.contains(&entry) || !self.local.keeps_body_of(entry, header)
    }

    /// The list of paired devices with every shared key, encrypted for the other devices.
    pub fn roster(&self, signer: &Signer) -> Result<Vec<u8>> {
        let (call, roster) = (self.call, &self.state.roster);
        // The group's key serves a device that has joined since this one last synced.
        let readers = self.state.others().map(|(_, device)| device.public_key.recipient.clone());
        let readers = readers.chain([sealing_key(&self.state)?.to_owned()]).collect_vec();
        let with_secret =
            |id| handoff::keys::find(call, id).map(|found| found.map(|secret| (id, secret)));
        let roster_file = RosterFile {
            roster: roster.entries().to_vec(),
            keys: call.keys(&self.state)?,
            handoff_keys: handoff::keys::all(call)?
                .into_iter()
                .map(with_secret)
                .flatten_ok()
                .try_collect()?,
            ..RosterFile::default()
        };
        Ok(roster_file.seal(signer, &readers)?)
    }

    pub fn next_pack(&mut self, signer: &Signer) -> Result<Option<Vec<u8>>> {
        let mut pack = Pack::default();
        self.call.read(|db| {
            while !pack.is_full()
                && let Some(arrival) = self.arrivals.pop_front()
            {
                let Some(mut entry) = baton_log::nth(db, arrival)? else { continue };
                if !self.sends_body(entry.id(), &entry.header) {
                    entry.body = None;
                }
                pack.add(entry);
            }
            Ok(())
        })?;
        if pack.is_empty() {
            return Ok(None);
        }
        Ok(Some(pack.seal(signer, sealing_key(&self.state)?)?))
    }
}

/// Stores a list of paired devices that `signer` encrypted. A list that is meant for other devices
/// is ignored.
pub fn take_roster(call: &Call, signer: WriterId, sealed: &[u8]) -> Result<()> {
    let state = call.syncing().state()?;
    let Some(device) = &state.device else { return Ok(()) };
    let _guard = call.syncing().exclusive.lock();
    let mut keys = call.keys(&state)?;
    keys.push(call.secret_key(&device.recipient)?);
    match RosterFile::open(&file_of(signer, FileKind::RosterFile), sealed, &keys) {
        Ok((_, roster_file)) => roster::take(call, signer, roster_file).map(drop),
        Err(_) => Ok(()),
    }
}

/// Stores the batches of log entries that `signer`, a paired device, encrypted.
pub fn take_packs(
    call: &Call,
    signer: WriterId,
    packs: impl Iterator<Item = Result<Vec<u8>>>,
) -> Result<()> {
    let mut packs = packs.peekable();
    if packs.peek().is_none() || call.syncing().state()?.device.is_none() {
        return Ok(());
    }
    let _guard = call.syncing().exclusive.lock();
    let state = call.syncing().state()?;
    let (keys, file) = (call.keys(&state)?, file_of(signer, FileKind::Pack));
    intake::then_reconcile(call, || {
        for sealed in packs {
            let entries = Pack::open(&file, &sealed?, &keys).map_err(|refusal| {
                let cause = format!("The envelope's records cannot be read: {refusal}.");
                Error::invalid(cause, "Run `baton sync`, and try again.")
            })?;
            let state = state.clone();
            intake::in_batches(call, entries, move |tx, turn| receive::take(tx, &state, turn))?;
        }
        Ok(())
    })
}

/// Describes a part of a handoff file as the file that `signer` would have put on a sync remote.
fn file_of(signer: WriterId, kind: FileKind) -> File {
    let listed = Listed { path: String::new(), size: 0, stamp: String::new() };
    File { kind, listed, folder: signer.fingerprint(), label: String::new() }
}
