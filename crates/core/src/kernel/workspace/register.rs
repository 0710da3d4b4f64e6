//! Giving a folder on this machine its workspace, and remembering that.

use std::path::Path;

use baton_log::Id;
use baton_workspace::{Checkout, Surroundings};
use jiff::Timestamp;
use rusqlite::Connection;

use super::{Aliases, Joins, Place, locations, renaming, split};
use crate::kernel::record::Revision;
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result, Tx};

/// A row of the `folders` table, which maps a folder on this machine to its workspace.
pub struct Folder {
    pub workspace: Id,
    /// A fingerprint that changes when the repository's remotes or root commits may have changed.
    /// While it is the same, git need not be run.
    pub stamp: String,
    /// When the `.git` folder was created. This tells a new repository at the same path from the
    /// same repository with rewritten history.
    pub git_created_at: Option<i64>,
}

impl Folder {
    pub fn load(db: &Connection, folder: &Path) -> Result<Option<Self>> {
        let row = db.row(
            "SELECT workspace, stamp, born FROM folders WHERE folder = ? AND stamp != ?",
            (folder.to_string_lossy(), renaming::LEFT),
        )?;
        Ok(row.map(|(workspace, stamp, git_created_at)| Self { workspace, stamp, git_created_at }))
    }
}

pub fn git_created_at(checkout: &Checkout) -> Option<i64> {
    let created = checkout.main_root.join(".git").metadata().and_then(|git| git.created()).ok()?;
    Timestamp::try_from(created).ok().map(Timestamp::as_microsecond)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Registration {
    /// Register the call's own project, which the caller's grant must cover.
    Own,
    /// Like `Own`, but nothing is written, and a new project's id is valid for this call only.
    Tentative,
    /// Register a repository that contains the call's project. No grant is needed, because that
    /// repository's constraints and never-sync setting apply to the caller regardless.
    Enclosing,
}

/// Finds or creates the workspace of a new or changed checkout, and records any new remotes and
/// root commits. Returns `None` if the caller's grant does not cover the project.
pub fn register(call: &Call, checkout: &Checkout, how: Registration) -> Result<Option<Id>> {
    let (checkout, stamp) = (checkout.clone(), checkout.stamp());
    let (folder, git_created_at) = (checkout.main_root.clone(), git_created_at(&checkout));
    let (found, was_hurried) = Aliases::of(call, &checkout)?;
    // Storing an empty stamp, which no repository state matches, makes the next ordinary call ask
    // git again.
    let stamp = if was_hurried { String::new() } else { stamp };

    call.write_aside(move |tx| {
        let joins = Joins::load(tx.db)?;
        let is_same_project = |known: &Folder| {
            let had = joins.aliases(&[known.workspace]);
            known.git_created_at == git_created_at
                || (had.remotes.is_empty() && had.roots.is_empty())
        };
        let known =
            Folder::load(tx.db, &folder)?.filter(is_same_project).map(|known| known.workspace);
        let known = known
            .or(split::workspace_moved_to(tx.db, &folder)?)
            .or_else(|| joins.recognise(&found));
        if how != Registration::Enclosing
            && !tx.caller.may_enter(&known.map_or(Vec::new(), |id| joins.members(id)))
        {
            return Ok(None);
        }

        let id = known.unwrap_or_else(Id::random);
        if how == Registration::Tentative {
            return Ok(Some(id));
        }
        if known.is_none() || !are_recorded(tx.db, id, &found)? {
            // A new remote can join two projects, which a container must not bring about.
            if tx.caller.mount().is_some() && known.is_some() {
                return Ok(Some(id));
            }
            tx.append(Revision::next::<Aliases>(tx.db, id)?.within(id), &found)?;
        }
        assign(tx, &checkout, id, &stamp)?;
        Ok(Some(id))
    })
}

fn are_recorded(db: &Connection, workspace: Id, aliases: &Aliases) -> Result<bool> {
    let recorded: Vec<String> =
        db.column("SELECT alias FROM view_aliases WHERE subject = ?", [workspace])?;
    if recorded.is_empty() && aliases.remotes.is_empty() && aliases.roots.is_empty() {
        // Without git, the name and the instruction files are all that other devices can know the project by.
        let sql = "SELECT 1 FROM view_workspaces JOIN heads USING (subject, entry)
                   WHERE subject = ? AND name = ? AND instructions IS ?";
        return Ok(db
            .value::<bool>(sql, (workspace, &aliases.name, &aliases.instructions))?
            .is_some());
    }
    Ok(aliases.remotes.iter().chain(&aliases.roots).all(|alias| recorded.contains(alias)))
}

/// Records that the checkout's main folder belongs to `workspace`.
pub fn assign(tx: &Tx<'_>, checkout: &Checkout, workspace: Id, stamp: &str) -> Result<()> {
    let folder = &checkout.main_root;
    locations::note_folder(tx.db, folder, workspace)?;
    let row = (
        folder.to_string_lossy(),
        workspace,
        stamp,
        git_created_at(checkout),
        tx.now.as_millisecond(),
    );
    tx.db.run("REPLACE INTO folders VALUES (?, ?, ?, ?, ?)", row)
}

/// Records the projects and folders that contain the call's folder, before anything is saved in it.
/// If the person keeps one of those projects local (never synced), this project is then kept local
/// too.
pub fn note_surroundings(call: &Call, place: &Place) -> Result<()> {
    let (Some(id), Some(own), Some(folder)) = (place.id.some(), &place.checkout, &place.folder)
    else {
        return Ok(());
    };
    let around = Surroundings::of(folder, &call.shared.environment.user_home);
    for outer in enclosing(&around, own) {
        let known = call.read(|db| Folder::load(db, &outer.main_root))?;
        if known.is_none_or(|known| known.stamp != outer.stamp()) {
            register(call, outer, Registration::Enclosing)?;
        }
    }
    locations::note_moves(call, &around.folders)?;
    let mut folders = Vec::new();
    for folder in around.folders {
        let is_below = folder.parent().is_some_and(|parent| parent.starts_with(&own.root));
        if !is_below || call.read(|db| Folder::load(db, &folder))?.is_some() {
            folders.push(folder);
        }
    }
    locations::note_whereabouts(call, id, &own.main_root, &folders)
}

fn enclosing<'a>(around: &'a Surroundings, own: &Checkout) -> impl Iterator<Item = &'a Checkout> {
    around.repositories.iter().filter(|outer| outer.main_root != own.main_root)
}
