//! Start at login. The system's own entry is the only record of it.

use baton_api::Home;
use tauri::menu::{CheckMenuItem, CheckMenuItemBuilder};
use tauri::plugin::TauriPlugin;
use tauri::{AppHandle, Manager, Wry};
use tauri_plugin_autostart::ManagerExt;

use crate::notify;

pub const ITEM: &str = "login";
/// Starts in the tray, with no window.
pub const HIDDEN: &str = "--hidden";
/// Names the data folder, since a login has no `BATON_HOME`.
pub const HOME: &str = "--home";

pub fn plugin(home: &Home) -> TauriPlugin<Wry> {
    let folder = quoted(&home.path().to_string_lossy());
    tauri_plugin_autostart::Builder::new().args([HIDDEN, HOME, &folder]).build()
}

/// The plugin puts each argument as it is into a property list, a command line or a desktop entry.
fn quoted(text: &str) -> String {
    if cfg!(target_os = "macos") {
        text.replace('&', "&amp;").replace('<', "&lt;")
    } else if cfg!(windows) {
        format!("\"{text}\"")
    } else {
        // An entry's backslashes are read twice: as the value's, then as the command's.
        let escaped = text.chars().map(|c| match c {
            '\\' => r"\\\\".to_owned(),
            '"' | '`' | '$' => format!(r"\\{c}"),
            '%' => "%%".to_owned(),
            '\n' => r"\n".to_owned(),
            _ => c.to_string(),
        });
        format!("\"{}\"", String::from_iter(escaped))
    }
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
