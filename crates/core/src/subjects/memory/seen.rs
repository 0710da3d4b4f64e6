//! Tracks which of other agents' facts each run (one conversation or connection of an agent) has seen. A run that has
//! seen a fact supersedes it on storing a new value; otherwise the two values are kept as a contradiction.
//!
//! This is kept only in memory, so that a search never waits for a disk write. Losing it is safe: a
//! correction then becomes a contradiction, and nothing unseen is overwritten.

use std::collections::{HashMap, HashSet};

use baton_log::Id;
use parking_lot::Mutex;

use super::FactId;
use crate::kernel::Call;
use crate::subjects::work::marks;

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
        if let Some(run) = call.caller.run {
            self.note_for(run, call, facts);
        }
    }

    /// Notes the facts in a brief that a hook gave to a new conversation. They are also noted for the
    /// agent in this worktree, since the conversation of its later calls may be unknown.
    pub fn note_from_hook(&self, call: &Call, facts: &[FactId]) {
        let agent_here = marks::agent_worktree_id(call);
        self.0.lock().remove(&agent_here);
        self.note_for(agent_here, call, facts.iter().copied());
        self.note(call, facts.iter().copied());
    }

    fn note_for(&self, run: Id, call: &Call, facts: impl IntoIterator<Item = FactId>) {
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
        let agent_here = call.caller.conversation.is_none().then(|| marks::agent_worktree_id(call));
        let runs = self.0.lock();
        let mut own = call.caller.run.iter().chain(&agent_here).filter_map(|run| runs.get(run));
        own.any(|run| run.facts.contains(&fact))
    }
}
