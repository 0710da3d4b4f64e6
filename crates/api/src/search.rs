//! The `search` operation: a single search over everything that agents have done and learnt in a project.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Access::{AnyAgent, Person};

operations! {
    /// Search past work, chats, facts, decisions and cases. A file's path finds the chats that changed it.
    /// Example: {"query":"upload retries"}
    search(Search) -> Found, AnyAgent, in_workspace();
    /// The same search, over every project at once.
    search_everywhere(SearchEverywhere) -> FoundEverywhere, Person;
}

/// The notice when hits were left out.
pub const FOR_MORE: &str = "For more, raise limit and token_budget.";

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Search {
    pub query: String,
    pub limit: Option<usize>,
    pub token_budget: Option<usize>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Found {
    /// Best first.
    pub hits: Vec<Hit>,
    /// About this many more records match.
    pub left_out: usize,
    /// Whether the embedding model took part, besides the words.
    pub by_meaning: bool,
    pub notice: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct SearchEverywhere {
    pub query: String,
    pub limit: Option<usize>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FoundEverywhere {
    /// Best first, but with lines of memory files last.
    pub hits: Vec<ProjectHit>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ProjectHit {
    #[serde(flatten)]
    pub hit: Hit,
    /// The name of the project that the hit is from.
    pub project: String,
    /// For a line of a memory file, the id of that project.
    pub workspace_id: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HitKind {
    Work,
    Conversation,
    Fact,
    Decision,
    Case,
    /// A line of a memory file. Its id is `FILE:LINE`.
    Note,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Hit {
    pub kind: HitKind,
    pub id: String,
    pub author: String,
    pub at: Timestamp,
    /// `at` in words, such as "3 h ago".
    pub age: String,
    /// A work item's objective, what a conversation was asked, a case's task, or the fact or decision itself.
    pub text: String,
    /// The passage that matched, a case's outcome or, for a path, the conversation's last message.
    pub excerpt: Option<String>,
    /// Such as `blocked`, `rate limit`, `stale` or `failed`.
    pub state: Option<String>,
    /// The work item that a conversation or a decision belongs to.
    pub work_id: Option<String>,
    /// The file that the hit is about, relative to the project's root.
    pub file: Option<String>,
    /// The line of `file` that a note is on.
    pub line: Option<usize>,
    /// For a path, the decisions that the conversation's agent recorded while the conversation went on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub decided: Vec<String>,
}

impl Hit {
    /// A hit with only the parts that every kind has. The search fills in `age`.
    pub fn new(kind: HitKind, id: String, author: String, at: Timestamp, text: String) -> Self {
        Self {
            kind,
            id,
            author,
            at,
            age: String::new(),
            text,
            excerpt: None,
            state: None,
            work_id: None,
            file: None,
            line: None,
            decided: Vec::new(),
        }
    }
}
