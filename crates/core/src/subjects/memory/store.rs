//! Stores, deletes and pins facts.
//!
//! Versions of a fact compete only where their validity overlaps. There, a new version supersedes
//! those that the same agent wrote, that the agent's run has seen, or that it names in
//! `supersedes`. Any other version with a different value stays, as a contradiction. Storing an
//! equal value only re-verifies the fact. An agent's version that would supersede a protected one
//! becomes a proposal for the person to review.

use baton_api::memory::{
    self, DeleteFact, FactDeleted, FactStored, FactsStored, PinFact, StoreFact, StoreFacts,
    StoreOutcome,
};
use baton_api::{Arguments, Error, Operation, join_notices, limits};
use baton_log::Id;
use itertools::Itertools;
use rusqlite::Connection;

use super::FactId;
use super::SeenFacts;
use super::fact::Fact;
use super::records::{Aspect, Mark, Version};
use super::span::Span;
use super::{freshness, normalise, query, rulings, survey};
use crate::kernel::boundary::Screen;
use crate::kernel::ids::TypedId;
use crate::kernel::record::Revision;
use crate::kernel::sql::{IdList, Sql};
use crate::kernel::{Call, Failure, Result, Tx, clock, ids};

/// The most facts in one bulk write. More would block other writes for too long.
const LARGEST_BULK: usize = 5000;

/// A fact that has passed input validation, but has not been compared with the stored facts yet.
pub struct Statement {
    pub version: Version,
    /// True if the caller gave the time after which the fact goes stale, and false if it was
    /// inferred from the entity.
    states_horizon: bool,
    supersedes: Vec<String>,
}

impl Statement {
    pub fn new(input: StoreFact) -> Result<Self> {
        ids::check_name("entity", &input.entity)?;
        ids::check_name("key", &input.key)?;
        limits::FACT_VALUE.check(input.value.len())?;
        limits::NAME.check(input.source_receipt.as_ref().map_or(0, String::len))?;
        check_fraction("confidence", input.confidence)?;
        let version = Version {
            horizon: input.horizon_class.unwrap_or_else(|| {
                freshness::infer_horizon(&input.entity, input.freshness_horizon.as_deref())
            }),
            entity: input.entity,
            key: input.key,
            value: input.value,
            confidence: input.confidence,
            valid_from: clock::parse_optional("valid_from", input.valid_from.as_deref())?,
            valid_to: clock::parse_optional("valid_to", input.valid_to.as_deref())?,
            source_receipt: input.source_receipt,
            private: input.private,
            ..Version::default()
        };
        if version.span().is_empty() {
            return Err(Error::invalid(
                "`valid_to` is not after `valid_from`.",
                "A fact holds up to, not at, `valid_to`.",
            )
            .into());
        }
        let states_horizon = input.horizon_class.is_some() || input.freshness_horizon.is_some();
        Ok(Self { version, states_horizon, supersedes: input.supersedes })
    }

    pub fn slot(&self) -> Id {
        normalise::slot(&self.version.entity, &self.version.key)
    }

    /// Whether this entity and key were never used in the project, not even by a version that was
    /// since superseded or deleted.
    pub fn has_new_key(&self, db: &Connection, project: &[Id]) -> Result<bool> {
        let sql = "SELECT entry FROM view_facts WHERE slot = ? AND workspace IN (SELECT unhex(value) FROM json_each(?))";
        Ok(db.value::<Id>(sql, (self.slot(), IdList(project)))?.is_none())
    }

    /// Whether this new fact adds nothing to the stored fact `known` for the period `during`.
    fn repeats(&self, known: &Fact, during: Span) -> bool {
        let (new, old) = (&self.version, &known.version);
        new.value.trim() == old.value.trim()
            && known.holds.iter().any(|span| span.covers(during))
            && new.confidence.is_none_or(|confidence| confidence == known.confidence())
            && (new.source_receipt.is_none() || new.source_receipt == old.source_receipt)
            && (!self.states_horizon || new.horizon == known.horizon)
    }
}

pub fn check_fraction(argument: &str, value: Option<f64>) -> Result<()> {
    match value {
        Some(value) if !(0.0..=1.0).contains(&value) => {
            Err(Error::invalid(format!("`{argument}` is {value}."), "Give a number from 0 to 1.")
                .into())
        }
        _ => Ok(()),
    }
}

pub fn one(call: &Call, input: StoreFact) -> Result<FactStored> {
    let statement = Statement::new(input)?;
    call.write(move |tx| store(tx, statement))
}

