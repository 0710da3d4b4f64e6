//! The "Seen in the session file" and "Checked by Baton" sections of a brief. These are Baton's own
//! findings about a task's conversations, as opposed to quotations from them.

use std::collections::HashMap;
use std::path::Path;

use baton_api::printable;
use baton_api::trace::{Event, Outcome};
use baton_recall::tokens::clip;
use baton_workspace::{Checkout, CommitState, Fate, quote, quote_path};
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use super::layout::Section;
use super::layout::Urgency::Warning;
use super::quotations::{TimelineStep, timeline};
use crate::flows::checkpoints::tasks::Task;
use crate::kernel::Call;
use crate::subjects::conversation::Conversation;

const FILES_NAMED: usize = 10;
const CHECKS_SHOWN: usize = 2;
const COMMITS_SHOWN: usize = 2;
const COMMAND_TOKENS: usize = 36;
/// How far the time of an edit in a session file may differ from the file's modification time.
const RECORDING_LAG: SignedDuration = SignedDuration::from_secs(5);

/// Builds the sections about what happened after the task's last checkpoint. `scale` multiplies the
/// number of files, test runs and commits that are listed. This runs git.
pub fn sections(call: &Call, task: &Task, scale: usize) -> Vec<Section> {
    let Some(latest) = task.latest() else { return Vec::new() };
    let mut steps = timeline(task);
    steps.retain(|timed| Some(timed.step.at) > task.checkpointed_at);
    let checkout = latest.checkout(call);
    let stopped_at = (latest.active_at() + RECORDING_LAG).into();
    let committed_since = checkout.iter().flat_map(|it| it.committed_since(stopped_at)).collect();
    let fates = None;
    let mut history = TaskHistory {
        task,
        latest,
        steps,
        checkout: checkout.as_ref(),
        fates,
        committed_since,
        scale,
    };
    history.fates = history.look_up_fates();

    let seen = [history.order(), history.checks(), history.pushes(), history.gaps()].concat();
    let mut sections = vec![Section::own("Seen in the session file", Warning, seen)];
    let files = history.files();
    let mut checked = Vec::from_iter(history.place(call));
    match &history.fates {
        Some(fates) => checked.extend(history.by_fate(&files, fates)),
        None if files.is_empty() => {}
        None => {
            let reason = match &checkout {
                None if latest.device.is_some() => "it worked on another device".to_owned(),
                None => "its worktree is no longer there".to_owned(),
                Some(checkout) => checkout
                    .git_failure()
                    .map_or("git gave no answer".to_owned(), |it| it.to_string()),
            };
            let line = format!("{reason}. It edited {}", history.named(&files));
            sections.push(Section::own("Not checked", Warning, [line]));
        }
    }
    checked.extend(history.commits());
    checked.extend(history.later_commits(&files));
    checked.extend(history.other_changes(&files));
    sections.push(Section::own("Checked by Baton", Warning, checked));
    sections
}

struct TaskHistory<'a> {
    task: &'a Task,
    latest: &'a Conversation,
    steps: Vec<TimelineStep<'a>>,
    /// The worktree in which the latest conversation worked. `None` if it no longer exists.
    checkout: Option<&'a Checkout>,
    /// For each edited path, whether the edit is now uncommitted, committed, undone or untracked.
    /// `None` if git gave no answer.
    fates: Option<HashMap<String, Fate>>,
    /// The files changed by commits made after the latest conversation stopped.
    committed_since: Vec<String>,
    scale: usize,
}

