//! Reads part of an artefact: as much of the requested range as fits the token budget, with a
//! notice on how to get the rest.

use std::fs::File;
use std::ops::Range;

use baton_api::Error;
use baton_api::artefact::{Excerpt, GetArtefact};
use data_encoding::BASE64;
use itertools::Itertools;

use super::access::{self, Extent, LARGEST_EXCERPT};
use super::lines;
use super::search::search;
use crate::kernel::budget::Budget;
use crate::kernel::{Call, Result};

/// An upper bound on the bytes per token. Only long runs of whitespace exceed it.
const BYTES_PER_TOKEN: usize = 8;
/// The limit on an excerpt's size after JSON escaping. Escaping can make text six times longer, and
/// a reply is copied several times before it is sent.
const LARGEST_ESCAPED: usize = LARGEST_EXCERPT + LARGEST_EXCERPT / 8;

struct Reading {
    file: File,
    budget: Budget,
    /// The reply with only the artefact's description filled in, used as a template.
    frame: Excerpt,
}

pub fn get(call: &Call, input: GetArtefact) -> Result<Excerpt> {
    check(&input)?;
    let budget = Budget::new(input.token_budget)?;
    let readable = access::readable(call, &input.artefact_id)?;
    let file = readable.contents(call, Extent::Part)?;
    let size = file.metadata()?.len();

    let first_line = input.start_line.unwrap_or(1);
    let range = if let Some(lines) = input.tail {
        // With `offset`, the lines are the last ones before it, so that a log can be read backwards.
        let end = input.offset.unwrap_or(size).min(size);
        lines::last(&file, end, lines)?..end
    } else {
        let start = lines::skip(&file, 0..size, first_line - 1)?;
        let end = match input.end_line {
            Some(last) => lines::skip(&file, start..size, last - first_line + 1)?,
            None => size,
        };
        start.max(input.offset.unwrap_or(0)).min(end)..end
    };

    let frame = Excerpt {
        artefact: readable.description.clone(),
        text: None,
        content_base64: None,
        offset: None,
        left_out_bytes: None,
        next_offset: None,
        matching_lines: None,
        notice: None,
    };
    let reading = Reading { file, budget, frame };
    if let Some(text) = &input.search {
        return reading.matches(range, first_line, text);
    }
    let is_tail = input.tail.is_some();
    let is_plain = !is_tail && input.start_line.or(input.end_line).or(input.offset).is_none();
    if is_plain && input.base64.is_none() && readable.came_as_base64() {
        let whole = reading.bytes(range.clone(), false, Some(true))?;
        if whole.left_out_bytes.is_none() {
            return Ok(whole);
        }
    }
    reading.bytes(range, is_tail, input.base64)
}

fn check(input: &GetArtefact) -> Result<()> {
    let GetArtefact { start_line, end_line, tail, search, offset, base64, .. } = input;
    let has_lines = start_line.or(*end_line).is_some();
    let (cause, next_step) = if [start_line, end_line].contains(&&Some(0)) || *tail == Some(0) {
        ("`start_line`, `end_line` and `tail` cannot be 0.", "Lines are counted from 1.")
    } else if start_line.zip(*end_line).is_some_and(|(start, end)| end < start) {
        ("`end_line` comes before `start_line`.", "Swap them.")
    } else if tail.is_some() && (has_lines || search.is_some()) {
        ("`tail` goes with no other way of choosing lines.", "Give `tail` alone, or leave it out.")
    } else if search.is_some() && (offset.is_some() || *base64 == Some(true)) {
        ("`search` goes with neither `offset` nor `base64`.", "Narrow it with `start_line`.")
    } else {
        return Ok(());
    };
    Err(Error::invalid(cause, next_step).into())
}

