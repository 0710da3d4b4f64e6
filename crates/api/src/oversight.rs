//! Operations that only the person may call, to view and correct the records of every agent and project.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Access::Person;
use crate::experience::Case;
use crate::handoff::{Handoff, HandoffSummary};
use crate::memory::Fact;
use crate::session::Session;
use crate::work::{Brief, CheckedEvidence, WorkSummary};

operations! {
    /// Set a work item's next step, retire its constraints or decisions, or mark it as done. The rest of the agent's
    /// checkpoint is kept.
    work_correct(CorrectWork) -> WorkSummary, Person, writes(), commands(&["work finish"]);
    /// Keep a work item out of lists and briefs until its next checkpoint, or bring it back.
    work_archive(ArchiveWork) -> WorkSummary, Person, writes(), commands(&["work archive"]);
    /// Hand a work item to an agent, whose next brief in that project offers it.
    work_hand_off(HandOffWork) -> Handoff, Person, writes(), commands(&["handoff create"]);
    /// List the handoffs that carry a work item, newest first.
    work_handoffs(ListWorkHandoffs) -> WorkHandoffs, Person;
    /// Preview the brief that a new agent would get for a work item. Nothing is added to the audit trail, since no
    /// agent receives it.
    work_brief(PreviewBrief) -> Brief, Person;
    /// Compare a checkpoint, and the evidence that it cites, with the repository as it is now.
    checkpoint_check(CheckCheckpoint) -> CheckpointChecked, Person;
    /// List every agent's sessions, archived ones too, newest first.
    session_browse(BrowseSessions) -> SavedSessions, Person;
    /// Read any agent's session, with its versions.
    session_inspect(InspectSession) -> SessionInspected, Person;
    /// List or search the facts, decisions and cases of every project.
    memory_browse(BrowseMemory) -> MemoryItems, Person, commands(&["memory cases", "memory search --all"]);
    /// Read one fact, decision or case whole.
    memory_inspect(InspectMemory) -> MemoryItem, Person;
    /// Count the artefacts that have not expired, and their total size.
    artefact_usage(GetArtefactUsage) -> ArtefactUsage, Person;
    /// Create the workspace files that a project lacks. Nothing is overwritten.
    workspace_adopt(AdoptWorkspace) -> Adoption, Person, writes(), in_workspace(), commands(&["init --adopt"]);
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct CorrectWork {
    /// The ids of the latest checkpoints, which the correction replaces. Its other fields are copied from the first of
    /// them. It is refused if one of them has been replaced, or if `finish` leaves out one of the latest.
    pub supersedes: Vec<String>,
    /// The new next step. It cannot be given with `finish`.
    pub next_action: Option<String>,
    #[serde(default)]
    pub finish: bool,
    /// The constraints, decisions or set-aside objectives that no longer hold, each quoted in whole or in part.
    #[serde(default)]
    pub retire: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ArchiveWork {
    pub work_id: String,
    pub archived: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct HandOffWork {
    /// The id of a work item or of a conversation.
    pub work_id: String,
    /// The agent to hand the work to. Default: any agent.
    pub target_agent: Option<String>,
    pub message: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListWorkHandoffs {
    pub work_id: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct WorkHandoffs {
    pub handoffs: Vec<HandoffSummary>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct PreviewBrief {
    pub work_id: String,
    pub token_budget: Option<usize>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct CheckCheckpoint {
    pub checkpoint_id: String,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CheckpointChecked {
    /// Sentences that describe how the repository has changed since the checkpoint. Absent if the project is not on
    /// this machine.
    pub drift: Option<Vec<String>>,
    pub evidence: Vec<CheckedEvidence>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct BrowseSessions {
    /// List only the sessions whose names contain this text.
    pub query: Option<String>,
    pub limit: Option<usize>,
    pub cursor: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SavedSessions {
    pub sessions: Vec<SavedSession>,
    pub left_out: usize,
    pub next_cursor: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SavedSession {
    /// The session's unique id. Its name is unique only among one agent's sessions.
    pub id: String,
    pub agent: String,
    pub workspace: String,
    pub work_id: Option<String>,
    #[serde(flatten)]
    pub session: Session,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct InspectSession {
    pub id: String,
    /// The version of the session to read. Default: the current version.
    pub version_id: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SessionInspected {
    pub session: SavedSession,
    /// The versions of the session that saved a state, newest first.
    pub versions: Vec<SessionVersion>,
    /// The saved state, or null if the session has only checkpoints.
    pub state: crate::Json,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SessionVersion {
    pub version_id: String,
    pub saved_at: Timestamp,
    pub total_tokens: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MemoryKind {
    Fact,
    Decision,
    Case,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct BrowseMemory {
    pub kind: MemoryKind,
    /// Words to search for. If absent, all items are listed, newest first.
    pub query: Option<String>,
    /// List only the items of the project with this id or absolute path. Default: all projects.
    pub workspace_id: Option<String>,
    /// List the facts that were true at this time.
    pub as_of: Option<String>,
    /// List the facts as Baton knew them at this time.
    pub known_at: Option<String>,
    pub limit: Option<usize>,
    pub cursor: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct MemoryItems {
    /// The matching facts, decisions and cases, with long texts shortened.
    pub items: Vec<MemoryItem>,
    pub next_cursor: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct InspectMemory {
    pub id: String,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct MemoryItem {
    pub id: String,
    pub kind: MemoryKind,
    /// A fact's entity and key, what was decided, or a case's task.
    pub title: String,
    /// A fact's value, a decision's reason, or a case's outcome.
    pub text: String,
    pub agent: String,
    pub workspace: String,
    pub stored_at: Timestamp,
    /// For a decision, the options that were rejected.
    pub alternatives: Vec<String>,
    /// For a decision recorded in a checkpoint, the id of that checkpoint's work item.
    pub work_id: Option<String>,
    pub fact: Option<Fact>,
    pub case: Option<Case>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetArtefactUsage {}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ArtefactUsage {
    /// The number of artefacts. Those with identical contents are stored and counted once.
    pub count: u64,
    pub size_bytes: u64,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct AdoptWorkspace {
    /// Report which files would be created, without creating them.
    #[serde(default)]
    pub check: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Adoption {
    pub create: Vec<AdoptedFile>,
    /// What is left for the person to do afterwards.
    pub checklist: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct AdoptedFile {
    pub path: String,
    /// The existing files whose text is copied into this new file.
    pub sources: Vec<String>,
}
