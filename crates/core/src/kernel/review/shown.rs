//! Prepares stored text for the person's review. What the person decides on must be what they read, so spaces, tabs
//! and blank lines are kept, and whatever could not be seen is spelled out between `⟦` and `⟧`.

use std::sync::LazyLock;

use baton_api::is_unprintable;
use baton_guard::scan::reveal;
use itertools::Itertools;
use regex::{Captures, Regex};

/// A longer run of blank lines is counted instead of shown, since it could push the text after it out of view.
const MOST_BLANK_LINES: usize = 3;
/// A run of spaces and tabs that is counted for the same reason.
static WIDE_GAP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[ \t]{80,}").expect("the pattern is valid"));

/// `text` as one line that is safe in a terminal. A line break in it is spelled out.
pub fn line(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in reveal(text).chars() {
        if !matches!(c, ' ' | '\t') && (c.is_whitespace() || is_unprintable(c)) {
            shown += &format!("⟦U+{:04X}⟧", u32::from(c));
        } else {
            shown.push(c);
        }
    }
    let count = |gap: &Captures<'_>| format!("⟦{} spaces or tabs⟧", gap[0].len());
    WIDE_GAP.replace_all(&shown, count).into_owned()
}

pub fn lines<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut shown = Vec::new();
    for (is_blank, run) in &lines.map(line).chunk_by(|line| line.trim().is_empty()) {
        match run.collect_vec() {
            run if is_blank && run.len() > MOST_BLANK_LINES => {
                shown.push(format!("⟦{} blank lines⟧", run.len()));
            }
            run => shown.extend(run),
        }
    }
    shown
}

pub fn text(text: &str) -> String {
    lines(text.lines()).join("\n")
}

/// A statement that starts with a label. Its later lines are indented, so that none can pass for another statement.
pub fn statement(text: &str) -> String {
    lines(text.lines()).join("\n  ")
}
