//! Stores entries that come from an import, a sync or a backup, in batches that let other writes
//! through.

use baton_log::{Entry, Header, Id};
use itertools::Itertools;

use super::export::Withheld;
use crate::flows::erase;
use crate::kernel::{Call, Result, Tx, erasure};
use crate::subjects::memory;

/// The most entries per transaction. Large transactions are much cheaper per entry, because a
/// commit writes every page that it touched, and entries are scattered across the indexes.
const LARGEST_BATCH: usize = 4096;
const BATCH_BYTES: usize = 4 << 20;
/// The fewest entries stored before yielding to another write, so that a busy store cannot starve
/// an import.
const SMALLEST_BATCH: usize = 128;

/// The entries to store in one transaction.
pub type Batch<'a> = &'a mut dyn Iterator<Item = Entry>;

/// Runs `take`, which stores incoming entries, and then reconciles those with the local entries:
/// copies of erased records are erased, and opposite decisions on a fact are reopened. This happens
/// even if `take` fails partway.
pub fn then_reconcile(call: &Call, take: impl FnOnce() -> Result<()>) -> Result<()> {
    let taken = take();
    call.write_aside(|tx| {
        erasure::erase_stray_copies(tx)?;
        memory::reopen_opposed_rulings(tx)
    })?;
    erase::finish(call)?;
    taken
}

/// Passes `entries` to `take` in batches, one transaction per batch. `take` must consume its whole
/// iterator, which ends early when another write is waiting.
pub fn in_batches<T: Send + 'static>(
    call: &Call,
    entries: impl IntoIterator<Item = Entry>,
    take: impl Fn(&Tx<'_>, Batch<'_>) -> Result<T> + Clone + Send + 'static,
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
                    |taken: &usize| *taken < SMALLEST_BATCH || !tx.shared.store.is_contended();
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
        while batch.len() < LARGEST_BATCH
            && bytes < BATCH_BYTES
            && let Some(entry) = entries.next()
        {
            bytes += entry.body.as_ref().map_or(0, |body| body.text.len());
            batch.push(entry);
        }
        (!batch.is_empty()).then_some(batch)
    })
}

/// Stores the incoming entries of one transaction. Entries that came without a body are recorded as
/// such in that same transaction, so the store still verifies if an import is interrupted.
#[derive(Default)]
pub struct Admission {
    bodiless: Vec<(Id, Header)>,
}

impl Admission {
    /// Stores an entry, and returns whether its header or body was new.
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
    fn a_batch_is_large_until_another_write_waits() {
        let machine = Machine::new();
        machine.call("claude", "store_fact", json!({ "entity": "e", "key": "k", "value": "v" }));
        let call = machine.core.own_call("verify").unwrap();
        let entry = call.read(|db| Ok(baton_log::nth(db, 1)?)).unwrap().unwrap();
        let entries = || vec![entry.clone(); 2 * SMALLEST_BATCH];

        let alone = in_batches(&call, entries(), |_, turn| Ok(turn.count())).unwrap();
        assert_eq!(alone, [2 * SMALLEST_BATCH]);

        let interrupted = in_batches(&call, entries(), |tx, turn| {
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
        assert_eq!(interrupted.unwrap().into_iter().map(finish).collect_vec(), [SMALLEST_BATCH; 2]);
    }
}
