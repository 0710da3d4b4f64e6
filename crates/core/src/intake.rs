//! Taking in entries from elsewhere: an export, a pack or a backup.

use baton_log::{Entry, Header, Id};
use itertools::Itertools;

use crate::call::Tx;
use crate::proof::Withheld;
use crate::{Call, Result, erasure, memory};

/// Other writers wait for one batch at most.
const BATCH_ENTRIES: usize = 256;
const BATCH_BYTES: usize = 1 << 20;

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

/// Entries, in batches that keep other writers waiting only briefly.
pub fn batches(entries: impl IntoIterator<Item = Entry>) -> impl Iterator<Item = Vec<Entry>> {
    entries.into_iter().batching(|entries| {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while batch.len() < BATCH_ENTRIES
            && bytes < BATCH_BYTES
            && let Some(entry) = entries.next()
        {
            bytes += entry.body.as_ref().map_or(0, |body| body.text.len());
            batch.push(entry);
        }
        (!batch.is_empty()).then_some(batch)
    })
}

/// One batch on its way in. It declares its own withheld bodies, so the store verifies wherever an intake is cut short.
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
