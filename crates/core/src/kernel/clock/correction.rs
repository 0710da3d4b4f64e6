//! Finds log entries whose times are impossible, and works out corrected times for them.
//!
//! When the clock jumps back, either it was fast before or it is slow now. We trust the current
//! reading, so entries that now lie in the future are redated to the present, in their order of
//! arrival. If the clock later jumps forward to where it was, that correction is undone, and the
//! entries written in between move forward too. All times here are in milliseconds since 1970.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use baton_log::{Id, WriterId};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use crate::kernel::Result;
use crate::kernel::sql::Sql;

const TOLERANCE: i64 = super::TOLERANCE.as_millis() as i64;
const EARLIEST: i64 = super::EARLIEST_SECOND * 1000;
/// A backward jump of less than a day is never undone, because waking from a night's sleep would
/// look like the clock jumping forward again.
const DAY: i64 = 24 * 60 * 60 * 1000;

/// The state kept between clock checks: how many log entries have been examined, and what the clock
/// did.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ClockState {
    pub entries: u64,
    /// The clock's time at the last check.
    pub reading: i64,
    pub steady_since: i64,
    setback: Option<Setback>,
}

/// The most recent jump of the clock backward by more than a day that left log entries in the
/// future.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Setback {
    to: i64,
    /// The earliest time among the entries that the jump left more than a day in the future.
    contradicted: i64,
    /// How many entries the log had at the time of the jump.
    entries: u64,
}

/// A correction for the times that were recorded while the clock was wrong.
#[derive(Debug, Clone)]
pub struct Shift {
    pub readings: RangeInclusive<i64>,
    by: i64,
    /// The upper limit for corrected times. It is just before now, so that the next write is newer.
    latest: i64,
}

impl Shift {
    pub fn apply(&self, time: i64) -> i64 {
        if self.readings.contains(&time) { (time + self.by).min(self.latest) } else { time }
    }
}

struct Misdated {
    entry: Id,
    stated: i64,
    believed: i64,
    /// The entry's time before the last backward jump of the clock, to restore if that jump is
    /// undone.
    former: Option<i64>,
}

/// How the system clock has moved since the last check.
enum Movement {
    Forward,
    /// The clock went back by at most a day.
    Back,
    FarBack,
    /// The clock was slow and has been corrected. Holds the correction to apply, and the number of
    /// log entries written before the clock went wrong.
    Corrected(Shift, u64),
}

pub struct Corrections {
    pub review: ClockState,
    /// The correction to apply to times stored outside the log, such as those of conversations.
    pub shift: Option<Shift>,
    misdated: Vec<Misdated>,
    /// Whether `misdated` covers the whole log, and so replaces the stored corrections instead of
    /// adding to them.
    is_whole: bool,
}

impl ClockState {
    pub fn load(db: &Connection) -> Result<Self> {
        let json =
            db.value::<String>("SELECT value FROM properties WHERE name = 'clock review'", [])?;
        Ok(json.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default())
    }

    pub fn store(&self, db: &Connection) -> Result<()> {
        db.run("REPLACE INTO properties VALUES ('clock review', ?)", [serde_json::to_string(self)?])
    }

    /// Compares the current time `now` with the last check and with new log entries, and returns
    /// the corrections to store. Entries by `own`, this device's writer id, count as earlier
    /// readings of its clock.
    pub fn advance(mut self, db: &Connection, own: WriterId, now: i64) -> Result<Corrections> {
        let entries = baton_log::count(db)?;
        let (mut last_written, mut any_impossible) = (None, false);
        baton_log::for_each_header_back_to(db, self.entries, |_, _, header| {
            last_written = last_written.max((header.writer == own).then_some(header.unix_ms));
            any_impossible |= is_impossible(header.unix_ms, now);
        })?;
        self.reading = last_written.map_or(self.reading, |time| time.max(self.reading));

        let step = self.step_to(now);
        let is_whole = !matches!(step, Movement::Forward);
        let misdated =
            if is_whole || any_impossible { self.redate(db, own, now, &step)? } else { Vec::new() };
        let contradicted =
            misdated.iter().map(|it| it.stated).filter(|time| *time > now + DAY).min();
        let setback = contradicted.map(|contradicted| Setback { to: now, contradicted, entries });
        let (setback, shift) = match step {
            Movement::Forward => (self.setback, None),
            Movement::Back => {
                let readings = now..=self.reading + TOLERANCE;
                (self.setback, Some(Shift { readings, by: 0, latest: now - 1 }))
            }
            Movement::FarBack => (setback, None),
            Movement::Corrected(shift, _) => (setback, Some(shift)),
        };
        let steady_since = if is_whole { now } else { self.steady_since };
        let review = Self { entries, reading: now, steady_since, setback };
        Ok(Corrections { review, shift, misdated, is_whole })
    }

