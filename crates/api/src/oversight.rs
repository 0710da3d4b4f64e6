//! Oversight: the person's view across every agent and project, and the corrections that only the person makes.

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
    /// Set a work item's next step, or finish it. The rest of what its agent wrote stands.
    work_correct(CorrectWork) -> WorkSummary, Person, writes();
    /// Keep a work item out of lists and briefs until its next checkpoint, or bring it back.
    work_archive(ArchiveWork) -> WorkSummary, Person, writes();
    /// Hand a work item to an agent, whose next brief in that project offers it.
    work_hand_off(HandOffWork) -> Handoff, Person, writes();
    /// List the handoffs that carry a work item, newest first.
    work_handoffs(ListWorkHandoffs) -> WorkHandoffs, Person;
    /// The brief that an agent new to a work item would get. Nothing is logged, since nothing crosses.
    work_brief(PreviewBrief) -> Brief, Person;
    /// Compare a checkpoint, and the evidence that it cites, with the repository as it is now.
    checkpoint_check(CheckCheckpoint) -> CheckpointChecked, Person;
    /// List every agent's sessions, archived ones too, newest first.
    session_browse(BrowseSessions) -> SavedSessions, Person;
    /// Read any agent's session, with its versions.
    session_inspect(InspectSession) -> SessionInspected, Person;
    /// List or search the facts, decisions and cases of every project.
    memory_browse(BrowseMemory) -> MemoryItems, Person;
    /// Read one fact, decision or case whole.
    memory_inspect(InspectMemory) -> MemoryItem, Person;
    /// Count the live artefacts, and the bytes that they take.
    artefact_usage(GetArtefactUsage) -> ArtefactUsage, Person;
    /// Create the workspace files that a project lacks. Nothing is overwritten.
    workspace_adopt(AdoptWorkspace) -> Adoption, Person, writes(), in_workspace();
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct CorrectWork {
    /// The heads that this replaces. What the first one says is carried on.
    pub supersedes: Vec<String>,
    /// Give this or `finish`.
    pub next_action: Option<String>,
    #[serde(default)]
    pub finish: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ArchiveWork {
    pub work_id: String,
    pub archived: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct HandOffWork {
    pub work_id: String,
    /// Default: any agent.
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
    /// How the tree has changed since, in sentences. Absent when the project is not on this machine.
    pub drift: Option<Vec<String>>,
    pub evidence: Vec<CheckedEvidence>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct BrowseSessions {
    /// Part of a session's name.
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
    /// Unlike its name, this is no other agent's too.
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
    /// Default: the current one.
    pub version_id: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SessionInspected {
    pub session: SavedSession,
    /// Those that saved a state, newest first.
    pub versions: Vec<SessionVersion>,
    /// Null when the session holds only checkpoints.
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
    /// Left out, the newest come first.
    pub query: Option<String>,
    /// Default: all projects.
    pub workspace_id: Option<String>,
    /// What was true at this time.
    pub as_of: Option<String>,
    /// What was believed at this time.
    pub known_at: Option<String>,
    pub limit: Option<usize>,
    pub cursor: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct MemoryItems {
    /// With their long texts cut short.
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
    /// What a decision was made against.
    pub alternatives: Vec<String>,
    /// The work whose checkpoint holds a decision.
    pub work_id: Option<String>,
    pub fact: Option<Fact>,
    pub case: Option<Case>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetArtefactUsage {}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ArtefactUsage {
    /// Equal contents are stored, and counted, once.
    pub count: u64,
    pub size_bytes: u64,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct AdoptWorkspace {
    /// Only say what would be created.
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
    /// The existing files whose text it takes in.
    pub sources: Vec<String>,
}
