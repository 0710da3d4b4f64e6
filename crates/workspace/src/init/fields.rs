//! Reads named values from state files such as STATE.md. A value may be under a heading, in a `Label: value` line, or
//! in a two-column table.

use std::ops::Range;

use itertools::Itertools;

use super::markdown::{Document, Kind, Line, key, list_item, rows};

pub const STATUS: &[&str] = &["status", "current status"];
pub const OBJECTIVE: &[&str] =
    &["active objective", "current objective", "objective", "current question"];
pub const WORKSPACE: &[&str] = &["active workspace", "workspace", "working directory"];
pub const NEXT_ACTION: &[&str] = &["next valid action", "next safe action", "next action"];
pub const BLOCKERS: &[&str] = &["blocker rollup", "blockers"];
pub const GOAL: &[&str] = &["goal", "goals", "objective"];
pub const TIME: &[&str] = &["timestamp", "last verified", "date", "last updated"];

#[derive(Debug, Clone)]
pub struct Field {
    pub line: usize,
    /// The value joined into one line, without surrounding quotes or Markdown emphasis.
    pub text: String,
    /// The bytes to replace in order to change the value.
    pub span: Range<usize>,
}

impl Field {
    /// Returns the field's text, or `None` if it is blank or still a template placeholder.
    pub fn value(&self) -> Option<&str> {
        is_set(&self.text).then_some(&self.text)
    }
}

/// The fields read from STATE.md.
#[derive(Default)]
pub struct State {
    pub status: Option<Field>,
    pub objective: Option<Field>,
    pub workspace: Option<Field>,
    pub next_action: Option<Field>,
    pub blockers: Vec<Blocker>,
}

pub struct Blocker {
    pub line: usize,
    pub text: String,
    pub is_severe: bool,
}

impl State {
    pub fn read(text: &str) -> Self {
        let document = Document::parse(text);
        Self {
            status: document.field(STATUS),
            objective: document.field(OBJECTIVE),
            workspace: document.field(WORKSPACE),
            next_action: document.field(NEXT_ACTION),
            blockers: document.blockers(),
        }
    }

    /// Whether the status means blocked. "Still blocked" does; "not blocked" and "ready (was blocked)" do not.
    pub fn is_blocked(&self) -> bool {
        let status = key(&value(&self.status).unwrap_or_default());
        let mut words = status.split(' ');
        let first_verdict =
            words.find(|word| ["blocked", "ready", "not", "no", "was"].contains(word));
        first_verdict == Some("blocked")
    }
}

pub fn value(field: &Option<Field>) -> Option<String> {
    field.as_ref()?.value().map(String::from)
}

