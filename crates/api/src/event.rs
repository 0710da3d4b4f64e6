//! Context events: a coding agent or its hook reports what is about to happen, and gets back whatever is relevant, such
//! as a brief or a rule.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Access::AnyAgent;
use crate::constraint::{ProposedAction, Verdict};
use crate::trace::Ending;

operations! {
    /// Say what you are about to do, and get what bears on it: brief, rules, approvals, facts.
    publish_context_event(PublishContextEvent) -> Bundle, AnyAgent, writes(), destructive(), in_workspace(), passive();
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ContextEvent {
    #[default]
    WorkOpened,
    FileInFocus,
    ActionProposed,
    ContextCompacting,
    TurnBegan,
    TurnEnded,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct PublishContextEvent {
    pub event: ContextEvent,
    pub work_id: Option<String>,
    pub path: Option<String>,
    #[serde(flatten)]
    pub action: ProposedAction,
    pub token_budget: Option<usize>,
    #[schemars(extend("x-unlisted" = true))]
    pub hook: Option<Hook>,
}

/// Details of the hook that sent an event. Absent when the model sends the event itself.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Hook {
    /// A name that distinguishes this hook from any other that the client runs for the same event.
    pub name: String,
    pub conversation: String,
    pub after_compaction: bool,
    /// Whether the model can be given another turn.
    pub may_continue: bool,
    /// The path of this conversation's session file, as reported by the client.
    pub session_file: Option<PathBuf>,
    /// The process of the client that ran the hook.
    pub process: Option<Process>,
    /// True if the client runs with no user to answer prompts. Absent if the hook cannot tell.
    pub is_headless: Option<bool>,
    /// The client's id for the tool call that is about to run.
    pub tool_call: Option<String>,
    /// How the turn stopped, if the event says so.
    pub ending: Option<Ending>,
    /// Whether the client is closing the conversation.
    pub is_leaving: bool,
}

/// Identifies a process on this machine. The start time distinguishes it from a later process that reuses its pid.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Process {
    pub pid: u32,
    pub started: u64,
}

/// The `[hooks]` settings in `config.toml`.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HookPolicy {
    /// Whether Baton may ask the agent for a checkpoint at the end of a turn that changed files.
    pub ask_for_checkpoint: bool,
}

impl Default for HookPolicy {
    fn default() -> Self {
        Self { ask_for_checkpoint: true }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TriggerDecision {
    Intervene,
    NothingToSay,
}

/// The place in a client's interface where a message from Baton should be shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Slot {
    Orient,
    NextAction,
    Warning,
    Approval,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Intervention {
    pub slot: Slot,
    /// The message, ready to show. Any stored text in it is quoted under its author's name.
    pub text: String,
    /// The id of the record that the message is about.
    pub about_id: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Bundle {
    pub decision: TriggerDecision,
    /// The verdict on a proposed action. It is given even if the token budget has no room for messages.
    pub verdict: Option<Verdict>,
    pub understood: Option<bool>,
    pub interventions: Vec<Intervention>,
    pub left_out: usize,
    pub notice: Option<String>,
    /// For a hook: where the proposed action could discard uncommitted work. Pass them to `snapshot_before_discard`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub discards: Vec<PathBuf>,
}
