//! Facts, decisions and cases as results of the `search` operation.

use baton_api::experience::RecordCase;
use baton_api::memory::Freshness;
use baton_api::search::{Hit, HitKind};
use baton_log::Id;
use itertools::Itertools;
use jiff::Timestamp;

use super::fact::Fact;
use super::span::Span;
use super::{FactId, Salience, SeenFacts, case, decision, query};
use crate::kernel::boundary::Gate;
use crate::kernel::ids::TypedId;
use crate::kernel::sql::{IdList, Sql};
use crate::kernel::{Call, Result, record};

/// A fact, a recorded decision or a checkpoint's decisions, if still current and the caller's to read.
pub fn of_fact(gate: &Gate<'_>, id: Id) -> Result<Option<Hit>> {
    let (db, call) = (gate.db, gate.call);
    let fact = Fact::load(db, FactId(id), None)?;
    let fact = fact.map_or_else(|| decision::in_checkpoint(gate, id, None), |it| Ok(Some(it)))?;
    let current = fact.filter(|fact| fact.holds_during(Span::instant(call.now)));
    let Some(row) = query::rows(db, call, Vec::from_iter(current), None)?.pop() else {
        return Ok(None);
    };
    let (kind, text) = match row.decision() {
        Some(decision) => (HitKind::Decision, decision),
        None => (HitKind::Fact, format!("{} {}: {}", row.entity, row.key, row.value)),
    };
    let doubts = [
        (row.freshness == Freshness::Stale).then_some("stale"),
        (!row.contested_with.is_empty()).then_some("contested"),
    ];
    let state = Some(doubts.into_iter().flatten().join(", ")).filter(|it| !it.is_empty());
    Ok(Some(Hit { state, ..Hit::new(kind, row.fact_id, row.actor, row.stored_at, text) }))
}

pub fn of_case(gate: &Gate<'_>, id: Id) -> Result<Option<Hit>> {
    let Some(stored) = record::load::<RecordCase>(gate.db, id)? else { return Ok(None) };
    let case = case::row(gate.db, gate.call, stored, None)?;
    Ok(Some(Hit {
        state: Some(if case.success { "worked" } else { "failed" }.to_owned()),
        excerpt: Some(format!("{}: {}", case.action, case.outcome)),
        ..Hit::new(HitKind::Case, case.case_id, case.actor, case.created_at, case.task)
    }))
}

/// The entries that `agent` wrote with `record_decision` in the caller's project between two times.
pub fn decisions_between(gate: &Gate<'_>, agent: Id, times: [Timestamp; 2]) -> Result<Vec<Id>> {
    let sql = "SELECT entry FROM view_facts WHERE entity GLOB '__decisions__::*' AND time BETWEEN ? AND ?
               AND workspace IN (SELECT unhex(value) FROM json_each(?)) AND owner = ? ORDER BY time";
    let [from, to] = times.map(Timestamp::as_millisecond);
    let mut own: Vec<Id> = Vec::new();
    for id in gate.db.column::<Id>(sql, (from, to, IdList(&gate.call.place.members), Id::NONE))? {
        own.extend(baton_log::header(gate.db, id)?.filter(|it| it.agent == agent).map(|_| id));
    }
    Ok(own)
}

/// Notes the facts among `hits` as seen, so that the caller can correct them without the correction counting as a
/// contradiction.
pub fn note_shown(call: &Call, hits: &[Hit]) {
    let is_fact = |hit: &&Hit| hit.id.starts_with(FactId::PREFIX);
    let facts = || hits.iter().filter(is_fact).filter_map(|hit| FactId::parse(&hit.id).ok());
    call.shared.state::<SeenFacts>().note(call, facts());
    call.shared.state::<Salience>().note(facts());
}
