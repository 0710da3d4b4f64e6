//! What a restored store inherits from the one that it replaces, so that going back undoes no erasure or withdrawal of a permission.
//!
//! Those entries are further on in chains that the backup has only the start of, so each is signed again as a new one.

use std::path::Path;

use baton_log::{Draft, Entry, Id};
use itertools::Itertools;
use rusqlite::params_from_iter;
use rusqlite::types::Value;

use super::withdrawals::{self, heads_of_kind};
use crate::call::Tx;
use crate::sql::Sql;
use crate::{Call, Result, erasure, intake, views};

/// A project keeps its id, by which it may be kept local, and under which other devices have its work. An agent keeps
/// its keys: revoking the agent would miss a key that was dropped here, and a later restore could bring that key back.
const IDENTITIES: [&str; 3] = ["workspace/1", "workspace-link/1", "key/1"];
/// What is true of this machine, whatever the log says.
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

pub struct Legacy {
    entries: Vec<Inherited>,
    rows: Vec<(&'static str, Vec<Value>)>,
}

struct Inherited {
    kind: &'static str,
    /// The kind of the backup's entries about its subject that it replaces.
    replaces: Option<&'static str>,
    entry: Entry,
}

impl Legacy {
    pub fn read(database: &Path) -> Result<Self> {
        let db = super::database::open(database)?;
        let mut legacy = Self { entries: Vec::new(), rows: Vec::new() };
        // Not the reaper's, since a version that was spent here may be the backup's latest.
        let erasures =
            db.column::<Id>("SELECT DISTINCT entry FROM view_erasures WHERE with_copies", [])?;
        for id in erasures {
            let inherit = |entry| Inherited { kind: erasure::KIND, replaces: None, entry };
            legacy.entries.extend(baton_log::get(&db, id)?.map(inherit));
        }
        for kind in IDENTITIES {
            let inherit = |entry| Inherited { kind, replaces: None, entry };
            legacy.entries.extend(heads_of_kind(&db, kind)?.into_iter().map(inherit));
        }
        for (withdrawal, entry) in withdrawals::standing(&db)? {
            legacy.entries.push(Inherited {
                kind: withdrawal.kind,
                replaces: withdrawal.replaces,
                entry,
            });
        }
        for table in LOCAL_TABLES {
            // A store that an earlier release left damaged has not been migrated.
            if !db.table_exists(None, table)? {
                continue;
            }
            // This leaves out generated columns, which cannot be written.
            let names = db.column::<String>("SELECT name FROM pragma_table_info(?)", [table])?;
            let names = names.iter().map(|name| format!("[{name}]")).join(", ");
            let mut statement = db.prepare(&format!("SELECT {names} FROM {table}"))?;
            let columns = statement.column_count();
            for row in statement.query_map([], |row| (0..columns).map(|n| row.get(n)).collect())? {
                legacy.rows.push((table, row?));
            }
        }
        Ok(legacy)
    }

    /// Counts the erasures and withdrawals that the backup did not know of.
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
                        // A review's decision only accompanies the withdrawal that it made.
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
        // A rule is its author's to change.
        agent: header.agent,
        agent_key: Id::NONE,
        body: body.text,
    };
    let entry = baton_log::append(tx.db, &tx.shared.signer(), draft)?;
    views::project(tx.db, &entry)?;
    erasure::obey(tx.db, &entry)?;
    Ok(true)
}
