//! The operations that search, list and fetch facts.

use std::collections::{HashMap, HashSet};

use baton_api::memory::{self, FactHistory, FactList, GetFact, ListFacts, QueryFacts, Recall};
use baton_api::{Error, limits};
use baton_log::Id;
use baton_recall::tokens;
use itertools::Itertools;
use jiff::Timestamp;
use rusqlite::Connection;

use super::Salience;
use super::SeenFacts;
use super::fact::Fact;
use super::records::Version;
use super::span::Span;
use super::standing::PRESENT;
use super::{FACTS_AND_DECISIONS, FactId};
use super::{decision, normalise, store};
use crate::kernel::boundary::{Gate, Screen};
use crate::kernel::budget::Budget;
use crate::kernel::ids::TypedId;
use crate::kernel::record::Record;
use crate::kernel::search::{self, Ranking};
use crate::kernel::sql::{IdList, Sql};
use crate::kernel::{Call, Result, agent, clock, ids, workspace};
use crate::subjects::init::memory_files;
use crate::subjects::work::CheckpointId;

const LARGEST_TOP_K: usize = 500;
/// How many matches beyond `top_k` are checked, so that a small `left_out` count is exact.
const COUNTED_BEYOND: usize = 10;

/// Validates a row limit, applying its default and maximum. `argument` is the argument's name, for
/// the error message.
pub fn at_most(argument: &str, asked: Option<usize>, default: usize) -> Result<usize> {
    if asked == Some(0) {
        let next_step = format!("Give 1 to {LARGEST_TOP_K}.");
        return Err(Error::invalid(format!("`{argument}` is 0."), next_step).into());
    }
    Ok(asked.unwrap_or(default).min(LARGEST_TOP_K))
}

/// A notice that says how to get the rows that a list left out, if there are any.
pub fn more(argument: &str, left_out: usize) -> Option<String> {
    (left_out > 0).then(|| format!("For more, raise {argument} and token_budget."))
}

#[derive(Default)]
pub struct Selection {
    /// The best matches, sorted by relevance times effective confidence.
    pub facts: Vec<Fact>,
    pub below_floor: usize,
    /// How many matches were not returned. A large count is an upper bound, because it includes
    /// superseded versions that were not checked.
    pub left_out: usize,
    pub by_words_only: bool,
    pub known_at: Option<Timestamp>,
}

pub fn select(gate: &Gate<'_>, input: &QueryFacts) -> Result<Selection> {
    let (db, call) = (gate.db, gate.call);
    let as_of = clock::parse_optional("as_of", input.as_of.as_deref())?;
    let known_at = clock::parse_optional("known_at", input.known_at.as_deref())?;
    let instant = Span::instant(as_of.or(known_at).unwrap_or(call.now));
    store::check_fraction("min_effective_confidence", input.min_effective_confidence)?;
    let top_k = at_most("top_k", input.top_k, 10)?;
    let is_wanted = |fact: &Fact| match input.include_superseded {
        true => {
            !(fact.deleted || fact.undone || fact.proposed)
                && (as_of.is_none() || fact.version.span().overlaps(instant))
        }
        false => fact.holds_during(instant),
    };

    let (mut candidates, by_words_only) = candidates(db, call, input)?;
    let mut selection = Selection { by_words_only, known_at, ..Selection::default() };
    let mut best: Vec<(f64, Fact)> = Vec::new();
    while let Some(candidate) = candidates.next() {
        let (id, relevance) = (candidate.entry, candidate.relevance());
        let fact = Fact::load(db, FactId(id), known_at)?;
        let fact = fact
            .map_or_else(|| decision::in_checkpoint(gate, id, known_at), |fact| Ok(Some(fact)))?;
        let Some(fact) = fact.filter(is_wanted) else { continue };
        let confidence = fact.effective_confidence(call);
        if input.min_effective_confidence.is_some_and(|floor| confidence < floor) {
            selection.below_floor += 1;
            continue;
        }
        let score = relevance * confidence;
        best.insert(best.partition_point(|(other, _)| *other >= score), (score, fact));
        selection.left_out += best.drain(top_k.min(best.len())..).count();
        // Candidates come in order of relevance, and confidence only lowers a score, so no later
        // candidate can make the top. With a minimum confidence, go on anyway to count those below
        // it.
        let is_settled = best.get(top_k - 1).is_some_and(|(last, _)| *last >= relevance);
        if is_settled
            && selection.left_out >= COUNTED_BEYOND
            && input.min_effective_confidence.is_none()
        {
            selection.left_out += candidates.len();
            break;
        }
    }
    Ok(Selection { facts: best.into_iter().map(|(_, fact)| fact).collect(), ..selection })
}

