//! Gathers what a handoff carries. Secrets are masked before the handoff is signed, so no copy of
//! it contains one.

use baton_api::boundary::Permission;
use baton_api::handoff::CreateHandoff;
use baton_api::{Error, Json, limits};
use itertools::Itertools;

use crate::kernel::boundary::WorkId;
use crate::kernel::boundary::{Gate, Ownership, Screen};
use crate::kernel::ids::TypedId;
use crate::kernel::{Result, ids};
use crate::subjects::handoff::Payload;
use crate::subjects::memory::FactId;
use crate::subjects::{artefact, memory, session, work};

pub fn payload(gate: &Gate<'_>, input: CreateHandoff, screen: &mut Screen<'_>) -> Result<Payload> {
    let (db, call) = (gate.db, gate.call);
    let (state, state_from) = session::state(db, call, &input.session_id)?;
    let session_state = screen.json(&state)?;
    check_acceptable(&session_state)?;
    let (message, task_record) = (screen.typed(&input.message)?, screen.typed(&input.task_record)?);

    // Facts, artefacts and work items are included if the text mentions their ids. Search only
    // the masked text, which is what the acceptor will see.
    let text = serde_json::to_string(&(&session_state, &message, &task_record))?;
    let named = |prefix| mentioned(&text, prefix);

    let mut facts = Vec::new();
    if input.include_facts {
        facts = memory::to_hand_over(
            db,
            call,
            &input.session_id,
            named(FactId::PREFIX).filter_map(ids::any).map(FactId),
        )?;
        facts.iter_mut().for_each(|fact| memory::screen_row(fact, screen));
    }
    let stated: Vec<String> =
        input.artefact_ids.iter().map(|id| artefact::require_own(db, call, id)).try_collect()?;
    let in_text = named("art_").filter_map(|id| artefact::require_own(db, call, id).ok());
    let work = work_to_hand_over(
        gate,
        &input.session_id,
        named(WorkId::PREFIX).filter_map(ids::any).map(WorkId),
    )?;
    Ok(Payload {
        source_agent: call.caller.name().to_owned(),
        created_at: call.now,
        workspace: call.place.id,
        work_ids: work.iter().map(|ownership| ownership.work).collect(),
        conversation: None,
        rests_on: work
            .iter()
            .filter_map(|ownership| gate.required_boundary(*ownership))
            .unique()
            .collect(),
        artefact_ids: stated.into_iter().chain(in_text).unique().collect(),
        session_id: screen.text("", &input.session_id),
        session_state,
        state_from,
        facts,
        message,
        task_record,
    })
}

/// The ids with this prefix that occur in `text`.
pub fn mentioned<'a>(text: &'a str, prefix: &'static str) -> impl Iterator<Item = &'a str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.filter(move |word| word.starts_with(prefix)).unique()
}

/// Fails if masking has made the session state too large for the acceptor to save. That can happen
/// because a placeholder may be longer than the secret that it replaces.
fn check_acceptable(screened: &Json) -> Result<()> {
    limits::SESSION_STATE.check(screened.get().len()).map_err(|error| {
        let cause = format!(
            "Replacing its secrets by markers has made the state too large. {}",
            error.cause
        );
        Error::new(error.code, cause, "Save a smaller state, and make the handoff again.").into()
    })
}

/// The work items to include in a handoff: the session's own and those in `named`, but only if the
/// sender may read all of the work item and write to it.
fn work_to_hand_over(
    gate: &Gate<'_>,
    session: &str,
    named: impl Iterator<Item = WorkId>,
) -> Result<Vec<Ownership>> {
    let (caller, members) = (gate.call.caller.id, &gate.call.place.members);
    let tied = work::linked_work(gate.db, caller, session, Some(members))?
        .or(work::linked_work(gate.db, caller, session, None)?);
    let ownerships = tied
        .into_iter()
        .chain(named)
        .unique()
        .filter_map(|work| work::ownership(gate.db, work).ok());
    Ok(ownerships.filter(|ownership| gate.allows_whole(*ownership, Permission::Write)).collect())
}

#[cfg(test)]
mod tests {
    use baton_api::Code;
    use serde_json::json;

    use super::*;
    use crate::testing::Machine;

    #[test]
    fn a_state_that_masking_takes_past_its_limit_is_refused_to_the_sender() {
        let machine = Machine::new();
        let mut state = json!({ "password": "zq7X9k", "notes": "" });
        let room = limits::SESSION_STATE.bytes - state.to_string().len();
        state["notes"] = "a ".repeat(room / 2).into();
        machine.call("claude", "save_session", json!({ "session_id": "s", "state": state }));

        let refusal = machine.try_call("claude", "create_handoff", json!({ "session_id": "s" }));
        assert_eq!(refusal.unwrap_err().code, Code::TooLarge);
        assert_eq!(machine.call("claude", "list_handoffs", json!({}))["handoffs"], json!([]));
    }
}
