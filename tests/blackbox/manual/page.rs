//! Parses the repository's Markdown pages.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

/// On a reference page, all that follows this line is generated.
pub const GENERATED: &str = "<!-- The rest is generated: BATON_REGENERATE=1 cargo test -p baton --test blackbox manual::reference -->\n";

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub struct Page {
    /// The page's path, relative to the repository's root.
    pub path: PathBuf,
    pub text: String,
}

impl Page {
    pub fn read(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self { text: fs::read_to_string(repository().join(&path)).unwrap(), path }
    }

    pub fn all() -> Vec<Self> {
        let files = ["", "docs", "docs/reference"].into_iter().flat_map(|folder| {
            let found = repository().join(folder).read_dir().unwrap();
            found.map(move |file| Path::new(folder).join(file.unwrap().file_name()))
        });
        files.filter(|path| path.extension().is_some_and(|it| it == "md")).map(Self::read).collect()
    }

    /// The part that is not generated.
    pub fn written(&self) -> &str {
        self.text.split_once(GENERATED).map_or(&self.text, |(written, _)| written)
    }

    /// Each fenced block's language and text.
    pub fn blocks(&self) -> Vec<(String, String)> {
        let mut events = parse(self.written());
        let mut blocks = Vec::new();
        while let Some(event) = events.next() {
            if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) = event {
                blocks.push((language.to_string(), text_within(&mut events)));
            }
        }
        blocks
    }

    /// The page's inline code spans, from its text and tables.
    pub fn spans(&self) -> impl Iterator<Item = String> {
        parse(self.written()).filter_map(|event| match event {
            Event::Code(code) => Some(code.to_string()),
            _ => None,
        })
    }

    pub fn links(&self) -> impl Iterator<Item = String> {
        parse(&self.text).filter_map(|event| match event {
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                Some(dest_url.to_string())
            }
            _ => None,
        })
    }

    /// The link anchors that GitHub generates for the page's headings.
    pub fn anchors(&self) -> Vec<String> {
        let mut events = parse(&self.text);
        let mut anchors = Vec::new();
        while events.any(|event| matches!(event, Event::Start(Tag::Heading { .. }))) {
            let mut anchor = text_within(&mut events).to_lowercase().replace(' ', "-");
            anchor.retain(|it| it.is_alphanumeric() || "-_".contains(it));
            anchors.push(anchor);
        }
        anchors
    }

    pub fn fault(&self, what: impl std::fmt::Display) -> String {
        format!("{}: {what}", self.path.display())
    }
}

fn parse(text: &str) -> Parser<'_> {
    Parser::new_ext(text, Options::ENABLE_TABLES)
}

/// Collects the text up to the end of the heading or code block that has just started.
fn text_within(events: &mut Parser<'_>) -> String {
    let within =
        events.take_while(|it| !matches!(it, Event::End(TagEnd::Heading(_) | TagEnd::CodeBlock)));
    let text = within.filter_map(|event| match event {
        Event::Text(text) | Event::Code(text) => Some(text.to_string()),
        _ => None,
    });
    text.collect()
}
