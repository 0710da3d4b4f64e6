//! Follows a project without git when its folder is renamed, or moved within its disk. It has no remote or root commit
//! to be known by, but the folder keeps its file-system id.

use std::path::Path;

use baton_log::Id;
use baton_workspace::{Checkout, folder_id};
use rusqlite::Connection;

use super::register::{self, Folder};
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result};

/// The value stored in a folder's `stamp` column once its project has moved to another path. The row stays, because
/// clients' session files still name that path, but a new folder there is a new project.
pub const LEFT: &str = "left";

/// Gives the checkout's folder its old workspace if it has been renamed. Without git, the project may also be any of
/// the folders above.
pub fn follow(call: &Call, checkout: &Checkout) -> Result<()> {
    let levels = if checkout.is_git() { 1 } else { usize::MAX };
    for folder in checkout.main_root.ancestors().take(levels).filter(|it| it.to_str().is_some()) {
        let Some(id) = folder_id(folder) else { continue };
        let Some(workspace) = call.read(|db| moved_to(db, call, folder, &id))? else { continue };
        let checkout = Checkout::plain(folder.to_owned());
        call.write_aside(move |tx| {
            note_left(tx.db, workspace)?;
            // Storing an empty stamp makes the next call register the project again, which records its new name.
            register::assign(tx, &checkout, workspace, "")
        })?;
    }
    Ok(())
}

/// Marks those of a workspace's paths where there is now no folder, or another folder.
fn note_left(db: &Connection, workspace: Id) -> Result<()> {
    let sql = "UPDATE folders SET stamp = ? WHERE folder = ?
               AND NOT EXISTS (SELECT 1 FROM folder_ids WHERE id = ? AND workspace = folders.workspace)";
    let paths = super::folders(db, &[workspace])?;
    paths.iter().try_for_each(|path| db.run(sql, (LEFT, path.to_string_lossy(), folder_id(path))))
}

/// The workspace whose folder, with the file-system id `id`, is now `folder` and was elsewhere when last seen.
fn moved_to(db: &Connection, call: &Call, folder: &Path, id: &str) -> Result<Option<Id>> {
    let sql = "SELECT workspace FROM folder_ids JOIN folders USING (workspace)
               WHERE id = ? AND workspace NOT IN (SELECT subject FROM view_aliases) ORDER BY time DESC";
    let owners: Vec<Id> = db.column(sql, [id])?;
    let Some(&owner) = owners.first() else { return Ok(None) };
    Ok(match Folder::load(db, folder)? {
        Some(known) if owners.contains(&known.workspace) => None,
        // A folder in which nothing was saved does not displace the project whose path it takes, as a fresh copy does.
        Some(_) if !super::has_records(db, call, owner)? => None,
        _ => Some(owner),
    })
}
