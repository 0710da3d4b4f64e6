//! Separating a folder from the project that Baton mistook it for, as happens to two projects that
//! were cloned from one template.
//!
//! The folder gets a new workspace, whose first entry records the split. No stored entry changes:
//! the split is applied whenever entries are read.

use std::collections::BTreeSet;
use std::path::Path;

use baton_log::{Header, Id};
use baton_workspace::{Checkout, folder_id, remote};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::{Aliases, register};
use crate::kernel::record::Revision;
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result, Tx, search};

/// The record that a folder was separated from a project. It is stored in the new workspace's
/// [`Aliases`].
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Split {
    /// The workspace ids of the project that the folder was separated from.
    pub from: Vec<Id>,
    /// The [`remote::key`]s that now lead to the new workspace, and no longer to that project.
    pub remotes: BTreeSet<String>,
    /// The work items that now belong to the new workspace.
    pub work: Vec<Id>,
}

impl Split {
    pub(super) fn project(&self, db: &Connection, entry: Id, header: &Header) -> Result<()> {
        let row = (entry, header.subject, header.unix_ms, serde_json::to_string(self)?);
        db.run("INSERT INTO view_splits VALUES (?, ?, ?, ?)", row)?;
        let sql = "INSERT INTO view_moved_work VALUES (?, ?, ?, ?)";
        for work in &self.work {
            db.run(sql, (entry, work, header.subject, header.unix_ms))?;
            // The work may have been moved again by a later split of the workspace, whose entry
            // arrived first.
            let workspace = moved_to(db, *work)?.unwrap_or(header.subject);
            let entries = baton_log::headers_of(db, *work)?.into_iter().map(|(id, _)| id);
            entries.chain([*work]).try_for_each(|id| search::move_to(db, id, workspace))?;
        }
        Ok(())
    }

    /// Every split with the workspace that it made, oldest first.
    pub(super) fn all(db: &Connection) -> Result<Vec<(Id, Self)>> {
        let rows = db.rows::<(Id, String)>(
            "SELECT workspace, split FROM view_splits ORDER BY time, entry",
            [],
        )?;
        rows.into_iter()
            .map(|(workspace, json)| Ok((workspace, serde_json::from_str(&json)?)))
            .collect()
    }
}

/// The workspace that a work item was last moved to when a folder was split off its project, if
/// that ever happened.
pub fn moved_to(db: &Connection, work: Id) -> Result<Option<Id>> {
    db.value(
        "SELECT workspace FROM view_moved_work WHERE work = ? ORDER BY time DESC, entry",
        [work],
    )
}

/// What identifies a new workspace for `checkout`. It takes the remotes that none of the project's
/// `other` checkouts has. This runs git.
pub fn aliases(
    call: &Call,
    checkout: &Checkout,
    others: &[Checkout],
    split: Split,
) -> Result<Aliases> {
    let theirs = others.iter().flat_map(|other| other.identity().remotes);
    let theirs = BTreeSet::from_iter(theirs.map(|it| remote::key(&it)));
    let (Aliases { name, mut remotes, instructions, .. }, _) = Aliases::of(call, checkout)?;
    remotes.retain(|it| !theirs.contains(&remote::key(it)));
    let split = Split { remotes: remotes.iter().map(|it| remote::key(it)).collect(), ..split };
    Ok(Aliases { name, remotes, roots: BTreeSet::new(), instructions, split: Some(split) })
}

/// Creates the workspace, and has each module in `subjects/` copy the records that should apply
/// there too, such as rules and facts.
pub fn create(tx: &Tx<'_>, checkout: &Checkout, aliases: &Aliases) -> Result<Id> {
    let id = Id::random();
    tx.append(Revision::of(id).within(id), aliases)?;
    register::assign(tx, checkout, id, &checkout.stamp())?;
    let from = aliases.split.as_ref().map_or(&[][..], |split| &split.from);
    tx.shared.subjects.iter().try_for_each(|subject| (subject.on_split)(tx, from, id))?;
    Ok(id)
}

/// Gives the name `new` to those of a project's `workspaces` that are called `old`.
pub fn rename(tx: &Tx<'_>, workspaces: &[Id], old: &str, new: &str) -> Result<()> {
    for id in workspaces {
        if super::name(tx.db, *id)? == old {
            let aliases = Aliases { name: new.to_owned(), ..Aliases::default() };
            tx.append(Revision::next::<Aliases>(tx.db, *id)?.within(*id), &aliases)?;
        }
    }
    Ok(())
}

/// The split-off workspace whose folder has been moved to this path. Its root commit would lead back
/// to the project that it left.
pub(super) fn workspace_moved_to(db: &Connection, folder: &Path) -> Result<Option<Id>> {
    let sql = "SELECT workspace FROM folder_ids JOIN view_splits USING (workspace) WHERE id = ? ORDER BY time DESC";
    db.value(sql, [folder_id(folder)])
}
