//! How sessions are stored: every change to a session is a new version in the log.

use baton_api::Json;
use baton_api::session::Session;
use baton_log::{Header, Id};
use itertools::Itertools;
use jiff::Timestamp;
use rusqlite::{Connection, Row, params};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::kernel::record::{self, Record, Revision};
use crate::kernel::sql::{self, Sql};
use crate::kernel::{Call, Result, Tx};
use crate::subjects::handoff::HandoffId;

#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize)]
pub struct Version {
    pub session_id: String,
    pub state: Option<Json>,
    /// The earlier version that holds the state, if this version changes only metadata such as the
    /// expiry.
    pub state_in: Option<Id>,
    /// The handoff that the state was received in, if any.
    pub handoff: Option<HandoffId>,
    /// `owner` and `restates` are set only when the person settles a fork. They name the agent that
    /// owns the session, and the earlier version that this version makes current again.
    pub owner: Option<Id>,
    pub restates: Option<Id>,
    pub tokens: usize,
    pub expires_at: Option<Timestamp>,
    pub archive: Option<Archive>,
    pub deleted: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Archive {
    pub at: Timestamp,
    pub reason: Option<String>,
}

impl Version {
    pub fn empty(session_id: String) -> Self {
        Self {
            session_id,
            state: None,
            state_in: None,
            handoff: None,
            owner: None,
            restates: None,
            tokens: 0,
            expires_at: None,
            archive: None,
            deleted: false,
        }
    }
}

impl Record for Version {
    const KIND: &'static str = "session/1";
    const NOT_IMPORTED: Option<&'static str> = Some("sessions");

    fn copied_from(&self) -> Vec<Id> {
        Vec::from_iter(self.handoff.map(Id::from))
    }

    fn project(&self, db: &Connection, entry: Id, header: &Header) -> Result<()> {
        let row = params![
            self.owner.unwrap_or(header.agent),
            self.session_id,
            header.subject,
            entry,
            header.workspace,
            header.unix_ms,
            // A state of JSON `null` deserialises as `None`. Treat it as no state here too, so that
            // rebuilding the views from the log gives the same row.
            if self.state.as_ref().is_some_and(|state| !state.is_null()) {
                Some(entry)
            } else {
                self.state_in
            },
            self.tokens,
            self.expires_at.map(Timestamp::as_millisecond),
            self.archive.as_ref().map(|archive| archive.at.as_millisecond()),
            self.archive.as_ref().and_then(|archive| archive.reason.as_ref()),
            self.deleted,
            self.restates.unwrap_or(entry),
        ];
        db.run("INSERT INTO view_sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
    }
}

/// The metadata of one version of a session, normally a current version. The state is loaded
/// separately.
#[derive(Debug)]
pub struct Head {
    pub name: String,
    pub owner: Id,
    pub subject: Id,
    /// The earlier version that this version makes current again, or else this version's own id.
    pub content: Id,
    pub entry: Id,
    pub workspace: Id,
    pub time: Timestamp,
    pub state_in: Option<Id>,
    tokens: usize,
    expires_at: Option<Timestamp>,
    archive: Option<Archive>,
    pub deleted: bool,
}

impl TryFrom<&Row<'_>> for Head {
    type Error = rusqlite::Error;

    fn try_from(row: &Row<'_>) -> rusqlite::Result<Self> {
        let time = |column| row.get::<_, Option<i64>>(column).map(|time| time.map(sql::time));
        let reason = row.get("reason")?;
        let delay = row.get::<_, Option<i64>>("delay")?.unwrap_or(0);
        Ok(Self {
            name: row.get("name")?,
            owner: row.get("agent")?,
            subject: row.get("subject")?,
            content: row.get("content")?,
            entry: row.get("entry")?,
            workspace: row.get("workspace")?,
            time: time("believed")?.unwrap_or(sql::time(row.get("time")?)),
            state_in: row.get("state_in")?,
            tokens: row.get("tokens")?,
            expires_at: row
                .get::<_, Option<i64>>("expires")?
                .map(|stated| sql::time(stated + delay)),
            archive: time("archived")?.map(|at| Archive { at, reason }),
            deleted: row.get("deleted")?,
        })
    }
}

impl Head {
    /// Loads the version with this id, even if a newer version has replaced it.
    pub fn load(db: &Connection, entry: Id) -> Result<Option<Self>> {
        // Look up the subject first, because the index on `view_sessions` starts with that column.
        let sql = "SELECT * FROM view_sessions LEFT JOIN misdated USING (entry)
                   WHERE entry = ?1 AND subject = (SELECT subject FROM entries WHERE entry = ?1)";
        db.row(sql, [entry])
    }

