//! Workspaces. A workspace is a project, not a path: it is recognised on any device by its aliases
//! (git remotes and root commits), and on this machine also by its folders.

pub mod client_facts;
pub mod copying;
mod coverage;
mod files;
mod joins;
mod locate;
mod locations;
pub mod neighbours;
mod register;
mod renaming;
pub mod split;
mod unregistered;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use baton_api::workspace::Workspace;
use baton_log::{Header, Id, Migration};
use baton_workspace::{Checkout, Identity};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

pub use self::coverage::{Coverage, Covering};
pub use self::files::{AgentFiles, permit_instructions};
pub use self::joins::Joins;
pub use self::locate::{
    Place, checkout_at, locate, named, path_named, place_of, plain_root, registered,
    registered_for_write,
};
pub use self::locations::covered_by;
use self::split::Split;
pub use self::unregistered::UnregisteredProjects;
use crate::kernel::Shared;
use crate::kernel::abbreviation::IdSource;
use crate::kernel::ids::TypedId;
use crate::kernel::record::Restore;
use crate::kernel::record::{Kind, Record};
use crate::kernel::sql::{IdList, Sql};
use crate::kernel::{Call, Result, Subject, ids};

ids::typed_id!(WorkspaceId, "ws_", "workspace", "`baton workspace list` gives the ids.");

pub static SUBJECT: Subject = Subject {
    views: "CREATE TABLE view_workspaces (subject BLOB, entry BLOB, name TEXT, instructions TEXT, PRIMARY KEY (subject, entry)) WITHOUT ROWID;
            CREATE TABLE view_aliases (entry BLOB, subject BLOB, is_remote INTEGER, alias TEXT);
            CREATE TABLE view_links (entry BLOB, subject BLOB, one BLOB, other BLOB, joined INTEGER);
            CREATE TABLE view_splits (entry BLOB, workspace BLOB, time INTEGER, split TEXT);
            CREATE TABLE view_moved_work (entry BLOB, work BLOB, workspace BLOB, time INTEGER);
            CREATE INDEX view_moved_work_by_work ON view_moved_work (work);",
    migrations: &[Migration {
        name: "workspace/1",
        sql: "CREATE TABLE folders (folder TEXT PRIMARY KEY, workspace BLOB NOT NULL, stamp TEXT NOT NULL, born INTEGER,
                                    time INTEGER NOT NULL) WITHOUT ROWID;",
    }, locations::MIGRATION],
    kinds: &[Kind::of::<Aliases>(), Kind::of::<Link>()],
    restored_tables: &["folders", "former_folders", "folder_ids", "whereabouts"],
    ids: &[IdSource::of::<WorkspaceId>("SELECT subject FROM view_workspaces")],
    on_open: Shared::keep_default::<UnregisteredProjects>,
    ..Subject::EMPTY
};

/// The git remotes and root commits that identify a project. A workspace has the aliases from all
/// of its entries combined.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Aliases {
    pub name: String,
    pub remotes: BTreeSet<String>,
    pub roots: BTreeSet<String>,
    /// A hash of the instruction files of a project without git. A match never merges two workspaces; it only makes
    /// Baton suggest that the person link them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instructions: Option<String>,
    /// Present in the first entry of a workspace that was split off another project.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub split: Option<Split>,
}

impl Aliases {
    /// Reads a checkout's remotes and root commits, which is slow because it runs git. Also tells whether a hook's
    /// deadline cut git short, in which case only root commits that are already known are found.
    fn of(call: &Call, checkout: &Checkout) -> Result<(Self, bool)> {
        let Identity { name, remotes, mut roots, is_partial } = checkout.identity();
        if is_partial {
            let known = call
                .read(|db| db.column("SELECT alias FROM view_aliases WHERE NOT is_remote", []))?;
            roots.extend(checkout.commits_among(&known).into_iter().cloned());
        }
        let (remotes, roots) = (remotes.into_iter().collect(), roots.into_iter().collect());
        Ok((
            Self { name, remotes, roots, instructions: checkout.instructions_hash(), split: None },
            is_partial && call.git_deadline.is_some(),
        ))
    }
}

impl Record for Aliases {
    const KIND: &'static str = "workspace/1";
    const ERASABLE: bool = false;
    /// A project's id survives a restore, because the setting that excludes it from sync refers to that id, and so does
    /// its work on other devices.
    const ON_RESTORE: Option<Restore> = Some(Restore::Supporting);

