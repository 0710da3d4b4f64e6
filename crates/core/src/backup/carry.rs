//! What a restored store inherits from the one that it replaces, so that going back takes back no erasure or revocation.
//!
//! Those entries are further on in chains that the backup has only the start of, so each is signed again as a new one.

use std::path::Path;

use baton_log::{Draft, Entry, Id};
use itertools::Itertools;
use rusqlite::params_from_iter;
use rusqlite::types::Value;

use crate::call::Tx;
use crate::sql::Sql;
use crate::{Call, Result, erasure, intake, views};

/// The kinds that take a right away. A grant or a switch that is said again stands beside the old, and the stricter wins.
const REVOCATIONS: [&str; 6] = [
    "key-revoked/1",
    "boundary-revoked/1",
    "handoff-revoked/1",
    "approval-use/1",
    "agent/1",
    "sharing/1",
];
/// A project keeps its id, by which it may be kept local, and under which other devices have its work.
const IDENTITIES: [&str; 2] = ["workspace/1", "workspace-link/1"];
/// What is true of this machine, whatever the log says.
const LOCAL_TABLES: [&str; 11] = [
    "folders",
    "former_folders",
    "folder_ids",
    "whereabouts",
    "init_folders",
    "handoff_keys",
    "audit",
    "copies_on_disk",
    "conversations",
    "past_work",
    "traces",
];

pub struct Legacy {
    entries: Vec<(&'static str, Entry)>,
    rows: Vec<(&'static str, Vec<Value>)>,
}

impl Legacy {
    pub fn read(database: &Path) -> Result<Self> {
        let db = super::database::open(database)?;
        let mut legacy = Self { entries: Vec::new(), rows: Vec::new() };
        // Not the reaper's, since a version that was spent here may be the backup's latest.
        let erasures =
            db.column::<Id>("SELECT DISTINCT entry FROM view_erasures WHERE with_copies", [])?;
        let mut wanted = erasures.into_iter().map(|id| (erasure::KIND, id)).collect_vec();
        for kind in REVOCATIONS.into_iter().chain(IDENTITIES) {
            let heads = db.column::<Id>("SELECT entry FROM heads WHERE kind = ?", [kind])?;
            wanted.extend(heads.into_iter().map(|id| (kind, id)));
        }
        for (kind, id) in wanted {
            legacy.entries.extend(baton_log::get(&db, id)?.map(|entry| (kind, entry)));
        }
        for table in LOCAL_TABLES {
            // A store that an earlier release left damaged has not been migrated.
            if !db.table_exists(None, table)? {
                continue;
            }
            let mut statement = db.prepare(&format!("SELECT * FROM {table}"))?;
            let columns = statement.column_count();
            for row in statement.query_map([], |row| (0..columns).map(|n| row.get(n)).collect())? {
                legacy.rows.push((table, row?));
            }
        }
        Ok(legacy)
    }

    /// Counts the erasures and revocations that the backup did not know of.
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
                    .map(|(kind, entry)| {
                        Ok(usize::from(sign_again(tx, kind, entry)? && !IDENTITIES.contains(&kind)))
                    })
                    .sum()
            })?;
            Ok(())
        })?;
        Ok(applied)
    }
}

fn sign_again(tx: &Tx<'_>, kind: &'static str, entry: Entry) -> Result<bool> {
    let is_here = |id: Id| Ok::<_, crate::Failure>(baton_log::arrival(tx.db, id)?.is_some());
    let (false, Some(body)) = (is_here(entry.id())?, entry.body) else { return Ok(false) };
    let header = entry.header;
    let mut parents = Vec::new();
    // A boundary is revoked by naming it. Nothing else may retire what the backup has, lest it widen a grant.
    for parent in header.parent_ids().filter(|_| kind == "boundary-revoked/1") {
        parents.extend(is_here(parent)?.then_some(parent));
    }
    let draft = Draft {
        kind,
        time: header.time(),
        workspace: header.workspace,
        subject: header.subject,
        parents,
        agent: tx.caller.id,
        agent_key: Id::NONE,
        body: body.text,
    };
    let entry = baton_log::append(tx.db, &tx.shared.signer(), draft)?;
    views::project(tx.db, &entry)?;
    erasure::obey(tx.db, &entry)?;
    Ok(true)
}