    fn step_to(&self, now: i64) -> Movement {
        let leap = now - self.reading;
        let since =
            |first| Shift { readings: first..=self.reading + TOLERANCE, by: leap, latest: now - 1 };
        let is_undone = |setback: &Setback| {
            leap > DAY.max(self.reading - setback.to) && now + TOLERANCE >= setback.contradicted
        };
        // A reading of 0 means that a new store has not checked the clock yet, not that the clock
        // was unset.
        let was_unset = (1..EARLIEST).contains(&self.reading) && now >= EARLIEST;
        match self.setback.filter(is_undone) {
            _ if was_unset => {
                let setback = self.setback.filter(|setback| setback.to < EARLIEST);
                Movement::Corrected(since(i64::MIN), setback.map_or(0, |setback| setback.entries))
            }
            Some(setback) => Movement::Corrected(since(setback.to - DAY), setback.entries),
            None if leap < -DAY => Movement::FarBack,
            None if leap < -TOLERANCE => Movement::Back,
            None => Movement::Forward,
        }
    }

    /// Computes corrected times. It goes from the newest entry to the oldest, because no entry can
    /// be later than the next entry that this device wrote.
    fn redate(
        &self,
        db: &Connection,
        own: WriterId,
        now: i64,
        step: &Movement,
    ) -> Result<Vec<Misdated>> {
        let is_forward = matches!(step, Movement::Forward);
        let after = if is_forward { self.entries } else { 0 };
        // Load the stored corrections even when only new entries are examined: restoring a backup
        // can bring corrections for them.
        let rows =
            db.rows::<(Id, i64, Option<i64>)>("SELECT entry, believed, former FROM misdated", [])?;
        let settled: HashMap<_, _> =
            rows.into_iter().map(|(entry, believed, former)| (entry, (believed, former))).collect();
        let mut next_by_writer = HashMap::<WriterId, i64>::new();
        let (mut misdated, mut latest) = (Vec::new(), now);
        baton_log::for_each_header_back_to(db, after, |arrival, entry, header| {
            let (stated, is_own) = (header.unix_ms, header.writer == own);
            let (so_far, former) = settled.get(&entry).copied().unwrap_or((stated, None));
            let (mut believed, former) = match step {
                Movement::Forward | Movement::Back => (so_far, former),
                Movement::FarBack => (so_far, Some(so_far)),
                Movement::Corrected(shift, before) if is_own && arrival > *before => {
                    (shift.apply(so_far), None)
                }
                Movement::Corrected(shift, _) if shift.readings.contains(&so_far) => {
                    (former.unwrap_or(stated).max(so_far), None)
                }
                Movement::Corrected(..) => (so_far, None),
            };
            // This device's entries must stay in order. If later entries were moved back in time,
            // this entry may have to move back as well.
            let is_out_of_turn = is_own
                && if believed == stated {
                    so_far != stated && believed > latest
                } else {
                    believed >= latest
                };
            if is_impossible(believed, now) || is_out_of_turn {
                latest -= 1;
                // A sync or a restore delivers many entries at once. Keep each earlier than the
                // next entry from the same writer.
                let next =
                    next_by_writer.get(&header.writer).filter(|_| is_forward && stated > now);
                believed = next.map_or(latest, |next| latest.min(next - 1));
            } else if is_own {
                latest = latest.min(believed);
            }
            next_by_writer.insert(header.writer, believed);
            if believed != stated {
                misdated.push(Misdated { entry, stated, believed, former });
            }
        })?;
        Ok(misdated)
    }
}

/// Whether a time is in the future or before Baton existed. An early time is accepted while this
/// device's clock is unset too, since there is then no better time to use.
fn is_impossible(time: i64, now: i64) -> bool {
    time > now + TOLERANCE || (time < EARLIEST && now >= EARLIEST)
}

impl Corrections {
    pub fn changes_anything(&self) -> bool {
        self.is_whole || !self.misdated.is_empty()
    }

    pub fn store(&self, db: &Connection) -> Result<()> {
        if self.is_whole {
            db.run("DELETE FROM misdated", [])?;
        }
        for Misdated { entry, stated, believed, former } in &self.misdated {
            db.run("REPLACE INTO misdated VALUES (?, ?, ?, ?)", (entry, stated, believed, former))?;
        }
        self.review.store(db)
    }
}
