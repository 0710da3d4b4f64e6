//! Quarantine: instruction files that the security scan withholds from agents until the person
//! releases them in the review queue.
//!
//! A release applies to a file's exact contents, at any path, so an edited file is scanned again.
//! Review items have random ids instead of content hashes, because ids go into log headers, which
//! can never be erased.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use baton_api::limits::INSTRUCTION_FILE;
use baton_api::review::{ReviewAction, ReviewKind, ReviewSide};
use baton_api::{Error, printable};
use baton_log::{Header, Id};
use baton_workspace::init::{Quarantined, content_hash};
use itertools::Itertools;
use jiff::Timestamp;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::QuarantineId;
use super::Watching;
use super::memory_files::MemoryFiles;
use crate::kernel::boundary::Gate;
use crate::kernel::ids::TypedId;
use crate::kernel::record::Restore;
use crate::kernel::record::{self, Record, Revision};
use crate::kernel::review::{self, Description, QueueItem, Reviewer, Verdict, shown};
use crate::kernel::sql::{self, Sql};
use crate::kernel::{Result, Tx, workspace};

#[derive(Debug, Serialize, Deserialize)]
pub struct Release {
    hash: String,
    /// `false` undoes an earlier release.
    released: bool,
}

impl Record for Release {
    const KIND: &'static str = "release/1";
    const NOT_IMPORTED: Option<&'static str> = Some("releases from quarantine");
    const ERASABLE: bool = false;
    const ON_RESTORE: Option<Restore> = Some(Restore::WithdrawalReplacing(Self::KIND));

    fn outlasts_restore(&self, _: &Connection, _: Id) -> Result<bool> {
        Ok(!self.released)
    }

    fn project(&self, db: &Connection, entry: Id, header: &Header) -> Result<()> {
        db.run(
            "INSERT INTO view_releases VALUES (?, ?, ?, ?)",
            (header.subject, entry, &self.hash, self.released),
        )
    }
}

impl Release {
    fn append(self, tx: &Tx<'_>, queued: &QueueItem) -> Result<Id> {
        let sql = "SELECT folder FROM init_quarantine WHERE hash = ?";
        let holders: Vec<String> = tx.db.column(sql, [&self.hash])?;
        holders.iter().for_each(|it| tx.shared.state::<MemoryFiles>().distrust(Path::new(it)));
        tx.shared.state::<Watching>().request(holders.into_iter().map(PathBuf::from));
        tx.append(Revision::next::<Self>(tx.db, queued.subject)?.within(queued.workspace), &self)
    }
}

/// The content hashes of the files that the person has released. If two devices disagree about a
/// file, it stays in quarantine.
pub fn released(db: &Connection) -> Result<BTreeSet<String>> {
    let sql = "SELECT hash FROM view_releases CROSS JOIN heads USING (subject, entry) GROUP BY subject HAVING min(released)";
    Ok(db.column(sql, [])?.into_iter().collect())
}

/// Replaces the stored list of a folder's quarantined files, and returns whether it changed. A
/// released file keeps its row, so that the release can be undone.
pub fn keep(db: &Connection, folder: &Path, files: &[Quarantined], now: Timestamp) -> Result<bool> {
    let (folder, released, before) = (folder.to_string_lossy(), released(db)?, db.total_changes());
    let sql = "SELECT id, path, hash FROM init_quarantine WHERE folder = ?";
    for (id, path, hash) in db.rows::<(Id, String, String)>(sql, [&folder])? {
        let is_withheld = files.iter().any(|file| file.path == path && file.hash == hash);
        // If the person undid a release while this scan was running, the scan still saw the file as
        // released. Keep the row, or the reopened review item would vanish.
        let was_released =
            db.value::<Id>("SELECT entry FROM view_releases WHERE subject = ?", [id])?.is_some();
        let is_reopened = || was_released && still_holds(&Path::new(&*folder).join(&path), &hash);
        if !is_withheld && !released.contains(&hash) && !is_reopened() {
            db.run("DELETE FROM init_quarantine WHERE id = ?", [id])?;
        }
    }
    for file in files {
        let sql = "INSERT OR IGNORE INTO init_quarantine SELECT ?, folder, ?, ?, ?, ? FROM init_folders WHERE folder = ?";
        let row = (Id::random(), &file.path, &file.hash, now.as_millisecond(), text(file), &folder);
        db.run(sql, row)?;
    }
    Ok(db.total_changes() != before)
}

