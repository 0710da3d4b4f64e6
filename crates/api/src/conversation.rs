//! Conversations: one chat in one client each, with what Baton observed of it. They stay on this machine.

use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use crate::Access::Person;
use crate::clients::ClientId;
use crate::event::Process;
use crate::trace::{Ending, Trace};
use crate::work::Brief;

operations! {
    /// List the conversations that Baton knows of in a project, newest first.
    list_conversations(ListConversations) -> ConversationList, Person, in_workspace();
    /// Read all that Baton keeps of one conversation.
    get_conversation(GetConversation) -> ConversationDetail, Person;
    /// List what an agent could carry on here, best first.
    list_unfinished(ListUnfinished) -> Unfinished, Person, in_workspace(), registers_late();
    /// Give the brief of a conversation or a work item, as the agent that takes it over may see it.
    hand_over(HandOver) -> Brief, Person, writes(), in_workspace();
}

/// `[traces]` in `config.toml`.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TracePolicy {
    /// Whether the session files of connected clients are read. A change holds at once.
    pub enabled: bool,
}

impl Default for TracePolicy {
    fn default() -> Self {
        Self { enabled: true }
    }
}

/// What a call carries that may tell which conversation made it. It is a label within an agent, never authority.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Clues {
    /// The client's own id for the conversation.
    pub conversation: Option<String>,
    /// The client's id for the tool call, which its pre-tool hook was given too.
    pub tool_call: Option<String>,
    /// The [`fingerprint`] of the arguments, which the pre-tool hook saw too.
    pub arguments: Option<String>,
    /// The client that started this `baton mcp`.
    pub process: Option<Process>,
}

/// Equal for the arguments that a hook sees and those that then reach the server. Clients reorder them, and add or
/// drop flags of their own, so only the texts count.
pub fn fingerprint(arguments: &Map<String, Value>) -> String {
    let mut texts: Vec<_> =
        arguments.iter().filter_map(|(name, value)| Some([name, value.as_str()?])).collect();
    texts.sort_unstable();
    let mut hasher = blake3::Hasher::new();
    for text in texts.into_iter().flatten() {
        hasher.update(text.as_bytes()).update(&[0]);
    }
    hasher.finalize().to_hex()[..16].to_owned()
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListConversations {
    pub limit: Option<usize>,
    pub cursor: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ConversationList {
    pub conversations: Vec<ConversationSummary>,
    pub left_out: usize,
    /// Pass as `cursor` to get what was left out.
    pub next_cursor: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ConversationSummary {
    pub conversation_id: String,
    pub agent: String,
    /// The top of the worktree that it works in.
    pub folder: PathBuf,
    /// What the person asked, in a line.
    pub title: Option<String>,
    /// Whether its client is alive and in mid-turn.
    pub running: bool,
    pub ending: Ending,
    pub active_at: Timestamp,
    pub work_id: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetConversation {
    pub conversation_id: String,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ConversationDetail {
    #[serde(flatten)]
    pub summary: ConversationSummary,
    /// Absent if its session file was not read.
    pub trace: Option<Trace>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListUnfinished {
    /// Read this once, even for a client that is not set up.
    pub session_folders: Vec<SessionFolder>,
}

/// Where a client keeps its session files.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SessionFolder {
    pub client: ClientId,
    pub path: PathBuf,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Unfinished {
    pub candidates: Vec<Candidate>,
    /// The agents whose latest conversation here ran into a rate limit in the last few hours.
    pub rate_limited: Vec<String>,
    pub traces_enabled: bool,
}

/// A conversation or a work item that could be carried on.
#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Candidate {
    pub id: String,
    pub agent: String,
    pub title: String,
    /// How its last conversation stopped, if Baton knows of one.
    pub ending: Option<Ending>,
    /// Whether that conversation seems to be still at work.
    #[serde(default)]
    pub running: bool,
    pub active_at: Timestamp,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct HandOver {
    /// A conversation's id, or a work item's.
    pub id: String,
    /// The client that is about to be started with the brief.
    pub to: Option<ClientId>,
    /// The process that starts the client. While it lives, that client's next start hook here does not repeat the brief.
    pub launcher: Option<Process>,
}
