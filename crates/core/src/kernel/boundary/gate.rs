//! The access check for one agent's use of another agent's work. Each use that it allows is
//! recorded in the audit trail.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use baton_api::Error;
use baton_api::boundary::{Boundary, Permission};
use baton_log::Id;
use itertools::Itertools;
use rusqlite::Connection;

use super::BoundaryId;
use super::WorkId;
use super::policy::{self, Standing};
use super::validity;
use super::{Projection, audit};
use crate::kernel::ids::TypedId;
use crate::kernel::sql::Sql;
use crate::kernel::workspace::Joins;
use crate::kernel::{Call, Result, Tx, agent, ids, record};

/// The facts about a work item that decide who may access it.
#[derive(Debug, Clone, Copy)]
pub struct Ownership {
    pub work: WorkId,
    pub workspace: Id,
    /// The agent that created the work item.
    pub owner: Id,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Terms {
    /// Nothing needs to be shared: the caller wrote the record, or is the person.
    Own,
    Granted {
        boundary: BoundaryId,
    },
    Standing {
        policy: Standing,
        source: Id,
    },
}

/// The ids of the records given to the caller, grouped by the permission that allowed each.
type AuditedReads = BTreeMap<Terms, BTreeSet<String>>;

pub struct Gate<'a> {
    pub db: &'a Connection,
    pub call: &'a Call,
    pub joins: Joins,
    granted: Vec<(BoundaryId, Boundary)>,
    sharing_off: Vec<Id>,
    /// While `read_context` reads what one boundary (a right to another agent's work) shares, that
    /// boundary's id. The caller's other boundaries are then ignored.
    only: Cell<Option<BoundaryId>>,
    audited_reads: RefCell<AuditedReads>,
}

