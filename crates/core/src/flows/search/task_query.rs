//! The `query` of `list_work` and `resume`. It finds what the `search` operation finds, and also
//! parts of words, and the shared fields of work that is only partly shared.

use std::collections::HashMap;

use baton_api::search::HitKind;
use baton_log::Id;
use itertools::Itertools;

use super::{Fit, Searcher, sources};
use crate::flows::checkpoints::tasks::Task;
use crate::kernel::agent::ConversationId;
use crate::kernel::boundary::{Gate, WorkId};
use crate::kernel::{Call, Result, ids, search};
use crate::subjects::conversation::{self, Conversation, Sources};
use crate::subjects::work::survey::{self, Item};

const HITS_READ: usize = 100;
/// A brief has room for only a few tasks, so no more old conversations than this are loaded for one
/// brief.
const CONVERSATIONS_ADDED: usize = 6;

#[derive(Default)]
pub struct TaskQuery {
    words: Vec<String>,
    /// By work item or conversation, the best hit that leads to it.
    found: HashMap<WorkId, Fit>,
    /// The conversations that the search found, best first.
    conversations: Vec<ConversationId>,
}

/// How well a task fits a query. Fields are compared in order, and the default is no fit at all.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Score {
    has_every_word: bool,
    /// Whether the search found the task and, in rough steps, how near the top. It is 0 for a task
    /// that has every word of the query, so that among such tasks the brief's usual order decides.
    relevance: u8,
    words: usize,
}

impl Score {
    pub fn is_match(self) -> bool {
        self != Self::default()
    }
}

impl TaskQuery {
    /// Brings the index up to date. Call this before the read in which the query is run.
    pub fn prepare(call: &Call, query: Option<&str>) -> Result<()> {
        if survey::words(query)?.is_empty() { Ok(()) } else { search::catch_up(call).map(drop) }
    }

    pub fn run(
        gate: &Gate<'_>,
        sessions: &Sources,
        query: Option<&str>,
        workspaces: &[Id],
    ) -> Result<Self> {
        let mut this = Self { words: survey::words(query)?, ..Self::default() };
        let Some(query) = query.filter(|_| !this.is_empty()) else { return Ok(this) };
        let searcher = Searcher::new(gate, sessions, query, workspaces.to_vec());
        for (hit, fit) in searcher.run(&sources::OF_TASKS, HITS_READ)?.hits {
            for id in [&hit.id].into_iter().chain(&hit.work_id).filter_map(|id| ids::any(id)) {
                this.found.entry(WorkId(id)).or_insert(fit).has_every_word |= fit.has_every_word;
            }
            if hit.kind == HitKind::Conversation {
                this.conversations.extend(ids::any(&hit.id).map(ConversationId));
            }
        }
        Ok(this)
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub fn score_item(&self, gate: &Gate<'_>, item: &Item) -> Score {
        self.score(item.lead().ownership.work, item.matches(gate, &self.words))
    }

    pub fn score_task(&self, gate: &Gate<'_>, task: &Task) -> Score {
        if self.is_empty() {
            return Score::default();
        }
        let asked =
            task.conversations.iter().flat_map(Conversation::requests).join("\n").to_lowercase();
        let words = self.words.iter().filter(|word| asked.contains(word.as_str())).count();
        let of_conversations =
            task.conversations.iter().map(|it| self.score(it.id.as_work(), words));
        let of_item = task.item.iter().map(|item| self.score_item(gate, item));
        of_item.chain(of_conversations).max().unwrap_or_default()
    }

    /// Keeps the items that have every word of the query or, if there are none, those that the
    /// search found.
    pub fn filter(gate: &Gate<'_>, query: Option<&str>, items: &mut Vec<Item>) -> Result<()> {
        if survey::words(query)?.is_empty() {
            return Ok(());
        }
        let workspaces =
            items.iter().map(|item| item.lead().ownership.workspace).unique().collect_vec();
        let this = Self::run(gate, &Sources::current(gate.call), query, &workspaces)?;
        let is_any_complete = items.iter().any(|item| this.score_item(gate, item).has_every_word);
        items.retain(|item| {
            let score = this.score_item(gate, item);
            if is_any_complete { score.has_every_word } else { score.relevance > 0 }
        });
        Ok(())
    }

    /// Adds the conversations that the search found, and that are too old to be among `tasks`.
    pub fn add_older(
        &self,
        gate: &Gate<'_>,
        sessions: &Sources,
        tasks: &mut Vec<Task>,
    ) -> Result<()> {
        for id in self.conversations.iter().take(CONVERSATIONS_ADDED) {
            let Some(found) = conversation::load(gate.db, sessions, *id)? else { continue };
            let is_known = |id| tasks.iter().any(|task| task.includes(id));
            if !is_known(id.as_work()) && !found.work.is_some_and(is_known) {
                tasks.push(Task::of_conversation(gate, found)?);
            }
        }
        Ok(())
    }

    fn score(&self, id: WorkId, words: usize) -> Score {
        let fit = self.found.get(&id);
        if (words > 0 && words == self.words.len()) || fit.is_some_and(|fit| fit.has_every_word) {
            return Score { has_every_word: true, ..Score::default() };
        }
        let relevance = fit.map_or(0, |fit| 1 + (fit.relevance * 10.0) as u8);
        Score { has_every_word: false, relevance, words }
    }
}
