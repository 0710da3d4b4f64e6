//! Reads the syntax that the basic-memory tool adds to Markdown: `- [category] text` is an
//! observation, and `- verb [[Title]]` is a relation.

use jiff::{SignedDuration, Timestamp};

use super::front_matter::FrontMatter;
use super::note::Note;
use crate::kernel::clock;

pub const FORMAT: &str = "basic-memory";

type Validity = (Option<Timestamp>, Option<Timestamp>);

pub fn wrote(fields: &FrontMatter) -> bool {
    ["title", "type", "permalink"].iter().all(|name| fields.get(name).is_some())
}

/// Whether a heading is just "Observations" or "Relations", which says nothing about the topic.
pub fn is_section(heading: &str) -> bool {
    ["observations", "relations"].iter().any(|name| heading.eq_ignore_ascii_case(name))
}

/// Rewrites a list item's note if the item is an observation or a relation. Other items are
/// returned unchanged.
pub fn item(mut note: Note) -> Note {
    if let Some((category, text)) = observation(&note.text) {
        let (validity, text) = qualified(text).unwrap_or(((None, None), text));
        (note.valid_from, note.valid_to) = validity;
        note.label = format!("{} {category}", note.label);
        note.text = text.into();
    } else if let Some((verb, target)) = relation(&note.text) {
        let Note { label, text, .. } = Note::relation(String::new(), &note.entity, verb, &target);
        (note.label, note.text) = (label, text);
    }
    note
}

/// Splits `[category] text` into its two parts. A task (`[x]`), a link (`[text](url)`) or a wiki
/// link does not match.
fn observation(item: &str) -> Option<(&str, &str)> {
    let (category, text) = item.strip_prefix('[')?.split_once(']')?;
    let is_category = !category.starts_with('[') && !matches!(category, " " | "x" | "X" | "-");
    (is_category && text.starts_with(char::is_whitespace)).then(|| (category, text.trim()))
}

/// Splits `verb [[Target]] (context)` into the verb, and the target followed by its optional
/// context.
fn relation(item: &str) -> Option<(&str, String)> {
    let (verb, rest) = item.split_once("[[")?;
    let (target, context) = rest.split_once("]]")?;
    let verb = Some(verb.trim()).filter(|verb| !verb.is_empty()).unwrap_or("links_to");
    let is_relation = !verb.contains(char::is_whitespace)
        && (context.is_empty() || context.trim_start().starts_with('('));
    is_relation.then(|| (verb, format!("{target}{context}")))
}

/// Parses a leading `@effective:DATE`, `@valid:"DATE"`, `@DATE` or `@effective[FROM,TO)` as a
/// validity period, and returns the rest of the text. Returns `None` for an unreadable date, or for
/// another qualifier such as `@due`, which does not say when the text is true.
fn qualified(text: &str) -> Option<(Validity, &str)> {
    let text = text.strip_prefix('@')?;
    let text =
        ["effective", "valid"].iter().find_map(|kind| text.strip_prefix(kind)).unwrap_or(text);
    if text.starts_with(['[', '(']) {
        let (range, rest) = text.split_at(text.find([']', ')'])? + 1);
        let (from, to) = range[1..range.len() - 1].split_once(',')?;
        return Some((
            (bound(from, range.starts_with('('))?, bound(to, range.ends_with(']'))?),
            rest,
        ));
    }
    let text = text.strip_prefix(':').unwrap_or(text);
    let (from, rest) = match text.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?,
        None => text.split_once(char::is_whitespace)?,
    };
    Some(((bound(from, false)?, None), rest))
}

/// Parses one end of a date range. Blank text means unbounded. With `after`, the result is the
/// first instant after the given day or time.
fn bound(text: &str, after: bool) -> Option<Option<Timestamp>> {
    if text.trim().is_empty() {
        return Some(None);
    }
    let step = match (after, clock::date(text.trim())) {
        (false, _) => SignedDuration::ZERO,
        (true, Some(_)) => SignedDuration::from_hours(24),
        (true, None) => SignedDuration::from_millis(1),
    };
    clock::parse("time", text).ok()?.checked_add(step).ok().map(Some)
}
