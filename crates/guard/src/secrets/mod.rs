//! Finds secrets in text, and replaces them with markers such as `[secret:github-token]`.
//!
//! A secret is recognised by its format (`formats`), by its position, such as in a URL (`places`), or by the name that
//! it is assigned to (`assignments`). Finding and masking take linear time, and masking twice changes nothing.

mod assignments;
mod files;
mod formats;
mod names;
mod places;
mod rules;
#[cfg(test)]
mod tests;
mod values;

use std::borrow::Cow;
use std::ops::Range;

pub use files::is_credential_file;
use names::Name;

const MARKER_START: &str = "[secret:";

/// How many times the text between secrets is searched again for more. Past this, all of that text is masked.
const MAX_DEPTH: usize = 4;

/// One secret in a text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    /// The secret's byte range, which starts and ends on character boundaries.
    pub range: Range<usize>,
    pub kind: &'static str,
}

/// A text in which secrets have been replaced by markers.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Masked<'a> {
    /// The masked text. It borrows the original if no secret was found.
    pub text: Cow<'a, str>,
    /// The kind of each secret replaced, in order.
    pub found: Vec<&'static str>,
}

/// The secrets in `text`, in order and without overlaps.
pub fn find(text: &str) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut start = 0;
    for marker in markers(text) {
        search(text, start..marker.start, 0, &mut findings);
        start = marker.end;
    }
    search(text, start..text.len(), 0, &mut findings);
    findings
}

/// Replaces each secret in `text` by a marker.
pub fn mask(text: &str) -> Masked<'_> {
    replace(text, &find(text))
}

/// Whether a field of this name holds a secret: `db.password` does, `password_hashing` does not.
pub fn is_secret_name(field: &str) -> bool {
    Name::of(field).is_some()
}

/// Like [`mask`], but a value that its field's name shows to be a secret is replaced whole.
pub fn mask_value_of<'a>(field: &str, value: &'a str) -> Masked<'a> {
    let masked = mask(value);
    // Judge the value as it is after masking, so that masking it a second time gives the same result.
    let left = masked.text.trim();
    let is_marker = markers(left).next() == Some(0..left.len());
    match Name::of(field) {
        Some(name) if !is_marker && values::is_secret(name, left) => {
            replace(value, &[Finding { range: 0..value.len(), kind: name.kind() }])
        }
        _ => masked,
    }
}

/// The ranges of markers left by earlier masking. Only known kinds count, so that a secret cannot hide by looking like
/// a marker.
fn markers(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices(MARKER_START).filter_map(|(start, _)| {
        let rest = &text[start + MARKER_START.len()..];
        let mut kinds = rules::kinds().chain([Name::Password.kind(), Name::Key.kind()]);
        let kind =
            kinds.find(|kind| rest.strip_prefix(kind).is_some_and(|end| end.starts_with(']')))?;
        Some(start..start + MARKER_START.len() + kind.len() + 1)
    })
}

/// Finds the secrets in `text[within]`. Masking one secret can make another beside it recognisable, so the text between
/// secrets is searched again.
fn search(text: &str, within: Range<usize>, depth: usize, findings: &mut Vec<Finding>) {
    let found = search_once(&text[within.clone()]);
    let Some(first) = found.first() else { return };
    if depth == MAX_DEPTH {
        return findings.push(Finding { range: within, kind: first.kind });
    }
    let mut start = within.start;
    for Finding { range, kind } in found {
        let range = within.start + range.start..within.start + range.end;
        search(text, start..range.start, depth + 1, findings);
        start = range.end;
        findings.push(Finding { range, kind });
    }
    search(text, start..within.end, depth + 1, findings);
}

/// One search for secrets. Overlapping matches are merged and take the kind of the first or, if they start together, of
/// the more specific.
fn search_once(text: &str) -> Vec<Finding> {
    let mut found = rules::find(text);
    found.extend(assignments::find(text));
    found.sort_by_key(|finding| finding.range.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
        }
        overlaps
    });
    found
}

fn replace<'a>(text: &'a str, findings: &[Finding]) -> Masked<'a> {
    if findings.is_empty() {
        return Masked { text: Cow::Borrowed(text), found: Vec::new() };
    }
    let mut masked = String::with_capacity(text.len());
    let mut start = 0;
    for Finding { range, kind } in findings {
        masked.extend([&text[start..range.start], MARKER_START, kind, "]"]);
        start = range.end;
    }
    masked.push_str(&text[start..]);
    Masked {
        text: Cow::Owned(masked),
        found: findings.iter().map(|finding| finding.kind).collect(),
    }
}
