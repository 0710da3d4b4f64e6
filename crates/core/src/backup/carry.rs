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

use super::withdrawals::{self, heads_of_kind};
use crate::call::Tx;
use crate::sql::Sql;
use crate::{Call, Result, erasure, intake, views};

/// The entry kinds that identify projects and keys. A project must keep its id, because the
/// keep-local setting and other devices refer to that id. Keys must stay known, because revoking an
/// agent would miss a forgotten key, and a later restore could bring that key back.
const IDENTITIES: [&str; 3] = ["workspace/1", "workspace-link/1", "key/1"];
/// Tables that describe this machine and are not derived from the log. Their rows are copied into
/// the restored store.
const LOCAL_TABLES: [&str; 16] = [
    "folders",
    "former_folders",
    "folder_ids",
    "whereabouts",
    "init_folders",
    "init_quarantine",
    "leases",
    "handoff_keys",
    "audit",
    "copies_on_disk",
    "unfinished_copies",
    "saved_files",
    "conversations",
    "past_work",
    "traces",
    "misdated",
];

pub struct Inheritance {
    entries: Vec<Inherited>,
    rows: Vec<(&'static str, Vec<Value>)>,
}

struct Inherited {
    kind: &'static str,
    /// If set, this entry supersedes the backup's entries of that kind with the same subject.
    replaces: Option<&'static str>,
    entry: Entry,
}

impl Inheritance {
    pub fn read(database: &Path) -> Result<Self> {
        let db = super::database::open(database)?;
        let mut inheritance = Self { entries: Vec::new(), rows: Vec::new() };
        // Take only the person's erasures, not those of expired data: a version that had expired in
        // this store may be the latest version in the backup.
        let erasures =
            db.column::<Id>("SELECT DISTINCT entry FROM view_erasures WHERE with_copies", [])?;
        for id in erasures {
            let inherit = |entry| Inherited { kind: erasure::KIND, replaces: None, entry };
            inheritance.entries.extend(baton_log::get(&db, id)?.map(inherit));
        }
        for kind in IDENTITIES {
            let inherit = |entry| Inherited { kind, replaces: None, entry };
            inheritance.entries.extend(heads_of_kind(&db, kind)?.into_iter().map(inherit));
        }
        for (withdrawal, entry) in withdrawals::standing(&db)? {
            inheritance.entries.push(Inherited {
                kind: withdrawal.kind,
                replaces: withdrawal.replaces,
                entry,
            });
        }
        for table in LOCAL_TABLES {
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
        intake::settling(call, || {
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
                        // A review decision is not counted, because the withdrawal that it caused
                        // is counted already.
                        let counts =
                            !IDENTITIES.contains(&inherited.kind) && inherited.kind != "review/1";
                        Ok(usize::from(sign_again(tx, inherited)? && counts))
                    })
                    .sum()
            })?;
            Ok(())
        })?;
        Ok(applied)
    }
}

fn sign_again(tx: &Tx<'_>, Inherited { kind, replaces, entry }: Inherited) -> Result<bool> {
    let is_here = baton_log::arrival(tx.db, entry.id())?.is_some();
    let (false, Some(body)) = (is_here, entry.body) else { return Ok(false) };
    let header = entry.header;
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
    views::project(tx.db, &entry)?;
    erasure::obey(tx.db, &entry)?;
    Ok(true)
}
