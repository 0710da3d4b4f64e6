//! Works out from the other devices' receipts (their signed statements of what they have) what each
//! of them is not known to have.

use std::collections::{HashMap, HashSet};

use baton_api::sync::{OverCap, Tally};
use baton_log::{Entry, Id};
use baton_sync::Holdings;
use blake3::Hash;
use itertools::Itertools;
use rusqlite::Connection;

use super::kinds;
use super::send::KeptLocal;
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result, blobs};
use crate::subjects::artefact;
use crate::subjects::device::caps;
use crate::subjects::device::chains::Chains;
use crate::subjects::device::receipts::Receipts;
use crate::subjects::device::state::State;

/// What this device would share with another, and that the other is not known to have.
pub struct Lacking {
    pub entries: HashSet<Id>,
    /// The blobs whose bytes or record the other device is not known to have.
    pub blobs: HashSet<Hash>,
}

pub struct Readiness<'a> {
    db: &'a Connection,
    state: &'a State,
    pub receipts: Receipts,
    /// What each device lacks, by its id. A device that has never reported what it has is absent.
    pub lacking: HashMap<Id, Lacking>,
    /// The records of the artefacts that are not excluded from sync, with their hashes and sizes.
    artefacts: Vec<(Hash, u64, Entry)>,
    blobs_here: HashSet<Hash>,
}

impl<'a> Readiness<'a> {
    pub fn load(db: &'a Connection, call: &Call, state: &'a State) -> Result<Self> {
        let mut this = Self {
            db,
            state,
            receipts: Receipts::load(db, &state.roster)?,
            lacking: HashMap::new(),
            artefacts: Vec::new(),
            blobs_here: HashSet::new(),
        };
        if state.is_removed() || state.others().next().is_none() {
            return Ok(this);
        }
        let local = KeptLocal::load(db, state)?;
        this.artefacts = artefact::recorded(db)?;
        this.artefacts.retain(|(.., entry)| !local.keeps(entry));
        this.blobs_here.extend(blobs::in_use(db, call)?);
        this.blobs_here.retain(|hash| call.shared.blobs.path(hash).exists());

        let mut chains = Chains::load(db, baton_log::count(db)?)?;
        for (device, _) in state.others() {
            let Some(holdings) = this.receipts.holdings(device) else { continue };
            let mut entries = HashSet::new();
            for id in chains.not_in(holdings)? {
                let header = baton_log::header(db, id)?;
                entries.extend(header.filter(|it| !local.keeps_body_of(id, it)).map(|_| id));
            }
            let blobs = this.blobs_not_in(holdings, &entries);
            this.lacking.insert(device, Lacking { entries, blobs });
        }
        Ok(this)
    }

    fn blobs_not_in(&self, holdings: &Holdings, lacking: &HashSet<Id>) -> HashSet<Hash> {
        let unrecorded = self.artefacts.iter().filter(|(.., entry)| lacking.contains(&entry.id()));
        let missing = self.blobs_here.iter().filter(|hash| holdings.is_missing(hash));
        unrecorded.map(|(hash, ..)| hash).chain(missing).copied().collect()
    }

    /// Counts what a device is not known to have. `None` if it has never reported what it has.
    pub fn tally(&self, device: Id) -> Result<Option<Tally>> {
        let Some(Lacking { entries, blobs }) = self.lacking.get(&device) else { return Ok(None) };
        // An artefact counts once, whether it is the record, the bytes or both that are lacking.
        let records: HashSet<Id> = self.artefacts.iter().map(|(.., entry)| entry.id()).collect();
        let hashes: HashSet<Hash> = self.artefacts.iter().map(|(hash, ..)| *hash).collect();
        let mut tally = Tally {
            artefacts: blobs.intersection(&hashes).count() as u64,
            other: blobs.difference(&hashes).count() as u64,
            ..Tally::default()
        };
        for &id in entries.difference(&records) {
            if let Some(header) = baton_log::header(self.db, id)? {
                kinds::count(self.db, &mut tally, id, &header)?;
            }
        }
        Ok(Some(tally))
    }

    /// The names of the devices that are not known to have all of the person's erasures.
    pub fn awaiting_erasures(&self) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT entry FROM view_erasures WHERE with_copies";
        let erasures: Vec<Id> = self.db.column(sql, [])?;
        let awaits = |device: &Id| {
            let lacking = self.lacking.get(device);
            erasures.iter().any(|id| lacking.is_none_or(|lacking| lacking.entries.contains(id)))
        };
        let awaiting = self.state.others().filter(|(id, _)| awaits(id));
        Ok(awaiting.map(|(_, device)| device.name.clone()).collect())
    }

    /// The artefacts that a size limit keeps from this device, or from another.
    pub fn over_cap(&self) -> Vec<OverCap> {
        let (state, receipts) = (self.state, &self.receipts);
        let over_cap = |(hash, size, _): &(Hash, u64, Entry)| {
            let is_here = self.blobs_here.contains(hash);
            let lacks =
                |device: Id| self.lacking.get(&device).is_none_or(|it| it.blobs.contains(hash));
            let capped_by = if !is_here {
                caps::keeping_away(state, receipts, hash, *size)
            } else if state.others().any(|(device, _)| lacks(device)) {
                caps::below(state, receipts, *size, lacks)
            } else {
                return None;
            };
            let artefact_id = artefact::ids_of(&[*hash]).pop()?;
            (!capped_by.is_empty()).then_some(OverCap {
                artefact_id,
                size_bytes: *size,
                is_here,
                capped_by,
            })
        };
        self.artefacts.iter().unique_by(|(hash, ..)| *hash).filter_map(over_cap).collect()
    }
}
