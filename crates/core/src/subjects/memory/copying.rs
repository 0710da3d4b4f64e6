//! Copies facts and cases from another person's store. Only current versions are copied, without
//! their pins or history.

use baton_api::Json;
use baton_api::experience::RecordCase;
use baton_log::{Header, Id};
use itertools::Itertools;
use rusqlite::Connection;

use super::FactId;
use super::fact::Fact;
use super::records::Version;
use super::span::Span;
use super::standing::PRESENT;
use super::{normalise, rulings, store, survey};
use crate::kernel::boundary::Screen;
use crate::kernel::origin::{Copier, Stores};
use crate::kernel::record::{self, Record, Revision};
use crate::kernel::sql::Sql;
use crate::kernel::{Result, workspace};

/// The ids of a store's current, non-private facts, lowest version number first.
pub fn facts(theirs: &Connection) -> Result<Vec<Id>> {
    let sql = format!(
        "{} SELECT entry FROM standings WHERE owner = ? AND may_hold ORDER BY version, time, arrival",
        *PRESENT
    );
    let mut standing = Vec::new();
    for id in theirs.column(&sql, [Id::NONE])? {
        standing.extend(Fact::load(theirs, id, None)?.filter(Fact::stands).map(|_| id.0));
    }
    Ok(standing)
}

/// The body with which a fact leaves for another person's store, or `None` if the fact is no longer
/// current.
pub fn outgoing(db: &Connection, id: FactId, screen: &mut Screen<'_>) -> Result<Option<Json>> {
    let Some(Fact { version, .. }) = Fact::load(db, id, None)?.filter(Fact::stands) else {
        return Ok(None);
    };
    // The person's approval of a proposed change is not copied, so this version must not be sent as
    // a mere proposal.
    let value = screen.text(&version.key, &version.value);
    Ok(Some(Json::of(&Version { value, proposed_over: Vec::new(), ..version })?))
}

pub fn private_facts(theirs: &Connection) -> Result<Vec<Id>> {
    let sql = format!("{} SELECT entry FROM standings WHERE owner != ? AND may_hold", *PRESENT);
    theirs.column(&sql, [Id::NONE])
}

pub fn cases(theirs: &Connection) -> Result<Vec<Id>> {
    let sql =
        "SELECT entry FROM heads JOIN search_texts USING (entry) WHERE kind = ? ORDER BY number";
    theirs.column(sql, [RecordCase::KIND])
}

/// The local copies that are still current, although the other store has since deleted or undone
/// their originals.
pub fn withdrawn_there(stores: Stores<'_>) -> Result<Vec<FactId>> {
    let sql = "SELECT parent FROM view_successions WHERE successor IS NULL UNION SELECT target FROM view_annulments";
    let mut standing = Vec::new();
    for id in stores.theirs.column(sql, [])? {
        if Fact::load(stores.theirs, id, None)?.is_some_and(|fact| !fact.stands()) {
            let copies = survey::load(
                stores.ours,
                stores.copies_of(stores.original(id.0)?)?.into_iter().map(FactId),
            )?;
            standing.extend(copies.iter().filter(|copy| copy.stands()).map(|copy| copy.id));
        }
    }
    Ok(standing)
}

pub fn copy_case(copier: &mut Copier<'_>, id: Id) -> Result<()> {
    let Some(case) = record::load::<RecordCase>(copier.stores.theirs, id)? else { return Ok(()) };
    let revision = Revision::of(Id::random()).within(copier.workspace_for(&case.header));
    copier.append(copier.stores.original(id)?, &case.header, revision, &case.record).map(drop)
}

/// Copies a fact from the other store. A fact that is valid in several separate periods gets one
/// copy per period.
pub fn copy_fact(copier: &mut Copier<'_>, id: Id) -> Result<()> {
    let Stores { theirs, ours } = copier.stores;
    let Some(fact) = Fact::load(theirs, FactId(id), None)? else { return Ok(()) };
    let sql = "SELECT parent FROM view_successions WHERE successor = ?";
    let mut earlier = Vec::new();
    for (original, copy) in copier.nearest_copied(theirs.column(sql, [id])?)? {
        let stands_there =
            Fact::load(theirs, FactId(original), None)?.is_some_and(|it| it.stands());
        let copy = Fact::load(ours, FactId(copy), None)?
            .filter(|copy| copy.stands() || (copy.proposed && !copy.deleted));
        earlier.extend(copy.map(|copy| Earlier { copy, stands_there }));
    }
    fact.holds.iter().try_for_each(|span| copy_span(copier, &fact, *span, &earlier))
}

/// The local copy of an older version, which the version being copied superseded in the other
/// store.
struct Earlier {
    copy: Fact,
    /// Whether the older version is still current in the other store for part of its validity
    /// period.
    stands_there: bool,
}

fn copy_span(copier: &mut Copier<'_>, fact: &Fact, span: Span, earlier: &[Earlier]) -> Result<()> {
    let (db, workspace) = (copier.tx.db, copier.workspace_for(&fact.header));
    let project = workspace::members(db, copier.tx, workspace)?;
    let (subject, last_version) = store::subject_and_version(db, fact.slot(), &project, Id::NONE)?;
    let mut version = Version { version: last_version + 1, ..fact.copy_for(span) };

    let mut parents = Vec::new();
    for Earlier { copy, stands_there } in earlier {
        if *stands_there && !copy.version.span().overlaps(span) {
            continue;
        }
        if copy.proposed {
            // The old copy was still waiting for review. Withdraw it, and let the new copy take its
            // place in the queue.
            version.proposed_over.extend(&copy.version.proposed_over);
            rulings::withdraw(copier.tx, copy)?;
        } else if copy.is_protected(db)? {
            version.proposed_over.push(copy.id);
        } else {
            parents.push(copy.id);
            version.outright.extend((!stands_there).then_some(copy.id));
        }
    }
    let is_pinned_rival = |ours: &Fact| {
        ours.pinned
            && ours.has_key_of(&fact.version)
            && ours.holds_during(span)
            && !normalise::agree(&ours.version.value, &fact.version.value)
    };
    let rivals = Fact::in_slot(db, fact.slot(), &project, Id::NONE, Span::ALWAYS, None)?;
    let pinned = rivals.into_iter().filter(is_pinned_rival).map(|rival| rival.id);
    version.proposed_over = version.proposed_over.into_iter().chain(pinned).unique().collect();
    // A proposal replaces nothing until it is approved.
    if !version.proposed_over.is_empty() {
        (parents, version.outright) = (Vec::new(), Vec::new());
    }

    // Date the copy at the original's last re-verification, so that both go stale at the same time.
    let unix_ms = fact.reverified_at.map_or(fact.header.unix_ms, |time| time.as_millisecond());
    let header = Header { unix_ms, ..fact.header.clone() };
    let revision = Revision::of(subject).within(workspace).replacing(parents);
    copier.append(copier.stores.original(fact.id.0)?, &header, revision, &version).map(drop)
}
