//! Lists an agent's artefacts, or every agent's for the person. A list shows either the unexpired
//! artefacts, or the expired ones that can still be extended.

use baton_api::Error;
use baton_api::artefact::{ArtefactList, ListArtefacts};
use baton_api::oversight::{ArtefactUsage, GetArtefactUsage};
use baton_log::Id;
use itertools::Itertools;
use rusqlite::Connection;

use super::retention;
use crate::kernel::budget::Budget;
use crate::kernel::page::Paging;
use crate::kernel::sql::{self, Sql};
use crate::kernel::{Call, Result};

const USUAL_ROWS: usize = 20;
const MOST_ROWS: usize = 500;

/// One owner's record of an artefact.
struct Row {
    entry: Id,
    arrival: u64,
    hash: String,
    size: u64,
    is_live: bool,
}

pub fn list(call: &Call, input: ListArtefacts) -> Result<ArtefactList> {
    let budget = Budget::new(input.token_budget)?;
    let most = input.top_k.unwrap_or(USUAL_ROWS).min(MOST_ROWS);
    if most == 0 {
        return Err(Error::invalid("`top_k` is 0.", format!("Give 1 to {MOST_ROWS}.")).into());
    }
    let cursor = Paging::<u64>::new(None, input.cursor.as_deref())?.after;
    call.read(|db| {
        let mut found = rows(db, call, input.scope.as_deref())?;
        let expired = Some(found.iter().filter(|row| !row.is_live).count()).filter(|all| *all > 0);
        found.retain(|row| {
            row.is_live != input.expired && cursor.is_none_or(|cursor| row.arrival < cursor)
        });
        let artefacts = found
            .iter()
            .take(most)
            .filter_map(|row| super::load(db, row.entry).transpose())
            .map(|stored| stored?.record.describe(db, call))
            .collect::<Result<_>>()?;
        let artefacts = budget.fit(artefacts, |_, _| {})?;
        let count = artefacts.len();
        // An empty page has no cursor, so the caller would mistake it for the end of the list.
        if count == 0 && !found.is_empty() {
            let cause = "`token_budget` has no room for the next artefact.";
            return Err(Error::invalid(cause, "Give 500 or more, or leave it out.").into());
        }
        let left_out = found.len() - count;
        let last = found[..count].last().filter(|_| left_out > 0);
        let next_cursor = last.map(|row| row.arrival.to_string());
        Ok(ArtefactList { artefacts, count, left_out, next_cursor, expired })
    })
}

pub fn usage(call: &Call, _: GetArtefactUsage) -> Result<ArtefactUsage> {
    let rows = call.read(|db| rows(db, call, None))?;
    let live = rows.iter().filter(|row| row.is_live).unique_by(|row| &row.hash).collect_vec();
    Ok(ArtefactUsage {
        count: live.len() as u64,
        size_bytes: live.iter().map(|row| row.size).sum(),
    })
}

/// The records that the caller may list, newest first.
fn rows(db: &Connection, call: &Call, scope: Option<&str>) -> Result<Vec<Row>> {
    let sql = "SELECT entry, arrival, hash, size, max(expires + coalesce(delay, 0))
               FROM view_artefacts CROSS JOIN heads USING (subject, entry) CROSS JOIN entries USING (entry)
                    LEFT JOIN misdated USING (entry)
               WHERE owner = coalesce(?1, owner) AND (?2 IS NULL OR instr(lower(mime_type), lower(?2)) OR tool_origin = ?2)
               GROUP BY hash, owner ORDER BY arrival DESC";
    let owner = (!call.caller.is_person()).then_some(call.caller.id);
    let row = |(entry, arrival, hash, size, expires): (Id, u64, String, u64, i64)| {
        let is_live = retention::is_unexpired(db, call, &hash, sql::time(expires))?;
        Ok(Row { entry, arrival, hash, size, is_live })
    };
    db.rows(sql, (owner, scope))?.into_iter().map(row).collect()
}
