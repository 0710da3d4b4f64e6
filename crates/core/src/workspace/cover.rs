//! A project's rules and keep-local cover all that lies inside it, and whatever takes its place.
//!
//! Rules go by the folder that a call is in. Keep-local has to go by project, since that is what an entry is filed
//! under, so each project's whereabouts are remembered even after the folders have gone.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use baton_log::{Id, Migration};
use baton_workspace::{Landmarks, folder_id};
use rusqlite::Connection;

use super::Joins;
use crate::sql::Sql;
use crate::{Call, Result};

pub const MIGRATION: Migration = Migration {
    name: "workspace/2",
    sql: "CREATE TABLE former_folders (folder TEXT, workspace BLOB, PRIMARY KEY (folder, workspace)) WITHOUT ROWID;
          CREATE TABLE folder_ids (id TEXT, workspace BLOB, PRIMARY KEY (id, workspace)) WITHOUT ROWID;
          CREATE TABLE whereabouts (folder TEXT, workspace BLOB, PRIMARY KEY (folder, workspace)) WITHOUT ROWID;",
};

/// The folders that are, or once were, a project's own.
const OWN_FOLDERS: &str =
    "SELECT folder, workspace FROM folders UNION SELECT folder, workspace FROM former_folders";

/// Each workspace id's landmarks. A project has those of all its [`Joins::members`].
pub fn landmarks(db: &Connection) -> Result<BTreeMap<Id, Landmarks>> {
    let mut known = BTreeMap::<Id, Landmarks>::new();
    for (folder, id) in db.rows::<(String, Id)>(OWN_FOLDERS, [])? {
        known.entry(id).or_default().folders.insert(folder.into());
    }
    for (folder_id, id) in db.rows("SELECT id, workspace FROM folder_ids", [])? {
        known.entry(id).or_default().folder_ids.insert(folder_id);
    }
    for (remote, id) in db.rows("SELECT alias, subject FROM view_aliases WHERE is_remote", [])? {
        known.entry(id).or_default().remotes.insert(remote);
    }
    Ok(known)
}

/// All the ids of these projects, and of those that have been used inside one of them on this machine.
pub fn covered_by(db: &Connection, projects: &BTreeSet<Id>) -> Result<BTreeSet<Id>> {
    let joins = Joins::load(db)?;
    let mut covered = BTreeSet::from_iter(projects.iter().flat_map(|id| joins.members(*id)));
    let mut places = db.rows::<(String, Id)>(OWN_FOLDERS, [])?;
    let outer = places.iter().filter(|(_, id)| covered.contains(id));
    let outer = BTreeSet::from_iter(outer.map(|(folder, _)| PathBuf::from(folder)));
    places.extend(db.rows::<(String, Id)>("SELECT folder, workspace FROM whereabouts", [])?);
    for (folder, id) in places {
        if !covered.contains(&id) && Path::new(&folder).ancestors().any(|it| outer.contains(it)) {
            covered.extend(joins.members(id));
        }
    }
    Ok(covered)
}

/// Makes `folder` a project's own. What was there before goes on covering it.
pub fn note_folder(db: &Connection, folder: &Path, workspace: Id) -> Result<()> {
    let sql = "REPLACE INTO former_folders SELECT folder, workspace FROM folders WHERE folder = ? AND workspace != ?";
    db.run(sql, (folder.to_string_lossy(), workspace))?;
    let sql = "REPLACE INTO folder_ids VALUES (?, ?)";
    folder_id(folder).map_or(Ok(()), |id| db.run(sql, (id, workspace)))
}

/// Finds the projects whose folder has been moved to one of these paths. One without git has nothing else to go by.
pub fn note_moves(call: &Call, around: &BTreeSet<PathBuf>) -> Result<()> {
    let sql = "SELECT workspace FROM folder_ids WHERE id = ?1
               EXCEPT SELECT workspace FROM folders WHERE folder = ?2
               EXCEPT SELECT workspace FROM former_folders WHERE folder = ?2";
    for (id, folder) in around.iter().filter_map(|it| Some((folder_id(it)?, it.to_str()?))) {
        for workspace in call.read(|db| db.column::<Id>(sql, (&id, folder)))? {
            let row = (folder.to_owned(), workspace);
            call.write_aside(move |tx| {
                tx.db.run("REPLACE INTO former_folders VALUES (?, ?)", row)
            })?;
        }
    }
    Ok(())
}

/// Remembers the folders around a project that its own folder does not lead up to: a worktree's, the main folder of
/// a worktree that it lies in, and a smaller project's that it has swallowed.
pub fn note_whereabouts(call: &Call, workspace: Id, own: &Path, around: &[PathBuf]) -> Result<()> {
    let elsewhere = around.iter().filter(|folder| !own.starts_with(folder));
    let mut new = Vec::new();
    for folder in elsewhere.map(|folder| folder.to_string_lossy().into_owned()) {
        let sql = "SELECT 1 FROM whereabouts WHERE folder = ? AND workspace = ?";
        if call.read(|db| db.value::<bool>(sql, (&folder, workspace)))?.is_none() {
            new.push(folder);
        }
    }
    if new.is_empty() {
        return Ok(());
    }
    call.write_aside(move |tx| {
        let sql = "REPLACE INTO whereabouts VALUES (?, ?)";
        new.iter().try_for_each(|folder| tx.db.run(sql, (folder, workspace)))
    })
}
