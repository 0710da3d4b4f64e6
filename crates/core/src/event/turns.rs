//! What is remembered of each conversation between its hooks. It is true of this machine only.

use baton_api::event::Hook;
use baton_log::{Id, Migration};
use baton_workspace::TreeState;
use jiff::SignedDuration;
use rusqlite::Connection;

use crate::call::Tx;
use crate::sql::Sql;
use crate::{Call, Result};

pub const MIGRATIONS: &[Migration] = &[Migration {
    name: "event/1",
    sql: "CREATE TABLE turns (seat BLOB, conversation BLOB, time INTEGER NOT NULL, tree BLOB, greeted_by TEXT,
                              greeted INTEGER, asked INTEGER, PRIMARY KEY (seat, conversation)) WITHOUT ROWID;",
}, Migration { name: "event/2", sql: "ALTER TABLE turns ADD COLUMN first_commit TEXT" }];

/// A client runs all the hooks of one event within this.
const TOGETHER: SignedDuration = SignedDuration::from_secs(10);
/// Asking costs the person a turn of the model.
const BETWEEN_ASKS: SignedDuration = SignedDuration::from_mins(15);
const KEPT: SignedDuration = SignedDuration::from_hours(30 * 24);

#[derive(Clone, Copy)]
pub struct Conversation {
    seat: Id,
    id: Id,
}

impl Conversation {
    pub fn of(call: &Call, hook: &Hook) -> Self {
        let id = Id::derive("conversation", &[hook.conversation.as_bytes()]);
        Self { seat: crate::work::seat(call), id }
    }

    /// Whether this hook is the one to greet it: a client may run two for the same start.
    pub fn claim_greeting(self, tx: &Tx<'_>, hook: &str) -> Result<bool> {
        tx.db.run("DELETE FROM turns WHERE time < ?", [(tx.now - KEPT).as_millisecond()])?;
        let sql = "INSERT INTO turns (seat, conversation, time, greeted, greeted_by) VALUES (?1, ?2, ?3, ?3, ?4)
                   ON CONFLICT DO UPDATE SET time = ?3, greeted = ?3, greeted_by = ?4
                   WHERE greeted ISNULL OR greeted_by = ?4 OR abs(?3 - greeted) > ?5";
        let together = TOGETHER.as_millis() as i64;
        tx.db.run(sql, (self.seat, self.id, tx.now.as_millisecond(), hook, together))?;
        Ok(tx.db.changes() > 0)
    }

    /// Whether the tree differs from when this turn began, if that is known.
    pub fn has_changed(self, db: &Connection, tree: &TreeState) -> Result<Option<bool>> {
        let sql =
            "SELECT tree != ? FROM turns WHERE seat = ? AND conversation = ? AND tree NOTNULL";
        db.value(sql, (fingerprint(tree)?, self.seat, self.id))
    }

    /// Notes the tree that the next turn begins with.
    pub fn begin_turn(self, tx: &Tx<'_>, tree: &TreeState) -> Result<()> {
        let sql = "INSERT INTO turns (seat, conversation, time, tree, first_commit) VALUES (?1, ?2, ?3, ?4, ?5)
                   ON CONFLICT DO UPDATE SET time = ?3, tree = ?4, first_commit = coalesce(first_commit, ?5)";
        tx.db.run(
            sql,
            (self.seat, self.id, tx.now.as_millisecond(), fingerprint(tree)?, &tree.commit),
        )
    }

    /// The commit that was checked out when it began.
    pub fn first_commit(self, db: &Connection) -> Result<Option<String>> {
        let sql = "SELECT first_commit FROM turns WHERE seat = ? AND conversation = ? AND first_commit NOTNULL";
        db.value(sql, (self.seat, self.id))
    }

    /// Whether a checkpoint may be asked for now, which then counts as done. All of a seat's conversations share the wait.
    pub fn claim_ask(self, tx: &Tx<'_>) -> Result<bool> {
        let sql = "UPDATE turns SET asked = ?3 WHERE seat = ?1 AND conversation = ?2
                   AND NOT EXISTS (SELECT 1 FROM turns WHERE seat = ?1 AND abs(?3 - asked) < ?4)";
        let between = BETWEEN_ASKS.as_millis() as i64;
        tx.db.run(sql, (self.seat, self.id, tx.now.as_millisecond(), between))?;
        Ok(tx.db.changes() > 0)
    }
}

fn fingerprint(tree: &TreeState) -> Result<Id> {
    Ok(Id::derive("tree", &[&serde_json::to_vec(tree)?]))
}
