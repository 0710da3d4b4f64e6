//! What pre-tool hooks tell of conversations: which one makes the next call to Baton, and which ones change files.
//!
//! One `baton mcp` can serve several conversations, so a call is tied to its own by what the client sends with it. This
//! is kept in memory, since a pre-tool hook must not wait for the disk.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

use baton_api::conversation::Clues;
use baton_api::event::Process;
use baton_clients::process::is_alive;
use baton_log::Id;
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

const MOST_REMEMBERED: usize = 256;
/// A call follows its hook at once, unless the person is asked about it first.
const CALL_FOLLOWS_WITHIN: SignedDuration = SignedDuration::from_mins(10);

#[derive(Default)]
pub struct Links {
    announced: Mutex<VecDeque<Announcement>>,
    /// For each conversation and worktree, when it last proposed each kind of action.
    activity: Mutex<HashMap<(Id, PathBuf, Activity), Timestamp>>,
    successors: Mutex<Vec<Successor>>,
}

/// A call to one of Baton's tools, as its pre-tool hook saw it.
pub struct Announcement {
    pub agent: Id,
    pub conversation: Id,
    pub clues: Clues,
    pub at: Timestamp,
}

/// In the order of how surely each changes files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Activity {
    Command,
    Edit,
}

/// A client that `baton continue` is starting with a brief.
pub struct Successor {
    pub agent: Id,
    pub root: PathBuf,
    /// The conversation or work item that it takes over, and the checkpoints that it was shown of that.
    pub takes_over: (Id, Vec<Id>),
    pub launcher: Process,
}

impl Links {
    pub fn announce(&self, announcement: Announcement) {
        let mut announced = self.announced.lock();
        announced.truncate(MOST_REMEMBERED);
        announced.push_front(announcement);
    }

    /// The conversation of `agent` that a call with these clues comes from, unless that is in doubt.
    pub fn identify(&self, agent: Id, clues: &Clues, now: Timestamp) -> Option<Id> {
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
        // In doubt all of them go, lest the one left over be taken for a later call's.
        let used = if found.is_some() { 1 } else { matches.len() };
        for at in matches.into_iter().rev().take(used) {
            announced.remove(at);
        }
        named.or(found)
    }

    pub fn note(&self, conversation: Id, root: &Path, activity: Activity, now: Timestamp) {
        let mut known = self.activity.lock();
        if known.len() >= MOST_REMEMBERED
            && let Some(oldest) = known.values().min().copied()
        {
            known.retain(|_, at| *at > oldest);
        }
        known.insert((conversation, root.to_owned(), activity), now);
    }

    /// Whether what changed in a worktree since a time is this conversation's doing as likely as any other's.
    pub fn is_likely_author(&self, conversation: Id, root: &Path, since: Timestamp) -> bool {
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

    /// What a conversation that starts here takes over, if `baton continue` started it.
    pub fn claim_succession(&self, agent: Id, root: &Path) -> Option<(Id, Vec<Id>)> {
        let mut successors = self.successors.lock();
        successors.retain(|it| is_alive(it.launcher));
        let at = successors.iter().position(|it| it.agent == agent && it.root == root)?;
        Some(successors.remove(at).takes_over)
    }
}
