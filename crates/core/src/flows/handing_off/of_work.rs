//! Creates and lists handoffs by work item instead of by session. The person needs this form, since
//! only agents have sessions.

use baton_api::handoff::Handoff;
use baton_api::oversight::{HandOffWork, ListWorkHandoffs, WorkHandoffs};
use baton_api::{Json, limits};

use super::create;
use crate::kernel::boundary::Screen;
use crate::kernel::boundary::WorkId;
use crate::kernel::ids::TypedId;
use crate::kernel::{Call, Result, agent, workspace};
use crate::subjects::handoff::{Payload, ledger};
use crate::subjects::work;

pub fn create(call: &Call, input: HandOffWork) -> Result<Handoff> {
    limits::NOTE.check(input.message.as_ref().map_or(0, String::len))?;
    let target = input.target_agent.as_deref().map(agent::valid_name).transpose()?;
    let ownership = call.read(|db| work::ownership(db, WorkId::parse(&input.work_id)?))?;
    let call = call.clone().at(workspace::place_of(call, ownership.workspace)?);
    let mut screen = Screen::default();
    let payload = Payload {
        source_agent: call.caller.name().to_owned(),
        created_at: call.now,
        workspace: ownership.workspace,
        session_id: ownership.work.show(),
        session_state: Json::default(),
        state_from: None,
        work_ids: vec![ownership.work],
        rests_on: Vec::new(),
        facts: Vec::new(),
        artefact_ids: Vec::new(),
        message: screen.typed(&input.message)?,
        task_record: None,
    };
    let envelope =
        create::seal(&call, &payload, target, call.expiry(create::DEFAULT_TTL_SECONDS)?)?;
    Ok(Handoff { notice: screen.notice(), ..envelope.into_output(false) })
}

pub fn list(call: &Call, input: ListWorkHandoffs) -> Result<WorkHandoffs> {
    let work = WorkId::parse(&input.work_id)?;
    let carries = "entry IN (SELECT entry FROM view_handed_work WHERE work = ?4)";
    let found = call.read(|db| ledger::visible(db, call, carries, work))?;
    Ok(WorkHandoffs { handoffs: found.into_iter().map(|(_, handoff)| handoff).collect() })
}
