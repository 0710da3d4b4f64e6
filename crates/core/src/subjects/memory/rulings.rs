//! Writes the decisions about facts (withdraw, confirm, keep, merge), and undoes them.

use baton_api::{Code, Error};
use baton_log::Id;
use itertools::Itertools;

use super::FactId;
use super::fact::Fact;
use super::records::{Annulment, Aspect, Mark, Ruling, Version};
use super::store;
use crate::kernel::ids::TypedId;
use crate::kernel::record::{self, Revision};
use crate::kernel::{Result, Tx, workspace};

fn revision(beside: &Fact, parents: Vec<FactId>) -> Revision {
    Revision::of(beside.header.subject).within(beside.header.workspace).replacing(parents)
}

pub fn withdraw(tx: &Tx<'_>, fact: &Fact) -> Result<Id> {
    tx.append(revision(fact, vec![fact.id]), &Ruling::default())
}

/// Marks a fact as re-verified, which resets its age.
pub fn confirm(tx: &Tx<'_>, fact: &Fact) -> Result<Id> {
    Mark { fact: fact.id, mark: Aspect::Reverified }.append(tx, fact.header.workspace)
}

/// Supersedes `losers` for the period in which `winner` is valid. If a loser was pinned, the winner
/// is pinned.
pub fn keep(tx: &Tx<'_>, winner: &Fact, losers: &[Fact]) -> Result<Vec<Id>> {
    let Version { valid_from, valid_to, .. } = winner.version;
    let ruling = Ruling { winner: Some(winner.id), valid_from, valid_to };
    // The decision affects only the versions that its log entry names as parents. So for a proposed
    // change, include the versions that it was proposed over, even if they are no longer current.
    let parents = losers.iter().map(|fact| fact.id).chain(winner.version.proposed_over.clone());
    let mut entries = vec![tx.append(revision(winner, parents.unique().collect()), &ruling)?];
    if !winner.pinned {
        entries.extend(pass_pin(tx, losers, winner.id, winner.header.workspace)?);
    }
    Ok(entries)
}

/// Stores `version` in place of all the fact versions in `sides`, which must belong to one project.
/// Its validity runs from their earliest start to their latest end.
pub fn merge(tx: &Tx<'_>, sides: &[Fact], version: Version) -> Result<Id> {
    let last = sides.last().ok_or_else(|| Error::internal("There is nothing to merge"))?;
    last.check_replaceable_by(tx)?;
    let project = workspace::members(tx.db, tx, last.header.workspace)?;
    let slot = super::normalise::slot(&version.entity, &version.key);
    let (subject, last_version) = store::subject_and_version(tx.db, slot, &project, last.owner())?;
    let parents = sides.iter().map(|side| side.id).collect_vec();
    let ends: Option<Vec<_>> = sides.iter().map(|side| side.version.valid_to).collect();
    let version = Version {
        version: last_version + 1,
        valid_from: sides.iter().map(|side| side.version.valid_from).min().flatten(),
        valid_to: ends.and_then(|ends| ends.into_iter().max()),
        private: last.version.private,
        outright: parents.clone(),
        ..version
    };
    let id = tx.append(Revision { subject, ..revision(last, parents) }, &version)?;
    pass_pin(tx, sides, FactId(id), last.header.workspace)?;
    Ok(id)
}

fn pass_pin(tx: &Tx<'_>, from: &[Fact], to: FactId, workspace: Id) -> Result<Option<Id>> {
    let pin = || Mark { fact: to, mark: Aspect::Pinned(true) }.append(tx, workspace);
    from.iter().any(|fact| fact.pinned).then(pin).transpose()
}

/// Cancels `entries`. Refuses if the value that they made current has since been superseded,
/// because the older values would come back and contradict the newer one.
pub fn annul(tx: &Tx<'_>, workspace: Id, entries: &[Id]) -> Result<()> {
    for entry in entries {
        let winner = record::load::<Ruling>(tx.db, *entry)?.and_then(|ruling| ruling.record.winner);
        if let Some(fact) = Fact::load(tx.db, winner.unwrap_or(FactId(*entry)), None)?
            && let Some(successor) = fact.superseded_by
            && (winner.is_none() || fact.holds.is_empty())
        {
            let (fact, successor) = (fact.id.show(), successor.show());
            return Err(Error::new(
                Code::Conflict,
                format!("canonical_superseded: {fact} has since been replaced by {successor}."),
                "If that was a consolidation or a review, undo it first. Otherwise store the value that should stand.",
            )
            .into());
        }
        if let Some(stored) = record::load::<Mark>(tx.db, *entry)?
            && matches!(stored.record.mark, Aspect::Pinned(true))
        {
            Mark { mark: Aspect::Pinned(false), ..stored.record }.append(tx, workspace)?;
        }
    }
    let annulment = Annulment { entries: entries.to_vec() };
    tx.append(Revision::of(Id::random()).within(workspace), &annulment).map(drop)
}
