//! The native file dialogs. They are opened from Rust, so that the window's JavaScript can never choose a path to write
//! to.

use std::path::{Path, PathBuf};
use std::process::Command;

use baton_api::{Error, Result};
use serde_json::Value;
use tauri::async_runtime::spawn_blocking;
use tauri::{Manager, WebviewWindow};
use tauri_plugin_dialog::{DialogExt, FilePath};

use crate::daemon::{self, Daemon};

#[tauri::command]
pub async fn pick_folder(window: WebviewWindow) -> Result<Option<PathBuf>> {
    let dialog = window.dialog().file().set_parent(&window).set_title("Add a workspace");
    spawn_blocking(|| path(dialog.blocking_pick_folder())).await.map_err(Error::internal)?
}

#[tauri::command]
pub async fn save_artefact(
    window: WebviewWindow,
    id: String,
    suggested_name: String,
) -> Result<()> {
    // Strip path separators from the suggested name: it may come from stored text, and must not choose the folder.
    let name = suggested_name.replace(|c: char| c.is_control() || r"/\:".contains(c), "-");
    let dialog = window.dialog().file().set_parent(&window).set_title("Save the artefact");
    let save = move || match path(dialog.set_file_name(name).blocking_save_file())? {
        Some(file) => write(&window.state::<Daemon>(), &id, &file),
        None => Ok(()),
    };
    spawn_blocking(save).await.map_err(Error::internal)?
}

fn path(chosen: Option<FilePath>) -> Result<Option<PathBuf>> {
    chosen.map(FilePath::into_path).transpose().map_err(Error::internal)
}

/// Saves an artefact to `file` by running `baton artefact get`, which streams it from the data folder.
fn write(daemon: &Daemon, id: &str, file: &Path) -> Result<()> {
    let program = daemon::program();
    let mut command = Command::new(&program);
    command.args(["artefact", "get", "--json", "--as-person", "--output"]).arg(file);
    command.args(["--", id]).env("BATON_HOME", daemon.client.home().path());
    #[cfg(windows)]
    {
        const NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(&mut command, NO_WINDOW);
    }
    let output = command.output().map_err(|error| Error::file("run", &program, &error))?;
    if output.status.success() {
        return Ok(());
    }
    let mut printed: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    Err(serde_json::from_value(printed["error"].take())
        .unwrap_or_else(|_| Error::internal(format!("`baton` failed ({})", output.status))))
}
