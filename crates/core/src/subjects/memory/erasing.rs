//! The look-ups that erasure needs for facts and imported notes.

use std::collections::HashSet;

use baton_log::Id;
use itertools::Itertools;
use rusqlite::Connection;
use unicode_normalization::UnicodeNormalization;

use super::FactId;
use super::records::Version;
use crate::kernel::sql::{IdList, Sql};
use crate::kernel::workspace::Joins;
use crate::kernel::{Result, agent, record, search};

const MOST_SIMILAR: usize = 20;
/// A shorter value, such as `true` or `8080`, is in other facts by chance.
const SHORTEST_QUOTED: usize = 6;

/// The facts under other keys that would still hold the text of `erased` entries: those that contain an erased fact's
/// value, and its near-duplicates. Replaced and withdrawn facts count too, since they keep their text.
pub fn similar_to(db: &Connection, erased: &[Id]) -> Result<Vec<FactId>> {
    let (mut own_subjects, mut values, mut candidates) =
        (HashSet::new(), HashSet::new(), Vec::new());
    for entry in erased {
        let Some(fact) = record::load::<Version>(db, *entry)? else { continue };
        if !own_subjects.contains(&fact.header.subject) {
            own_subjects.extend(subjects_of_key(db, *entry)?);
        }
        candidates.extend(search::paired_with(db, *entry)?);
        let value = fact.record.value.trim();
        if value.len() >= SHORTEST_QUOTED && values.insert(value.to_owned()) {
            candidates.extend(search::quoting(db, value)?);
        }
    }
    let of_another_key = |entry: Id| {
        let subject = db.value::<Id>("SELECT subject FROM view_facts WHERE entry = ?", [entry])?;
        Ok(subject.filter(|subject| !own_subjects.contains(subject)).map(|_| FactId(entry)))
    };
    candidates.into_iter().unique().map(of_another_key).flatten_ok().take(MOST_SIMILAR).collect()
}

/// If `entry` is a fact, the ids under which the log files every version under its entity and key.
/// There can be several, because devices that have not synced each create their own id for a key.
pub fn subjects_of_key(db: &Connection, entry: Id) -> Result<Vec<Id>> {
    let sql = "SELECT slot, owner, workspace FROM view_facts WHERE entry = ?";
    let Some((slot, owner, workspace)) = db.row::<(Id, Id, Id)>(sql, [entry])? else {
        return Ok(Vec::new());
    };
    let sql = "SELECT DISTINCT subject FROM view_facts WHERE slot = ? AND owner = ?
               AND workspace IN (SELECT unhex(value) FROM json_each(?))";
    db.column(sql, (slot, owner, IdList(&Joins::load(db)?.members(workspace))))
}

/// A digest of an imported note's text, ignoring line wrapping. Erasing the note records this
/// digest, so that importing the same text into the workspace again is skipped.
pub fn note_digest(workspace: Id, text: &str) -> Id {
    let words = text.nfc().collect::<String>().split_whitespace().join(" ");
    Id::derive("erased note", &[&workspace.0, words.as_bytes()])
}

/// The digests of the imported notes among `entries`. A note is recognised by its source receipt,
/// because release 0.1 did not set the `imported` flag.
pub fn note_digests(db: &Connection, entries: &[Id]) -> Result<Vec<Id>> {
    let mut digests = Vec::new();
    for entry in entries {
        let note = record::load::<Version>(db, *entry)?.filter(|fact| {
            fact.header.agent == agent::person() && fact.record.source_receipt.is_some()
        });
        digests.extend(note.map(|note| note_digest(note.header.workspace, &note.record.value)));
    }
    Ok(digests)
}
