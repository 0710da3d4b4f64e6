//! What goes into an envelope. All of it is screened before it is sealed, so no copy of the envelope holds a secret.

use baton_api::boundary::Permission;
use baton_api::handoff::{CreateHandoff, TaskRecord};
use baton_api::memory::Fact;
use baton_api::{Error, Json, limits};
use baton_log::Id;
use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::boundary::{Gate, Holding, Screen};
use crate::{Result, artefact, ids, memory, session, work};

#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize)]
pub struct Payload {
    pub source_agent: String,
    pub created_at: Timestamp,
    pub workspace: Id,
    pub session_id: String,
    pub session_state: Json,
    /// The entry that the state was copied from.
    pub state_from: Option<Id>,
    pub work_ids: Vec<Id>,
    /// The boundaries under which the sender holds that work. The acceptor's rights end with them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rests_on: Vec<Id>,
    /// Under their own ids and authors. Accepting stores none of them again.
    pub facts: Vec<Fact>,
    pub artefact_ids: Vec<String>,
    pub message: Option<String>,
    pub task_record: Option<TaskRecord>,
}

impl Payload {
    pub fn gather(gate: &Gate<'_>, input: CreateHandoff, screen: &mut Screen<'_>) -> Result<Self> {
        let (db, call) = (gate.db, gate.call);
        let (state, state_from) = session::state(db, call, &input.session_id)?;
        let session_state = screen.json(&state)?;
        check_acceptable(&session_state)?;
        let (message, task_record) =
            (screen.typed(&input.message)?, screen.typed(&input.task_record)?);

        // Only what crosses can name what goes along.
        let text = serde_json::to_string(&(&session_state, &message, &task_record))?;
        let words = text
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .filter(|word| word.contains('_'));
        let named = |prefix: &'static str| {
            words.clone().filter(move |word| word.starts_with(prefix)).unique()
        };

        let mut facts = Vec::new();
        if input.include_facts {
            facts = memory::to_hand_over(
                db,
                call,
                &input.session_id,
                named("f_").filter_map(ids::any),
            )?;
            facts.iter_mut().for_each(|fact| memory::screen_row(fact, screen));
        }
        let stated: Vec<String> = input
            .artefact_ids
            .iter()
            .map(|id| artefact::require_own(db, call, id))
            .try_collect()?;
        let mentioned = named("art_").filter_map(|id| artefact::require_own(db, call, id).ok());
        let work = work_to_hand_over(gate, &input.session_id, named("wk_").filter_map(ids::any))?;
        Ok(Self {
            source_agent: call.caller.name().to_owned(),
            created_at: call.now,
            workspace: call.place.id,
            work_ids: work.iter().map(|holding| holding.work).collect(),
            rests_on: work.iter().filter_map(|holding| gate.rests_on(*holding)).unique().collect(),
            artefact_ids: stated.into_iter().chain(mentioned).unique().collect(),
            session_id: screen.text("", &input.session_id),
            session_state,
            state_from,
            facts,
            message,
            task_record,
        })
    }

    /// The entries whose text it holds.
    pub fn sources(&self) -> impl Iterator<Item = Id> {
        self.facts.iter().filter_map(|fact| ids::any(&fact.fact_id)).chain(self.state_from)
    }
}

/// A marker can be longer than its secret, and the acceptor has to be able to save the state.
fn check_acceptable(screened: &Json) -> Result<()> {
    limits::SESSION_STATE.check(screened.get().len()).map_err(|error| {
        let cause = format!(
            "Replacing its secrets by markers has made the state too large. {}",
            error.cause
        );
        Error::new(error.code, cause, "Save a smaller state, and make the handoff again.").into()
    })
}

/// The session's own work, and any that is named, as far as the sender may itself read all of it and continue it.
fn work_to_hand_over(
    gate: &Gate<'_>,
    session: &str,
    named: impl Iterator<Item = Id>,
) -> Result<Vec<Holding>> {
    let (caller, members) = (gate.call.caller.id, &gate.call.place.members);
    let tied = work::tied(gate.db, caller, session, Some(members))?
        .or(work::tied(gate.db, caller, session, None)?);
    let holdings =
        tied.into_iter().chain(named).unique().filter_map(|work| work::holding(gate.db, work).ok());
    Ok(holdings.filter(|holding| gate.allows_whole(*holding, Permission::Write)).collect())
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
