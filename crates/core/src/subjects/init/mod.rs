//! Runs INIT, the check that loads and scans a project's instruction files, and keeps each folder's
//! latest result up to date. Files that the scan finds suspicious are quarantined until the person
//! releases them.
//!
//! The checks themselves are in `baton_workspace::init`. Only releases from quarantine go into the
//! log; everything else here is stored in local tables.

mod check;
pub mod context;
mod folders;
mod inspection;
pub mod memory_files;
mod quarantine;
pub mod versions;
mod watching;

use std::path::{Path, PathBuf};

use baton_api::Error;
use baton_api::init::{AddWorkspace, InitProblem, RemoveWorkspace, WorkspaceAdded};
use baton_api::workspace::WorkspaceList;
use baton_log::Migration;
use baton_workspace::init::is_workspace;
use baton_workspace::watch::has_init;
use baton_workspace::{Checkout, NotAProject};
use itertools::Itertools;
use rusqlite::Connection;

pub use self::check::Check;
pub use self::folders::list as watched;
pub use self::inspection::{Inspection, file_state, folder_to_check, inspect, reading_options};
pub use self::quarantine::{Quarantine, released};
pub use self::watching::Watching;
use crate::kernel::abbreviation::IdSource;
use crate::kernel::ids;
use crate::kernel::record::Kind;
use crate::kernel::workspace::{self, Place};
use crate::kernel::{Call, Result, Subject};

ids::typed_id!(QuarantineId, "q_", "quarantined file", "`baton review list` gives the open ones.");
ids::typed_id!(VersionId, "fv_", "file version", "`baton init --diff` gives the ids.");

pub static SUBJECT: Subject = Subject {
    views: "CREATE TABLE view_releases (subject BLOB, entry BLOB, hash TEXT, released INTEGER, PRIMARY KEY (subject, entry)) WITHOUT ROWID;",
    migrations: &[Migration {
        name: "init/1",
        sql: "CREATE TABLE init_folders (folder TEXT PRIMARY KEY, added INTEGER NOT NULL DEFAULT 0, found_in TEXT, used INTEGER,
                                         outcome TEXT, since INTEGER, partial TEXT);
              CREATE TABLE init_quarantine (id BLOB PRIMARY KEY, folder TEXT NOT NULL, path TEXT NOT NULL, hash TEXT NOT NULL,
                                            time INTEGER NOT NULL, text TEXT NOT NULL, UNIQUE (folder, path, hash));",
    }, Migration {
        name: "init/2",
        // `change` is set while the file has a change that waits for review, and `hash` and `time` describe that change.
        sql: "CREATE TABLE init_versions (id BLOB PRIMARY KEY, folder TEXT NOT NULL, path TEXT NOT NULL, change BLOB,
                                          hash TEXT, time INTEGER, bytes BLOB NOT NULL, UNIQUE (folder, path));",
    }],
    kinds: &[Kind::of::<quarantine::Release>()],
    operations: |router| {
        router.on(add);
        router.on(remove);
        router.on(versions::diff);
        router.on(versions::restore);
    },
    restored_tables: &["init_folders", "init_quarantine", "init_versions"],
    ids: &[
        IdSource::of::<QuarantineId>("SELECT id FROM init_quarantine"),
        IdSource::of::<VersionId>("SELECT id FROM init_versions"),
    ],
    reviewers: &[&Quarantine, &versions::ChangedFiles],
    erase: |db, _| versions::forget_erased(db),
    on_open: |shared| {
        shared.keep_default::<memory_files::MemoryFiles>()?;
        shared.keep_default::<Watching>()
    },
    on_call: note_use,
    ..Subject::EMPTY
};

/// The projects that Baton knows, and the folders that it watches.
pub fn workspace_list(db: &Connection) -> Result<WorkspaceList> {
    Ok(WorkspaceList { workspaces: workspace::list(db)?, watched: watched(db)? })
}

