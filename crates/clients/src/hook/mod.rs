//! What a client sends a hook, and what it understands in reply. The rules are the daemon's.

mod payload;
pub(crate) mod reply;

#[cfg(test)]
mod tests;

use std::path::Path;

use serde_json::{Map, Value};

pub(crate) use self::payload::Fields;
pub use self::payload::{Payload, Tool};
pub use self::reply::Reply;
use crate::process::ClientProcess;
use crate::{ADAPTERS, Adapter};

/// The first line of a brief that a hook gives.
pub const BRIEF_HEADING: &str = "From Baton:";

/// How one client talks to its hooks.
pub struct Protocol {
    pub(crate) read: fn(Fields) -> Payload,
    pub(crate) render: fn(Reply, &str, &Payload) -> Value,
    /// Whether no person is there to answer, if the way that the client was started shows it.
    pub(crate) is_headless: fn(&ClientProcess) -> Option<bool>,
    pub(crate) borrows: Option<Borrowing>,
    /// For a client with no event after compaction: whether its session file shows one since the last brief.
    pub(crate) has_lost_brief: Option<fn(&Path) -> bool>,
}

/// A client's habit of also running the hooks in another client's settings.
pub(crate) struct Borrowing {
    pub from: &'static Adapter,
    /// Fields that the borrower's payloads have, and the other client's lack.
    pub telltale_fields: &'static [&'static str],
}

impl Protocol {
    /// The protocol of a client that sends the usual payloads.
    pub(crate) const fn replying(render: fn(Reply, &str, &Payload) -> Value) -> Self {
        Self {
            read: Payload::usual,
            render,
            is_headless: |_| None,
            borrows: None,
            has_lost_brief: None,
        }
    }
}

/// One run of a hook.
pub struct Invocation {
    /// The client that is really calling.
    pub caller: &'static Adapter,
    pub payload: Payload,
    protocol: &'static Protocol,
}

impl Invocation {
    /// `configured` is the client whose settings hold the hook. `None` if that client has no hooks.
    pub fn read(
        configured: &'static Adapter,
        fields: Map<String, Value>,
        launch: &ClientProcess,
    ) -> Option<Self> {
        let is_borrowing = |adapter: &&Adapter| {
            let borrows = adapter.hooks.as_ref().and_then(|hooks| hooks.borrows.as_ref());
            borrows.is_some_and(|Borrowing { from, telltale_fields }| {
                from.id == configured.id
                    && telltale_fields.iter().any(|name| fields.contains_key(*name))
            })
        };
        let caller = ADAPTERS.iter().copied().find(is_borrowing).unwrap_or(configured);
        let protocol = caller.hooks.as_ref()?;
        let is_headless = (protocol.is_headless)(launch);
        let payload = Payload { is_headless, ..(protocol.read)(Fields(fields)) };
        Some(Self { caller, payload, protocol })
    }

    /// Whether a compaction that no event told of has taken the brief out of the model's context.
    pub fn has_lost_brief(&self, may_read: impl FnOnce(&Path) -> bool) -> bool {
        let check = self.protocol.has_lost_brief.zip(self.payload.session_file.as_deref());
        check.is_some_and(|(has_lost_brief, file)| may_read(file) && has_lost_brief(file))
    }

    /// What to print, in the caller's own format.
    pub fn reply(&self, reply: Reply, text: &str) -> Value {
        (self.protocol.render)(reply, &reply::fitted(text), &self.payload)
    }
}
