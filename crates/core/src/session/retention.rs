//! Which of a session's entries are to be erased.

use baton_api::Error;
use baton_log::Id;
use itertools::Itertools;
use rusqlite::Connection;

use crate::sql::Sql;
use crate::{Result, agent};

const VERSIONS_KEPT: usize = 20;

/// The subjects of the one agent's session that has this name.
pub fn named(db: &Connection, name: &str, agent: Option<&str>) -> Result<Vec<Id>> {
    let sql = "SELECT DISTINCT agent, subject FROM view_sessions WHERE name = ? AND agent = coalesce(?, agent)";
    let sessions: Vec<(Id, Id)> = db.rows(sql, (name, agent.map(agent::id)))?;
    let owners: Vec<String> = sessions
        .iter()
        .map(|(owner, _)| *owner)
        .unique()
        .map(|owner| agent::name(db, owner))
        .try_collect()?;
    if owners.len() > 1 {
        let cause = format!("Several agents have a session `{name:.200}`: {}.", owners.join(", "));
        return Err(Error::invalid(cause, "Say whose with `agent`.").into());
    }
    Ok(sessions.into_iter().map(|(_, subject)| subject).collect())
}

/// All versions of sessions that ended before `cutoff_ms`, and those older than it that are beyond the last twenty and
/// hold no state that a later one points at.
pub fn spent_versions(db: &Connection, cutoff_ms: i64) -> Result<Vec<Id>> {
    let sql = "WITH versions AS (
                   SELECT subject, entry, time, state_in, heads.entry IS NOT NULL AS is_head,
                          iif(deleted, time, expires) AS ended,
                          row_number() OVER (PARTITION BY subject ORDER BY time DESC) AS place
                   FROM view_sessions LEFT JOIN heads USING (subject, entry)),
               living AS (SELECT subject FROM versions WHERE is_head AND coalesce(ended >= ?1, true)),
               kept AS (SELECT entry, state_in FROM versions
                        WHERE subject IN living AND (is_head OR place <= ?2 OR time >= ?1))
               SELECT entry FROM versions WHERE time < ?1 EXCEPT SELECT entry FROM kept EXCEPT SELECT state_in FROM kept";
    db.column(sql, (cutoff_ms, VERSIONS_KEPT))
}