impl Reading {
    /// Returns as much of `range` as fits, taken from its start, or from its end if `is_tail`. Unless `base64`
    /// chooses the form, the reply is text only if that gives the bytes exactly.
    fn bytes(&self, range: Range<u64>, is_tail: bool, base64: Option<bool>) -> Result<Excerpt> {
        let wanted = range.end - range.start;
        let length = wanted.min(self.room() as u64);
        let from = if is_tail { range.end - length } else { range.start };
        let window = lines::read(&self.file, from..from + length)?;
        let whole = 0..window.len();
        let sample = if length < wanted { cut_cleanly(&window, whole, is_tail) } else { whole };
        let as_base64 = base64.unwrap_or_else(|| !is_text(&window[sample]));

        self.longest(window.len(), |length| {
            let mut part = if is_tail { window.len() - length..window.len() } else { 0..length };
            if !as_base64 && (length as u64) < wanted {
                part = cut_cleanly(&window, part, is_tail);
            }
            let (bytes, offset) = (&window[part.clone()], from + part.start as u64);
            let left_out_bytes = Some(wanted - bytes.len() as u64).filter(|left| *left > 0);
            let next_offset =
                left_out_bytes.filter(|_| !is_tail).map(|_| offset + bytes.len() as u64);
            let notice = left_out_bytes.map(|_| match next_offset {
                Some(_) => "For more, pass next_offset as `offset`.".to_owned(),
                None => "For the earlier lines, pass this `offset` with `tail`.".to_owned(),
            });
            let excerpt = Excerpt {
                text: (!as_base64).then(|| String::from_utf8_lossy(bytes).into_owned()),
                content_base64: as_base64.then(|| BASE64.encode(bytes)),
                offset: Some(offset).filter(|offset| *offset > 0),
                left_out_bytes,
                next_offset,
                notice,
                ..self.frame.clone()
            };
            (excerpt, bytes.len())
        })
    }

    fn matches(&self, range: Range<u64>, first_line: u64, text: &str) -> Result<Excerpt> {
        let found = search(&self.file, range, first_line, text, self.room())?;
        self.longest(found.lines.len(), |count| {
            let shown = &found.lines[..count];
            let left_out = found.count - count as u64;
            let notice = shown.last().filter(|_| left_out > 0).map(|(line, _)| {
                format!("{left_out} more: search again with `start_line` {}.", line + 1)
            });
            let text = shown.iter().map(|(line, text)| format!("{line}: {text}")).join("\n");
            let matching_lines = Some(found.count);
            (Excerpt { text: Some(text), matching_lines, notice, ..self.frame.clone() }, count)
        })
    }

    /// Finds by binary search the largest reply that fits the budget. `reply` builds a reply from
    /// at most the given number of bytes or lines, and returns how many it used.
    fn longest(&self, most: usize, reply: impl Fn(usize) -> (Excerpt, usize)) -> Result<Excerpt> {
        let (mut best, mut fits, mut too_many, mut next) = (None, 0, most + 1, most);
        loop {
            let (excerpt, taken) = reply(next);
            let is_small =
                escaped_size(excerpt.text.as_deref().unwrap_or_default()) <= LARGEST_ESCAPED;
            if is_small && self.budget.left_by(&excerpt)?.is_some() {
                (best, fits) = (Some(excerpt).filter(|_| taken > 0 || most == 0), next);
            } else {
                too_many = next;
            }
            if too_many - fits <= 1 {
                break;
            }
            next = fits.midpoint(too_many);
        }
        let cause = "`token_budget` leaves no room for any content.";
        best.ok_or_else(|| Error::invalid(cause, "Give 500 or more, or leave it out.").into())
    }

    /// An upper bound on the bytes of content that could fit the budget.
    fn room(&self) -> usize {
        match self.budget {
            Budget::Tokens(tokens) => {
                tokens.max(1).saturating_mul(BYTES_PER_TOKEN).min(LARGEST_EXCERPT)
            }
            Budget::Bytes(bytes) => bytes,
        }
    }
}

/// The approximate length of `text` as a JSON string.
fn escaped_size(text: &str) -> usize {
    let escaped = |byte| match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
        0..0x20 => 6,
        _ => 1,
    };
    text.bytes().map(escaped).sum()
}

fn is_text(bytes: &[u8]) -> bool {
    !bytes.contains(&0) && str::from_utf8(bytes).is_ok()
}

/// Shrinks `part` so that it is not cut in the middle of a line or, if it is a single line, in the
/// middle of a UTF-8 character.
fn cut_cleanly(window: &[u8], part: Range<usize>, is_cut_at_start: bool) -> Range<usize> {
    let bytes = &window[part.clone()];
    if is_cut_at_start {
        let line = lines::breaks(bytes).next().map(|at| at + 1).filter(|at| *at < bytes.len());
        let character = || bytes.iter().take(3).take_while(|byte| **byte & 0xc0 == 0x80).count();
        part.start + line.unwrap_or_else(character)..part.end
    } else {
        let line = lines::breaks(bytes).next_back().map(|at| at + 1);
        let character =
            || bytes.len() - bytes.utf8_chunks().last().map_or(0, |last| last.invalid().len());
        part.start..part.start + line.unwrap_or_else(character)
    }
}
