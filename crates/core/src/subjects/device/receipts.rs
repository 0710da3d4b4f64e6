//! What each paired device last said that it has. A device that has said nothing counts as having nothing.

use std::collections::BTreeMap;

use baton_log::{Id, WriterId};
use baton_sync::{Holdings, Receipt, Roster, Standing};
use jiff::Timestamp;
use rusqlite::Connection;

use super::chains::Chains;
use super::state::State;
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result, Tx};

/// `seen` is when a device's receipt (its statement of what it has) arrived here. It is used in place of the receipt's
/// own time if that device's clock is fast.
pub const TABLE: &str = "CREATE TABLE receipts (
    writer BLOB PRIMARY KEY, serial INTEGER NOT NULL, seen INTEGER NOT NULL, receipt BLOB NOT NULL);";

/// The current receipt (a signed statement of what the device has) of each device that is still paired, this one
/// included.
pub struct Receipts(BTreeMap<Id, (Receipt, i64)>);

impl Receipts {
    pub fn load(db: &Connection, roster: &Roster) -> Result<Self> {
        let sql = "SELECT receipt, seen FROM receipts ORDER BY serial, writer";
        let of_member = |(bytes, seen_ms): (Vec<u8>, i64)| {
            let receipt = Receipt::decode(&bytes)?;
            let writer = receipt.writer.fingerprint();
            let device = roster.device_of(&writer)?;
            (roster.standing(&writer) == Standing::Member).then_some((device, (receipt, seen_ms)))
        };
        // A device has a receipt for each signing key that it has used. The last to be inserted replaces the others.
        let mut latest = BTreeMap::new();
        latest.extend(db.rows(sql, [])?.into_iter().filter_map(of_member));
        Ok(Self(latest))
    }

    pub fn all(&self) -> impl Iterator<Item = (Id, &Receipt)> {
        self.0.iter().map(|(device, (receipt, _))| (*device, receipt))
    }

    pub fn of(&self, device: Id) -> Option<&Receipt> {
        self.0.get(&device).map(|(receipt, _)| receipt)
    }

    pub fn holdings(&self, device: Id) -> Option<&Holdings> {
        self.of(device).map(|receipt| &receipt.holdings)
    }

    pub fn synced_at(&self, device: Id) -> Option<Timestamp> {
        let (receipt, seen_ms) = self.0.get(&device)?;
        Timestamp::from_millisecond(receipt.synced_ms.min(*seen_ms)).ok()
    }
}

/// The latest receipt that was signed with one key.
pub fn signed_by(db: &Connection, writer: WriterId) -> Result<Option<Receipt>> {
    let bytes = db.value::<Vec<u8>>("SELECT receipt FROM receipts WHERE writer = ?", [writer.0])?;
    Ok(bytes.and_then(|bytes| Receipt::decode(&bytes)))
}

/// Stores a receipt, unless a later one with the same signing key is stored.
pub fn keep(tx: &Tx<'_>, receipt: &Receipt) -> Result<()> {
    let sql = "REPLACE INTO receipts SELECT ?1, ?2, ?3, ?4
               WHERE NOT EXISTS (SELECT 1 FROM receipts WHERE writer = ?1 AND serial >= ?2)";
    tx.db.run(sql, (receipt.writer.0, receipt.serial, tx.now.as_millisecond(), receipt.encode()))
}

pub fn forget_all(call: &Call) -> Result<()> {
    call.write_aside(|tx| tx.db.run("DELETE FROM receipts", []))
}

/// The paired devices that are known to have all of these entries.
pub fn devices_with(db: &Connection, state: &State, entries: &[Id]) -> Result<Vec<Id>> {
    let receipts = Receipts::load(db, &state.roster)?;
    let (mut chains, mut devices) = (Chains::load(db, baton_log::count(db)?)?, Vec::new());
    for (device, receipt) in receipts.all() {
        let lacking = chains.not_in(&receipt.holdings)?;
        if !entries.iter().any(|entry| lacking.contains(entry)) {
            devices.push(device);
        }
    }
    Ok(devices)
}
