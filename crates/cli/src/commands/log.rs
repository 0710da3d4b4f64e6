//! `baton log`: what the agents did, as Markdown for a stand-up note or a pull request.

use baton_api::activity::{Activity, ActivityEntry, CheckRun, CommitMade, ListActivity};
use baton_api::printable;
use baton_api::trace::Outcome as CheckOutcome;
use itertools::Itertools;
use jiff::Zoned;

use crate::console::{Console, Outcome, count, local_time};

/// How many items of a list are printed. `--json` gives them all.
const LISTED: usize = 3;

#[derive(clap::Args)]
pub struct Log {
    /// Where to start: today, yesterday, a weekday, a length such as 2d or 3h, or a date [default: 7d]
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
    /// Cover every project
    #[arg(long)]
    all: bool,
    /// How many entries to list [default: 100]
    #[arg(long)]
    limit: Option<usize>,
}

impl Log {
    pub fn run(self, console: &Console) -> Outcome {
        let now = Zoned::now();
        let zone = now
            .time_zone()
            .iana_name()
            .map_or_else(|| now.strftime("%:z").to_string(), str::to_owned);
        let Self { since, all, limit } = self;
        let activity = ListActivity { since, time_zone: Some(zone), all_workspaces: all, limit };
        console.show(&console.call(&activity)?, |activity| markdown(activity, all))
    }
}

fn markdown(activity: &Activity, all: bool) -> String {
    let names_projects = all || !activity.entries.iter().map(|entry| &entry.project).all_equal();
    let days = activity.entries.chunk_by(|a, b| a.day == b.day).map(|entries| {
        let items = entries.iter().map(|entry| item(entry, names_projects)).join("\n");
        format!("## {}\n\n{items}", entries[0].day.strftime("%A %-d %B %Y"))
    });
    let nothing = activity
        .entries
        .is_empty()
        .then(|| format!("Nothing since {}.", local_time(activity.since)));
    let more = (activity.left_out > 0)
        .then(|| format!("About {} more: raise `--limit`.", activity.left_out));
    days.chain(nothing).chain(more).chain(activity.notice.clone()).join("\n\n")
}

fn item(entry: &ActivityEntry, names_project: bool) -> String {
    let project =
        if names_project { format!(" in {}", escaped(&entry.project)) } else { String::new() };
    let asked = list(&entry.asked, |text| escaped(text)).map(|asked| format!(": {asked}"));
    let (agent, asked) = (escaped(&entry.agent), asked.unwrap_or_default());
    let heading = format!("- **{agent}**{project}{asked} ({}, `{}`)", entry.state, entry.id);

    let details = [
        ("Edited", (entry.files_edited > 0).then(|| count(entry.files_edited, "file", "files"))),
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
        CheckOutcome::Passed => "passed",
        CheckOutcome::Failed => "failed",
        CheckOutcome::Unknown | CheckOutcome::Running => "outcome unknown",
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
