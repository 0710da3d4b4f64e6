//! The adapter for Kilo CLI, a fork of OpenCode.

mod migration;

use baton_api::clients::ClientId;

use super::opencode::{Variant, read_session};
use super::{Adapter, BASE};
use crate::hook::{Protocol, plugin};
use crate::session::Reader;

pub static ADAPTER: Adapter = Adapter {
    id: ClientId::new("kilo"),
    name: "Kilo CLI",
    program: "kilo",
    tested_versions: &["7.7.9"],
    // Kilo sets `OPENCODE` too, so this adapter must be listed before OpenCode's.
    shell_variables: &["KILO", "KILO_PID"],
    own_folders: &[".config/kilo", ".kilo", ".kilocode"],
    tool_prefix: "baton_",
    loads: &["AGENTS.md"],
    hooks: Some(Protocol { is_headless: |launch| KILO.is_headless(launch), ..plugin::PROTOCOL }),
    folder: |machine| KILO.folder(machine),
    files: |machine| KILO.files(machine).into_iter().chain(migration::marker(machine)).collect(),
    session_folder: Some(|machine| KILO.data_folder(machine)),
    session_reader: Some(Reader {
        find: |_, folder, wanted| KILO.conversations(folder, wanted),
        read: read_session,
    }),
    launch: Some(|handover, command| KILO.launch(handover, command)),
    hooks_switched_off: |machine| KILO.hooks_switched_off(machine),
    obstacles: |machine| KILO.obstacles(machine),
    denies_reading: |machine, target| {
        KILO.denies_reading(machine, target).or_else(|| target.ignored_by(".kilocodeignore"))
    },
    ..BASE
};

static KILO: Variant = Variant {
    adapter: &ADAPTER,
    config_files: &["config.json", "kilo.json", "kilo.jsonc", "opencode.json", "opencode.jsonc"],
    project_folders: &[".kilocode", ".kilo"],
    schema: "https://app.kilo.ai/config.json",
    variable_prefix: "KILO",
};