/// The versions that may match, with their relevance: most relevant first for a search, newest
/// first otherwise. The flag is true if a search ran without the embedding model.
fn candidates(db: &Connection, call: &Call, input: &QueryFacts) -> Result<(Ranking, bool)> {
    let scope = call.place.scope();
    let listed = || {
        let sql = format!(
            "{} SELECT entry FROM standings WHERE workspace IN (SELECT unhex(value) FROM json_each(?1))
             AND (?2 OR owner IN (?3, ?4)) AND entity = coalesce(?5, entity) AND instr(entity, coalesce(?6, '')) = 1
             AND (?7 OR may_hold) ORDER BY arrival DESC", *PRESENT
        );
        let reads_history = input.include_superseded || input.known_at.is_some();
        let caller = &call.caller;
        db.column::<Id>(
            &sql,
            (
                IdList(&scope),
                caller.is_person(),
                Id::NONE,
                caller.id,
                &input.entity,
                &input.entity_prefix,
                reads_history,
            ),
        )
    };
    let Some(query) = input.query.as_deref().filter(|query| !query.trim().is_empty()) else {
        return Ok((Ranking::of_equals(listed()?), false));
    };
    limits::QUERY.check(query.len())?;
    let mut ranking = search::rank(db, call, &FACTS_AND_DECISIONS, &scope, query)?;
    if input.entity.is_some() || input.entity_prefix.is_some() {
        let of_entity: HashSet<Id> = listed()?.into_iter().collect();
        ranking.retain(|ranked| of_entity.contains(&ranked.entry));
    }
    let by_words_only = !ranking.by_meaning;
    Ok((ranking, by_words_only))
}

/// Converts facts to their API form, masking secrets in other agents' facts. Replies must be built
/// through this function, so that none skips the masking.
pub fn rows(
    db: &Connection,
    call: &Call,
    facts: Vec<Fact>,
    known_at: Option<Timestamp>,
) -> Result<Vec<memory::Fact>> {
    let workspaces = facts.iter().map(|fact| fact.header.workspace).unique();
    let projects = workspaces
        .map(|id| Ok((id, workspace::members(db, call, id)?)))
        .collect::<Result<HashMap<_, _>>>()?;
    let flag = |is_set: bool| is_set.then_some(true);
    let row = |fact: Fact| {
        // Decisions inside a checkpoint have no fact id, so they are shown under the checkpoint's
        // id.
        let is_version = fact.header.kind == Version::KIND;
        let is_by_another = !call.caller.owns(fact.header.agent);
        let mut row = memory::Fact {
            fact_id: if is_version { fact.id.show() } else { CheckpointId(fact.id.0).show() },
            actor: agent::name(db, fact.header.agent)?,
            stored_at: fact.header.time(),
            confidence: fact.confidence(),
            effective_confidence: fact.effective_confidence(call),
            horizon_class: fact.horizon,
            freshness: fact.freshness(call),
            age_hours: u64::try_from(fact.age(call).as_hours()).unwrap_or(0),
            supersedes: ids::show_all(&fact.replaced()),
            superseded_by: fact.superseded_by.map(|id| id.show()),
            contested_with: ids::show_all(&fact.rivals(
                db,
                &projects[&fact.header.workspace],
                known_at,
            )?),
            reverified_at: fact.reverified_at,
            pinned: flag(fact.pinned),
            private: flag(fact.version.private),
            global: flag(fact.header.workspace == Id::NONE),
            proposed: flag(fact.proposed),
            deleted: flag(fact.deleted),
            undone: flag(fact.undone),
            clipped: None,
            entity: fact.version.entity,
            key: fact.version.key,
            value: fact.version.value,
            version: fact.version.version,
            valid_from: fact.version.valid_from,
            valid_to: fact.version.valid_to,
            source_receipt: fact.version.source_receipt,
            reason: fact.version.reason,
        };
        if is_by_another {
            super::screen_row(&mut row, &mut Screen::default());
        }
        Ok(row)
    };
    facts.into_iter().map(row).collect()
}

/// Returns the rows that fit the budget, and records that the caller's conversation or connection
/// has seen them, which lets it supersede them later.
pub fn show(call: &Call, rows: Vec<memory::Fact>, budget: Budget) -> Result<Vec<memory::Fact>> {
    let rows = budget.fit(rows, |row, tokens| {
        if let std::borrow::Cow::Owned(clipped) = tokens::clip(&row.value, tokens) {
            (row.value, row.clipped) = (clipped, Some(true));
        }
    })?;
    let of_others = rows.iter().filter(|row| row.actor != call.caller.name());
    call.shared
        .state::<SeenFacts>()
        .note(call, of_others.filter_map(|row| FactId::parse(&row.fact_id).ok()));
    Ok(rows)
}

