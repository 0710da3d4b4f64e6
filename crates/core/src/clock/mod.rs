//! Time: as callers write it, and as this device believes it when a clock has been wrong.
//!
//! An entry's time is signed, and the views hold it as stated. Where that time is impossible, the local table `misdated`
//! has the time to go by instead. Queries join it, and read `coalesce(believed, time)` or `expires + coalesce(delay, 0)`.

mod parsing;
mod review;

#[cfg(test)]
mod tests;

use baton_api::daemon::CLOCK_WARNING;
use baton_log::{Id, Migration};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use rusqlite::Connection;

pub use self::parsing::{date, parse, parse_optional};
use self::review::Review;
pub use self::review::Shift;
use crate::record::{self, Record, Stored};
use crate::sql::{self, Sql};
use crate::{Call, Result, Subject, conversation};

pub static SUBJECT: Subject = Subject {
    views: "",
    migrations: &[Migration {
        name: "clock/1",
        // A lifetime is never shortened, since it may be the present clock that is wrong.
        sql: "CREATE TABLE misdated (entry BLOB PRIMARY KEY, stated INTEGER NOT NULL, believed INTEGER NOT NULL,
                                     former INTEGER, delay INTEGER AS (max(believed - stated, 0))) WITHOUT ROWID;",
    }],
    kinds: &[],
    operations: |_| {},
};

/// Clocks that differ by less than this agree.
pub const TOLERANCE: SignedDuration = SignedDuration::from_mins(5);
/// 2025-01-01, before any Baton. A clock that shows an earlier time was never set.
pub const EARLIEST: Timestamp = Timestamp::constant(EARLIEST_SECOND, 0);
const EARLIEST_SECOND: i64 = 1_735_689_600;
/// How long `doctor` speaks of an entry that is dated in the future.
const REPORTED_FOR: SignedDuration = SignedDuration::from_hours(7 * 24);
/// After reviewing this many entries at once, it is worth a write not to do so again at the next start.
const MANY_ENTRIES: u64 = 1000;

/// What the daemon knows of its clock.
#[derive(Default)]
pub struct Clock {
    /// Held while the clock is checked, which may wait for the writer.
    turn: Mutex<()>,
    /// Held only to copy, since the writer reads it too.
    review: Mutex<Option<Review>>,
}

/// Compares the clock with its last reading and with the entries that have arrived since. It writes only if they
/// disagree. A failure, as on a full disk, is not the call's: times then stand as stated.
pub fn check(call: &Call) {
    if let Err(failure) = try_check(call) {
        tracing::debug!(error = %failure.0, "the clock was not checked");
    }
}

fn try_check(call: &Call) -> Result<()> {
    let clock = &call.shared.clock;
    let _turn = clock.turn.lock();
    let (known, writer) = (*clock.review.lock(), call.shared.signer().id());
    let (before, verdict) = call.read(|db| {
        let before = known.map_or_else(|| Review::load(db), Ok)?;
        Ok((before, before.advance(db, writer, call.now.as_millisecond())?))
    })?;
    let review = verdict.review;
    let is_long = review.entries.abs_diff(before.entries) > MANY_ENTRIES;
    if is_long || verdict.changes_anything() {
        call.write_aside(move |tx| {
            verdict.store(tx.db)?;
            verdict.shift.as_ref().map_or(Ok(()), |shift| conversation::redate(tx.db, shift))
        })?;
    }
    *clock.review.lock() = Some(review);
    Ok(())
}

/// Stores the latest reading, for the next daemon to compare its clock with.
pub fn remember(call: &Call) -> Result<()> {
    let clock = &call.shared.clock;
    let _turn = clock.turn.lock();
    let review = *clock.review.lock();
    review.map_or(Ok(()), |review| call.write_aside(move |tx| review.store(tx.db)))
}

/// When the clock was last seen to be put back or put right. Earlier readings cannot be compared with the present one.
pub fn steady_since(call: &Call) -> Timestamp {
    let review = *call.shared.clock.review.lock();
    sql::time(review.map_or(0, |review| review.steady_since)).min(call.now)
}

/// As [`record::load`], with the header's time as this device believes it.
pub fn load<R: Record>(db: &Connection, id: Id) -> Result<Option<Stored<R>>> {
    let Some(mut stored) = record::load::<R>(db, id)? else { return Ok(None) };
    stored.header.unix_ms = believed(db, id)?.unwrap_or(stored.header.unix_ms);
    Ok(Some(stored))
}

/// The time to go by, if the entry's own is impossible.
pub fn believed(db: &Connection, entry: Id) -> Result<Option<i64>> {
    db.value("SELECT believed FROM misdated WHERE entry = ?", [entry])
}

/// When a lifetime ends that `entry` began. One that began under a slow clock keeps its length.
pub fn expiry(db: &Connection, entry: Id, stated: Timestamp) -> Result<Timestamp> {
    let delay = db.value("SELECT delay FROM misdated WHERE entry = ?", [entry])?.unwrap_or(0);
    Ok(stated.checked_add(SignedDuration::from_millis(delay)).unwrap_or(Timestamp::MAX))
}

impl Call {
    /// How the clock disagrees with the log, if it does.
    pub fn clock_warning(&self) -> Result<Option<String>> {
        let sql = "SELECT count(*), max(stated) FROM misdated WHERE stated > ? AND believed > ? HAVING count(*) > 0";
        let bounds = [self.now + TOLERANCE, self.now - REPORTED_FOR].map(Timestamp::as_millisecond);
        let ahead = self.read(|db| db.row::<(u64, i64)>(sql, bounds))?;
        let show = |time: Timestamp| time.strftime("%F %R UTC");
        let fault = match ahead {
            _ if self.now < EARLIEST => "so it has not been set".to_owned(),
            Some((count, latest)) => {
                format!(
                    "but the log goes up to {}, with {count} later in all",
                    show(sql::time(latest))
                )
            }
            None => return Ok(None),
        };
        Ok(Some(format!("{CLOCK_WARNING} {}, {fault}.", show(self.now))))
    }
}
