//! Shows the person the brief that a new agent would get.

use baton_api::oversight::PreviewBrief;
use baton_api::work::{Brief, Resume};

use super::resume;
use crate::kernel::boundary::WorkId;
use crate::kernel::ids::TypedId;
use crate::kernel::{Call, Result, workspace};
use crate::subjects::work;

pub fn preview(call: &Call, input: PreviewBrief) -> Result<Brief> {
    let ownership = call.read(|db| work::ownership(db, WorkId::parse(&input.work_id)?))?;
    let place = workspace::place_of(call, ownership.workspace)?;
    let PreviewBrief { work_id, token_budget } = input;
    let input = Resume { work_id: Some(work_id), token_budget, ..Resume::default() };
    resume::resume(&call.clone().for_new_agent(place), input)
}
