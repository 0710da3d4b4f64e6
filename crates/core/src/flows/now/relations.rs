//! How two conversations bear on each other: one continues the other, or both edit the same file.

use std::collections::HashMap;

use baton_api::now::{ConversationState, OtherConversation, SharedFile};
use jiff::Timestamp;
use rusqlite::Connection;

use crate::flows::checkpoints::topic::Topic;
use crate::kernel::Result;
use crate::kernel::boundary::WorkId;
use crate::kernel::ids::TypedId;
use crate::subjects::conversation::Conversation;
use crate::subjects::work::marks;

/// A conversation, with what is needed to compare it with every other.
pub struct Compared {
    pub conversation: Conversation,
    pub state: ConversationState,
    /// When the conversation last edited each file.
    edits: HashMap<String, Timestamp>,
    /// The conversations and work items that this conversation carries on.
    continues: Vec<WorkId>,
}

impl Compared {
    pub fn new(
        db: &Connection,
        conversation: Conversation,
        state: ConversationState,
    ) -> Result<Self> {
        let steps = conversation.steps().iter();
        let edits =
            steps.filter_map(|step| Some((conversation.edited_by(step)?, step.at))).collect();
        let mut continues =
            Vec::from_iter(conversation.handed().into_iter().chain(conversation.work));
        // The person may have opened a client by hand and said "continue", which refers to the brief that it was shown.
        if conversation.requests().next().is_some_and(Topic::says_only_continue) {
            continues.extend(marks::all_shown(db, conversation.id)?);
        }
        Ok(Self { conversation, state, edits, continues })
    }

    /// Whether this conversation took up `other`'s task, and `other` has done nothing since.
    pub fn continues(&self, other: &Self) -> bool {
        let began_at =
            self.conversation.began_at().unwrap_or_else(|| self.conversation.active_at());
        self.names_task_of(other)
            && other.state != ConversationState::Working
            && other.conversation.active_at() <= began_at
    }

    fn names_task_of(&self, other: &Self) -> bool {
        let Conversation { id, work, .. } = other.conversation;
        id != self.conversation.id
            && self.continues.iter().any(|task| *task == id.as_work() || Some(*task) == work)
    }

    /// The files in which this conversation and `other` may overwrite each other's changes: both have edited them, and
    /// either both are open, or one is open and was already under way when the other made its edit.
    pub fn shared_files(&self, other: &Self) -> Vec<SharedFile> {
        let is_disturbed = |open: &Self, by: &Self, path: &String| {
            open.state.is_open()
                && (by.state.is_open()
                    || by.edits.get(path).copied() > open.conversation.began_at())
        };
        let mut paths = Vec::from_iter(self.files_in_common(other));
        paths.retain(|path| is_disturbed(self, other, path) || is_disturbed(other, self, path));
        paths.sort();
        let shared = |path: &String| SharedFile { path: path.clone(), with: other.reference() };
        paths.into_iter().map(shared).collect()
    }

    fn files_in_common<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a String> {
        let (one, another) = (&self.conversation, &other.conversation);
        let is_beside = one.id != another.id && one.device.is_none() && one.root == another.root;
        self.edits.keys().filter(move |path| is_beside && other.edits.contains_key(*path))
    }

    /// Whether a change in `other` could change what is said of this conversation.
    pub fn depends_on(&self, other: &Self) -> bool {
        other.names_task_of(self) || self.files_in_common(other).next().is_some()
    }

    pub fn reference(&self) -> OtherConversation {
        let Conversation { id, agent, .. } = &self.conversation;
        OtherConversation { conversation_id: id.show(), agent: agent.clone() }
    }
}