pub fn many(call: &Call, input: StoreFacts) -> Result<FactsStored> {
    if input.facts.len() > LARGEST_BULK {
        let cause = format!(
            "The limit for one bulk write is {LARGEST_BULK} facts, and this has {}.",
            input.facts.len()
        );
        return Err(Error::new(baton_api::Code::TooLarge, cause, "Send them in several.").into());
    }
    let spec = baton_api::operation(StoreFact::NAME)?;
    let numbered = |index: usize| {
        move |Failure(error)| {
            Failure(Error { cause: format!("facts[{index}]: {}", error.cause), ..error })
        }
    };
    let read = |fact| {
        let mut arguments = Arguments::new(spec, fact)?;
        match arguments.take_workspace()? {
            None => Statement::new(arguments.into_input()?),
            Some(_) => Err(Error::invalid(
                "One fact names a `workspace`.",
                "Name it once, for the whole call.",
            )
            .into()),
        }
    };
    let statements: Vec<_> = input
        .facts
        .into_iter()
        .enumerate()
        .map(|(i, fact)| read(fact).map_err(numbered(i)))
        .try_collect()?;
    call.write(move |tx| {
        let stored = statements
            .into_iter()
            .enumerate()
            .map(|(i, statement)| store(tx, statement).map_err(numbered(i)));
        Ok(FactsStored { facts: stored.try_collect()? })
    })
}

/// Stores a validated fact in the call's workspace, by the rules at the top of this file.
pub fn store(tx: &Tx<'_>, statement: Statement) -> Result<FactStored> {
    let new = &statement.version;
    let (slot, owner) =
        (normalise::slot(&new.entity, &new.key), if new.private { tx.caller.id } else { Id::NONE });
    let named: Vec<Fact> = statement
        .supersedes
        .iter()
        .unique()
        .map(|id| Fact::require(tx.db, tx, id))
        .try_collect()?;
    if new.private && named.iter().any(|fact| !fact.version.private) {
        return Err(Error::invalid(
            "A private fact cannot replace one that others can read.",
            "Drop `private`, or delete that one.",
        )
        .into());
    }
    let mut competing = Fact::in_slot(tx.db, slot, &tx.place.members, owner, new.span(), None)?;
    competing.retain(|fact| fact.has_key_of(new));
    let is_known = |fact: &&Fact| {
        tx.caller.owns(fact.header.agent) || tx.shared.state::<SeenFacts>().contains(tx, fact.id)
    };
    let replaced = named
        .iter()
        .chain(competing.iter().filter(is_known))
        .unique_by(|fact| fact.id)
        .collect_vec();

    // A fact given without dates is compared with what is valid now.
    let during = if new.span() == Span::ALWAYS { Span::instant(tx.now) } else { new.span() };
    if let Some(same) = competing.iter().find(|fact| statement.repeats(fact, during))
        && named.is_empty()
        && replaced
            .iter()
            .all(|fact| !fact.holds_during(during) || fact.version.value == same.version.value)
    {
        Mark { fact: same.id, mark: Aspect::Reverified }.append(tx, same.header.workspace)?;
        return reply(tx, same.id, Some(StoreOutcome::Reverified));
    }

    let (subject, last_version) = subject_and_version(tx.db, slot, &tx.place.members, owner)?;
    let pinned = named.iter().chain(&competing).filter(|fact| fact.pinned && fact.stands());
    let pinned = pinned.map(|fact| fact.id).unique().collect_vec();
    let mut protected = pinned.clone();
    for fact in replaced.iter().filter(|fact| fact.stands()) {
        protected.extend(fact.is_protected_from(tx.db, tx)?.then_some(fact.id));
    }
    let mut version = Version { version: last_version + 1, ..new.clone() };
    if let Some(last) =
        replaced.last().filter(|last| !statement.states_horizon && last.has_key_of(new))
    {
        version.horizon = last.horizon;
    }
    let mut revision = Revision::of(subject).within(tx.place.id);
    if protected.is_empty() || tx.caller.is_person() {
        let is_outright = |fact: &&Fact| {
            !fact.has_key_of(new)
                || !fact.version.span().overlaps(new.span())
                || fact.version.value == new.value
        };
        version.outright = named.iter().filter(is_outright).map(|fact| fact.id).collect();
        revision = revision.replacing(replaced.iter().map(|fact| fact.id).collect());
    } else {
        version.proposed_over = protected.into_iter().unique().collect();
        if let Some(waiting) = same_proposal(tx, slot, &version)? {
            return reply(tx, waiting, None);
        }
    }

    let id = tx.append(revision, &version)?;
    if tx.caller.is_person() && !pinned.is_empty() {
        Mark { fact: FactId(id), mark: Aspect::Pinned(true) }.append(tx, tx.place.id)?;
    }
    reply(tx, FactId(id), None)
}

