//! One action is often checked more than once on its way: by the agent, and then by each hook that its client runs.
//! The first check uses the approval up. For a short while after, each hook lets that action pass once.

use baton_log::{Id, Migration};
use jiff::SignedDuration;
use rusqlite::Connection;

use super::Exact;
use crate::call::Tx;
use crate::sql::{IdList, Sql};
use crate::{Call, Result, ids};

pub const MIGRATION: Migration = Migration {
    name: "approval/1",
    sql: "CREATE TABLE passages (request BLOB, hook TEXT, agent BLOB NOT NULL, workspace BLOB NOT NULL,
                                 action BLOB NOT NULL, ends INTEGER NOT NULL, PRIMARY KEY (request, hook)) WITHOUT ROWID;",
};

const LASTS: SignedDuration = SignedDuration::from_mins(15);

/// Notes that an approval has just been used, by this hook or by the agent's own check.
pub fn begin(tx: &Tx<'_>, request: Id, action: &Exact, hook: Option<&str>) -> Result<()> {
    tx.db.run("DELETE FROM passages WHERE ends <= ?", [tx.now.as_millisecond()])?;
    let (hook, ends) = (hook.unwrap_or_default(), (tx.now + LASTS).as_millisecond());
    let row = (request, hook, tx.caller.id, tx.place.id, action.fingerprint(), ends);
    tx.db.run("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?)", row)
}

/// The approval under which this action is on its way, if it has yet to pass this hook.
pub fn awaiting(db: &Connection, call: &Call, action: &Exact, hook: &str) -> Result<Option<Id>> {
    let sql = "SELECT request FROM passages WHERE agent = ? AND action = ? AND ends > ?
               AND workspace IN (SELECT unhex(value) FROM json_each(?)) GROUP BY request HAVING NOT max(hook = ?)";
    let now = call.now.as_millisecond();
    db.value(sql, (call.caller.id, action.fingerprint(), now, IdList(&call.place.members), hook))
}

/// Takes the action past this hook, and gives the approval's id.
pub fn pass(tx: &Tx<'_>, action: &Exact, hook: &str) -> Result<Option<String>> {
    let Some(request) = awaiting(tx.db, tx, action, hook)? else { return Ok(None) };
    let sql = "INSERT INTO passages SELECT request, ?, agent, workspace, action, ends FROM passages WHERE request = ? LIMIT 1";
    tx.db.run(sql, (hook, request))?;
    Ok(Some(ids::APPROVAL.show(request)))
}