/// The review item by which the person can release a file, whether it is open or dismissed.
pub fn review_item(
    db: &Connection,
    folder: &Path,
    file: &Quarantined,
) -> Result<Option<QueueItem>> {
    let sql = "SELECT id, time FROM init_quarantine WHERE folder = ? AND path = ? AND hash = ?";
    let row = db.row::<(Id, i64)>(sql, (folder.to_string_lossy(), &file.path, &file.hash))?;
    row.map(|(id, unix_ms)| queued(db, id, folder, unix_ms)).transpose()
}

/// Instructions for getting a file out of quarantine. They include the review item's id, because a
/// dismissed item is no longer in the queue.
pub fn release_instructions(db: &Connection, queued: &QueueItem) -> Result<String> {
    let item = queued.id().show();
    Ok(if review::is_dismissed(db, queued)? {
        format!(
            "Remove that text, or have a person reopen its dismissed review with `baton review undo {item}` and approve it."
        )
    } else {
        format!(
            "Remove that text, or have a person read it with `baton review show {item}` and approve it."
        )
    })
}

fn queued(db: &Connection, id: Id, folder: &Path, unix_ms: i64) -> Result<QueueItem> {
    let workspace = workspace::containing(db, folder)?;
    Ok(QueueItem {
        kind: ReviewKind::Quarantine,
        workspace,
        subject: id,
        records: vec![id],
        unix_ms,
    })
}

fn still_holds(file: &Path, hash: &str) -> bool {
    let is_small = |file: Metadata| file.is_file() && file.len() <= INSTRUCTION_FILE.bytes as u64;
    file.metadata().is_ok_and(is_small)
        && fs::read(file).is_ok_and(|bytes| content_hash(&bytes) == hash)
}

/// The text that the person reviews: the scan's findings, then the file with its hidden content
/// revealed.
fn text(file: &Quarantined) -> String {
    let findings = file.findings.iter().map(|one| format!("Line {}: {}", one.line, one.message));
    let findings = findings.map(|finding| printable(&finding)).join("\n");
    format!("{findings}\n\n{}", shown::text(&file.revealed))
}

pub struct Quarantine;

impl Reviewer for Quarantine {
    fn kind(&self) -> ReviewKind {
        ReviewKind::Quarantine
    }

    fn actions(&self) -> &'static [ReviewAction] {
        &[ReviewAction::Approve]
    }

    fn find(&self, gate: &Gate<'_>) -> Result<Vec<QueueItem>> {
        let released = released(gate.db)?;
        let sql = "SELECT id, folder, hash, time FROM init_quarantine";
        let mut queue = Vec::new();
        for (id, folder, hash, unix_ms) in gate.db.rows::<(Id, String, String, i64)>(sql, [])? {
            if !released.contains(&hash) {
                queue.push(queued(gate.db, id, Path::new(&folder), unix_ms)?);
            }
        }
        Ok(queue)
    }

    fn describe(&self, gate: &Gate<'_>, queued: &QueueItem) -> Result<Description> {
        let sql = "SELECT folder, path, text FROM init_quarantine WHERE id = ?";
        let Some((folder, path, text)) =
            gate.db.row::<(String, String, String)>(sql, [queued.subject])?
        else {
            let title = "A file that is no longer withheld here".to_owned();
            return Ok(Description { title, about_id: None, sides: Vec::new() });
        };
        let side = ReviewSide {
            record_id: QuarantineId(queued.subject).show(),
            agent: "scan".to_owned(),
            device: None,
            created_at: sql::time(queued.unix_ms),
            text,
        };
        let title = printable(&Path::new(&folder).join(path).to_string_lossy());
        Ok(Description { title, about_id: None, sides: vec![side] })
    }

    fn settle(&self, tx: &Tx<'_>, queued: &QueueItem, _: &Verdict) -> Result<Vec<Id>> {
        let hash =
            tx.db.value("SELECT hash FROM init_quarantine WHERE id = ?", [queued.subject])?;
        let hash = hash.ok_or_else(|| QuarantineId(queued.subject).unknown())?;
        Ok(vec![Release { hash, released: true }.append(tx, queued)?])
    }

    fn undo(&self, tx: &Tx<'_>, queued: &QueueItem, _: &[Id]) -> Result<()> {
        let current = record::current::<Release>(tx.db, queued.subject)?.pop();
        let current = current.ok_or_else(|| Error::internal("A release is missing"))?;
        Release { released: false, ..current.record }.append(tx, queued).map(drop)
    }
}
