//! Translates between each client's hook formats and Baton's own. What a hook should say is decided by the daemon.

pub(crate) mod compaction;
mod payload;
pub(crate) mod plugin;
pub(crate) mod reply;

#[cfg(test)]
mod tests;

use std::path::Path;

use serde_json::{Map, Value};

pub(crate) use self::payload::{Fields, absolute_path};
pub use self::payload::{Payload, Tool, folder_named};
pub use self::reply::{MOST_BYTES, Reply};
use crate::process::ClientProcess;
use crate::{ADAPTERS, Adapter};

/// The first line of every brief that a hook gives to a model.
pub const BRIEF_HEADING: &str = "From Baton:";

/// How one client talks to its hooks.
#[derive(Clone, Copy)]
pub struct Protocol {
    pub(crate) read: fn(Fields) -> Payload,
    pub(crate) render: fn(Reply, &str, &Payload) -> Value,
    /// Tells from the client's process whether it runs with no person to answer prompts. `None` if that cannot be told.
    pub(crate) is_headless: fn(&ClientProcess) -> Option<bool>,
    pub(crate) borrows: Option<Borrowing>,
    /// For a client that has no event after compaction: checks its session file for a compaction since the last brief.
    pub(crate) has_lost_brief: Option<fn(&Path) -> bool>,
    /// Gives the reply, if any, to an event that the daemon is not told of.
    pub(crate) local_reply: fn(&Payload, &ClientProcess) -> Option<Value>,
}

/// Describes a client that also runs the hooks configured for another client, as Cursor runs Claude Code's.
#[derive(Clone, Copy)]
pub(crate) struct Borrowing {
    pub from: &'static [&'static Adapter],
    pub telltale: Telltale,
    /// Tells whether the client also runs a hook of Baton's from its own settings on this event. The borrowed hook then
    /// does nothing. Without this, both run, and the daemon answers as if to one.
    pub has_own_hook: Option<fn(&str) -> bool>,
}

/// What shows that the borrowing client is running a hook, and not the client whose settings list it.
#[derive(Clone, Copy)]
pub(crate) enum Telltale {
    /// Any of these fields in the payload.
    Fields(&'static [&'static str]),
    /// This variable in the hook's environment.
    Variable(&'static str),
}

impl Borrowing {
    fn explains(&self, configured: &Adapter, fields: &Map<String, Value>) -> bool {
        self.from.iter().any(|lender| lender.id == configured.id)
            && match self.telltale {
                Telltale::Fields(names) => names.iter().any(|name| fields.contains_key(*name)),
                Telltale::Variable(name) => std::env::var_os(name).is_some(),
            }
    }
}

impl Protocol {
    /// A protocol with the standard payload format, which most clients share, and the given reply format.
    pub(crate) const fn replying(render: fn(Reply, &str, &Payload) -> Value) -> Self {
        Self {
            read: Payload::usual,
            render,
            is_headless: |_| None,
            borrows: None,
            has_lost_brief: None,
            local_reply: |_, _| None,
        }
    }
}

/// One run of a hook.
pub struct Invocation {
    /// The client that is running the hook, which may not be the client whose settings list it.
    pub caller: &'static Adapter,
    pub payload: Payload,
    /// What to print if the payload is noise.
    pub local_reply: Option<Value>,
    protocol: &'static Protocol,
}

impl Invocation {
    /// Parses a hook's payload. `configured` is the client whose settings list the hook. Returns `None` if that client
    /// does not support hooks.
    pub fn read(
        configured: &'static Adapter,
        fields: Map<String, Value>,
        launch: &ClientProcess,
    ) -> Option<Self> {
        let borrower = ADAPTERS.iter().find_map(|adapter| {
            let borrowing = adapter.hooks?.borrows?;
            borrowing.explains(configured, &fields).then_some((*adapter, borrowing.has_own_hook))
        });
        let (caller, has_own_hook) = borrower.unwrap_or((configured, None));
        let protocol = caller.hooks.as_ref()?;
        let mut payload = (protocol.read)(Fields(fields));
        payload.is_headless = payload.is_headless.or_else(|| (protocol.is_headless)(launch));
        payload.is_noise |= has_own_hook.is_some_and(|has_own_hook| has_own_hook(&payload.event));
        let local_reply = (protocol.local_reply)(&payload, launch);
        Some(Self { caller, payload, local_reply, protocol })
    }

    /// Whether the model has lost its brief to a compaction that the client did not report with an event.
    pub fn has_lost_brief(&self, may_read: impl FnOnce(&Path) -> bool) -> bool {
        let check = self.protocol.has_lost_brief.zip(self.payload.session_file.as_deref());
        check.is_some_and(|(has_lost_brief, file)| may_read(file) && has_lost_brief(file))
    }

    /// Formats a reply for the calling client, cutting the text to the length that clients accept.
    pub fn reply(&self, reply: Reply, text: &str) -> Value {
        (self.protocol.render)(reply, &reply::fitted(text), &self.payload)
    }
}
