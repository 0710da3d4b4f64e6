//! Lets one approved action through all the checks that precede it. The agent may check the action
//! itself, and then each of its client's hooks checks it again. The first check uses up the
//! approval; for a short time afterwards, each other hook also lets the action pass once.

use baton_log::Migration;
use jiff::SignedDuration;
use rusqlite::Connection;

use super::ApprovalId;
use super::ExactAction;
use crate::kernel::ids::TypedId;
use crate::kernel::sql::{IdList, Sql};
use crate::kernel::{Call, Result, Tx};

pub const MIGRATION: Migration = Migration {
    name: "approval/1",
    sql: "CREATE TABLE passages (request BLOB, hook TEXT, agent BLOB NOT NULL, workspace BLOB NOT NULL,
                                 action BLOB NOT NULL, ends INTEGER NOT NULL, PRIMARY KEY (request, hook)) WITHOUT ROWID;",
};

const LASTS: SignedDuration = SignedDuration::from_mins(15);

/// Records that an approval has just been used by `hook` or, if that is `None`, by the agent's own
/// check. This starts the period in which other hooks let the action pass.
pub fn begin(
    tx: &Tx<'_>,
    request: ApprovalId,
    action: &ExactAction,
    hook: Option<&str>,
) -> Result<()> {
    tx.db.run("DELETE FROM passages WHERE ends <= ?", [tx.now.as_millisecond()])?;
    let (hook, ends) = (hook.unwrap_or_default(), (tx.now + LASTS).as_millisecond());
    let row = (request, hook, tx.caller.id, tx.place.id, action.fingerprint(), ends);
    tx.db.run("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?)", row)
}

/// The id of a recently used approval for this action, if `hook` has not yet let the action pass.
pub fn recently_used_for(
    db: &Connection,
    call: &Call,
    action: &ExactAction,
    hook: &str,
) -> Result<Option<ApprovalId>> {
    let sql = "SELECT request FROM passages WHERE agent = ? AND action = ? AND ends > ?
               AND workspace IN (SELECT unhex(value) FROM json_each(?)) GROUP BY request HAVING NOT max(hook = ?)";
    let now = call.now.as_millisecond();
    db.value(sql, (call.caller.id, action.fingerprint(), now, IdList(&call.place.members), hook))
}

/// Lets the action pass `hook` under a recently used approval, records that, and returns the
/// approval's id. `None` if there is no such approval or this hook has already used it.
pub fn pass(tx: &Tx<'_>, action: &ExactAction, hook: &str) -> Result<Option<String>> {
    let Some(request) = recently_used_for(tx.db, tx, action, hook)? else { return Ok(None) };
    let sql = "INSERT INTO passages SELECT request, ?, agent, workspace, action, ends FROM passages WHERE request = ? LIMIT 1";
    tx.db.run(sql, (hook, request))?;
    Ok(Some(request.show()))
}
