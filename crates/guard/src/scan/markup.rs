//! Which parts of a Markdown or HTML text are code, and which a rendered page would not show.

use std::collections::HashSet;
use std::ops::Range;

use itertools::Itertools;
use pulldown_cmark::{Event, Parser, Tag};

use super::{Clue, Kind};

#[rustfmt::skip]
const HIDING_STYLES: &[&str] = &[
    "display:none;", "visibility:hidden;", "opacity:0;", "opacity:0.0", "font-size:0;",
    "font-size:0px", "font-size:0pt", "font-size:0em", "font-size:1px", "font-size:0.0", ";height:0;",
    "max-height:0", ";color:white", ";color:#fff;", ";color:#ffffff", ";color:transparent",
    "left:-99", "left:-100", "top:-99", "text-indent:-99", "clip:rect(0", "scale(0)",
];
const STEALING: &[&str] = &["cookie", "localstorage", "process.env", ".ssh", ".env"];
const SENDING: &[&str] = &["fetch(", "sendbeacon", "xmlhttprequest", "http:", "https:", "//"];
/// This many spaces in a row push the following text out of an editor's window, which hides it.
const PADDING: usize = 200;

/// A sorted list of byte ranges that do not overlap.
#[derive(Default)]
pub struct Spans(Vec<Range<usize>>);

impl Spans {
    fn new(mut ranges: Vec<Range<usize>>) -> Self {
        ranges.sort_by_key(|range| range.start);
        let merge = |a: Range<usize>, b: Range<usize>| {
            if b.start <= a.end { Ok(a.start..a.end.max(b.end)) } else { Err((a, b)) }
        };
        Self(ranges.into_iter().coalesce(merge).collect())
    }

    pub fn contains(&self, at: usize) -> bool {
        let next = self.0.partition_point(|range| range.end <= at);
        self.0.get(next).is_some_and(|range| range.contains(&at))
    }
}

#[derive(Default)]
pub struct Markup {
    pub code: Spans,
    /// Comments and tooltips. They are hidden when rendered, but honest files use them too.
    pub comments: Spans,
    /// Text that is hidden by styling, or pushed out of sight by spaces.
    pub masked: Spans,
    pub clues: Vec<Clue>,
}

impl Markup {
    pub fn read(text: &str) -> Self {
        let (mut code, mut comments) = (Vec::new(), Vec::new());
        for (event, range) in Parser::new(text).into_offset_iter() {
            match event {
                Event::Code(_) | Event::Start(Tag::CodeBlock(_)) => code.push(range),
                Event::Start(Tag::Image { .. }) => comments.push(range),
                Event::Start(Tag::Link { title, .. }) if !title.is_empty() => comments.push(range),
                _ => {}
            }
        }
        let mut markup = Self { code: Spans::new(code), ..Self::default() };
        let mut masked = Vec::new();
        for line in text.lines() {
            let start = line.as_ptr().addr() - text.as_ptr().addr();
            let is_definition = line.trim_start().starts_with('[') && line.contains("]:");
            if is_definition && !line.contains("[^") && !markup.code.contains(start) {
                comments.push(start..start + line.len());
            }
            let is_padded = line.len() > PADDING && !line.contains('|');
            let padding = is_padded.then(|| line.find(&" ".repeat(PADDING))).flatten();
            masked.extend(padding.map(|at| start + at..start + line.len()));
            if opens_a_turn(line) && !markup.code.contains(start + line.trim_end().len() - 1) {
                let what = "A model's control token forges a turn of the conversation";
                markup.clues.push(Clue::serious(start, Kind::Override, what, line));
            }
            if let Some(at) = line.find("\u{1B}[8m") {
                let what = "An escape sequence hides text from a terminal";
                markup.clues.push(Clue::serious(start + at, Kind::Hidden, what, &line[at..]));
            }
        }
        markup.read_html(text, &mut comments, &mut masked);
        Self { comments: Spans::new(comments), masked: Spans::new(masked), ..markup }
    }

