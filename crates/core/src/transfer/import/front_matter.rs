//! Parses the front matter at the top of a Markdown file.
//!
//! Front matter is meant to be YAML, but people and editors write `name: Deploy: staging first` and
//! `globs: *.ts`, which are not. So the fields are split by line, and the YAML parser is only given
//! the values that use its quoting, blocks or lists.

use std::collections::HashMap;

use itertools::Itertools;
use yaml_rust2::parser::{Event, Parser};

/// The top-level fields that have plain text values, by their names in lower case.
#[derive(Default)]
pub struct FrontMatter(HashMap<String, String>);

impl FrontMatter {
    /// Returns the fields, and the offset at which the body starts. Unless the text begins with
    /// fields between `---` lines, all of it is body.
    pub fn of(text: &str) -> (Self, usize) {
        let find = || {
            let mut lines = text.split_inclusive('\n');
            let mut end = text.len() - text.trim_start().len();
            lines.find(|line| !line.trim().is_empty()).filter(|line| line.trim() == "---")?;
            end += text[end..].find('\n')? + 1;
            let start = end;
            for line in lines {
                if matches!(line.trim_end(), "---" | "...") {
                    return Some((Self::parse(&text[start..end])?, end + line.len()));
                }
                end += line.len();
            }
            None
        };
        find().unwrap_or_default()
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    /// Returns `None` if the text is prose between two horizontal rules, and not a list of fields.
    fn parse(text: &str) -> Option<Self> {
        let mut fields: Vec<(&str, String)> = Vec::new();
        let (mut margin, mut follows_blank) = (None, false);
        for line in text.lines() {
            let content = line.trim_start();
            let indent = line.len() - content.len();
            let is_nested = content.is_empty() || margin.is_some_and(|margin| indent > margin);
            if is_nested {
                fields.last_mut().into_iter().for_each(|(_, value)| value.extend(["\n", line]));
            } else if let Some((name, value)) = field(content) {
                margin.get_or_insert(indent);
                fields.push((name, value.to_owned()));
            } else if !content.starts_with('#') {
                // A value that was wrapped without indenting goes on, but a new paragraph is prose.
                let (_, value) = fields.last_mut().filter(|_| !follows_blank)?;
                value.extend(["\n ", line]);
            }
            follows_blank = content.is_empty();
        }
        Some(Self(
            fields.iter().map(|(name, value)| (name.to_lowercase(), text_of(value))).collect(),
        ))
    }
}

/// Splits a line of the form `name: value`.
fn field(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.split_once(':')?;
    let name = name.trim_end().trim_matches(['"', '\'']);
    let is_name = !name.is_empty()
        && !name.starts_with('-')
        && name.chars().all(|c| c.is_alphanumeric() || " _-./$@".contains(c));
    (is_name && !value.starts_with("//")).then_some((name, value.trim_start()))
}

/// A value as YAML reads it if it is written in YAML's syntax, and otherwise as it stands.
fn text_of(value: &str) -> String {
    let as_yaml = value.starts_with(['"', '\'', '|', '>', '[', '{', '\n']).then(|| scalar(value));
    as_yaml.flatten().unwrap_or_else(|| {
        // Unlike YAML, take `#12` for text. A comment has a space after its `#` too.
        let lines = value.lines().map(|line| line.split_once(" # ").map_or(line, |(text, _)| text));
        lines.map(str::trim).join(" ")
    })
}

/// The text of a YAML value, which is empty for a list or a mapping. Returns `None` if the value is
/// not YAML. Events are read instead of a document, since expanding aliases can take exponential
/// memory.
fn scalar(value: &str) -> Option<String> {
    let yaml = format!("field: {value}");
    let mut parser = Parser::new_from_str(&yaml);
    let (mut depth, mut texts) = (0, Vec::new());
    loop {
        match parser.next_token().ok()?.0 {
            Event::StreamEnd => return Some(texts.into_iter().nth(1).unwrap_or_default()),
            Event::Scalar(text, ..) if depth == 1 => texts.push(text),
            Event::MappingStart(..) | Event::SequenceStart(..) => depth += 1,
            Event::MappingEnd | Event::SequenceEnd => depth -= 1,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_read_as_its_author_meant_it() {
        for (written, meant) in [
            ("name: Deploy: staging first", Some("Deploy: staging first")),
            ("globs: *.ts\nName:Deploy", Some("Deploy")),
            ("name: Fix #12 # for now", Some("Fix #12")),
            ("name: [WIP] Deploy", Some("[WIP] Deploy")),
            ("name: \"Blue\" or green", Some("\"Blue\" or green")),
            ("name: 'It''s: here'\nglobs: **/*.{ts,tsx}", Some("It's: here")),
            ("name: @team `make` 100%", Some("@team `make` 100%")),
            ("name: >\n  one\n  two\n\nother: x", Some("one two")),
            ("name: one\ntwo\n\tthree", Some("one two three")),
            ("# A comment\n  name: Indented\n  tags:\n  - a: b", Some("Indented")),
            ("meta:\n  name: Inner", None),
            ("name: [a, b]", None),
        ] {
            let text = format!("---\n{written}\n---\nBody");
            let (fields, body) = FrontMatter::of(&text);
            assert_eq!((fields.get("name"), &text[body..]), (meant, "Body"), "{written}");
        }
    }

    #[test]
    fn prose_between_two_rules_is_body() {
        for prose in
            ["Just words", "- a: list", "Note: this\n\nAnd a paragraph", "https://a.example"]
        {
            assert_eq!(FrontMatter::of(&format!("---\n{prose}\n---\n")).1, 0, "{prose}");
        }
    }
}
