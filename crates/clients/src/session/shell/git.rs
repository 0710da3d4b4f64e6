//! Recognises git commits, pushes and changes of branch in a shell script.

use std::sync::LazyLock;

use baton_api::trace::Event;
use baton_guard::ScriptCommand;
use regex::{CaptureMatches, Regex};
use serde::{Deserialize, Serialize};

use crate::session::text::{self, regex};

const SUBJECT_BYTES: usize = 120;

#[derive(Serialize, Deserialize)]
pub enum Activity {
    Commit {
        subject: Option<String>,
    },
    Push {
        command: String,
    },
    /// A change of branch. `is_certain` is false for `git checkout NAME`, which may restore a file instead.
    Switch {
        branch: String,
        is_certain: bool,
    },
}

impl Activity {
    pub fn of(command: &ScriptCommand) -> Option<Self> {
        let words: Vec<_> = command.words.iter().map(String::as_str).collect();
        if command.program() != "git"
            || words.iter().any(|it| matches!(*it, "--dry-run" | "--help"))
        {
            return None;
        }
        let mut words = &words[1..];
        while let ["-C" | "-c", _, rest @ ..] | ["--no-pager", rest @ ..] = words {
            words = rest;
        }
        let value_of = |is_flag: fn(&str) -> bool| {
            words.windows(2).find(|pair| is_flag(pair[0])).map(|pair| pair[1])
        };
        match *words.first()? {
            "commit" => {
                let message = value_of(|flag| {
                    flag == "--message"
                        || flag.starts_with('-') && !flag.starts_with("--") && flag.ends_with('m')
                });
                Some(Self::Commit { subject: message.and_then(subject) })
            }
            "push" if !words.contains(&"-n") => {
                Some(Self::Push { command: super::shown(&command.text) })
            }
            verb @ ("checkout" | "switch") if !words.contains(&"--") => {
                let created =
                    value_of(|flag| matches!(flag, "-b" | "-B" | "-c" | "-C" | "--create"));
                let named = words[1..].iter().copied().find(|word| !word.starts_with('-'));
                let branch = created.or(named).filter(|name| !name.contains('$'))?;
                let is_certain = created.is_some() || verb == "switch" && words.len() == 2;
                Some(Self::Switch { branch: text::safe(branch, SUBJECT_BYTES), is_certain })
            }
            _ => None,
        }
    }
}

/// The first line of a commit message. Agents often write the message as `"$(cat <<'EOF' …)"`, whose wrapper is
/// skipped.
fn subject(message: &str) -> Option<String> {
    let is_here_document = message.trim_start_matches('"').starts_with("$(cat <<");
    let line = message.lines().nth(usize::from(is_here_document))?;
    (!line.starts_with('$')).then(|| text::safe(line, SUBJECT_BYTES))
}

/// Git's output, used to confirm that a git command succeeded when the script hides its exit status.
pub struct Report<'a> {
    output: &'a str,
    commits: CaptureMatches<'static, 'a>,
}

impl<'a> Report<'a> {
    pub fn new(output: &'a str) -> Self {
        static COMMIT: LazyLock<Regex> =
            LazyLock::new(|| regex(r"(?m)^\[[^\]\n]+ ([0-9a-f]{7,40})\] (.*)$"));
        Self { output, commits: COMMIT.captures_iter(output) }
    }

    /// The trace event for a git command, if it succeeded: either `is_proven` by its exit status, or shown by git's
    /// output.
    pub fn confirm(&mut self, activity: &Activity, is_proven: bool) -> Option<Event> {
        static PUSHED: LazyLock<Regex> = LazyLock::new(|| {
            regex(r"(?m)^ *([+*] +)?([0-9a-f]+\.{2,3}[0-9a-f]+|\[new (branch|tag)\]) .* -> ")
        });
        match activity {
            Activity::Commit { subject } => match self.commits.next() {
                Some(line) => Some(Event::Commit {
                    id: Some(line[1].to_owned()),
                    subject: Some(text::safe(&line[2], SUBJECT_BYTES)),
                }),
                None => is_proven.then(|| Event::Commit { id: None, subject: subject.clone() }),
            },
            Activity::Push { command } => {
                // `git fetch` prints the same ref lines as `git push`, but under "From" rather than "To".
                let is_reported = PUSHED.is_match(self.output)
                    && !self.output.contains("failed to push")
                    && (self.output.contains("To ") || !self.output.contains("From "));
                (is_proven || is_reported).then(|| Event::Push { command: command.clone() })
            }
            Activity::Switch { branch, is_certain } => {
                let quoted = format!("'{branch}'");
                let is_reported = (self.output.lines())
                    .any(|line| line.starts_with("Switched to") && line.ends_with(&quoted));
                (is_proven && *is_certain || is_reported)
                    .then(|| Event::Switch { branch: branch.clone() })
            }
        }
    }
}
