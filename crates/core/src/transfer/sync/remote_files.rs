//! A cache of a remote's file list, with the result of reading each file. A file is downloaded
//! again only if it has changed or is due for a retry.

use std::collections::{BTreeMap, HashSet};

use baton_api::sync::Unread;
use baton_log::Id;
use baton_sync::{Contents, File, FileKind, Listed, Refusal};
use itertools::Itertools;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::receipts::Posted;
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReadResult {
    Pack(Contents),
    /// A file with the list of paired devices, with its digest if a current member signed it.
    #[serde(rename = "bulletin")]
    RosterFile(Option<Id>),
    Part,
    Receipts(Vec<Posted>),
    /// The file is damaged or forged, so reading it again would not help. Holds the reason.
    #[serde(rename = "spoilt")]
    Damaged(String),
    /// The file cannot be used yet. It is tried again once the fingerprint `mark`, of the list of
    /// paired devices or the log, is out of date.
    Deferred {
        reason: String,
        refused: bool,
        mark: Id,
    },
}

impl ReadResult {
    /// The result for a file that was refused. `roster` is the fingerprint of the device list and
    /// keys that it was tried with.
    pub fn refused(refusal: &Refusal, roster: Id) -> Self {
        let reason = refusal.to_string();
        match refusal {
            Refusal::Locked | Refusal::Foreign | Refusal::TooNew(_) => {
                Self::Deferred { reason, refused: true, mark: roster }
            }
            // There is no way to notice that a file's permissions were fixed, so use a mark that
            // never matches and always retry.
            Refusal::Forbidden => Self::Deferred { reason, refused: true, mark: Id::NONE },
            _ => Self::Damaged(reason),
        }
    }

    pub fn unread(&self, file: &str) -> Option<Unread> {
        let (reason, refused) = match self {
            Self::Damaged(reason) => (reason.clone(), true),
            Self::Deferred { reason, refused, .. } => (reason.clone(), *refused),
            _ => return None,
        };
        Some(Unread { file: file.to_owned(), reason, refused })
    }
}

pub struct RemoteFiles {
    remote: String,
    files: BTreeMap<String, (File, Option<ReadResult>)>,
}

/// The path, change stamp and read result of each file that the remote had at the last sync.
pub fn remembered(db: &Connection, remote: &str) -> Result<Vec<(String, String, ReadResult)>> {
    let sql = "SELECT path, stamp, reading FROM sync_files WHERE remote = ? ORDER BY path";
    let rows = db.rows::<(String, String, String)>(sql, [remote])?.into_iter();
    Ok(rows
        .filter_map(|(path, stamp, json)| Some((path, stamp, serde_json::from_str(&json).ok()?)))
        .collect())
}

pub fn remembered_paths(db: &Connection, remote: &str) -> Result<Vec<String>> {
    db.column("SELECT path FROM sync_files WHERE remote = ?", [remote])
}

/// The labels of the intact artefact parts that the remote had at the last sync.
pub fn remembered_parts(db: &Connection, remote: &str) -> Result<HashSet<String>> {
    let parts =
        remembered(db, remote)?.into_iter().filter(|(.., result)| *result == ReadResult::Part);
    let files =
        parts.filter_map(|(path, stamp, _)| File::recognise(Listed { path, size: 0, stamp }));
    Ok(files.map(|file| file.label).collect())
}

pub fn forget_all(call: &Call, remote: String) -> Result<()> {
    call.write_aside(move |tx| tx.db.run("DELETE FROM sync_files WHERE remote = ?", [remote]))
}

impl RemoteFiles {
    pub fn new(call: &Call, remote: String, listing: Vec<Listed>) -> Result<Self> {
        let files = listing.into_iter().filter_map(File::recognise);
        let files = files.map(|file| (file.path().to_owned(), (file, None))).collect();
        let mut remote_files = Self { remote, files };
        let mut gone = Vec::new();
        for (path, stamp, result) in call.read(|db| remembered(db, &remote_files.remote))? {
            match remote_files.files.get_mut(&path) {
                Some((file, slot)) if file.listed.stamp == stamp => *slot = Some(result),
                _ => gone.push(path),
            }
        }
        remote_files.forget_results(call, gone)?;
        Ok(remote_files)
    }

    pub fn all(&self) -> impl Iterator<Item = (&File, Option<&ReadResult>)> {
        self.files.values().map(|(file, result)| (file, result.as_ref()))
    }

    pub fn read(&self) -> impl Iterator<Item = (&File, &ReadResult)> {
        self.all().filter_map(|(file, result)| Some((file, result?)))
    }

    /// The files of one kind that should be read, in order of their numbers: those not read yet,
    /// and deferred ones whose fingerprint is not among the current `marks`.
    pub fn due(&self, kind: FileKind, marks: &[Id]) -> Vec<File> {
        let is_due = |result: &ReadResult| matches!(result, ReadResult::Deferred { mark, .. } if !marks.contains(mark));
        let due =
            self.all().filter(|(file, result)| file.kind == kind && result.is_none_or(is_due));
        due.map(|(file, _)| file.clone()).sorted_by_key(File::number).collect()
    }

    pub fn unread(&self) -> Vec<Unread> {
        self.read().filter_map(|(file, result)| result.unread(file.path())).collect()
    }

    pub fn note(&mut self, call: &Call, file: File, result: ReadResult) -> Result<()> {
        let (path, stamp) = (file.path().to_owned(), file.listed.stamp.clone());
        let row = (self.remote.clone(), path.clone(), stamp, serde_json::to_string(&result)?);
        call.write_aside(move |tx| tx.db.run("REPLACE INTO sync_files VALUES (?, ?, ?, ?)", row))?;
        self.files.insert(path, (file, Some(result)));
        Ok(())
    }

    pub fn remove(&mut self, call: &Call, paths: Vec<String>) -> Result<()> {
        paths.iter().for_each(|path| _ = self.files.remove(path));
        self.forget_results(call, paths)
    }

    fn forget_results(&self, call: &Call, paths: Vec<String>) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let (remote, sql) =
            (self.remote.clone(), "DELETE FROM sync_files WHERE remote = ? AND path = ?");
        call.write_aside(move |tx| {
            paths.iter().try_for_each(|path| tx.db.run(sql, (&remote, path)))
        })
    }
}
