use baton_api::workspace::{LinkWorkspaces, ListWorkspaces, WorkspaceList};

use crate::console::{Console, Outcome, table};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the projects that Baton knows
    List,
    /// Make this project and another one workspace
    Link {
        /// The other's path or id
        other: String,
        /// Part them again
        #[arg(long)]
        undo: bool,
    },
}

impl Command {
    pub fn run(self, console: &Console) -> Outcome {
        let list = match self {
            Self::List => console.call(&ListWorkspaces {})?,
            Self::Link { other, undo } => {
                console.call(&LinkWorkspaces { other: absolute(other), undo })?
            }
        };
        console.show(&list, describe)
    }
}

/// A path as the daemon, which has another working directory, must be given it. An id stays as it is.
pub fn absolute(workspace: String) -> String {
    std::fs::canonicalize(&workspace)
        .ok()
        .and_then(|path| path.to_str().map(str::to_owned))
        .unwrap_or(workspace)
}

fn describe(list: &WorkspaceList) -> String {
    let rows = list.workspaces.iter().map(|workspace| {
        let folders: Vec<_> =
            workspace.folders.iter().map(|folder| folder.display().to_string()).collect();
        [workspace.workspace_id.clone(), workspace.name.clone(), folders.join(", ")]
    });
    table(
        ["WORKSPACE", "NAME", "FOLDERS"],
        rows,
        "No workspaces yet. One appears when an agent works in a project.",
    )
}
