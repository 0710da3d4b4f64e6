//! Decides which projects' constraints apply in a folder. Once loaded, this needs no database and
//! no git process, so a hook can do it while the daemon is down.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use baton_log::Id;
use baton_workspace::{Checkout, Landmarks, Surroundings, folder_id, remote};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::{Joins, locations};
use crate::kernel::Result;
use crate::kernel::agent::Mount;

/// A set of projects, each with the folders, remotes and root commits that identify it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Coverage(Vec<Project>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Project {
    ids: Vec<Id>,
    /// The known folders and remotes of each of the project's workspace ids.
    landmarks: Vec<Landmarks>,
    root_commits: BTreeSet<String>,
    /// The folders of the workspaces that were split off this project, which have rules of their own.
    #[serde(default)]
    split_off: Vec<Landmarks>,
}

/// The workspaces whose constraints apply in a folder. Each maps to its project's root folder, if
/// the folder is inside that root, because paths in constraints are relative to the root.
pub type Covering = BTreeMap<Id, Option<PathBuf>>;

impl Coverage {
    /// Loads the projects that these workspace ids belong to.
    pub fn load(db: &Connection, workspaces: &[Id]) -> Result<Self> {
        if workspaces.iter().all(|id| *id == Id::NONE) {
            return Ok(Self::default());
        }
        let joins = Joins::load(db)?;
        let known = locations::landmarks(db, &joins)?;
        let landmarks_of =
            |ids: &[Id]| Vec::from_iter(ids.iter().filter_map(|id| known.get(id).cloned()));
        let projects = workspaces.iter().filter_map(|id| id.some());
        let projects = BTreeSet::from_iter(projects.map(|id| joins.representative(id)));
        let project = |id| {
            let ids = joins.members(id);
            let (mut landmarks, split_off) =
                (landmarks_of(&ids), landmarks_of(&joins.split_off(&ids)));
            for own in &mut landmarks {
                own.folders.retain(|it| !split_off.iter().any(|other| other.folders.contains(it)));
                own.folder_ids
                    .retain(|it| !split_off.iter().any(|other| other.folder_ids.contains(it)));
            }
            Project { root_commits: joins.aliases(&ids).roots, landmarks, split_off, ids }
        };
        Ok(Self(projects.into_iter().map(project).collect()))
    }

    /// Projects that are known only by their root folders.
    pub fn of_roots(roots: impl IntoIterator<Item = (Id, PathBuf)>) -> Self {
        let project = |(id, root)| Project {
            ids: vec![id],
            landmarks: vec![Landmarks { folders: [root].into(), ..Landmarks::default() }],
            root_commits: BTreeSet::new(),
            split_off: Vec::new(),
        };
        Self(roots.into_iter().map(project).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Every workspace id of the project that `workspace` belongs to.
    pub fn members(&self, workspace: Id) -> &[Id] {
        self.0.iter().find(|it| it.ids.contains(&workspace)).map_or(&[], |it| &it.ids)
    }

    /// A folder of this workspace's project that still exists on disk.
    pub fn folder(&self, workspace: Id) -> Option<&Path> {
        let project = self.0.iter().find(|it| it.ids.contains(&workspace))?;
        let folders = project.landmarks.iter().flat_map(|its| &its.folders);
        folders.map(PathBuf::as_path).find(|folder| folder.is_dir())
    }

    /// The projects around the one that a container mounts. They are found from the folder above it, since the
    /// container could give its own repository the remote of any project.
    pub fn around_mount(&self, mount: &Mount, home: &Path) -> Covering {
        mount.host.parent().map(|above| self.covering(above, home)).unwrap_or_default()
    }

    pub fn covering(&self, folder: &Path, home: &Path) -> Covering {
        if self.0.is_empty() {
            return Covering::new();
        }
        let around = Landmarks::around(folder, home);
        let repositories = Surroundings::of(folder, home).repositories.into_iter();
        let repositories = Vec::from_iter(repositories.map(|it| (Landmarks::of(&it, home), it)));
        let folder = dunce::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());

        let mut covering = Covering::new();
        for project in &self.0 {
            // A split-off folder may still have the project's root commit or remote. It is covered
            // only if it lies inside one of the project's folders.
            if project.split_off.iter().any(|its| its.cover(&around))
                && !around.folders.iter().any(|it| project.has_folder(it))
            {
                continue;
            }
            let checkouts = repositories.iter().filter(|(its, it)| project.owns(it, its));
            let checkouts = Vec::from_iter(checkouts.map(|(_, checkout)| checkout.root.as_path()));
            if checkouts.is_empty() && !project.covers(&around) {
                continue;
            }
            let is_top = |path: &&Path| checkouts.contains(path) || project.has_folder(path);
            let top = folder.ancestors().find(is_top);
            covering.extend(project.ids.iter().map(|id| (*id, top.map(Path::to_owned))));
        }
        covering
    }
}

impl Project {
    fn covers(&self, around: &Landmarks) -> bool {
        self.landmarks.iter().any(|its| its.cover(around))
    }

    /// Whether `folder` is a main folder of this project, matched by path or, after a move, by
    /// file-system id.
    fn has_folder(&self, folder: &Path) -> bool {
        self.landmarks.iter().any(|its| {
            its.folders.contains(folder)
                || folder_id(folder).is_some_and(|id| its.folder_ids.contains(&id))
        })
    }

    /// Whether a repository is a checkout of this project. As in [`Joins`], a shared root commit is
    /// enough, unless both have remotes and those differ.
    fn owns(&self, checkout: &Checkout, landmarks: &Landmarks) -> bool {
        let ours = Vec::from_iter(self.landmarks.iter().flat_map(|its| &its.remotes));
        let may_agree = |theirs: &String| ours.iter().any(|ours| remote::may_be_same(ours, theirs));
        let remotes_disagree = !ours.is_empty()
            && !landmarks.remotes.is_empty()
            && !landmarks.remotes.iter().any(may_agree);
        self.covers(landmarks)
            || !remotes_disagree && !checkout.commits_among(&self.root_commits).is_empty()
    }
}
