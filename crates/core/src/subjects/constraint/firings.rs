//! Counts how often each rule was broken on this machine, and keeps the last action that broke it, so that the person
//! can find a noisy rule.
//!
//! A hook must never wait for a write. So each violation is noted in memory, and another thread saves it.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use baton_api::constraint::Firings;
use baton_guard::secrets;
use baton_log::{Id, Migration};
use parking_lot::Mutex;
use rusqlite::Connection;

use super::ConstraintId;
use crate::kernel::sql::{self, Sql};
use crate::kernel::{Call, Failure, Result, Shared};

pub const TABLE: Migration = Migration {
    name: "constraint/1",
    sql: "CREATE TABLE constraint_firings (rule BLOB PRIMARY KEY, count INTEGER NOT NULL, time INTEGER NOT NULL,
                                           action TEXT) WITHOUT ROWID;",
};

/// This much of an action is searched for secrets, and then a shorter part is kept, so that no secret is cut in two.
const SEARCHED_BYTES: usize = 8 * 1024;
const KEPT_CHARS: usize = 200;

/// The pause after each save, so that a burst of denials shares its writes.
const PAUSE: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Unsaved(Arc<Mutex<Pending>>);

#[derive(Default)]
struct Pending {
    firings: HashMap<Id, Firing>,
    /// Whether a thread is saving the noted violations, or will look again after its pause.
    has_saver: bool,
}

#[derive(Default)]
struct Firing {
    count: u64,
    unix_ms: i64,
    action: String,
}

/// Notes that `action` broke these rules, and returns at once.
pub fn note(call: &Call, rules: &[ConstraintId], action: &str) {
    if rules.is_empty() {
        return;
    }
    let mut pending = call.shared.state::<Unsaved>().0.lock();
    for rule in rules {
        let firing = pending.firings.entry(rule.0).or_default();
        firing.count += 1;
        firing.unix_ms = call.now.as_millisecond();
        action[..action.floor_char_boundary(SEARCHED_BYTES)].clone_into(&mut firing.action);
    }
    if !pending.has_saver {
        let shared = Arc::downgrade(&call.shared);
        pending.has_saver = thread::Builder::new().spawn(move || keep_saving(&shared)).is_ok();
    }
}

fn keep_saving(shared: &Weak<Shared>) {
    loop {
        let is_saved = shared.upgrade().is_some_and(|shared| save(&shared));
        thread::sleep(PAUSE);
        let Some(shared) = shared.upgrade() else { return };
        let mut pending = shared.state::<Unsaved>().0.lock();
        pending.has_saver = is_saved && !pending.firings.is_empty();
        if !pending.has_saver {
            return;
        }
    }
}

/// Waits until every violation noted in memory has been saved to the database.
pub fn settle(shared: &Shared) {
    if shared.state::<Unsaved>().0.lock().has_saver {
        save(shared);
    }
}

/// Returns false if the counts could not be saved, as on a full disk. They are not worth failing for.
fn save(shared: &Shared) -> bool {
    let pending = shared.state::<Unsaved>().0.clone();
    let saved = shared.store.write(move |db| {
        let firings = std::mem::take(&mut pending.lock().firings);
        for (rule, Firing { count, unix_ms, action }) in firings {
            let action: String = secrets::mask(&action).text.chars().take(KEPT_CHARS).collect();
            let sql = "INSERT INTO constraint_firings VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
                       SET count = count + excluded.count, time = excluded.time, action = excluded.action";
            db.run(sql, (rule, count, unix_ms, action))?;
        }
        Ok::<_, Failure>(())
    });
    if let Err(failure) = &saved {
        tracing::warn!(error = %failure.0, "the rules' counts were not saved");
    }
    saved.is_ok()
}

/// How often a rule was broken. The last offending action is given only to the person, since it may be another agent's.
pub fn of(db: &Connection, call: &Call, rule: ConstraintId) -> Result<Option<Firings>> {
    let sql = "SELECT count, time, action FROM constraint_firings WHERE rule = ?";
    let row = db.row::<(u64, i64, Option<String>)>(sql, [rule])?;
    Ok(row.map(|(count, unix_ms, action)| Firings {
        count,
        last_at: sql::time(unix_ms),
        last_action: action.filter(|_| call.caller.is_person()),
    }))
}

/// A saved offending action may quote whatever is being erased, so each erasure deletes those actions and leaves the
/// counts.
pub fn forget_actions(db: &Connection, _erased: &[Id]) -> Result<()> {
    db.run("UPDATE constraint_firings SET action = NULL WHERE action IS NOT NULL", [])
}

pub fn forget_erased_rules(call: &Call) -> Result<()> {
    let sql =
        "DELETE FROM constraint_firings WHERE rule NOT IN (SELECT subject FROM view_constraints)";
    call.write_aside(move |tx| tx.db.run(sql, []))
}
