//! Checks whether a boundary (one agent's right to another's work) is still valid, and revokes
//! boundaries.

use std::collections::HashSet;

use baton_api::boundary::Boundary;
use baton_api::{Code, Error};
use baton_log::Id;
use jiff::Timestamp;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::BoundaryId;
use crate::kernel::ids::TypedId;
use crate::kernel::record::Restore;
use crate::kernel::record::{self, Record, Revision, Stored};
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result, Tx, agent};

/// In `policy_refs`, the prefix before the id of a parent boundary (a right to another agent's
/// work). A boundary that passes on rights from a parent ends when the parent does.
const PASSED_ON: &str = "passed-on:";

/// Revokes a boundary. The body is empty, because the entry's header names the boundary that it
/// replaces.
#[derive(Debug, Serialize, Deserialize)]
pub struct Revocation {}

impl Record for Revocation {
    const KIND: &'static str = "boundary-revoked/1";
    const ERASABLE: bool = false;
    const ON_RESTORE: Option<Restore> = Some(Restore::WithdrawalReplacing(Boundary::KIND));
}

/// Makes the shared right `boundary` end when `held`, the right that it is passed on from, expires
/// or is revoked.
pub fn depend_on(db: &Connection, boundary: &mut Boundary, held: BoundaryId) -> Result<()> {
    if let Some(stored) = record::load::<Boundary>(db, held)? {
        boundary.expiry = boundary.expiry.min(stored.record.expiry);
    }
    boundary.policy_refs.push(format!("{PASSED_ON}{}", held.show()));
    Ok(())
}

/// Loads a boundary (one agent's right to another's work), and refuses unless the caller gave it,
/// received it, or is the person.
pub fn load_as_party(db: &Connection, call: &Call, id: BoundaryId) -> Result<Stored<Boundary>> {
    let stored = record::load::<Boundary>(db, id)?.ok_or_else(|| id.unknown())?;
    if !call.caller.is_person()
        && ![&stored.record.source, &stored.record.target]
            .iter()
            .any(|party| *party == call.caller.name())
    {
        return Err(Error::denied(
            "That boundary is between other agents.",
            "Ask its source to share with you.",
        )
        .into());
    }
    Ok(stored)
}

/// Fails if the boundary has expired or been revoked, if its source agent was revoked, or if the
/// same is true of a boundary that it was passed on from.
pub fn check_live(db: &Connection, stored: &Stored<Boundary>, now: Timestamp) -> Result<()> {
    check_once(db, stored, now, &mut HashSet::new())
}

/// `checked` holds the parent boundaries already visited. Many paths can lead to the same parent,
/// and following each would take exponential time.
fn check_once(
    db: &Connection,
    stored: &Stored<Boundary>,
    now: Timestamp,
    checked: &mut HashSet<BoundaryId>,
) -> Result<()> {
    let (id, boundary) = (BoundaryId(stored.id).show(), &stored.record);
    let next_step = "Ask its source to share again.";
    if is_revoked(db, stored)? || agent::is_revoked(db, &boundary.source)? {
        return Err(Error::new(Code::Revoked, format!("{id} was revoked."), next_step).into());
    }
    if now >= boundary.expiry {
        return Err(Error::new(
            Code::Expired,
            format!("{id} expired at {}.", boundary.expiry),
            next_step,
        )
        .into());
    }
    for parent in boundary.policy_refs.iter().filter_map(|policy| policy.strip_prefix(PASSED_ON)) {
        let parent = BoundaryId::parse(parent)?;
        if checked.insert(parent) {
            let held = record::load(db, parent)?.ok_or_else(|| parent.unknown())?;
            check_once(db, &held, now, checked)?;
        }
    }
    Ok(())
}

fn is_revoked(db: &Connection, stored: &Stored<Boundary>) -> Result<bool> {
    Ok(!baton_log::heads(db, stored.header.subject, Revocation::KIND)?.is_empty())
}

/// Revokes a boundary without checking who the caller is, for example because its handoff was
/// revoked.
pub fn end(tx: &Tx<'_>, id: BoundaryId) -> Result<()> {
    let Some(stored) = record::load::<Boundary>(tx.db, id)? else { return Ok(()) };
    if !is_revoked(tx.db, &stored)? {
        tx.append(
            Revision::of(stored.header.subject).within(stored.header.workspace).replacing(vec![id]),
            &Revocation {},
        )?;
    }
    Ok(())
}

/// Revokes every right to another agent's work (boundary) granted by or to an agent. Those that
/// Baton grants automatically by policy are skipped, because those policies are checked again on
/// every read.
pub fn end_all_of(tx: &Tx<'_>, agent: Id) -> Result<()> {
    let sql = "SELECT entry FROM view_boundaries WHERE ? IN (source, target) AND NOT standing AND expires > ?";
    let live = tx.db.column(sql, (agent, tx.now.as_millisecond()))?;
    live.into_iter().try_for_each(|boundary| end(tx, boundary))
}
