//! Conversations: one chat in one client each, known from its hooks and from the session file that the client keeps.
//!
//! They change at every turn, so they are local rows and not log entries: updated in place, and really deleted.

mod dating;
mod following;
mod linking;
mod listing;
mod reading;
mod retention;
mod state;
mod table;
mod workplace;

#[cfg(test)]
mod tests;

use baton_log::{Id, Migration};

pub use self::dating::redate;
pub use self::following::Following;
pub use self::linking::{Activity, Announcement, Links, Successor};
pub use self::reading::{Sources, read_beside, read_one, read_project};
pub use self::retention::{expire, forget_erased, forget_forbidden, named_by_erasure, spent};
pub use self::state::{Conversation, Sighting, Turn};
pub use self::table::{agents_with_news, in_project, is_here, load, of_work, require, update};
use crate::Subject;

pub static SUBJECT: Subject = Subject {
    views: "",
    migrations: &[Migration {
        name: "conversation/1",
        // `read_as` stands for the session file's state and the reader's version at the last read. `past_work` has every
        // work item that a conversation has belonged to, since erasing any of them takes it along.
        sql: "CREATE TABLE conversations (id BLOB PRIMARY KEY, project TEXT NOT NULL, active INTEGER NOT NULL,
                  updated INTEGER NOT NULL, work BLOB, weight INTEGER NOT NULL, is_erased INTEGER NOT NULL DEFAULT 0,
                  read_as BLOB, state TEXT NOT NULL);
              CREATE INDEX conversations_by_project ON conversations (project, weight, active, read_as);
              CREATE INDEX conversations_by_work ON conversations (work) WHERE work NOTNULL;
              CREATE TABLE past_work (work BLOB, conversation BLOB, PRIMARY KEY (work, conversation)) WITHOUT ROWID;
              CREATE TABLE traces (conversation BLOB PRIMARY KEY, client TEXT NOT NULL, lent_until INTEGER,
                  version TEXT NOT NULL, file TEXT NOT NULL, bookmark TEXT NOT NULL, trace TEXT NOT NULL);",
    }],
    kinds: &[],
    operations: |router| {
        router.on(listing::list);
        router.on(listing::get);
    },
};

/// What the daemon remembers of conversations while it runs. Forgetting any of it is safe.
#[derive(Default)]
pub struct Memory {
    finder: baton_clients::session::Finder,
    pub links: Links,
    pub following: Following,
}

/// Baton's id for the conversation that an agent's client calls `label`.
pub fn id(agent: Id, label: &str) -> Id {
    Id::derive("conversation", &[&agent.0, label.as_bytes()])
}
