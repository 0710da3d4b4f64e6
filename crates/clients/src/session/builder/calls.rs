//! Pairs the agent's tool calls with their results. In a session file a result may come much later than its call,
//! before it, or never.

use std::path::PathBuf;

use baton_api::trace::{Ending, Event, Outcome, Step};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Builder, Status, insert_by_time, limits};
use crate::session::shell::{Run, Signs};
use crate::session::{Key, push_bounded, text};

const MOST_OPEN_CALLS: usize = 48;
const MOST_EARLY_RESULTS: usize = 16;
const MOST_UNFINISHED_SHOWN: usize = 3;

/// What a tool call was asked to do. `folder` is empty if the call names no working folder.
pub enum Call<'a> {
    Shell {
        script: &'a str,
        folder: &'a str,
    },
    Edit {
        paths: &'a [String],
        folder: &'a str,
    },
    /// A patch in the format of `apply_patch`.
    Patch {
        patch: &'a str,
        folder: &'a str,
    },
    Other,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Calls {
    open: Vec<OpenCall>,
    /// Results that appeared before their calls.
    early: Vec<(Key, Status, Signs)>,
    /// The steps temporarily added to the trace for checks (tests, builds, lints) that have no result yet.
    shown: Vec<Step>,
    /// Earlier runs of the same tests, builds or lints, with their indexes in the trace, which the steps in `shown`
    /// temporarily replace.
    covered: Vec<(usize, Step)>,
}

#[derive(Serialize, Deserialize)]
struct OpenCall {
    id: Key,
    at: Timestamp,
    effect: Effect,
    /// The signs of success or failure found in the call's output so far.
    signs: Signs,
}

/// What a tool call will have done if it succeeds. Secrets in it are masked, and it holds no file's contents.
#[derive(Serialize, Deserialize)]
enum Effect {
    Edits(Vec<PathBuf>),
    Run(Run),
    Nothing,
}

impl Builder {
    pub fn call(&mut self, id: &str, call: Call) {
        self.turn_is(Ending::Unknown);
        let call = self.open(id, call);
        let calls = &mut self.memory.calls;
        let early = calls.early.extract_if(.., |(id, ..)| *id == call.id).last();
        match early {
            Some((_, status, signs)) => self.close(OpenCall { signs, ..call }, status, ""),
            None => {
                calls.take(call.id);
                push_bounded(&mut calls.open, call, MOST_OPEN_CALLS);
            }
        }
    }

    pub fn result(&mut self, id: &str, status: Status, output: impl FnOnce() -> String) {
        let id = Key::of(id);
        match self.memory.calls.take(id) {
            Some(call @ OpenCall { effect: Effect::Run(_), .. }) => {
                self.close(call, status, &output());
            }
            Some(call) => self.close(call, status, ""),
            None => {
                let early = (id, status, Signs::in_output(&text::plain(&output())));
                push_bounded(&mut self.memory.calls.early, early, MOST_EARLY_RESULTS);
            }
        }
    }

    /// Records a tool call whose result is in the same record.
    pub fn completed(&mut self, id: &str, call: Call, status: Status, output: &str) {
        let mut call = self.open(id, call);
        call.at = self.memory.calls.take(call.id).map_or(call.at, |begun| begun.at);
        self.close(call, status, output);
    }

    /// Notes that the call `id` is still running, and that its result will arrive under the id `next`.
    pub fn continues_as(&mut self, id: &str, next: &str, output: &str) {
        let id = Key::of(id);
        if let Some(mut call) = self.memory.calls.take(id) {
            call.id = Key::of(next);
            if let Effect::Run(_) = call.effect {
                call.signs = call.signs.with(Signs::in_output(&text::plain(output)));
                self.memory.calls.take(call.id);
                self.memory.calls.open.push(call);
            }
        }
    }

    /// Stops waiting for a call's result, which has been reported under another id.
    pub fn forget(&mut self, id: &str) {
        self.memory.calls.take(Key::of(id));
    }

