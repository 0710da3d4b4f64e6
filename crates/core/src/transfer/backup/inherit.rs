//! What a restored store takes over from the store that it replaces, so that restoring a backup
//! does not undo an erasure or bring back a revoked permission.
//!
//! These entries cannot be copied as they are, because the backup lacks the entries before them in
//! their hash chains. Each is signed again as a new entry.

use std::path::Path;

use baton_log::{Draft, Entry, Id};
use itertools::Itertools;
use rusqlite::params_from_iter;
use rusqlite::types::Value;

use crate::kernel::record::Restore;
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result, Subjects, Tx, erasure, views};
use crate::transfer::intake;

pub struct Inheritance {
    entries: Vec<Inherited>,
    rows: Vec<(&'static str, Vec<Value>)>,
}

struct Inherited {
    kind: &'static str,
    how: Restore,
    entry: Entry,
}

impl Inheritance {
    pub fn read(database: &Path, subjects: Subjects) -> Result<Self> {
        let db = super::database::open(database)?;
        let mut inheritance = Self { entries: Vec::new(), rows: Vec::new() };
        for kind in subjects.kinds() {
            let Some(how) = kind.on_restore else { continue };
            for head in db.column::<Id>("SELECT entry FROM heads WHERE kind = ?", [kind.name])? {
                if let Some(entry) = baton_log::get(&db, head)?
                    && (kind.outlasts_restore)(&db, &entry)?
                {
                    inheritance.entries.push(Inherited { kind: kind.name, how, entry });
                }
            }
        }
        for &table in subjects.iter().flat_map(|subject| subject.restored_tables) {
            // A damaged store from an earlier release was never migrated, so it may lack the table.
            if !db.table_exists(None, table)? {
                continue;
            }
            // `pragma_table_info` omits generated columns, which cannot be inserted into.
            let names = db.column::<String>("SELECT name FROM pragma_table_info(?)", [table])?;
            let names = names.iter().map(|name| format!("[{name}]")).join(", ");
            let mut statement = db.prepare(&format!("SELECT {names} FROM {table}"))?;
            let columns = statement.column_count();
            for row in statement.query_map([], |row| (0..columns).map(|n| row.get(n)).collect())? {
                inheritance.rows.push((table, row?));
            }
        }
        Ok(inheritance)
    }

    /// Writes the inherited rows and entries into the restored store. Returns how many erasures and
    /// withdrawn permissions the backup lacked.
    pub fn apply(self, call: &Call) -> Result<usize> {
        let mut applied = 0;
        intake::then_reconcile(call, || {
            applied = call.write_aside(move |tx| {
                for (table, row) in self.rows {
                    let sql = format!(
                        "REPLACE INTO {table} VALUES ({})",
                        row.iter().map(|_| "?").join(", ")
                    );
                    tx.db.run(&sql, params_from_iter(row))?;
                }
                self.entries
                    .into_iter()
                    .map(|inherited| {
                        let counts = matches!(
                            inherited.how,
                            Restore::Withdrawal | Restore::WithdrawalReplacing(_)
                        );
                        Ok(usize::from(sign_again(tx, inherited)? && counts))
                    })
                    .sum()
            })?;
            Ok(())
        })?;
        Ok(applied)
    }
}

fn sign_again(tx: &Tx<'_>, Inherited { kind, how, entry }: Inherited) -> Result<bool> {
    let is_here = baton_log::arrival(tx.db, entry.id())?.is_some();
    let (false, Some(body)) = (is_here, entry.body) else { return Ok(false) };
    let header = entry.header;
    let replaces = match how {
        Restore::WithdrawalReplacing(replaced) => Some(replaced),
        Restore::SupportingReplacing => Some(kind),
        Restore::Withdrawal | Restore::Supporting => None,
    };
    let replaced = replaces.map(|kind| baton_log::heads(tx.db, header.subject, kind));
    let parents = replaced.transpose()?.unwrap_or_default();
    let draft = Draft {
        kind,
        time: header.time(),
        workspace: header.workspace,
        subject: header.subject,
        parents,
        // Keep the original author, because an agent's right to change a constraint depends on
        // having written it.
        agent: header.agent,
        agent_key: Id::NONE,
        body: body.text,
    };
    let entry = baton_log::append(tx.db, &tx.shared.signer(), draft)?;
    views::project(tx.db, tx.shared.subjects, &entry)?;
    erasure::apply_if_erasure(tx, &entry)?;
    Ok(true)
}
