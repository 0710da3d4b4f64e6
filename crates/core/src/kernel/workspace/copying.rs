//! Chooses the local workspace for records imported from another store.
//!
//! An import never adds a remote or root commit to an existing workspace, because those decide
//! which folders a grant or a constraint applies to.

use baton_log::Id;
use rusqlite::Connection;

use super::{Aliases, Joins};
use crate::kernel::record::Revision;
use crate::kernel::sql::Sql;
use crate::kernel::{Result, Tx};

/// The local workspace of the same project as the other store's `workspace`. One is created if
/// there is none.
pub fn counterpart(tx: &Tx<'_>, theirs: &Connection, workspace: Id) -> Result<Id> {
    let (known, joins) = (ids(tx.db)?, Joins::load(tx.db)?);
    let is_same = |ours: &&Id| {
        [workspace, imported_id(workspace)].contains(*ours) || imported_id(**ours) == workspace
    };
    let mut aliases = Joins::load(theirs)?.aliases(&[workspace]);
    if let Some(same) = known.iter().find(is_same).copied().or_else(|| joins.recognise(&aliases)) {
        return Ok(same);
    }
    // Leave out root commits that are already known here. The same root commit under a second
    // remote would be ambiguous, and would split local clones that are matched only by that commit.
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

/// The id for a workspace created by an import. It is derived from the original id, so that a
/// project with no remote or root commit is recognised on the next import, and when its records are
/// imported back into the original store.
fn imported_id(theirs: Id) -> Id {
    Id::derive("imported workspace", &[&theirs.0])
}
