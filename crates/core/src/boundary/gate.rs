//! The gate that another agent's work passes on its way to the caller.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use baton_api::Error;
use baton_api::boundary::{Boundary, Permission};
use baton_log::Id;
use itertools::Itertools;
use rusqlite::Connection;

use super::audit;
use super::policy::{self, Standing};
use crate::call::Tx;
use crate::sql::Sql;
use crate::workspace::Joins;
use crate::{Call, Result, agent, ids, record};

/// A work item, as far as deciding who may reach it goes.
#[derive(Debug, Clone, Copy)]
pub struct Holding {
    pub work: Id,
    pub workspace: Id,
    /// The agent that opened it.
    pub owner: Id,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Terms {
    /// Nothing crosses: it is the caller's own, or the caller is the person.
    Own,
    Granted {
        boundary: Id,
    },
    Standing {
        policy: Standing,
        source: Id,
    },
}

/// What passed under which terms.
type Crossings = BTreeMap<Terms, BTreeSet<String>>;

pub struct Gate<'a> {
    pub db: &'a Connection,
    pub call: &'a Call,
    pub joins: Joins,
    granted: Vec<(Id, Boundary)>,
    sharing_off: Vec<Id>,
    crossings: RefCell<Crossings>,
}

impl Call {
    /// Reads through the gate. What crossed is logged before it is returned, and is not returned if it cannot be.
    pub(crate) fn read_across<T>(&self, query: impl FnOnce(&Gate<'_>) -> Result<T>) -> Result<T> {
        let (output, crossings) = self.read(|db| {
            let gate = Gate::open(db, self)?;
            Ok((query(&gate)?, gate.crossings.into_inner()))
        })?;
        if !crossings.is_empty() {
            self.write_aside(move |tx| log(tx, crossings))?;
        }
        Ok(output)
    }
}

impl Tx<'_> {
    /// Uses the gate inside a write. What crossed is logged in the same transaction.
    pub fn across<T>(&self, change: impl FnOnce(&Gate<'_>) -> Result<T>) -> Result<T> {
        let gate = Gate::open(self.db, self)?;
        let output = change(&gate)?;
        log(self, gate.crossings.into_inner())?;
        Ok(output)
    }
}

impl<'a> Gate<'a> {
    fn open(db: &'a Connection, call: &'a Call) -> Result<Self> {
        let sql = "SELECT entry FROM view_boundaries JOIN heads USING (subject, entry)
                   WHERE target = ? AND standing = 0 AND expires > ?";
        let mut granted = Vec::new();
        for id in db.column(sql, (call.caller.id, call.now.as_millisecond()))? {
            granted.extend(record::load(db, id)?.map(|stored| (id, stored.record)));
        }
        let sharing_off = policy::switched_off(db)?.into_iter().map(|(switch, _)| switch).collect();
        Ok(Self {
            db,
            call,
            joins: Joins::load(db)?,
            granted,
            sharing_off,
            crossings: RefCell::default(),
        })
    }

    /// Whether the caller may have what `author` put in this work. Nothing is logged, since nothing passes.
    pub fn allows(&self, holding: Holding, author: Id, need: Permission) -> bool {
        self.terms(holding, author, need).is_some()
    }

    /// Lets `what` pass, or refuses.
    pub fn pass(&self, holding: Holding, author: Id, need: Permission, what: String) -> Result<()> {
        let Some(terms) = self.terms(holding, author, need) else {
            let verb = if need == Permission::Read { "read" } else { "continue" };
            let (caller, work) = (self.call.caller.name(), ids::WORK.show(holding.work));
            let cause = format!(
                "No context boundary lets {caller} {verb} {work}, which is another agent's work."
            );
            return Err(Error::denied(
                cause,
                "Ask that agent or the person to share it or hand it over.",
            )
            .into());
        };
        if terms != Terms::Own {
            self.crossings.borrow_mut().entry(terms).or_default().insert(what);
        }
        Ok(())
    }

    fn terms(&self, holding: Holding, author: Id, need: Permission) -> Option<Terms> {
        let caller = &self.call.caller;
        let members = self.joins.members(holding.workspace);
        if !caller.may_enter(&members) {
            return None;
        }
        if caller.is_person() || author == caller.id {
            return Some(Terms::Own);
        }
        let covers = |boundary: &Boundary| {
            let in_workspace =
                |id: &String| ids::WORKSPACE.parse(id).is_ok_and(|id| members.contains(&id));
            boundary.scope.work_ids.contains(&ids::WORK.show(holding.work))
                || (agent::id(&boundary.source) == holding.owner
                    && boundary.scope.workspace_id.as_ref().is_some_and(in_workspace))
        };
        let granted = self
            .granted
            .iter()
            .find(|(_, boundary)| boundary.permissions.contains(&need) && covers(boundary));
        if let Some((boundary, _)) = granted {
            return Some(Terms::Granted { boundary: *boundary });
        }

        // Standing policies are judged afresh on each call, so that turning one off holds at once.
        let is_off = [caller.id, author, holding.owner]
            .iter()
            .chain(&members)
            .any(|id| self.sharing_off.contains(id));
        let policy = if !is_off && self.call.place.started_in.contains(&holding.workspace) {
            Standing::DefaultSharing { workspace: members[0] }
        } else if holding.owner == caller.id {
            Standing::OwnWork { work: holding.work }
        } else {
            return None;
        };
        matches!(need, Permission::Read | Permission::Write)
            .then_some(Terms::Standing { policy, source: author })
    }
}

fn log(tx: &Tx<'_>, crossings: Crossings) -> Result<()> {
    for (terms, what) in crossings {
        let boundary = match terms {
            Terms::Own => continue,
            Terms::Granted { boundary } => boundary,
            Terms::Standing { policy, source } => policy.boundary(tx, source)?,
        };
        audit::record(tx, tx.caller.id, Some(boundary), &what.iter().join(" "))?;
    }
    Ok(())
}
