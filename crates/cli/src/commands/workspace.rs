use std::path::PathBuf;

use baton_api::init::{AddWorkspace, RemoveWorkspace, WatchedFolder};
use baton_api::workspace::{
    LinkWorkspaces, ListWorkspaces, SplitWorkspace, WorkspaceList, WorkspaceSplit,
};

use crate::console::{self, Console, Outcome, table};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the projects that Baton knows, and the status of the folders that it watches
    List,
    /// Watch a project, or a folder of projects
    Add {
        /// The folder
        #[arg(default_value = ".")]
        dir: PathBuf,
    },
    /// Stop watching a folder; its files and records stay
    Remove {
        /// The folder
        #[arg(default_value = ".")]
        dir: PathBuf,
    },
    /// Join this project and another into one workspace
    Link {
        /// The other project's path or id
        other: String,
        /// Separate the two projects again
        #[arg(long)]
        undo: bool,
    },
    /// Give a folder its own workspace, when it was taken for another project
    Split {
        /// The folder. Its work moves with it, and both projects keep the facts and rules
        dir: PathBuf,
    },
}

impl Command {
    pub fn run(self, console: &Console) -> Outcome {
        let list = match self {
            Self::List => console.call(&ListWorkspaces {})?,
            Self::Add { dir } => {
                console.call(&AddWorkspace { folder: console::absolute(&dir)? })?.list
            }
            Self::Remove { dir } => {
                console.call(&RemoveWorkspace { folder: console::absolute(&dir)? })?
            }
            Self::Link { other, undo } => {
                console.call(&LinkWorkspaces { other: absolute(other), undo })?
            }
            Self::Split { dir } => {
                let split = console.call(&SplitWorkspace { folder: console::absolute(&dir)? })?;
                return console.show(&split, describe_split);
            }
        };
        console.show(&list, describe)
    }
}

/// Makes a workspace's path absolute, since the daemon has a different working directory. An id is returned unchanged.
pub fn absolute(workspace: String) -> String {
    dunce::canonicalize(&workspace)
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
    let projects = table(["WORKSPACE", "NAME", "FOLDERS"], rows, "");
    let watched = table(["WATCHED", "STATUS", "NOTE"], list.watched.iter().map(watched_row), "");
    match format!("{projects}\n\n{watched}").trim() {
        "" => "No workspaces yet. One appears when an agent works in a project.".to_owned(),
        tables => tables.to_owned(),
    }
}

fn describe_split(split: &WorkspaceSplit) -> String {
    format!(
        "{} is now the workspace {}, and {} work item(s) moved with it.\nIt has copies of the facts and rules of {}. \
         Delete from each what belongs to the other.",
        split.folder.display(),
        split.workspace_id,
        split.work_ids.len(),
        split.former_workspace_id
    )
}

fn watched_row(watched: &WatchedFolder) -> [String; 3] {
    let status = match watched.status {
        Some(status) => status.to_string(),
        None if watched.folder.is_dir() => "no instructions".to_owned(),
        None => "missing".to_owned(),
    };
    let partial = watched.partial.iter().map(|why| format!("Watching is partial, because {why}."));
    let blocker = watched.blockers.first().map(ToString::to_string);
    let note = blocker.into_iter().chain(partial).collect::<Vec<_>>().join(" ");
    [watched.folder.display().to_string(), status, note]
}
