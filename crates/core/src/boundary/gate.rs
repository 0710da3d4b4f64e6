//! The gate that another agent's work passes on its way to the caller.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use baton_api::Error;
use baton_api::boundary::{Boundary, Permission};
use baton_log::Id;
use itertools::Itertools;
use rusqlite::Connection;

use super::policy::{self, Standing};
use super::{Projection, audit, share};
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
    /// The one boundary that is being read, when no other may add to it.
    only: Cell<Option<Id>>,
    crossings: RefCell<Crossings>,
}

impl Call {
    /// Reads through the gate. What crossed is logged before it is returned, and is not returned if it cannot be.
    pub(crate) fn read_across<T>(&self, query: impl FnOnce(&Gate<'_>) -> Result<T>) -> Result<T> {
        let (output, crossings) = self.read(|db| {
            let gate = Gate::open(db, self)?;
            Ok((query(&gate)?, gate.crossings.into_inner()))
        })?;
        if !crossings.is_empty() && !self.caller.is_stand_in {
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
        let granted = granted(db, call)?;
        let sharing_off = policy::switched_off(db)?.into_iter().map(|(switch, _)| switch).collect();
        Ok(Self {
            db,
            call,
            joins: Joins::load(db)?,
            granted,
            sharing_off,
            only: Cell::new(None),
            crossings: RefCell::default(),
        })
    }

    /// Whether the caller may have what `author` put in this work. Nothing is logged, since nothing passes.
    pub fn allows(&self, holding: Holding, author: Id, need: Permission) -> bool {
        self.terms(holding, author, need).is_some()
    }

    /// How much the caller would be shown of what `author` put in this work, if any. Nothing is logged.
    pub fn would_show(&self, holding: Holding, author: Id) -> Option<Projection<'_>> {
        self.terms(holding, author, Permission::Read).map(|terms| self.projection(terms))
    }

    /// Whether the caller may have all of this work, with no limit on its fields.
    pub fn allows_whole(&self, holding: Holding, need: Permission) -> bool {
        self.terms(holding, holding.owner, need)
            .is_some_and(|terms| self.projection(terms).is_whole())
    }

    /// The boundary that lets the caller continue this work, if nothing else does.
    pub fn rests_on(&self, holding: Holding) -> Option<Id> {
        let members = self.joins.members(holding.workspace);
        match self.terms(holding, holding.owner, Permission::Write)? {
            Terms::Granted { boundary }
                if !self.is_shared_by_default(holding, holding.owner, &members) =>
            {
                Some(boundary)
            }
            _ => None,
        }
    }

    /// The live boundaries that have been granted to the caller.
    pub fn granted(&self) -> impl Iterator<Item = (Id, &Boundary)> {
        self.granted.iter().map(|(id, boundary)| (*id, boundary))
    }

    /// From here on, the target of this boundary gets what it alone allows.
    pub fn only_under(&self, boundary: Id) -> &Self {
        self.only.set(Some(boundary));
        self
    }

    /// Logs that records passed under a boundary that the caller has checked itself.
    pub fn cross(&self, boundary: Id, what: impl IntoIterator<Item = String>) {
        self.crossings.borrow_mut().entry(Terms::Granted { boundary }).or_default().extend(what);
    }

    fn projection(&self, terms: Terms) -> Projection<'_> {
        let granted = self.granted().find(|(id, _)| terms == Terms::Granted { boundary: *id });
        let otherwise = if terms == Terms::Own { Projection::Own } else { Projection::Whole };
        granted.map_or(otherwise, |(_, boundary)| Projection::Under(boundary))
    }

    /// Lets `what` pass and says how much of it may, or refuses.
    pub fn pass(
        &self,
        holding: Holding,
        author: Id,
        need: Permission,
        what: String,
    ) -> Result<Projection<'_>> {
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
        Ok(self.projection(terms))
    }

    fn terms(&self, holding: Holding, author: Id, need: Permission) -> Option<Terms> {
        let caller = &self.call.caller;
        let members = self.joins.members(holding.workspace);
        if !caller.may_enter(&members) {
            return None;
        }
        if caller.owns(author) {
            return Some(Terms::Own);
        }
        let work = ids::WORK.show(holding.work);
        let granted = self.granted().filter(|(id, boundary)| {
            self.only.get().is_none_or(|only| only == *id)
                && boundary.permissions.contains(&need)
                && boundary.scope.work_ids.contains(&work)
        });
        let widest =
            granted.map(|(id, boundary)| (Projection::Under(boundary).is_whole(), id)).max();
        let granted = widest.map(|(_, boundary)| Terms::Granted { boundary });
        if widest.is_some_and(|(is_whole, _)| is_whole || self.only.get().is_some()) {
            return granted;
        }

        let policy = if self.is_shared_by_default(holding, author, &members) {
            Standing::DefaultSharing { workspace: members[0] }
        } else if holding.owner == caller.id {
            Standing::OwnWork { work: holding.work }
        } else {
            return granted;
        };
        matches!(need, Permission::Read | Permission::Write)
            .then_some(Terms::Standing { policy, source: author })
    }

    /// Judged afresh on each call, so that turning it off holds at once.
    fn is_shared_by_default(&self, holding: Holding, author: Id, members: &[Id]) -> bool {
        let is_off = [self.call.caller.id, author, holding.owner]
            .iter()
            .chain(members)
            .any(|id| self.sharing_off.contains(id));
        !is_off && self.call.place.started_in.contains(&holding.workspace)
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

fn granted(db: &Connection, call: &Call) -> Result<Vec<(Id, Boundary)>> {
    let sql = "SELECT entry FROM view_boundaries JOIN heads USING (subject, entry)
               WHERE target = ? AND standing = 0 AND expires > ?";
    let mut granted = Vec::new();
    for id in db.column(sql, (call.caller.id, call.now.as_millisecond()))? {
        let live =
            record::load(db, id)?.filter(|stored| share::check_live(db, stored, call.now).is_ok());
        granted.extend(live.map(|stored| (id, stored.record)));
    }
    Ok(granted)
}

/// The approval requests that other agents have delegated to the caller, each with that agent.
pub fn delegations(db: &Connection, call: &Call) -> Result<Vec<(Id, Id)>> {
    let delegation = |(_, boundary): (Id, Boundary)| {
        Some((agent::id(&boundary.source), ids::any(&boundary.scope.approval_id?)?))
    };
    Ok(granted(db, call)?.into_iter().filter_map(delegation).collect())
}
