//! Lists facts by age, re-verifies them, sets how quickly they go stale, and deletes stale ones.

use baton_api::memory::{
    self, Ages, ExpireFacts, FactAge, FactsExpired, Freshness, HorizonSet, ListAges,
    ListSweepCandidates, Reverified, Reverify, SetHorizon, SkippedFact, SweepCandidates,
    SweepReason,
};
use baton_api::{Code, Error};
use itertools::Itertools;
use rusqlite::Connection;

use super::FactId;
use super::fact::Fact;
use super::records::{Aspect, Mark};
use super::{query, rulings, survey};
use crate::kernel::budget::Budget;
use crate::kernel::ids::TypedId;
use crate::kernel::{Call, Failure, Result};

const LARGEST_EXPIRY: usize = 500;
/// The tokens that the `policy` and `now` fields add to a reply.
const POLICY_TOKENS: usize = 60;

pub fn ages(call: &Call, input: ListAges) -> Result<Ages> {
    let top_k = query::at_most("top_k", input.top_k, 20)?;
    let budget = Budget::new(input.token_budget)?.less(POLICY_TOKENS);
    call.read(|db| {
        let select = "SELECT entry FROM facts WHERE entity = coalesce(?6, entity) AND key = coalesce(?7, key)
                      AND holds_now ORDER BY since, arrival";
        let ids = survey::ids(db, call, select, &[&input.entity, &input.key])?;
        let rows = budget.fit(age_rows(db, call, &ids, top_k)?, |_, _| ())?;
        let left_out = ids.len() - rows.len();
        let policy = call.shared.environment.settings.freshness;
        Ok(Ages { rows, policy, now: call.now, left_out, notice: query::more("top_k", left_out) })
    })
}

/// Lists the facts that could be expired. Stale current facts come before superseded ones, since
/// only the current ones can mislead an agent.
pub fn candidates(call: &Call, input: ListSweepCandidates) -> Result<SweepCandidates> {
    let top_k = query::at_most("top_k", input.top_k, 50)?;
    let budget = Budget::new(input.token_budget)?.less(POLICY_TOKENS / 2);
    call.read(|db| {
        let mut ids = survey::stale(db, call)?.iter().map(|(aging, _)| aging.fact).collect_vec();
        let replaced =
            "SELECT entry FROM facts WHERE entry IN (SELECT parent FROM view_successions)
                        AND counts AND NOT (may_hold OR deleted OR pinned) ORDER BY arrival";
        ids.extend(survey::ids(db, call, replaced, &[])?);
        let mut rows = age_rows(db, call, &ids, top_k)?;
        for row in &mut rows {
            row.reason = Some(match (row.freshness == Freshness::Stale, &row.superseded_by) {
                (true, None) => SweepReason::Stale,
                (true, Some(_)) => SweepReason::StaleAndSuperseded,
                (false, _) => SweepReason::Superseded,
            });
        }
        let rows = budget.fit(rows, |_, _| ())?;
        let left_out = ids.len() - rows.len();
        let notice = query::more("top_k", left_out);
        Ok(SweepCandidates { rows, dry_run: true, now: call.now, left_out, notice })
    })
}

fn age_rows(db: &Connection, call: &Call, ids: &[FactId], top_k: usize) -> Result<Vec<FactAge>> {
    let facts = survey::load(db, ids.iter().copied().take(top_k))?;
    let age = |row: memory::Fact| FactAge {
        fact_id: row.fact_id,
        entity: row.entity,
        key: row.key,
        horizon_class: row.horizon_class,
        freshness: row.freshness,
        age_hours: row.age_hours,
        stored_at: row.stored_at,
        reverified_at: row.reverified_at,
        superseded_by: row.superseded_by,
        reason: None,
    };
    Ok(query::rows(db, call, facts, None)?.into_iter().map(age).collect())
}

pub fn set_horizon(call: &Call, input: SetHorizon) -> Result<HorizonSet> {
    call.write(move |tx| {
        let fact = Fact::require_standing(tx.db, tx, &input.fact_id)?;
        let horizon_class = input.horizon_class;
        Mark { fact: fact.id, mark: Aspect::Horizon(horizon_class) }
            .append(tx, fact.header.workspace)?;
        Ok(HorizonSet { fact_id: fact.id.show(), horizon_class, ok: true })
    })
}

pub fn reverify(call: &Call, input: Reverify) -> Result<Reverified> {
    call.write(move |tx| {
        let fact = Fact::require_standing(tx.db, tx, &input.fact_id)?;
        let mark = Mark { fact: fact.id, mark: Aspect::Reverified };
        Ok(Reverified {
            fact_id: fact.id.show(),
            receipt_id: mark.append(tx, fact.header.workspace)?.to_string(),
            receipt_class: "Reverify".to_owned(),
            reverified_at: tx.now,
        })
    })
}

/// Deletes the given facts if they are stale or superseded. Each is checked again, so a fact that
/// was re-verified after the caller listed it stays.
pub fn expire(call: &Call, input: ExpireFacts) -> Result<FactsExpired> {
    if !(1..=LARGEST_EXPIRY).contains(&input.fact_ids.len()) {
        let cause = format!("`fact_ids` has {} ids.", input.fact_ids.len());
        return Err(Error::invalid(cause, format!("Give 1 to {LARGEST_EXPIRY}.")).into());
    }
    call.write(move |tx| {
        let (mut expired, mut skipped) = (Vec::new(), Vec::new());
        for fact_id in input.fact_ids.iter().unique() {
            let is_replaced = |fact: &Fact| fact.holds.is_empty() && fact.superseded_by.is_some();
            let is_stale = |fact: &Fact| fact.freshness(tx) == Freshness::Stale;
            let reason = match Fact::require(tx.db, tx, fact_id) {
                Err(Failure(Error { code: Code::NotFound, .. })) => "not_found",
                Err(failure) => return Err(failure),
                Ok(fact) if fact.deleted => "deleted",
                Ok(fact) if fact.pinned => "pinned",
                Ok(fact) if is_stale(&fact) && fact.is_protected_from(tx.db, tx)? => "pinned",
                Ok(fact) if is_stale(&fact) || is_replaced(&fact) => {
                    rulings::withdraw(tx, &fact)?;
                    expired.push(fact.id.show());
                    continue;
                }
                Ok(_) => "not_stale",
            };
            skipped.push(SkippedFact { fact_id: format!("{fact_id:.64}"), reason: reason.into() });
        }
        Ok(FactsExpired {
            expired_count: expired.len(),
            skipped_count: skipped.len(),
            expired,
            skipped,
            actor: tx.caller.name().to_owned(),
        })
    })
}
