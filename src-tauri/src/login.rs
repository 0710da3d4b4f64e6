//! Start at login. The system's own entry is the only record of it.

use tauri::menu::{CheckMenuItem, CheckMenuItemBuilder};
use tauri::plugin::TauriPlugin;
use tauri::{AppHandle, Manager, Wry};
use tauri_plugin_autostart::ManagerExt;

use crate::notify;

pub const ITEM: &str = "login";
/// Starts in the tray, with no window.
pub const HIDDEN: &str = "--hidden";

pub fn plugin() -> TauriPlugin<Wry> {
    tauri_plugin_autostart::Builder::new().arg(HIDDEN).build()
}

/// Makes the one item that every menu shares.
pub fn prepare(app: &AppHandle) -> tauri::Result<()> {
    let item = CheckMenuItemBuilder::with_id(ITEM, "Start at login").checked(is_on(app));
    app.manage(item.build(app)?);
    Ok(())
}

pub fn item(app: &AppHandle) -> CheckMenuItem<Wry> {
    app.state::<CheckMenuItem<Wry>>().inner().clone()
}

/// Does what the mark now says, since a click has already turned it, or turns it back.
pub fn toggle(app: &AppHandle) {
    let (item, entry) = (item(app), app.autolaunch());
    let changed = if item.is_checked().unwrap_or(false) { entry.enable() } else { entry.disable() };
    if let Err(error) = changed {
        notify::show(app, "Start at login was not changed", &error.to_string(), None);
    }
    if let Err(error) = item.set_checked(is_on(app)) {
        eprintln!("Could not update the tray menu: {error}");
    }
}

fn is_on(app: &AppHandle) -> bool {
    app.autolaunch().is_enabled().unwrap_or(false)
}
