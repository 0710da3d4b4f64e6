//! Protects the person's decisions about facts: an agent can only propose a change to a protected
//! version.
//!
//! A version is protected if it is pinned or settled. The person settles a version by writing,
//! merging, keeping, approving, re-verifying or deleting it. This is computed from the log, so
//! undoing the decision also lifts the protection.

use baton_log::Id;
use rusqlite::Connection;

use super::fact::Fact;
use crate::kernel::record::Revision;
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result, agent};

impl Fact {
    /// Whether only the person may replace or delete this version.
    pub fn is_protected(&self, db: &Connection) -> Result<bool> {
        if self.pinned {
            return Ok(true);
        }
        let Some(settled_at) = self.settled_at(db)? else { return Ok(false) };
        // Unpinning after the version was settled lets agents change it again. The unpin that
        // undoing a review writes does not count, since the person did not ask for that.
        let sql = r#"SELECT entry FROM view_fact_marks WHERE fact = ? AND mark = '{"pinned":false}' AND time >= ?
                     AND entry NOT IN (SELECT child FROM parents WHERE parent IN (SELECT target FROM view_annulments))"#;
        Ok(db.value::<Id>(sql, (self.id, settled_at))?.is_none())
    }

    /// Whether the caller needs the person's review to change this version. Fails if the caller's
    /// grant forbids the change anyway, since a review would not help then.
    pub fn is_protected_from(&self, db: &Connection, call: &Call) -> Result<bool> {
        let change = Revision::of(self.header.subject).within(self.header.workspace);
        call.caller.permit_global_write(db, &change)?;
        Ok(!call.caller.is_person() && self.is_protected(db)?)
    }

    /// When the person last settled this version, in milliseconds since 1970.
    fn settled_at(&self, db: &Connection) -> Result<Option<i64>> {
        let sql = r#"SELECT entry FROM (
                         SELECT entry FROM view_successions WHERE successor = ?1 AND entry != ?1
                         UNION SELECT entry FROM view_successions WHERE parent = ?1 AND successor IS NULL
                         UNION SELECT entry FROM view_fact_marks WHERE fact = ?1 AND mark = '"reverified"')
                     WHERE entry NOT IN (SELECT target FROM view_annulments)"#;
        let mut acts = Vec::from_iter((!self.version.imported).then(|| self.header.clone()));
        for entry in db.column::<Id>(sql, [self.id])? {
            acts.extend(baton_log::header(db, entry)?);
        }
        let person = agent::person();
        Ok(acts.iter().filter(|act| act.agent == person).map(|act| act.unix_ms).max())
    }
}
