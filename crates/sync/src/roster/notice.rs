//! The part of the list of paired devices that is shared with removed devices, so that they learn of their removal.

use std::collections::HashSet;

use baton_log::{Entry, Id, WriterId};

use super::merge::act;
use super::{Act, Roster};

impl Roster {
    /// The entries to show a removed device: the removals, the acceptances of held entries, and the admissions needed
    /// to verify who wrote those.
    pub fn notice(&self) -> Vec<&Entry> {
        let (mut writers, mut sponsors) = (HashSet::<WriterId>::new(), HashSet::<Id>::new());
        // Go through the entries backwards, since the entry that authorises another always comes before it.
        let mut is_needed = |entry: &&Entry| {
            let writer = entry.header.writer;
            let is_needed = match act(entry) {
                Some(Act::Remove { .. } | Act::Accept { .. }) => true,
                Some(Act::Invite { public_key, .. }) => sponsors.contains(&public_key.id()),
                Some(Act::Admit { device, by, .. })
                    if writers.contains(&writer) || sponsors.contains(&device.id()) =>
                {
                    sponsors.insert(by);
                    true
                }
                _ => false,
            };
            writers.extend(is_needed.then_some(writer));
            is_needed
        };
        let mut notice: Vec<_> = self.entries.iter().rev().filter(&mut is_needed).collect();
        notice.reverse();
        notice
    }
}