    pub fn is_live(&self, now: Timestamp) -> bool {
        !self.deleted && self.expires_at.is_none_or(|expiry| now < expiry)
    }

    pub fn state(&self, db: &Connection) -> Result<Json> {
        let holder = self.state_in.map_or(Ok(None), |entry| record::load::<Version>(db, entry))?;
        Ok(holder.and_then(|holder| holder.record.state).unwrap_or_default())
    }

    /// A new version with the same state and metadata, for the caller to modify.
    pub fn successor(&self) -> Version {
        Version {
            state_in: self.state_in,
            tokens: self.tokens,
            expires_at: self.expires_at,
            archive: self.archive.clone(),
            ..Version::empty(self.name.clone())
        }
    }
}

/// An agent's session name with its current versions: none if the name is unused, and several if
/// devices changed the session independently.
pub struct NamedSession {
    pub name: String,
    pub heads: Vec<Head>,
}

const HEADS: &str = "SELECT * FROM view_sessions JOIN heads USING (subject, entry) LEFT JOIN misdated USING (entry) WHERE agent = ?";

impl NamedSession {
    pub fn load(db: &Connection, call: &Call, name: &str) -> Result<Self> {
        Self::of(db, call.caller.id, name)
    }

    pub fn of(db: &Connection, agent: Id, name: &str) -> Result<Self> {
        Ok(Self {
            name: name.to_owned(),
            heads: db.rows(&format!("{HEADS} AND name = ?"), (agent, name))?,
        })
    }

    pub fn load_after(db: &Connection, call: &Call, name: &str) -> Result<Vec<Self>> {
        let heads: Vec<Head> =
            db.rows(&format!("{HEADS} AND name > ? ORDER BY name"), (call.caller.id, name))?;
        let by_name = heads.into_iter().chunk_by(|head| head.name.clone());
        Ok(by_name.into_iter().map(|(name, heads)| Self { name, heads: heads.collect() }).collect())
    }

    /// The version to show, or `None` if the session is deleted, expired or absent. Among several
    /// current versions, the newest that has a state wins; a version without one was only created
    /// by a checkpoint.
    pub fn live(&self, now: Timestamp) -> Option<&Head> {
        let live = self.heads.iter().filter(|head| head.is_live(now));
        live.max_by_key(|head| (head.state_in.is_some(), head.time))
    }

    /// The current versions that conflict: those with different states, and a deletion if it
    /// competes with a state. If there are several, the person has to choose.
    pub fn sides(&self, now: Timestamp) -> Vec<&Head> {
        // Ignore versions without a state, which a checkpoint created: dropping them loses nothing.
        let live = self.heads.iter().filter(|head| head.is_live(now) && head.state_in.is_some());
        let is_against_live =
            |head: &&Head| live.clone().any(|other| other.subject == head.subject);
        let deleted = self.heads.iter().filter(|head| head.deleted).find(is_against_live);
        live.clone().unique_by(|head| head.state_in).chain(deleted).collect()
    }

    pub fn is_forked(&self, now: Timestamp) -> bool {
        self.sides(now).len() > 1
    }

    pub fn expired_at(&self) -> Option<Timestamp> {
        self.heads.iter().filter_map(|head| head.expires_at).max()
    }

    pub fn describe(&self, head: &Head) -> Session {
        Session {
            contested: (self.heads.len() > 1).then_some(true),
            ..describe(&head.successor(), head.time)
        }
    }

    /// Writes a new version that replaces all current versions of the session.
    pub fn append(&self, tx: &Tx<'_>, version: &Version) -> Result<Session> {
        let current = self.heads.first();
        let workspace =
            current.filter(|_| version.state.is_none()).map_or(tx.place.id, |head| head.workspace);
        let revision =
            Revision::of(current.map_or_else(Id::random, |head| head.subject)).within(workspace);
        tx.append(revision.replacing(self.heads.iter().map(|head| head.entry).collect()), version)?;
        Ok(describe(version, tx.now))
    }
}

fn describe(version: &Version, updated_at: Timestamp) -> Session {
    Session {
        session_id: version.session_id.clone(),
        updated_at,
        total_tokens: version.tokens,
        archived: version.archive.is_some(),
        expires_at: version.expires_at,
        archived_at: version.archive.as_ref().map(|archive| archive.at),
        archive_reason: version.archive.as_ref().and_then(|archive| archive.reason.clone()),
        contested: None,
    }
}
