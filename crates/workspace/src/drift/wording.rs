//! Drift in words. Names and subjects come from the repository, so each is masked, clipped and quoted.

use baton_guard::secrets::mask;

use super::{Drift, History};
use crate::git::{DEADLINE, Failure};

/// How many files or subjects one sentence names.
pub(super) const MAX_NAMED: usize = 3;
const MAX_QUOTED_CHARS: usize = 60;
const SHORT_ID_DIGITS: usize = 8;

impl Drift {
    /// One-line statements, most important first. Empty when there is nothing to tell.
    pub fn sentences(&self) -> Vec<String> {
        let files = |label: &str, paths: &[String]| {
            let named = paths.iter().map(|path| quote_path(path));
            (!paths.is_empty()).then(|| format!("{label}: {}.", list(named, paths.len())))
        };
        [
            self.failure.map(failure),
            self.unrecorded.then(|| {
                "Only touched files were compared: git gave no answer for the checkpoint."
                    .to_owned()
            }),
            self.unfinished.map(|operation| format!("A {operation} is in progress.")),
            self.switched.as_ref().map(|(then, now)| {
                format!("Now on {}; the checkpoint was on {}.", place(now), place(then))
            }),
            files("Uncommitted work is no longer there", &self.lost),
            history(&self.history),
            files("Gone since", &self.gone),
            files("Changed since", &self.changed),
            files("Newly changed", &self.newly_changed),
            self.omitted_differ.then(|| {
                "The list of uncommitted files, too long to record, has changed.".to_owned()
            }),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}

fn failure(failure: Failure) -> String {
    match failure {
        Failure::Absent => "Commits were not compared: there is no git here.".to_owned(),
        Failure::Refused => {
            "Commits were not compared: git cannot read this repository.".to_owned()
        }
        Failure::TimedOut => {
            format!("Comparing with the repository gave up after {} s.", DEADLINE.as_secs())
        }
    }
}

fn place(branch: &Option<String>) -> String {
    branch.as_ref().map_or("a detached head".to_owned(), |name| format!("branch {}", quote(name)))
}

fn history(history: &History) -> Option<String> {
    let short = |id: &str| -> String {
        id.chars().take_while(char::is_ascii_hexdigit).take(SHORT_ID_DIGITS).collect()
    };
    Some(match history {
        History::Same => return None,
        History::Advanced { count, subjects } => {
            let named = subjects.iter().map(|subject| quote(subject));
            format!("{}: {}.", counted(*count, "later commit"), list(named, *count))
        }
        History::Diverged { commit, dropped, added } => format!(
            "The checkpoint's commit {} is no longer in this history ({} dropped, {added} added).",
            short(commit),
            counted(*dropped, "commit")
        ),
        History::Unknown { commit } => {
            format!("The checkpoint's commit {} is not in this clone.", short(commit))
        }
    })
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn list(items: impl Iterator<Item = String>, total: usize) -> String {
    let named: Vec<_> = items.take(MAX_NAMED).collect();
    match total.saturating_sub(named.len()) {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}

/// A name or a subject in quotation marks, clipped.
pub fn quote(text: &str) -> String {
    let text = mask(text).text;
    match text.char_indices().nth(MAX_QUOTED_CHARS) {
        Some((end, _)) => format!("{:?}", format!("{}…", &text[..end])),
        None => format!("{text:?}"),
    }
}

/// A long path keeps its end, which says the most.
pub fn quote_path(path: &str) -> String {
    let path = mask(path).text;
    match path.char_indices().nth_back(MAX_QUOTED_CHARS - 1) {
        Some((start, _)) if start > 0 => format!("{:?}", format!("…{}", &path[start..])),
        _ => format!("{path:?}"),
    }
}
