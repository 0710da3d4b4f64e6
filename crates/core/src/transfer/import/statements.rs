//! Converts imported notes into facts one at a time, and reports the notes that are skipped.

use std::collections::HashMap;
use std::ops::Range;

use baton_api::proof::{LeftOut, MovedIn};
use baton_log::Id;
use jiff::Timestamp;

use super::note::Note;
use super::source::{File, Files};
use crate::subjects::memory::Statement;

const MOST_LISTED: usize = 1000;

/// Converts each distinct note into validated facts. `report` is complete only once the iterator
/// has been consumed.
pub fn of<'a>(
    files: &'a Files,
    now: Timestamp,
    report: &'a mut MovedIn,
) -> impl Iterator<Item = Statement> {
    let mut converter =
        Converter { files: &files.read, report, first_seen: HashMap::new(), places: String::new() };
    for left in &files.left_out {
        converter.leave_out(left.place.clone(), left.reason.clone());
    }
    // A `None` comes before each file's notes, so that even a file with no notes is added to the
    // report.
    let items = (0..).zip(&files.read).flat_map(|(number, file)| {
        [None]
            .into_iter()
            .chain(file.reading.notes.iter().map(Some))
            .map(move |note| (number, note))
    });
    items.flat_map(move |(file, note)| match note {
        Some(note) => converter.state(file, &note, now),
        None => {
            converter.open(file);
            Vec::new()
        }
    })
}

struct Converter<'a> {
    files: &'a [File],
    report: &'a mut MovedIn,
    /// For each normalised fact key, where its first note was: the file's index, and the range of
    /// `places` that holds the note's location.
    first_seen: HashMap<Id, (u32, Range<u32>)>,
    places: String,
}

impl Converter<'_> {
    fn open(&mut self, file: u32) {
        let reading = &self.files[file as usize].reading;
        self.report.found.entry(reading.format.into()).or_default();
        for (reason, place) in reading.left_out.iter() {
            self.leave_out(self.place(file, &place), reason);
        }
    }

    fn state(&mut self, file: u32, note: &Note, now: Timestamp) -> Vec<Statement> {
        let (format, place) =
            (self.files[file as usize].reading.format, self.place(file, &note.place));
        let parts = note.statements(&format!("{format}: {place}"), now);
        match parts
            .map_err(|failure| failure.0.cause)
            .and_then(|parts| self.if_new(file, note, parts))
        {
            Ok(parts) => {
                self.report.split.extend((parts.len() > 1).then_some(place));
                *self.report.found.entry(format.into()).or_default() += parts.len();
                parts
            }
            Err(reason) => {
                self.leave_out(place, reason);
                Vec::new()
            }
        }
    }

    /// Returns `parts` unless the note is blank or repeats an earlier note. The error is the reason
    /// for skipping it.
    fn if_new(
        &mut self,
        file: u32,
        note: &Note,
        parts: Vec<Statement>,
    ) -> Result<Vec<Statement>, String> {
        let slot = parts.first().map(Statement::slot).ok_or("It has no text.")?;
        if let Some((file, at)) = self.first_seen.get(&slot) {
            let first = self.place(*file, &self.places[at.start as usize..at.end as usize]);
            return Err(format!("It repeats {first}."));
        }
        let start = self.places.len() as u32;
        self.places.push_str(&note.place);
        self.first_seen.insert(slot, (file, start..self.places.len() as u32));
        Ok(parts)
    }

    fn place(&self, file: u32, within: &str) -> String {
        format!("{}, {within}", self.files[file as usize].name)
    }

    fn leave_out(&mut self, place: String, reason: String) {
        if self.report.left_out.len() < MOST_LISTED {
            self.report.left_out.push(LeftOut { place, reason });
        } else {
            self.report.more_left_out += 1;
        }
    }
}
