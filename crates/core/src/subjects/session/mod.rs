//! Sessions: JSON state that an agent saves for its own later use, under a name of its choice.
//! Other agents cannot read it.

mod forks;
mod oversight;
mod retention;
mod version;

#[cfg(test)]
mod tests;

use baton_api::session::{
    ArchiveSession, DeleteSession, ListSessions, SaveSession, Session, SessionDeleted, SessionList,
    UnarchiveSession,
};
use baton_api::{Code, Error, Json, limits};
use baton_log::Id;
use jiff::Timestamp;
use rusqlite::Connection;

use self::forks::SessionForks;
pub use self::retention::named;
use self::version::{Archive, Head, NamedSession, Version};
use crate::kernel::Expiring;
use crate::kernel::page::Paging;
use crate::kernel::record::Kind;
use crate::kernel::{Call, Result, Subject, Tx, ids};
use crate::subjects::handoff::HandoffId;

ids::typed_id!(SessionId, "ses_", "session", "`session_browse` gives the ids.");
ids::typed_id!(
    SessionVersionId,
    "sv_",
    "version of this session",
    "`session_inspect` gives the ids."
);

pub static SUBJECT: Subject = Subject {
    views: "CREATE TABLE view_sessions (agent BLOB, name TEXT, subject BLOB, entry BLOB, workspace BLOB, time INTEGER,
                state_in BLOB, tokens INTEGER, expires INTEGER, archived INTEGER, reason TEXT, deleted INTEGER, content BLOB,
                PRIMARY KEY (agent, name, subject, entry)) WITHOUT ROWID;
            CREATE INDEX view_sessions_by_subject ON view_sessions (subject, entry);",
    kinds: &[Kind::of::<Version>()],
    operations: |router| {
        router.on(save);
        router.on(list);
        router.on(delete);
        router.on(archive);
        router.on(unarchive);
        router.on(oversight::browse);
        router.on(oversight::inspect);
    },
    project_tables: &["view_sessions"],
    reviewers: &[&SessionForks],
    expiring: Some(Expiring::Entries { find: |tx| retention::expired_versions(tx.db, tx.now) }),
    ..Subject::EMPTY
};

const SETTLE: &str =
    "Save the state that should stand, or ask the person to choose one in the review queue.";

fn save(call: &Call, input: SaveSession) -> Result<Session> {
    ids::check_name("session_id", &input.session_id)?;
    let expires_at = input.ttl_seconds.map(|ttl| call.expiry(ttl)).transpose()?;
    let version = Version { expires_at, ..with_state(input.session_id, input.state)? };
    call.write(move |tx| NamedSession::load(tx.db, tx, &version.session_id)?.append(tx, &version))
}

fn with_state(name: String, state: Json) -> Result<Version> {
    limits::SESSION_STATE.check(state.get().len())?;
    Ok(Version {
        tokens: baton_recall::tokens::estimate(state.get()),
        state: Some(state),
        ..Version::empty(name)
    })
}

/// The caller's session of this name, and its state.
pub fn get(db: &Connection, call: &Call, name: &str) -> Result<(Session, Json)> {
    let stored = NamedSession::load(db, call, name)?;
    let head = require(call, &stored)?;
    Ok((stored.describe(head), head.state(db)?))
}

fn list(call: &Call, input: ListSessions) -> Result<SessionList> {
    let paging = Paging::<String>::new(input.limit, input.cursor.as_deref())?;
    let all_stored =
        call.read(|db| NamedSession::load_after(db, call, paging.after.as_deref().unwrap_or("")))?;
    let live = all_stored
        .iter()
        .filter_map(|stored| stored.live(call.now).map(|head| stored.describe(head)));
    let sessions: Vec<Session> =
        live.filter(|session| input.include_archived || !session.archived).collect();
    let page = paging.fill(
        sessions.len(),
        sessions.into_iter().map(|session| Ok((session.session_id.clone(), session))),
    )?;
    Ok(SessionList { sessions: page.rows, left_out: page.left_out, next_cursor: page.next_cursor })
}

