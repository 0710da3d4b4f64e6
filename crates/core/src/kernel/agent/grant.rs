use std::collections::BTreeSet;

use baton_api::{Capability, Code, Error};
use baton_log::{Header, Id};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use crate::kernel::Result;
use crate::kernel::record::Restore;
use crate::kernel::record::{self, Record};
use crate::kernel::sql::Sql;

/// What an agent may do, and in which projects.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Grant {
    pub name: String,
    /// The capabilities that the agent lacks. Storing these, and not the allowed ones, keeps an
    /// unrestricted agent unrestricted when a new version adds capabilities.
    pub withheld: BTreeSet<Capability>,
    /// The workspaces that the agent may use. Including [`Id::NONE`] lets the agent change global
    /// records.
    pub workspaces: BTreeSet<Id>,
    /// Whether the agent may work in any project when it connects locally. This never applies to
    /// calls made with a bearer key.
    pub roams: bool,
    pub revoked: bool,
}

impl Record for Grant {
    const KIND: &'static str = "agent/1";
    const NOT_IMPORTED: Option<&'static str> = Some("grants");
    const ERASABLE: bool = false;
    const ON_RESTORE: Option<Restore> = Some(Restore::Withdrawal);

    fn project(&self, db: &Connection, entry: Id, header: &Header) -> Result<()> {
        db.run("INSERT INTO view_agents VALUES (?, ?, ?)", (header.subject, entry, &self.name))
    }
}

impl Grant {
    /// The grant of an agent that the person has configured in a client but never restricted: every
    /// capability, in every project.
    pub fn default_for(name: String) -> Self {
        Self {
            name,
            withheld: BTreeSet::new(),
            workspaces: BTreeSet::new(),
            roams: true,
            revoked: false,
        }
    }

    /// This grant with the same capabilities, but with access to no workspace.
    pub fn without_workspaces(self) -> Self {
        Self { workspaces: BTreeSet::new(), roams: false, ..self }
    }

    pub fn check_not_revoked(&self) -> Result<()> {
        if !self.revoked {
            return Ok(());
        }
        let name = &self.name;
        let next_step = format!("The person can admit it again with `baton agent add {name}`.");
        Err(Error::new(Code::Revoked, format!("The agent {name} was revoked."), next_step).into())
    }

    /// Loads an agent's grant. If concurrent revisions disagree, the agent gets only what all of
    /// them allow.
    pub fn current(db: &Connection, agent: Id) -> Result<Option<Self>> {
        Ok(record::current::<Self>(db, agent)?.into_iter().map(|stored| stored.record).reduce(
            |a, b| Self {
                withheld: &a.withheld | &b.withheld,
                workspaces: &a.workspaces & &b.workspaces,
                roams: a.roams && b.roams,
                revoked: a.revoked || b.revoked,
                name: a.name,
            },
        ))
    }
}
