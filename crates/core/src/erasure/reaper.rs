//! The reaper. Expiry is applied on reading; the bytes go later, so that a wrong clock destroys nothing at once.

use std::collections::HashSet;

use baton_api::erasure::{Tidied, Tidy};
use baton_log::Id;
use jiff::{SignedDuration, Timestamp};

use super::Erasure;
use crate::call::Tx;
use crate::sql::{self, Sql};
use crate::{Call, Result, artefact, conversation, session, sync, work};

const GRACE: SignedDuration = SignedDuration::from_hours(7 * 24);
/// How long the clock must go on from a reading before that is believed.
const PROBATION: SignedDuration = SignedDuration::from_hours(24);
/// A client retries within moments, and a run rarely outlives a month.
const REQUESTS_KEPT: SignedDuration = SignedDuration::from_hours(24);
const READ_MARKS_KEPT: SignedDuration = SignedDuration::from_hours(30 * 24);

pub fn tidy(call: &Call, input: Tidy) -> Result<Tidied> {
    call.shared.salience.save(&call.shared.store)?;
    let tidied = call.write(move |tx| {
        let before = |age: SignedDuration| (tx.now - age).as_millisecond();
        tx.db.run("DELETE FROM requests WHERE time < ?", [before(REQUESTS_KEPT)])?;
        tx.db.run("DELETE FROM read_marks WHERE time < ?", [before(READ_MARKS_KEPT)])?;
        conversation::forget_forbidden(tx)?;

        let now = if input.cautious { proven_time(tx)? } else { Some(tx.now) };
        if let Some(now) = now {
            conversation::expire(tx, now, |work| work::is_open(tx.db, work))?;
        }
        let Some(cutoff) = now.map(|now| (now - GRACE).as_millisecond()) else {
            return Ok(Tidied { entries_erased: 0 });
        };
        let mut entries = session::spent_versions(tx.db, cutoff)?;
        entries.extend(artefact::spent(tx.db, cutoff)?);
        // A copy that was copied in turn is the only link from the first source to the last, which erasing follows.
        let sql = "SELECT entry FROM view_copies WHERE entry IN (SELECT source FROM view_copies)";
        let links: HashSet<Id> = tx.db.column(sql, [])?.into_iter().collect();
        entries.retain(|entry| !links.contains(entry));
        let erasure = Erasure { entries: ours_to_reap(tx, entries)?, ..Erasure::default() };
        if !erasure.entries.is_empty() {
            erasure.carry_out(tx, Id::NONE)?;
        }
        Ok(Tidied { entries_erased: erasure.entries.len() })
    })?;
    artefact::sweep(call)?;
    super::finish(call)?;
    Ok(tidied)
}

/// The reading on probation, once that has ended. The present one then takes its place, as it does if the clock went back.
fn proven_time(tx: &Tx<'_>) -> Result<Option<Timestamp>> {
    let sql = "SELECT CAST(value AS INTEGER) FROM properties WHERE name = 'clock'";
    let reading = tx.db.value(sql, [])?.map(sql::time).filter(|reading| *reading <= tx.now);
    if reading.is_some_and(|reading| tx.now.duration_since(reading) < PROBATION) {
        return Ok(None);
    }
    tx.db.run("REPLACE INTO properties VALUES ('clock', ?)", [tx.now.as_millisecond()])?;
    Ok(reading)
}

/// Each paired device reaps what it wrote, so that one whose clock is a year fast destroys nothing of the others'.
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
