//! Corrects a conversation's timestamps when its session file or this device's clock was wrong.
//! Nothing in a conversation can have happened later than the moment at which Baton saw it.

use baton_api::trace::Trace;
use baton_log::Id;
use jiff::Timestamp;
use rusqlite::Connection;

use super::Conversation;
use crate::kernel::Result;
use crate::kernel::clock::{Shift, TOLERANCE};
use crate::kernel::sql::{self, Sql};

/// Corrects steps that are dated in the future. Each takes the time of the following step; the last
/// step takes `seen`, the time by which it must have been written.
pub fn clamp_trace_times(trace: &mut Trace, now: Timestamp, seen: Timestamp) {
    let mut latest = seen;
    for step in trace.steps.iter_mut().rev() {
        if step.at > now + TOLERANCE {
            step.at = latest;
        }
        latest = step.at;
    }
    if trace.active_at > Some(now + TOLERANCE) {
        trace.active_at = Some(trace.steps.last().map_or(seen, |step| step.at));
    }
}

impl Conversation {
    pub(super) fn clamp_times(&mut self, seen: Timestamp) {
        self.hook_times().filter(|time| **time > seen + TOLERANCE).for_each(|time| *time = seen);
        if let Some(trace) = &mut self.trace {
            clamp_trace_times(trace, seen, seen);
        }
    }

    fn hook_times(&mut self) -> impl Iterator<Item = &mut Timestamp> {
        let times = [
            self.turn.as_mut().map(|turn| &mut turn.at),
            self.briefed.as_mut().map(|(_, at)| at),
            self.checkpointed_at.as_mut(),
            self.asked_at.as_mut(),
            self.baseline.as_mut().map(|baseline| &mut baseline.at),
            self.worktree_status.as_mut().map(|worktree_status| &mut worktree_status.at),
        ];
        times.into_iter().flatten()
    }
}

/// Shifts the timestamps of the conversations that were last updated while the clock was wrong.
pub fn redate(db: &Connection, shift: &Shift) -> Result<()> {
    let correct = |time: &mut Timestamp| *time = sql::time(shift.apply(time.as_millisecond()));
    let sql = "SELECT id, active, updated, state, trace FROM conversations LEFT JOIN traces ON conversation = id
               WHERE NOT is_erased AND updated BETWEEN ? AND ?";
    let rows: Vec<(Id, i64, i64, String, Option<String>)> =
        db.rows(sql, (shift.readings.start(), shift.readings.end()))?;
    for (id, active, updated, state, trace) in rows {
        let mut conversation: Conversation = serde_json::from_str(&state)?;
        conversation.hook_times().for_each(correct);
        let row =
            (shift.apply(active), shift.apply(updated), serde_json::to_string(&conversation)?, id);
        db.run("UPDATE conversations SET active = ?, updated = ?, state = ? WHERE id = ?", row)?;
        if let Some(json) = trace {
            let mut trace: Trace = serde_json::from_str(&json)?;
            trace
                .steps
                .iter_mut()
                .map(|step| &mut step.at)
                .chain(&mut trace.active_at)
                .for_each(correct);
            let row = (serde_json::to_string(&trace)?, id);
            db.run("UPDATE traces SET trace = ? WHERE conversation = ?", row)?;
        }
    }
    Ok(())
}