    fn project(&self, db: &Connection, entry: Id, header: &Header) -> Result<()> {
        db.run(
            "INSERT INTO view_workspaces VALUES (?, ?, ?, ?)",
            (header.subject, entry, &self.name, &self.instructions),
        )?;
        let aliases = self
            .remotes
            .iter()
            .map(|remote| (true, remote))
            .chain(self.roots.iter().map(|root| (false, root)));
        for (is_remote, alias) in aliases {
            db.run(
                "INSERT INTO view_aliases VALUES (?, ?, ?, ?)",
                (entry, header.subject, is_remote, alias),
            )?;
        }
        self.split.iter().try_for_each(|split| split.project(db, entry, header))
    }
}

/// Records that the person joined two workspaces into one project, or separated them again.
#[derive(Debug, Serialize, Deserialize)]
pub struct Link {
    pub one: Id,
    pub other: Id,
    pub joined: bool,
}

impl Record for Link {
    const KIND: &'static str = "workspace-link/1";
    const NOT_IMPORTED: Option<&'static str> = Some("workspace links");
    const ERASABLE: bool = false;
    const ON_RESTORE: Option<Restore> = Some(Restore::Supporting);

    fn project(&self, db: &Connection, entry: Id, header: &Header) -> Result<()> {
        db.run(
            "INSERT INTO view_links VALUES (?, ?, ?, ?, ?)",
            (entry, header.subject, self.one, self.other, self.joined),
        )
    }
}

/// A workspace's id as callers write it, which is the word `global` for [`Id::NONE`].
pub fn show(workspace: Id) -> String {
    workspace.some().map_or("global".to_owned(), |id| WorkspaceId(id).show())
}

pub fn name(db: &Connection, workspace: Id) -> Result<String> {
    let name = db.value(
        "SELECT name FROM view_workspaces JOIN heads USING (subject, entry) WHERE subject = ?",
        [workspace],
    )?;
    Ok(name.unwrap_or_else(|| show(workspace)))
}

/// Every workspace id of the project that `workspace` belongs to. The call's own project needs no
/// query.
pub fn members(db: &Connection, call: &Call, workspace: Id) -> Result<Vec<Id>> {
    Ok(match workspace {
        global if global == Id::NONE => vec![global],
        own if call.place.members.contains(&own) => call.place.members.clone(),
        other => Joins::load(db)?.members(other),
    })
}

/// A project's folders on this machine, most recently registered first.
pub fn folders(db: &Connection, members: &[Id]) -> Result<Vec<PathBuf>> {
    let sql = "SELECT folder FROM folders WHERE workspace IN (SELECT unhex(value) FROM json_each(?)) ORDER BY time DESC";
    Ok(db.column::<String>(sql, [IdList(members)])?.into_iter().map(PathBuf::from).collect())
}

/// Whether something was saved in a workspace, or the person has linked or split it. Otherwise it only stands for a
/// folder in which something was read.
pub fn has_records(db: &Connection, call: &Call, workspace: Id) -> Result<bool> {
    let tables = call.shared.subjects.iter().flat_map(|subject| subject.project_tables);
    let in_tables =
        tables.map(|table| format!("OR EXISTS (SELECT 1 FROM {table} WHERE workspace = ?1)"));
    let sql = format!(
        "SELECT EXISTS (SELECT 1 FROM view_links WHERE joined AND ?1 IN (one, other))
         OR ?1 IN (SELECT workspace FROM view_splits) {}",
        in_tables.collect::<Vec<_>>().join(" ")
    );
    Ok(db.value(&sql, [workspace])? == Some(true))
}

/// The workspace of the nearest known folder at or above this one, else [`Id::NONE`].
pub fn containing(db: &Connection, folder: &Path) -> Result<Id> {
    let sql = "SELECT workspace FROM folders WHERE folder = ?";
    let mut known =
        folder.ancestors().filter_map(|one| db.value(sql, [one.to_string_lossy()]).transpose());
    known.next().unwrap_or(Ok(Id::NONE))
}

pub fn list(db: &Connection) -> Result<Vec<Workspace>> {
    let joins = Joins::load(db)?;
    let mut workspaces = Vec::new();
    for id in db.column("SELECT DISTINCT subject FROM view_workspaces", [])? {
        let members = joins.members(id);
        if members[0] == id {
            workspaces.push(Workspace {
                workspace_id: WorkspaceId(id).show(),
                name: name(db, id)?,
                joined: members[1..].iter().map(|id| WorkspaceId(*id).show()).collect(),
                remotes: joins.aliases(&members).remotes.into_iter().collect(),
                folders: folders(db, &members)?,
            });
        }
    }
    workspaces.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(workspaces)
}
