//! The last good version of each file that INIT loads, and the review item for a change that needs the person's
//! consent. The versions are local rows, so none of the files' text enters the log.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use baton_api::init::{ChangedFile, DiffWorkspace, FileRestored, RestoreFile, WorkspaceDiff};
use baton_api::review::{ReviewAction, ReviewKind, ReviewSide};
use baton_api::{Code, Error, printable};
use baton_log::Id;
use baton_workspace::init::guard::{self, GoodVersions, Keeping};
use baton_workspace::init::{Host, content_hash};
use jiff::Timestamp;
use rusqlite::Connection;

use super::check::Check;
use super::{VersionId, Watching, folder_to_check, watching};
use crate::kernel::boundary::Gate;
use crate::kernel::ids::TypedId;
use crate::kernel::review::{Description, QueueItem, Reviewer, Verdict, shown};
use crate::kernel::sql::{self, Sql};
use crate::kernel::workspace::client_facts::init_options;
use crate::kernel::{Call, Result, Tx, workspace};

/// The id of the saved last good version of each file that INIT loads, by path.
pub type VersionIds = BTreeMap<String, VersionId>;

pub fn load(db: &Connection, folder: &Path) -> Result<(GoodVersions, VersionIds)> {
    let sql = "SELECT path, bytes, id FROM init_versions WHERE folder = ?";
    let rows = db.rows::<(String, Vec<u8>, VersionId)>(sql, [folder.to_string_lossy()])?;
    Ok(rows.into_iter().map(|(path, bytes, id)| ((path.clone(), bytes), (path, id))).unzip())
}

/// Stores what a run of INIT found, and returns whether anything changed. `compared` are the versions that the run
/// started from. Rows are found by those ids, so a slow run cannot bring back a version that was erased meanwhile, nor
/// reopen a change that was accepted.
pub fn keep(
    db: &Connection,
    folder: &Path,
    compared: &VersionIds,
    found: &BTreeMap<String, Keeping>,
    now: Timestamp,
) -> Result<bool> {
    let before = db.total_changes();
    for (path, id) in compared {
        if !matches!(found.get(path), Some(Keeping::Hold { .. })) {
            let sql = "UPDATE init_versions SET change = NULL, hash = NULL WHERE id = ? AND change NOTNULL";
            db.run(sql, [id])?;
        }
    }
    for (path, keeping) in found {
        let known = compared.get(path).copied();
        let id = known.unwrap_or_else(VersionId::random);
        match (keeping, known) {
            (Keeping::Forget, _) => db.run("DELETE FROM init_versions WHERE id = ?", [id])?,
            (Keeping::Replace(bytes), Some(_)) => {
                let sql = "UPDATE init_versions SET bytes = ?1 WHERE id = ?2 AND bytes IS NOT ?1";
                db.run(sql, (bytes, id))?;
            }
            (Keeping::Replace(bytes) | Keeping::Hold { good: bytes, .. }, None) => {
                let sql = "INSERT OR IGNORE INTO init_versions (id, folder, path, bytes)
                           SELECT ?, folder, ?, ? FROM init_folders WHERE folder = ?";
                db.run(sql, (id, path, bytes, folder.to_string_lossy()))?;
            }
            (Keeping::Hold { .. }, Some(_)) => {}
        }
        if let Keeping::Hold { hash, .. } = keeping {
            let sql = "UPDATE init_versions SET change = ?1, hash = ?2, time = ?3 WHERE id = ?4 AND hash IS NOT ?2";
            db.run(sql, (Id::random(), hash, now.as_millisecond(), id))?;
        }
    }
    Ok(db.total_changes() != before)
}

pub fn exists(db: &Connection, id: VersionId) -> Result<bool> {
    Ok(db.value("SELECT 1 FROM init_versions WHERE id = ?", [id])?.unwrap_or(false))
}

pub fn forget_erased(db: &Connection) -> Result<()> {
    db.run("DELETE FROM init_versions WHERE id IN (SELECT target FROM view_erasures)", [])
}

/// Checks the caller's workspace again, and returns its folder and the last good version of each file that INIT loads
/// there.
fn refresh(call: &Call) -> Result<(&Path, GoodVersions, VersionIds)> {
    let folder = folder_to_check(call)?;
    watching::register_folder(call, folder);
    Check::reading(call.now).run(&call.shared, folder)?;
    let (versions, ids) = call.read(|db| load(db, folder))?;
    Ok((folder, versions, ids))
}

pub fn diff(call: &Call, _: DiffWorkspace) -> Result<WorkspaceDiff> {
    let (folder, versions, ids) = refresh(call)?;
    let files = versions.into_iter().map(|(path, good)| ChangedFile {
        version_id: ids[&path].show(),
        diff: guard::diff(folder, &path, &good),
        path,
    });
    Ok(WorkspaceDiff { files: files.filter(|file| !file.diff.is_empty()).collect() })
}

