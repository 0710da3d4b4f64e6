//! Context events: a client says what is happening, and is told what is worth saying about it, and where.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Access::AnyAgent;
use crate::constraint::{ProposedAction, Verdict};
use crate::trace::Ending;

operations! {
    /// Say what you are about to do, and get what bears on it: brief, rules, approvals, facts.
    publish_context_event(PublishContextEvent) -> Bundle, AnyAgent, writes(), destructive(), in_workspace(), passive(),
        aliases(&[("event_type", "event"), ("type", "event")]);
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

/// The hook that an event comes from, when the model does not send it.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Hook {
    /// Tells it from another hook that the client runs for the same event.
    pub name: String,
    pub conversation: String,
    pub after_compaction: bool,
    /// Whether the model can be given another turn.
    pub may_continue: bool,
    /// Where the client says that it keeps this conversation.
    pub session_file: Option<PathBuf>,
    /// The client that ran the hook.
    pub process: Option<Process>,
    /// Whether no person is there to answer, if the hook can tell.
    pub is_headless: Option<bool>,
    /// The client's id for the tool call that is proposed.
    pub tool_call: Option<String>,
    /// How the turn stopped, if the event says so.
    pub ending: Option<Ending>,
    /// Whether the client is leaving the conversation.
    pub is_leaving: bool,
}

/// A process on this machine. Its start time tells it from a later one with the same id.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Process {
    pub pid: u32,
    pub started: u64,
}

/// `[hooks]` in `config.toml`.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HookPolicy {
    /// Whether a turn that changed the tree may end with a request for a checkpoint.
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

/// Where a client shows an intervention.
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
    /// Ready to show. Stored text in it is quoted under its author's name.
    pub text: String,
    /// The record that it is about.
    pub about_id: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Bundle {
    pub decision: TriggerDecision,
    /// For a proposed action, whatever the budget.
    pub verdict: Option<Verdict>,
    pub understood: Option<bool>,
    pub interventions: Vec<Intervention>,
    pub left_out: usize,
    pub notice: Option<String>,
}
