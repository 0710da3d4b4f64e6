//! Imports Markdown. Each paragraph, table, quotation and top-level list item becomes one note,
//! with its text unchanged.

use std::ops::Range;

use itertools::Itertools;
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::basic_memory;
use super::front_matter::FrontMatter;
use super::note::{FileNotes, Note, clip};
use crate::kernel::clock;

pub const FORMAT: &str = "markdown";

/// A paragraph that introduces a list is repeated before each item, unless it is longer than this.
/// Then it becomes its own note.
const LONGEST_LEAD_IN: usize = 300;
const LONGEST_NAME: usize = 200;
/// How much text is parsed at once. The parser's tree can take fifty times the text's size in
/// memory.
const CHUNK_BYTES: usize = 64 << 10;
/// The most text parsed at once when a single Markdown block needs more than the usual amount. A
/// block this long is far too large for one note anyway.
const LONGEST_CHUNK: usize = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Heading(HeadingLevel),
    Paragraph,
    Item,
    Code,
    Comment,
    Other,
}

struct Block {
    kind: Kind,
    range: Range<usize>,
}

/// Splits a Markdown file into notes. Their entity is the document's title, or `name` if it has
/// none.
pub fn read(text: &str, name: &str) -> FileNotes {
    let (fields, start) = FrontMatter::of(text);
    let is_basic_memory = basic_memory::wrote(&fields);
    let mut reading = FileNotes::new(if is_basic_memory { basic_memory::FORMAT } else { FORMAT });
    let body = &text[start..];
    let blocks = blocks(body, CHUNK_BYTES);

    let is_top = |block: &&Block| block.kind == Kind::Heading(HeadingLevel::H1);
    let heading = blocks.first().filter(|first| is_top(first));
    let heading = heading.filter(|_| blocks.iter().filter(is_top).count() == 1);
    let title = fields.get("title").or(fields.get("name"));
    let title = title.or(heading.map(|block| block.text(body)).filter(|text| !text.is_empty()));
    let title = clip(title.unwrap_or(name), LONGEST_NAME);
    let date = fields.get("created").or(fields.get("date"));
    let written = date.and_then(|date| {
        // If the full time cannot be parsed, for example because it has no time zone, use only the
        // date.
        clock::parse("date", date).or_else(|_| clock::parse("date", clip(date, 10))).ok()
    });
    let author = fields.get("author").map(|author| clip(author, LONGEST_NAME));
    let note = |place, label, text| {
        let (entity, author) = (title.to_owned(), author.map(str::to_owned));
        Note { place, entity, label, text, author, written, ..Note::default() }
    };
    if let Some(text) = fields.get("description") {
        reading.notes.push(note("front matter".into(), "description".into(), text.into()));
    }

    let mut line_ends = text.match_indices('\n').map(|(at, _)| at).peekable();
    let mut line = 1;
    let mut headings: Vec<(HeadingLevel, &str)> = Vec::new();
    let mut lead_in = None;
    for (index, block) in blocks.iter().enumerate() {
        line += line_ends.peeking_take_while(|end| *end < start + block.range.start).count();
        let (place, text) = (format!("line {line}"), block.text(body));
        let next = blocks.get(index + 1).map(|next| next.kind);
        lead_in = lead_in.filter(|_| block.kind == Kind::Item);
        let section = headings.iter().map(|(_, text)| *text).filter(|text| *text != title);
        match block.kind {
            Kind::Heading(level) => {
                headings.retain(|(outer, _)| *outer < level);
                headings.push((level, clip(text, LONGEST_NAME)));
                if next.is_none_or(|next| matches!(next, Kind::Heading(next) if next <= level)) {
                    reading.leave_out(place, "It is a heading with nothing under it.");
                }
            }
            Kind::Comment => reading.leave_out(place, "It is a comment."),
            Kind::Paragraph if next == Some(Kind::Item) && leads_in(text) && !is_basic_memory => {
                lead_in = Some(text);
            }
            Kind::Item if is_basic_memory => {
                let section = section.filter(|text| !basic_memory::is_section(text)).join(" / ");
                reading.notes.push(basic_memory::item(note(place, section, text.into())));
            }
            _ => {
                let text = lead_in.into_iter().chain([text]).join(" ");
                reading.notes.push(note(place, section.collect_vec().join(" / "), text));
            }
        }
    }
    reading
}

/// Whether a paragraph introduces the list after it, as "Never do these:" does. The items would
/// lose their meaning without it.
fn leads_in(paragraph: &str) -> bool {
    paragraph.len() <= LONGEST_LEAD_IN
        && paragraph.trim_end_matches(['*', '_']).ends_with([':', '：'])
}

