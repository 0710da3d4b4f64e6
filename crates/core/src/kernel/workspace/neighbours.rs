//! The projects inside and around a checkout: the repositories in a folder such as `~/code`, a
//! repository's submodules, and the other way round.

use std::path::{Path, PathBuf};

use baton_log::Id;
use baton_workspace::Checkout;
use itertools::Itertools;
use rusqlite::Connection;

use super::{Joins, Place, locate};
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result};

/// Whether the project at `other` is a repository inside `own`, or any project around it.
pub fn is_neighbour(own: &Checkout, other: &Path) -> bool {
    let is_around = own.root.starts_with(other) || own.main_root.starts_with(other);
    other != own.main_root
        && other != own.root
        && (is_around || other.starts_with(&own.root) && other.join(".git").exists())
}

/// The folder and the workspace ids of each registered project inside or around `own`.
pub fn registered(db: &Connection, own: &Checkout) -> Result<Vec<(PathBuf, Vec<Id>)>> {
    let mut folders = db.rows::<(String, Id)>("SELECT folder, workspace FROM folders", [])?;
    folders.retain(|(folder, _)| is_neighbour(own, Path::new(folder)));
    let joins = if folders.is_empty() { Joins::default() } else { Joins::load(db)? };
    Ok(folders.into_iter().map(|(folder, id)| (folder.into(), joins.members(id))).collect())
}

pub(super) fn members(db: &Connection, own: &Checkout) -> Result<Vec<Id>> {
    Ok(registered(db, own)?.into_iter().map(|(_, members)| members).concat())
}

/// The workspace ids of the projects that lie inside the folders of these workspaces.
pub fn inside(db: &Connection, workspaces: &[Id]) -> Result<Vec<Id>> {
    if workspaces.is_empty() {
        return Ok(Vec::new());
    }
    let joins = Joins::load(db)?;
    let members = workspaces.iter().flat_map(|id| joins.members(*id)).collect_vec();
    let outer = super::folders(db, &members)?;
    let folders = db.rows::<(String, Id)>("SELECT folder, workspace FROM folders", [])?;
    let is_inside = |(folder, id): &(String, Id)| {
        !members.contains(id) && outer.iter().any(|it| Path::new(folder).starts_with(it))
    };
    Ok(folders.into_iter().filter(is_inside).map(|(_, id)| id).unique().collect())
}

/// The same call, made in a neighbouring project or in another worktree of its own. `None` if
/// `folder` is in neither, or if the caller may not enter it.
pub fn enter(call: &Call, folder: &Path) -> Result<Option<Call>> {
    let Some((own, other)) = call.place.checkout.as_ref().zip(locate::checkout_at(call, folder))
    else {
        return Ok(None);
    };
    if other.main_root != own.main_root && !is_neighbour(own, &other.root) {
        return Ok(None);
    }
    Ok(locate::enterable(call, folder)?.map(|place| {
        let Place { id, mut started_in, start, .. } = call.place.clone();
        // Sharing reaches one step from where the agent started. Two steps, by way of the folder
        // around it, would lead into its siblings.
        let is_near_start = start.as_ref().is_none_or(|start| is_neighbour(start, &other.root));
        if started_in.contains(&id) && is_near_start {
            started_in.extend(&place.members);
        }
        call.clone().at(Place { started_in, start, ..place })
    }))
}
