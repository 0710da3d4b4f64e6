//! Restore: runs `baton work restore` in a terminal, so that git has the person's own configuration.

use baton_api::snapshot::InspectSnapshot;
use baton_api::{Error, Result};
use tauri::async_runtime::spawn_blocking;
use tauri::{AppHandle, Manager};

use crate::daemon::Daemon;
use crate::terminal;

/// The window names only a snapshot, so that its JavaScript can never choose what a terminal runs.
#[tauri::command]
pub async fn restore_snapshot(app: AppHandle, snapshot_id: String) -> Result<()> {
    spawn_blocking(move || start(&app, snapshot_id)).await.map_err(Error::internal)?
}

fn start(app: &AppHandle, snapshot_id: String) -> Result<()> {
    let inspected = app.state::<Daemon>().client.call(&InspectSnapshot { snapshot_id })?;
    let line = inspected.restore_line.ok_or_else(|| {
        let cause = "This snapshot's project has no folder on this machine.";
        Error::not_found(cause, "Run `baton work restore` in a copy of the project.")
    })?;
    terminal::open(&line)
}
