//! Cases: records of attempts at tasks, kept so that the next agent can repeat what worked and
//! avoid what failed.

use baton_api::experience::{Case, CaseRecorded, Cases, RecordCase, RetrieveCases};
use baton_api::{Error, limits};
use baton_log::{Header, Id};
use baton_recall::tokens;
use itertools::Itertools;
use rusqlite::Connection;

use super::{CASES, CaseId};
use super::{query, relevant, sharing, store};
use crate::kernel::boundary::Screen;
use crate::kernel::budget::Budget;
use crate::kernel::ids::TypedId;
use crate::kernel::record::{self, Record, Revision, Stored};
use crate::kernel::search;
use crate::kernel::{Call, Result, agent, clock, sql};

/// A case that scores below this fraction of the best match is treated as unrelated.
const DEFAULT_MIN_SCORE: f64 = 0.5;

impl Record for RecordCase {
    const KIND: &'static str = "case/1";
    const REACHES_ALL: bool = true;

    fn project(&self, db: &Connection, entry: Id, header: &Header) -> Result<()> {
        search::index(db, entry, header, &CASES, false, &topic(self))
    }
}

/// The text that a case is searched by: its task and tags, but not its outcome.
fn topic(case: &RecordCase) -> String {
    [&case.task].into_iter().chain(&case.tags).join(" ")
}

pub fn record(call: &Call, mut input: RecordCase) -> Result<CaseRecorded> {
    for (argument, text) in [("task", &input.task), ("action", &input.action)] {
        if text.trim().is_empty() {
            return Err(Error::invalid(
                format!("`{argument}` is empty."),
                "Say what was attempted, and how.",
            )
            .into());
        }
    }
    let text = serde_json::to_string(&input)?;
    limits::NOTE.check(text.len())?;
    input.reward = input.reward.map(|reward| reward.clamp(0.0, 1.0));
    let id =
        call.write(move |tx| tx.append(Revision::of(Id::random()).within(tx.place.id), &input))?;
    let case = call.read(|db| {
        row(db, call, record::load(db, id)?.ok_or_else(|| CaseId(id).unknown())?, None)
    })?;
    Ok(CaseRecorded { case, notice: sharing::notice_to_author(call, &text) })
}

pub fn retrieve(call: &Call, input: RetrieveCases) -> Result<Cases> {
    limits::QUERY.check(input.task.len())?;
    store::check_fraction("min_score", input.min_score)?;
    let budget = Budget::new(input.token_budget)?;
    let mut cases = call.read(|db| similar(db, call, &input.task, input.min_score))?;
    cases.retain(|case| case.success || !input.only_success);
    let matched = cases.len();
    cases.truncate(query::at_most("top_k", input.top_k, 5)?);
    let cases = budget.fit(cases, |case, length| {
        for text in [&mut case.task, &mut case.action, &mut case.outcome]
            .into_iter()
            .chain(&mut case.context)
        {
            *text = tokens::clip(text, length / 2).into_owned();
        }
    })?;
    let left_out = matched - cases.len();
    Ok(Cases {
        cases,
        left_out,
        notice: (left_out > 0).then(|| "For more, raise top_k and token_budget.".to_owned()),
    })
}

/// The cases similar to `task`, sorted by similarity, then by reward, then newest first.
pub fn similar(
    db: &Connection,
    call: &Call,
    task: &str,
    min_score: Option<f64>,
) -> Result<Vec<Case>> {
    let ranking = search::rank(db, call, &[&CASES], &call.place.scope(), task)?;
    let (by_meaning, min_score) = (ranking.by_meaning, min_score.unwrap_or(DEFAULT_MIN_SCORE));
    let mut cases = Vec::new();
    for ranked in ranking.take_while(|ranked| ranked.relevance() >= min_score) {
        let Some(stored) = record::load::<RecordCase>(db, ranked.entry)? else { continue };
        if by_meaning || relevant::shares_words(task, &topic(&stored.record)) {
            cases.push(row(db, call, stored, Some((ranked.relevance() * 100.0).round() / 100.0))?);
        }
    }
    let order = |case: &Case| (case.score, case.reward, case.created_at);
    cases.sort_by(|a, b| order(b).partial_cmp(&order(a)).unwrap_or(std::cmp::Ordering::Equal));
    Ok(cases)
}

pub(super) fn row(
    db: &Connection,
    call: &Call,
    stored: Stored<RecordCase>,
    score: Option<f64>,
) -> Result<Case> {
    let Stored { id, header, record: case } = stored;
    let is_own = call.caller.owns(header.agent);
    let case = if is_own { case } else { Screen::default().typed(&case)? };
    let success = case.success.unwrap_or(true);
    Ok(Case {
        case_id: CaseId(id).show(),
        score,
        task: case.task,
        action: case.action,
        outcome: case.outcome,
        context: case.context,
        success,
        reward: case.reward.unwrap_or(f64::from(success)),
        tags: case.tags,
        source_receipt: case.source_receipt,
        actor: agent::name(db, header.agent)?,
        created_at: clock::believed(db, id)?.map_or(header.time(), sql::time),
    })
}