impl Call {
    /// Runs a query that may read other agents' work. What it read is written to the audit trail
    /// first, and if that write fails, the result is not returned.
    pub(crate) fn read_across<T>(&self, query: impl FnOnce(&Gate<'_>) -> Result<T>) -> Result<T> {
        let (output, audited_reads) = self.read(|db| {
            let gate = Gate::open(db, self)?;
            Ok((query(&gate)?, gate.audited_reads.into_inner()))
        })?;
        if !audited_reads.is_empty() && !self.caller.is_preview {
            self.write_aside(move |tx| log(tx, audited_reads))?;
        }
        Ok(output)
    }
}

impl Tx<'_> {
    /// Runs a change that may use other agents' work, and records that use in the audit trail in
    /// the same transaction.
    pub fn across<T>(&self, change: impl FnOnce(&Gate<'_>) -> Result<T>) -> Result<T> {
        let gate = Gate::open(self.db, self)?;
        let output = change(&gate)?;
        log(self, gate.audited_reads.into_inner())?;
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
            audited_reads: RefCell::default(),
        })
    }

    /// Whether the caller has the permission `need` for what `author` wrote in this work item.
    /// Nothing is audited, since no content is given out.
    pub fn allows(&self, ownership: Ownership, author: Id, need: Permission) -> bool {
        self.terms(ownership, author, need).is_some()
    }

    /// Which fields the caller would see of what `author` wrote in this work item, or `None` if the
    /// caller may not read it. Nothing is audited.
    pub fn would_show(&self, ownership: Ownership, author: Id) -> Option<Projection<'_>> {
        self.terms(ownership, author, Permission::Read).map(|terms| self.projection(terms))
    }

    /// Whether the caller has the permission `need` for every field of this work item.
    pub fn allows_whole(&self, ownership: Ownership, need: Permission) -> bool {
        self.terms(ownership, ownership.owner, need)
            .is_some_and(|terms| self.projection(terms).is_whole())
    }

    /// The shared right (boundary) that lets the caller continue this work item, if the caller
    /// would have no access without that boundary.
    pub fn required_boundary(&self, ownership: Ownership) -> Option<BoundaryId> {
        let members = self.joins.members(ownership.workspace);
        match self.terms(ownership, ownership.owner, Permission::Write)? {
            Terms::Granted { boundary }
                if !self.is_shared_by_default(ownership, ownership.owner, &members) =>
            {
                Some(boundary)
            }
            _ => None,
        }
    }

    /// The rights to other agents' work (boundaries) granted to the caller that have not expired or
    /// been revoked.
    pub fn granted(&self) -> impl Iterator<Item = (BoundaryId, &Boundary)> {
        self.granted.iter().map(|(id, boundary)| (*id, boundary))
    }

    /// Makes later checks ignore every right to other agents' work that was granted to the caller
    /// except this one.
    pub fn only_under(&self, boundary: BoundaryId) -> &Self {
        self.only.set(Some(boundary));
        self
    }

    /// Adds records to the audit trail as read under the shared right `boundary`. The calling code
    /// must already have checked that the boundary covers them.
    pub fn audit_read(&self, boundary: BoundaryId, what: impl IntoIterator<Item = String>) {
        self.audited_reads
            .borrow_mut()
            .entry(Terms::Granted { boundary })
            .or_default()
            .extend(what);
    }

    fn projection(&self, terms: Terms) -> Projection<'_> {
        let granted = self.granted().find(|(id, _)| terms == Terms::Granted { boundary: *id });
        let otherwise = if terms == Terms::Own { Projection::Own } else { Projection::Whole };
        granted.map_or(otherwise, |(_, boundary)| Projection::Under(boundary))
    }

    /// Checks that the caller may have the record `what`, notes it for the audit trail, and returns
    /// which of its fields the caller may see.
    pub fn pass(
        &self,
        ownership: Ownership,
        author: Id,
        need: Permission,
        what: String,
    ) -> Result<Projection<'_>> {
        let Some(terms) = self.terms(ownership, author, need) else {
            let verb = if need == Permission::Read { "read" } else { "continue" };
            let (caller, work) = (self.call.caller.name(), ownership.work.show());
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
            self.audited_reads.borrow_mut().entry(terms).or_default().insert(what);
        }
        Ok(self.projection(terms))
    }

    fn terms(&self, ownership: Ownership, author: Id, need: Permission) -> Option<Terms> {
        let caller = &self.call.caller;
        let members = self.joins.members(ownership.workspace);
        if !caller.may_enter(&members) {
            return None;
        }
        if caller.owns(author) {
            return Some(Terms::Own);
        }
        let work = ownership.work.show();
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

        let policy = if self.is_shared_by_default(ownership, author, &members) {
            Standing::DefaultSharing { workspace: members[0] }
        } else if ownership.owner == caller.id {
            Standing::OwnWork { work: ownership.work }
        } else {
            return granted;
        };
        matches!(need, Permission::Read | Permission::Write)
            .then_some(Terms::Standing { policy, source: author })
    }

    /// Whether default sharing gives the caller access. This is checked on every call, so that
    /// turning default sharing off takes effect at once.
    fn is_shared_by_default(&self, ownership: Ownership, author: Id, members: &[Id]) -> bool {
        let is_off = [self.call.caller.id, author, ownership.owner]
            .iter()
            .chain(members)
            .any(|id| self.sharing_off.contains(id));
        !is_off && self.call.place.started_in.contains(&ownership.workspace)
    }
}

fn log(tx: &Tx<'_>, audited_reads: AuditedReads) -> Result<()> {
    for (terms, what) in audited_reads {
        let boundary = match terms {
            Terms::Own => continue,
            Terms::Granted { boundary } => boundary,
            Terms::Standing { policy, source } => policy.boundary(tx, source)?,
        };
        audit::record(tx, tx.caller.id, Some(boundary), &what.iter().join(" "))?;
    }
    Ok(())
}

fn granted(db: &Connection, call: &Call) -> Result<Vec<(BoundaryId, Boundary)>> {
    let sql = "SELECT entry FROM view_boundaries JOIN heads USING (subject, entry)
               WHERE target = ? AND standing = 0 AND expires > ?";
    let mut granted = Vec::new();
    for id in db.column(sql, (call.caller.id, call.now.as_millisecond()))? {
        let live = record::load(db, id)?
            .filter(|stored| validity::check_live(db, stored, call.now).is_ok());
        granted.extend(live.map(|stored| (id, stored.record)));
    }
    Ok(granted)
}

/// The approvals that other agents have delegated to the caller, as pairs of the delegating agent
/// and the approval request.
pub fn delegations(db: &Connection, call: &Call) -> Result<Vec<(Id, Id)>> {
    let delegation = |(_, boundary): (BoundaryId, Boundary)| {
        Some((agent::id(&boundary.source), ids::any(&boundary.scope.approval_id?)?))
    };
    Ok(granted(db, call)?.into_iter().filter_map(delegation).collect())
}
