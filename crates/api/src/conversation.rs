//! Conversations: each is one chat in one coding agent, with what Baton read from its session file. They are stored
//! only on this machine.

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
    list_conversations(ListConversations) -> ConversationList, Person, in_workspace(), commands(&["conversation"]);
    /// Read all that Baton keeps of one conversation.
    get_conversation(GetConversation) -> ConversationDetail, Person, commands(&["conversation"]);
    /// List the unfinished work items and conversations in this project, the likeliest to be continued first.
    list_unfinished(ListUnfinished) -> Unfinished, Person, in_workspace(), registers_late(), commands(&["continue"]);
    /// Give the brief for a conversation or a work item, limited to what the agent that takes over may see.
    hand_over(HandOver) -> Brief, Person, writes(), in_workspace(), commands(&["continue"]);
}

/// The `[traces]` settings in `config.toml`.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TracePolicy {
    /// Whether Baton reads the session files of connected clients. A change takes effect at once.
    pub enabled: bool,
}

impl Default for TracePolicy {
    fn default() -> Self {
        Self { enabled: true }
    }
}

/// Details sent with a call that help the daemon work out which of an agent's conversations made it, and where.
/// They never widen the agent's grant.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Clues {
    /// The client's own id for the conversation.
    pub conversation: Option<String>,
    /// The client's id for this tool call. The pre-tool hook received the same id, along with the conversation's.
    pub tool_call: Option<String>,
    /// The [`fingerprint`] of the call's arguments, to match against those that the pre-tool hook saw.
    pub arguments: Option<String>,
    /// The process of the client that started this `baton mcp`.
    pub process: Option<Process>,
    /// The folders that the client has open, if it started `baton mcp` outside any project.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub roots: Vec<PathBuf>,
}

/// Hashes a tool call's arguments so that the hook and the MCP server get the same result. Clients reorder arguments
/// and add or drop flags of their own in between, so only string values are hashed.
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
    /// The root of the git worktree in which the conversation works.
    pub folder: PathBuf,
    /// A one-line version of the person's request.
    pub title: Option<String>,
    /// Whether the client's process is alive and the agent is in the middle of a turn.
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
    /// What Baton read from the conversation's session file. Absent if that file was not read.
    pub trace: Option<Trace>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListUnfinished {
    /// Session folders to read for this call only, even if their clients have not been connected.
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
    /// How the most recent conversation on this task ended, if Baton knows of one.
    pub ending: Option<Ending>,
    /// Whether that conversation seems to be still running.
    #[serde(default)]
    pub running: bool,
    pub active_at: Timestamp,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct HandOver {
    /// The id of the conversation or work item to hand over.
    pub id: String,
    /// The client that is about to be started with the brief.
    pub to: Option<ClientId>,
    /// The `baton continue` process that starts the client. While it runs, the client's next start hook in this project
    /// does not give the brief a second time.
    pub launcher: Option<Process>,
}
