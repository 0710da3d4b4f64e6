//! Operations that list and export facts, and that edit a fact by its id.

use baton_api::Error;
use baton_api::limits;
use baton_api::memory::{
    self, EditFact, Entities, ExportFacts, FactEdited, FactExport, FactHistory, FactList,
    FactStored, FactsPut, ListEntities, MemoryHistory, MemoryView, PutFact, PutFacts, StoreFact,
    ViewMemory, ViewedFact,
};
use baton_log::Id;
use baton_recall::tokens;
use itertools::Itertools;

use super::FactId;
use super::fact::Fact;
use super::store::{self, Statement};
use super::{query, survey};
use crate::kernel::boundary::Screen;
use crate::kernel::budget::Budget;
use crate::kernel::ids::TypedId;
use crate::kernel::page::Paging;
use crate::kernel::workspace::{self, Place};
use crate::kernel::{Call, Result, clock};

const LARGEST_EXPORT: usize = 10_000;
/// A page of an export ends early once its facts' values add up to this size.
const EXPORT_BYTES: usize = 8 << 20;

pub fn put(call: &Call, PutFact(input): PutFact) -> Result<memory::Fact> {
    stored_row(call, &store::one(call, input)?)
}

pub fn put_many(call: &Call, PutFacts(input): PutFacts) -> Result<FactsPut> {
    Ok(FactsPut { facts: stored_rows(call, &store::many(call, input)?.facts)? })
}

fn stored_rows(call: &Call, stored: &[FactStored]) -> Result<Vec<memory::Fact>> {
    let ids = stored.iter().filter_map(|fact| FactId::parse(&fact.fact_id).ok());
    call.read(|db| query::rows(db, call, survey::load(db, ids)?, None))
}

fn stored_row(call: &Call, stored: &FactStored) -> Result<memory::Fact> {
    let row = stored_rows(call, std::slice::from_ref(stored))?.pop();
    Ok(row.ok_or_else(|| FactId::unknown_text(&stored.fact_id))?)
}

/// Loads a fact, and returns it with a copy of the call that is placed in the fact's workspace.
fn load_in_its_workspace(call: &Call, fact_id: &str) -> Result<(Fact, Call)> {
    call.read(|db| {
        let fact = Fact::require(db, call, fact_id)?;
        let id = fact.header.workspace;
        let place = Place { id, members: workspace::members(db, call, id)?, ..Place::global() };
        Ok((fact, call.clone().at(place)))
    })
}

pub fn edit(call: &Call, input: EditFact) -> Result<FactEdited> {
    limits::NAME.check(input.reason.as_ref().map_or(0, String::len))?;
    let (old, call) = load_in_its_workspace(call, &input.fact_id)?;
    let reason = input.reason.clone();
    let stored = call.write(move |tx| {
        let fact = Fact::require_standing(tx.db, tx, &input.fact_id)?;
        fact.check_replaceable_by(tx)?;
        // The editor becomes the new version's author, and authors see their own text unmasked. So
        // mask any secret in another agent's entity and key before copying them.
        let is_by_another = !tx.caller.is_person() && fact.header.agent != tx.caller.id;
        let as_seen =
            |name: String| if is_by_another { Screen::default().text("", &name) } else { name };
        let mut statement = Statement::new(StoreFact {
            entity: as_seen(fact.version.entity),
            key: as_seen(fact.version.key),
            value: input.new_value,
            private: fact.version.private,
            horizon_class: Some(fact.horizon),
            valid_from: fact.version.valid_from.map(|time| time.to_string()),
            valid_to: fact.version.valid_to.map(|time| time.to_string()),
            supersedes: vec![input.fact_id],
            ..StoreFact::default()
        })?;
        statement.version.reason = input.reason;
        store::store(tx, statement)
    })?;
    Ok(FactEdited {
        new_fact: stored_row(&call, &stored)?,
        old_fact_id: old.id.show(),
        outcome: stored.outcome,
        reason,
        notice: stored.notice,
    })
}

pub fn history(call: &Call, input: MemoryHistory) -> Result<FactList> {
    let (call, entity, key) = match (input.fact_id, input.entity.zip(input.key)) {
        (Some(fact_id), _) => {
            let (fact, call) = load_in_its_workspace(call, &fact_id)?;
            (call, fact.version.entity, fact.version.key)
        }
        (None, Some((entity, key))) => (call.clone(), entity, key),
        (None, None) => {
            let next_step = "Give `fact_id`, or `entity` with `key`.";
            return Err(Error::invalid("No fact is named.", next_step).into());
        }
    };
    query::history(&call, FactHistory { entity, key, token_budget: input.token_budget })
}

