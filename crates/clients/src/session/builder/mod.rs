//! Builds a trace from what a client's reader sees.
//!
//! Every text is masked on the way in, and the trace is trimmed after every step. All else that the builder knows is
//! in its [`Memory`], so reading a file in pieces gives the same trace as reading it at once.

mod calls;
mod room;

use std::path::{Path, PathBuf};

use baton_api::trace::{Ending, Event, Step, Trace};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use super::shell::Status;
use super::{Key, Reading, prompts, push_bounded, text};
pub use calls::Call;
pub use room::TODO_BYTES;

/// How many turns back a rewind is followed.
const MOST_TURNS: usize = 20;

#[derive(Default)]
pub struct Builder {
    trace: Trace,
    memory: Memory,
    /// The time of the record being read.
    now: Timestamp,
    /// Whether that record is a subagent's, of which only the actions count.
    in_subagent: bool,
}

/// What a later reading needs beside the trace.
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
    /// What the client may name it by when it rewinds.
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

    /// For a format that is always read afresh, and so needs no bookmark.
    pub fn into_reading(self) -> Reading {
        let is_subagent = self.is_subagent_file();
        Reading { trace: self.finish().0, bookmark: String::new(), is_subagent }
    }

    /// Gives the time of the record that follows. A record without one takes that of the last activity.
    pub fn at(&mut self, time: Option<Timestamp>) {
        self.now = time.or(self.trace.active_at).unwrap_or_default();
    }

    pub fn as_subagent<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.in_subagent, true);
        let result = read(self);
        self.in_subagent = outer;
        result
    }

    /// Notes that the file being read is a subagent's, which matters if it was taken for a conversation.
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

    /// Records are about to be skipped, so whatever is open now may have been closed among them.
    pub fn skip_ahead(&mut self) {
        self.mark_partial();
        self.memory.calls = calls::Calls::default();
        self.trace.todos.clear();
        self.trace.ending = Ending::Unknown;
    }

    pub fn forked_from(&mut self, conversation: &str) {
        if !self.in_subagent && self.trace.forked_from.is_none() && !conversation.is_empty() {
            self.trace.forked_from = Some(text::safe(conversation, room::NAME_BYTES));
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
            self.trace.branch = Some(text::safe(branch, room::NAME_BYTES));
        }
    }

    /// Notes activity, and how the turn stands after it: [`Ending::Unknown`] while it goes on.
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

    /// A prompt that the client recorded as the person's. A rewind may later name its turn by one of `marks`.
    pub fn request(&mut self, prompt: &str, marks: &[Key]) {
        if self.in_subagent {
            return;
        }
        self.turn_is(Ending::Unknown);
        let turn = Turn { began: self.now, marks: marks.to_vec() };
        push_bounded(&mut self.memory.turns, turn, MOST_TURNS);
        let (own_words, task) = prompts::take_apart(prompt);
        if let Some(task) = task {
            self.trace.took_over = Some(text::safe(task, room::NAME_BYTES));
        }
        self.say(&own_words, room::LATEST_REQUEST_BYTES, |text| Event::Request { text });
    }

    pub fn answer(&mut self, question: Option<&str>, answer: &str) {
        let question = question.map(|question| text::safe(question, room::QUESTION_BYTES));
        self.say(answer, room::ANSWER_BYTES, |text| Event::Answer { question, text });
    }

    pub fn message(&mut self, message: &str) {
        self.turn_is(Ending::Unknown);
        let words = text::without_reasoning(message);
        self.say(&words, room::LAST_MESSAGE_BYTES, |text| Event::Message { text });
    }

    fn say(&mut self, words: &str, most: usize, event: impl FnOnce(String) -> Event) {
        if self.in_subagent || words.trim().is_empty() {
            return;
        }
        let event = event(text::safe(words, most));
        // Some clients record a message twice.
        self.trace.steps.pop_if(|last| last.event == event);
        self.trace.steps.push(Step { at: self.now, event });
        self.trim();
    }

    /// Replaces the open items of the agent's plan.
    pub fn plan<T: AsRef<str>>(&mut self, open: impl IntoIterator<Item = T>) {
        if !self.in_subagent {
            let items = open.into_iter().map(|item| text::safe(item.as_ref(), TODO_BYTES));
            self.trace.todos = items.filter(|it| !it.is_empty()).take(room::MOST_TODOS).collect();
            self.trace.planned_at = Some(self.now);
            self.trim();
        }
    }

    /// Replaces the plan by a list of items that each have a `status`, and their text under `key`.
    pub fn plan_from(&mut self, items: &[super::json::Object], key: &str) {
        let open = items.iter().filter(|item| is_open(&item.text("status")));
        self.plan(open.map(|item| item.text(key)));
    }

    /// How many turns there are from the earliest one that has this mark to the latest.
    pub fn turns_since(&self, mark: Key) -> usize {
        self.memory.turns.iter().skip_while(|turn| !turn.marks.contains(&mark)).count()
    }

    /// The person took back the last turns. Their words and plans go; their actions stay, as the files may show them.
    pub fn rewind(&mut self, turns: usize) {
        if self.in_subagent {
            return;
        }
        let kept = self.memory.turns.len().saturating_sub(turns);
        if let Some(first) = self.memory.turns.drain(kept..).next() {
            self.trace.steps.retain(|step| step.at < first.began || !room::is_speech(&step.event));
            if self.trace.planned_at >= Some(first.began) {
                self.trace.todos.clear();
            }
            self.trace.ending = Ending::Finished;
        }
    }

    /// Adds an action in order of time, since a result or a subagent's file is read after later records.
    fn act(&mut self, at: Timestamp, event: Event) {
        let steps = &mut self.trace.steps;
        if steps.iter().any(|step| step.at > at && room::supersedes(&step.event, &event)) {
            return;
        }
        steps.retain(|step| step.at > at || !room::supersedes(&event, &step.event));
        match &event {
            Event::Edit { path } => {
                let known = self.memory.files_left_out.extract_if(.., |it| *it == path_key(path));
                self.trace.files_left_out = self.trace.files_left_out.saturating_sub(known.count());
            }
            Event::Switch { branch } if !self.in_subagent => {
                self.trace.branch = Some(branch.clone());
            }
            // A subagent may have a worktree of its own.
            Event::Switch { .. } => return,
            _ => {}
        }
        insert_by_time(steps, Step { at, event });
        self.trim();
    }

    fn trim(&mut self) {
        /// Beyond this many, a file that is left out twice is counted twice.
        const MOST_REMEMBERED: usize = 200;
        for event in room::trim(&mut self.trace) {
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

    /// The folder that a call names, or else the conversation's.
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
