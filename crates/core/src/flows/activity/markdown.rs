//! The activity log as Markdown, which `baton log` prints and the window copies.

use baton_api::activity::{ActivityEntry, CheckRun, CommitMade};
use baton_api::printable;
use baton_api::trace::Outcome;
use itertools::Itertools;

/// How many items of a list are written out. The rest are counted.
const LISTED: usize = 3;

pub fn days(entries: &[ActivityEntry], all_projects: bool) -> String {
    let names_projects = all_projects || !entries.iter().map(|entry| &entry.project).all_equal();
    let day = |entries: &[ActivityEntry]| {
        let items = entries.iter().map(|entry| item(entry, names_projects)).join("\n");
        format!("## {}\n\n{items}", entries[0].day.strftime("%A %-d %B %Y"))
    };
    entries.chunk_by(|a, b| a.day == b.day).map(day).join("\n\n")
}

fn item(entry: &ActivityEntry, names_project: bool) -> String {
    let project =
        if names_project { format!(" in {}", escaped(&entry.project)) } else { String::new() };
    let asked = list(&entry.asked, |text| escaped(text)).map(|asked| format!(": {asked}"));
    let (agent, asked) = (escaped(&entry.agent), asked.unwrap_or_default());
    let heading = format!("- **{agent}**{project}{asked} ({}, `{}`)", entry.state, entry.id);

    let details = [
        ("Edited", (entry.files_edited > 0).then(|| files(entry.files_edited))),
        ("Reported done:", list(&entry.done, |text| escaped(text))),
        ("Commits:", list(&entry.commits, commit)),
        // The last test, build and lint runs say most about how the day ended.
        ("Checks:", list(&Vec::from_iter(entry.checks.iter().rev()), |run| check(run))),
        ("Left:", list(&entry.left, |text| escaped(text))),
    ];
    let sentence = |(label, text): (&str, Option<String>)| {
        Some(format!("{label} {}.", text?.trim_end_matches('.')))
    };
    match details.into_iter().filter_map(sentence).join(" ") {
        none if none.is_empty() => heading,
        details => format!("{heading}\n  - {details}"),
    }
}

fn files(number: usize) -> String {
    format!("{number} {}", if number == 1 { "file" } else { "files" })
}

fn list<T>(items: &[T], describe: impl Fn(&T) -> String) -> Option<String> {
    let more = (items.len() > LISTED).then(|| format!("and {} more", items.len() - LISTED));
    (!items.is_empty()).then(|| items.iter().take(LISTED).map(describe).chain(more).join("; "))
}

fn commit(commit: &CommitMade) -> String {
    let id = commit.id.iter().map(|id| code(&format!("{id:.7}")));
    let named = id.chain(commit.subject.as_deref().map(escaped)).join(" ");
    if named.is_empty() { "one with no id seen".to_owned() } else { named }
}

fn check(run: &CheckRun) -> String {
    let outcome = match run.outcome {
        Outcome::Passed => "passed",
        Outcome::Failed => "failed",
        Outcome::Unknown | Outcome::Running => "outcome unknown",
    };
    format!(
        "{} {outcome}{}",
        code(&run.command),
        if run.edited_since { ", edited since" } else { "" }
    )
}

/// Stored text on one line, with every character escaped that could start a link, an image, HTML or emphasis.
fn escaped(text: &str) -> String {
    let line = printable(text);
    let escape = |(at, c): (usize, char)| {
        // Markdown leaves an underscore inside a word alone, and identifiers are full of them.
        let is_inside_word = || {
            line[..at].ends_with(char::is_alphanumeric)
                && line[at + 1..].starts_with(char::is_alphanumeric)
        };
        let is_markup = "\\`*[]<>~&$".contains(c) || (c == '_' && !is_inside_word());
        is_markup.then_some('\\').into_iter().chain([c])
    };
    line.char_indices().flat_map(escape).collect()
}

/// A code span, which cannot hold an escaped backtick.
fn code(text: &str) -> String {
    format!("`{}`", printable(text).replace('`', "'"))
}
