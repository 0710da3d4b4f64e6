//! Finds the log entries of sessions to erase, either by name for the person or by age for cleanup.

use baton_api::Error;
use baton_log::Id;
use itertools::Itertools;
use jiff::Timestamp;
use rusqlite::Connection;

use crate::kernel::sql::Sql;
use crate::kernel::{Result, agent};

const VERSIONS_KEPT: usize = 20;

/// The record ids of the session with this name. Fails if several agents have such a session and
/// `agent` does not say whose is meant.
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

/// The session versions that cleanup may erase: every version of a deleted or expired session, and
/// versions older than the latest twenty, unless a kept version still refers to their state.
pub fn expired_versions(db: &Connection, now: Timestamp) -> Result<Vec<Id>> {
    let sql = "WITH versions AS (
                   SELECT subject, entry, state_in, heads.entry IS NOT NULL AS is_head,
                          deleted OR coalesce(expires + coalesce(delay, 0) <= ?1, false) AS has_ended,
                          row_number() OVER (PARTITION BY subject ORDER BY coalesce(believed, time) DESC, arrival DESC) AS place
                   FROM view_sessions CROSS JOIN entries USING (subject, entry) LEFT JOIN heads USING (subject, entry)
                        LEFT JOIN misdated USING (entry)),
               living AS (SELECT subject FROM versions WHERE is_head AND NOT has_ended),
               kept AS (SELECT entry, state_in FROM versions WHERE subject IN living AND (is_head OR place <= ?2))
               SELECT entry FROM versions EXCEPT SELECT entry FROM kept EXCEPT SELECT state_in FROM kept";
    db.column(sql, (now.as_millisecond(), VERSIONS_KEPT))
}
