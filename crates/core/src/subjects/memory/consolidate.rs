//! Consolidation: replacing several versions of a fact (the targets) with one new version. The
//! targets are not modified, so undoing only has to annul the new version.

use baton_api::memory::{
    Consolidate, Consolidated, ConsolidationReceipt, ConsolidationStatus, ConsolidationUndone,
    StoreFact, UndoConsolidation,
};
use baton_api::{Code, Error, limits};
use baton_log::Id;
use itertools::Itertools;

use super::ConsolidationId;
use super::FactId;
use super::fact::Fact;
use super::records::Version;
use super::store::{self, Statement};
use super::{normalise, rulings, survey};
use crate::kernel::ids::TypedId;
use crate::kernel::sql::{IdList, Sql};
use crate::kernel::{Call, Failure, Result, Tx, ids, workspace};

const DEFAULT_FLOOR: f64 = 0.99;
const MOST_TARGETS: usize = 500;

/// Builds an error whose cause starts with `reason`, a fixed word that programs can match on.
fn refusal(code: Code, reason: &str, cause: impl AsRef<str>, next_step: &str) -> Failure {
    Error::new(code, format!("{reason}: {}", cause.as_ref()), next_step).into()
}

fn invalid(cause: impl AsRef<str>, next_step: &str) -> Failure {
    refusal(Code::InvalidArgument, "invalid_request", cause, next_step)
}

pub fn consolidate(call: &Call, input: Consolidate) -> Result<Consolidated> {
    let version = canonical(&input).map_err(|Failure(error)| {
        refusal(error.code, "invalid_request", error.cause, &error.next_step)
    })?;
    call.write(move |tx| {
        if let Some(earlier) = find(tx, version.consolidation.as_deref().unwrap_or_default())? {
            return repeat(tx, &earlier, &input);
        }
        let mut targets: Vec<Fact> =
            input.target_fact_ids.iter().map(|id| target(tx, id, &input)).try_collect()?;
        targets.sort_by_key(|fact| (fact.version.version, fact.id));
        targets.dedup_by_key(|fact| fact.id);
        if !targets.iter().map(|fact| fact.header.workspace == Id::NONE).all_equal() {
            let cause = "Some targets are global and some are this project's.";
            return Err(invalid(cause, "Consolidate each group by itself."));
        }
        let inherited = targets.last().map(|last| last.horizon);
        let horizon = input.horizon_class.or(inherited).unwrap_or_default();
        let id = rulings::merge(tx, &targets, Version { horizon, ..version })?;
        let reply = receipt(tx, &Fact::require(tx.db, tx, &FactId(id).show())?)?;
        // Refuse a result that contradicts a fact that the person has pinned, since that would
        // bypass the person's review. Returning an error rolls back the whole transaction.
        let rivals = survey::load(
            tx.db,
            reply.contested_with.iter().filter_map(|id| FactId::parse(id).ok()),
        )?;
        match rivals.iter().find(|rival| rival.pinned) {
            Some(rival) => Err(pinned(rival)),
            None => Ok(reply),
        }
    })
}

fn canonical(input: &Consolidate) -> Result<Version> {
    if !(1..=MOST_TARGETS).contains(&input.target_fact_ids.len()) {
        let cause = format!("`target_fact_ids` has {} ids.", input.target_fact_ids.len());
        return Err(Error::invalid(cause, format!("Give 1 to {MOST_TARGETS}.")).into());
    }
    if input.canonical_value.trim().is_empty() {
        return Err(
            Error::invalid("`canonical_value` is empty.", "Give the value that stands.").into()
        );
    }
    // The floor is the confidence at which a fact is protected from being merged. Accept a floor
    // above 1. That protects no fact, which is the only way to consolidate facts stated with a
    // confidence of 1.
    store::check_fraction(
        "protected_confidence_floor",
        input.protected_confidence_floor.map(|floor| floor.min(1.0)),
    )?;
    let name = input.consolidation_id.as_deref().map(str::trim).filter(|name| !name.is_empty());
    limits::NAME.check(name.map_or(0, str::len))?;
    let statement = Statement::new(StoreFact {
        entity: input.entity.clone(),
        key: input.key.clone(),
        value: input.canonical_value.clone(),
        confidence: input.confidence,
        source_receipt: input.source_receipt.clone(),
        ..StoreFact::default()
    })?;
    let name = name.map_or_else(|| ConsolidationId::random().show(), str::to_owned);
    Ok(Version { consolidation: Some(name), ..statement.version })
}

