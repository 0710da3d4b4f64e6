//! A trace: what Baton observed of a conversation in the session file that its client keeps.
//!
//! It never holds reasoning, injected context, a tool's output or a file's contents, and its secrets are masked.

use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// The most that a trace takes as JSON.
pub const MOST_BYTES: usize = 16 << 10;

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Trace {
    /// Where the conversation began.
    pub first_folder: Option<PathBuf>,
    /// Where the conversation last worked.
    pub folder: Option<PathBuf>,
    /// The branch that the client last recorded, which may be out of date.
    pub branch: Option<String>,
    /// Whether a program started it, with no person to answer.
    pub is_headless: bool,
    /// The conversation that this one was forked from. The history that was copied from there is not among the steps.
    pub forked_from: Option<String>,
    /// The id of the work item or conversation whose brief `baton continue` gave it.
    pub took_over: Option<String>,
    /// Oldest first. When room runs out, the first request and the latest steps of each kind stay.
    pub steps: Vec<Step>,
    /// The open items of the agent's own plan, in order.
    pub todos: Vec<String>,
    /// When that plan last changed.
    pub planned_at: Option<Timestamp>,
    pub ending: Ending,
    /// The time of the last record that shows activity, never the file's modification time.
    pub active_at: Option<Timestamp>,
    /// How many requests are not among the steps, for lack of room.
    pub requests_left_out: usize,
    /// How many edited files are not among the steps, for lack of room.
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
    /// What the person typed. A long one is clipped in the middle.
    Request { text: String },
    /// The person's answer to the agent's question, or their reason for refusing an action.
    Answer { question: Option<String>, text: String },
    /// What the agent said to the person. A long one is clipped in the middle.
    Message { text: String },
    /// A file was written, moved or deleted. Only its last edit is a step.
    Edit { path: PathBuf },
    /// A test, build or lint command. Only its last run is a step.
    Check { command: String, outcome: Outcome },
    /// A `git commit` succeeded.
    Commit { id: Option<String>, subject: Option<String> },
    /// A `git push` succeeded.
    Push { command: String },
    /// The agent checked out or created this branch.
    Switch { branch: String },
}

/// How a check ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    Failed,
    /// It ended, and neither its exit status nor its output says how.
    Unknown,
    /// It had not ended when the session file did.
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
