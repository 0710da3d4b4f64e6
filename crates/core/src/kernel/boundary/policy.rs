//! The policies under which Baton lets one agent use another's work without being asked, by
//! creating a boundary (a logged, expiring right) itself. The person can turn default sharing off
//! for an agent or a workspace.

use baton_api::Error;
use baton_api::boundary::{Boundary, Mode, Permission, Scope, SetSharing, Sharing};
use baton_log::{Header, Id};
use jiff::SignedDuration;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::BoundaryId;
use super::WorkId;
use crate::kernel::ids::TypedId;
use crate::kernel::record::Restore;
use crate::kernel::record::{Record, Revision};
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result, Tx, agent, workspace};

const LIFETIME: SignedDuration = SignedDuration::from_hours(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// Agents that were started in the same workspace may continue each other's work there.
    DefaultSharing { workspace: Id },
    /// The agent that created a work item may see what other agents add to it.
    OwnWork { work: WorkId },
}

impl Standing {
    const DEFAULT_SHARING: &str = "default-sharing";
    const OWN_WORK: &str = "own-work";

    /// Returns the boundary (the logged right to read and write) that this policy gives the caller
    /// to the work of the agent `source`. An existing boundary is reused until it expires, so that
    /// not every read adds a log entry.
    pub fn boundary(self, tx: &Tx<'_>, source: Id) -> Result<BoundaryId> {
        let (name, covers, scope) = match self {
            Self::DefaultSharing { workspace } => {
                let workspace_id = Some(workspace::show(workspace));
                (Self::DEFAULT_SHARING, workspace, Scope { workspace_id, ..Scope::default() })
            }
            Self::OwnWork { work } => {
                (Self::OWN_WORK, work.0, Scope { work_ids: vec![work.show()], ..Scope::default() })
            }
        };
        let subject = Id::derive(name, &[&source.0, &tx.caller.id.0, &covers.0]);
        let sql = "SELECT entry FROM view_boundaries WHERE target = ? AND standing = 1 AND expires > ? AND subject = ?";
        if let Some(live) = tx.db.value(sql, (tx.caller.id, tx.now.as_millisecond(), subject))? {
            return Ok(live);
        }
        let boundary = Boundary {
            subject: tx.shared.environment.user_name.clone(),
            source: agent::name(tx.db, source)?,
            target: tx.caller.name().to_owned(),
            scope,
            purpose: super::CONTINUE.to_owned(),
            permissions: vec![Permission::Read, Permission::Write],
            policy_refs: vec![name.to_owned()],
            expiry: tx.now + LIFETIME,
            mode: Mode::ContextShare,
        };
        tx.append(Revision::next::<Boundary>(tx.db, subject)?.within(tx.place.id), &boundary)
            .map(BoundaryId)
    }
}

pub fn is_standing(boundary: &Boundary) -> bool {
    boundary
        .policy_refs
        .iter()
        .any(|name| [Standing::DEFAULT_SHARING, Standing::OWN_WORK].contains(&name.as_str()))
}

/// Default sharing, turned on or off for an agent or a workspace.
#[derive(Debug, Serialize, Deserialize)]
pub struct Switch {
    /// The id of the agent or workspace that the setting applies to.
    switch: Id,
    agent: Option<String>,
    enabled: bool,
}

impl Record for Switch {
    const KIND: &'static str = "sharing/1";
    const NOT_IMPORTED: Option<&'static str> = Some("sharing settings");
    const ERASABLE: bool = false;
    const ON_RESTORE: Option<Restore> = Some(Restore::Withdrawal);

    fn project(&self, db: &Connection, entry: Id, header: &Header) -> Result<()> {
        db.run(
            "INSERT INTO view_sharing VALUES (?, ?, ?, ?, ?)",
            (entry, header.subject, self.switch, &self.agent, self.enabled),
        )
    }
}

/// The agents (with their names) and workspaces for which default sharing is off. If concurrent
/// revisions of a setting disagree, sharing counts as off. It is also off in the projects inside
/// such a workspace, because the work of an agent that starts there may be filed under those.
pub fn switched_off(db: &Connection) -> Result<Vec<(Id, Option<String>)>> {
    let sql = "SELECT DISTINCT switch, agent FROM view_sharing CROSS JOIN heads USING (subject, entry) WHERE NOT enabled";
    let mut off: Vec<(Id, Option<String>)> = db.rows(sql, [])?;
    let workspaces = off.iter().filter(|(_, agent)| agent.is_none()).map(|(id, _)| *id);
    let inside = workspace::neighbours::inside(db, &Vec::from_iter(workspaces))?;
    off.extend(inside.into_iter().map(|id| (id, None)));
    Ok(off)
}

pub fn set(call: &Call, input: SetSharing) -> Result<Sharing> {
    let Some(enabled) = input.enabled else { return call.read(describe) };
    let agent = input.agent.as_deref().map(agent::valid_name).transpose()?;
    if agent.is_none() && call.place.id == Id::NONE {
        return Err(Error::invalid(
            "This is not a project.",
            "Run this in one, or name an agent or a workspace.",
        )
        .into());
    }
    call.write(move |tx| {
        for switch in
            agent.as_deref().map_or_else(|| tx.place.members.clone(), |name| vec![agent::id(name)])
        {
            let revision = Revision::next::<Switch>(tx.db, Id::derive("sharing", &[&switch.0]))?;
            tx.append(revision, &Switch { switch, agent: agent.clone(), enabled })?;
        }
        describe(tx.db)
    })
}

fn describe(db: &Connection) -> Result<Sharing> {
    let mut sharing = Sharing { off_for_agents: Vec::new(), off_in_workspaces: Vec::new() };
    for (switch, agent) in switched_off(db)? {
        match agent {
            Some(name) => sharing.off_for_agents.push(name),
            None => sharing.off_in_workspaces.push(workspace::name(db, switch)?),
        }
    }
    Ok(sharing)
}

/// Turns default sharing off in a split-off workspace if it was off in the project that it left.
pub fn copy_switch(tx: &Tx<'_>, from: &[Id], to: Id) -> Result<()> {
    if switched_off(tx.db)?.iter().any(|(switch, _)| from.contains(switch)) {
        let revision = Revision::of(Id::derive("sharing", &[&to.0]));
        tx.append(revision, &Switch { switch: to, agent: None, enabled: false })?;
    }
    Ok(())
}
