//! Operations for INIT, which checks and loads a workspace's instruction and state files (AGENTS.md, STATE.md and so
//! on), and for watching those files.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Access::{Agent, Person};
use crate::Capability::Workspaces;
use crate::work::Status;
use crate::workspace::WorkspaceList;

operations! {
    /// Run INIT: scan, load and validate the workspace's instruction and state files, and return them with a status.
    workspace_init(InitWorkspace) -> InitReport, Agent(Workspaces), writes(), destructive(), in_workspace(), shows("context");
    /// Show how an agent's own files differ from their last good versions.
    workspace_diff(DiffWorkspace) -> WorkspaceDiff, Person, in_workspace(), commands(&["init --diff"]);
    /// Put back the last good version of one of an agent's own files.
    workspace_restore(RestoreFile) -> FileRestored, Person, writes(), in_workspace(), commands(&["init --restore"]);
    /// Watch a project, or a folder of projects.
    workspace_add(AddWorkspace) -> WorkspaceAdded, Person, writes(), commands(&["workspace"]);
    /// Stop watching a folder. Its files and its records stay.
    workspace_remove(RemoveWorkspace) -> WorkspaceList, Person, writes(), commands(&["workspace"]);
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct InitWorkspace {
    /// Write no file.
    #[serde(default)]
    pub check: bool,
    pub token_budget: Option<usize>,
    /// Names of the tools you have.
    #[serde(default)]
    pub tools: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum InitStatus {
    Ready,
    ReadyWithWarnings,
    Blocked,
}

impl fmt::Display for InitStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The result of a run of INIT. Its paths are relative to the workspace's folder.
#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct InitReport {
    pub status: InitStatus,
    pub folder: PathBuf,
    pub warnings: Vec<InitProblem>,
    pub blockers: Vec<InitProblem>,
    /// Warnings that no longer apply because this run fixed their cause.
    #[serde(default)]
    pub mended: Vec<InitProblem>,
    pub objective: Option<String>,
    /// The objective in STATE.md, where it differs from the goal in PLAN.md.
    pub working_on: Option<String>,
    pub next_action: Option<String>,
    /// Whether the state files or the last checkpoint give `next_action`. Whichever changed last does.
    pub next_action_from: Option<StateSource>,
    /// The status in the last checkpoint, if that leads and says more than STATE.md.
    pub work_status: Option<Status>,
    /// Names the state file or the checkpoint that the other has overtaken.
    pub behind: Option<InitProblem>,
    pub stages: Vec<InitStage>,
    pub hierarchy: Vec<InstructionFile>,
    /// The paths of the files that were loaded, in load order.
    pub loaded: Vec<String>,
    pub quarantined: Vec<String>,
    /// For each quarantined file, the id of the review item by which the person can release it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub quarantine_reviews: BTreeMap<String, String>,
    /// The hashes of the files that the person has released from quarantine, among those that `baton boot` or `--adopt`
    /// would read here.
    #[serde(default)]
    pub released: Vec<String>,
    pub written: Vec<String>,
    /// Text for the model: the status, the problems and the loaded files, cut to fit the token budget.
    pub context: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StateSource {
    Files,
    Checkpoint,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct DiffWorkspace {}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct WorkspaceDiff {
    pub files: Vec<ChangedFile>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ChangedFile {
    pub path: String,
    /// The id of the last good version, which `erase` takes.
    pub version_id: String,
    /// A unified diff from that version to the file as it is now.
    pub diff: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RestoreFile {
    /// The file's path in the workspace, such as `SOUL.md`.
    pub path: String,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FileRestored {
    pub path: String,
    /// The path of a copy of what the file held until now, unless it held nothing.
    pub replaced_text: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct InitProblem {
    pub file: String,
    pub line: usize,
    pub message: String,
    pub fix: String,
}

impl fmt::Display for InitProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, line, message, fix } = self;
        f.write_str(&crate::printable(&format!("{file}:{line}: {message} {fix}")))
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct InitStage {
    pub name: String,
    pub findings: Vec<String>,
    pub micros: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct InstructionFile {
    pub path: String,
    pub parent: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct AddWorkspace {
    /// The absolute path of the folder to watch.
    pub folder: PathBuf,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct WorkspaceAdded {
    /// The added folder as `watched` lists it, with symbolic links resolved.
    pub folder: PathBuf,
    #[serde(flatten)]
    pub list: WorkspaceList,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RemoveWorkspace {
    /// The absolute path of the folder to stop watching.
    pub folder: PathBuf,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct WatchedFolder {
    pub folder: PathBuf,
    pub reason: WatchReason,
    /// The status from the last check of the folder. Absent if it has no instruction files.
    pub status: Option<InitStatus>,
    pub warnings: Vec<InitProblem>,
    pub blockers: Vec<InitProblem>,
    /// When the result of checking the folder last changed.
    pub since: Option<Timestamp>,
    /// If the folder is only partly watched, so that changes may be missed, the reason.
    pub partial: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WatchReason {
    /// The person added this folder to the watch list.
    Added,
    /// The workspace was found inside a folder that the person added.
    Found,
    /// An agent or `baton init` has used the workspace.
    Used,
}