/// Loads a fact to be consolidated, and refuses if the fact is deleted, private, protected or, for an
/// agent, under another key.
fn target(tx: &Tx<'_>, fact_id: &str, input: &Consolidate) -> Result<Fact> {
    let found = FactId::parse(fact_id).ok().map(|id| Fact::load(tx.db, id, None)).transpose()?;
    let is_here = |fact: &Fact| tx.place.scope().contains(&fact.header.workspace);
    let Some(fact) = found.flatten().filter(|fact| fact.is_visible_to(tx) && is_here(fact)) else {
        let cause = format!("There is no fact `{fact_id:.64}` in this workspace.");
        return Err(refusal(
            Code::NotFound,
            "target_not_found",
            cause,
            "`query_facts` gives the ids.",
        ));
    };
    let id = fact.id.show();
    let protected = |reason, fault: &str, next_step| {
        Err(refusal(Code::Conflict, reason, format!("{id} {fault}."), next_step))
    };
    let leave_out = "Leave it out. Nothing was changed.";
    let floor = input.protected_confidence_floor.unwrap_or(DEFAULT_FLOOR);
    let is_listed =
        input.protected_fact_ids.iter().any(|id| FactId::parse(id).ok() == Some(fact.id));
    match &fact.version {
        _ if fact.deleted || fact.undone => protected("target_deleted", "was withdrawn", leave_out),
        _ if fact.pinned || fact.is_protected_from(tx.db, tx)? => Err(pinned(&fact)),
        _ if fact.proposed => {
            protected("target_pinned", "is a proposal over a protected fact", leave_out)
        }
        _ if is_listed => protected("target_pinned", "is in `protected_fact_ids`", leave_out),
        Version { private: true, .. } => protected("target_private", "is private", leave_out),
        Version { source_receipt: Some(_), .. } => {
            protected("target_receipt_linked", "has a source receipt", leave_out)
        }
        Version { confidence: Some(stated), .. } if *stated >= floor => protected(
            "target_high_confidence",
            &format!("was stated with confidence {stated}, and the floor is {floor}"),
            "Leave it out, or raise `protected_confidence_floor`.",
        ),
        // Only the person may decide that two names mean the same thing.
        _ if !tx.caller.is_person()
            && fact.slot() != normalise::slot(&input.entity, &input.key) =>
        {
            Err(invalid(format!("{id} is under another entity or key."), leave_out))
        }
        _ => Ok(fact),
    }
}

fn pinned(fact: &Fact) -> Failure {
    let cause = format!("The person has pinned or settled {}.", fact.id.show());
    refusal(Code::Conflict, "target_pinned", cause, "Only they can unpin it. Nothing was changed.")
}

/// The version created by the consolidation called `name`. One in this project is preferred to a
/// global one of the same name.
fn find(tx: &Tx<'_>, name: &str) -> Result<Option<Fact>> {
    let sql = "SELECT entry FROM view_facts WHERE consolidation = ?
               AND workspace IN (SELECT unhex(value) FROM json_each(?)) ORDER BY workspace DESC, entry";
    Ok(survey::load(tx.db, tx.db.value(sql, (name, IdList(&tx.place.scope())))?)?.pop())
}

/// Handles a `consolidation_id` that was already used. An identical request gets the earlier reply,
/// and any other is refused, so that a late undo cannot hit a different consolidation.
fn repeat(tx: &Tx<'_>, earlier: &Fact, input: &Consolidate) -> Result<Consolidated> {
    let targets = input.target_fact_ids.iter().map(|id| FactId::parse(id).ok()).sorted().dedup();
    if !earlier.undone
        && earlier.version.value == input.canonical_value
        && targets.eq(earlier.header.parent_ids().map(FactId).map(Some).sorted())
    {
        return receipt(tx, earlier);
    }
    let cause = format!("That `consolidation_id` made {}.", earlier.id.show());
    Err(refusal(Code::Conflict, "consolidation_id_used", cause, "Give a new one, or leave it out."))
}

fn receipt(tx: &Tx<'_>, canonical: &Fact) -> Result<Consolidated> {
    let targets = ids::show_all(&canonical.version.outright);
    let project = workspace::members(tx.db, tx, canonical.header.workspace)?;
    Ok(Consolidated {
        status: ConsolidationStatus::Consolidated,
        receipt: ConsolidationReceipt {
            consolidation_id: canonical.version.consolidation.clone().unwrap_or_default(),
            canonical_fact_id: canonical.id.show(),
            canonical_hash: blake3::hash(canonical.version.value.as_bytes()).to_string(),
            superseded_fact_ids: targets.clone(),
            source_fact_ids: targets,
        },
        contested_with: ids::show_all(&canonical.rivals(tx.db, &project, None)?),
    })
}

pub fn undo(call: &Call, input: UndoConsolidation) -> Result<ConsolidationUndone> {
    call.write(move |tx| {
        let canonical = to_undo(tx, &input)?;
        let canonical_fact_id = canonical.id.show();
        if canonical.undone {
            let status = ConsolidationStatus::AlreadyUndone;
            return Ok(ConsolidationUndone {
                status,
                canonical_fact_id,
                restored_fact_ids: Vec::new(),
            });
        }
        if canonical.is_protected_from(tx.db, tx)? {
            return Err(pinned(&canonical));
        }
        rulings::annul(tx, canonical.header.workspace, &[canonical.id.0])?;
        let targets = survey::load(tx.db, canonical.version.outright)?;
        let restored = targets.iter().filter(|fact| !fact.holds.is_empty());
        Ok(ConsolidationUndone {
            status: ConsolidationStatus::Undone,
            canonical_fact_id,
            restored_fact_ids: restored.map(|fact| fact.id.show()).collect(),
        })
    })
}

fn to_undo(tx: &Tx<'_>, input: &UndoConsolidation) -> Result<Fact> {
    let by_fact = |id: &str| Fact::require(tx.db, tx, id);
    let stated = input.canonical_fact_id.as_deref().map(by_fact).transpose()?;
    let fact = match (input.consolidation_id.as_deref().map(str::trim), &stated) {
        (Some(name), _) => match find(tx, name)? {
            Some(fact) => fact,
            None if name.starts_with(FactId::PREFIX) => by_fact(name)?,
            None => return Err(ConsolidationId::unknown_text(name).into()),
        },
        (None, Some(fact)) => fact.clone(),
        (None, None) => {
            return Err(invalid(
                "No consolidation is named.",
                "Give `consolidation_id` or `canonical_fact_id`.",
            ));
        }
    };
    if fact.version.consolidation.is_none() || stated.is_some_and(|stated| stated.id != fact.id) {
        let cause = "That fact is not what the consolidation made.";
        return Err(invalid(cause, "Give an id from the consolidation's receipt."));
    }
    Ok(fact)
}
