//! The record that a handoff was accepted.

use baton_log::{Header, Id};
use itertools::Itertools;
use jiff::SignedDuration;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::HandoffId;
use crate::kernel::Result;
use crate::kernel::boundary::BoundaryId;
use crate::kernel::boundary::WorkId;
use crate::kernel::record::Restore;
use crate::kernel::record::{self, Record, Stored};
use crate::kernel::sql::Sql;
use crate::subjects::work;

/// How long the agent that accepts a handoff keeps its access to the work that came with it.
pub const BOUNDARY_LIFETIME: SignedDuration = SignedDuration::from_hours(30 * 24);

#[derive(Debug, Serialize, Deserialize)]
pub struct Acceptance {
    pub session_id: String,
    /// The work item that the acceptor's new session is linked to.
    pub work: Option<WorkId>,
    pub boundary: BoundaryId,
}

impl Record for Acceptance {
    const KIND: &'static str = "handoff-accepted/1";
    const ON_RESTORE: Option<Restore> = Some(Restore::Withdrawal);

    fn project(&self, db: &Connection, entry: Id, header: &Header) -> Result<()> {
        db.run("INSERT INTO view_acceptances VALUES (?, ?)", [header.subject, entry])?;
        self.work.map_or(Ok(()), |work| work::link(db, entry, header, &self.session_id, work))
    }
}

impl Acceptance {
    /// The acceptances of a handoff, without duplicates. One acceptance can be in the log twice:
    /// restoring a backup signs it again, and a sync may then bring back the original.
    pub fn all_of(db: &Connection, handoff: HandoffId) -> Result<Vec<Stored<Self>>> {
        let stored = record::current::<Self>(db, handoff)?;
        Ok(stored.into_iter().unique_by(|stored| stored.record.boundary).collect())
    }
}
