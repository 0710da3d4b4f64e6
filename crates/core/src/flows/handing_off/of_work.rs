//! Creates and lists handoffs by task instead of by session. The person needs this form, since
//! only agents have sessions.

use baton_api::handoff::Handoff;
use baton_api::memory::Fact;
use baton_api::oversight::{HandOffWork, ListWorkHandoffs, WorkHandoffs};
use baton_api::{Json, limits};
use itertools::Itertools;

use super::create::{DEFAULT_TTL_SECONDS, seal};
use super::gather;
use crate::flows::checkpoints::tasks::{self, Named};
use crate::kernel::boundary::WorkId;
use crate::kernel::boundary::{Gate, Screen};
use crate::kernel::ids::TypedId;
use crate::kernel::{Call, Result, agent, ids, workspace};
use crate::subjects::conversation::{self, Sources};
use crate::subjects::handoff::{Payload, ledger};
use crate::subjects::memory::{self, FactId};
use crate::subjects::work::{self, checkpoint::LoadedCheckpoint};

pub fn create(call: &Call, input: HandOffWork) -> Result<Handoff> {
    limits::NOTE.check(input.message.as_ref().map_or(0, String::len))?;
    let target = input.target_agent.as_deref().map(agent::valid_name).transpose()?;
    let (call, named) = locate(call, Named::parse(&input.work_id)?)?;
    let (mut facts, work, conversation, session_id) = match named {
        Named::Work(work) => {
            (call.read_across(|gate| facts_of(gate, work))?, Some(work), None, work.show())
        }
        Named::Conversation(id) => (Vec::new(), None, Some(id), id.show()),
    };
    let mut screen = Screen::default();
    facts.iter_mut().for_each(|fact| memory::screen_row(fact, &mut screen));
    let payload = Payload {
        source_agent: call.caller.name().to_owned(),
        created_at: call.now,
        workspace: call.place.id,
        session_id,
        session_state: Json::default(),
        state_from: None,
        work_ids: Vec::from_iter(work),
        conversation,
        rests_on: Vec::new(),
        facts,
        artefact_ids: Vec::new(),
        message: screen.typed(&input.message)?,
        task_record: None,
    };
    let envelope = seal(&call, &payload, target, call.expiry(DEFAULT_TTL_SECONDS)?)?;
    Ok(Handoff { notice: screen.notice(), ..envelope.into_output(false) })
}

/// Returns the call as made in the task's project, and the task's work item. A task that is named
/// by a conversation may have no work item.
fn locate(call: &Call, named: Named) -> Result<(Call, Named)> {
    let id = match named {
        Named::Conversation(id) => id,
        Named::Work(work) => {
            let workspace = call.read(|db| work::ownership(db, work))?.workspace;
            return Ok((call.clone().at(workspace::place_of(call, workspace)?), named));
        }
    };
    let sources = Sources::current(call);
    let project = call.read(|db| conversation::require(db, &sources, id))?.project;
    let call = call.clone().at(workspace::named(call, &project.to_string_lossy(), None)?);
    // Reading a conversation does not register its project, but the handoff must name one.
    let call = call.clone().at(workspace::registered(&call)?);
    match call.read_across(|gate| tasks::named(gate, &sources, named))?.work() {
        Some(work) => locate(&call, Named::Work(work)),
        None => Ok((call, named)),
    }
}

/// The facts that the work's latest checkpoints mention, and the decisions of their sessions.
fn facts_of(gate: &Gate<'_>, work: WorkId) -> Result<Vec<Fact>> {
    let ownership = work::ownership(gate.db, work)?;
    let mut facts = Vec::new();
    for head in work::heads(gate.db, work)? {
        let Some(loaded) = LoadedCheckpoint::load_whole(gate, ownership, head)? else { continue };
        let session = loaded.source.record.session_id.clone();
        let text = serde_json::to_string(&Screen::default().typed(&loaded.into_whole_notes())?)?;
        let named = gather::mentioned(&text, FactId::PREFIX).filter_map(ids::any).map(FactId);
        facts.extend(memory::to_hand_over(gate.db, gate.call, &session, named)?);
    }
    Ok(facts.into_iter().unique_by(|fact| fact.fact_id.clone()).collect())
}

pub fn list(call: &Call, input: ListWorkHandoffs) -> Result<WorkHandoffs> {
    let work = WorkId::parse(&input.work_id)?;
    let carries = "entry IN (SELECT entry FROM view_handed_work WHERE work = ?4)";
    let found = call.read(|db| ledger::visible(db, call, carries, work))?;
    Ok(WorkHandoffs { handoffs: found.into_iter().map(|(_, handoff)| handoff).collect() })
}
