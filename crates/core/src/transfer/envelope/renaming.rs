//! Rewrites the ids in imported conversations and snapshots to the ids that they have on this
//! machine.

use std::collections::HashMap;

use baton_api::trace;
use baton_log::{Id, WriterId};

use crate::flows::snapshots::parcel::{PackedSnapshot, Parcel};
use crate::kernel::agent::ConversationId;
use crate::kernel::boundary::WorkId;
use crate::kernel::origin;
use crate::subjects::conversation::Carried;
use crate::subjects::snapshot::{Owner, SnapshotId};

pub struct Renaming {
    /// The key that signed the handoff file, unless that is a paired device. Someone else's
    /// conversations and snapshots get ids of their own, so that they can never replace local ones.
    pub signer: Option<WriterId>,
    /// The local work item for each work item in the handoff file.
    pub work: HashMap<WorkId, WorkId>,
}

impl Renaming {
    pub fn parcel(&self, parcel: Parcel) -> Parcel {
        let snapshot = parcel.snapshot.and_then(|packed| {
            let owner = match packed.owner {
                Owner::Work(id) => Owner::Work(*self.work.get(&id)?),
                Owner::Conversation(id) => Owner::Conversation(self.conversation(id)),
            };
            Some(PackedSnapshot { id: SnapshotId(self.id(packed.id.0)), owner, ..packed })
        });
        Parcel {
            conversations: parcel.conversations.into_iter().map(|it| self.carried(it)).collect(),
            snapshot,
        }
    }

    pub fn conversation(&self, id: ConversationId) -> ConversationId {
        ConversationId(self.id(id.0))
    }

    fn carried(&self, mut carried: Carried) -> Carried {
        carried.id = self.conversation(carried.id);
        carried.work = carried.work.and_then(|work| self.work.get(&work).copied());
        carried.took_over = carried
            .took_over
            .map(|task| self.work.get(&task).copied().unwrap_or(WorkId(self.id(task.0))));
        let Some(signer) = self.signer else { return carried };
        carried.agent = origin::imported_name(&carried.agent, signer);
        // The trace may name the conversation that it was forked from and the task that it took
        // over. Those ids belong to the sender's store, so drop them before they match something
        // here.
        let trace = carried.trace.take().map(|trace| trace::Trace {
            forked_from: None,
            took_over: None,
            ..trace
        });
        carried.trace = trace.filter(|it| {
            serde_json::to_vec(it).is_ok_and(|json| json.len() <= 2 * trace::MOST_BYTES)
        });
        carried
    }

    fn id(&self, theirs: Id) -> Id {
        self.signer.map_or(theirs, |signer| Id::derive("imported", &[&signer.0, &theirs.0]))
    }
}
