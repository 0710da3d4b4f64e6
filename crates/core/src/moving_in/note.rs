//! What every reader gives, and how that becomes a fact.

use baton_api::limits;
use baton_api::memory::StoreFact;
use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::packed::Packed;
use crate::Result;
use crate::memory::Statement;

const LONGEST_LABEL: usize = 200;

/// One file's contents.
pub struct Reading {
    pub format: &'static str,
    pub notes: Packed<Note>,
    /// Each reason, with its place.
    pub left_out: Packed<(String, String)>,
}

impl Reading {
    pub fn new(format: &'static str) -> Self {
        Self { format, notes: Packed::default(), left_out: Packed::default() }
    }

    pub fn leave_out(&mut self, place: impl Into<String>, reason: impl Into<String>) {
        self.left_out.push((reason.into(), place.into()));
    }
}

/// One thing that a source says. The fields that neighbours tend to share come first, which [`Packed`] gains by.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Note {
    pub entity: String,
    /// What the source files it under: a type, a category, tags or headings.
    pub label: String,
    pub author: Option<String>,
    pub written: Option<Timestamp>,
    pub valid_from: Option<Timestamp>,
    pub valid_to: Option<Timestamp>,
    pub text: String,
    /// Where in its file, such as `line 3`.
    pub place: String,
}

impl Note {
    /// A link between two entities, worded alike whatever its source.
    pub fn relation(place: String, from: &str, verb: &str, to: &str) -> Self {
        let text = format!("{from} {} {to}", verb.replace('_', " "));
        Self { place, entity: from.into(), label: verb.into(), text, ..Self::default() }
    }

    /// One statement, or several if the text is too long for one, or none if it is blank.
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
        // A clock that ran ahead must not hide the fact, nor a late write empty its stated validity.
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

    /// Blind to how lines are wrapped and accents composed, and to where in its source the note is.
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

/// Pieces that each fit in a fact and together are the text, cut after a line or a word where there is one.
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