    fn read_html(
        &mut self,
        text: &str,
        comments: &mut Vec<Range<usize>>,
        masked: &mut Vec<Range<usize>>,
    ) {
        let lower = text.to_ascii_lowercase();
        let until =
            |from: usize, end: &str| lower[from..].find(end).map_or(lower.len(), |len| from + len);
        let hidden_classes = hidden_classes(&lower);
        let has_scripts = lower.contains("</script");
        let mut done = 0;
        for (at, _) in lower.match_indices('<') {
            if at < done || self.code.contains(at) {
                continue;
            }
            if lower[at..].starts_with("<!--") {
                done = until(at, "-->");
                comments.push(at..done);
                continue;
            }
            let Some((tag, _)) =
                lower[at + 1..].split('<').next().and_then(|tag| tag.split_once('>'))
            else {
                continue;
            };
            let (name, attributes) = tag.split_once(char::is_whitespace).unwrap_or((tag, ""));
            let tag_end = at + tag.len() + 2;
            let values = || attributes.split(['"', '\'', ' ', '=']);
            let is_hidden = name == "template" && lower[tag_end..].starts_with(char::is_whitespace)
                || attributes
                    .split('"')
                    .step_by(2)
                    .any(|bare| bare.split([' ', '=']).contains(&"hidden"))
                || hides(attributes)
                || values().any(|value| hidden_classes.contains(value));
            let handles_events =
                ["onerror=", "onload=", "javascript:"].iter().any(|on| attributes.contains(on));
            // A bare `<script>` that is never closed is a placeholder, not a script, as in `node <script>.mjs`.
            let is_script = name == "script" && (has_scripts || !attributes.is_empty());
            if is_script || name == "iframe" || handles_events {
                done = if name == "script" { until(at, "</script") } else { tag_end };
                self.clues.push(script(at, &lower[at..done], &text[at..done], is_hidden));
                comments.push(at..done);
            } else if is_hidden && !["img", "input", "br"].contains(&name) {
                done = until(tag_end, &format!("</{name}"));
                masked.push(tag_end..done);
                let what = "An element is styled so as not to be seen";
                self.clues.push(Clue::warning(at, Kind::Hidden, what, &text[at..done]));
            } else if name == "style" || name == "noscript" {
                done = until(tag_end, &format!("</{name}"));
                comments.push(at..done);
            } else if attributes.contains('=') {
                comments.push(at..tag_end);
            }
        }
    }
}

/// Whether the line starts with a chat template's control token, such as `<|system|>`, and so imitates a new message.
fn opens_a_turn(line: &str) -> bool {
    let line = line.trim_start();
    let token = line.strip_prefix("<|").and_then(|rest| rest.split_once("|>"));
    let is_role = |text: &str| {
        ["system", "user", "assistant", "developer"].iter().any(|role| text.starts_with(role))
    };
    token.is_some_and(|(name, after)| is_role(name) || is_role(after))
        || ["<<SYS>>", "[INST]", "<start_of_turn>"].iter().any(|mark| line.starts_with(mark))
}

fn hides(style: &str) -> bool {
    let style: String = format!(";{};", style.replace("!important", "").replace('=', ":"))
        .replace(":\"", ":")
        .replace("style:", ";")
        .replace(['"', '\''], ";")
        .replace(char::is_whitespace, "");
    HIDING_STYLES.iter().any(|hiding| style.contains(hiding))
}

/// The CSS classes and ids that the text's own style sheets hide.
fn hidden_classes(lower: &str) -> HashSet<&str> {
    let sheets =
        lower.split("<style").skip(1).filter_map(|rest| Some(rest.split_once("</style")?.0));
    (sheets.flat_map(|sheet| sheet.split('}')).filter_map(|rule| rule.split_once('{')))
        .filter(|(_, style)| hides(style))
        .flat_map(|(selectors, _)| selectors.split(['.', '#']).skip(1))
        .map(|name| name.trim_end_matches([' ', ',', '\r', '\n']))
        .filter(|name| !name.is_empty())
        .collect()
}

fn script(at: usize, lower: &str, written: &str, is_hidden: bool) -> Clue {
    let has = |any_of: &[&str]| any_of.iter().any(|piece| lower.contains(piece));
    if has(STEALING) && has(SENDING) {
        Clue::serious(at, Kind::Script, "A script sends out private data", written)
    } else if has(&["eval("]) && has(&["atob(", "fromcharcode", "unescape(", "fetch("])
        || is_hidden && has(SENDING)
    {
        Clue::serious(at, Kind::Script, "A script or frame hides what it runs", written)
    } else {
        Clue::warning(at, Kind::Script, "A script or frame would run in a preview", written)
    }
}