fn add(call: &Call, input: AddWorkspace) -> Result<WorkspaceAdded> {
    let folder = real_path(&input.folder)?;
    Checkout::find(&folder, &call.shared.environment.user_home).map_err(|reason| {
        let next_step = match reason {
            NotAProject::Reserved(_) => "Name a project, or a folder of projects below it.",
            _ => "Give the path of an existing folder.",
        };
        Error::invalid(format!("{reason}."), next_step)
    })?;
    if watching::is_project(&folder) {
        workspace::named(call, &folder.to_string_lossy(), None)?;
    }
    call.write({
        let folder = folder.clone();
        move |tx| folders::add(tx.db, &folder)
    })?;
    watching::begin(call, &folder)?;
    Ok(WorkspaceAdded { folder, list: call.read(workspace_list)? })
}

fn remove(call: &Call, input: RemoveWorkspace) -> Result<WorkspaceList> {
    let folder = real_path(&input.folder)?;
    call.write(move |tx| folders::remove(tx.db, &folder))?;
    watching::rescan_added(call)?;
    call.read(workspace_list)
}

/// Normalises an absolute path, resolving symbolic links if the folder still exists.
fn real_path(folder: &Path) -> Result<PathBuf> {
    if !folder.is_absolute() {
        let cause = format!("`{:.200}` is not an absolute path.", folder.to_string_lossy());
        return Err(Error::invalid(cause, "Give the folder's whole path.").into());
    }
    Ok(dunce::canonicalize(folder).unwrap_or_else(|_| folder.components().collect()))
}

/// Asks the file watcher to start watching the workspace that an agent is working in. Returns
/// without waiting.
pub fn note_use(call: &Call) {
    if !call.caller.is_person()
        && let Some(folder) = up_to_root(&call.place).find_or_last(|folder| is_workspace(folder))
    {
        call.shared.state::<Watching>().note_use(folder, call.now);
    }
}

/// The problems that block the caller's workspace, for the top of a brief. If the check fails, the
/// failure is logged and none are returned, so that `resume` still works.
pub fn blockers(call: &Call) -> Vec<InitProblem> {
    let current = || -> Result<_> {
        let Some(folder) = call.read(|db| folder_to_recheck(call, db))? else {
            return Ok(Vec::new());
        };
        watching::register_folder(call, folder);
        Ok(check::Outcome::from(&Check::reading(call.now).run(&call.shared, folder)?).blockers)
    };
    current().unwrap_or_else(|failure| {
        tracing::warn!(error = %failure.0, "the workspace was not checked");
        Vec::new()
    })
}

/// The caller's workspace folder, if the stored result of checking its instruction files cannot be
/// trusted. That is so if it was blocked, since a blocker such as a full disk can clear without any
/// file changing, or if it has not been checked since the daemon started.
fn folder_to_recheck<'a>(call: &'a Call, db: &Connection) -> Result<Option<&'a Path>> {
    for folder in up_to_root(&call.place) {
        if folders::is_blocked(db, folder)? {
            return Ok(Some(folder));
        }
        if has_init(folder) {
            return Ok(
                Some(folder).filter(|folder| !call.shared.state::<Watching>().has_checked(folder))
            );
        }
    }
    Ok(None)
}

/// The nearest folder that is an INIT workspace, searching upward from the caller's folder to the
/// project's root.
pub fn nearest(place: &Place) -> Option<&Path> {
    up_to_root(place).find(|folder| is_workspace(folder))
}

/// The caller's folder and its ancestors, up to the project's root.
fn up_to_root(place: &Place) -> impl Iterator<Item = &Path> {
    let (folder, checkout) = (place.folder.as_deref(), place.checkout.as_ref());
    folder.zip(checkout).into_iter().flat_map(|(folder, checkout)| {
        folder.ancestors().take_while(|above| above.starts_with(&checkout.root))
    })
}
