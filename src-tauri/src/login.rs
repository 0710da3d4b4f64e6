//! The "Start at login" option. Its state is stored only in the operating system's own autostart entry.

use baton_api::Home;
use tauri::menu::{CheckMenuItem, CheckMenuItemBuilder};
use tauri::plugin::TauriPlugin;
use tauri::{AppHandle, Manager, Wry};
use tauri_plugin_autostart::ManagerExt;

use crate::notify;

pub const ITEM: &str = "login";
/// The flag that starts the application in the tray, without a window.
pub const HIDDEN: &str = "--hidden";
/// The flag that gives the data folder, since `BATON_HOME` is not set at login.
pub const HOME: &str = "--home";

pub fn plugin(home: &Home) -> TauriPlugin<Wry> {
    let folder = quoted(&home.path().to_string_lossy());
    tauri_plugin_autostart::Builder::new().args([HIDDEN, HOME, &folder]).build()
}

/// Escapes an argument for the autostart entry. The Tauri plugin writes it unescaped into a property list, a command
/// line or a `.desktop` file.
fn quoted(text: &str) -> String {
    if cfg!(target_os = "macos") {
        text.replace('&', "&amp;").replace('<', "&lt;")
    } else if cfg!(windows) {
        format!("\"{text}\"")
    } else {
        // A `.desktop` file's backslashes are unescaped twice: once as a string value, and again as a command line.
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

/// Creates the "Start at login" menu item, which is reused each time the tray menu is rebuilt.
pub fn prepare(app: &AppHandle) -> tauri::Result<()> {
    let item = CheckMenuItemBuilder::with_id(ITEM, "Start at login").checked(is_on(app));
    app.manage(item.build(app)?);
    Ok(())
}

pub fn item(app: &AppHandle) -> CheckMenuItem<Wry> {
    app.state::<CheckMenuItem<Wry>>().inner().clone()
}

/// Applies a click on "Start at login". The click has already flipped the check mark, so it is flipped back if the
/// change fails.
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
