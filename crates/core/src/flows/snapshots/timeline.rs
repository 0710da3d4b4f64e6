//! The conversations and snapshots that a work item's timeline shows between its checkpoints.

use std::cmp::Reverse;

use baton_api::work::timeline::{GetTimeline, Timeline};
use itertools::Itertools;

use super::finding::owners_of;
use crate::flows::checkpoints::tasks::{self, Named};
use crate::kernel::boundary::WorkId;
use crate::kernel::ids::TypedId;
use crate::kernel::{Call, Result, workspace};
use crate::subjects::conversation::{self, Sources};
use crate::subjects::snapshot::{self, Row};
use crate::subjects::work;

pub fn of_work(call: &Call, input: GetTimeline) -> Result<Timeline> {
    let id = WorkId::parse(&input.work_id)?;
    let workspace = call.read(|db| work::ownership(db, id))?.workspace;
    let call = &call.clone().at(workspace::place_of(call, workspace)?);
    let sources = Sources::current(call);
    conversation::read_project(call, &sources)?;

    call.read_across(|gate| {
        let task = tasks::named(gate, &sources, Named::Work(id))?;
        let snapshots = snapshot::of_owners(gate.db, &owners_of(&task))?;
        let with_changes = snapshots.iter().filter(|row| row.details.has_changes());

        let earlier = conversation::ever_of_work(gate.db, &sources, id)?;
        let conversations = task.conversations.iter().chain(&earlier).unique_by(|it| it.id);
        let conversations = conversations.sorted_by_key(|it| Reverse(it.active_at()));
        Ok(Timeline {
            conversation_ids: conversations.map(|it| it.id.show()).collect(),
            snapshots: with_changes.map(Row::summary).collect(),
        })
    })
}
