//! Salience: an optional setting under which a fact that is often recalled stays fresh for longer.
//!
//! Recall counts are kept in memory and saved periodically, so that a search never waits for a disk
//! write.

use std::collections::{HashMap, HashSet};

use baton_log::Store;
use parking_lot::Mutex;

use super::FactId;
use crate::kernel::Result;
use crate::kernel::sql::Sql;

const LARGEST_FACTOR: f64 = 4.0;

/// The recall counts, or `None` if the setting is off.
pub struct Salience(Option<Mutex<Recalls>>);

struct Recalls {
    counts: HashMap<FactId, u32>,
    unsaved: HashSet<FactId>,
}

impl Salience {
    pub fn load(store: &Store, is_on: bool) -> Result<Self> {
        if !is_on {
            return Ok(Self(None));
        }
        let counts = store.read(|db| db.rows("SELECT fact, recalls FROM fact_recalls", []))?;
        let recalls = Recalls { counts: counts.into_iter().collect(), unsaved: HashSet::new() };
        Ok(Self(Some(recalls.into())))
    }

    pub fn note(&self, facts: impl IntoIterator<Item = FactId>) {
        let Some(mut recalls) = self.0.as_ref().map(Mutex::lock) else { return };
        for fact in facts {
            let count = recalls.counts.entry(fact).or_default();
            *count = count.saturating_add(1);
            recalls.unsaved.insert(fact);
        }
    }

    /// The factor, from 1 up, by which a fact's recalls lengthen its time until it goes stale.
    pub fn factor(&self, fact: FactId) -> f64 {
        let count = self.0.as_ref().and_then(|recalls| recalls.lock().counts.get(&fact).copied());
        (1.0 + 0.25 * f64::from(count.unwrap_or(0)).ln_1p()).min(LARGEST_FACTOR)
    }

    pub fn save(&self, store: &Store) -> Result<()> {
        let Some(recalls) = &self.0 else { return Ok(()) };
        let batch: Vec<(FactId, u32)> = {
            let Recalls { counts, unsaved } = &mut *recalls.lock();
            unsaved.drain().map(|fact| (fact, counts[&fact])).collect()
        };
        store.write(move |db| {
            batch
                .into_iter()
                .try_for_each(|row| db.run("REPLACE INTO fact_recalls VALUES (?, ?)", row))
        })
    }
}