pub fn restore(call: &Call, input: RestoreFile) -> Result<FileRestored> {
    let (folder, versions, _) = refresh(call)?;
    let named = call.place.folder.as_deref().unwrap_or(folder).join(&input.path);
    let is_named = |path: &str| [&named, &folder.join(&input.path)].contains(&&folder.join(path));
    let Some((path, good)) = versions.into_iter().find(|(path, _)| is_named(path)) else {
        let cause = format!("No version of `{:.200}` is kept.", input.path);
        return Err(Error::not_found(cause, "`baton init --diff` names the changed files.").into());
    };
    let replaced_text = write_back(call, folder, &path, &good)?;
    Check::reading(call.now).run(&call.shared, folder)?;
    Ok(FileRestored { path, replaced_text })
}

fn write_back(call: &Call, folder: &Path, path: &str, good: &[u8]) -> Result<Option<String>> {
    let restored = guard::restore(folder, path, good, &init_options(call.now, Host::default()));
    Ok(restored.map_err(|problem| Error::invalid(problem.message, problem.fix))?)
}

/// A change to an instruction file that waits for the person's review.
struct Change {
    id: VersionId,
    folder: PathBuf,
    path: String,
    good: Vec<u8>,
    /// The hash of the changed file.
    hash: String,
}

impl Change {
    fn load(db: &Connection, queued: &QueueItem) -> Result<Option<Self>> {
        let sql = "SELECT id, folder, path, bytes, hash FROM init_versions WHERE change = ?";
        let row = db.row::<(_, String, _, _, _)>(sql, [queued.subject])?;
        Ok(row.map(|(id, folder, path, good, hash)| Self {
            id,
            folder: folder.into(),
            path,
            good,
            hash,
        }))
    }
}

pub struct ChangedFiles;

impl Reviewer for ChangedFiles {
    fn kind(&self) -> ReviewKind {
        ReviewKind::ChangedFile
    }

    fn actions(&self) -> &'static [ReviewAction] {
        &[ReviewAction::Approve, ReviewAction::Reject]
    }

    fn find(&self, gate: &Gate<'_>) -> Result<Vec<QueueItem>> {
        let sql = "SELECT change, folder, time FROM init_versions WHERE change NOTNULL";
        let queued = |(change, folder, unix_ms): (Id, String, i64)| {
            Ok(QueueItem {
                kind: ReviewKind::ChangedFile,
                workspace: workspace::containing(gate.db, Path::new(&folder))?,
                subject: change,
                records: vec![change],
                unix_ms,
            })
        };
        gate.db.rows(sql, [])?.into_iter().map(queued).collect()
    }

    fn describe(&self, gate: &Gate<'_>, queued: &QueueItem) -> Result<Description> {
        let Some(Change { id, folder, path, good, .. }) = Change::load(gate.db, queued)? else {
            let title = "An earlier change to a file".to_owned();
            return Ok(Description { title, about_id: None, sides: Vec::new() });
        };
        let side = ReviewSide {
            record_id: id.show(),
            agent: "INIT".to_owned(),
            device: None,
            created_at: sql::time(queued.unix_ms),
            text: shown::text(&guard::diff(&folder, &path, &good)),
        };
        let title = printable(&folder.join(path).to_string_lossy());
        Ok(Description { title, about_id: None, sides: vec![side] })
    }

    fn settle(&self, tx: &Tx<'_>, queued: &QueueItem, verdict: &Verdict) -> Result<Vec<Id>> {
        let change = Change::load(tx.db, queued)?.ok_or_else(|| queued.id().unknown())?;
        let Change { id, folder, path, good, hash } = change;
        tx.shared.state::<Watching>().request([folder.clone()]);
        let now = guard::current_bytes(&folder, &path).filter(|now| content_hash(now) == hash);
        let Some(now) = now else {
            let cause = format!("{path} has changed again since this item was opened.");
            return Err(Error::new(Code::Conflict, cause, "Review the new change.").into());
        };
        let stands = match verdict.action {
            ReviewAction::Approve => now,
            _ => write_back(tx, &folder, &path, &good).map(|_| good)?,
        };
        if stands.is_empty() {
            tx.db.run("DELETE FROM init_versions WHERE id = ?", [id])?;
        } else {
            let sql = "UPDATE init_versions SET id = ?, bytes = ?, change = NULL, hash = NULL WHERE id = ?";
            tx.db.run(sql, (VersionId::random(), stands, id))?;
        }
        Ok(Vec::new())
    }

    fn why_no_undo(&self) -> Option<Error> {
        let cause = "Baton keeps only one good version of a file.";
        Some(Error::new(Code::Conflict, cause, "Edit the file."))
    }
}
