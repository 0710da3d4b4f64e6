//! Archiving, which takes a work item out of lists and briefs without finishing it.

use baton_log::{Header, Id};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::CheckpointId;
use crate::kernel::Result;
use crate::kernel::boundary::WorkId;
use crate::kernel::record::Record;
use crate::kernel::sql::Sql;

/// The id under which the log records each time that a work item is archived, so that a later
/// record replaces an earlier one.
pub fn subject(work: WorkId) -> Id {
    Id::derive("work-archive", &[&work.0.0])
}

/// The log entry that archives a work item, listing its latest checkpoints at that moment. A newer
/// checkpoint is not in the list, so writing one takes the work item out of the archive.
#[derive(Debug, Serialize, Deserialize)]
pub struct Archive {
    pub heads: Vec<CheckpointId>,
}

impl Record for Archive {
    const KIND: &'static str = "work-archive/1";
    const ERASABLE: bool = false;

    fn project(&self, db: &Connection, entry: Id, header: &Header) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO view_archived VALUES (?, ?, ?)";
        self.heads.iter().try_for_each(|head| db.run(sql, (head, header.subject, entry)))
    }
}
