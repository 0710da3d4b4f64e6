//! Deletes expired data. Reads hide a record as soon as it expires, but its bytes are deleted only
//! after a grace period, so that a wrong clock destroys nothing at once.

use std::collections::HashSet;

use baton_api::erasure::{Tidied, Tidy};
use baton_log::Id;
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use crate::kernel::Expiring;
use crate::kernel::erasure::Erasure;
use crate::kernel::sql::{self, IdList, Sql};
use crate::kernel::{Call, Result, Tx, blobs, boundary, clock, search};

/// How long expired data is kept. It is counted from when this device first saw the data as
/// expired, not from the data's own dates, which a wrong clock may have written.
const GRACE: SignedDuration = SignedDuration::from_hours(7 * 24);
/// How long the clock must keep running forward from a time before that time is trusted for
/// deleting data.
const CLOCK_TRUST_DELAY: SignedDuration = SignedDuration::from_hours(24);

pub fn tidy(call: &Call, input: Tidy) -> Result<Tidied> {
    call.shared.subjects.iter().try_for_each(|subject| (subject.tidy)(call))?;
    let tidied = call.write(move |tx| {
        if let Some(then) = trusted_time(tx, "audit clock", GRACE)? {
            boundary::audit::prune(tx, then)?;
        }
        let now = if input.cautious {
            trusted_time(tx, "clock", CLOCK_TRUST_DELAY)?
        } else {
            Some(tx.now)
        };
        Ok(Tidied { entries_erased: now.map_or(Ok(0), |now| reap(tx, now))? })
    })?;
    blobs::sweep(call)?;
    super::finish(call)?;
    Ok(tidied)
}

/// Records what has expired, deletes what was past its grace period at `now`, and returns the
/// number of entries erased.
fn reap(tx: &Tx<'_>, now: Timestamp) -> Result<usize> {
    let (mut entries, mut rows) = (Vec::new(), Vec::new());
    for expiring in tx.shared.subjects.iter().filter_map(|subject| subject.expiring) {
        match expiring {
            Expiring::Entries { find } => entries.extend(find(tx)?),
            Expiring::Rows { find, delete } => rows.push((find(tx)?, delete)),
        }
    }
    let spared = spared(tx, &entries)?;
    entries.retain(|entry| !spared.contains(entry));

    let expired = rows.iter().flat_map(|(ids, _)| ids).chain(&entries).copied().collect_vec();
    let overdue = past_grace_period(tx, &expired, now)?;
    for (mut ids, delete) in rows {
        ids.retain(|id| overdue.contains(id));
        delete(tx, &ids)?;
    }
    search::forget_queued(tx.db)?;
    entries.retain(|id| overdue.contains(id));
    let erasure = Erasure { entries, ..Erasure::default() };
    if !erasure.entries.is_empty() {
        erasure.carry_out(tx, Id::NONE)?;
    }
    Ok(erasure.entries.len())
}

/// The expired log entries that must not be erased yet.
fn spared(tx: &Tx<'_>, expired: &[Id]) -> Result<HashSet<Id>> {
    // Keep a copy that was itself copied. It is the only link from the original to the later copy,
    // and erasing the original has to follow that link.
    let sql = "SELECT entry FROM view_copies JOIN entries USING (entry)
               WHERE entry IN (SELECT source FROM view_copies) OR subject IN (SELECT source FROM view_copies)";
    let mut spared: HashSet<Id> = tx.db.column(sql, [])?.into_iter().collect();
    for subject in tx.shared.subjects.iter() {
        spared.extend((subject.spare)(tx, expired)?);
    }
    Ok(spared)
}

/// Returns the ids in `expired` whose grace period had ended at `now`. Also starts the grace period
/// for newly expired ids, and cancels it for ids that are no longer expired.
fn past_grace_period(tx: &Tx<'_>, expired: &[Id], now: Timestamp) -> Result<HashSet<Id>> {
    let [steady_since, seen, cutoff] =
        [clock::steady_since(tx), tx.now, now - GRACE].map(Timestamp::as_millisecond);
    let sql = "DELETE FROM spent WHERE since NOT BETWEEN ? AND ? OR id NOT IN (SELECT unhex(value) FROM json_each(?))";
    tx.db.run(sql, (steady_since, seen, IdList(expired)))?;
    let sql = "INSERT OR IGNORE INTO spent SELECT unhex(value), ? FROM json_each(?)";
    tx.db.run(sql, (seen, IdList(expired)))?;
    Ok(tx.db.column("SELECT id FROM spent WHERE since <= ?", [cutoff])?.into_iter().collect())
}

/// Returns a past clock time that is safe to delete by, or `None` if there is none yet.
///
/// The time stored under `name` is returned once the clock is `delay` past it, and the current
/// time is stored for the next round. If the clock has gone back, the stored time is discarded. So
/// a clock that jumps ahead briefly deletes nothing.
fn trusted_time(tx: &Tx<'_>, name: &str, delay: SignedDuration) -> Result<Option<Timestamp>> {
    let sql = "SELECT CAST(value AS INTEGER) FROM properties WHERE name = ?";
    let reading = tx.db.value(sql, [name])?.map(sql::time).filter(|reading| *reading <= tx.now);
    if reading.is_some_and(|reading| tx.now.duration_since(reading) < delay) {
        return Ok(None);
    }
    tx.db.run("REPLACE INTO properties VALUES (?, ?)", (name, tx.now.as_millisecond()))?;
    Ok(reading)
}
