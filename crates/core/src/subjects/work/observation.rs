//! What release 0.1's hooks saw of a worktree. Traces have taken its place, but stored entries are still read.

use baton_log::{Header, Id};
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::kernel::Result;
use crate::kernel::record::Record;
use crate::kernel::sql::Sql;

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Observation {
    pub worktree: String,
    pub branch: Option<String>,
    pub commit: Option<String>,
    /// The files with uncommitted changes.
    pub files: Vec<String>,
    pub omitted: usize,
    /// Some of the files changed by commits since the conversation began.
    pub committed: Vec<String>,
}

impl Record for Observation {
    const KIND: &'static str = "observation/1";
    const NOT_IMPORTED: Option<&'static str> = Some("observations");

    fn project(&self, db: &Connection, entry: Id, header: &Header) -> Result<()> {
        let Header { subject, workspace, agent, unix_ms, .. } = header;
        let row = params![entry, subject, workspace, agent, unix_ms, self.branch, self.worktree];
        db.run("INSERT INTO view_observations VALUES (?, ?, ?, ?, ?, ?, ?)", row)
    }
}
