//! Selects the facts and failed attempts that are relevant to a work item's next step, for the
//! brief.

use baton_api::ago;
use baton_api::memory::{Freshness, QueryFacts};
use baton_recall::{tokens, words};
use itertools::Itertools;

use super::records::Version;
use super::{FactId, case, decision, query, survey};
use crate::kernel::Result;
use crate::kernel::boundary::{Gate, WorkId};
use crate::kernel::ids::TypedId;
use crate::subjects::work::CheckpointId;

const FACTS: usize = 5;
const CASES: usize = 3;
/// Only this many tokens of the next step are used as the search query.
const STEP_TOKENS: usize = 60;

/// Lines for a brief. Each starts with Baton's own annotations (author, age, staleness), so that
/// stored text cannot imitate those.
#[derive(Default)]
pub struct Relevant {
    pub facts: Vec<String>,
    /// The id of the fact on each line of `facts`. A decision from a checkpoint has none.
    pub fact_ids: Vec<Option<FactId>>,
    pub failures: Vec<String>,
}

/// The facts and failed attempts relevant to a `step` of `work`. Left out are facts that repeat a decision in `told`,
/// which the brief already lists, and decisions on a dropped branch of a fork.
pub fn on(gate: &Gate<'_>, work: WorkId, step: &str, told: &[&str]) -> Result<Relevant> {
    let (db, call) = (gate.db, gate.call);
    if !call.caller.may_call::<QueryFacts>() {
        return Ok(Relevant::default());
    }
    let step = tokens::clip(step, STEP_TOKENS);
    let input =
        QueryFacts { query: Some(step.to_string()), top_k: Some(FACTS), ..QueryFacts::default() };
    let selection = query::select(gate, &input)?;
    let is_loose = selection.by_words_only;

    let mut selected = Vec::new();
    for fact in selection.facts {
        if !decision::is_dropped(db, &fact, work)? {
            selected.push(fact);
        }
    }

    let (mut facts, mut fact_ids) = (Vec::new(), Vec::new());
    for row in query::rows(db, call, selected, None)? {
        let (entity, key, value) = (row.entity, row.key, row.value);
        let text = match &row.fact_id.starts_with(CheckpointId::PREFIX) {
            true => format!("decision chose: {value}"),
            false => decision::as_text(&Version { entity, key, value, ..Version::default() }),
        };
        // Every brief has the pinned facts anyway.
        if row.pinned.is_some()
            || (is_loose && !shares_words(&step, &text))
            || told.iter().any(|decision| text.contains(decision))
        {
            continue;
        }
        let marks = [
            Some(format!("{}, {}", row.actor, ago(row.stored_at, call.now))),
            (row.freshness == Freshness::Stale).then(|| "stale".to_owned()),
            (!row.contested_with.is_empty()).then(|| "contested".to_owned()),
        ];
        fact_ids.push(FactId::parse(&row.fact_id).ok());
        facts.push(format!("[{}] {text}", marks.into_iter().flatten().join(", ")));
    }

    let failed =
        case::similar(db, call, &step, None)?.into_iter().filter(|case| !case.success).take(CASES);
    let failures = failed.map(|case| {
        format!(
            "[{}, {}] {}: {}",
            case.actor,
            ago(case.created_at, call.now),
            case.action,
            case.outcome
        )
    });
    Ok(Relevant { facts, fact_ids, failures: failures.collect() })
}

/// A line for each fact that the person has pinned in the caller's project or globally, newest first.
pub fn pinned(gate: &Gate<'_>) -> Result<Vec<String>> {
    let (db, call) = (gate.db, gate.call);
    if !call.caller.may_call::<QueryFacts>() {
        return Ok(Vec::new());
    }
    let select = r#"SELECT entry FROM facts
                    WHERE entry IN (SELECT fact FROM view_fact_marks WHERE mark = '{"pinned":true}')
                    AND workspace IN (SELECT unhex(value) FROM json_each(?2)) AND pinned AND holds_now
                    ORDER BY arrival DESC"#;
    let facts = survey::load(db, survey::ids(db, call, select, &[])?)?;
    let line = |row: baton_api::memory::Fact| {
        let (entity, key, value) = (row.entity, row.key, row.value);
        let text = decision::as_text(&Version { entity, key, value, ..Version::default() });
        format!("[{}] {text}", row.actor)
    };
    Ok(query::rows(db, call, facts, None)?.into_iter().map(line).collect())
}

/// Whether at least a third of the shorter text's words occur in the other text. This filters out
/// weak matches when there is no embedding model, since keyword ranking has no relevance threshold.
pub fn shares_words(one: &str, other: &str) -> bool {
    let (one, other) = (words::content(one), words::content(other));
    let shared = one.iter().filter(|word| other.contains(word)).count();
    shared > 0 && shared * 3 >= one.len().min(other.len())
}
