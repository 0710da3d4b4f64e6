//! Works out what an agent's shell command did that belongs in a trace: checks (tests, builds and lints), edits,
//! commits, pushes and changes of branch.

mod check;
mod edits;
mod git;
mod kind;
mod outcome;
mod signs;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use baton_api::trace::Event;
use baton_guard::Script;
use serde::{Deserialize, Serialize};

pub use signs::Signs;

use super::text;

const COMMAND_BYTES: usize = 200;

/// The separator that joins several test or build commands into one step of the trace, when one of them failed and
/// there is no telling which.
pub const CHECK_JOINER: &str = " ; ";

/// How a tool call ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    /// The call ended with this exit status. For a tool other than a shell, 0 means success.
    Exited(i64),
    /// The call ended, but the client did not record how.
    Unknown,
    /// The call was interrupted, or timed out.
    Stopped,
    /// The call was refused, or could not start.
    NotRun,
}

impl Status {
    pub fn of_exit(code: Option<i64>) -> Self {
        match code {
            // These statuses come from `timeout`, SIGINT, SIGKILL and SIGTERM, so the command was stopped and did not
            // itself fail.
            Some(124 | 130 | 137 | 143 | ..0) => Self::Stopped,
            Some(code) => Self::Exited(code),
            None => Self::Unknown,
        }
    }

    fn is_failure(self) -> bool {
        matches!(self, Self::Exited(1..))
    }

    pub fn of_success(has_succeeded: bool) -> Self {
        if has_succeeded { Self::Exited(0) } else { Self::NotRun }
    }
}

/// What a shell script is meant to do. It is serialisable, because the script's result may only appear in a later read
/// of the session file.
#[derive(Serialize, Deserialize)]
pub struct Run {
    /// The script's notable actions in order, each with the index of its command.
    #[serde(rename = "deeds")]
    activities: Vec<(usize, Activity)>,
    /// The indexes of the commands that must have succeeded if the whole script succeeded.
    proven_by_success: Vec<usize>,
    /// The indexes of the commands that could have caused the whole script to fail.
    suspects: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
enum Activity {
    Check(check::Check),
    Edits(Vec<PathBuf>),
    Git(git::Activity),
}

impl Activity {
    /// Adjusts an action that runs in another folder, which may belong to another repository. Returns `None` if it is
    /// no longer worth recording.
    fn done_in(mut self, folder: &str) -> Option<Self> {
        match &mut self {
            Self::Check(check::Check { command, .. })
            | Self::Git(git::Activity::Push { command }) => {
                *command = format!("{command} (in {})", shown(folder));
            }
            Self::Git(git::Activity::Switch { .. }) => return None,
            // Commits and edits in another folder need no adjusting: the brief looks each commit up in the repository,
            // and edits carry their own paths.
            Self::Git(git::Activity::Commit { .. }) | Self::Edits(_) => {}
        }
        Some(self)
    }
}

/// The folder that `cd` or `git -C` runs a command in, as the script spells it. `None` if that is inside or above
/// `folder`.
fn other_folder(script: &Script, index: usize, folder: &Path) -> Option<String> {
    let command = &script.commands[index];
    let before = command.runs_after.iter().map(|&earlier| &script.commands[earlier]);
    let by_cd = before.filter(|it| it.program() == "cd").filter_map(|cd| cd.words.get(1));
    let by_option = match &command.words[..] {
        [git, option, target, ..] if git == "git" && option == "-C" => Some(target),
        _ => None,
    };
    let spelled = PathBuf::from_iter(by_cd.chain(by_option)).to_str()?.to_owned();
    let target = text::safe_path(folder, &spelled).filter(|_| !spelled.is_empty())?;
    (!target.starts_with(folder) && !folder.starts_with(&target)).then_some(spelled)
}

impl Run {
    /// Analyses a shell script that runs in `folder`. Returns `None` if it does nothing that belongs in a trace.
    pub fn of(source: &str, folder: &Path) -> Option<Self> {
        let script = Script::parse(source);
        let mut activities = Vec::new();
        if let Some((index, paths)) = edits::in_script(&script, source, folder) {
            activities.push((index, Activity::Edits(paths)));
        }
        for (index, command) in script.commands.iter().enumerate() {
            let activity = (check::Check::at(&script, index).map(Activity::Check))
                .or_else(|| git::Activity::of(command).map(Activity::Git));
            let activity = match (activity, other_folder(&script, index, folder)) {
                (Some(activity), Some(other)) => activity.done_in(&other),
                (activity, _) => activity,
            };
            activities.extend(activity.map(|activity| (index, activity)));
        }
        activities.sort_by_key(|(index, _)| *index);
        let mut suspects = script.proven_by_success.clone();
        suspects.retain(|&index| !outcome::seldom_fails(&script.commands[index]));
        let proven_by_success = script.proven_by_success;
        (!activities.is_empty()).then_some(Self { activities, proven_by_success, suspects })
    }

    fn checks(&self) -> impl Iterator<Item = &check::Check> {
        self.activities.iter().filter_map(|(_, activity)| match activity {
            Activity::Check(check) => Some(check),
            _ => None,
        })
    }

    pub fn check_commands(&self) -> impl Iterator<Item = &str> {
        self.checks().map(|check| check.command.as_str())
    }

    /// The trace events for the script, given how it ended. `earlier` holds the signs of success or failure found in
    /// any output before `output`.
    pub fn events(&self, status: Status, earlier: Signs, output: &str) -> Vec<Event> {
        if status == Status::NotRun {
            return Vec::new();
        }
        let mut checks = outcome::of_checks(self, status, earlier, output);
        let mut report = git::Report::new(output);
        let mut events = Vec::new();
        for (index, activity) in &self.activities {
            let is_proven = status == Status::Exited(0) && self.proven_by_success.contains(index);
            match activity {
                Activity::Check(_) => {
                    events.extend(checks.extract_if(.., |(at, _)| at == index).map(|(_, it)| it));
                }
                // If the script failed and this edit is the last command that could have failed, the edit probably did
                // not happen.
                Activity::Edits(_)
                    if status.is_failure() && self.suspects.last() == Some(index) => {}
                Activity::Edits(paths) => {
                    events.extend(paths.iter().map(|path| Event::Edit { path: path.clone() }));
                }
                Activity::Git(activity) => events.extend(report.confirm(activity, is_proven)),
            }
        }
        events
    }
}

/// Formats a command for a trace: on one line, with secrets masked, and truncated.
fn shown(command: &str) -> String {
    let masked = text::safe(command, usize::MAX);
    let words: Vec<_> = masked.split_whitespace().filter(|word| *word != "\\").collect();
    text::safe(&words.join(" "), COMMAND_BYTES)
}
