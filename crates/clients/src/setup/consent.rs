//! The session folders that the person has agreed to let Baton read, by connecting their clients.

use std::path::{Path, PathBuf};

use baton_api::clients::ClientId;
use baton_api::daemon::CONSENT_WARNING;
use baton_api::{Home, Result};

use super::receipt::{self, Receipts};
use crate::{ADAPTERS, Adapter, Machine};

/// The explanation shown to the person before they agree to Baton reading session files.
pub const READING_POLICY: &str = "So that another agent can carry on after one is cut off, Baton reads the session \
    files of the clients that you connect. It keeps your requests and answers, the names of edited files, the checks \
    that ran and how they ended, commits, open to-dos and the agent's last few messages, with secrets masked. \
    It never keeps reasoning, a tool's output or a file's contents, and never changes a session file. \
    `baton setup --undo` ends the reading, as does `traces.enabled = false` in Baton's settings.";

/// The session folders that the person has agreed to let Baton read. A client set up with several configuration folders
/// has several.
pub fn session_folders(data: &Home) -> Vec<(ClientId, PathBuf)> {
    receipt::load(&record(data)).unwrap_or_default()
}

/// The clients that were connected before Baton read session files, so that the person has not yet agreed to that. This
/// checks set-up's own records, which is much cheaper than reading the clients' configuration.
pub fn awaiting_consent(machine: &Machine) -> Vec<ClientId> {
    let receipts = Receipts::new(&machine.data);
    let awaits = |adapter: &&&Adapter| {
        adapter.session_folder.is_some()
            && !is_given(&machine.data, &adapter.id)
            && (adapter.files)(machine).iter().any(|file| receipts.has(&file.path))
    };
    ADAPTERS.iter().filter(awaits).map(|adapter| adapter.id.clone()).collect()
}

/// The warning, after an upgrade, that some clients' session files will not be read until the person runs set-up again.
pub fn consent_warning(machine: &Machine) -> Option<String> {
    let awaiting = awaiting_consent(machine);
    let clients = Vec::from_iter(awaiting.iter().map(ClientId::as_str)).join(" ");
    (!awaiting.is_empty()).then(|| {
        format!(
            "{CONSENT_WARNING}, so an agent that is cut off leaves little behind. \
             Run `baton setup {clients}`, which says what would be read."
        )
    })
}

pub(super) fn is_given(data: &Home, client: &ClientId) -> bool {
    session_folders(data).iter().any(|(id, _)| id == client)
}

pub(super) fn covers(data: &Home, client: &ClientId, folder: &Path) -> bool {
    session_folders(data).iter().any(|(id, agreed)| id == client && agreed == folder)
}

pub(super) fn give(data: &Home, client: &ClientId, folder: &Path) -> Result<()> {
    let mut folders = session_folders(data);
    folders.push((client.clone(), folder.to_owned()));
    receipt::save(&record(data), &folders)
}

pub(super) fn withdraw(data: &Home, client: &ClientId) -> Result<()> {
    let mut folders = session_folders(data);
    folders.retain(|(id, _)| id != client);
    receipt::save(&record(data), &folders)
}

fn record(data: &Home) -> PathBuf {
    receipt::folder(data).join("session-folders.json")
}
