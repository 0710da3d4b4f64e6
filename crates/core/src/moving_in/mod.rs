//! Moving in: other tools' memories, and Markdown notes, as facts.
//!
//! A reader per format gives [`note::Note`]s and says what it left out. A note's key ends in a fingerprint of its text,
//! so the notes of one entity never compete, and a key that has ever been used here shows that its note came before,
//! whatever has become of it since. An erased note has lost its key, and is known by the digest that its erasure names.

mod basic_memory;
mod database;
mod front_matter;
mod graph;
mod markdown;
mod memory_service;
mod note;
mod source;

#[cfg(test)]
mod tests;

use std::collections::HashMap;

use baton_api::Error;
use baton_api::proof::{Import, Imported, LeftOut, MovedIn};
use baton_log::Id;
use itertools::Itertools;
use rusqlite::Connection;

use crate::memory::{self, Statement};
use crate::{Call, Result, erasure, workspace};

/// Other writers wait for one batch at most.
const BATCH_FACTS: usize = 128;
const BATCH_BYTES: usize = 256 << 10;
const MOST_LISTED: usize = 1000;

pub fn import(call: &Call, input: &Import) -> Result<Imported> {
    if !input.signers.is_empty() {
        let cause = format!("{} is not a Baton export, so nobody signed it.", input.path.display());
        return Err(Error::invalid(cause, "Nothing was imported. Name no signer.").into());
    }
    let files = source::read(&input.path, call.shared.environment.home.path(), input.notes)?;
    let mut report = MovedIn {
        project: call.place.checkout.as_ref().map(|checkout| checkout.root.clone()),
        notice: call.place.global_notice(),
        left_out: files.left_out,
        ..MovedIn::default()
    };
    let statements = state(call, files.read, &mut report);
    report.more_left_out = report.left_out.len().saturating_sub(MOST_LISTED);
    report.left_out.truncate(MOST_LISTED);

    let found = statements.len() as u64;
    let new = call.read(|db| unknown(db, call, statements))?;
    let added = if input.dry_run || new.is_empty() {
        new.len() as u64
    } else {
        store_all(&call.clone().at(workspace::registered(call)?), new)?
    };
    Ok(Imported {
        dry_run: input.dry_run,
        added,
        skipped: found - added,
        moved_in: Some(report),
        ..Imported::default()
    })
}

/// Every distinct note as facts that the store will accept. The rest are accounted for in `report`.
fn state(call: &Call, files: Vec<source::File>, report: &mut MovedIn) -> Vec<Statement> {
    let mut statements = Vec::new();
    let mut first_seen = HashMap::<Id, String>::new();
    for file in files {
        let place = |place: &str| format!("{}, {place}", file.name);
        let mut leave_out = |at: &str, reason| {
            report.left_out.push(LeftOut { place: place(at), reason });
        };
        file.reading.left_out.into_iter().for_each(|left| leave_out(&left.place, left.reason));
        let before = statements.len();
        for note in file.reading.notes {
            let origin = format!("{}: {}", file.reading.format, place(&note.place));
            let parts = match note.statements(&origin, call.now) {
                Ok(parts) => parts,
                Err(failure) => {
                    leave_out(&note.place, failure.0.cause);
                    continue;
                }
            };
            let Some(slot) = parts.first().map(Statement::slot) else {
                leave_out(&note.place, "It has no text.".into());
                continue;
            };
            if let Some(first) = first_seen.get(&slot) {
                leave_out(&note.place, format!("It repeats {first}."));
                continue;
            }
            first_seen.insert(slot, place(&note.place));
            report.split.extend((parts.len() > 1).then(|| place(&note.place)));
            statements.extend(parts);
        }
        *report.found.entry(file.reading.format.into()).or_default() += statements.len() - before;
    }
    statements
}

fn unknown(db: &Connection, call: &Call, statements: Vec<Statement>) -> Result<Vec<Statement>> {
    let keep = |statement: Statement| -> Result<_> {
        for workspace in &call.place.members {
            if erasure::was_ordered(db, memory::note_digest(*workspace, &statement.version.value))?
            {
                return Ok(None);
            }
        }
        Ok(statement.has_new_key(db, &call.place.members)?.then_some(statement))
    };
    statements.into_iter().map(keep).flatten_ok().collect()
}

fn store_all(call: &Call, statements: Vec<Statement>) -> Result<u64> {
    let mut added = 0;
    let mut statements = statements.into_iter().peekable();
    while statements.peek().is_some() {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while let Some(next) =
            statements.next_if(|_| batch.len() < BATCH_FACTS && bytes < BATCH_BYTES)
        {
            bytes += next.version.value.len();
            batch.push(next);
        }
        added += call.write_aside(move |tx| {
            // Another import of the same source may have come between.
            let new = unknown(tx.db, tx, batch)?;
            let count = new.len() as u64;
            new.into_iter().try_for_each(|statement| memory::store(tx, statement).map(drop))?;
            Ok(count)
        })?;
    }
    Ok(added)
}
