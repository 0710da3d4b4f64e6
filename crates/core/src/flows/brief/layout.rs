//! Fits the sections of a brief into a token budget.
//!
//! The budget is handed out in rounds, most urgent section first: one line for each section, then a
//! few, then all. So a long list cannot crowd out a short section below it, and a small budget
//! still shows a little of everything that matters.

use std::borrow::Cow;
use std::fmt::Write;

use baton_api::printable;
use baton_guard::secrets::mask;
use baton_recall::tokens::{clip, estimate};
use itertools::Itertools;

/// A line that would have to be cut to fewer tokens than this is left out, as it would be useless.
const SHORTEST_LINE: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// Gets its share of the budget before any other section, though it may still be shortened.
    Essential,
    /// Warns the reader that the checkpoint's notes may be incomplete or out of date.
    Warning,
    Useful,
    Background,
}

#[derive(Debug)]
pub struct Section {
    title: String,
    urgency: Urgency,
    /// Whether to render the section as a Markdown quotation. Text from agents and people is always
    /// quoted, so that it cannot be mistaken for Baton's own statements.
    quoted: bool,
    /// The function that shortens a line to a given number of tokens.
    clip: fn(&str, usize) -> Cow<'_, str>,
    lines: Vec<String>,
    shown: Vec<String>,
}

impl Section {
    /// A section that quotes an agent or the person. `title` should name the author, unless the
    /// brief's heading already does.
    pub fn quoted(
        title: impl Into<String>,
        urgency: Urgency,
        lines: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        let lines = lines
            .into_iter()
            // Mask secrets before lines are shortened, since a truncated secret would not be
            // recognised.
            .map(|line| printable(&mask(line.as_ref()).text))
            .filter(|line| !line.is_empty())
            .collect();
        Self { title: title.into(), urgency, quoted: true, clip, lines, shown: Vec::new() }
    }

    /// A section of Baton's own findings, which is not rendered as a quotation.
    pub fn own(
        title: impl Into<String>,
        urgency: Urgency,
        lines: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        Self { quoted: false, ..Self::quoted(title, urgency, lines) }
    }

    /// Makes the section shorten long lines in the middle instead of at the end, because the most
    /// important part of a person's request often comes last.
    pub fn keeping_ends(self) -> Self {
        Self { clip: clip_middle, ..self }
    }

    /// Estimates how many tokens the section takes if nothing is cut.
    pub fn cost(&self) -> usize {
        let lines: usize = self.lines.iter().map(|line| estimate(line) + 3).sum();
        if lines == 0 { 0 } else { lines + estimate(&self.title) + 4 }
    }

    pub fn is_shown(&self) -> bool {
        !self.shown.is_empty()
    }

    /// How many of the section's lines fitted, whole or shortened.
    pub fn lines_shown(&self) -> usize {
        self.shown.len()
    }

    /// Extends the visible part of the section to at most `count` lines of at most `width` tokens
    /// each, and subtracts the extra tokens from `room`.
    fn grow(&mut self, count: usize, width: usize, room: &mut usize) {
        for (index, line) in self.lines.iter().enumerate().take(count) {
            let bullet = if self.lines.len() > 1 { 3 } else { 0 };
            let (refund, overhead) = match self.shown.get(index) {
                Some(shown) if shown == line => continue,
                Some(shown) => (estimate(shown), 0),
                None if index == 0 => (0, estimate(&self.title) + 4 + bullet),
                None => (0, bullet),
            };
            let available = (*room + refund).saturating_sub(overhead).min(width);
            let text = (self.clip)(line, available);
            let cost = estimate(&text) + overhead;
            if text != *line && (available < SHORTEST_LINE || cost <= refund) {
                if index < self.shown.len() { continue } else { return }
            }
            *room = (*room + refund).saturating_sub(cost);
            match self.shown.get_mut(index) {
                Some(shown) => *shown = text.into_owned(),
                None => self.shown.push(text.into_owned()),
            }
        }
    }

    fn render(&self, text: &mut String) {
        let quote = if self.quoted { "> " } else { "" };
        let _ = match self.shown.as_slice() {
            [only] if self.lines.len() == 1 => writeln!(text, "{quote}{}: {only}", self.title),
            lines => writeln!(
                text,
                "{quote}{}:\n{}",
                self.title,
                lines.iter().map(|line| format!("{quote}- {line}")).join("\n")
            ),
        };
    }

    fn lines_not_whole(&self) -> usize {
        self.lines.len()
            - self.shown.iter().zip(&self.lines).filter(|(shown, line)| shown == line).count()
    }
}

/// Shortens `text` to `budget` tokens by cutting out its middle. Text that fits is unchanged.
pub fn clip_middle(text: &str, budget: usize) -> Cow<'_, str> {
    if matches!(clip(text, budget), Cow::Borrowed(whole) if whole.len() == text.len()) {
        return Cow::Borrowed(text);
    }
    let start = clip(text, budget.div_ceil(2));
    let room = budget.saturating_sub(estimate(&start) + 1);
    // Start the kept ending at a word boundary. If no space is near, as in Chinese, start it at any
    // character.
    let places = text.char_indices().map(|(at, _)| at).collect_vec();
    let fitting = places.partition_point(|at| estimate(&text[*at..]) > room);
    let end = places.get(fitting).map_or("", |at| &text[*at..]);
    let end =
        end.split_once(' ').filter(|(stump, _)| stump.len() < 32).map_or(end, |(_, words)| words);
    Cow::Owned(format!("{start} {end}").trim_end().to_owned())
}

/// Renders the sections in order within `budget` tokens. Also returns how many lines were left out
/// or shortened.
pub fn fit(sections: &mut [Section], budget: usize) -> (String, usize) {
    let mut room = budget;
    let line = (budget / 6).max(SHORTEST_LINE * 3);
    let essential = (budget / 2).saturating_sub(7).min(line * 2);
    let rounds = [
        (Urgency::Essential, 1, essential),
        (Urgency::Warning, 2, line),
        (Urgency::Useful, 1, line),
        (Urgency::Essential, 1, budget / 3),
        (Urgency::Useful, 4, line),
        (Urgency::Background, 4, line),
        (Urgency::Background, usize::MAX, line),
        (Urgency::Background, usize::MAX, usize::MAX),
    ];
    for (urgency, count, width) in rounds {
        for section in sections
            .iter_mut()
            .filter(|section| section.urgency <= urgency)
            .sorted_by_key(|section| section.urgency)
        {
            section.grow(count, width, &mut room);
        }
    }

    let mut text = String::new();
    let mut in_quotation = false;
    for section in sections.iter().filter(|section| section.is_shown()) {
        // End the quotation with a blank line, or Markdown would treat Baton's next line as part of
        // it.
        if in_quotation && !section.quoted {
            text.push('\n');
        }
        section.render(&mut text);
        in_quotation = section.quoted;
    }
    if in_quotation {
        text.push('\n');
    }
    (text, sections.iter().map(Section::lines_not_whole).sum())
}
