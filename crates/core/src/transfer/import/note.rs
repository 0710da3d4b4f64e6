//! The note that every format's reader produces, and its conversion into facts.

use baton_api::limits;
use baton_api::memory::StoreFact;
use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::packed::Packed;
use crate::kernel::Result;
use crate::subjects::memory::Statement;

const LONGEST_LABEL: usize = 200;

/// The notes read from one file, and what was skipped.
pub struct FileNotes {
    pub format: &'static str,
    pub notes: Packed<Note>,
    /// The reason for each skipped item, with its location in the file.
    pub left_out: Packed<(String, String)>,
}

impl FileNotes {
    pub fn new(format: &'static str) -> Self {
        Self { format, notes: Packed::default(), left_out: Packed::default() }
    }

    pub fn leave_out(&mut self, place: impl Into<String>, reason: impl Into<String>) {
        self.left_out.push((reason.into(), place.into()));
    }
}

/// One piece of text from an imported file. Fields that consecutive notes tend to share come first,
/// because [`Packed`] stores a shared prefix only once.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Note {
    pub entity: String,
    /// How the source classifies the note: a type, a category, tags or headings.
    pub label: String,
    pub author: Option<String>,
    pub written: Option<Timestamp>,
    pub valid_from: Option<Timestamp>,
    pub valid_to: Option<Timestamp>,
    pub text: String,
    /// The note's location in its file, such as `line 3`.
    pub place: String,
}

impl Note {
    /// A note for a relation between two entities, worded the same way for every source format.
    pub fn relation(place: String, from: &str, verb: &str, to: &str) -> Self {
        let text = format!("{from} {} {to}", verb.replace('_', " "));
        Self { place, entity: from.into(), label: verb.into(), text, ..Self::default() }
    }

    /// Converts the note into facts: normally one, several if the text is too long for one fact,
    /// and none if it is blank.
    pub fn statements(&self, origin: &str, now: Timestamp) -> Result<Vec<Statement>> {
        let [entity, label] = [&self.entity, &self.label].map(|name| name.trim().nfc().to_string());
        let label = if label.is_empty() { "note" } else { &label };
        let key = format!("{} {}", clip(label, LONGEST_LABEL), self.fingerprint());
        let details = [
            Some(origin.to_owned()),
            self.author.as_ref().map(|author| format!("by {author}")),
            self.written.map(|time| format!("written {time:.0}")),
        ];
        let receipt = details.into_iter().flatten().join(", ");
        // The time of writing is the default start of validity. Ignore it if it is in the future,
        // which would hide the fact, or if the note has an end date, which might be earlier.
        let written = self.written.filter(|time| *time <= now && self.valid_to.is_none());
        let state = |(index, part): (usize, &str)| {
            let mut statement = Statement::new(StoreFact {
                entity: clip(&entity, limits::NAME.bytes).into(),
                key: if index == 0 { key.clone() } else { format!("{key} part {}", index + 1) },
                value: part.into(),
                valid_from: self.valid_from.or(written).map(|time| format!("{time:.3}")),
                valid_to: self.valid_to.map(|time| format!("{time:.3}")),
                source_receipt: Some(clip(&receipt, limits::NAME.bytes).into()),
                ..StoreFact::default()
            })?;
            statement.version.imported = true;
            Ok(statement)
        };
        parts(self.text.trim()).enumerate().map(state).collect()
    }

    /// A short hash of the note's text and validity. It does not depend on line wrapping, Unicode
    /// normalisation or the note's location in its file.
    fn fingerprint(&self) -> String {
        let words = self.text.nfc().collect::<String>().split_whitespace().join(" ");
        let [from, to] = [self.valid_from, self.valid_to]
            .map(|time| time.map(|time| time.to_string()).unwrap_or_default());
        format!("{:.12}", blake3::hash(format!("{from}/{to} {words}").as_bytes()).to_hex())
    }
}

pub fn clip(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// Splits text into pieces that each fit in a fact's value, cutting after a line or a word where
/// possible.
fn parts(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let most = clip(text, limits::FACT_VALUE.bytes);
        let after = |gap| most.rfind(gap).map(|at| at + 1).filter(|end| *end > most.len() / 2);
        let cut = (most.len() < text.len()).then(|| after('\n').or_else(|| after(' '))).flatten();
        let (part, rest) = text.split_at(cut.unwrap_or(most.len()));
        text = rest;
        (!part.is_empty()).then_some(part)
    })
}
