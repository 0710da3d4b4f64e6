//! Which of our workspaces takes the records of another store's.
//!
//! A workspace of ours never gains an alias from them, since aliases decide where grants and rules reach.

use baton_log::Id;
use rusqlite::Connection;

use super::{Aliases, Joins};
use crate::Result;
use crate::call::Tx;
use crate::record::Revision;
use crate::sql::Sql;

/// The same project here, else a new workspace.
pub fn counterpart(tx: &Tx<'_>, theirs: &Connection, workspace: Id) -> Result<Id> {
    let (known, joins) = (ids(tx.db)?, Joins::load(tx.db)?);
    let is_same = |ours: &&Id| {
        [workspace, imported_id(workspace)].contains(*ours) || imported_id(**ours) == workspace
    };
    let mut aliases = Joins::load(theirs)?.aliases(&[workspace]);
    if let Some(same) = known.iter().find(is_same).copied().or_else(|| joins.recognise(&aliases)) {
        return Ok(same);
    }
    // A root commit under a second remote would part our clones that have only that commit in common.
    let our_roots = joins.aliases(&known).roots;
    aliases.roots.retain(|root| !our_roots.contains(root));
    let id = imported_id(workspace);
    let aliases = Aliases { name: super::name(theirs, workspace)?, ..aliases };
    tx.append(Revision::of(id).within(id), &aliases)?;
    Ok(id)
}

fn ids(db: &Connection) -> Result<Vec<Id>> {
    db.column("SELECT DISTINCT subject FROM view_workspaces ORDER BY subject", [])
}

/// Derived, so that a project with no aliases is still known at the next import, and on its way back.
fn imported_id(theirs: Id) -> Id {
    Id::derive("imported workspace", &[&theirs.0])
}
