//! The adapter for OpenCode. It cannot run commands as hooks, so Baton installs a plugin that runs them.

pub(super) mod database;
mod launch;
mod obstacles;
mod read_rules;
mod session;
#[cfg(test)]
mod session_tests;
mod variant;

use baton_api::clients::ClientId;

pub(super) use self::session::read as read_session;
pub(super) use self::variant::Variant;
use super::{Adapter, BASE};
use crate::hook::{Protocol, plugin};
use crate::session::Reader;

pub static ADAPTER: Adapter = Adapter {
    id: ClientId::new("opencode"),
    name: "OpenCode",
    program: "opencode",
    tested_versions: &["1.19.5"],
    shell_variables: &["OPENCODE", "OPENCODE_PID"],
    own_folders: &[".config/opencode"],
    tool_prefix: "baton_",
    loads: &["AGENTS.md"],
    loads_otherwise: &["CLAUDE.md"],
    hooks: Some(Protocol {
        is_headless: |launch| OPENCODE.is_headless(launch),
        ..plugin::PROTOCOL
    }),
    folder: |machine| OPENCODE.folder(machine),
    files: |machine| OPENCODE.files(machine),
    session_folder: Some(|machine| OPENCODE.data_folder(machine)),
    session_reader: Some(Reader {
        find: |_, folder, wanted| OPENCODE.conversations(folder, wanted),
        read: read_session,
    }),
    launch: Some(|handover, command| OPENCODE.launch(handover, command)),
    hooks_switched_off: |machine| OPENCODE.hooks_switched_off(machine),
    obstacles: |machine| OPENCODE.obstacles(machine),
    denies_reading: |machine, target| OPENCODE.denies_reading(machine, target),
    ..BASE
};

static OPENCODE: Variant = Variant {
    adapter: &ADAPTER,
    config_files: &["opencode.json", "opencode.jsonc"],
    project_folders: &[".opencode"],
    schema: "https://opencode.ai/config.json",
    variable_prefix: "OPENCODE",
};
