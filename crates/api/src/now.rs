//! What every agent is doing now, and how to continue a conversation in another client.

use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Access::Person;
use crate::clients::ClientId;
use crate::conversation::ConversationSummary;
use crate::trace::Outcome;

operations! {
    /// List the open and the latest conversations of every project, with the state of each.
    conversation_statuses(ListStatuses) -> Statuses, Person;
    /// Preview the brief that an agent would get if it continued a conversation. Nothing is recorded.
    conversation_brief(PreviewSuccessorBrief) -> SuccessorBrief, Person, registers_late();
    /// List the installed clients that can continue a conversation, with the command that starts each.
    conversation_commands(ListContinueCommands) -> ContinueCommands, Person;
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListStatuses {
    /// Give only these conversations, and those whose `shared_files` or `continued_by` depend on them. An id that is
    /// missing from the reply no longer exists.
    pub conversation_ids: Option<Vec<String>>,
    /// Also start a search, in the background, for session files that no hook has reported.
    pub discover: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Statuses {
    pub conversations: Vec<ConversationStatus>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ConversationStatus {
    #[serde(flatten)]
    pub summary: ConversationSummary,
    pub state: ConversationState,
    /// Whether the conversation is listed when no ids are given.
    pub is_current: bool,
    /// Whether a rate limit stopped the conversation in the last few hours, and no other has continued it.
    pub needs_successor: bool,
    /// The project's name.
    pub project: String,
    /// Tells projects with the same name apart: the workspace's id or, if it has none yet, its folder.
    pub project_id: String,
    /// The device that the conversation took place on, unless that is this one.
    pub device: Option<String>,
    pub branch: Option<String>,
    pub began_at: Option<Timestamp>,
    /// The files that the conversation edited, relative to its folder, most recent first.
    pub files: Vec<String>,
    /// Those of `files` that another conversation was editing at the same time, in the same folder.
    pub shared_files: Vec<SharedFile>,
    pub last_check: Option<LastCheck>,
    /// The conversation that took over from this one.
    pub continued_by: Option<OtherConversation>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ConversationState {
    /// The client is running, and the agent is in the middle of a turn.
    Working,
    /// The client is running, and the agent has ended its turn or gone silent.
    Waiting,
    RateLimited,
    /// An error cut the last turn short, or the client closed before it was finished.
    Stopped,
    /// The last turn was finished, and the client has closed or has been idle for hours.
    Finished,
}

impl ConversationState {
    /// Whether the conversation can be expected to go on in its own client.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Working | Self::Waiting)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SharedFile {
    pub path: String,
    pub with: OtherConversation,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct OtherConversation {
    pub conversation_id: String,
    pub agent: String,
}

/// The last test, build or lint command that a conversation ran.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct LastCheck {
    pub command: String,
    pub outcome: Outcome,
    /// Whether the conversation edited a file afterwards.
    pub edited_since: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct PreviewSuccessorBrief {
    pub conversation_id: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SuccessorBrief {
    pub brief: String,
    /// The brief as `baton continue --print` gives it, to paste into any chat.
    pub for_pasting: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListContinueCommands {
    pub conversation_id: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ContinueCommands {
    /// The folder in which the client starts.
    pub folder: PathBuf,
    /// Clients that are rate-limited come last.
    pub commands: Vec<ContinueCommand>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ContinueCommand {
    pub client: ClientId,
    /// The client's name, such as "Claude Code".
    pub name: String,
    /// Whether this conversation, or the client's latest, ran into a rate limit in the last few hours.
    pub is_rate_limited: bool,
    /// One line for a terminal: a POSIX shell or fish, and PowerShell on Windows.
    pub line: String,
}
