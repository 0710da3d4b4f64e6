//! Where an action would run: the folder, branch and projects that determine which rules apply.

use std::path::{Path, PathBuf};

use baton_log::Id;
use baton_workspace::{Checkout, UserHome};
use itertools::Itertools;
use rusqlite::Connection;

use super::records::Rule;
use crate::kernel::agent::Mount;
use crate::kernel::workspace::{Coverage, Covering};
use crate::kernel::{Call, Result};

pub struct Site {
    covering: Covering,
    /// The folder that paths in rules are relative to, for global rules and for the rules of a
    /// project that does not contain the working folder.
    pub root: Option<PathBuf>,
    pub branch: Option<String>,
    /// Every project that has rules, with its folders.
    projects: Coverage,
    pub home: UserHome,
    /// Set if actions here run in a container.
    mount: Option<Mount>,
}

/// Another project or worktree that an action touches from outside, as `git -C ../api push` does.
#[derive(PartialEq, Eq, Hash, Clone)]
pub struct Reach {
    /// The workspace that holds that project's rules.
    pub workspace: Id,
    /// The project's root as the action writes it, which may go through a symbolic link or start
    /// with `~`.
    pub root: PathBuf,
    pub branch: Option<String>,
}

impl Site {
    /// Works out which projects' rules apply in `folder`. `named` lists the workspace ids of the
    /// project that the caller is already known to be in.
    pub fn find(projects: &Coverage, named: &[Id], folder: Option<&Path>, home: &UserHome) -> Self {
        let checkout = folder.and_then(|folder| Checkout::find(folder, home).ok());
        let mut covering =
            Covering::from_iter(named.iter().chain([&Id::NONE]).map(|id| (*id, None)));
        covering.extend(folder.into_iter().flat_map(|folder| projects.covering(folder, home)));
        let branch = checkout.as_ref().and_then(Checkout::branch);
        let root = checkout.map(|checkout| checkout.root);
        Self {
            covering,
            root,
            branch,
            projects: projects.clone(),
            home: home.to_owned(),
            mount: None,
        }
    }

    pub fn of(db: &Connection, call: &Call) -> Result<Self> {
        let projects = Coverage::load(db, &Rule::workspaces(db)?)?;
        let (place, home) = (&call.place, &call.shared.environment.user_home);
        let mut site = Self::find(&projects, &place.members, place.folder.as_deref(), home);
        site.mount = call.caller.mount().cloned();
        // A caller that may enter its project is shown the rules of the whole site.
        if let Some(mount) = &site.mount
            && call.caller.may_enter(&place.members)
        {
            let around = projects.around_mount(mount, home);
            site.covering.retain(|id, _| place.scope().contains(id) || around.contains_key(id));
        }
        // Only the database knows the root of a project without git. Do not use that root for a
        // hook (a call with a deadline), which must get the same verdict with or without the
        // daemon.
        if call.deadline.is_none() {
            site.root = place.checkout.as_ref().map(|checkout| checkout.root.clone());
        }
        Ok(site)
    }

    /// Where a relative path starts. A caller that is in no project is most likely in the home folder.
    pub fn start(&self) -> &Path {
        self.root.as_deref().unwrap_or(&self.home)
    }

    /// The workspaces whose rules apply here: the project's own, those of enclosing projects, and
    /// the global workspace.
    pub fn scope(&self) -> Vec<Id> {
        self.covering.keys().copied().collect()
    }

    /// The other projects, and the other checkouts of this one, in which an action runs commands or touches files.
    pub fn reaches(&self, analyses: &[baton_guard::Action]) -> Vec<Reach> {
        if self.projects.is_empty() {
            return Vec::new();
        }
        let places = analyses.iter().flat_map(baton_guard::Action::places).unique();
        let folders = places.filter_map(|place| {
            let is_folder = |path: &&Path| self.on_disk(path).is_some_and(|it| it.is_dir());
            let place =
                if place.starts_with('~') { place.into() } else { self.start().join(place) };
            let place = match &self.mount {
                Some(mount) => mount.on_host(&place)?,
                None => place,
            };
            place.ancestors().find(is_folder).map(Path::to_owned)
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

    /// Resolves `~` and symbolic links in a path from an action. `None` if the path is relative or
    /// does not exist.
    fn on_disk(&self, path: &Path) -> Option<PathBuf> {
        let path = path.strip_prefix("~").map_or_else(|_| path.into(), |rest| self.home.join(rest));
        path.is_absolute().then(|| dunce::canonicalize(path).ok())?
    }

    /// The folder that paths in this workspace's rules are relative to.
    pub fn root_for(&self, workspace: Id) -> Option<&Path> {
        self.covering.get(&workspace).and_then(Option::as_deref).or(self.root.as_deref())
    }
}