/// Finds an identical proposal that already waits for review, so that an agent which repeats itself
/// does not ask the person twice.
fn same_proposal(tx: &Tx<'_>, slot: Id, new: &Version) -> Result<Option<FactId>> {
    let select = "SELECT entry FROM facts WHERE slot = ?6 AND proposal AND NOT (counts OR deleted)";
    let waiting = survey::load(tx.db, survey::ids(tx.db, tx, select, &[&slot])?)?;
    let is_same = |Fact { version: old, .. }: &&Fact| {
        (&old.value, old.span(), &old.proposed_over) == (&new.value, new.span(), &new.proposed_over)
    };
    Ok(waiting.iter().find(is_same).map(|fact| fact.id))
}

/// The id under which the log files a key's versions, and the highest version number. For a new
/// key, a new id and 0.
pub fn subject_and_version(
    db: &Connection,
    slot: Id,
    project: &[Id],
    owner: Id,
) -> Result<(Id, u32)> {
    let sql = "SELECT subject, version FROM view_facts WHERE slot = ? AND owner = ?
               AND workspace IN (SELECT unhex(value) FROM json_each(?)) ORDER BY version DESC LIMIT 1";
    Ok(db.row(sql, (slot, owner, IdList(project)))?.unwrap_or_else(|| (Id::random_nearby(), 0)))
}

fn reply(tx: &Tx<'_>, id: FactId, outcome: Option<StoreOutcome>) -> Result<FactStored> {
    let fact = Fact::load(tx.db, id, None)?.ok_or_else(|| id.unknown())?;
    let rivals = fact.rivals(tx.db, &tx.place.members, None)?;
    let (found, notice) = match (fact.proposed, rivals.is_empty()) {
        (true, _) => (
            StoreOutcome::Proposed,
            Some(
                "The person has pinned or settled this fact, so your value waits for their review.",
            ),
        ),
        (false, false) => (
            StoreOutcome::Contested,
            Some(
                "Another value is stored for this. Both stay, marked contested. Read it; if yours is right, store it again with `supersedes`.",
            ),
        ),
        (false, true) => (StoreOutcome::Stored, None),
    };
    let mut screen = Screen::default();
    screen.text(&fact.version.key, &fact.version.value);
    let screened = screen.notice().filter(|_| !fact.version.private);
    let superseded = fact.header.parent_ids().filter(|_| outcome.is_none()).collect_vec();
    Ok(FactStored {
        fact_id: id.show(),
        entity: fact.version.entity,
        key: fact.version.key,
        version: fact.version.version,
        outcome: outcome.unwrap_or(found),
        superseded_fact_ids: superseded.into_iter().map(|id| FactId(id).show()).collect(),
        contested_with: ids::show_all(&rivals),
        notice: join_notices([notice.map(str::to_owned), screened, tx.place.global_notice()]),
    })
}

pub fn delete(call: &Call, input: DeleteFact) -> Result<FactDeleted> {
    call.write(move |tx| {
        let fact = Fact::require(tx.db, tx, &input.fact_id)?;
        if !fact.deleted && fact.is_protected_from(tx.db, tx)? {
            return Err(Error::denied(
                "The person has pinned or settled that fact.",
                "Store the right value, which they will review.",
            )
            .into());
        }
        if !fact.deleted {
            rulings::withdraw(tx, &fact)?;
        }
        Ok(FactDeleted { fact_id: fact.id.show(), deleted: true })
    })
}

pub fn restore(call: &Call, input: memory::RestoreFact) -> Result<memory::Fact> {
    let fact_id = input.fact_id.clone();
    call.write(move |tx| {
        let fact = Fact::require(tx.db, tx, &input.fact_id)?;
        if !fact.deleted {
            let cause = format!("{} was not withdrawn.", fact.id.show());
            return Err(Error::invalid(cause, "`fact_history` marks those that were.").into());
        }
        let sql = "SELECT entry FROM view_successions WHERE parent = ? AND successor IS NULL
                   AND entry NOT IN (SELECT target FROM view_annulments)";
        rulings::annul(tx, fact.header.workspace, &tx.db.column(sql, [fact.id])?)
    })?;
    query::get(call, memory::GetFact { fact_id })
}

pub fn pin(call: &Call, input: PinFact) -> Result<memory::Fact> {
    let fact_id = input.fact_id.clone();
    call.write(move |tx| {
        let pinned = input.pinned.unwrap_or(true);
        let require = if pinned { Fact::require_standing } else { Fact::require };
        let fact = require(tx.db, tx, &input.fact_id)?;
        Mark { fact: fact.id, mark: Aspect::Pinned(pinned) }
            .append(tx, fact.header.workspace)
            .map(drop)
    })?;
    query::get(call, memory::GetFact { fact_id })
}