    fn open(&self, id: &str, call: Call) -> OpenCall {
        let edits = |paths: &mut dyn Iterator<Item = &str>, folder| {
            let folder = self.folder_of_call(folder);
            Effect::Edits(paths.filter_map(|path| text::safe_path(&folder, path)).collect())
        };
        let effect = match call {
            Call::Shell { script, folder } => {
                Run::of(script, &self.folder_of_call(folder)).map_or(Effect::Nothing, Effect::Run)
            }
            Call::Edit { paths, folder } => edits(&mut paths.iter().map(String::as_str), folder),
            Call::Patch { patch, folder } => edits(&mut patched_paths(patch), folder),
            Call::Other => Effect::Nothing,
        };
        OpenCall { id: Key::of(id), at: self.now, effect, signs: Signs::default() }
    }

    /// Adds a finished call to the trace. Its steps get the time at which the call began, so that an edit made while a
    /// test ran counts as later than the test.
    fn close(&mut self, call: OpenCall, status: Status, output: &str) {
        let events = match call.effect {
            Effect::Edits(paths) if status == Status::Exited(0) => {
                paths.into_iter().map(|path| Event::Edit { path }).collect()
            }
            Effect::Run(run) => run.events(status, call.signs, &text::plain(output)),
            _ => Vec::new(),
        };
        for event in events {
            if let Event::Check { command, .. } = &event {
                let is_overtaken =
                    |open: &OpenCall| open.at <= call.at && open.checks().any(|it| it == command);
                self.memory.calls.open.retain(|open| !is_overtaken(open));
            }
            self.act(call.at, event);
        }
    }
}

impl Calls {
    fn take(&mut self, id: Key) -> Option<OpenCall> {
        self.open.extract_if(.., |call| call.id == id).last()
    }

    /// Adds a step to the trace for each test, build or lint that has no result yet, replacing its earlier run.
    ///
    /// A test or build from before the current turn has most likely finished unseen, so it is not shown as running.
    pub fn show_unfinished(&mut self, steps: &mut Vec<Step>, turn_began: Option<Timestamp>) {
        for call in self.open.iter().rev() {
            let outcome =
                if Some(call.at) < turn_began { Outcome::Unknown } else { Outcome::Running };
            for command in call.checks() {
                let event = Event::Check { command: command.to_owned(), outcome };
                let is_shown = self.shown.iter().any(|it| limits::supersedes(&it.event, &event));
                if !is_shown && self.shown.len() < MOST_UNFINISHED_SHOWN {
                    self.shown.push(Step { at: call.at, event });
                }
            }
        }
        for (index, step) in std::mem::take(steps).into_iter().enumerate() {
            if self.shown.iter().any(|shown| limits::supersedes(&shown.event, &step.event)) {
                self.covered.push((index, step));
            } else {
                steps.push(step);
            }
        }
        self.shown.iter().for_each(|step| insert_by_time(steps, step.clone()));
    }

    /// Undoes [`Self::show_unfinished`] before more of the file is read, so that the earlier run is kept if the call
    /// turns out to have been refused.
    pub fn hide_unfinished(&mut self, steps: &mut Vec<Step>) {
        let shown = std::mem::take(&mut self.shown);
        steps.retain(|step| !shown.contains(step));
        for (index, step) in self.covered.drain(..) {
            steps.insert(index.min(steps.len()), step);
        }
    }
}

impl OpenCall {
    fn checks(&self) -> impl Iterator<Item = &str> {
        let run = if let Effect::Run(run) = &self.effect { Some(run) } else { None };
        run.into_iter().flat_map(Run::check_commands)
    }
}

fn patched_paths(patch: &str) -> impl Iterator<Item = &str> {
    const HEADERS: [&str; 4] =
        ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];
    patch
        .lines()
        .filter_map(|line| HEADERS.iter().find_map(|it| line.strip_prefix(it)))
        .map(str::trim)
}
