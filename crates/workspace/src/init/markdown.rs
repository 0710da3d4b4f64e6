//! Parses a Markdown file into numbered lines, leaving out comments, `Example:` blocks and the block that Baton itself
//! wrote.

use std::ops::Range;
use std::rc::Rc;

use itertools::Itertools;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};
use unicode_normalization::{UnicodeNormalization, is_nfc};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Heading(usize),
    Text,
    Code,
    /// The `Last updated:` line, which belongs to no section.
    Footer,
}

#[derive(Debug, Clone, Copy)]
pub struct Line<'a> {
    pub number: usize,
    /// The byte offset in the file at which the line starts.
    pub start: usize,
    pub text: &'a str,
    pub kind: Kind,
}

/// A row of a Markdown table, with the normalised names of the table's columns.
pub struct Row<'a> {
    pub number: usize,
    columns: Rc<[String]>,
    cells: Vec<&'a str>,
}

impl<'a> Row<'a> {
    pub fn cell(&self, columns: &[&str]) -> Option<&'a str> {
        let mut cells = self.columns.iter().zip(&self.cells);
        cells.find(|(column, _)| columns.contains(&column.as_str())).map(|(_, cell)| *cell)
    }
}

pub struct Document<'a> {
    /// The document's lines, without the blank ones.
    pub lines: Vec<Line<'a>>,
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Self {
        let own = super::block::find(text).unwrap_or_default();
        // Pasted text often has a no-break space after `##`. It takes two bytes, so two spaces replace it and offsets
        // stay valid.
        let spaced = text.replace('\u{a0}', "  ");
        let mut blocks = blocks(&spaced).peekable();
        let mut in_example = false;
        let mut lines = Vec::new();
        for (index, (start, text)) in split_lines(text).enumerate() {
            while blocks.next_if(|(range, _)| range.end <= start).is_some() {}
            let block = blocks.peek().filter(|(range, _)| range.start < start + text.len());
            let Some(mut kind) = block.map_or(Some(Kind::Text), |(_, kind)| *kind) else {
                continue;
            };
            match (kind, text.split_once(':').map(|(label, _)| key(label)).as_deref()) {
                (Kind::Heading(_), _) => in_example = false,
                (Kind::Text, Some("example" | "examples")) => in_example = true,
                (Kind::Text, Some("last updated")) => kind = Kind::Footer,
                _ => {}
            }
            let is_rule = text.chars().all(|c| c.is_whitespace() || "-=*_".contains(c));
            if !is_rule && !own.contains(&start) && (!in_example || kind == Kind::Footer) {
                lines.push(Line { number: index + 1, start, text, kind });
            }
        }
        Self { lines }
    }

    /// Returns the heading and body of a section whose normalised heading is in `keys`. Earlier keys take priority.
    pub fn section(&self, keys: &[&str]) -> Option<(Line<'a>, &[Line<'a>])> {
        keys.iter().find_map(|wanted| self.sections(|key| key == *wanted).next())
    }

    pub fn sections(
        &self,
        wanted: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = (Line<'a>, &[Line<'a>])> {
        self.lines.iter().enumerate().filter_map(move |(index, heading)| {
            let Kind::Heading(level) = heading.kind else { return None };
            let title = heading.text.split('(').next().unwrap_or_default();
            let rest = &self.lines[index + 1..];
            let is_inside = |line: &&Line| match line.kind {
                Kind::Heading(other) => other > level,
                kind => kind != Kind::Footer,
            };
            wanted(key(title).trim_start_matches(|c: char| c.is_ascii_digit() || c == ' '))
                .then(|| (*heading, &rest[..rest.iter().take_while(is_inside).count()]))
        })
    }
}

/// The byte range and kind of each block that is not plain text, such as a heading or code. The kind is `None` for a
/// comment.
fn blocks(text: &str) -> impl Iterator<Item = (Range<usize>, Option<Kind>)> {
    let events = Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS);
    events.into_offset_iter().filter_map(|(event, range)| match event {
        Event::Start(Tag::Heading { level, .. }) => {
            Some((range, Some(Kind::Heading(level as usize))))
        }
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => Some((range, Some(Kind::Code))),
        Event::Start(Tag::HtmlBlock) if text[range.clone()].trim_start().starts_with("<!--") => {
            Some((range, None))
        }
        _ => None,
    })
}

/// Splits text into lines, each with its byte offset and without trailing whitespace.
pub fn split_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let separator = if text.contains('\n') { '\n' } else { '\r' };
    text.split_inclusive(separator).scan(0, |next, line| {
        let start = std::mem::replace(next, *next + line.len());
        Some((start, line.trim_end()))
    })
}

/// Normalises text to lower-case words, so that `## Active_Objective:` and `**active objective**` compare equal.
pub fn key(text: &str) -> String {
    if !text.is_ascii() && !is_nfc(text) {
        return key(&text.nfc().collect::<String>());
    }
    let mut words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.join(" ").to_lowercase()
}

/// The text of a list item, without its bullet or number.
pub fn list_item(line: &str) -> Option<&str> {
    let (marker, rest) = line.trim_start().split_once(char::is_whitespace)?;
    let is_number = marker.strip_suffix(['.', ')']).is_some_and(|n| n.parse::<u32>().is_ok());
    (is_number || ["-", "*", "+", "•"].contains(&marker)).then(|| rest.trim_start())
}

/// The rows of the tables among `lines`.
pub fn rows<'a>(lines: &[Line<'a>]) -> Vec<Row<'a>> {
    let cells = |line: &Line<'a>| line.text.trim().trim_matches('|').split('|').map(str::trim);
    let mut columns: Option<Rc<[String]>> = None;
    let mut rows = Vec::new();
    for (previous, line) in lines.iter().tuple_windows() {
        if line.kind != Kind::Text || !line.text.contains('|') {
            columns = None;
        } else if line.text.chars().all(|c| c.is_whitespace() || "|:-".contains(c)) {
            columns = Some(cells(previous).map(key).collect());
        } else if let Some(columns) = columns.clone() {
            rows.push(Row { number: line.number, columns, cells: cells(line).collect() });
        }
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Copying the column names into each row would cost memory of the header's length times the number of rows.
    #[test]
    fn the_rows_of_a_table_share_the_keys_of_its_columns() {
        let document = Document::parse("| Why | File |\n|-|-|\n| x | A.md |\n| y |\n");
        let rows = rows(&document.lines);
        assert_eq!((rows[0].cell(&["file"]), rows[1].cell(&["file"])), (Some("A.md"), None));
        assert!(Rc::ptr_eq(&rows[0].columns, &rows[1].columns));
    }
}