fn delete(call: &Call, input: DeleteSession) -> Result<SessionDeleted> {
    let session = revise(call, input.session_id, |version| Version {
        deleted: true,
        ..Version::empty(version.session_id)
    })?;
    Ok(SessionDeleted { session_id: session.session_id, deleted: true })
}

fn archive(call: &Call, input: ArchiveSession) -> Result<Session> {
    limits::NOTE.check(input.reason.as_ref().map_or(0, String::len))?;
    let archive = Some(Archive { at: call.now, reason: input.reason });
    revise(call, input.session_id, |version| Version { archive, ..version })
}

fn unarchive(call: &Call, input: UnarchiveSession) -> Result<Session> {
    revise(call, input.session_id, |version| Version { archive: None, ..version })
}

fn revise(
    call: &Call,
    name: String,
    change: impl FnOnce(Version) -> Version + Send + 'static,
) -> Result<Session> {
    call.write(move |tx| {
        let stored = NamedSession::load(tx.db, tx, &name)?;
        let version = change(require(tx, &stored)?.successor());
        // If the session is forked, only deletion is allowed, since it applies to every branch. Any
        // other change would silently keep the newest branch and drop the others.
        if stored.is_forked(tx.now) && !version.deleted {
            let cause = format!("The session `{name:.200}` was changed apart on two devices.");
            return Err(Error::new(Code::Conflict, cause, SETTLE).into());
        }
        stored.append(tx, &version)
    })
}

fn require<'a>(call: &Call, stored: &'a NamedSession) -> Result<&'a Head> {
    stored.live(call.now).ok_or_else(|| {
        let name = &stored.name;
        let cause = match stored.expired_at() {
            Some(time) => format!("You have no session `{name:.200}`: it expired at {time}."),
            None => format!("You have no session `{name:.200}`."),
        };
        Error::new(
            Code::NotFound,
            cause,
            "`list_sessions` names yours; `resume` finds work that any agent left.",
        )
        .into()
    })
}

/// Creates the session that a checkpoint names if it does not exist, and applies `expires_at`.
/// Saved state is never changed. If the session is forked, the expiry is not applied and a notice
/// says so.
pub fn ensure(tx: &Tx<'_>, name: &str, expires_at: Option<Timestamp>) -> Result<Option<String>> {
    let stored = NamedSession::load(tx.db, tx, name)?;
    let version = match stored.live(tx.now) {
        Some(_) if expires_at.is_none() => return Ok(None),
        Some(_) if stored.is_forked(tx.now) => {
            return Ok(Some(format!(
                "`ttl_seconds` was not applied, since the session was changed apart on two devices. {SETTLE}"
            )));
        }
        Some(head) => head.successor(),
        None => Version::empty(name.to_owned()),
    };
    stored.append(tx, &Version { expires_at, ..version })?;
    Ok(None)
}

/// The state of the caller's session `name`, and the id of the log entry that stores it.
pub fn state(db: &Connection, call: &Call, name: &str) -> Result<(Json, Option<Id>)> {
    let stored = NamedSession::load(db, call, name)?;
    let head = require(call, &stored)?;
    Ok((head.state(db)?, head.state_in))
}

/// The session name and state stored in the log entry `id`, or `None` if that entry is not a
/// session version. A deleted or expired version has an empty state.
pub fn version_state(db: &Connection, call: &Call, id: Id) -> Result<Option<(String, Json)>> {
    let Some(head) = Head::load(db, id)? else { return Ok(None) };
    let state = if head.is_live(call.now) { head.state(db)? } else { Json::default() };
    Ok(Some((head.name, state)))
}

/// Saves the state from a handoff as a new session of the caller, under the first of `names` that
/// is not in use. Returns the chosen name.
pub fn adopt(
    tx: &Tx<'_>,
    names: impl IntoIterator<Item = String>,
    state: &Json,
    handoff: HandoffId,
) -> Result<String> {
    for name in names {
        let stored = NamedSession::load(tx.db, tx, &name)?;
        if stored.live(tx.now).is_none() {
            return Ok(stored
                .append(
                    tx,
                    &Version { handoff: Some(handoff), ..with_state(name, state.clone())? },
                )?
                .session_id);
        }
    }
    Err(Error::new(Code::Conflict, "You have a session of that name.", "Delete it, and try again.")
        .into())
}
