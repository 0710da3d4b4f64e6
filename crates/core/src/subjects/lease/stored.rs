//! A lease as stored in the local `leases` table, in which the `card` column holds it as JSON.

use baton_api::lease::{Lease, LeaseMode, LeaseStatus};
use baton_log::Id;
use rusqlite::{Connection, Params};
use serde::{Deserialize, Serialize};

use super::LeaseId;
use super::resource::Resource;
use crate::kernel::agent::ConversationId;
use crate::kernel::ids::TypedId;
use crate::kernel::sql::{IdList, Sql};
use crate::kernel::{Call, Result, Tx, agent, workspace};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StoredLease {
    pub id: LeaseId,
    pub workspace: Id,
    pub resource: Resource,
    pub mode: LeaseMode,
    pub holder: Id,
    /// The conversation that took the lease, if known.
    #[serde(default)]
    pub conversation: Option<ConversationId>,
    pub reason: Option<String>,
    pub acquired_ms: i64,
    /// When the lease expires or, if it has been released, when it was released.
    pub ends_ms: i64,
    pub release: Option<Release>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Release {
    ByHolder { commit: Option<String> },
    Forced { by: String, reason: Option<String> },
}

impl StoredLease {
    /// The active leases in the caller's workspace, latest expiry first.
    pub fn held(db: &Connection, call: &Call) -> Result<Vec<Self>> {
        let sql =
            "SELECT card FROM leases WHERE workspace IN (SELECT unhex(value) FROM json_each(?))
                     AND NOT released AND ends > ? ORDER BY ends DESC";
        Self::select(db, sql, (IdList(&call.place.members), call.now.as_millisecond()))
    }

    pub fn select(db: &Connection, sql: &str, params: impl Params) -> Result<Vec<Self>> {
        let leases = db.column::<String>(sql, params)?;
        leases.iter().map(|lease| Ok(serde_json::from_str(lease)?)).collect()
    }

    pub fn save(&self, db: &Connection) -> Result<()> {
        let lease = serde_json::to_string(self)?;
        let row = (self.id, self.workspace, self.release.is_some(), self.ends_ms, lease);
        db.run("REPLACE INTO leases VALUES (?, ?, ?, ?, ?)", row)
    }

    /// Whether the caller holds this lease. Two conversations of one agent are different holders,
    /// unless the lease's conversation or the caller's is unknown.
    pub fn is_held_by(&self, call: &Call) -> bool {
        let conversations = self.conversation.zip(call.caller.conversation);
        self.holder == call.caller.id && conversations.is_none_or(|(its, ours)| its == ours)
    }

    pub fn status(&self, call: &Call) -> LeaseStatus {
        match self.release {
            Some(Release::ByHolder { .. }) => LeaseStatus::Released,
            Some(Release::Forced { .. }) => LeaseStatus::ForceReleased,
            None if self.ends_ms > call.now.as_millisecond() => LeaseStatus::Held,
            None => LeaseStatus::Expired,
        }
    }

    pub fn describe(&self, db: &Connection, call: &Call) -> Result<Lease> {
        let here = call.place.checkout.as_ref().map(|checkout| checkout.root.as_path());
        let checkout = self.resource.location().map(|(root, _)| root);
        let (release_commit_sha, force_released_by, force_release_reason) =
            match self.release.clone() {
                Some(Release::ByHolder { commit }) => (commit, None, None),
                Some(Release::Forced { by, reason }) => (None, Some(by), reason),
                None => (None, None, None),
            };
        Ok(Lease {
            id: self.id.show(),
            resource: self.resource.to_string(),
            checkout: checkout.filter(|_| checkout != here).map(Into::into),
            mode: self.mode,
            holder: agent::name(db, self.holder)?,
            status: self.status(call),
            reason: self.reason.clone(),
            acquired_at_unix_ms: self.acquired_ms,
            expires_at_unix_ms: self.ends_ms,
            release_commit_sha,
            force_released_by,
            force_release_reason,
        })
    }
}

/// Moves the leases on paths in a split-off folder, or in its worktrees, to its new workspace.
pub fn follow_split(tx: &Tx<'_>, from: &[Id], to: Id) -> Result<()> {
    let folders = workspace::folders(tx.db, &[to])?;
    let sql = "SELECT card FROM leases WHERE workspace IN (SELECT unhex(value) FROM json_each(?))";
    for lease in StoredLease::select(tx.db, sql, [IdList(from)])? {
        if let Resource::File { checkout, .. } | Resource::Tree { checkout, .. } = &lease.resource
            && workspace::checkout_at(tx, checkout)
                .is_some_and(|it| folders.contains(&it.main_root))
        {
            StoredLease { workspace: to, ..lease }.save(tx.db)?;
        }
    }
    Ok(())
}
