//! Baton's operations, their errors, and the socket client.
//!
//! Each operation is declared once, in the module for its topic. MCP tools, REST routes, `baton call` and the window's
//! TypeScript types are all derived from [`operations`].

#[macro_use]
mod operation;

mod arguments;
mod client;
mod error;
mod home;
mod launch;
mod no_effect;
mod out_of_reach;
mod schema;
mod text;

pub mod json;
pub mod limits;
pub mod named_folder;
pub mod outage;
pub mod socket_owner;
pub mod wire;

pub mod activity;
pub mod agent;
pub mod approval;
pub mod artefact;
pub mod backup;
pub mod boundary;
pub mod clients;
pub mod constraint;
pub mod container;
pub mod conversation;
pub mod daemon;
pub mod erasure;
pub mod event;
pub mod experience;
pub mod handoff;
pub mod init;
pub mod lease;
pub mod memory;
pub mod now;
pub mod oversight;
pub mod proof;
pub mod review;
pub mod search;
pub mod session;
pub mod snapshot;
pub mod sync;
pub mod trace;
pub mod work;
pub mod workspace;

pub use arguments::{Arguments, conform_to};
pub use client::Client;
pub use error::{Code, Error, Result};
pub use home::Home;
pub use json::{Json, parse_json};
pub use no_effect::{NoEffect, has_no_effect};
pub use operation::{Access, Capability, Method, Operation, Route, Spec};
pub use text::{ago, is_unprintable, join_notices, printable};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The operation table: every operation that Baton has.
pub fn operations() -> impl Iterator<Item = &'static Spec> {
    [
        work::OPERATIONS,
        conversation::OPERATIONS,
        now::OPERATIONS,
        snapshot::OPERATIONS,
        search::OPERATIONS,
        activity::OPERATIONS,
        memory::OPERATIONS,
        experience::OPERATIONS,
        session::OPERATIONS,
        handoff::OPERATIONS,
        artefact::OPERATIONS,
        lease::OPERATIONS,
        boundary::OPERATIONS,
        constraint::OPERATIONS,
        approval::OPERATIONS,
        event::OPERATIONS,
        review::OPERATIONS,
        oversight::OPERATIONS,
        work::timeline::OPERATIONS,
        agent::OPERATIONS,
        container::OPERATIONS,
        workspace::OPERATIONS,
        init::OPERATIONS,
        clients::OPERATIONS,
        proof::OPERATIONS,
        erasure::OPERATIONS,
        sync::OPERATIONS,
        backup::OPERATIONS,
        daemon::OPERATIONS,
    ]
    .into_iter()
    .flatten()
}

/// Looks an operation up by name.
pub fn operation(name: &str) -> Result<&'static Spec> {
    operations().find(|spec| spec.name == name).ok_or_else(|| {
        let hint = match text::closest(name, operations().map(|spec| spec.name)) {
            Some(meant) => format!("Did you mean `{meant}`?"),
            None => "`baton call --list` names them all.".to_owned(),
        };
        Error::new(Code::NotFound, format!("There is no operation `{name:.80}`."), hint)
    })
}
