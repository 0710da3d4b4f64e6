//! Decisions, which are searched and listed along with facts.
//!
//! A decision from `record_decision` is stored as a fact whose value is JSON. A decision inside a
//! checkpoint stays in the checkpoint, under the work item's access rules, and is only presented as
//! a fact.

use baton_api::experience::{DECISIONS, Decided, DecisionRecorded, RecordDecision};
use baton_api::{Error, limits};
use baton_log::Id;
use itertools::Itertools;
use rusqlite::Connection;

use super::DecisionId;
use super::FactId;
use super::fact::Fact;
use super::records::Version;
use super::{sharing, store};
use crate::kernel::boundary::{Gate, WorkId};
use crate::kernel::ids::TypedId;
use crate::kernel::record::Revision;
use crate::kernel::{Call, Result, ids};
use crate::subjects::work;
use crate::subjects::work::CheckpointId;

/// The session of a decision whose author named none.
const NO_SESSION: &str = "_default";

pub fn record(call: &Call, input: RecordDecision) -> Result<DecisionRecorded> {
    let RecordDecision { action, rationale, alternatives, confidence, session_id, context_refs } =
        input;
    if action.trim().is_empty() || rationale.trim().is_empty() {
        return Err(Error::invalid(
            "`action` or `rationale` is empty.",
            "Say what was decided, and why.",
        )
        .into());
    }
    let session = session_id.unwrap_or_else(|| NO_SESSION.to_owned());
    ids::check_name("session_id", &session)?;
    store::check_fraction("confidence", confidence)?;
    let value = serde_json::to_string(&Decided { action, rationale, alternatives, context_refs })?;
    limits::FACT_VALUE.check(value.len())?;

    let subject = Id::random();
    let (entity, key) = (entity(&session), DecisionId(subject).show());
    let version = Version { entity, key, value, confidence, version: 1, ..Version::default() };
    let notice = sharing::notice_to_author(call, &version.value);
    call.write(move |tx| {
        let id = tx.append(Revision::of(subject).within(tx.place.id), &version)?;
        Ok(DecisionRecorded {
            decision_id: version.key,
            fact_id: FactId(id).show(),
            entity: version.entity,
            notice,
        })
    })
}

pub fn entity(session: &str) -> String {
    format!("{DECISIONS}{session}")
}

/// Parses a fact's value as a decision, if the fact was written by `record_decision`.
pub fn decided(version: &Version) -> Option<Decided> {
    Decided::in_fact(&version.entity, &version.value)
}

/// Whether `fact` is a decision that its author recorded on a branch of a fork of `work` which the
/// person has dropped.
pub fn is_dropped(db: &Connection, fact: &Fact, work: WorkId) -> Result<bool> {
    let Some(session) = fact.version.entity.strip_prefix(DECISIONS) else { return Ok(false) };
    let session = Some(session).filter(|it| *it != NO_SESSION);
    work::was_on_dropped_side(db, work, fact.header.agent, session, fact.header.time())
}

/// A fact or decision as one line of text, for the search index and the brief.
pub fn as_text(version: &Version) -> String {
    match decided(version) {
        Some(Decided { action, rationale, alternatives, .. }) if alternatives.is_empty() => {
            format!("decision chose: {action}; because: {rationale}")
        }
        Some(Decided { action, rationale, alternatives, .. }) => {
            format!(
                "decision chose: {action}; over: {}; because: {rationale}",
                alternatives.iter().join(", ")
            )
        }
        None => format!("{} {}: {}", version.entity, version.key, version.value),
    }
}

/// The decisions first stated in the checkpoint `id`, presented as a fact, if the caller may read
/// that checkpoint.
pub fn in_checkpoint(
    gate: &Gate<'_>,
    id: Id,
    known_at: Option<jiff::Timestamp>,
) -> Result<Option<Fact>> {
    let Some((header, session, value)) = work::decisions_in(gate, CheckpointId(id))? else {
        return Ok(None);
    };
    if known_at.is_some_and(|known_at| header.time() > known_at) {
        return Ok(None);
    }
    let version = Version {
        entity: entity(&session),
        key: "decisions".to_owned(),
        value,
        version: 1,
        ..Version::default()
    };
    Ok(Some(Fact::as_written(FactId(id), header, version)))
}
