//! Which projects' rules hold in a folder. It takes no database and no git process, so a hook can work it out alone.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use baton_log::Id;
use baton_workspace::{Checkout, Landmarks, Surroundings, folder_id};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::{Joins, cover};
use crate::Result;

/// Some projects, with what each can be recognised by.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Coverage(Vec<Project>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Project {
    ids: Vec<Id>,
    /// One for each of its ids that has any.
    landmarks: Vec<Landmarks>,
    root_commits: BTreeSet<String>,
}

/// The workspaces whose rules hold in a folder. With each goes its project's top, if the folder lies beneath that,
/// since a rule's paths start there.
pub type Covering = BTreeMap<Id, Option<PathBuf>>;

impl Coverage {
    /// The projects of these workspaces.
    pub fn load(db: &Connection, workspaces: &[Id]) -> Result<Self> {
        if workspaces.iter().all(|id| *id == Id::NONE) {
            return Ok(Self::default());
        }
        let (joins, mut landmarks) = (Joins::load(db)?, cover::landmarks(db)?);
        let projects = workspaces.iter().filter_map(|id| id.some());
        let projects = BTreeSet::from_iter(projects.map(|id| joins.representative(id)));
        let project = |id| {
            let ids = joins.members(id);
            let landmarks = ids.iter().filter_map(|id| landmarks.remove(id)).collect();
            Project { root_commits: joins.aliases(&ids).roots, landmarks, ids }
        };
        Ok(Self(projects.into_iter().map(project).collect()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// All the ids of this workspace's project.
    pub fn members(&self, workspace: Id) -> &[Id] {
        self.0.iter().find(|it| it.ids.contains(&workspace)).map_or(&[], |it| &it.ids)
    }

    /// A folder of this workspace's project that is still there.
    pub fn folder(&self, workspace: Id) -> Option<&Path> {
        let project = self.0.iter().find(|it| it.ids.contains(&workspace))?;
        let folders = project.landmarks.iter().flat_map(|its| &its.folders);
        folders.map(PathBuf::as_path).find(|folder| folder.is_dir())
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

    /// Whether this folder is the project's own, or was before it was moved.
    fn has_folder(&self, folder: &Path) -> bool {
        self.landmarks.iter().any(|its| {
            its.folders.contains(folder)
                || folder_id(folder).is_some_and(|id| its.folder_ids.contains(&id))
        })
    }

    /// Whether a repository is a checkout of this project. As in [`Joins`], a root commit counts unless remotes disagree.
    fn owns(&self, checkout: &Checkout, landmarks: &Landmarks) -> bool {
        let remotes_disagree = !landmarks.remotes.is_empty()
            && self.landmarks.iter().any(|its| !its.remotes.is_empty());
        self.covers(landmarks)
            || !remotes_disagree && !checkout.commits_among(&self.root_commits).is_empty()
    }
}
