//! Where an action would run, as far as a verdict depends on that.

use std::path::{Path, PathBuf};

use baton_log::Id;
use baton_workspace::Checkout;
use rusqlite::Connection;

use super::records::Rule;
use crate::workspace::{Coverage, Covering};
use crate::{Call, Result};

pub struct Site {
    covering: Covering,
    /// Where paths start for a global rule, and for a project that the folder does not lie beneath.
    pub root: Option<PathBuf>,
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
        Self { covering, root: checkout.map(|checkout| checkout.root), branch }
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

    /// Where the paths in this workspace's rules start.
    pub fn root_for(&self, workspace: Id) -> Option<&Path> {
        self.covering.get(&workspace).and_then(Option::as_deref).or(self.root.as_deref())
    }
}
