//! Uses the hooks that run before each tool call to work out which conversation a call to Baton
//! comes from, and which conversation changed a worktree's files.
//!
//! One `baton mcp` process can serve several conversations, so a call is matched to its hook by the
//! tool call id or the arguments. This state is kept in memory, because these hooks must not wait
//! for the disk.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

use crate::kernel::agent::ConversationId;
use crate::kernel::boundary::WorkId;
use crate::subjects::work::CheckpointId;
use baton_api::conversation::Clues;
use baton_api::event::Process;
use baton_clients::process::is_alive;
use baton_log::Id;
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

const MOST_REMEMBERED: usize = 256;
/// How long a hook's notice of a tool call is kept. The call normally follows at once, but the
/// client may first wait for the person's permission.
const CALL_FOLLOWS_WITHIN: SignedDuration = SignedDuration::from_mins(10);

#[derive(Default)]
pub struct Links {
    announced: Mutex<VecDeque<Announcement>>,
    /// For each conversation and worktree, when the conversation last proposed an edit, and when it
    /// last proposed a shell command.
    activity: Mutex<HashMap<(ConversationId, PathBuf, Activity), Timestamp>>,
    successors: Mutex<Vec<Successor>>,
    /// For each conversation, the checkout in which its hook last reported a call to Baton, and
    /// when.
    roots: Mutex<HashMap<ConversationId, (PathBuf, Timestamp)>>,
}

/// Advance notice, from a client's pre-tool hook, that a conversation is about to call a Baton
/// tool.
pub struct Announcement {
    pub agent: Id,
    pub conversation: ConversationId,
    pub clues: Clues,
    /// The checkout that the hook ran in.
    pub root: Option<PathBuf>,
    pub at: Timestamp,
}

/// A kind of action that may change files. `Edit` sorts higher, because it certainly changes a file
/// and a shell command only might.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Activity {
    Command,
    Edit,
}

/// A client that `baton continue` is launching with a brief, remembered until its start hook runs.
pub struct Successor {
    pub agent: Id,
    pub root: PathBuf,
    /// The id of the conversation or work item that the client takes over, and the checkpoints that
    /// its brief showed.
    pub takes_over: (WorkId, Vec<CheckpointId>),
    pub launcher: Process,
}

impl Links {
    pub fn announce(&self, announcement: Announcement) {
        let Announcement { conversation, at, .. } = announcement;
        let mut roots = self.roots.lock();
        roots.retain(|id, (_, then)| {
            *id != conversation && at.duration_since(*then) < CALL_FOLLOWS_WITHIN
        });
        roots.extend(announcement.root.clone().map(|root| (conversation, (root, at))));
        let mut announced = self.announced.lock();
        announced.truncate(MOST_REMEMBERED);
        announced.push_front(announcement);
    }

    /// The checkout in which a conversation's hook reported the present call.
    pub fn announced_root(&self, conversation: ConversationId) -> Option<PathBuf> {
        self.roots.lock().get(&conversation).map(|(root, _)| root.clone())
    }

    /// Works out which of `agent`'s conversations a call comes from, by matching `clues` against
    /// the tool calls that hooks have announced. `None` if nothing matches or the match is
    /// ambiguous.
    pub fn identify(&self, agent: Id, clues: &Clues, now: Timestamp) -> Option<ConversationId> {
        let named = clues.conversation.as_deref().map(|label| super::id(agent, label));
        let mut announced = self.announced.lock();
        announced.retain(|it| now.duration_since(it.at) < CALL_FOLLOWS_WITHIN);
        let is_meant = |it: &Announcement| {
            it.agent == agent
                && match (&clues.tool_call, &it.clues.tool_call) {
                    (Some(ours), Some(theirs)) => ours == theirs,
                    _ => clues.arguments.is_some() && clues.arguments == it.clues.arguments,
                }
        };
        let mut matches = announced.iter().positions(is_meant).collect_vec();
        let narrowings: [&dyn Fn(&Announcement) -> bool; 2] =
            [&|it| Some(it.conversation) == named, &|it| it.clues.process == clues.process];
        for fits in narrowings {
            if matches.iter().any(|at| fits(&announced[*at])) {
                matches.retain(|at| fits(&announced[*at]));
            }
        }
        let found = matches.iter().map(|at| announced[*at].conversation).all_equal_value().ok();
        // If the match is ambiguous, discard all the matching announcements. A leftover
        // announcement could be wrongly matched to a later call.
        let used = if found.is_some() { 1 } else { matches.len() };
        for at in matches.into_iter().rev().take(used) {
            announced.remove(at);
        }
        named.or(found)
    }

    pub fn note(
        &self,
        conversation: ConversationId,
        root: &Path,
        activity: Activity,
        now: Timestamp,
    ) {
        let mut known = self.activity.lock();
        if known.len() >= MOST_REMEMBERED
            && let Some(oldest) = known.values().min().copied()
        {
            known.retain(|_, at| *at > oldest);
        }
        known.insert((conversation, root.to_owned(), activity), now);
    }

    /// Whether this conversation is at least as likely as any other to have changed the worktree's
    /// files since `since`, judging by the edits and commands that each proposed.
    pub fn is_likely_author(
        &self,
        conversation: ConversationId,
        root: &Path,
        since: Timestamp,
    ) -> bool {
        let known = self.activity.lock();
        let surest = |is_own: bool| {
            let recent = known.iter().filter(|((who, place, _), at)| {
                (*who == conversation) == is_own && place == root && **at >= since
            });
            recent.map(|((.., activity), _)| *activity).max()
        };
        surest(true) >= surest(false)
    }

    pub fn expect(&self, successor: Successor) {
        let mut successors = self.successors.lock();
        successors.retain(|it| is_alive(it.launcher));
        successors.push(successor);
    }

    /// If `baton continue` launched this agent in this worktree, returns the task that it takes
    /// over and the checkpoints that it was shown. Each launch is returned only once.
    pub fn claim_succession(&self, agent: Id, root: &Path) -> Option<(WorkId, Vec<CheckpointId>)> {
        let mut successors = self.successors.lock();
        successors.retain(|it| is_alive(it.launcher));
        let at = successors.iter().position(|it| it.agent == agent && it.root == root)?;
        Some(successors.remove(at).takes_over)
    }
}
