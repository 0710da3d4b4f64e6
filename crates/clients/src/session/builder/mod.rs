//! Builds a trace, Baton's short summary of a conversation, from the events that a client's reader finds in a session
//! file.
//!
//! Secrets are masked as text comes in, and the trace is trimmed to size after every step. The rest of the builder's
//! state is in its [`Memory`], so reading a file in pieces gives the same trace as reading it at once.

mod calls;
mod limits;

use std::path::{Path, PathBuf};

use baton_api::trace::{Ending, Event, Step, Trace};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

pub use super::shell::Status;
use super::{Key, Reading, prompts, push_bounded, text};
pub use calls::Call;
pub use limits::TODO_BYTES;

/// How many recent turns are remembered, and so how far back a rewind by the person can be followed.
const MOST_TURNS: usize = 20;

#[derive(Default)]
pub struct Builder {
    trace: Trace,
    memory: Memory,
    /// The time of the record being read.
    now: Timestamp,
    /// Whether the current record is a subagent's. Only a subagent's actions go into the trace, not its messages.
    in_subagent: bool,
}

/// The builder's state besides the trace. It is saved so that a later read can continue where this one stopped.
#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    turns: Vec<Turn>,
    calls: calls::Calls,
    files_left_out: Vec<Key>,
    is_subagent_file: bool,
}

#[derive(Serialize, Deserialize)]
struct Turn {
    began: Timestamp,
    /// The ids by which the client may refer to this turn when the person rewinds to it.
    marks: Vec<Key>,
}

impl Builder {
    pub fn resume(mut trace: Trace, mut memory: Memory) -> Self {
        memory.calls.hide_unfinished(&mut trace.steps);
        Self { trace, memory, ..Self::default() }
    }

    pub fn finish(mut self) -> (Trace, Memory) {
        let turn_began = self.memory.turns.last().map(|turn| turn.began);
        self.memory.calls.show_unfinished(&mut self.trace.steps, turn_began);
        (self.trace, self.memory)
    }

    /// Finishes the trace without saving a position to continue from, for formats that are always read from the start.
    pub fn into_reading(self) -> Reading {
        let is_subagent = self.is_subagent_file();
        Reading { trace: self.finish().0, bookmark: String::new(), is_subagent }
    }

    /// Sets the time of the record about to be read. If it has no timestamp, the time of the last activity is used.
    pub fn at(&mut self, time: Option<Timestamp>) {
        self.now = time.or(self.trace.active_at).unwrap_or_default();
    }

    /// Advances the time by the least amount that keeps steps in order, for formats whose records have no times.
    pub fn a_moment_later(&mut self) {
        let latest = self.now.max(self.trace.active_at.unwrap_or_default());
        self.now = latest.checked_add(SignedDuration::from_micros(1)).unwrap_or(latest);
    }

