//! Caches the remotes and root commits of projects that hooks run in but that have no workspace
//! yet, because nothing was saved there. Without the cache, every hook would have to run git.

use std::collections::HashMap;
use std::path::PathBuf;

use baton_log::Id;
use baton_workspace::Checkout;
use parking_lot::Mutex;

use super::{Aliases, Joins, split};
use crate::kernel::{Call, Result};

const MOST_REMEMBERED: usize = 1000;

/// Maps each project's main folder to its remotes and root commits, with a stamp that shows whether
/// those may have changed.
#[derive(Default)]
pub struct UnregisteredProjects(Mutex<HashMap<PathBuf, (String, Aliases)>>);

impl UnregisteredProjects {
    /// Whether this checkout matches no workspace. Only its remotes and root commits are cached,
    /// not the answer, because a sync can add a matching workspace at any time.
    pub fn includes(&self, call: &Call, checkout: &Checkout) -> Result<bool> {
        let stamp = checkout.stamp();
        let remembered = self.0.lock().get(&checkout.main_root).cloned();
        let aliases = match remembered {
            Some((then, aliases)) if then == stamp => aliases,
            _ => {
                let (aliases, was_hurried) = Aliases::of(call, checkout)?;
                let mut folders = self.0.lock();
                if folders.len() >= MOST_REMEMBERED {
                    folders.clear();
                }
                if !was_hurried {
                    folders.insert(checkout.main_root.clone(), (stamp, aliases.clone()));
                }
                aliases
            }
        };
        let was_split =
            call.read(|db| split::workspace_moved_to(db, &checkout.main_root))?.is_some();
        Ok(!was_split && call.read(Joins::load)?.recognise(&aliases).is_none())
    }
}

/// The placeholder workspace id for all unregistered projects. No entry is ever stored under it.
pub fn placeholder_id() -> Id {
    Id::derive("stranger", &[])
}
