//! Lets a file's text be edited without its byte order mark and CRLF line endings, and restores them afterwards.

use similar::{DiffTag, TextDiff};

const BOM: &str = "\u{feff}";

pub fn plain(saved: &str) -> String {
    saved.strip_prefix(BOM).unwrap_or(saved).replace("\r\n", "\n")
}

/// Applies `change` to the normalised text. Unchanged lines keep their own line endings, and new lines get the file's
/// most common ending.
pub fn edit<E>(saved: &str, change: impl FnOnce(&str) -> Result<String, E>) -> Result<String, E> {
    let before = plain(saved);
    let after = change(&before)?;
    let (mark, body) = saved.strip_prefix(BOM).map_or(("", saved), |body| (BOM, body));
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
