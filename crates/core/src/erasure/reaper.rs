//! Deletes expired data. Reads hide a record as soon as it expires, but its bytes are deleted only
//! after a grace period, so that a wrong clock destroys nothing at once.

use std::collections::HashSet;

use baton_api::erasure::{Tidied, Tidy};
use baton_log::Id;
use jiff::{SignedDuration, Timestamp};

use super::Erasure;
use crate::call::Tx;
use crate::sql::{self, IdList, Sql};
use crate::{Call, Result, artefact, boundary, clock, conversation, handoff, session, sync, work};

/// How long expired data is kept. It is counted from when this device first saw the data as
/// expired, not from the data's own dates, which a wrong clock may have written.
const GRACE: SignedDuration = SignedDuration::from_hours(7 * 24);
/// How long the clock must keep running forward from a time before that time is trusted for
/// deleting data.
const CLOCK_TRUST_DELAY: SignedDuration = SignedDuration::from_hours(24);
/// How long a request id is kept to detect retries, which come within moments. Read marks, below,
/// are kept for as long as an agent's run is likely to last.
const REQUESTS_KEPT: SignedDuration = SignedDuration::from_hours(24);
const READ_MARKS_KEPT: SignedDuration = SignedDuration::from_hours(30 * 24);

pub fn tidy(call: &Call, input: Tidy) -> Result<Tidied> {
    call.shared.salience.save(&call.shared.store)?;
    clock::remember(call)?;
    let tidied = call.write(move |tx| {
        let before = |age: SignedDuration| (tx.now - age).as_millisecond();
        tx.db.run("DELETE FROM requests WHERE time < ?", [before(REQUESTS_KEPT)])?;
        tx.db.run("DELETE FROM read_marks WHERE time < ?", [before(READ_MARKS_KEPT)])?;
        conversation::forget_forbidden(tx)?;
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
    artefact::sweep(call)?;
    super::finish(call)?;
    Ok(tidied)
}

/// Records what has expired, deletes what was past its grace period at `now`, and returns the
/// number of entries erased.
fn reap(tx: &Tx<'_>, now: Timestamp) -> Result<usize> {
    let mut entries = expired_entries(tx)?;
    let mut conversations = conversation::spent(tx, |work| work::is_open(tx.db, work))?;
    let overdue = past_grace_period(tx, &[entries.as_slice(), &conversations].concat(), now)?;
    entries.retain(|id| overdue.contains(id));
    conversations.retain(|id| overdue.contains(id));

    conversation::expire(tx, &conversations)?;
    let erasure = Erasure { entries, ..Erasure::default() };
    if !erasure.entries.is_empty() {
        erasure.carry_out(tx, Id::NONE)?;
    }
    Ok(erasure.entries.len())
}

fn expired_entries(tx: &Tx<'_>) -> Result<Vec<Id>> {
    let mut entries = session::spent_versions(tx.db, tx.now)?;
    entries.extend(artefact::spent(tx)?);
    entries.extend(handoff::spent(tx.db, tx.now)?);
    // Keep a copy that was itself copied. It is the only link from the original to the later copy,
    // and erasing the original has to follow that link.
    let sql = "SELECT entry FROM view_copies JOIN entries USING (entry)
               WHERE entry IN (SELECT source FROM view_copies) OR subject IN (SELECT source FROM view_copies)";
    let links: HashSet<Id> = tx.db.column(sql, [])?.into_iter().collect();
    entries.retain(|entry| !links.contains(entry));
    ours_to_reap(tx, entries)
}

/// Returns the ids in `spent` whose grace period had ended at `now`. Also starts the grace period
/// for newly expired ids, and cancels it for ids that are no longer expired.
fn past_grace_period(tx: &Tx<'_>, spent: &[Id], now: Timestamp) -> Result<HashSet<Id>> {
    let [steady_since, seen, cutoff] =
        [clock::steady_since(tx), tx.now, now - GRACE].map(Timestamp::as_millisecond);
    let sql = "DELETE FROM spent WHERE since NOT BETWEEN ? AND ? OR id NOT IN (SELECT unhex(value) FROM json_each(?))";
    tx.db.run(sql, (steady_since, seen, IdList(spent)))?;
    let sql = "INSERT OR IGNORE INTO spent SELECT unhex(value), ? FROM json_each(?)";
    tx.db.run(sql, (seen, IdList(spent)))?;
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

/// Leaves out entries written by other paired devices. Each device deletes only its own expired
/// entries, so a device whose clock is a year fast cannot destroy the others' data.
fn ours_to_reap(tx: &Tx<'_>, spent: Vec<Id>) -> Result<Vec<Id>> {
    let mut ours = Vec::new();
    for id in spent {
        if let Some(header) = baton_log::header(tx.db, id)?
            && !sync::is_anothers(tx, header.writer)?
        {
            ours.push(id);
        }
    }
    Ok(ours)
}
