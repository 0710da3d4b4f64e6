//! Tells whoever follows conversations live which of them have changed.
//!
//! A busy conversation changes every few seconds and adds nothing to the log. So these changes have a revision number
//! of their own, and wake nobody who waits only for the log's.

use std::collections::VecDeque;

use itertools::Itertools;
use parking_lot::Mutex;

use super::Shared;
use super::agent::ConversationId;

/// A follower that falls more than this many changes behind must read everything again.
const REMEMBERED: usize = 512;

#[derive(Default)]
pub struct ConversationChanges(Mutex<Journal>);

#[derive(Default)]
struct Journal {
    /// The number of changes since the daemon started.
    revision: u64,
    /// The latest changes, newest first.
    latest: VecDeque<ConversationId>,
}

impl ConversationChanges {
    pub fn revision(&self) -> u64 {
        self.0.lock().revision
    }

    /// The present revision number, and the conversations that changed after revision `seen`, if that is still known.
    pub fn since(&self, seen: u64) -> (u64, Option<Vec<ConversationId>>) {
        let Journal { revision, latest } = &*self.0.lock();
        let missed = revision.checked_sub(seen).and_then(|missed| usize::try_from(missed).ok());
        let missed = missed.filter(|missed| *missed <= latest.len());
        (*revision, missed.map(|missed| latest.iter().take(missed).copied().unique().collect()))
    }

    fn add(&self, id: ConversationId) {
        let mut journal = self.0.lock();
        journal.revision += 1;
        journal.latest.truncate(REMEMBERED - 1);
        journal.latest.push_front(id);
    }
}

impl Shared {
    /// Wakes the followers of these conversations. Inside a transaction, use `Tx::announce` instead.
    pub fn announce(&self, changed: &[ConversationId]) {
        if !changed.is_empty() {
            changed.iter().for_each(|id| self.conversation_changes.add(*id));
            self.store.wake_waiters();
        }
    }
}

#[cfg(test)]
mod tests {
    use baton_log::Id;

    use super::*;

    #[test]
    fn a_follower_gets_what_it_missed_or_is_told_that_this_is_not_known() {
        let changes = ConversationChanges::default();
        let [quiet, busy] = [(); 2].map(|()| ConversationId(Id::random()));
        [quiet, busy, busy].into_iter().for_each(|id| changes.add(id));
        assert_eq!(changes.since(0), (3, Some(vec![busy, quiet])));
        assert_eq!(changes.since(1), (3, Some(vec![busy])));
        assert_eq!(changes.since(3), (3, Some(vec![])));
        assert_eq!(changes.since(4), (3, None));

        (0..REMEMBERED).for_each(|_| changes.add(busy));
        assert_eq!(changes.since(3).1, Some(vec![busy]));
        assert_eq!(changes.since(2).1, None);
    }
}