pub fn recall(call: &Call, input: QueryFacts) -> Result<Recall> {
    let budget = Budget::new(input.token_budget)?;
    let in_files = in_files(call, &input, budget.share(3))?;
    let budget =
        if in_files.is_empty() { budget } else { budget.after(&in_files)?.unwrap_or(budget) };
    Ok(Recall { in_files, ..recall_facts(call, input, budget)? })
}

/// The lines of the workspace's memory files that match. A line has no entity and no history, so a query about either
/// gets none.
fn in_files(call: &Call, input: &QueryFacts, budget: Budget) -> Result<Vec<memory::FileNote>> {
    let filters = [&input.entity, &input.entity_prefix, &input.as_of, &input.known_at];
    let Some(query) = input.query.as_deref().filter(|_| filters.iter().all(|it| it.is_none()))
    else {
        return Ok(Vec::new());
    };
    limits::QUERY.check(query.len())?;
    let found = memory_files::search(call, query, at_most("top_k", input.top_k, 5)?)?;
    budget.fit(found.into_iter().map(|found| found.note).collect(), |note, tokens| {
        note.text = tokens::clip(&note.text, tokens).into_owned();
    })
}

fn recall_facts(call: &Call, input: QueryFacts, budget: Budget) -> Result<Recall> {
    call.read_across(|gate| {
        let Selection { facts, below_floor, left_out, by_words_only, known_at } =
            select(gate, &input)?;
        let matched = facts.len() + left_out;
        let rows = show(call, rows(gate.db, call, facts, known_at)?, budget)?;
        call.shared
            .state::<Salience>()
            .note(rows.iter().filter_map(|row| FactId::parse(&row.fact_id).ok()));
        let left_out = matched - rows.len();
        let notices =
            [more("top_k", left_out), by_words_only.then(|| "Matched by words only.".to_owned())];
        let notice =
            Some(notices.into_iter().flatten().join(" ")).filter(|notice| !notice.is_empty());
        Ok(Recall {
            rows,
            in_files: Vec::new(),
            filtered_below_threshold: below_floor,
            left_out,
            notice,
        })
    })
}

pub fn list(call: &Call, ListFacts(input): ListFacts) -> Result<FactList> {
    let budget = Budget::new(input.token_budget)?;
    let Recall { rows, filtered_below_threshold, left_out, notice, .. } =
        recall_facts(call, input, budget)?;
    Ok(FactList { filtered_below_threshold, notice, ..fact_list(rows, left_out) })
}

fn fact_list(facts: Vec<memory::Fact>, left_out: usize) -> FactList {
    let total_tokens = facts.iter().map(|fact| tokens::estimate(&fact.value)).sum();
    FactList { facts, total_tokens, filtered_below_threshold: 0, left_out, notice: None }
}

pub fn history(call: &Call, input: FactHistory) -> Result<FactList> {
    let budget = Budget::new(input.token_budget)?;
    call.read(|db| {
        let sql = "SELECT entry FROM view_facts WHERE slot = ?1 AND workspace IN (SELECT unhex(value) FROM json_each(?2))
                   AND (?3 OR owner IN (?4, ?5)) ORDER BY rowid DESC";
        let slot = normalise::slot(&input.entity, &input.key);
        let ids: Vec<Id> = db.column(sql, (slot, IdList(&call.place.scope()), call.caller.is_person(), Id::NONE, call.caller.id))?;
        let newest = ids.iter().take(LARGEST_TOP_K).filter_map(|id| Fact::load(db, FactId(*id), None).transpose()).try_collect()?;
        let mut versions = show(call, rows(db, call, newest, None)?, budget)?;
        versions.reverse();
        let left_out = ids.len() - versions.len();
        let notice = (left_out > 0).then(|| "For older versions, raise token_budget.".to_owned());
        Ok(FactList { notice, ..fact_list(versions, left_out) })
    })
}

pub fn get(call: &Call, input: GetFact) -> Result<memory::Fact> {
    call.read(|db| {
        let fact = Fact::require(db, call, &input.fact_id)?;
        let id = fact.id;
        if fact.deleted {
            return Err(Error::not_found(
                format!("{} was deleted.", id.show()),
                "`fact_history` still shows it.",
            )
            .into());
        }
        let row = show(call, rows(db, call, vec![fact], None)?, Budget::Bytes(usize::MAX))?.pop();
        Ok(row.ok_or_else(|| id.unknown())?)
    })
}
