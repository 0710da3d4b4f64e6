//! Helpers for the text shown to people and models, shared by the command line, the daemon and the window.

use jiff::Timestamp;

/// Escapes stored text to one safe line, which cannot break out of a quotation, move a terminal's cursor or reverse the
/// text after it.
pub fn printable(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        if !line.is_empty() {
            line.push(' ');
        }
        line.extend(
            word.chars().map(|c| if is_unprintable(c) { char::REPLACEMENT_CHARACTER } else { c }),
        );
    }
    line
}

/// Whether `c` is a control character, or a bidirectional control that could reverse the text after it.
pub fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Says roughly how long before `now` the time `then` was, such as "4 min ago".
pub fn ago(then: Timestamp, now: Timestamp) -> String {
    match now.duration_since(then).as_mins() {
        ..0 => "ahead of this clock".to_owned(),
        0 => "just now".to_owned(),
        minutes @ 1..60 => format!("{minutes} min ago"),
        minutes @ 60..2880 => format!("{} h ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    }
}

/// Joins optional notices into the single `notice` field of a reply.
pub fn join_notices(notices: impl IntoIterator<Item = Option<String>>) -> Option<String> {
    notices.into_iter().flatten().reduce(|all, next| format!("{all} {next}"))
}

/// The name that `typed` is most likely a misspelling of.
pub(crate) fn closest<'a>(typed: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let typed = format!("{typed:.80}");
    let scored = names.map(|name| (strsim::jaro_winkler(&typed, name), name));
    scored
        .filter(|(score, _)| *score > 0.85)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_text_cannot_leave_its_line() {
        assert_eq!(
            printable(" a\r\n\n# b\u{2028}c\x1b[2J\u{202e}d "),
            "a # b c\u{fffd}[2J\u{fffd}d"
        );
    }
}
