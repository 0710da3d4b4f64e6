//! SQL queries over many facts at once, answered from the views without loading each fact.

use baton_log::Id;
use rusqlite::types::ToSql;
use rusqlite::{Connection, params_from_iter};

use super::FactId;
use super::fact::Fact;
use super::freshness::Aging;
use super::standing::PRESENT;
use crate::kernel::sql::{self, FromRow, IdList, Sql};
use crate::kernel::{Call, Result};

/// Runs `select` over `facts`: the rows of `standings` that the caller may see, with `holds_now`, and `since`, from when
/// a fact ages. `more` are parameters from `?6` on.
///
/// When the person calls an operation that has no workspace, such as the review queue, every
/// project is included.
pub fn rows<T: FromRow>(
    db: &Connection,
    call: &Call,
    select: &str,
    more: &[&dyn ToSql],
) -> Result<Vec<T>> {
    let sql = format!(
        "{}, facts AS NOT MATERIALIZED (
            SELECT *, coalesce(reverified, stored) AS since,
                valid_from <= ?5 AND ?5 < valid_to AND NOT EXISTS (
                    SELECT 1 FROM replacements r WHERE parent = f.entry AND r.valid_from <= ?5 AND ?5 < r.valid_to)
                    AND counts AS holds_now
            FROM standings f
            WHERE (?1 OR workspace IN (SELECT unhex(value) FROM json_each(?2))) AND (?3 OR owner IN (zeroblob(10), ?4)))
        {select}",
        *PRESENT
    );
    let (is_person, scope) = (call.caller.is_person(), call.place.scope());
    let everywhere = is_person && !call.spec.in_workspace;
    let now = call.now.as_millisecond();
    let reach: [&dyn ToSql; 5] = [&everywhere, &IdList(&scope), &is_person, &call.caller.id, &now];
    db.rows(&sql, params_from_iter(reach.iter().chain(more)))
}

pub fn ids(db: &Connection, call: &Call, select: &str, more: &[&dyn ToSql]) -> Result<Vec<FactId>> {
    Ok(rows(db, call, select, more)?.into_iter().map(|(id,)| id).collect())
}

pub fn load(db: &Connection, ids: impl IntoIterator<Item = FactId>) -> Result<Vec<Fact>> {
    ids.into_iter().filter_map(|id| Fact::load(db, id, None).transpose()).collect()
}

/// The facts that hold now and are stale, oldest first, each with its workspace.
pub fn stale(db: &Connection, call: &Call) -> Result<Vec<(Aging, Id)>> {
    let select = "SELECT entry, workspace, horizon_now, since FROM facts
                  WHERE entry IN (SELECT entry FROM view_facts WHERE horizon != 'none' UNION SELECT fact FROM view_fact_marks)
                  AND holds_now AND NOT pinned ORDER BY since, entry";
    let mut stale = Vec::new();
    for (fact, workspace, horizon, since) in
        rows::<(FactId, Id, String, i64)>(db, call, select, &[])?
    {
        let horizon = serde_json::from_value(horizon.into())?;
        let aging = Aging { fact, horizon, since: sql::time(since) };
        if aging.is_stale(call) {
            stale.push((aging, workspace));
        }
    }
    Ok(stale)
}
