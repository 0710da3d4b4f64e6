//! Operations on workspaces. A workspace is a project, and covers all of its folders, worktrees and clones.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Access::{Local, Person};
use crate::init::WatchedFolder;

operations! {
    /// List the known projects, and the watched folders with their status.
    workspace_list(ListWorkspaces) -> WorkspaceList, Person, commands(&["workspace"]);
    /// List the known projects of which this folder, if it has no git, may be a copy.
    workspace_lookalikes(ListLookalikes) -> Lookalikes, Local, in_workspace(), registers_late();
    /// Join this workspace and another into one, or undo that.
    workspace_link(LinkWorkspaces) -> WorkspaceList, Person, writes(), in_workspace(), commands(&["workspace"]);
    /// Give a folder a workspace of its own, when it was taken for another project.
    workspace_split(SplitWorkspace) -> WorkspaceSplit, Person, writes(), commands(&["workspace"]);
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListWorkspaces {}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListLookalikes {}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Lookalikes {
    /// The best match first.
    pub projects: Vec<Lookalike>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Lookalike {
    pub workspace_id: String,
    pub name: String,
    pub same_name: bool,
    pub same_instructions: bool,
    /// Whether the project still has a folder of its own on this machine.
    pub is_here: bool,
}

impl Lookalike {
    pub fn likeness(&self) -> &'static str {
        match (self.same_name, self.same_instructions) {
            (true, true) => "the same name and instruction files",
            (true, false) => "the same name",
            (false, _) => "the same instruction files",
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct LinkWorkspaces {
    /// The other workspace, as a path or an id.
    pub other: String,
    #[serde(default)]
    pub undo: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct SplitWorkspace {
    /// An absolute path.
    pub folder: PathBuf,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct WorkspaceSplit {
    /// The folder's new workspace.
    pub workspace_id: String,
    pub folder: PathBuf,
    /// The workspace that it has left.
    pub former_workspace_id: String,
    /// The work items that moved with it.
    pub work_ids: Vec<String>,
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
    /// The ids of other workspaces that have been joined with this one.
    pub joined: Vec<String>,
    pub remotes: Vec<String>,
    /// The project's folders on this machine.
    pub folders: Vec<PathBuf>,
}
