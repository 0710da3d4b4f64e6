//! Taking in entries from elsewhere: an export, a pack or a backup.

use baton_log::{Entry, Header, Id};
use itertools::Itertools;

use crate::call::Tx;
use crate::proof::Withheld;
use crate::{Call, Result, erasure, memory};

/// A commit writes every page that it touched, and entries land all over the indexes, so long turns cost far less.
const LONGEST_TURN: usize = 4096;
const TURN_BYTES: usize = 4 << 20;
/// An intake gets this far between other writes, however many of them there are.
const SHORTEST_TURN: usize = 128;

/// The entries of one transaction.
pub type Turn<'a> = &'a mut dyn Iterator<Item = Entry>;

/// Runs `take`, which admits entries, and then settles what they brought about with those here.
pub fn settling(call: &Call, take: impl FnOnce() -> Result<()>) -> Result<()> {
    let taken = take();
    call.write_aside(|tx| {
        erasure::erase_stray_copies(tx)?;
        memory::reopen_opposed_rulings(tx)
    })?;
    erasure::finish(call)?;
    taken
}

/// Hands `entries` to `take`, which must use up each turn. A turn ends early when another write waits.
pub fn in_turns<T: Send + 'static>(
    call: &Call,
    entries: impl IntoIterator<Item = Entry>,
    take: impl Fn(&Tx<'_>, Turn<'_>) -> Result<T> + Clone + Send + 'static,
) -> Result<Vec<T>> {
    let mut outcomes = Vec::new();
    for batch in batches(entries) {
        let has_erasure = batch.iter().any(|entry| entry.header.kind == erasure::KIND);
        let call = if has_erasure { call.bulky() } else { call.clone() };
        let mut rest = batch.into_iter();
        while rest.len() > 0 {
            let take = take.clone();
            let (outcome, untaken) = call.write_aside(move |tx| {
                let may_go_on =
                    |taken: &usize| *taken < SHORTEST_TURN || !tx.shared.store.is_contended();
                let outcome =
                    take(tx, &mut (0..).take_while(may_go_on).map_while(|_| rest.next()))?;
                Ok((outcome, rest))
            })?;
            outcomes.push(outcome);
            rest = untaken;
        }
    }
    Ok(outcomes)
}

fn batches(entries: impl IntoIterator<Item = Entry>) -> impl Iterator<Item = Vec<Entry>> {
    entries.into_iter().batching(|entries| {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while batch.len() < LONGEST_TURN
            && bytes < TURN_BYTES
            && let Some(entry) = entries.next()
        {
            bytes += entry.body.as_ref().map_or(0, |body| body.text.len());
            batch.push(entry);
        }
        (!batch.is_empty()).then_some(batch)
    })
}

/// One turn on its way in. It declares its own withheld bodies, so the store verifies wherever an intake is cut short.
#[derive(Default)]
pub struct Admission {
    bodiless: Vec<(Id, Header)>,
}

impl Admission {
    /// Says whether anything of the entry was new.
    pub fn admit(&mut self, tx: &Tx<'_>, entry: Entry) -> Result<bool> {
        let bodiless = entry.body.is_none().then(|| (entry.id(), entry.header.clone()));
        let is_new = erasure::admit(tx, entry)?;
        self.bodiless.extend(bodiless.filter(|_| is_new));
        Ok(is_new)
    }

    pub fn close(self, tx: &Tx<'_>) -> Result<()> {
        Withheld::declare(tx, self.bodiless)
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use serde_json::json;

    use super::*;
    use crate::testing::Machine;

    #[test]
    fn a_turn_is_long_until_another_write_waits() {
        let machine = Machine::new();
        machine.call("claude", "store_fact", json!({ "entity": "e", "key": "k", "value": "v" }));
        let call = machine.core.own_call("verify").unwrap();
        let entry = call.read(|db| Ok(baton_log::nth(db, 1)?)).unwrap().unwrap();
        let entries = || vec![entry.clone(); 2 * SHORTEST_TURN];

        let alone = in_turns(&call, entries(), |_, turn| Ok(turn.count())).unwrap();
        assert_eq!(alone, [2 * SHORTEST_TURN]);

        let interrupted = in_turns(&call, entries(), |tx, turn| {
            let other = Call::clone(tx);
            let write = thread::spawn(move || other.write_aside(|_| Ok(())));
            while !tx.shared.store.is_contended() {
                thread::yield_now();
            }
            Ok((turn.count(), write))
        });
        let finish = |(taken, write): (usize, thread::JoinHandle<Result<()>>)| {
            write.join().unwrap().unwrap();
            taken
        };
        assert_eq!(interrupted.unwrap().into_iter().map(finish).collect_vec(), [SHORTEST_TURN; 2]);
    }
}