pub fn entities(call: &Call, input: ListEntities) -> Result<Entities> {
    let paging = Paging::<String>::new(input.limit, input.cursor.as_deref())?;
    call.read(|db| {
        let select = "SELECT min(entry) FROM facts WHERE entity > coalesce(?6, '') AND may_hold
                      GROUP BY entity ORDER BY entity";
        // The cursor is a fact's id and not an entity's name, because names may hold secrets and
        // must be masked by `query::rows`.
        let after = paging.after.as_deref().map(|id| Fact::require(db, call, id)).transpose()?;
        let ids = survey::ids(db, call, select, &[&after.map(|fact| fact.version.entity)])?;
        let facts = survey::load(db, ids.iter().copied().take(paging.rows))?;
        let names = query::rows(db, call, facts, None)?.into_iter();
        let page = paging.fill(ids.len(), names.map(|row| Ok((row.fact_id, row.entity))))?;
        Ok(Entities { entities: page.rows, left_out: page.left_out, next_cursor: page.next_cursor })
    })
}

pub fn view(call: &Call, input: ViewMemory) -> Result<MemoryView> {
    let top_k = query::at_most("top_k", input.top_k, 20)?;
    let budget = Budget::new(input.token_budget)?;
    call.read(|db| {
        let select = "SELECT entry FROM facts WHERE entity = coalesce(?6, entity) AND key = coalesce(?7, key)
                      AND holds_now ORDER BY pinned DESC, arrival DESC";
        let ids = survey::ids(db, call, select, &[&input.entity, &input.key])?;
        let facts = survey::load(db, ids.iter().copied().take(top_k))?;
        let rows = query::show(call, query::rows(db, call, facts, None)?, budget)?;
        let left_out = ids.len() - rows.len();
        Ok(MemoryView {
            total_tokens: rows.iter().map(|row| tokens::estimate(&row.value)).sum(),
            returned: rows.len(),
            facts: rows.into_iter().map(viewed).collect(),
            left_out,
            notice: query::more("top_k", left_out),
        })
    })
}

fn viewed(row: memory::Fact) -> ViewedFact {
    ViewedFact {
        id: row.fact_id,
        entity: row.entity,
        key: row.key,
        value: row.value,
        actor: row.actor,
        stored_at: row.stored_at,
        version: row.version,
        confidence: row.confidence,
        horizon_class: row.horizon_class,
        freshness: row.freshness,
        pinned: row.pinned.is_some(),
        supersedes: row.supersedes,
        contested_with: row.contested_with,
        clipped: row.clipped,
    }
}

/// Exports facts in order of arrival, so that new writes do not shift later pages. The cursor is
/// the id of the last fact returned.
pub fn export(call: &Call, input: ExportFacts) -> Result<FactExport> {
    let after = Paging::<Id>::new(input.limit, input.cursor.as_deref())?.after;
    let limit = input.limit.unwrap_or(1000).min(LARGEST_EXPORT);
    let since = clock::parse_optional("since", input.since.as_deref())?;
    let since = since.map_or(i64::MIN, |time| time.as_millisecond());
    call.read(|db| {
        let select = "SELECT entry FROM facts WHERE stored >= ?6
                      AND arrival > coalesce((SELECT rowid FROM view_facts WHERE entry = ?7), 0) ORDER BY arrival LIMIT ?8";
        let ids = survey::ids(db, call, select, &[&since, &after, &(limit as i64 + 1)])?;
        let mut bytes = 0;
        let facts: Vec<Fact> = (ids.iter().take(limit))
            .filter_map(|id| Fact::load(db, *id, None).transpose())
            .take_while_inclusive(|fact| {
                bytes += fact.as_ref().map_or(0, |fact| fact.version.value.len());
                bytes < EXPORT_BYTES
            })
            .try_collect()?;
        let has_more = facts.len() < ids.len();
        Ok(FactExport {
            next_cursor: facts.last().filter(|_| has_more).map(|fact| fact.id.0.to_string()),
            facts: query::rows(db, call, facts, None)?,
            has_more,
            exported_at: call.now,
        })
    })
}
