//! The table of folders that Baton watches for changes. A folder stays in the table while the person
//! has added it, it lies inside an added folder, or an agent has used it recently.

use std::path::{Path, PathBuf};

use baton_api::Error;
use baton_api::init::{WatchReason, WatchedFolder};
use itertools::Itertools;
use jiff::Timestamp;
use rusqlite::Connection;

use super::check::Outcome;
use crate::kernel::Result;
use crate::kernel::sql::{self, Sql};

/// The most folders that are watched only because an agent used them. The least recently used are
/// dropped first.
const MOST_USED: usize = 200;

pub fn list(db: &Connection) -> Result<Vec<WatchedFolder>> {
    type Row = (String, bool, bool, Option<String>, Option<i64>, Option<String>);
    let sql = "SELECT folder, added, found_in NOTNULL, outcome, since, partial FROM init_folders ORDER BY folder";
    let watched = |(folder, added, found, outcome, since, partial): Row| {
        let outcome: Option<Outcome> = outcome.as_deref().map(serde_json::from_str).transpose()?;
        let status = outcome.as_ref().map(|outcome| outcome.status);
        let (warnings, blockers) =
            outcome.map(|outcome| (outcome.warnings, outcome.blockers)).unwrap_or_default();
        let reason = match (added, found) {
            (true, _) => WatchReason::Added,
            (_, true) => WatchReason::Found,
            _ => WatchReason::Used,
        };
        let since = since.map(sql::time);
        Ok(WatchedFolder {
            folder: folder.into(),
            reason,
            status,
            warnings,
            blockers,
            since,
            partial,
        })
    };
    db.rows(sql, [])?.into_iter().map(watched).collect()
}

pub fn is_blocked(db: &Connection, folder: &Path) -> Result<bool> {
    let sql = "SELECT 1 FROM init_folders WHERE folder = ? AND outcome ->> 'status' = 'BLOCKED'";
    Ok(db.value(sql, [folder.to_string_lossy()])?.unwrap_or(false))
}

/// Stores the result of checking a folder's instruction files, and returns whether it differs from
/// the previous result.
pub fn keep(db: &Connection, folder: &Path, outcome: &Outcome, now: Timestamp) -> Result<bool> {
    db.run(
        "UPDATE init_folders SET outcome = ?2, since = ?3 WHERE folder = ?1 AND outcome IS NOT ?2",
        (folder.to_string_lossy(), serde_json::to_string(outcome)?, now.as_millisecond()),
    )?;
    Ok(db.changes() > 0)
}

pub fn set_partial(db: &Connection, folder: &Path, why: Option<String>) -> Result<()> {
    db.run(
        "UPDATE init_folders SET partial = ?2 WHERE folder = ?1 AND partial IS NOT ?2",
        (folder.to_string_lossy(), why),
    )
}

pub fn add(db: &Connection, folder: &Path) -> Result<()> {
    db.run(
        "INSERT INTO init_folders (folder, added) VALUES (?, 1) ON CONFLICT DO UPDATE SET added = 1",
        [folder.to_string_lossy()],
    )
}

pub fn note_use(db: &Connection, folder: &Path, now: Timestamp) -> Result<()> {
    db.run(
        "INSERT INTO init_folders (folder, used) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET used = ?2",
        (folder.to_string_lossy(), now.as_millisecond()),
    )?;
    let sql = "UPDATE init_folders SET used = NULL WHERE folder IN
               (SELECT folder FROM init_folders WHERE used NOTNULL ORDER BY used DESC LIMIT -1 OFFSET ?)";
    db.run(sql, [MOST_USED])?;
    prune(db)
}

/// Replaces the list of projects that were found inside `within`, a folder that the person added.
pub fn set_found(db: &Connection, within: &Path, found: &[PathBuf]) -> Result<()> {
    let found = found.iter().filter_map(|folder| folder.to_str()).collect_vec();
    let arguments = (within.to_string_lossy(), serde_json::to_string(&found)?);
    let sql = "UPDATE init_folders SET found_in = NULL WHERE found_in = ?1 AND folder NOT IN (SELECT value FROM json_each(?2))";
    db.run(sql, arguments.clone())?;
    // Insert only if `within` is still an added folder: the person may have removed it during the
    // search.
    let sql = "INSERT INTO init_folders (folder, found_in) SELECT value, ?1 FROM json_each(?2)
               WHERE EXISTS (SELECT 1 FROM init_folders WHERE folder = ?1 AND added)
               ON CONFLICT DO UPDATE SET found_in = ?1 WHERE found_in ISNULL";
    db.run(sql, arguments)?;
    prune(db)
}

/// Forgets what is known about a folder that no longer exists. If the person added the folder, it
/// stays on the list.
pub fn note_gone(db: &Connection, folder: &Path) -> Result<()> {
    let sql = "UPDATE init_folders SET found_in = NULL, used = NULL, outcome = NULL, since = NULL
               WHERE folder = ? AND coalesce(found_in, used, outcome) NOTNULL";
    db.run(sql, [folder.to_string_lossy()])?;
    set_found(db, folder, &[])
}

pub fn remove(db: &Connection, folder: &Path) -> Result<()> {
    let name = folder.to_string_lossy();
    let sql = "SELECT added, found_in FROM init_folders WHERE folder = ?";
    match db.row::<(bool, Option<String>)>(sql, [&name])? {
        None => {
            let cause = format!("{name:.200} is not watched.");
            Err(Error::not_found(cause, "`baton workspace list` shows what is.").into())
        }
        Some((false, Some(within))) => {
            let cause = format!("{name} is watched because it lies in {within}.");
            let next_step = "Remove that folder, or name this one in a .ignore file there.";
            Err(Error::invalid(cause, next_step).into())
        }
        Some(_) => {
            db.run("UPDATE init_folders SET added = 0, used = NULL WHERE folder = ?", [&name])?;
            set_found(db, folder, &[])
        }
    }
}

fn prune(db: &Connection) -> Result<()> {
    db.run("DELETE FROM init_folders WHERE NOT added AND found_in ISNULL AND used ISNULL", [])?;
    let sql = "DELETE FROM init_quarantine WHERE folder NOT IN (SELECT folder FROM init_folders WHERE outcome NOTNULL)";
    db.run(sql, [])?;
    db.run("DELETE FROM init_versions WHERE folder NOT IN (SELECT folder FROM init_folders)", [])
}
