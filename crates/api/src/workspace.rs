//! Workspaces: projects, wherever their folders are.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Access::Person;
use crate::init::WatchedFolder;

operations! {
    /// List the known projects, and the watched folders with their status.
    workspace_list(ListWorkspaces) -> WorkspaceList, Person;
    /// Make this workspace and another one, or part them again.
    workspace_link(LinkWorkspaces) -> WorkspaceList, Person, writes(), in_workspace();
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListWorkspaces {}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct LinkWorkspaces {
    /// A path or an id.
    pub other: String,
    #[serde(default)]
    pub undo: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct WorkspaceList {
    pub workspaces: Vec<Workspace>,
    pub watched: Vec<WatchedFolder>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Workspace {
    pub workspace_id: String,
    pub name: String,
    /// Other ids of the same project.
    pub joined: Vec<String>,
    pub remotes: Vec<String>,
    /// Where it is on this machine.
    pub folders: Vec<PathBuf>,
}