impl TaskHistory<'_> {
    fn began_at(&self) -> Timestamp {
        let first = self.steps.first().map(|timed| timed.step.at);
        self.task.checkpointed_at.or(first).unwrap_or_default()
    }

    /// The files edited in the step at index `place` or later, most recently edited first.
    fn edited_from(&self, place: usize) -> Vec<String> {
        let edits = self.steps[place..].iter().rev();
        let paths = edits.filter_map(|it| it.conversation.edited_by(it.step)).unique();
        paths.filter(|path| !self.is_not_project_file(path)).collect()
    }

    /// Whether a path that a shell command changed is probably not a project file, such as the
    /// build folder in `rm -rf dist`.
    fn is_not_project_file(&self, path: &str) -> bool {
        let fate = self.fates.as_ref().and_then(|fates| fates.get(path));
        matches!(fate, Some(Fate::Undone | Fate::Unversioned))
            && Path::new(path).extension().is_none()
            && self.checkout.is_some_and(|it| !it.root.join(path).is_file())
    }

    fn look_up_fates(&self) -> Option<HashMap<String, Fate>> {
        let paths = self.edited_from(0).into_iter().chain(self.files()).unique().collect_vec();
        let fates = self.checkout?.fates(&paths, self.began_at().as_second())?;
        Some(paths.into_iter().zip(fates).collect())
    }

    /// Whether a conversation edited more files than its trace could list.
    fn has_unnamed_edits(&self) -> bool {
        let mut traces = self.task.conversations.iter().filter_map(|it| it.trace.as_ref());
        traces.any(|trace| trace.files_left_out > 0)
    }

    /// All the files that the task edited: first those named in session files, then those that only
    /// hooks saw change, such as files written by a shell command.
    fn files(&self) -> Vec<String> {
        let noted = self.task.conversations.iter().filter(|_| self.task.checkpointed_at.is_none());
        let noted = noted.flat_map(|conversation| conversation.changed.iter().cloned());
        // Leave folders out. A command that moves or removes a folder is recorded as an edit of the
        // folder, not of its files.
        let is_file = |path: &String| self.checkout.is_none_or(|it| !it.root.join(path).is_dir());
        self.edited_from(0).into_iter().filter(is_file).chain(noted).unique().collect()
    }

    fn named(&self, files: &[String]) -> String {
        self.named_up_to(files, FILES_NAMED)
    }

    fn named_up_to(&self, files: &[String], most: usize) -> String {
        let named = files.iter().take(most * self.scale).map(|path| quote_path(path)).join(", ");
        match files.len().saturating_sub(most * self.scale) {
            0 => format!("{named}."),
            more => format!("{named} and {more} more."),
        }
    }

    /// A line saying whether files were edited after the person's last request or the agent's last
    /// message. Without this line, the next agent could mistake announced work for finished work.
    fn order(&self) -> Vec<String> {
        let last = |is_meant: fn(&Event) -> bool| {
            self.steps.iter().rposition(|it| is_meant(&it.step.event))
        };
        let request = last(|event| matches!(event, Event::Request { .. }));
        let words = last(|event| matches!(event, Event::Message { .. }));
        let Some(place) = request.max(words) else { return Vec::new() };
        let edits = self.edited_from(place).len();
        let is_at_least = edits == self.edited_from(0).len() && self.has_unnamed_edits();
        let files = format!("{edits}{} file(s)", if is_at_least { " or more" } else { "" });
        let line = match (request > words, edits) {
            (true, 0) => "No reply or edit since the last request.".to_owned(),
            (true, _) => {
                format!("No reply to the last request, and {files} edited after it.")
            }
            (false, 0) if request.is_some_and(|request| self.edited_from(request).is_empty()) => {
                "No edit since the last request.".to_owned()
            }
            (false, 0) => "No edit after those last words.".to_owned(),
            (false, _) => format!("{files} edited after those last words."),
        };
        vec![line]
    }

    fn checks(&self) -> Vec<String> {
        let checks =
            self.steps.iter().enumerate().rev().filter_map(|(place, it)| match &it.step.event {
                Event::Check { command, outcome } => Some((place, command, outcome)),
                _ => None,
            });
        let line = |(place, command, outcome): (usize, &String, &Outcome)| {
            let outcome = match outcome {
                Outcome::Passed => "passed",
                Outcome::Failed => "failed",
                Outcome::Unknown => "outcome unknown",
                Outcome::Running => "outcome unknown, as it was still running",
            };
            let is_stale = !self.edited_from(place).is_empty() || self.is_changed_on_disk(place);
            format!("{} {outcome}{}", code(command), if is_stale { "; edited since" } else { "" })
        };
        let latest_first = checks.unique_by(|(_, command, _)| *command).collect_vec();
        // Always show a failure that still stands, so that passing lints cannot push a failed test
        // run off the list. A later run whose command starts with the same two words supersedes it.
        let unresolved_failure = latest_first
            .iter()
            .unique_by(|(_, command, _)| command.split(' ').take(2).collect_vec())
            .find(|(.., outcome)| **outcome == Outcome::Failed);
        let shown = latest_first.iter().take(CHECKS_SHOWN * self.scale).chain(unresolved_failure);
        shown.copied().sorted_by_key(|(place, ..)| *place).dedup().map(line).collect()
    }

    /// Whether a file was modified on disk after the test or build at step `place`, which catches
    /// edits that no session file records.
    fn is_changed_on_disk(&self, place: usize) -> bool {
        let Some(checkout) = self.checkout else { return false };
        let has_changed = |paths: Vec<String>, since: Timestamp| {
            let since = Some((since + RECORDING_LAG).into());
            paths.iter().any(|path| checkout.modified_at(path) > since)
        };
        let stopped_at = self.latest.active_at();
        let next_words =
            self.steps[place..].iter().find(|it| matches!(it.step.event, Event::Message { .. }));
        // A test or build may itself write files, and the session file does not say when it ended.
        // So files that the task did not edit count only if they changed after the conversation
        // stopped.
        has_changed(self.files(), next_words.map_or(stopped_at, |it| it.step.at))
            || has_changed(self.committed_since.clone(), stopped_at)
            || has_changed(checkout.uncommitted().unwrap_or_default(), stopped_at)
    }

    fn pushes(&self) -> Vec<String> {
        let is_push = |it: &TimelineStep<'_>| matches!(it.step.event, Event::Push { .. });
        let Some(place) = self.steps.iter().rposition(is_push) else { return Vec::new() };
        let Event::Push { command } = &self.steps[place].step.event else { return Vec::new() };
        let has_more =
            self.steps[place..].iter().any(|it| matches!(it.step.event, Event::Commit { .. }));
        vec![format!(
            "Pushed with {}{}.",
            code(command),
            if has_more { ", and committed again since" } else { "" }
        )]
    }

    fn gaps(&self) -> Vec<String> {
        let is_partial = self.latest.trace.as_ref().is_some_and(|trace| trace.is_partial);
        Vec::from_iter(
            is_partial.then(|| "Only its start and its end have been read so far.".to_owned()),
        )
    }

    /// A line naming the branch that the conversation's worktree is on, and the worktree if it is
    /// not the caller's. Git is asked, since the branch in a session file may be out of date.
    fn place(&self, call: &Call) -> Option<String> {
        let checkout = self.checkout.filter(|checkout| checkout.is_git())?;
        let (branch, recorded) = (checkout.branch(), self.latest.branch());
        let on = branch
            .as_deref()
            .map_or("a detached head".to_owned(), |it| format!("branch {}", quote(it)));
        let was =
            recorded.filter(|recorded| Some(*recorded) != branch.as_deref() && *recorded != "HEAD");
        let was = was
            .map_or(String::new(), |was| format!("; the session file last named {}", quote(was)));
        match self.latest.is_in(call) {
            // The task has a checkpoint, and the section that checks the checkpoint already reports
            // a change of branch.
            true if self.task.item.is_some() => None,
            true => Some(format!("On {on}{was}.")),
            false => {
                let root = quote_path(&checkout.root.to_string_lossy());
                Some(format!(
                    "It worked in another checkout, {root}, which is on {on}{was}. The rest is of that one."
                ))
            }
        }
    }

    fn by_fate(&self, files: &[String], fates: &HashMap<String, Fate>) -> Vec<String> {
        let titles = [
            (Fate::Uncommitted, "Edited, and still uncommitted"),
            (Fate::Undone, "Edited, but now unchanged, and in no later commit of this branch"),
            (Fate::Committed, "Edited, and now as committed"),
            (Fate::Unversioned, "Edited, and not tracked by this repository"),
        ];
        let line = |(fate, title): (Fate, &str)| {
            let files = files.iter().filter(|path| fates.get(*path) == Some(&fate));
            let files = files.cloned().collect_vec();
            let most = if matches!(fate, Fate::Uncommitted | Fate::Undone) {
                FILES_NAMED
            } else {
                FILES_NAMED / 2
            };
            (!files.is_empty()).then(|| format!("{title}: {}", self.named_up_to(&files, most)))
        };
        titles.into_iter().filter_map(line).collect()
    }

    fn commits(&self) -> Option<String> {
        let made = self.steps.iter().filter_map(|it| match &it.step.event {
            Event::Commit { id, subject } => Some((id.as_deref().unwrap_or_default(), subject)),
            _ => None,
        });
        let made = made.collect_vec();
        let shown = &made[made.len().saturating_sub(COMMITS_SHOWN * self.scale)..];
        let ids = shown.iter().map(|(id, _)| *id).collect_vec();
        let checkout = self.checkout.filter(|it| !ids.is_empty() && it.uncommitted().is_some());
        let states = checkout.map(|checkout| checkout.find_commits(&ids));
        let commit = |(place, (id, subject)): (usize, &(&str, &Option<String>))| {
            let state = match states.as_ref().filter(|_| !id.is_empty()).map(|all| all[place]) {
                Some(CommitState::InHistory) => "in this branch",
                Some(CommitState::Elsewhere)
                    if checkout.is_some_and(|it| it.has_rewrite_of(id)) =>
                {
                    "landed in this branch under another id"
                }
                Some(CommitState::Elsewhere) => "not in this branch",
                Some(CommitState::Missing) => "not in this clone",
                Some(CommitState::NotChecked) | None => "not checked",
            };
            let id = id.chars().take_while(char::is_ascii_hexdigit).take(8).collect::<String>();
            let name = [id, subject.as_deref().map(quote).unwrap_or_default()].join(" ");
            format!("{} ({state})", name.trim_ascii())
        };
        let named = shown.iter().enumerate().map(commit).join(", ");
        match made.len() - shown.len() {
            _ if made.is_empty() => None,
            0 => Some(format!("It committed {named}.")),
            earlier => Some(format!("It committed {named}, after at least {earlier} earlier.")),
        }
    }

    /// A line listing other files changed by commits since the conversation stopped, since somebody
    /// may have finished the task. Omitted if the task has a checkpoint, whose own check reports
    /// this.
    fn later_commits(&self, files: &[String]) -> Option<String> {
        let others = self.committed_since.iter().filter(|path| !files.contains(path));
        let others = others.cloned().collect_vec();
        (self.task.item.is_none() && !others.is_empty()).then(|| {
            format!("Changed by commits since it stopped: {}", self.named_up_to(&others, 3))
        })
    }

    /// A line listing uncommitted files that the task is not known to have edited. Omitted if the
    /// task has a checkpoint, whose own check lists them.
    fn other_changes(&self, files: &[String]) -> Option<String> {
        let checkout = self.checkout.filter(|_| self.task.item.is_none())?;
        let mut others = checkout.uncommitted()?;
        if others.is_empty() {
            return Some("Nothing is uncommitted.".to_owned());
        }
        let edited = self.edited_from(0);
        others.retain(|path| !checkout.may_be_committed(path));
        others.retain(|path| !files.iter().any(|file| Path::new(path).starts_with(file)));
        let may_be_its_own = self.has_unnamed_edits()
            || others.iter().any(|path| edited.iter().any(|it| Path::new(path).starts_with(it)));
        let title = match may_be_its_own {
            true => "Also uncommitted",
            false => "Uncommitted, with no edit in the session file",
        };
        (!others.is_empty()).then(|| format!("{title}: {}", self.named_up_to(&others, 3)))
    }
}

/// Formats a command as inline code. Backticks in it are replaced, so that it cannot end the span.
pub fn code(command: &str) -> String {
    format!("`{}`", clip(&printable(command).replace('`', "'"), COMMAND_TOKENS))
}
