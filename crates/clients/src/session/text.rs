//! Prepares texts and paths for a trace: secrets are masked first, and then the text is shortened.

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use baton_api::trace::Ending;
use baton_guard::secrets;
use regex::Regex;

/// The marker that replaces the middle of a shortened text.
pub const GAP: &str = " […] ";
const MOST_PATH_BYTES: usize = 500;

/// The names of XML-like elements that clients and hooks insert anywhere in what the person typed.
const INJECTED: [&str; 6] = [
    "system-reminder",
    "hook_context",
    "session_context",
    "ide_opened_file",
    "ide_selection",
    "user-prompt-submit-hook",
];

pub fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// Removes terminal colour codes and control characters, except line breaks and tabs.
pub fn plain(text: &str) -> String {
    static CONTROL: LazyLock<Regex> =
        LazyLock::new(|| regex(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]"));
    CONTROL.replace_all(text, "").into_owned()
}

/// `text` with its secrets masked, in at most `most` bytes.
pub fn safe(text: &str, most: usize) -> String {
    let mut text = secrets::mask(plain(text).trim()).text.into_owned();
    clip(&mut text, most);
    text
}

/// Shortens `text` to at most `most` bytes by removing its middle, cutting at spaces where possible.
pub fn clip(text: &mut String, most: usize) {
    if text.len() <= most {
        return;
    }
    let half = (most - GAP.len()) / 2;
    let head = &text[..text.floor_char_boundary(half)];
    let tail = &text[text.ceil_char_boundary(text.len() - half)..];
    let is_most = |part: &&str| part.len() > half * 3 / 4;
    let whole_words = (
        head.rsplit_once(char::is_whitespace).map(|(words, _)| words).filter(is_most),
        tail.split_once(char::is_whitespace).map(|(_, words)| words).filter(is_most),
    );
    *text = [whole_words.0.unwrap_or(head), GAP, whole_words.1.unwrap_or(tail)].concat();
}

/// Resolves `path` against `folder` and masks its secrets. Returns `None` for a very long path, since a shortened path
/// would be wrong.
pub fn safe_path(folder: &Path, path: &str) -> Option<PathBuf> {
    let mut whole = PathBuf::new();
    for part in folder.join(path).components() {
        match part {
            Component::ParentDir => drop(whole.pop()),
            part => whole.push(part),
        }
    }
    let masked = secrets::mask(whole.to_str()?).text;
    let is_usable = !path.is_empty()
        && whole.has_root()
        && masked.len() <= MOST_PATH_BYTES
        && !masked.contains(char::is_control);
    is_usable.then(|| PathBuf::from(&*masked))
}

/// Extracts what the person really typed from the parts of a message recorded as theirs, dropping text that the client
/// injected.
pub fn typed(parts: &[String]) -> String {
    let parts = parts.iter().map(|part| without_injected(part));
    let own: Vec<_> = parts.filter(|part| !part.is_empty() && !is_envelope(part)).collect();
    own.join("\n")
}

pub fn without_injected(text: &str) -> String {
    static ELEMENTS: LazyLock<[Regex; INJECTED.len()]> = LazyLock::new(|| {
        INJECTED.map(|name| regex(&format!("(?s)<{name}( [^<>]*)?>.*?</{name}>")))
    });
    let remove = |text: String, element: &Regex| element.replace_all(&text, "").into_owned();
    ELEMENTS.iter().fold(text.to_owned(), remove).trim().to_owned()
}

/// A message without the reasoning that some models write into it, as in `<think>…</think>`.
///
/// A message that was cut off lacks the closing tag, and some servers leave out the opening one.
pub fn without_reasoning(message: &str) -> String {
    const TAG: &str = "(think|thinking|thought|reasoning)>";
    static ENCLOSED: LazyLock<Regex> =
        LazyLock::new(|| regex(&format!(r"(?ms)^[ \t]*<{TAG}.*?(</{TAG}|\z)")));
    static UNOPENED: LazyLock<Regex> = LazyLock::new(|| regex(&format!(r"(?ms)\A.*</{TAG}$")));
    UNOPENED.replace(&ENCLOSED.replace_all(message, ""), "").into_owned()
}

/// Whether the whole text is inside elements with names like `task-notification` or `environment_context`, and so was
/// injected by the client. Any such name matches, since clients keep adding new ones, and a person who pastes markup
/// usually adds words of their own.
fn is_envelope(text: &str) -> bool {
    static ENVELOPE: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?s)\A<[a-z]+[-_][a-z_-]+[ >].*</[a-z]+[-_][a-z_-]+>\z"));
    ENVELOPE.is_match(text)
}

/// What is between `<name>` and `</name>`.
pub fn element<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{name}>"))?;
    Some(rest.split_once(&format!("</{name}>"))?.0.trim())
}

/// The whole number that directly follows the first `label`.
pub fn number_after(text: &str, label: &str) -> Option<i64> {
    let (_, rest) = text.split_once(label)?;
    rest.split(|c: char| !c.is_ascii_digit() && c != '-').next()?.parse().ok()
}

/// How a turn ended, given the text of the error that ended it.
pub fn ending_of_error(error: &str) -> Ending {
    const SIGNS: [&str; 6] =
        ["429", "quota", "rate limit", "rate_limit", "usage limit", "exhausted"];
    let error = error.to_lowercase();
    if SIGNS.iter().any(|sign| error.contains(sign)) { Ending::RateLimit } else { Ending::Error }
}
