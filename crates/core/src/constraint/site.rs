//! Where an action would run, as far as a verdict depends on that.

use std::path::{Path, PathBuf};

use baton_log::Id;
use baton_workspace::Checkout;
use itertools::Itertools;
use rusqlite::Connection;

use super::records::Rule;
use crate::workspace::{Coverage, Covering};
use crate::{Call, Result};

pub struct Site {
    covering: Covering,
    /// Where paths start for a global rule, and for a project that the folder does not lie beneath.
    pub root: Option<PathBuf>,
    pub branch: Option<String>,
    /// All the projects that have rules.
    projects: Coverage,
    home: PathBuf,
}

/// A project's folder that an action reaches into from its site, as `git -C ../api push` does.
#[derive(PartialEq, Eq, Hash, Clone)]
pub struct Reach {
    /// Where the project's rules are filed.
    pub workspace: Id,
    /// The project's top as the action spells it, which may be through a link or from `~`.
    pub root: PathBuf,
    pub branch: Option<String>,
}

impl Site {
    /// `named` are the ids of the project that the caller is known to be in.
    pub fn find(projects: &Coverage, named: &[Id], folder: Option<&Path>, home: &Path) -> Self {
        let checkout = folder.and_then(|folder| Checkout::find(folder, home).ok());
        let mut covering =
            Covering::from_iter(named.iter().chain([&Id::NONE]).map(|id| (*id, None)));
        covering.extend(folder.into_iter().flat_map(|folder| projects.covering(folder, home)));
        let branch = checkout.as_ref().and_then(Checkout::branch);
        let root = checkout.map(|checkout| checkout.root);
        Self { covering, root, branch, projects: projects.clone(), home: home.to_owned() }
    }

    pub fn of(db: &Connection, call: &Call) -> Result<Self> {
        let projects = Coverage::load(db, &Rule::workspaces(db)?)?;
        let (place, home) = (&call.place, &call.shared.environment.user_home);
        let mut site = Self::find(&projects, &place.members, place.folder.as_deref(), home);
        // Only the store knows where a project without git begins, and a hook's verdict must not depend on the store.
        if call.deadline.is_none() {
            site.root = place.checkout.as_ref().map(|checkout| checkout.root.clone());
        }
        Ok(site)
    }

    /// Where the rules that hold here are filed: under the project, under those that cover its folder, and globally.
    pub fn scope(&self) -> Vec<Id> {
        self.covering.keys().copied().collect()
    }

    /// The other projects, and the other checkouts of this one, in which an action runs commands or touches files.
    pub fn reaches(&self, readings: &[baton_guard::Action]) -> Vec<Reach> {
        if self.projects.is_empty() {
            return Vec::new();
        }
        let places = readings.iter().flat_map(baton_guard::Action::places).unique();
        let folders = places.filter_map(|place| {
            let is_folder = |path: &&Path| self.on_disk(path).is_some_and(|it| it.is_dir());
            Path::new(&place).ancestors().find(is_folder).map(Path::to_owned)
        });
        let folders = folders.unique().filter(|folder| Some(folder) != self.root.as_ref());
        let is_judged_here = |reach: &Reach| {
            self.covering.contains_key(&reach.workspace)
                && self.root_for(reach.workspace) == Some(reach.root.as_path())
        };
        let reaches = folders.flat_map(|folder| self.reaches_at(&folder));
        reaches.filter(|reach| !is_judged_here(reach)).unique().collect()
    }

    fn reaches_at(&self, folder: &Path) -> Vec<Reach> {
        let there = Self::find(&self.projects, &[], self.on_disk(folder).as_deref(), &self.home);
        let reach = |workspace: Id| {
            let top = there.root_for(workspace.some()?)?;
            let spelt = folder.ancestors().find(|it| self.on_disk(it).as_deref() == Some(top));
            Some(Reach { workspace, root: spelt?.to_owned(), branch: there.branch.clone() })
        };
        there.scope().into_iter().filter_map(reach).collect()
    }

    /// What a path in an action names, with links resolved, if that exists.
    fn on_disk(&self, path: &Path) -> Option<PathBuf> {
        let path = path.strip_prefix("~").map_or_else(|_| path.into(), |rest| self.home.join(rest));
        path.is_absolute().then(|| dunce::canonicalize(path).ok())?
    }

    /// Where the paths in this workspace's rules start.
    pub fn root_for(&self, workspace: Id) -> Option<&Path> {
        self.covering.get(&workspace).and_then(Option::as_deref).or(self.root.as_deref())
    }
}
