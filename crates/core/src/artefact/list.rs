//! An agent's live artefacts, or everyone's for the person.

use baton_api::Error;
use baton_api::artefact::{ArtefactList, ListArtefacts};
use baton_api::oversight::{ArtefactUsage, GetArtefactUsage};
use baton_log::Id;

use super::Parked;
use crate::budget::Budget;
use crate::page::Paging;
use crate::sql::Sql;
use crate::{Call, Result, record};

const USUAL_ROWS: usize = 20;
const MOST_ROWS: usize = 500;

pub fn list(call: &Call, input: ListArtefacts) -> Result<ArtefactList> {
    let budget = Budget::new(input.token_budget)?;
    let rows = input.top_k.unwrap_or(USUAL_ROWS).min(MOST_ROWS);
    if rows == 0 {
        return Err(Error::invalid("`top_k` is 0.", format!("Give 1 to {MOST_ROWS}.")).into());
    }
    let cursor = Paging::<u64>::new(None, input.cursor.as_deref())?.after;
    let sql = "WITH live AS (
                   SELECT entry, max(expires) FROM view_artefacts JOIN heads USING (subject, entry)
                   WHERE owner = coalesce(?1, owner) AND expires > ?2
                     AND (?3 IS NULL OR instr(lower(mime_type), lower(?3)) OR tool_origin = ?3)
                   GROUP BY hash, owner)
               SELECT entry, arrival, count(*) OVER () FROM live JOIN entries USING (entry)
               WHERE coalesce(arrival < ?4, true) ORDER BY arrival DESC LIMIT ?5";
    let owner = (!call.caller.is_person()).then_some(call.caller.id);
    call.read(|db| {
        let found: Vec<(Id, u64, usize)> =
            db.rows(sql, (owner, call.now.as_millisecond(), &input.scope, cursor, rows))?;
        let artefacts = found
            .iter()
            .filter_map(|(entry, ..)| record::load::<Parked>(db, *entry).transpose())
            .map(|stored| stored?.record.describe(db, call))
            .collect::<Result<_>>()?;
        let artefacts = budget.fit(artefacts, |_, _| {})?;
        let count = artefacts.len();
        // An empty page has no cursor, and would read as the end of the list.
        if count == 0 && !found.is_empty() {
            let cause = "`token_budget` has no room for the next artefact.";
            return Err(Error::invalid(cause, "Give 500 or more, or leave it out.").into());
        }
        let left_out = found.first().map_or(0, |(.., all)| all - count);
        let last = found[..count].last().filter(|_| left_out > 0);
        let next_cursor = last.map(|(_, arrival, _)| arrival.to_string());
        Ok(ArtefactList { artefacts, count, left_out, next_cursor })
    })
}

pub fn usage(call: &Call, _: GetArtefactUsage) -> Result<ArtefactUsage> {
    let sql = "SELECT count(*), coalesce(sum(size), 0) FROM (
                   SELECT size FROM view_artefacts JOIN heads USING (subject, entry) WHERE expires > ? GROUP BY hash)";
    let totals = call.read(|db| db.row(sql, [call.now.as_millisecond()]))?;
    let (count, size_bytes) = totals.unwrap_or_default();
    Ok(ArtefactUsage { count, size_bytes })
}
