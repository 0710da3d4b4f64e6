//! Sums up what a sync brought, by the device that wrote it.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};

use baton_api::review::ReviewKind;
use baton_api::sync::Received;
use baton_log::{Id, WriterId};
use baton_sync::Arrivals;
use itertools::Itertools;

use super::kinds;
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result, review, workspace};
use crate::subjects::device;

/// The review items that devices cause by changing one thing while they are apart.
const CONFLICTS: [ReviewKind; 5] = [
    ReviewKind::Fork,
    ReviewKind::SessionFork,
    ReviewKind::AcceptedTwice,
    ReviewKind::Contradiction,
    ReviewKind::EditAgainstDelete,
];

pub fn describe(call: &Call, new: &Arrivals) -> Result<Vec<Received>> {
    if new.is_empty() {
        return Ok(Vec::new());
    }
    call.read_across(|gate| {
        let (db, mut by_device) = (gate.db, ByDevice::default());
        let sql = "SELECT entry FROM entries JOIN bodies USING (arrival) WHERE arrival >= ? AND arrival < ?";
        for id in new.iter().map(|range| db.column::<Id>(sql, [range.start, range.end])).flatten_ok() {
            let id = id?;
            let Some(header) = baton_log::header(db, id)? else { continue };
            let received = by_device.of(call, header.writer)?;
            let checkpoints = received.records.checkpoints;
            kinds::count(db, &mut received.records, id, &header)?;
            if received.records.checkpoints > checkpoints {
                *received.checkpoints_by_project.entry(workspace::name(db, header.workspace)?).or_default() += 1;
            }
        }

        let sql = "SELECT arrival, writer FROM entries WHERE entry = ?";
        for conflict in CONFLICTS.iter().map(|kind| review::open(gate, Some(*kind))).flatten_ok() {
            let sides = conflict?.records.into_iter().map(|id| db.row::<(u64, [u8; 32])>(sql, [id]));
            let last = sides.flatten_ok().process_results(|sides| sides.max())?;
            if let Some((_, writer)) = last.filter(|(arrival, _)| new.contains(arrival)) {
                by_device.of(call, WriterId(writer))?.conflicts += 1;
            }
        }
        Ok(by_device.received.into_values().collect())
    })
}

#[derive(Default)]
struct ByDevice {
    names: HashMap<WriterId, String>,
    received: BTreeMap<String, Received>,
}

impl ByDevice {
    fn of(&mut self, call: &Call, writer: WriterId) -> Result<&mut Received> {
        let device = match self.names.entry(writer) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(slot) => {
                let name = device::device_name(call, writer)?;
                slot.insert(name.unwrap_or_else(|| "this device".to_owned())).clone()
            }
        };
        Ok(self
            .received
            .entry(device.clone())
            .or_insert(Received { device, ..Received::default() }))
    }
}
