//! Imports other tools' memory stores, and Markdown notes, as facts.
//!
//! Each format has a reader, which produces [`note::Note`]s and reports what it skipped. A note's
//! fact key ends in a hash of its text. So the notes of one entity never contradict each other, and
//! a note whose key was ever used here is not imported again, even if that fact was since changed
//! or deleted. An erased note no longer has a key, so it is recognised by the digest that its
//! erasure recorded.

mod basic_memory;
mod database;
mod front_matter;
mod graph;
mod markdown;
mod memory_service;
mod note;
mod packed;
mod source;
mod statements;

#[cfg(test)]
mod tests;

use std::iter::Peekable;

use baton_api::Error;
use baton_api::proof::{Import, Imported, MovedIn};
use itertools::Itertools;
use rusqlite::Connection;

use crate::kernel::{Call, Result, erasure, workspace};
use crate::subjects::memory::{self, Statement};

/// The facts stored per transaction, which bounds how long other writes wait.
const BATCH_FACTS: usize = 128;
const BATCH_BYTES: usize = 256 << 10;

pub fn import(call: &Call, input: &Import) -> Result<Imported> {
    if !input.signers.is_empty() {
        let cause = format!("{} is not a Baton export, so nobody signed it.", input.path.display());
        return Err(Error::invalid(cause, "Nothing was imported. Name no signer.").into());
    }
    let files = source::read(&input.path, call.shared.environment.home.path(), input.notes)?;
    let mut report = MovedIn {
        project: call.place.checkout.as_ref().map(|checkout| checkout.root.clone()),
        notice: call.place.global_notice(),
        ..MovedIn::default()
    };
    let mut statements = statements::of(&files, call.now, &mut report).peekable();
    let (mut found, mut added, mut registered) = (0, 0, None);
    while statements.peek().is_some() {
        let batch = next_batch(&mut statements);
        found += batch.len() as u64;
        let new = call.read(|db| unknown(db, call, batch))?;
        if input.dry_run || new.is_empty() {
            added += new.len() as u64;
            continue;
        }
        let in_project = match &registered {
            Some(in_project) => in_project,
            None => &*registered.insert(call.clone().at(workspace::registered(call)?)),
        };
        added += store(in_project, new)?;
    }
    drop(statements);
    Ok(Imported {
        dry_run: input.dry_run,
        added,
        skipped: found - added,
        moved_in: Some(report),
        ..Imported::default()
    })
}

fn next_batch(statements: &mut Peekable<impl Iterator<Item = Statement>>) -> Vec<Statement> {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    while let Some(next) = statements.next_if(|_| batch.len() < BATCH_FACTS && bytes < BATCH_BYTES)
    {
        bytes += next.version.value.len();
        batch.push(next);
    }
    batch
}

fn unknown(db: &Connection, call: &Call, statements: Vec<Statement>) -> Result<Vec<Statement>> {
    let keep = |statement: Statement| -> Result<_> {
        for workspace in &call.place.members {
            if erasure::was_erased_by_person(
                db,
                memory::note_digest(*workspace, &statement.version.value),
            )? {
                return Ok(None);
            }
        }
        Ok(statement.has_new_key(db, &call.place.members)?.then_some(statement))
    };
    statements.into_iter().map(keep).flatten_ok().collect()
}

fn store(call: &Call, batch: Vec<Statement>) -> Result<u64> {
    call.write_aside(move |tx| {
        // Check again, because a concurrent import of the same source may have stored some of these
        // since the first check.
        let new = unknown(tx.db, tx, batch)?;
        let count = new.len() as u64;
        new.into_iter().try_for_each(|statement| memory::store(tx, statement).map(drop))?;
        Ok(count)
    })
}