impl Document<'_> {
    pub fn field(&self, keys: &[&str]) -> Option<Field> {
        keys.iter().find_map(|key| self.under_heading(key).or_else(|| self.labelled(key)))
    }

    /// Reads a field as the first paragraph or list item under the heading `wanted`.
    fn under_heading(&self, wanted: &str) -> Option<Field> {
        let (heading, body) = self.section(&[wanted])?;
        let mut body = body.iter().filter(|line| !line.text.trim_start().starts_with("```"));
        let Some(first) = body.next().filter(|line| !matches!(line.kind, Kind::Heading(_))) else {
            let end = heading.start + heading.text.len();
            return Some(Field { line: heading.number, text: String::new(), span: end..end });
        };
        let continued = body.zip(first.number + 1..).map_while(|(line, number)| {
            (line.number == number && line.kind == first.kind && list_item(line.text).is_none())
                .then_some(line)
        });
        Some(field(first, 0, continued))
    }

    /// Reads a field from a `Label: value` line (with any lines indented beneath it) or from a `| Label | value |` row.
    pub fn labelled(&self, wanted: &str) -> Option<Field> {
        let indent = |line: &Line| line.text.len() - line.text.trim_start().len();
        self.lines.iter().enumerate().find_map(|(index, line)| {
            if let Some(row) = line.text.strip_prefix('|').and_then(|row| row.strip_suffix('|')) {
                let (label, value) = row.split('|').collect_tuple()?;
                let cell = Line { text: &line.text[..label.len() + value.len() + 2], ..*line };
                return (key(label) == wanted).then(|| field(&cell, label.len() + 2, [].iter()));
            }
            let (label, rest) = line.text.split_once(':')?;
            let beneath = self.lines[index + 1..].iter().take_while(|next| {
                indent(next) > indent(line) && !next.text.trim_start().starts_with("```")
            });
            let offset = line.text.len() - rest.trim_start_matches('*').len();
            (key(label) == wanted).then(|| field(line, offset, beneath))
        })
    }

    fn blockers(&self) -> Vec<Blocker> {
        let blocker = |line, text: &str, severity: &str| Blocker {
            line,
            text: bare(text).into(),
            is_severe: ["critical", "high"].contains(&key(severity).as_str()),
        };
        let mut listed = Vec::new();
        if let Some((_, body)) = self.section(BLOCKERS) {
            listed.extend(rows(body).iter().filter_map(|row| {
                let severity = row.cell(&["severity"]).unwrap_or_default();
                Some(blocker(row.number, row.cell(&["blocker"])?, severity))
            }));
            let prose = body.iter().filter(|line| !line.text.contains('|'));
            listed.extend(prose.map(|line| blocker(line.number, line.text, "")));
        } else if let Some(field) = self.labelled("blockers") {
            listed.push(blocker(field.line, &field.text, ""));
        }
        listed.retain(|blocker| is_set(&blocker.text) && !means_none(&blocker.text));
        listed
    }

    /// The open tasks of a task list, from its Active section if it has one.
    pub fn open_tasks(&self) -> Vec<String> {
        let active = self.section(&["active", "in progress", "now"]).map(|(_, body)| body);
        let pending = self.section(&["pending", "next"]).map(|(_, body)| body);
        let parts = match active {
            Some(active) => [active, pending.unwrap_or_default()],
            None => [self.lines.as_slice(), &[]],
        };
        let mut tasks = Vec::new();
        for lines in parts {
            let open_rows = rows(lines).into_iter().filter(|row| {
                let status = key(row.cell(&["status"]).unwrap_or_default());
                !["done", "complete", "completed", "blocked"].contains(&status.as_str())
            });
            tasks.extend(open_rows.filter_map(|row| row.cell(&["task"])));
            let text = lines.iter().filter(|line| line.kind == Kind::Text);
            tasks.extend(text.filter_map(|line| list_item(line.text)).filter_map(|item| {
                let is_plain = active.is_some() && !item.starts_with('[');
                item.strip_prefix("[ ]").or(is_plain.then_some(item))
            }));
        }
        let tasks = tasks.into_iter().map(bare);
        tasks.filter(|task| is_set(task) && !means_none(task)).map(String::from).collect()
    }
}

fn field<'a>(first: &Line, offset: usize, rest: impl Iterator<Item = &'a Line<'a>>) -> Field {
    let mut span = first.start + offset..first.start + first.text.len();
    let opening = first.text[offset..].trim();
    // YAML announces a block of text with `|` or `>`.
    let mut parts = vec![if ["|", "|-", ">", ">-"].contains(&opening) { "" } else { opening }];
    for line in rest {
        span.end = line.start + line.text.len();
        parts.push(line.text);
    }
    let text = parts.iter().flat_map(|part| part.split_whitespace()).join(" ");
    Field { line: first.number, text: bare(&text).into(), span }
}

/// Strips a list bullet, and any quotes or emphasis marks that enclose the whole text.
fn bare(text: &str) -> &str {
    let text = list_item(text).unwrap_or(text).trim();
    let enclosed = ["**", "`", "\"", "'", "*"].into_iter().find_map(|mark| {
        text.strip_prefix(mark)?.strip_suffix(mark).filter(|inner| !inner.contains(mark))
    });
    enclosed.map_or(text, bare)
}

fn is_set(text: &str) -> bool {
    let unfilled = placeholders(text).map(|name| name.len() + "{{}}".len()).sum::<usize>();
    text.len() > unfilled
}

pub fn means_none(text: &str) -> bool {
    let words = key(text);
    ["", "n a", "no"].contains(&words.as_str())
        || ["none", "no blockers", "nothing"].iter().any(|start| words.starts_with(start))
}

/// The names of the `{{UPPER_CASE}}` placeholders in `text`.
pub fn placeholders(text: &str) -> impl Iterator<Item = &str> {
    text.split("{{").skip(1).filter_map(|rest| Some(rest.split_once("}}")?.0)).filter(|name| {
        name.starts_with(|c: char| c.is_ascii_uppercase())
            && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
    })
}
