//! Parses the times that callers pass, and corrects the times of log entries written while a clock
//! was wrong.
//!
//! An entry's time is signed and cannot be changed. If it is impossible (in the future, or before
//! Baton existed), the local table `misdated` holds a corrected time. Queries join that table and
//! read `coalesce(believed, time)` for a time, or `expires + coalesce(delay, 0)` for an expiry.

mod correction;
mod parsing;
mod printed;

#[cfg(test)]
mod tests;

use baton_api::daemon::CLOCK_WARNING;
use baton_log::{Id, Migration};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use rusqlite::Connection;

use self::correction::ClockState;
pub use self::correction::Shift;
pub use self::parsing::{date, parse, parse_optional};
use crate::kernel::Shared;
use crate::kernel::record::{self, Record, Stored};
use crate::kernel::sql::{self, Sql};
use crate::kernel::{Call, Result, Subject};

pub static SUBJECT: Subject = Subject {
    migrations: &[Migration {
        name: "clock/1",
        // `delay` is added to expiry times. It is never negative, so a correction cannot make
        // anything expire early: the current clock may be the one that is wrong.
        sql: "CREATE TABLE misdated (entry BLOB PRIMARY KEY, stated INTEGER NOT NULL, believed INTEGER NOT NULL,
                                     former INTEGER, delay INTEGER AS (max(believed - stated, 0))) WITHOUT ROWID;",
    }],
    restored_tables: &["misdated"],
    tidy: remember,
    on_open: Shared::keep_default::<Clock>,
    ..Subject::EMPTY
};

/// Two times that differ by less than this are not treated as a sign of a wrong clock.
pub const TOLERANCE: SignedDuration = SignedDuration::from_mins(5);
/// 2025-01-01, which is before Baton existed. A clock that shows an earlier time has not been set.
pub const EARLIEST: Timestamp = Timestamp::constant(EARLIEST_SECOND, 0);
const EARLIEST_SECOND: i64 = 1_735_689_600;
/// How long `baton doctor` keeps warning about a log entry that is dated in the future.
const REPORTED_FOR: SignedDuration = SignedDuration::from_hours(7 * 24);
/// If one clock check examines more log entries than this, its progress is saved, so that the next
/// start of the daemon need not examine them again.
const MANY_ENTRIES: u64 = 1000;
/// The clock is not checked again while it shows a time this close to that of the last check.
const CHECK_LASTS_MS: u64 = 1000;

/// The daemon's in-memory state for detecting jumps of the system clock.
#[derive(Default)]
pub struct Clock {
    /// Ensures that only one clock check runs at a time. It may be held while waiting for a
    /// database write.
    checking: Mutex<()>,
    /// The result of the last clock check. Lock it only long enough to copy it, because the
    /// database's writer thread reads it too.
    review: Mutex<Option<ClockState>>,
}

/// Compares the system clock with its previous reading and with new log entries, and stores
/// corrected times if they disagree. A failure, as on a full disk, is only logged, and the times
/// stay uncorrected.
pub fn check(call: &Call) {
    if let Err(failure) = try_check(call) {
        tracing::debug!(error = %failure.0, "the clock was not checked");
    }
}

fn try_check(call: &Call) -> Result<()> {
    let clock = call.shared.state::<Clock>();
    let is_fresh = |review: ClockState| {
        review.reading.abs_diff(call.now.as_millisecond()) < CHECK_LASTS_MS
            && call.shared.routine.has_held_since(review.entries)
    };
    if clock.review.lock().is_some_and(is_fresh) {
        return Ok(());
    }
    let _checking = clock.checking.lock();
    let (known, writer) = (*clock.review.lock(), call.shared.signer().id());
    let (before, corrections) = call.read(|db| {
        let before = known.map_or_else(|| ClockState::load(db), Ok)?;
        Ok((before, before.advance(db, writer, call.now.as_millisecond())?))
    })?;
    let review = corrections.review;
    let is_long = review.entries.abs_diff(before.entries) > MANY_ENTRIES;
    if is_long || corrections.changes_anything() {
        call.write_aside(move |tx| {
            corrections.store(tx.db)?;
            let Some(shift) = &corrections.shift else { return Ok(()) };
            tx.shared.subjects.iter().try_for_each(|subject| (subject.on_clock_shift)(tx.db, shift))
        })?;
    }
    *clock.review.lock() = Some(review);
    Ok(())
}

/// Stores the latest clock reading, so that the daemon can detect a jump after it restarts.
pub fn remember(call: &Call) -> Result<()> {
    let clock = call.shared.state::<Clock>();
    let _checking = clock.checking.lock();
    let review = *clock.review.lock();
    review.map_or(Ok(()), |review| call.write_aside(move |tx| review.store(tx.db)))
}

/// When the system clock last went backward or was corrected. Times recorded before then cannot be
/// compared with the current time.
pub fn steady_since(call: &Call) -> Timestamp {
    let review = *call.shared.state::<Clock>().review.lock();
    sql::time(review.map_or(0, |review| review.steady_since)).min(call.now)
}

/// Like [`record::load`], but corrects the header's time if it was written under a wrong clock.
pub fn load<R: Record>(db: &Connection, id: impl Into<Id>) -> Result<Option<Stored<R>>> {
    let Some(mut stored) = record::load::<R>(db, id)? else { return Ok(None) };
    stored.header.unix_ms = believed(db, stored.id)?.unwrap_or(stored.header.unix_ms);
    Ok(Some(stored))
}

/// The corrected time of a log entry, or `None` if its own time needs no correction.
pub fn believed(db: &Connection, entry: Id) -> Result<Option<i64>> {
    db.value("SELECT believed FROM misdated WHERE entry = ?", [entry])
}

/// Corrects an expiry time that `entry` set. If the clock was slow when the entry was written, the
/// expiry is postponed by the same amount, so that the intended lifetime is kept.
pub fn expiry(db: &Connection, entry: Id, stated: Timestamp) -> Result<Timestamp> {
    let delay = db.value("SELECT delay FROM misdated WHERE entry = ?", [entry])?.unwrap_or(0);
    Ok(stated.checked_add(SignedDuration::from_millis(delay)).unwrap_or(Timestamp::MAX))
}

impl Call {
    /// A warning if the system clock is unset, or the log has entries dated in the future.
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
