//! The activity log: what agents did, day by day.

use jiff::Timestamp;
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Access::Agent;
use crate::Capability::Work;
use crate::trace::Outcome;

operations! {
    /// List what each conversation and work item did on each day, newest first.
    list_activity(ListActivity) -> Activity, Agent(Work), unlisted(), in_workspace();
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListActivity {
    /// `today`, `yesterday`, a weekday, a length of time such as `2d`, a date or a time. Default `7d`.
    pub since: Option<String>,
    /// Where days begin: a name such as `Europe/Lisbon`, or an offset such as `+01:00`. Default UTC.
    pub time_zone: Option<String>,
    pub all_workspaces: bool,
    /// Default 100.
    pub limit: Option<usize>,
    /// Give the entries as Markdown too.
    pub markdown: bool,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Activity {
    pub since: Timestamp,
    pub entries: Vec<ActivityEntry>,
    /// About how many older entries there are.
    pub left_out: usize,
    pub notice: Option<String>,
    /// The entries under a heading for each day, for a stand-up note or a pull request.
    pub markdown: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ActivityKind {
    Conversation,
    Work,
}

/// What one conversation or work item did on one day.
#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ActivityEntry {
    pub day: Date,
    /// Its last activity on that day.
    pub at: Timestamp,
    pub kind: ActivityKind,
    pub id: String,
    pub agent: String,
    pub project: String,
    /// The work item that a conversation belongs to.
    pub work_id: Option<String>,
    /// The person's requests, or the work item's objective.
    pub asked: Vec<String>,
    /// A work item's status, or how a conversation stopped: `continued` if it went on the next day or later.
    pub state: String,
    pub commits: Vec<CommitMade>,
    pub checks: Vec<CheckRun>,
    pub files_edited: usize,
    /// What a work item's checkpoint says is done, which is its agent's word.
    pub done: Vec<String>,
    /// Open to-dos, or pending work.
    pub left: Vec<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct CommitMade {
    pub id: Option<String>,
    pub subject: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CheckRun {
    pub command: String,
    pub outcome: Outcome,
    /// Whether the conversation edited a file later that day.
    pub edited_since: bool,
}
