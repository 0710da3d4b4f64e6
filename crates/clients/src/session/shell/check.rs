//! A check (a test, build or lint command) within a shell script, and what the surrounding commands reveal or hide
//! about its result.

use baton_guard::{Script, ScriptCommand};
use serde::{Deserialize, Serialize};

use super::kind::Kind;
use crate::session::Key;

#[derive(Serialize, Deserialize)]
pub struct Check {
    /// The position of this test, build or lint command among the script's commands.
    pub index: usize,
    pub command: String,
    pub kind: Kind,
    /// The indexes of the commands that must have succeeded for this test or build to run, as in `cd app && cargo
    /// test`.
    pub runs_after: Vec<usize>,
    /// If the output has at least this many lines, a filter such as `head` or `grep` may have cut a failure from it.
    pub doubtful_from: Option<usize>,
    /// True if empty output means success: the tool prints nothing when it passes, and both its output and its errors
    /// are piped through `head` or `tail` only, so any complaint would have been seen.
    pub passes_silently: bool,
    /// A hash of the line that a following `&& echo` prints, which shows that the test or build passed.
    pub success_line: Option<Key>,
    /// A hash of the text that a following `echo "… $?"` prints before the test's or build's exit status.
    pub status_label: Option<Key>,
}

impl Check {
    pub fn at(script: &Script, index: usize) -> Option<Self> {
        let command = &script.commands[index];
        let kind = Kind::of(command)?;
        let words: Vec<_> = command.words.iter().map(String::as_str).collect();

        let pipes = script.commands[index..].iter().take_while(|it| it.is_piped).count();
        let (filters, later) = script.commands[index + 1..].split_at_checked(pipes)?;
        let echoes = || later.iter().filter(|it| it.program() == "echo");
        let success_line = echoes().find(|echo| echo.runs_after.contains(&index));
        let status_label = later.first().filter(|it| it.program() == "echo").and_then(|echo| {
            let own = if filters.is_empty() { "$?" } else { "${PIPESTATUS[0]}" };
            let line = echoed(echo);
            Some(Key::of(line.split_once(own).filter(|(label, _)| !label.is_empty())?.0))
        });
        let is_quiet = matches!(words[..], ["go", "build" | "vet", ..])
            || words.iter().take(3).any(|word| matches!(*word, "tsc" | "eslint"));
        Some(Self {
            index,
            command: super::shown(&command.text),
            kind,
            runs_after: command.runs_after.clone(),
            doubtful_from: filters.iter().filter_map(hides_from).min(),
            passes_silently: is_quiet
                && command.merges_errors
                && !command.writes_file
                && !filters.is_empty()
                && filters.iter().all(|it| matches!(it.program(), "head" | "tail")),
            success_line: success_line.map(echoed).filter(|it| !it.is_empty()).map(Key::of),
            status_label,
        })
    }

    /// The command's first word.
    pub fn tool(&self) -> &str {
        self.command.split(' ').next().unwrap_or_default()
    }
}

fn echoed(echo: &ScriptCommand) -> String {
    echo.words[1..].join(" ").trim_start().to_owned()
}

/// The number of output lines from which a filter such as `head` may have hidden a failure. `None` if it never hides
/// one.
fn hides_from(filter: &ScriptCommand) -> Option<usize> {
    let arguments = filter.words.get(1..).unwrap_or_default();
    match filter.program() {
        "tail" | "tee" | "cat" | "sort" | "uniq" | "cut" | "tr" => None,
        "head" => {
            let count = |word: &String| word.trim_start_matches(['-', 'n']).parse().ok();
            let by_bytes = arguments.iter().any(|word| word.starts_with("-c"));
            Some(if by_bytes { 0 } else { arguments.iter().find_map(count).unwrap_or(10) })
        }
        "grep" | "egrep" | "rg" => {
            let text = filter.text.to_lowercase();
            let excludes = arguments.iter().any(|it| it.starts_with('-') && it.contains('v'));
            let names_failure = ["fail", "test result", "tests"].iter().any(|it| text.contains(it));
            (excludes == names_failure).then_some(0)
        }
        _ => Some(0),
    }
}
