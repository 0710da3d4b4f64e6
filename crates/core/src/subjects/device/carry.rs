//! Whether a device syncs a project's traces, snapshots and unpushed commits.
//!
//! Each device chooses for itself. The choice is a log entry, so that the others can say why nothing has come.

use baton_log::{Header, Id, WriterId};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use crate::kernel::record::{Record, Restore, Revision};
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result, Tx};

pub const VIEWS: &str =
    "CREATE TABLE view_carry (entry BLOB PRIMARY KEY, subject BLOB NOT NULL, writer BLOB NOT NULL,
                             workspace BLOB NOT NULL, is_on INTEGER NOT NULL) WITHOUT ROWID;";

/// Whether the device that signed this entry syncs a project's traces and uncommitted work.
#[derive(Debug, Serialize, Deserialize)]
pub struct Carry {
    on: bool,
}

impl Record for Carry {
    const KIND: &'static str = "carry/1";
    const ERASABLE: bool = false;
    const ON_RESTORE: Option<Restore> = Some(Restore::WithdrawalReplacing(Self::KIND));

    fn outlasts_restore(&self, _: &Connection, _: Id) -> Result<bool> {
        Ok(!self.on)
    }

    fn project(&self, db: &Connection, entry: Id, header: &Header) -> Result<()> {
        let row = (entry, header.subject, header.writer.0, header.workspace, self.on);
        db.run("INSERT INTO view_carry VALUES (?, ?, ?, ?, ?)", row)
    }
}

/// Sets whether this device syncs the traces and uncommitted work of the call's project.
pub fn set(tx: &Tx<'_>, on: bool) -> Result<()> {
    let mut standing = turned_on(tx.db, own(tx))?;
    standing.retain(|(_, workspace)| tx.place.members.contains(workspace));
    let due = match (on, standing.is_empty()) {
        (true, true) => vec![(Id::random(), tx.place.id)],
        (true, false) => Vec::new(),
        (false, _) => standing,
    };
    for (subject, workspace) in due {
        tx.append(Revision::next::<Carry>(tx.db, subject)?.within(workspace), &Carry { on })?;
    }
    Ok(())
}

/// The workspaces whose traces and uncommitted work this device syncs.
pub fn workspaces(db: &Connection, call: &Call) -> Result<Vec<Id>> {
    Ok(turned_on(db, own(call))?.into_iter().map(|(_, workspace)| workspace).collect())
}

/// Whether the paired device that has this signing key syncs the traces and uncommitted work of the call's project.
pub fn is_on_for(db: &Connection, call: &Call, writer: WriterId) -> Result<bool> {
    let state = call.syncing().state()?;
    let device = |writer: WriterId| state.roster.device_of(&writer.fingerprint());
    let standing = turned_on(db, |signer| device(signer) == device(writer))?;
    Ok(standing.iter().any(|(_, workspace)| call.place.members.contains(workspace)))
}

fn own(call: &Call) -> impl Fn(WriterId) -> bool {
    let (present, earlier) = (call.shared.signer().id(), call.shared.own_writers());
    move |writer| writer == present || earlier.contains(&writer)
}

/// The log subject and the workspace of each current choice to sync traces and uncommitted work, among those signed by
/// the keys that `is_meant` accepts.
fn turned_on(db: &Connection, is_meant: impl Fn(WriterId) -> bool) -> Result<Vec<(Id, Id)>> {
    let sql = "SELECT writer, subject, workspace FROM view_carry CROSS JOIN heads USING (subject, entry) WHERE is_on";
    let rows = db.rows::<([u8; 32], Id, Id)>(sql, [])?.into_iter();
    Ok(rows
        .filter(|row| is_meant(WriterId(row.0)))
        .map(|(_, subject, workspace)| (subject, workspace))
        .collect())
}
