//! Lets a file's text be edited without its byte order mark and CRLF line endings, and restores them afterwards.

use std::borrow::Cow;
use std::path::Path;

use encoding_rs::UTF_8;
use similar::{DiffTag, TextDiff};

/// Reads a file that will not be edited. Returns an empty string if it cannot be read.
pub fn peek(path: &Path) -> String {
    UTF_8.decode(&std::fs::read(path).unwrap_or_default()).0.replace("\r\n", "\n")
}

pub fn plain(saved: &str) -> String {
    without_mark(saved).replace("\r\n", "\n")
}

fn without_mark(saved: &str) -> Cow<'_, str> {
    UTF_8.decode(saved.as_bytes()).0
}

/// Applies `change` to the normalised text. Unchanged lines keep their own line endings, and new lines get the file's
/// most common ending.
pub fn edit<E>(saved: &str, change: impl FnOnce(&str) -> Result<String, E>) -> Result<String, E> {
    let before = plain(saved);
    let after = change(&before)?;
    let (mark, body) = saved.split_at(saved.len() - without_mark(saved).len());
    let is_mostly_crlf = body.matches("\r\n").count() * 2 > body.matches('\n').count();
    let ending = if is_mostly_crlf { "\r\n" } else { "\n" };

    let [saved, before, after] =
        [body, &before, &after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let mut edited = mark.to_owned();
    for step in TextDiff::from_slices(&before, &after).ops() {
        edited += &match step.tag() {
            DiffTag::Equal => saved[step.old_range()].concat(),
            _ => after[step.new_range()].concat().replace('\n', ending),
        };
    }
    Ok(edited)
}