    pub fn as_subagent<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.in_subagent, true);
        let result = read(self);
        self.in_subagent = outer;
        result
    }

    /// Notes that the file being read belongs to a subagent, in case it was mistaken for a conversation of its own.
    pub fn mark_subagent_file(&mut self) {
        self.memory.is_subagent_file |= !self.in_subagent;
    }

    pub fn is_subagent_file(&self) -> bool {
        self.memory.is_subagent_file
    }

    pub fn mark_headless(&mut self, is_headless: bool) {
        if !self.in_subagent {
            self.trace.is_headless = is_headless;
        }
    }

    pub fn mark_partial(&mut self) {
        self.trace.is_partial = true;
    }

    /// Notes that part of the file is being skipped. Pending tool calls are forgotten, since their results may be in
    /// the skipped part.
    pub fn skip_ahead(&mut self) {
        self.mark_partial();
        self.memory.calls = calls::Calls::default();
        self.trace.todos.clear();
        self.trace.ending = Ending::Unknown;
    }

    pub fn forked_from(&mut self, conversation: &str) {
        if !self.in_subagent && self.trace.forked_from.is_none() && !conversation.is_empty() {
            self.trace.forked_from = Some(text::safe(conversation, limits::NAME_BYTES));
        }
    }

    pub fn works_in(&mut self, folder: &str) {
        if !self.in_subagent && self.folder() != Path::new(folder) {
            self.trace.folder = text::safe_path(self.folder(), folder).or(self.trace.folder.take());
            self.trace.first_folder = self.trace.first_folder.take().or(self.trace.folder.clone());
        }
    }

    fn folder(&self) -> &Path {
        self.trace.folder.as_deref().unwrap_or(Path::new(""))
    }

    pub fn on_branch(&mut self, branch: &str) {
        let is_news =
            !matches!(branch, "" | "HEAD") && self.trace.branch.as_deref() != Some(branch);
        if is_news && !self.in_subagent {
            self.trace.branch = Some(text::safe(branch, limits::NAME_BYTES));
        }
    }

    /// Records activity at the current time, and sets the turn's state. Pass [`Ending::Unknown`] while the turn is
    /// still going on.
    pub fn turn_is(&mut self, ending: Ending) {
        if self.now != Timestamp::UNIX_EPOCH {
            self.trace.active_at = self.trace.active_at.max(Some(self.now));
        }
        if !self.in_subagent {
            self.trace.ending = ending;
        }
    }

    pub fn ending(&self) -> Ending {
        self.trace.ending
    }

    /// Adds a prompt from the person, which starts a turn. `marks` are the ids by which a later rewind may refer to
    /// this turn.
    pub fn request(&mut self, prompt: &str, marks: &[Key]) {
        if self.in_subagent {
            return;
        }
        self.turn_is(Ending::Unknown);
        let turn = Turn { began: self.now, marks: marks.to_vec() };
        push_bounded(&mut self.memory.turns, turn, MOST_TURNS);
        let (own_words, task) = prompts::take_apart(prompt);
        if let Some(task) = task {
            self.trace.took_over = Some(text::safe(task, limits::NAME_BYTES));
        }
        self.say(&own_words, limits::LATEST_REQUEST_BYTES, |text| Event::Request { text });
    }

    pub fn answer(&mut self, question: Option<&str>, answer: &str) {
        let question = question.map(|question| text::safe(question, limits::QUESTION_BYTES));
        self.say(answer, limits::ANSWER_BYTES, |text| Event::Answer { question, text });
    }

    pub fn message(&mut self, message: &str) {
        self.turn_is(Ending::Unknown);
        let words = text::without_reasoning(message);
        self.say(&words, limits::LAST_MESSAGE_BYTES, |text| Event::Message { text });
    }

    fn say(&mut self, words: &str, most: usize, event: impl FnOnce(String) -> Event) {
        if self.in_subagent || words.trim().is_empty() {
            return;
        }
        let event = event(text::safe(words, most));
        // Drop the previous step if it is identical, since some clients record a message twice.
        self.trace.steps.pop_if(|last| last.event == event);
        self.trace.steps.push(Step { at: self.now, event });
        self.trim();
    }

    /// Replaces the agent's list of open to-dos.
    pub fn plan<T: AsRef<str>>(&mut self, open: impl IntoIterator<Item = T>) {
        if !self.in_subagent {
            let items = open.into_iter().map(|item| text::safe(item.as_ref(), TODO_BYTES));
            self.trace.todos = items.filter(|it| !it.is_empty()).take(limits::MOST_TODOS).collect();
            self.trace.planned_at = Some(self.now);
            self.trim();
        }
    }

    /// Replaces the agent's to-dos from JSON items, each of which has a `status` and has its text under `key`.
    pub fn plan_from(&mut self, items: &[super::json::Object], key: &str) {
        let open = items.iter().filter(|item| is_open(&item.text("status")));
        self.plan(open.map(|item| item.text(key)));
    }

    /// The number of turns that a rewind to `mark` undoes: from the earliest turn with that mark to the latest turn.
    pub fn turns_since(&self, mark: Key) -> usize {
        self.memory.turns.iter().skip_while(|turn| !turn.marks.contains(&mark)).count()
    }

    /// Handles the person undoing the last `turns` turns. Their messages and to-dos are removed, but their actions are
    /// kept, since the files may still show them.
    pub fn rewind(&mut self, turns: usize) {
        if self.in_subagent {
            return;
        }
        let kept = self.memory.turns.len().saturating_sub(turns);
        if let Some(first) = self.memory.turns.drain(kept..).next() {
            self.trace
                .steps
                .retain(|step| step.at < first.began || !limits::is_speech(&step.event));
            if self.trace.planned_at >= Some(first.began) {
                self.trace.todos.clear();
            }
            self.trace.ending = Ending::Finished;
        }
    }

    /// Inserts an action into the trace by its time, since a tool's result or a subagent's file may be read after later
    /// records.
    fn act(&mut self, at: Timestamp, event: Event) {
        let steps = &mut self.trace.steps;
        if steps.iter().any(|step| step.at > at && limits::supersedes(&step.event, &event)) {
            return;
        }
        steps.retain(|step| step.at > at || !limits::supersedes(&event, &step.event));
        match &event {
            Event::Edit { path } => {
                let known = self.memory.files_left_out.extract_if(.., |it| *it == path_key(path));
                self.trace.files_left_out = self.trace.files_left_out.saturating_sub(known.count());
            }
            Event::Switch { branch } if !self.in_subagent => {
                self.trace.branch = Some(branch.clone());
            }
            // Ignore a subagent's change of branch, since it may be working in a separate worktree.
            Event::Switch { .. } => return,
            _ => {}
        }
        insert_by_time(steps, Step { at, event });
        self.trim();
    }

    fn trim(&mut self) {
        /// How many edited files that were trimmed from the trace to remember, to avoid counting one twice. Beyond
        /// this, the count may be too high.
        const MOST_REMEMBERED: usize = 200;
        for event in limits::trim(&mut self.trace) {
            match event {
                Event::Request { .. } => self.trace.requests_left_out += 1,
                Event::Edit { path } => {
                    self.trace.files_left_out += 1;
                    push_bounded(&mut self.memory.files_left_out, path_key(&path), MOST_REMEMBERED);
                }
                _ => {}
            }
        }
    }

    /// The working folder of a tool call: `folder` if the call names one, resolved against the conversation's folder.
    fn folder_of_call(&self, folder: &str) -> PathBuf {
        self.folder().join(folder)
    }
}

/// Whether a to-do with this status has yet to be done.
pub fn is_open(status: &str) -> bool {
    !matches!(status, "completed" | "cancelled" | "deleted")
}

fn insert_by_time(steps: &mut Vec<Step>, step: Step) {
    let before = steps.iter().rposition(|other| other.at <= step.at);
    steps.insert(before.map_or(0, |index| index + 1), step);
}

fn path_key(path: &Path) -> Key {
    Key::of(path.as_os_str().as_encoded_bytes())
}
