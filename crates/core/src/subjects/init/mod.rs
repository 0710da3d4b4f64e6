//! Runs INIT, the check that loads and scans a project's instruction files, and keeps each folder's
//! latest result up to date. Files that the scan finds suspicious are quarantined until the person
//! releases them.
//!
//! The checks themselves are in `baton_workspace::init`. Only releases from quarantine go into the
//! log; everything else here is stored in local tables.

mod check;
mod context;
mod folders;
mod quarantine;
mod watching;

use std::path::{Path, PathBuf};

use baton_api::Error;
use baton_api::init::{
    AddWorkspace, InitProblem, InitReport, InitStage, InitWorkspace, InstructionFile,
    RemoveWorkspace,
};
use baton_api::workspace::WorkspaceList;
use baton_log::Migration;
use baton_workspace::init::{Host, Options, Problem, Report, STATE_FILES, Status, releases_in};
use baton_workspace::watch::has_init;
use baton_workspace::{Checkout, NotAProject};
use itertools::Itertools;
use rusqlite::Connection;

use self::check::Check;
pub use self::folders::list as watched;
pub use self::quarantine::{Quarantine, released};
pub use self::watching::Watching;
use crate::kernel::Shared;
use crate::kernel::abbreviation::IdSource;
use crate::kernel::ids;
use crate::kernel::record::Kind;
use crate::kernel::workspace::client_facts::init_options;
use crate::kernel::workspace::{self, AgentFiles, Place};
use crate::kernel::{Call, Result, Subject};

ids::typed_id!(QuarantineId, "q_", "quarantined file", "`baton review list` gives the open ones.");

pub static SUBJECT: Subject = Subject {
    views: "CREATE TABLE view_releases (subject BLOB, entry BLOB, hash TEXT, released INTEGER, PRIMARY KEY (subject, entry)) WITHOUT ROWID;",
    migrations: &[Migration {
        name: "init/1",
        sql: "CREATE TABLE init_folders (folder TEXT PRIMARY KEY, added INTEGER NOT NULL DEFAULT 0, found_in TEXT, used INTEGER,
                                         outcome TEXT, since INTEGER, partial TEXT);
              CREATE TABLE init_quarantine (id BLOB PRIMARY KEY, folder TEXT NOT NULL, path TEXT NOT NULL, hash TEXT NOT NULL,
                                            time INTEGER NOT NULL, text TEXT NOT NULL, UNIQUE (folder, path, hash));",
    }],
    kinds: &[Kind::of::<quarantine::Release>()],
    operations: |router| {
        router.on(init);
        router.on(add);
        router.on(remove);
    },
    restored_tables: &["init_folders", "init_quarantine"],
    ids: &[IdSource::of::<QuarantineId>("SELECT id FROM init_quarantine")],
    reviewers: &[&Quarantine],
    on_open: Shared::keep_default::<Watching>,
    on_call: note_use,
    ..Subject::EMPTY
};

/// The projects that Baton knows, and the folders that it watches.
pub fn workspace_list(db: &Connection) -> Result<WorkspaceList> {
    Ok(WorkspaceList { workspaces: workspace::list(db)?, watched: watched(db)? })
}

fn init(call: &Call, input: InitWorkspace) -> Result<InitReport> {
    let budget = context::budget(input.token_budget)?;
    let folder = call.place.folder.as_deref().ok_or_else(|| {
        Error::invalid(
            "INIT needs a project's folder on this machine, and the home folder is not one.",
            "Pass `workspace` with the folder's path.",
        )
    })?;
    workspace::permit_instructions(call, folder)?;
    watching::register_folder(call, folder);
    let check = Check { now: call.now, write: !input.check, tools: input.tools };
    let mut report = check.run(&call.shared, folder)?;
    withhold(call, folder, &mut report)?;
    let check::Outcome { status, mut warnings, mut blockers } = (&report).into();
    for file in &report.quarantined {
        if let Some(fix) = call.read(|db| quarantine::release_instructions(db, folder, file))? {
            let problems = warnings.iter_mut().chain(&mut blockers);
            problems.filter(|one| one.file == file.path).for_each(|one| one.fix.clone_from(&fix));
        }
    }
    let released = call.read(quarantine::released)?;
    let released =
        releases_in(folder, &Options { released, ..init_options(call.now, Host::default()) });
    let stages = report.stages.into_iter().map(|stage| InitStage {
        name: stage.name.to_owned(),
        findings: stage.findings,
        micros: stage.micros,
    });
    let hierarchy = report.hierarchy.into_iter();
    let mut output = InitReport {
        status,
        folder: folder.to_owned(),
        warnings,
        blockers,
        mended: report.mended.into_iter().map(check::convert).collect(),
        objective: report.objective,
        working_on: report.working_on,
        next_action: report.next_action,
        stages: stages.collect(),
        hierarchy: hierarchy
            .map(|node| InstructionFile { path: node.path, parent: node.parent })
            .collect(),
        loaded: report.loaded.iter().map(|file| file.path.clone()).collect(),
        quarantined: report.quarantined.into_iter().map(|file| file.path).collect(),
        released: released.into_iter().collect(),
        written: report.written,
        context: None,
    };
    output.context = Some(context::write(&output, &report.loaded, budget));
    Ok(output)
}

/// Removes from the report the files that the calling agent may not read. A project's INIT.md can
/// list any file to load, so it could otherwise be used to read forbidden files.
fn withhold(call: &Call, folder: &Path, report: &mut Report) -> Result<()> {
    let Some(files) = AgentFiles::of(call)? else { return Ok(()) };
    let mut state_files =
        STATE_FILES.iter().map(|name| folder.join(name)).filter(|file| file.exists());
    if state_files.any(|file| files.why_not_load(&file).is_some()) {
        (report.objective, report.working_on, report.next_action) = (None, None, None);
    }
    let Report { loaded, warnings, status, .. } = report;
    loaded.retain(|file| {
        let Some(reason) = files.why_not_load(&folder.join(&file.path)) else { return true };
        warnings.push(Problem {
            file: file.path.clone(),
            line: 1,
            message: format!("{} was not loaded, as it {reason}.", file.path),
            fix: "Read it with your own tools, or take it out of the load order.".to_owned(),
        });
        if *status == Status::Ready {
            *status = Status::ReadyWithWarnings;
        }
        false
    });
    Ok(())
}

fn add(call: &Call, input: AddWorkspace) -> Result<WorkspaceList> {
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
    call.read(workspace_list)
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
        && let Some(folder) = up_to_root(&call.place).find_or_last(|folder| has_init(folder))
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

/// The caller's workspace folder, if its stored INIT result cannot be trusted. That is so if it was
/// blocked, since a blocker such as a full disk can clear without any file changing, or if it has
/// not been checked since the daemon started.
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

/// The nearest folder that has an INIT.md, searching upward from the caller's folder to the
/// project's root.
pub fn nearest(place: &Place) -> Option<&Path> {
    up_to_root(place).find(|folder| has_init(folder))
}

/// The caller's folder and its ancestors, up to the project's root.
fn up_to_root(place: &Place) -> impl Iterator<Item = &Path> {
    let (folder, checkout) = (place.folder.as_deref(), place.checkout.as_ref());
    folder.zip(checkout).into_iter().flat_map(|(folder, checkout)| {
        folder.ancestors().take_while(|above| above.starts_with(&checkout.root))
    })
}