/// Splits Markdown into top-level blocks. Each list item is its own block, and a code block is
/// joined to the paragraph before it.
fn blocks(body: &str, chunk_bytes: usize) -> Vec<Block> {
    let (mut blocks, mut start, mut length) = (Vec::new(), 0, chunk_bytes);
    loop {
        let least = body.floor_char_boundary(start + length);
        let end = body[least..].find('\n').map_or(body.len(), |at| least + at + 1);
        let farthest = body.floor_char_boundary(start + LONGEST_CHUNK);
        let end = end.min(farthest);
        let found = blocks_of_chunk(&body[start..end]).into_iter();
        let before = blocks.len();
        blocks.extend(found.map(|Block { kind, range }| Block {
            kind,
            range: start + range.start..start + range.end,
        }));
        if end == body.len() {
            return blocks;
        }
        if end == farthest && blocks.len() <= before + 1 {
            (start, length) = (end, chunk_bytes);
            continue;
        }
        // The last block may continue past the text parsed so far, so drop it and parse again from
        // its first line.
        let unfinished = if blocks.len() > before { blocks.pop() } else { None };
        let next = unfinished.map_or(start, |block| {
            let first_mark = body.len() - body[block.range.start..].trim_ascii_start().len();
            body[..first_mark].rfind('\n').map_or(0, |at| at + 1)
        });
        length = if next > start { chunk_bytes } else { 2 * (end - start) };
        start = next;
    }
}

fn blocks_of_chunk(body: &str) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    let mut depth = 0;
    for (event, range) in Parser::new_ext(body, Options::ENABLE_TABLES).into_offset_iter() {
        let kind = match event {
            Event::Start(Tag::List(_)) | Event::End(TagEnd::List(_)) => continue,
            Event::Start(tag) => {
                depth += 1;
                match tag {
                    _ if depth > 1 => continue,
                    Tag::Heading { level, .. } => Kind::Heading(level),
                    Tag::Paragraph => Kind::Paragraph,
                    Tag::Item => Kind::Item,
                    Tag::CodeBlock(_) => Kind::Code,
                    Tag::HtmlBlock if is_comment(body[range.clone()].trim()) => Kind::Comment,
                    _ => Kind::Other,
                }
            }
            Event::End(_) => {
                depth -= 1;
                continue;
            }
            _ => continue,
        };
        match blocks.last_mut() {
            Some(last) if kind == Kind::Code && last.kind == Kind::Paragraph => {
                *last = Block { kind, range: last.range.start..range.end };
            }
            _ => blocks.push(Block { kind, range }),
        }
    }
    blocks
}

fn is_comment(html: &str) -> bool {
    html.starts_with("<!--") && html.split_once("-->").is_some_and(|(_, rest)| rest.is_empty())
}

impl Block {
    /// The block's source text, without its heading or list markers.
    fn text<'a>(&self, body: &'a str) -> &'a str {
        let source = body[self.range.clone()].trim();
        let after_mark = || source.split_once(char::is_whitespace).map_or("", |(_, rest)| rest);
        match self.kind {
            Kind::Item => after_mark().trim(),
            Kind::Heading(_) => match source.rsplit_once('\n') {
                Some((text, _underline)) => text.trim(),
                None => {
                    let text = after_mark();
                    text.trim_end_matches('#').strip_suffix(' ').unwrap_or(text).trim()
                }
            },
            _ => source,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn where_the_chunks_end_makes_no_difference() {
        let body = "# Title\n\nRun this:\n\n```\nmake\n\n- not an item\n```\n\n- one\n  - nested\n\n  more\n - two\nlazy\n\n\
                    9. nine\n10. ten\n\nHeading\n---\n\n| a | b |\n|---|---|\n| é | 2 |\n\n<!-- a\n\nb -->\n\n> quoted\n> on\n\n***\n\nEnd";
        let read = |chunk| {
            let blocks = blocks(body, chunk);
            blocks.iter().map(|block| (block.kind, block.text(body))).collect_vec()
        };
        for chunk in 1..body.len() {
            assert_eq!(read(chunk), read(body.len()), "{chunk}");
        }
    }

    #[test]
    fn an_endless_block_is_parsed_in_parts_and_what_follows_is_kept() {
        let body = format!("{}\n\nThe end", "é".repeat(LONGEST_CHUNK));
        let blocks = blocks(&body, CHUNK_BYTES);
        assert!(blocks.iter().all(|block| block.range.len() <= LONGEST_CHUNK));
        assert_eq!(blocks.iter().map(|block| block.text(&body)).join(""), body.replace('\n', ""));
    }
}
