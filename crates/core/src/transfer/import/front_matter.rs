//! Parses the YAML front matter at the top of a Markdown file.

use std::collections::HashMap;

use yaml_rust2::parser::{Event, Parser};

/// The top-level fields that have plain text values, by their names in lower case.
#[derive(Default)]
pub struct FrontMatter(HashMap<String, String>);

impl FrontMatter {
    /// Returns the fields, and the offset at which the body starts. Unless the text begins with a
    /// YAML mapping between `---` lines, all of it is body.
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

    /// Parses YAML as a stream of events. Loading the whole document would expand aliases, which
    /// can take exponential memory.
    fn parse(yaml: &str) -> Option<Self> {
        let mut parser = Parser::new_from_str(yaml);
        let (mut depth, mut nodes) = (0, Vec::new());
        loop {
            match (parser.next_token().ok()?.0, depth) {
                (Event::StreamEnd, _) => break,
                (Event::Scalar(..) | Event::SequenceStart(..), 0) => return None,
                (Event::Scalar(text, ..), 1) => nodes.push(text),
                (Event::Alias(_), 1) => nodes.push(String::new()),
                (Event::MappingStart(..) | Event::SequenceStart(..), _) => {
                    nodes.extend((depth == 1).then(String::new));
                    depth += 1;
                }
                (Event::MappingEnd | Event::SequenceEnd, _) => depth -= 1,
                _ => {}
            }
        }
        let fields = nodes.as_chunks().0.iter();
        Some(Self(fields.map(|[name, value]| (name.to_lowercase(), value.clone())).collect()))
    }
}
