//! Tracks where projects are on disk. A project's constraints and its keep-local setting (never
//! sync) also apply to projects nested inside it, and to a project that later takes over its
//! folder.
//!
//! Constraints are looked up by the caller's folder. Keep-local must be looked up by project,
//! because log entries record only a workspace id. So each project's folders are remembered even
//! after they are deleted.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use baton_log::{Id, Migration};
use baton_workspace::{Landmarks, folder_id};
use rusqlite::Connection;

use super::Joins;
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result};

pub const MIGRATION: Migration = Migration {
    name: "workspace/2",
    sql: "CREATE TABLE former_folders (folder TEXT, workspace BLOB, PRIMARY KEY (folder, workspace)) WITHOUT ROWID;
          CREATE TABLE folder_ids (id TEXT, workspace BLOB, PRIMARY KEY (id, workspace)) WITHOUT ROWID;
          CREATE TABLE whereabouts (folder TEXT, workspace BLOB, PRIMARY KEY (folder, workspace)) WITHOUT ROWID;",
};

/// Selects every project's main folders, both current and former.
const OWN_FOLDERS: &str =
    "SELECT folder, workspace FROM folders UNION SELECT folder, workspace FROM former_folders";

/// The folders, file-system ids and git remotes by which each workspace id can be recognised. A
/// project with several ids ([`Joins::members`]) is recognised by those of any of its ids.
pub fn landmarks(db: &Connection, joins: &Joins) -> Result<BTreeMap<Id, Landmarks>> {
    let mut known = BTreeMap::<Id, Landmarks>::new();
    for (folder, id) in db.rows::<(String, Id)>(OWN_FOLDERS, [])? {
        known.entry(id).or_default().folders.insert(folder.into());
    }
    for (folder_id, id) in db.rows("SELECT id, workspace FROM folder_ids", [])? {
        known.entry(id).or_default().folder_ids.insert(folder_id);
    }
    for id in db.column("SELECT DISTINCT subject FROM view_aliases WHERE is_remote", [])? {
        known.entry(id).or_default().remotes = joins.aliases(&[id]).remotes;
    }
    Ok(known)
}

/// Every workspace id of these projects, and of the projects that have been used inside their
/// folders on this machine.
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

/// Records that `folder` now belongs to `workspace`. A project that had the folder before keeps it
/// as a former folder, so that project's constraints still apply there.
pub fn note_folder(db: &Connection, folder: &Path, workspace: Id) -> Result<()> {
    let sql = "REPLACE INTO former_folders SELECT folder, workspace FROM folders WHERE folder = ? AND workspace != ?";
    db.run(sql, (folder.to_string_lossy(), workspace))?;
    let sql = "REPLACE INTO folder_ids VALUES (?, ?)";
    folder_id(folder).map_or(Ok(()), |id| db.run(sql, (id, workspace)))
}

/// Detects projects whose folder was moved to one of the paths in `around`, by the folder's
/// file-system id. A project without git cannot be recognised in any other way.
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

/// Records the folders in `around` that are not ancestors of the project's main folder `own`.
/// Examples are the project's worktree, the main folder of a worktree that contains the project,
/// and the folder of a smaller project that is now inside this one.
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
