//! A conversation's state as the person sees it, and the watch that notices when a state that was shown stops being
//! true. No hook fires and nothing is written when a client is killed or goes silent.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::Path;

use baton_api::event::Process;
use baton_api::now::ConversationState;
use baton_api::trace::Ending;
use baton_clients::process::is_alive;
use baton_log::Migration;
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use rusqlite::Connection;

use super::{Conversation, Runtime, Sources, table};
use crate::kernel::agent::ConversationId;
use crate::kernel::sql::IdList;
use crate::kernel::{Call, Result, Shared};

/// How long an idle conversation counts as waiting for the person. An editor's process outlives all of its chats.
const LONGEST_WAIT: SignedDuration = SignedDuration::from_hours(3);
/// How many of the latest conversations are current, whatever their state.
const LATEST: usize = 60;
/// How many of the latest conversations that a brief would leave out, such as a script's, are looked at. They are
/// current only while they are open.
const LATEST_MINOR: usize = 20;

pub const MIGRATION: Migration = Migration {
    name: "conversation/presence/1",
    sql: "CREATE INDEX conversations_by_time ON conversations (weight, active);",
};

/// The conversations that were last shown as open.
#[derive(Default)]
pub struct Shown(Mutex<HashMap<ConversationId, Open>>);

/// A state that holds for as long as `process` lives, and until a time.
struct Open {
    process: Process,
    until: Timestamp,
}

impl Conversation {
    /// The conversation's state. If that ends without a write, [`announce_lapsed`] will say so.
    pub fn watched_state(&self, call: &Call) -> ConversationState {
        let process = self.process.filter(|process| is_alive(*process));
        let (state, until) = self.state_until(process.is_some(), call.now);
        let mut shown = call.shared.state::<Runtime>().shown.0.lock();
        shown.extend(process.zip(until).map(|(process, until)| (self.id, Open { process, until })));
        state
    }

    /// The state and, if it is an open one, the time at which it ends by itself.
    fn state_until(
        &self,
        is_alive: bool,
        now: Timestamp,
    ) -> (ConversationState, Option<Timestamp>) {
        let lasting = |until: Option<Timestamp>| until.filter(|until| is_alive && now < *until);
        let working = lasting(self.running_until());
        let waiting = lasting(self.active_at().checked_add(LONGEST_WAIT).ok())
            .filter(|_| !self.is_headless());
        match self.ending() {
            _ if working.is_some() => (ConversationState::Working, working),
            Ending::RateLimit => (ConversationState::RateLimited, None),
            Ending::Error => (ConversationState::Stopped, None),
            _ if waiting.is_some() => (ConversationState::Waiting, waiting),
            Ending::Finished => (ConversationState::Finished, None),
            Ending::Interrupted | Ending::Unknown => (ConversationState::Stopped, None),
        }
    }
}

/// Announces the conversations that were shown as open, and whose client has since died or been silent for too long.
pub fn announce_lapsed(shared: &Shared, now: Timestamp) {
    let mut shown = shared.state::<Runtime>().shown.0.lock();
    let lapsed = shown.extract_if(|_, open| now >= open.until || !is_alive(open.process));
    shared.announce(&Vec::from_iter(lapsed.map(|(id, _)| id)));
}

/// The conversations that are open or among the latest, newest first, each with its state. The cost does not depend on
/// how many are stored. `projects` limits them to some values of the `project` column.
pub fn current(
    db: &Connection,
    call: &Call,
    sources: &Sources,
    projects: Option<&[&Path]>,
) -> Result<Vec<(Conversation, ConversationState)>> {
    let runtime = call.shared.state::<Runtime>();
    let mut live = runtime.following.followed();
    live.extend(runtime.shown.0.lock().keys());
    let latest = |weight: u8, most: usize| {
        format!(
            "SELECT * FROM (SELECT rowid FROM conversations INDEXED BY conversations_by_time
                            WHERE weight = {weight} AND active > 0 ORDER BY active DESC LIMIT {most})"
        )
    };
    let load = |rows: String, live: &[ConversationId]| {
        let condition = format!(
            "conversations.rowid IN ({rows} UNION SELECT rowid FROM conversations
                                     WHERE id IN (SELECT unhex(value) FROM json_each(?1)))
             AND (?2 ISNULL OR project IN (SELECT value FROM json_each(?2)))"
        );
        let projects = projects.map(serde_json::to_string).transpose()?;
        table::select(db, sources, &condition, (IdList(live), projects))
    };
    let with_state = |conversation: Conversation| {
        let state = conversation.watched_state(call);
        (conversation, state)
    };

    let major = load(latest(2, LATEST), &[])?.into_iter();
    let mut current =
        Vec::from_iter(major.filter(Conversation::is_worth_mentioning).map(with_state));
    let mut minor = load([0, 1].map(|weight| latest(weight, LATEST_MINOR)).join(" UNION "), &live)?;
    minor.retain(|it| current.iter().all(|(listed, _)| listed.id != it.id));
    current.extend(minor.into_iter().map(with_state).filter(|(_, state)| state.is_open()));
    current.sort_by_key(|(conversation, _)| Reverse(conversation.active_at()));
    Ok(current)
}

#[cfg(test)]
mod tests {
    use ConversationState::*;

    use super::super::Turn;
    use super::*;

    #[test]
    fn the_state_follows_the_ending_the_process_and_the_time_since() {
        let at = Timestamp::from_second(1_800_000_000).unwrap();
        // The ending, then the state with a live client after 1, 30 and 240 minutes, and with a dead one.
        for (ending, expected) in [
            (None, [Working, Waiting, Stopped, Stopped]),
            (Some(Ending::Finished), [Waiting, Waiting, Finished, Finished]),
            (Some(Ending::Interrupted), [Waiting, Waiting, Stopped, Stopped]),
            (Some(Ending::Error), [Stopped; 4]),
            (Some(Ending::RateLimit), [RateLimited; 4]),
        ] {
            let conversation =
                Conversation { turn: Some(Turn { at, ending }), ..Default::default() };
            let states =
                [(true, 1), (true, 30), (true, 240), (false, 1)].map(|(is_alive, minutes)| {
                    let now = at + SignedDuration::from_mins(minutes);
                    let (state, until) = conversation.state_until(is_alive, now);
                    assert_eq!(until.is_some(), state.is_open());
                    assert!(
                        until.is_none_or(|until| conversation.state_until(true, until).0 != state)
                    );
                    state
                });
            assert_eq!(states, expected, "{ending:?}");
        }
    }
}
