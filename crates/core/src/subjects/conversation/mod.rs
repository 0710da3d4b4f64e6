//! Conversations. A conversation is one chat in one client (such as Claude Code), which Baton
//! learns about from the client's hooks and its session file. Baton's summary of that file is the
//! trace.
//!
//! Conversations change at every turn, so they are stored in local tables and not in the signed
//! log. Their rows are updated in place and can be deleted.

mod carried;
mod linking;
mod listing;
mod location;
mod polling;
mod presence;
mod reading;
mod retention;
mod searching;
mod state;
mod table;
mod timestamps;

#[cfg(test)]
mod tests;

use baton_log::{Id, Migration};

pub use self::carried::Carried;
pub use self::linking::{Activity, Announcement, Links, Successor};
pub use self::listing::summary;
pub use self::location::in_project_of;
pub use self::polling::{Following, known_checkouts, refresh};
pub use self::presence::{announce_lapsed, current};
pub use self::reading::{Sources, read_one, read_project, read_project_of};
pub use self::retention::erased_with;
pub use self::searching::{CONVERSATIONS, indexed_under};
pub use self::state::{Conversation, Turn, WorktreeStatus};
pub use self::table::{
    active_projects, active_since, agents, ever_of_work, has_recent, in_project, is_erased,
    is_here, load, load_row, of_work, project_key, project_keys, project_name, project_workspace,
    require, update,
};
use crate::kernel::Call;
use crate::kernel::Expiring;
use crate::kernel::Shared;
use crate::kernel::Subject;
use crate::kernel::abbreviation::IdSource;
use crate::kernel::agent::ConversationId;

pub static SUBJECT: Subject = Subject {
    views: searching::QUEUE_ALL,
    migrations: &[Migration {
        name: "conversation/1",
        // The column `read_as` is a hash of the session file's size and time and of the parser's
        // version at the last read. `past_work` lists every work item that a conversation has ever
        // belonged to, because erasing any of those work items also erases the conversation.
        sql: "CREATE TABLE conversations (id BLOB PRIMARY KEY, project TEXT NOT NULL, active INTEGER NOT NULL,
                  updated INTEGER NOT NULL, work BLOB, weight INTEGER NOT NULL, is_erased INTEGER NOT NULL DEFAULT 0,
                  read_as BLOB, state TEXT NOT NULL);
              CREATE INDEX conversations_by_project ON conversations (project, weight, active, read_as);
              CREATE INDEX conversations_by_work ON conversations (work) WHERE work NOTNULL;
              CREATE TABLE past_work (work BLOB, conversation BLOB, PRIMARY KEY (work, conversation)) WITHOUT ROWID;
              CREATE TABLE traces (conversation BLOB PRIMARY KEY, client TEXT NOT NULL, lent_until INTEGER,
                  version TEXT NOT NULL, file TEXT NOT NULL, bookmark TEXT NOT NULL, trace TEXT NOT NULL);",
    }, searching::MIGRATION, presence::MIGRATION],
    corpora: &[&CONVERSATIONS],
    operations: |router| {
        router.on(listing::list);
        router.on(listing::get);
    },
    restored_tables: &["conversations", "past_work", "traces"],
    ids: &[IdSource::of::<ConversationId>("SELECT id FROM conversations WHERE NOT is_erased")],
    erase: |db, _| retention::forget_erased(db),
    expiring: Some(Expiring::Rows { find: retention::expired, delete: retention::expire }),
    tidy: |call| call.write_aside(retention::forget_forbidden),
    on_open: Shared::keep_default::<Runtime>,
    find_conversation: |shared, caller, origin, now| {
        shared.state::<Runtime>().links.identify(caller.id, &origin.clues, now)
    },
    find_checkout: location::present_checkout,
    on_clock_shift: timestamps::redate,
    ..Subject::EMPTY
};

/// The daemon's in-memory state about conversations. All of it can safely be lost in a restart.
#[derive(Default)]
pub struct Runtime {
    finder: baton_clients::session::Finder,
    pub links: Links,
    pub following: Following,
    shown: presence::Shown,
}

/// Derives Baton's id for a conversation from the agent and the client's own id for it, `label`.
pub fn id(agent: Id, label: &str) -> ConversationId {
    ConversationId(Id::derive("conversation", &[&agent.0, label.as_bytes()]))
}

/// The same call, made from the conversation that the caller's client calls `label`.
pub fn entered(call: &Call, label: &str) -> Call {
    call.clone().into_conversation(id(call.caller.id, label))
}
