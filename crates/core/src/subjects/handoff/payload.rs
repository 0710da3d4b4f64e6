//! What a handoff carries.

use baton_api::Json;
use baton_api::handoff::TaskRecord;
use baton_api::memory::Fact;
use baton_log::Id;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::kernel::agent::ConversationId;
use crate::kernel::boundary::BoundaryId;
use crate::kernel::boundary::WorkId;
use crate::kernel::ids::{self, TypedId};

#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize)]
pub struct Payload {
    pub source_agent: String,
    pub created_at: Timestamp,
    pub workspace: Id,
    pub session_id: String,
    pub session_state: Json,
    /// The log entry that `session_state` was copied from, so that erasing that entry erases this
    /// copy.
    pub state_from: Option<Id>,
    pub work_ids: Vec<WorkId>,
    /// The conversation that is handed over, if the task has no work item yet.
    pub conversation: Option<ConversationId>,
    /// The boundaries (expiring rights to another agent's work) through which the sender has access
    /// to the work items. The acceptor's access ends when they do.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rests_on: Vec<BoundaryId>,
    /// The facts that are handed over, with their original ids and authors. Accepting the handoff
    /// does not store them a second time.
    pub facts: Vec<Fact>,
    pub artefact_ids: Vec<String>,
    pub message: Option<String>,
    pub task_record: Option<TaskRecord>,
}

impl Payload {
    /// The tasks that are handed over, the main one first.
    pub fn tasks(&self) -> impl Iterator<Item = WorkId> {
        self.work_ids.iter().copied().chain(self.conversation.map(ConversationId::as_work))
    }

    /// The same tasks, as `resume` takes them.
    pub fn task_ids(&self) -> impl Iterator<Item = String> {
        self.work_ids.iter().map(|work| work.show()).chain(self.conversation.map(TypedId::show))
    }

    /// The ids of the log entries whose text is copied into this payload.
    pub fn sources(&self) -> impl Iterator<Item = Id> {
        self.facts.iter().filter_map(|fact| ids::any(&fact.fact_id)).chain(self.state_from)
    }
}
