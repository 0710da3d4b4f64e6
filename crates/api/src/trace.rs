//! A trace: what Baton observed of a conversation in the session file that its client keeps.
//!
//! It never holds reasoning, injected context, a tool's output or a file's contents, and its secrets are masked.

use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// The largest allowed size of a trace, as JSON.
pub const MOST_BYTES: usize = 16 << 10;

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Trace {
    /// The working folder in which the conversation began.
    pub first_folder: Option<PathBuf>,
    /// The conversation's most recent working folder.
    pub folder: Option<PathBuf>,
    /// The branch that the client last recorded, which may be out of date.
    pub branch: Option<String>,
    /// Whether a program started the conversation, with no user to answer prompts.
    pub is_headless: bool,
    /// The id of the conversation that this one was forked from. The history copied from there is not included in
    /// `steps`.
    pub forked_from: Option<String>,
    /// If `baton continue` started this conversation, the id of the work item or conversation that it took over.
    pub took_over: Option<String>,
    /// What happened in the conversation, oldest first. If the trace grows too large, the first request and the latest
    /// steps of each kind are kept.
    pub steps: Vec<Step>,
    /// The unfinished items on the agent's own to-do list, in order.
    pub todos: Vec<String>,
    /// When the to-do list last changed.
    pub planned_at: Option<Timestamp>,
    pub ending: Ending,
    /// The time of the last record that shows activity, never the file's modification time.
    pub active_at: Option<Timestamp>,
    /// The number of the person's requests that were dropped from `steps` to keep the trace small.
    pub requests_left_out: usize,
    /// The number of edited files that were dropped from `steps` to keep the trace small.
    pub files_left_out: usize,
    /// Whether the middle of a large session file has yet to be read.
    pub is_partial: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    pub at: Timestamp,
    pub event: Event,
}

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// What the person typed. A long request is shortened by removing its middle.
    Request { text: String },
    /// The person's answer to the agent's question, or their reason for refusing an action.
    Answer { question: Option<String>, text: String },
    /// What the agent said to the person. A long message is shortened by removing its middle.
    Message { text: String },
    /// A file was written, moved or deleted. Only the last edit of each file is kept.
    Edit { path: PathBuf },
    /// A test, build or lint command was run. Only the last run of each command is kept.
    Check { command: String, outcome: Outcome },
    /// A `git commit` succeeded.
    Commit { id: Option<String>, subject: Option<String> },
    /// A `git push` succeeded.
    Push { command: String },
    /// The agent checked out or created this branch.
    Switch { branch: String },
}

/// The result of a test, build or lint command.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    Failed,
    /// The command finished, but neither its exit status nor its output shows whether it passed.
    Unknown,
    /// The command was still running at the end of the session file.
    Running,
}

/// How a conversation's last turn stopped.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Finished,
    RateLimit,
    Error,
    Interrupted,
    /// Nothing marks the end of the turn: it is still going on, or the client was killed.
    #[default]
    Unknown,
}
