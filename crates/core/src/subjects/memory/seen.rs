//! Tracks which of other agents' facts each agent run has seen. A run that has seen a fact
//! supersedes it on storing a new value; otherwise the two values are kept as a contradiction.
//!
//! This is kept only in memory, so that a search never waits for a disk write. Losing it is safe: a
//! correction then becomes a contradiction, and nothing unseen is overwritten.

use std::collections::{HashMap, HashSet};

use baton_log::Id;
use parking_lot::Mutex;

use super::FactId;
use crate::kernel::Call;

const REMEMBERED_PER_RUN: usize = 10_000;
const RUNS: usize = 256;

#[derive(Default)]
pub struct SeenFacts(Mutex<HashMap<Id, Run>>);

#[derive(Default)]
struct Run {
    facts: HashSet<FactId>,
    last_read_ms: i64,
}

impl SeenFacts {
    pub fn note(&self, call: &Call, facts: impl IntoIterator<Item = FactId>) {
        let Some(run) = call.caller.run else { return };
        let mut runs = self.0.lock();
        if runs.len() >= RUNS
            && let Some(idlest) =
                runs.iter().min_by_key(|(_, run)| run.last_read_ms).map(|(id, _)| *id)
        {
            runs.remove(&idlest);
        }
        let run = runs.entry(run).or_default();
        if run.facts.len() >= REMEMBERED_PER_RUN {
            run.facts.clear();
        }
        run.facts.extend(facts);
        run.last_read_ms = call.now.as_millisecond();
    }

    pub fn contains(&self, call: &Call, fact: FactId) -> bool {
        call.caller
            .run
            .is_some_and(|run| self.0.lock().get(&run).is_some_and(|run| run.facts.contains(&fact)))
    }
}
