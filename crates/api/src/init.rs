//! INIT: rebuilding an agent's state from the files of its workspace, and watching those files.

use std::fmt;
use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Access::{Agent, Person};
use crate::Capability::Workspaces;
use crate::workspace::WorkspaceList;

operations! {
    /// Run INIT: scan, load and validate the workspace's instruction and state files, and return them with a status.
    workspace_init(InitWorkspace) -> InitReport, Agent(Workspaces), writes(), destructive(), in_workspace(), shows("context");
    /// Watch a project, or a folder of projects.
    workspace_add(AddWorkspace) -> WorkspaceList, Person, writes();
    /// Stop watching a folder. Its files and its records stay.
    workspace_remove(RemoveWorkspace) -> WorkspaceList, Person, writes();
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

/// Paths in it are relative to its folder.
#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct InitReport {
    pub status: InitStatus,
    pub folder: PathBuf,
    pub warnings: Vec<InitProblem>,
    pub blockers: Vec<InitProblem>,
    /// The warnings whose cause this run removed.
    #[serde(default)]
    pub mended: Vec<InitProblem>,
    pub objective: Option<String>,
    /// The objective in STATE.md, where it differs from the goal in PLAN.md.
    pub working_on: Option<String>,
    pub next_action: Option<String>,
    pub stages: Vec<InitStage>,
    pub hierarchy: Vec<InstructionFile>,
    /// In load order.
    pub loaded: Vec<String>,
    pub quarantined: Vec<String>,
    /// The hashes of the state files and adoptable files here that a person has released.
    #[serde(default)]
    pub released: Vec<String>,
    pub written: Vec<String>,
    /// The status, the problems and the loaded files, within the token budget.
    pub context: Option<String>,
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
    /// An absolute path.
    pub folder: PathBuf,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RemoveWorkspace {
    /// An absolute path.
    pub folder: PathBuf,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct WatchedFolder {
    pub folder: PathBuf,
    pub reason: WatchReason,
    /// Absent for a folder that holds no instructions.
    pub status: Option<InitStatus>,
    pub warnings: Vec<InitProblem>,
    pub blockers: Vec<InitProblem>,
    /// When the result last changed.
    pub since: Option<Timestamp>,
    /// Why changes may be missed.
    pub partial: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WatchReason {
    /// By the person.
    Added,
    /// In a folder that was added.
    Found,
    /// By an agent, or by `baton init`.
    Used,
}
