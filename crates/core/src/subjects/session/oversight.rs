//! Lets the person list and inspect the saved sessions of all agents.

use baton_api::oversight::{
    BrowseSessions, InspectSession, SavedSession, SavedSessions, SessionInspected, SessionVersion,
};
use baton_log::Id;
use rusqlite::Connection;

use super::SessionId;
use super::SessionVersionId;
use super::version::{Head, NamedSession};
use crate::kernel::ids::TypedId;
use crate::kernel::page::Paging;
use crate::kernel::sql::{self, Sql};
use crate::kernel::{Call, Result, agent, workspace};
use crate::subjects::work;

const MOST_VERSIONS: usize = 100;

pub fn browse(call: &Call, input: BrowseSessions) -> Result<SavedSessions> {
    let paging = Paging::<String>::new(input.limit, input.cursor.as_deref())?;
    let sql = "WITH live AS (
                   SELECT subject, format('%015d.%s', max(coalesce(believed, time)), hex(subject)) AS position
                   FROM view_sessions CROSS JOIN heads USING (subject, entry) LEFT JOIN misdated USING (entry)
                   WHERE NOT deleted AND coalesce(expires + coalesce(delay, 0) > ?1, true) AND instr(lower(name), lower(?2))
                   GROUP BY subject)
               SELECT position, subject, count(*) OVER () FROM live
               WHERE coalesce(position < ?3, true) ORDER BY position DESC LIMIT ?4";
    let query = input.query.unwrap_or_default();
    call.read(|db| {
        let found: Vec<(String, Id, usize)> =
            db.rows(sql, (call.now.as_millisecond(), query.trim(), &paging.after, paging.rows))?;
        let remaining = found.first().map_or(0, |(.., all)| *all);
        let rows =
            found.into_iter().map(|(position, id, _)| Ok((position, saved(db, call, id)?.0)));
        let page = paging.fill(remaining, rows)?;
        Ok(SavedSessions {
            sessions: page.rows,
            left_out: page.left_out,
            next_cursor: page.next_cursor,
        })
    })
}

pub fn inspect(call: &Call, input: InspectSession) -> Result<SessionInspected> {
    let id = SessionId::parse(&input.id)?;
    let asked = input.version_id.map(|id| SessionVersionId::parse(&id)).transpose()?;
    call.read(|db| {
        let (session, current) = saved(db, call, id.0)?;
        let shown = asked.unwrap_or(SessionVersionId(current));
        let sql = "SELECT * FROM view_sessions LEFT JOIN misdated USING (entry) WHERE subject = ? AND entry = ?";
        let version = db.row::<Head>(sql, (id, shown))?;
        let sql =
            "SELECT entry, coalesce(believed, time), tokens
                   FROM view_sessions JOIN entries USING (subject, entry) LEFT JOIN misdated USING (entry)
                   WHERE subject = ? AND state_in = entry ORDER BY arrival DESC LIMIT ?";
        let describe = |(entry, time, total_tokens): (SessionVersionId, _, _)| SessionVersion {
            version_id: entry.show(),
            saved_at: sql::time(time),
            total_tokens,
        };
        Ok(SessionInspected {
            session,
            versions: db.rows(sql, (id, MOST_VERSIONS))?.into_iter().map(describe).collect(),
            state: version.ok_or_else(|| shown.unknown())?.state(db)?,
        })
    })
}

/// Describes a session and returns the id of its current version. Fails if it is deleted or
/// expired.
fn saved(db: &Connection, call: &Call, id: Id) -> Result<(SavedSession, Id)> {
    let owned =
        db.row::<(Id, String)>("SELECT agent, name FROM view_sessions WHERE subject = ?", [id])?;
    let (owner, name) = owned.ok_or_else(|| SessionId(id).unknown())?;
    let stored = NamedSession::of(db, owner, &name)?;
    let head = stored.live(call.now).ok_or_else(|| SessionId(id).unknown())?;
    let session = SavedSession {
        id: SessionId(id).show(),
        agent: agent::name(db, owner)?,
        workspace: workspace::name(db, head.workspace)?,
        work_id: work::linked_work(db, owner, &name, None)?.map(|work| work.show()),
        session: stored.describe(head),
    };
    Ok((session, head.entry))
}
